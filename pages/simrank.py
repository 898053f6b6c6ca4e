"""Who is like this node: its neighbours, or nodes with similar neighbours?"""

from functools import partial

import streamlit as st

from gssl.analysis.neighbourhood import MOST_NEIGHBOURS, around, typical_node
from gssl.figures import sentences
from gssl.figures.simrank import neighbours_and_lookalikes, ranking
from gssl.runs.simrank_jobs import DECAY, TOP, SimilarNodes
from gssl.ui.chart import chart
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.selection import selection
from gssl.ui.text import say, title
from gssl.ui.waiting import need
from gssl.ui.widgets import bound

title("Who is like this node: its neighbours, or nodes with similar neighbours?")
row = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
with row:
    graph_picker()
reference = chosen_graph()
graph = reference.open()
choose_node = partial(setattr, selection(), "node")
node_id = selection().node or str(graph.node_ids[typical_node(graph)])
with row:
    st.text_input(
        "Node",
        width=170,
        help="Type an id, or click a node below.",
        **bound("node", node_id, lambda text: choose_node(text.strip())),
    )
    top = st.slider("Top nodes", 1, 40, int(TOP.default), key="top", help=TOP.help, width=200, persist_state="session")
    decay = st.slider(
        "Decay", 0.1, 0.9, float(DECAY.default), 0.1, key="decay", help=DECAY.help, width=200, persist_state="session"
    )
node = graph.position(node_id)
job = SimilarNodes(graph=reference, node=node, decay=round(decay, 2), top=top)
similar = need(job)


def move_to(position: int) -> None:
    choose_node(str(graph.node_ids[position]))


say(sentences.lookalikes(graph, node, similar))
left, right = st.columns([3, 1])
with left:
    figure = neighbours_and_lookalikes(graph, around(graph, node, similar.nodes, similar.hops), similar)
    chart(
        figure,
        "drawing",
        "The node with its neighbours and its top SimRank nodes",
        400,
        f"{reference.digest} {node}",
        move_to,
    )
with right:
    if len(similar.nodes):
        chart(ranking(graph, similar), "ranking", "The top SimRank scores", 400, on_click=move_to)
degree = graph.degrees[node]
st.caption(
    "The chosen node is in the middle; rings are one, two, and three or more steps from it. Click a node to move there."
    + f" A random {MOST_NEIGHBOURS} of its {degree:,} neighbours are drawn." * bool(degree > MOST_NEIGHBOURS)
    + " On a graph this large, scores are estimated from random walks." * (not job.exact)
)
