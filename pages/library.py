"""What have I brought in, and what is stored?"""

import streamlit as st

from gssl.ui.options import views
from gssl.views.library import embedding_form, graph_form, page

VIEWS = {
    "Add a graph": ("Bring your own graph", graph_form.add_graph),
    "Add an embedding": ("Bring an embedding that you trained elsewhere", embedding_form.add_embedding),
    "Imports": ("What have you brought in?", page.show_imports),
    "Runs": ("What is in the store?", page.show_runs),
}

view = views({name: question for name, (question, _) in VIEWS.items()})
if item := st.session_state.get("opening"):
    embedding_form.open_embedding(item)
_, show = VIEWS[view]
show()
