"""The Graph page measures a graph's homophily and draws it.

`jobs` and `health` compute, the figure modules draw and write the sentences, and `page` lays them out.
"""

from gssl.views import Page

PAGE = Page(order=20, title="Graph", icon="hub", url="homophily")
