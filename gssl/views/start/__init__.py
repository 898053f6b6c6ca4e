"""The Start page shows what homophily does to message passing, and a graph on which DGMAE's loss matters.

`example` reads the shipped results, `figures` words and draws them, and `page` lays them out. The slider and its three
panels are `slider.html`, `slider.css` and `slider.js`, which move among the shipped steps without the server.
"""

from gssl.views import Page

PAGE = Page(order=0, title="Start", icon="home", url="welcome")
