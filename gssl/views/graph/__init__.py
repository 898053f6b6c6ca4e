"""The Graph page measures a graph's homophily and draws it."""

from gssl.views import Page

PAGE = Page(order=20, title="Graph", icon="hub", url="homophily")
