"""The SimRank page compares a node's most similar nodes by structure, by features and by embedding."""

from gssl.views import Page

PAGE = Page(order=50, title="SimRank", icon="share", url="neighbours")
