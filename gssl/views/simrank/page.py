"""The SimRank page's controls and its three views."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.analysis.simrank import EXACT_UP_TO
from gssl.data.stored import GraphRef
from gssl.figures.words import counted
from gssl.runs.node_table import NodeTable
from gssl.runs.run import Run
from gssl.runs.simrank_jobs import DECAY, TOP
from gssl.runs.spec import RunSpec
from gssl.ui.chart import chart
from gssl.ui.nodes import choose_position, selected_node
from gssl.ui.options import linked, pick
from gssl.ui.text import escape, say
from gssl.ui.waiting import need
from gssl.views.simrank import figures
from gssl.views.simrank.jobs import ExplainSimilarity, NodeRankings, RankNodes, SurveyRankings
from gssl.views.simrank.rankings import MAX_TOP

HEIGHT = 420
DECAYS = [step / 10 for step in range(1, 10)]


@dataclass(frozen=True)
class Query:
    """What the visitor has chosen in the row of controls."""

    graph: GraphRef
    table: NodeTable
    run: Run | None
    top: int
    decay: float

    @property
    def finished_run(self) -> RunSpec | None:
        return self.run.spec if self.run and self.run.entry.complete else None


def top_slider() -> int:
    state = linked("top", range(1, MAX_TOP + 1), int(TOP.default))
    return st.slider("Top k", 1, MAX_TOP, help=TOP.help, width=170, **state)


def decay_slider() -> float:
    state = linked("decay", DECAYS, float(DECAY.default))
    return st.select_slider("Decay", DECAYS, help=DECAY.help, width=170, **state)


def one_node(query: Query, node: int) -> None:
    """Shows the node's surroundings, and its top nodes by each measure."""
    found = _rankings(query, node)
    class_names = query.graph.class_names()
    select = partial(choose_position, query.table)
    say(figures.node_sentence(found, query.top, class_names))
    left, right = st.columns([3, 7])
    with left:
        figure = figures.ring_drawing(found, query.top, class_names)
        alt = "The node with its neighbours and its top SimRank nodes"
        _chart(query, figure, "drawing", alt, revision=f"{query.graph.digest} {node}", on_click=select)
    with right:
        figure = figures.ranked_lists(found, query.top, class_names)
        rows = max(len(found.top(measure, query.top)) for measure in found.rankings)
        _chart(query, figure, "lists", "The top nodes of each kind", max(HEIGHT, 90 + 20 * rows), on_click=select)
    _caption(
        query,
        "Click a node to move there. Rings are one, two, and three or more hops. "
        f"It has {counted(query.table.degrees[node], 'neighbour')}. Neighbours and other ties are listed at random, "
        "but SimRank's in the order of the nodes. "
        "PageRank restarts at the node; features and embedding go by cosine.",
    )


def why(query: Query, node: int, picker_slot: DeltaGenerator) -> None:
    """Explains the node's SimRank with one of its top nodes, whose picker goes into `picker_slot`."""
    found = _rankings(query, node)
    similar = found.subgraph.select(found.top("simrank", query.top))
    ids = similar.ids.tolist()
    if not ids:
        one_node(query, node)  # which says why there is none
        return
    with picker_slot:
        rank = ids.index(pick("Similar node", "other", {other: other for other in ids}, width=170))
    score = float(found.rankings["simrank"].scores[rank])
    explanation = need(ExplainSimilarity(graph=query.graph, nodes=(node, int(similar.nodes[rank])), decay=query.decay))

    say(figures.explanation_sentence(explanation, score))
    left, right = st.columns([3, 2], gap="large")
    with left:
        figure = figures.explanation_drawing(explanation, query.graph.class_names())
        select = partial(choose_position, query.table)
        _chart(query, figure, "reasons", "The two nodes and their neighbours", on_click=select)
    with right:
        _chart(query, figures.explanation_bars(explanation, score), "terms", "The pairs of neighbours that count most")
    note = "SimRank is the decay times the mean SimRank of all pairs of neighbours, where a shared neighbour counts 1."
    if not explanation.complete:
        note += " Both nodes are hubs, so only some pairs were examined, the shared ones first."
    _caption(query, note)


def whole_graph(query: Query) -> None:
    """Shows how often each measure's top nodes share a node's class, and the distribution of SimRank."""
    survey = need(SurveyRankings(graph=query.graph, run=query.finished_run, decay=query.decay))
    say(figures.survey_sentence(survey, query.top))
    charts = [(figures.score_histogram(survey), "scores", "SimRank scores by kind of pair")]
    if survey.has_labelled_pairs:
        charts.insert(0, (figures.share_curves(survey, query.top), "shares", "Same-class share against k"))
    for column, (figure, key, alt) in zip(st.columns(2, gap="large"), charts, strict=False):
        with column:
            _chart(query, figure, key, alt, revision=query.graph.digest)
    _caption(
        query,
        f"From {survey.sources:,} of {survey.population:,} nodes, drawn uniformly, each against all other nodes. "
        "A pair counts once. Ties are broken at random, and a list that runs out is not padded.",
    )


def node_or_typical(table: NodeTable) -> int:
    """Returns the selected node, or a typical one until the visitor has selected any."""
    node = selected_node(table)
    return table.typical if node is None else node


def _rankings(query: Query, node: int) -> NodeRankings:
    return need(RankNodes(graph=query.graph, run=query.finished_run, node=node, decay=query.decay))


def _chart(query: Query, figure: go.Figure, key: str, alt: str, height: int = HEIGHT, **options: Any) -> None:
    run = query.finished_run
    chart(figure, key, alt, height, subject=[run.title, query.graph.name] if run else [query.graph.name], **options)


def _caption(query: Query, note: str) -> None:
    notes = []
    if query.finished_run:
        notes.append(f"The embedding is the final one of {query.finished_run.title}.")
    elif query.run:
        notes.append("The run joins in once it has finished.")
    if query.graph.nodes > EXACT_UP_TO:
        notes.append("On a graph this large, SimRank is estimated from random walks.")
    st.caption(escape(" ".join([*notes, note])))
