"""Who is like this node: its neighbours, or nodes with similar neighbours?"""

from functools import partial

import streamlit as st

from gssl.analysis.rankings import LONGEST
from gssl.analysis.simrank import EXACT_UP_TO
from gssl.figures.words import counted
from gssl.runs.node_table import ListNodes
from gssl.runs.simrank_jobs import DECAY, TOP
from gssl.ui.chart import chart
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.nodes import choose_position, node_box, selected_node
from gssl.ui.options import linked, pick, views
from gssl.ui.run_picker import run_picker
from gssl.ui.text import escape, say
from gssl.ui.waiting import need
from gssl.views.simrank import figures
from gssl.views.simrank.jobs import ExplainSimilarity, FindLookalikes, SurveyLookalikes

HEIGHT = 420
DECAYS = [step / 10 for step in range(1, 10)]

view = views({
    "One node": "Who is like this node?",
    "Why": "Why does SimRank find these two alike?",
    "Whole graph": "Are nodes more like their neighbours, or their look-alikes?",
})  # fmt: skip
row = st.container(horizontal=True, vertical_alignment="bottom")
with row:
    graph_picker()
graph = chosen_graph()
table, names = need(ListNodes(graph=graph)), graph.class_names()
with row:
    run = run_picker(graph) if view != "Why" and not graph.graphs else None
    if view != "Whole graph":
        node_box(str(table.ids[table.typical]))
    other_slot = st.container(width="content") if view == "Why" else None
    top = st.slider(
        "Top k", 1, LONGEST, help=TOP.help, width=170, **linked("top", range(1, LONGEST + 1), int(TOP.default))
    )
    decay = st.select_slider(
        "Decay", DECAYS, help=DECAY.help, width=170, **linked("decay", DECAYS, float(DECAY.default))
    )
spec = run.spec if run and run.entry.complete else None
draw = partial(chart, subject=[spec.title, graph.name] if spec else [graph.name])
move_to = partial(choose_position, table)
notes = []
if run:
    notes.append(
        f"The embedding is the final one of {run.spec.title}." if spec else "The run joins in once it has finished."
    )
if graph.nodes > EXACT_UP_TO:
    notes.append("On a graph this large, SimRank is estimated from random walks.")

if view == "Whole graph":
    survey = need(SurveyLookalikes(graph=graph, run=spec, decay=decay))
    say(figures.survey_sentence(survey, top))
    left, right = st.columns(2, gap="large")
    if survey.counts[:2].any():
        with left:
            draw(figures.share_curves(survey, top), "shares", "Same-class share against k", HEIGHT, graph.digest)
    with right if survey.counts[:2].any() else left:
        draw(figures.score_histogram(survey), "scores", "SimRank scores by kind of pair", HEIGHT, graph.digest)
    notes.append(
        f"From {survey.sources:,} of {survey.population:,} nodes, drawn uniformly, each against all other nodes. "
        "A pair counts once. Ties are broken at random, and a list that runs out is not padded."
    )
else:
    node = selected_node(table)
    node = table.typical if node is None else node
    found = need(FindLookalikes(graph=graph, run=spec, node=node, decay=decay))
    similar = found.rankings["simrank"]
    if other_slot and len(similar.places):
        ids = found.piece.ids[similar.places[:top]].tolist()
        with other_slot:
            rank = ids.index(pick("Look-alike", "other", dict(zip(ids, ids, strict=True)), width=170))
        score, other = float(similar.scores[rank]), int(found.piece.nodes[similar.places[rank]])
        reasons = need(ExplainSimilarity(graph=graph, ends=(node, other), decay=decay))
        say(figures.reasons_sentence(reasons, score))
        left, right = st.columns([3, 2], gap="large")
        with left:
            draw(
                figures.reasons_drawing(reasons, names),
                "reasons",
                "The two nodes and their neighbours",
                HEIGHT,
                on_click=move_to,
            )
        with right:
            draw(figures.reasons_bars(reasons, score), "terms", "The pairs of neighbours that count most", HEIGHT)
        notes.append(
            "SimRank is the decay times the mean SimRank of all pairs of neighbours, where a shared neighbour counts 1."
        )
        if not reasons.complete:
            notes.append("Both nodes are hubs, so only some pairs were looked at, the shared ones first.")
    else:
        say(figures.lookalikes_sentence(found, top, names))
        left, right = st.columns([3, 7])
        with left:
            alt = "The node with its neighbours and its top SimRank nodes"
            draw(figures.ring_drawing(found, top, names), "drawing", alt, HEIGHT, f"{graph.digest} {node}", move_to)
        with right:
            height = max(HEIGHT, 90 + 20 * max(len(ranking.places[:top]) for ranking in found.rankings.values()))
            draw(
                figures.ranked_lists(found, top, names), "lists", "The top nodes of each kind", height, on_click=move_to
            )
        notes.append(
            "Click a node to move there. Rings are one, two, and three or more hops. "
            f"It has {counted(table.degrees[node], 'neighbour')}. Neighbours and other ties are listed at random, "
            "but SimRank's in the order of the nodes. "
            "PageRank restarts at the node; features and embedding go by cosine."
        )
st.caption(escape(" ".join(notes)))
