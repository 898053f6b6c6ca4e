"""What have I brought in, and what is stored?"""

import streamlit as st

from gssl.ui import stored, uploads
from gssl.ui.options import views

VIEWS = {
    "Add a graph": ("Bring your own graph", uploads.add_graph),
    "Add an embedding": ("Bring an embedding that you trained elsewhere", uploads.add_embedding),
    "Imports": ("What have you brought in?", stored.imports),
    "Runs": ("What is in the store?", stored.runs),
}

view = views({name: question for name, (question, _) in VIEWS.items()})
if item := st.session_state.get("opening"):
    uploads.open_embedding(item)
VIEWS[view][1]()
