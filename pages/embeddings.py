"""The Embeddings page asks what the learned space looks like, and where it goes wrong."""

import streamlit as st

from gssl.runs.embedding import EmbeddingRef
from gssl.runs.graph_jobs import SampleGraph
from gssl.runs.node_table import ListNodes
from gssl.ui.embeddings import by_name
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.nodes import node_box, selected_node
from gssl.ui.options import views
from gssl.ui.run_picker import runs_picker
from gssl.ui.run_view import show_runs
from gssl.ui.waiting import need
from gssl.views.embeddings import page
from gssl.views.embeddings.controls import projection_controls, style_controls
from gssl.views.inspector.panel import inspector

view = views({
    "Picture": "What does the learned space look like?",
    "Errors": "Where does it go wrong?",
    "Trust": "How far can the projection be trusted?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
with row:
    graph_picker()
graph = chosen_graph()
sample = need(SampleGraph(graph=graph))
table = need(ListNodes(graph=graph, items=bool(graph.graphs)))
with row:
    runs = runs_picker(graph, 2, with_raw=True)
    if view != "Errors":
        projection_job = projection_controls()
    if view == "Picture":
        style = style_controls(graph, sample.class_names)
        if not graph.graphs:
            node_box()
if view == "Picture":
    inspector(graph)
node = None if graph.graphs else selected_node(table)


def draw(at_epoch: list[EmbeddingRef | None]) -> None:
    embeddings = by_name(graph, at_epoch)
    if view == "Picture":
        page.projection_view(embeddings, projection_job, style, sample, table, node)
    elif view == "Errors":
        page.errors_view(embeddings, table, sample.class_names)
    else:
        page.trust_view(embeddings, projection_job, sample)


show_runs(runs, draw)
