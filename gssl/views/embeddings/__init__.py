"""The Embeddings page projects an embedding and shows where its classifier goes wrong."""

from gssl.views import Page

PAGE = Page(order=60, title="Embeddings", icon="scatter_plot", url="projection")
