"""Which signal carries the classes?"""

import streamlit as st

from gssl.ui.graph_picker import graph_picker
from gssl.ui.nodes import node_box
from gssl.ui.options import pick, views
from gssl.views.graph.beside import beside_picker, chosen_graphs
from gssl.views.inspector.panel import inspector
from gssl.views.mixer import page
from gssl.views.mixer.jobs import PROJECTIONS, Side
from gssl.views.mixer.sliders import sliders

page.open_on_example()
view = views({
    "Mix": "Which signal carries the classes?",
    "Importance": "What is lost without each signal?",
    "Dial": "How does the best mix change with homophily?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom")
with row:
    graph_picker()
    beside_picker()
first, *others = chosen_graphs()
with row:
    sides = [Side(first, None if view == "Dial" else page.run_box(first)), *map(Side, others)]

if view == "Mix":
    with row:
        projection = pick("Picture", "picture", PROJECTIONS, width=115)
        node_box()
    inspector(first)
    sliders(sides, projection)
elif view == "Importance":
    page.importance(sides)
else:
    with row:
        structure = pick("Edges across classes", "pattern", {0: "Go to any class", 1: "Follow a pattern"}, width=190)
    page.dial(sides, structure)
