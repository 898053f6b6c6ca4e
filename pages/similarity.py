"""Which pairs does a representation pull together, and which does it push apart?"""

import streamlit as st

from gssl.figures.similarity import RELATION_TITLES
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.runs.node_table import ListNodes
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.nodes import node_box, selected_node
from gssl.ui.options import pick, switch, views
from gssl.ui.representations import representations
from gssl.ui.run_picker import runs_picker
from gssl.ui.run_view import Moment, show_runs
from gssl.ui.waiting import need
from gssl.views.similarity import page

view = views({
    "Pairs": "Which pairs are pulled together, and which pushed apart?",
    "Classes": "Which classes end up close together?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom")
with row:
    graph_picker()
graph = chosen_graph()
page.start_paper_picture(graph)
backdrop, table = need(GraphBackdrop(graph=graph)), need(ListNodes(graph=graph, items=bool(graph.graphs)))
with row:
    runs = runs_picker(graph, 4)
    relation = "random"
    if view == "Pairs" and graph.edges and not graph.graphs:
        relation = pick("Pairs", "pairs", RELATION_TITLES, width=165, help="How the two nodes of a pair are related.")
        node_box()
    explanation = "Subtract the mean embedding first. An offset that all nodes share can put every plain cosine near 1."
    centred = switch("Centred", "centred", help=explanation)
node = None if graph.graphs else selected_node(table)


def draw(moments: list[Moment | None]) -> None:
    shown = representations(graph, backdrop, [None, *moments])
    if view == "Pairs":
        page.pairs(shown, relation, centred, backdrop, table, node)
    else:
        page.classes(shown, centred, backdrop)


show_runs(runs, draw)
