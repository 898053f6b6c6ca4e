"""The Library page imports graphs and embeddings, and lists what the store holds."""

from gssl.views import Page

PAGE = Page(order=80, title="Library", icon="upload_file", url="data")
