"""The Library page imports graphs and embeddings, and lists what the store holds.

`graph_form` and `embedding_form` take uploads, with the parts in `uploads`, and have `jobs` read them. `page` lists the
imports and the runs.
"""

from gssl.views import Page

PAGE = Page(order=80, title="Library", icon="upload_file", url="data")
