"""What kind of graph is this?"""

import streamlit as st

from gssl.ui.graph_picker import graph_picker
from gssl.ui.nodes import node_box
from gssl.ui.options import set_option, views
from gssl.ui.selection import selection
from gssl.views.graph import page
from gssl.views.graph.beside import beside_picker, choose_beside, chosen_graphs
from gssl.views.inspector.panel import inspector
from gssl.views.mixer.weights import DEFAULT_TEXT

if selection().options.get("view") == "Signals":  # links may name the Mixer page by this view
    set_option("view", "")
    set_option("mix", DEFAULT_TEXT)
    st.switch_page("pages/mixer.py")

view = views({
    "Overview": "What kind of graph is this?",
    "Neighbours": "Who links to whom, one and two hops out?",
    "Map": "Where does it lie among other graphs?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom")
with row:
    graph_picker()
    beside_picker()
    node_box()
graphs = chosen_graphs()
if len(graphs) == 1:
    graph = graphs[0]
    row.space("stretch")
    counts = {"Nodes": graph.nodes, "Edges": graph.edges, "Features": graph.features, "Classes": graph.classes}
    if graph.graphs:
        counts = {"Graphs": graph.graphs} | counts
    for label, count in counts.items():
        row.metric(label, f"{count:,}", width="content")

if view == "Map":
    page.show_dataset_map(graphs, choose_beside)
else:
    inspector(graphs[0])
    page.show({"Overview": page.overview, "Neighbours": page.neighbours}[view], graphs)
for graph, column in zip(graphs, st.columns(len(graphs), gap="large"), strict=True):
    with column:
        page.show_credit_and_health(graph, named=len(graphs) > 1)
page.show_definitions(graphs)
if st.button("Bring your own graph", icon=":material/upload_file:", type="tertiary"):
    set_option("view", "")
    st.switch_page("pages/library.py")
