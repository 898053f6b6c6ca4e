"""What kind of graph is this?"""

from functools import partial

import streamlit as st

from gssl.ui.graph_picker import chosen_graph, graph_box, graph_options_popover, graph_picker, named_graph
from gssl.ui.nodes import node_box
from gssl.ui.options import set_option, views
from gssl.ui.selection import selection
from gssl.views.graph import page

view = views({
    "Overview": "What kind of graph is this?",
    "Neighbours": "Who links to whom, one and two hops out?",
    "Signals": "Which signal carries the classes?",
    "Map": "Where does it lie among other graphs?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom")
beside = selection().options.get("beside", "")
choose_beside = partial(set_option, "beside")
with row:
    graph_picker()
    graph_box("Beside", "beside", beside, choose_beside, placeholder="A second graph")
    if beside:
        graph_options_popover("beside-dial", beside, choose_beside)
    node_box()
graph = chosen_graph()
graphs = [graph]
if beside:
    other = named_graph(beside)
    if other.digest != graph.digest:
        graphs.append(other)
else:
    row.space("stretch")
    counts = {"Nodes": graph.nodes, "Edges": graph.edges, "Features": graph.features, "Classes": graph.classes}
    if graph.graphs:
        counts = {"Graphs": graph.graphs} | counts
    for label, count in counts.items():
        row.metric(label, f"{count:,}", width="content")

if view == "Map":
    page.show_dataset_map(graphs, choose_beside)
else:
    page.show({"Overview": page.overview, "Neighbours": page.neighbours, "Signals": page.signals}[view], graphs)
for graph, column in zip(graphs, st.columns(len(graphs), gap="large"), strict=True):
    with column:
        page.show_credit_and_health(graph, named=len(graphs) > 1)
page.show_definitions(graphs)
if st.button("Bring your own graph", icon=":material/upload_file:", type="tertiary"):
    set_option("view", "")
    st.switch_page("pages/library.py")
