"""The Start page shows one method on a homophilic and a heterophilic graph, from results that ship with gssl."""

from gssl.views import Page

PAGE = Page(order=0, title="Start", icon="home", url="welcome")
