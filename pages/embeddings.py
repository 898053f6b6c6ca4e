"""What does the learned space look like, and where does it go wrong?"""

import streamlit as st

from gssl.runs.graph_jobs import GraphBackdrop
from gssl.runs.node_table import ListNodes
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.nodes import node_box, selected_node
from gssl.ui.options import views
from gssl.ui.representations import representations
from gssl.ui.run_picker import runs_picker
from gssl.ui.run_view import Moment, show_runs
from gssl.ui.waiting import need
from gssl.views.embeddings import errors_page, page
from gssl.views.embeddings.controls import looks_controls, projection_controls

view = views({
    "Picture": "What does the learned space look like?",
    "Errors": "Where does it go wrong?",
    "Trust": "How far can the picture be trusted?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
with row:
    graph_picker()
graph = chosen_graph()
backdrop, table = need(GraphBackdrop(graph=graph)), need(ListNodes(graph=graph, items=bool(graph.graphs)))
with row:
    runs = runs_picker(graph, 2, with_raw=True)
    if view != "Errors":
        project = projection_controls()
    if view == "Picture":
        looks = looks_controls(graph, backdrop.class_names)
        if not graph.graphs:
            node_box()
node = None if graph.graphs else selected_node(table)


def draw(moments: list[Moment | None]) -> None:
    shown = representations(graph, backdrop, moments)
    if view == "Picture":
        page.picture(shown, project, looks, backdrop, table, node)
    elif view == "Errors":
        errors_page.errors(shown, table, backdrop.class_names)
    else:
        errors_page.trust(shown, project)


show_runs(runs, draw)
