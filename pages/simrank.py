"""Which nodes are similar to this one: its neighbours, or nodes with similar neighbours?"""

import streamlit as st

from gssl.runs.node_table import ListNodes
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.nodes import node_box
from gssl.ui.options import views
from gssl.ui.run_picker import run_picker
from gssl.ui.waiting import need
from gssl.views.simrank import page

view = views({
    "One node": "Which nodes are most similar to this one?",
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
    if view != "Whole graph":
        node_box(str(table.ids[table.typical]))
    if view == "Why":
        picker_slot = st.container(width="content")
    query = page.Query(graph, table, run, page.top_slider(), page.decay_slider())

if view == "One node":
    page.one_node(query, page.node_or_typical(table))
elif view == "Why":
    page.why(query, page.node_or_typical(table), picker_slot)
else:
    page.whole_graph(query)
