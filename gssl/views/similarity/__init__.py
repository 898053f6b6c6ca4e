"""The Similarity page shows which pairs of nodes an embedding pulls together and which it pushes apart."""

from gssl.views import Page

PAGE = Page(order=40, title="Similarity", icon="bar_chart", url="pairs")
