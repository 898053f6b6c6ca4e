"""These jobs find what the inspector says about one node. Their results are small, whatever the graph's size."""

from typing import ClassVar

import numpy as np

from gssl.analysis.nearest_neighbours import cosine_rows, most_similar
from gssl.analysis.neighbourhood import neighbours
from gssl.data.graph import Graph
from gssl.data.matrices import dense, unit_rows
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher
from gssl.runs.embedding import EmbeddingJob
from gssl.runs.predict import Predict
from gssl.runs.predictions import Expectation
from gssl.runs.simrank_jobs import SimilarNodes
from gssl.runs.spec import RunSpec
from gssl.settings import Record
from gssl.views.simrank.rankings import MAX_TOP

TOP_FEATURES = 8
LISTED = 10  # nearest nodes, and likeliest classes
LISTED_NEIGHBOURS = 100


class Neighbour(Record):
    position: int
    outgoing: float | None  # the summed weight of the node's edges to it, as given; None without such an edge
    incoming: float | None


class NodeFacts(Record):
    """What a graph holds about one node."""

    attributes: dict[str, str]  # without those that are empty or NaN
    words: list[str]  # by falling TF-IDF
    features: list[tuple[str, float]]  # the largest that are neither words nor attributes, as the files had them
    non_zeros: int  # among all its features
    neighbours: list[Neighbour]  # the heaviest, or without weights the first
    class_counts: dict[int, int]  # of all its neighbours, by their label
    class_weights: dict[int, float]


class DescribeNode(Job[NodeFacts]):
    """Reads a node's attributes, features and neighbours."""

    activity: ClassVar[str] = "Reading the node"
    graph: GraphRef
    node: int

    def compute(self, report: Watcher) -> NodeFacts:
        graph, node = self.graph.open(), self.node
        attributes = {name: _as_text(values[node]) for name, values in graph.attributes.items()}
        features, is_word = _features(graph, node), graph.is_word
        names = {
            column: graph.feature_names[column] if graph.feature_names else f"feature {column}" for column in features
        }
        words = dict.fromkeys(names[column] for column in features if is_word[column])
        others = [
            (name, features[column])
            for column, name in names.items()
            if not (is_word[column] or name in attributes or name.partition("=")[0] in attributes)
        ]

        around = neighbours(graph, node)
        weights = graph.weighted_adjacency[[node]].toarray()[0, around]
        listed = around[np.argsort(-weights, kind="stable")[:LISTED_NEIGHBOURS]].tolist()
        outgoing, incoming = (_edge_weights(graph, node, end) for end in (0, 1))
        labels, groups, counts = np.unique(graph.labels[around], return_inverse=True, return_counts=True)
        return NodeFacts(
            attributes={name: text for name, text in attributes.items() if text},
            words=list(words)[:TOP_FEATURES],
            features=others[:TOP_FEATURES],
            non_zeros=len(features),
            neighbours=[Neighbour(position=at, outgoing=outgoing.get(at), incoming=incoming.get(at)) for at in listed],
            class_counts=dict(zip(labels.tolist(), counts.tolist(), strict=True)),
            class_weights=dict(zip(labels.tolist(), np.bincount(groups, weights).tolist(), strict=True)),
        )


def _as_text(value: str | float) -> str:
    """Writes an attribute. A number may be a year or a code, so it gets no separators and is not rounded."""
    return str(value) if isinstance(value, str) else "" if np.isnan(value) else f"{value:.15g}"


def _features(graph: Graph, node: int) -> dict[int, float]:
    """Returns a node's non-zero features by their column, as they were before any scaling. The largest come first."""
    if graph.features is None:
        return {}
    row = given = dense(graph.features[[node]])[0].astype(np.float64)
    if graph.feature_scaling is not None:
        logged, offset, divisor = graph.feature_scaling
        given = row * divisor + offset
        given[abs(given) < 1e-6 * abs(offset)] = 0  # float32 does not give a centred zero back exactly
        np.expm1(given, out=given, where=logged == 1)
    order = np.argsort(-abs(row), kind="stable")
    return {int(column): float(given[column]) for column in order[given[order] != 0]}


def _edge_weights(graph: Graph, node: int, end: int) -> dict[int, float]:
    """Sums the weights, with their signs, of the edges that have the node at this `end`, by their other end."""
    edges = np.flatnonzero(graph.edges[end] == node)
    others, groups = np.unique(graph.edges[1 - end, edges], return_inverse=True)
    weights = np.ones(len(others)) if graph.weights is None else np.bincount(groups, graph.weights[edges])
    return dict(zip(others.tolist(), weights.tolist(), strict=True))


class NodePrediction(Record):
    """One node's row of `NodePredictions`."""

    probabilities: dict[int, float]  # of the predicted class, and then of the likeliest others
    runner_up: int
    held_out: int
    contributions: dict[str, float]
    expected: Expectation


class PredictNode(Job[NodePrediction]):
    """Reads one node's prediction. If the graph's are missing it makes them, in a lane where no score waits for it."""

    lane: ClassVar[str] = "predicting"
    activity: ClassVar[str] = "Predicting the classes"
    graph: GraphRef
    run: RunSpec | None
    node: int

    def compute(self, report: Watcher) -> NodePrediction:
        found, at = Predict.of(self.graph, self.run).get(report), self.node
        nodes = found.nodes
        likeliest = np.argsort(-nodes.probabilities[at], kind="stable")[:LISTED]
        classes = nodes.predicted[at], nodes.runner_up[at], *likeliest
        return NodePrediction(
            probabilities={int(label): nodes.probabilities[at, label] for label in classes},
            runner_up=nodes.runner_up[at].item(),
            held_out=nodes.held_out[at].item(),
            contributions={signal: parts[at] for signal, parts in nodes.contributions.items()},
            expected=found.expected,
        )


class NearestByCosine(EmbeddingJob[dict[int, float]]):
    """Gives the positions of the nodes nearest to one node, with their cosines."""

    activity: ClassVar[str] = "Finding the nearest nodes"
    node: int

    def compute(self, report: Watcher) -> dict[int, float]:
        rows = self.embedding.all_rows() if self.run else self.graph.open().inputs
        (cosines,) = cosine_rows(unit_rows(rows), np.array([self.node]))
        nearest = most_similar(cosines, self.node, MAX_TOP, random_ties=True)[:LISTED]  # ties as on the SimRank page
        return dict(zip(nearest.tolist(), cosines[nearest].tolist(), strict=True))


class NearestBySimRank(SimilarNodes):
    """Lists a node's top SimRank nodes in a lane of its own, so that the page's own jobs do not wait for it."""

    lane: ClassVar[str] = "inspector"
