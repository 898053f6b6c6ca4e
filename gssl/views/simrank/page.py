"""Shows the SimRank page's controls and its views."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.analysis.pairs import SHOWN_NODES, WHOLE_UP_TO
from gssl.analysis.simrank import EXACT_UP_TO
from gssl.data.stored import GraphRef
from gssl.data.weights import IGNORED_BY_SIMRANK
from gssl.figures.words import counted
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.knn_homophily import TrackHomophily
from gssl.runs.node_table import NodeTable
from gssl.runs.simrank_jobs import DECAY, TOP
from gssl.runs.spec import RunSpec
from gssl.runs.tracking import Trajectory
from gssl.ui.chart import chart
from gssl.ui.nodes import choose_position, inspecting
from gssl.ui.options import linked, pick
from gssl.ui.text import escape, say
from gssl.ui.tracking import track
from gssl.ui.waiting import need
from gssl.views.simrank import figures, overlap_figures
from gssl.views.simrank.jobs import ExplainSimilarity, NodeRankings, RankNodes, SurveyRankings
from gssl.views.simrank.overlap import TrackMeanOverlap, TrackNode
from gssl.views.simrank.rankings import MAX_TOP

HEIGHT = 385
DECAYS = [step / 10 for step in range(1, 10)]


@dataclass(frozen=True)
class Query:
    """What the visitor has chosen in the row of controls."""

    graph: GraphRef
    table: NodeTable
    top: int
    decay: float
    embedding: EmbeddingRef | None = None  # of the chosen run, at the epoch on view

    @property
    def run(self) -> RunSpec | None:
        return self.embedding.run.spec if self.embedding and self.embedding.run else None

    @property
    def final_run(self) -> RunSpec | None:
        """The run, if its final embedding is on view. That is stored for all nodes, and the others for a sample."""
        return self.run if self.embedding and self.embedding.final else None


def top_slider() -> int:
    state = linked("top", range(1, MAX_TOP + 1), int(TOP.default))
    return st.slider("Top k", 1, MAX_TOP, help=TOP.help, width=170, **state)


def decay_slider() -> float:
    state = linked("decay", DECAYS, float(DECAY.default))
    return st.select_slider("Decay", DECAYS, help=DECAY.help, width=170, **state)


def one_node(query: Query, node: int) -> None:
    """Shows the node's surroundings, and its top nodes by each measure."""
    found = _rankings(query, node)
    sentence_slot = st.container()
    left, right = st.columns([2 if inspecting() else 3, 7])
    epoch = None
    if query.embedding and not query.embedding.final and (trajectory := _track_node(query, query.embedding, node)):
        epoch, measurement = trajectory.at(query.embedding)
        found = found.with_list("embedding", measurement, query.table)

    class_names = query.graph.class_names()
    select = partial(choose_position, query.table)
    with sentence_slot:
        say(figures.node_sentence(found, query.top, class_names))
    with left:
        figure = figures.ring_drawing(found, query.top, class_names)
        alt = "The node with its neighbours and its top SimRank nodes"
        _chart(query, figure, "drawing", alt, revision=f"{query.graph.digest} {node}", on_click=select)
    with right:
        _lists(query, found, epoch)
    _caption(
        query,
        _embedding_note(query, epoch, sampled_above=WHOLE_UP_TO),
        "Click a node to move there. Rings are one, two, and three or more hops. "
        f"It has {counted(query.table.degrees[node], 'neighbour')}. Neighbours and other ties are listed at random, "
        "but SimRank's in the order of the nodes. "
        "PageRank restarts at the node; features and embedding go by cosine.",
        "A wider line is a heavier edge." if query.graph.weighted else "",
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
    survey = need(SurveyRankings(graph=query.graph, run=query.final_run, decay=query.decay))
    sentence_slot = st.container()
    columns = st.columns(2, gap="large")
    epoch = None
    embedding = query.embedding
    if embedding and not embedding.final and (trajectory := track(TrackHomophily.of(embedding), embedding)):
        epoch, measurement = trajectory.at(embedding)
        shares = np.vstack([survey.shares, measurement["homophily"]])
        survey = replace(survey, kinds=np.append(survey.kinds, "embedding"), shares=shares)

    with sentence_slot:
        say(figures.survey_sentence(survey, query.top))
    charts = [(figures.score_histogram(survey), "scores", "SimRank scores by kind of pair")]
    if survey.has_labelled_pairs:
        charts.insert(0, (figures.share_curves(survey, query.top), "shares", "Same-class share against k"))
    for column, (figure, key, alt) in zip(columns, charts, strict=False):
        with column:
            _chart(query, figure, key, alt, revision=query.graph.digest)
    _caption(
        query,
        _embedding_note(query, epoch, sampled_above=SHOWN_NODES),
        f"From {survey.sources:,} of {survey.population:,} nodes, drawn uniformly, each against all other nodes. "
        "A pair counts once. Ties are broken at random, and a list that runs out is not padded.",
    )


def by_epoch(query: Query, node: int) -> None:
    """Shows how the node's nearest neighbours in the embedding move towards or away from its top SimRank nodes."""
    embedding = query.embedding
    if not embedding or not embedding.run:
        st.caption(
            "This view compares SimRank with a run that embeds nodes. Until there is one, it shows SimRank alone."
        )
        one_node(query, node)
        return
    node_id = str(query.table.ids[node])
    sentence_slot = st.container()
    left, middle, right = st.columns([14, 8, 7] if inspecting() else [10, 10, 8])
    of_node = _track_node(query, embedding, node)
    mean = track(TrackMeanOverlap.of(embedding, decay=query.decay), embedding)

    with sentence_slot:
        say(overlap_figures.overlap_sentence(node_id, of_node, mean, embedding, query.top) or "Measuring the overlap.")
    recorded = len(embedding.run.sample().nodes)
    revision = f"{embedding.run.id} {node}"
    if of_node:
        epoch, measurement = of_node.at(embedding)
        found = replace(_rankings(replace(query, embedding=None), node), rankings={})
        for measure in ("simrank", "embedding"):
            found = found.with_list(measure, measurement, query.table)
        shared = measurement["embedding"][: query.top][measurement["places"][: query.top] < query.top]
        with left:
            _lists(query, found, epoch, ticked=shared.tolist())
        with middle:
            figure = overlap_figures.rank_curves(of_node, embedding, query.table, query.top, recorded)
            _chart(query, figure, "ranks", "Rank of the top SimRank nodes in the embedding", revision=revision)
    if of_node or mean:
        with right:
            figure = overlap_figures.overlap_curves(node_id, of_node, mean, embedding, query.top)
            _chart(query, figure, "overlap", "Overlap of SimRank's and the embedding's top nodes", revision=revision)
    _caption(
        query,
        f"Both lists are among the {recorded:,} nodes that the run records." if recorded < query.graph.nodes else "",
        "Ticked nodes make up the overlap: they are near in the embedding, and are in SimRank's list or tie with its "
        "last. Click a node to move there. A line that rises is a listed SimRank node that training pulls closer; "
        "its colour is its class.",
    )


def _rankings(query: Query, node: int) -> NodeRankings:
    return need(RankNodes(graph=query.graph, run=query.final_run, node=node, decay=query.decay))


def _track_node(query: Query, embedding: EmbeddingRef, node: int) -> Trajectory | None:
    """Returns the node's nearest neighbours by epoch. If the run does not record the node, it says so."""
    assert embedding.run
    recorded = embedding.run.sample().nodes
    if node in recorded:
        return track(TrackNode.of(embedding, node=node, decay=query.decay), embedding)
    say(
        f"During training a run records {len(recorded):,} of this graph's nodes, and node {query.table.ids[node]} "
        "is not one of them. Clear the Node box for one that is."
    )
    return None


def _lists(query: Query, found: NodeRankings, epoch: int | None, ticked: Container[int] = ()) -> None:
    figure = figures.ranked_lists(found, query.top, query.graph.class_names(), epoch, ticked)
    rows = max(len(found.top(measure, query.top)) for measure in found.rankings)
    select = partial(choose_position, query.table)
    _chart(query, figure, "lists", "The top nodes of each kind", max(HEIGHT, 90 + 20 * rows), on_click=select)


def _chart(query: Query, figure: go.Figure, key: str, alt: str, height: int = HEIGHT, **options: Any) -> None:
    subject = [query.run.title, query.graph.name] if query.run else [query.graph.name]
    chart(figure, key, alt, height, subject=subject, **options)


def _embedding_note(query: Query, epoch: int | None, sampled_above: int) -> str:
    """Says which embedding is shown: the final one, or the one measured at `epoch`."""
    if query.final_run:
        return f"The embedding is the final one of {query.final_run.title}."
    if query.run is None or epoch is None:
        return ""
    among = ", among a sample of the nodes" if query.graph.nodes > sampled_above else ""
    return f"The embedding is {query.run.title}'s at epoch {epoch}{among}."


def _caption(query: Query, *notes: str) -> None:
    estimated = "On a graph this large, SimRank is estimated from random walks." * (query.graph.nodes > EXACT_UP_TO)
    st.caption(escape(" ".join(filter(None, [*notes, estimated, IGNORED_BY_SIMRANK * query.graph.weighted]))))
