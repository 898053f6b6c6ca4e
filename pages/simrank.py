"""Which nodes are similar to this one: its neighbours, or nodes with similar neighbours?"""

import streamlit as st

from gssl.runs.embedding import EmbeddingRef
from gssl.runs.graph_jobs import SampleGraph
from gssl.runs.node_table import ListNodes
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.nodes import node_box, selected_node
from gssl.ui.options import views
from gssl.ui.run_picker import run_picker
from gssl.ui.run_view import show_runs
from gssl.ui.waiting import need
from gssl.views.inspector.panel import inspector
from gssl.views.simrank import page
from gssl.views.simrank.overlap import typical_node

view = views({
    "One node": "Which nodes are most similar to this one?",
    "By epoch": "Does training move the embedding towards SimRank?",
    "Why": "Why does SimRank find these two similar?",
    "Whole graph": "Do neighbours or similar nodes share a node's class?",
})  # fmt: skip
controls = st.container(horizontal=True, vertical_alignment="bottom")
with controls:
    graph_picker()
graph = chosen_graph()
table = need(ListNodes(graph=graph))
with controls:
    run = run_picker(graph) if view != "Why" and not graph.graphs else None
typical = typical_node(table, need(SampleGraph(graph=graph)).nodes) if run else table.typical
with controls:
    if view != "Whole graph":
        node_box(str(table.ids[typical]))
    if view == "Why":
        picker_slot = st.container(width="content")
    top = page.top_slider()
    decay = page.decay_slider()
if view != "Whole graph":
    inspector(graph)
selected = selected_node(table)
node = typical if selected is None else selected


def draw(embeddings: list[EmbeddingRef | None]) -> None:
    query = page.Query(graph, table, top, decay, *embeddings)
    if view == "One node":
        page.one_node(query, node)
    elif view == "By epoch":
        page.by_epoch(query, node)
    else:
        page.whole_graph(query)


if view == "Why":
    page.why(page.Query(graph, table, top, decay), node, picker_slot)
else:
    show_runs([run], draw)
