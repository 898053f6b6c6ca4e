"""What kind of graph is this?"""

from functools import partial

import streamlit as st

from gssl.ui.graph_picker import chosen_graph, dial, graph_box, graph_picker, named_graph
from gssl.ui.nodes import node_box
from gssl.ui.options import set_option, views
from gssl.ui.selection import selection
from gssl.views.graph import page

view = views({
    "Overview": "What kind of graph is this?",
    "Neighbours": "Who links to whom, one and two steps out?",
    "Signals": "Which signal carries the classes?",
    "Map": "Where does it lie among other graphs?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom")
beside, choose_beside = selection().options.get("beside", ""), partial(set_option, "beside")
with row:
    graph_picker()
    graph_box("Beside", "beside", beside, choose_beside, placeholder="A second graph")
    if beside:
        dial("beside-dial", beside, choose_beside)
    node_box()
graphs = [chosen_graph(), *([named_graph(beside)] if beside else [])]
if len(graphs) == 2 and graphs[0].digest == graphs[1].digest:
    graphs.pop()
if not beside:
    row.space("stretch")
    for name in ("graphs",) * bool(graphs[0].graphs) + ("nodes", "edges", "features", "classes"):
        row.metric(name.capitalize(), f"{getattr(graphs[0], name):,}", width="content")

if view == "Map":
    page.on_the_map(graphs, choose_beside)
else:
    page.side_by_side(
        graphs,
        {"Overview": page.overview, "Neighbours": page.neighbours, "Signals": page.signals}[view],
    )
for graph, column in zip(graphs, st.columns(len(graphs), gap="large"), strict=True):
    with column:
        page.notes(graph, named=len(graphs) > 1)
page.definitions(graphs)
if st.button("Bring your own graph", icon=":material/upload_file:", type="tertiary"):
    set_option("view", "")
    st.switch_page("pages/library.py")
