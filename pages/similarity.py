"""The Similarity page asks which pairs an embedding pulls together, and which it pushes apart."""

import streamlit as st

from gssl.runs.embedding import EmbeddingRef
from gssl.runs.graph_jobs import SampleGraph
from gssl.runs.node_table import ListNodes
from gssl.ui.embeddings import by_name
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.nodes import node_box, selected_node
from gssl.ui.options import pick, switch, views
from gssl.ui.run_picker import runs_picker
from gssl.ui.run_view import show_runs
from gssl.ui.waiting import need
from gssl.views.inspector.panel import inspector
from gssl.views.similarity import page
from gssl.views.similarity.figures import RELATION_TITLES

view = views({
    "Pairs": "Which pairs are pulled together, and which pushed apart?",
    "Classes": "Which classes end up close together?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom")
with row:
    graph_picker()
graph = chosen_graph()
page.start_paper_figure(graph)
sample = need(SampleGraph(graph=graph))
table = need(ListNodes(graph=graph, items=bool(graph.graphs)))
with row:
    runs = runs_picker(graph, 4)
    relation = "random"
    if view == "Pairs" and graph.edges and not graph.graphs:
        relation = pick("Pairs", "pairs", RELATION_TITLES, width=165, help="How the two nodes of a pair are related.")
        node_box()
    explanation = "Subtract the mean embedding first. An offset that all nodes share can put every plain cosine near 1."
    centred = switch("Centred", "centred", help=explanation)
if view == "Pairs":
    inspector(graph)
node = None if graph.graphs else selected_node(table)


def draw(at_epoch: list[EmbeddingRef | None]) -> None:
    embeddings = by_name(graph, [None, *at_epoch])  # the raw features come first
    if view == "Pairs":
        page.pairs_view(embeddings, relation, centred, sample, table, node)
    else:
        page.classes_view(embeddings, centred, sample)


show_runs(runs, draw)
