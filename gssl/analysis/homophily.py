"""This module measures homophily and label informativeness, each beside its value by chance.

Chance is what edges drawn without regard to labels would give. All measures use the undirected graph without loops or
repeats. Label measures use the labelled nodes only, and averages over neighbourhoods leave isolated nodes out.
A weighted graph also gets the measures of one hop with each edge counted by its weight.
docs/measures.md has the formulas.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from gssl.data.graph import Graph
from gssl.data.hops import affordable_sources, two_hop_classes
from gssl.data.matrices import (
    inverse,
    one_hot,
    row_blocks,
    row_dots,
    rows_summing_to_one,
    scale_rows,
    sums_by_code,
    unit_rows,
)
from gssl.data.threads import in_threads
from gssl.settings import Record


class Definition(NamedTuple):
    title: str
    meaning: str
    formula: str  # LaTeX, in the terms of NOTATION


NOTATION = (
    r"$C_{kl}$ is the share of edge ends that run from class $k$ to class $l$, $p_k = \sum_l C_{kl}$, $q_k$ is class "
    r"$k$'s share of the nodes, $K$ the number of classes and $N(v)$ the neighbours of $v$."
)
MEASURES = {
    "edge": Definition("Edge homophily", "Share of edges that join two nodes of one class.", r"h = \sum_k C_{kk}"),
    "node": Definition(
        "Node homophily",
        "Share of a node's neighbours that are in its class, averaged over nodes.",
        r"\operatorname{mean}_v \, |\{u \in N(v) : y_u = y_v\}| \,/\, |N(v)|",
    ),
    "class_insensitive": Definition(
        "Class-insensitive",
        "How far each class prefers itself beyond its size, averaged over classes.",
        r"\sum_k \max(0,\, C_{kk} / p_k - q_k) \,/\, (K - 1)",
    ),
    "adjusted": Definition(
        "Adjusted homophily",
        "Edge homophily rescaled so that chance is 0 and perfect is 1.",
        r"(h - \sum_k p_k^2) \,/\, (1 - \sum_k p_k^2)",
    ),
    "unbiased": Definition(
        "Unbiased homophily",
        "From -1 to 1 with chance at 0, whatever the number and sizes of the classes.",
        r"(s^2 - 1) \,/\, (s^2 + 1 - 2h), \quad s = \sum_k \sqrt{C_{kk}}",
    ),
    "label_informativeness": Definition(
        "Label informativeness",
        "How much a neighbour's class reveals of a node's, equal or not.",
        r"2 - \sum_{kl} C_{kl} \ln C_{kl} \,/\, \sum_k p_k \ln p_k",
    ),
    "two_hop": Definition(
        "Two-hop homophily",
        "Share of the pairs exactly two hops apart that are in one class.",
        r"\operatorname{mean}_{d(u,v) = 2} \, [y_u = y_v]",
    ),
    "feature": Definition(
        "Feature homophily",
        "Mean cosine between the features of a node and of its neighbours.",
        r"\operatorname{mean}_v \operatorname{mean}_{u \in N(v)} \cos(x_u, x_v)",
    ),
    "aggregation": Definition(
        "Aggregation homophily",
        "Share of nodes whose neighbourhood is more like their class's than others'.",
        r"\operatorname{mean}_v [\operatorname{mean}_{y_u = y_v} g_u \cdot g_v \ge "
        r"\operatorname{mean}_{y_u \ne y_v} g_u \cdot g_v], \quad G = (D + I)^{-1} (A + I) Y",
    ),
}
WEIGHTED_MEASURES = ("edge", "node", "class_insensitive", "adjusted", "unbiased", "label_informativeness")
SHUFFLES = 5


class Measure(Record):
    """A measure has a value and a value by chance, which are None where it is undefined."""

    value: float | None = None
    chance: float | None = None
    note: str = ""  # why it is undefined, or how it was sampled


class Spread(Record):
    """These four numbers sum up a distribution."""

    least: float
    median: float
    mean: float
    most: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Spread":
        return cls(least=values.min(), median=np.median(values), mean=values.mean(dtype=float), most=values.max())

    def __str__(self) -> str:
        numbers = self.model_dump(exclude={"least"}).items()
        return ", ".join(f"{name} {value:{',.0f' if 100 <= value < 1e12 else '.3g'}}" for name, value in numbers)


class WeightedStatistics(Record):
    """These statistics count each edge by its weight, in the weights' own unit."""

    weight: Spread  # over the edges
    strength: Spread  # over the nodes; a node's strength is the sum of its edges' weights
    measures: dict[str, Measure]  # those of `WEIGHTED_MEASURES`
    compatibility: list[list[float | None]]


class Statistics(Record):
    """These are a graph's counts, its homophily measures by name, and two (classes, classes) matrices."""

    nodes: int
    edges: int
    features: int
    classes: int
    class_names: tuple[str, ...]
    class_sizes: tuple[int, ...]
    isolated_nodes: int
    unlabelled_nodes: int
    labelled_edge_share: float | None
    measures: dict[str, Measure]
    compatibility: list[list[float | None]]  # row k: the classes of class k's neighbours
    neighbourhood_similarity: list[list[float | None]]
    weighted: WeightedStatistics | None = None  # if the edges have weights

    def of_largest_classes(self, most: int) -> "Statistics":
        """Returns a copy whose lists and matrices by class keep only the `most` largest classes, in their order."""
        kept = sorted(np.argsort(np.negative(self.class_sizes), kind="stable")[:most].tolist())
        lists = {name: tuple(getattr(self, name)[k] for k in kept) for name in ("class_names", "class_sizes")}

        def cut(record: Record, *names: str) -> dict[str, Any]:
            return {name: [[getattr(record, name)[row][column] for column in kept] for row in kept] for name in names}

        weighted = self.weighted and self.weighted.model_copy(update=cut(self.weighted, "compatibility"))
        matrices = cut(self, "compatibility", "neighbourhood_similarity")
        return self.model_copy(update=lists | matrices | {"weighted": weighted})

    def as_dict(self) -> dict[str, Any]:
        """Returns the form that `gssl stats --json` and `gssl.stats` give."""
        return _flattened(self) | {"weighted": self.weighted and _flattened(self.weighted)}


def _flattened(record: Statistics | WeightedStatistics) -> dict[str, Any]:
    measures = record.measures.items()
    return record.model_dump(mode="json", exclude={"measures"}) | {
        "homophily": {name: measure.value for name, measure in measures},
        "chance": {name: measure.chance for name, measure in measures},
        "notes": {name: measure.note for name, measure in measures if measure.note},
    }


def statistics(graph: Graph) -> Statistics:
    """Computes a graph's counts, every measure in `MEASURES`, and the class compatibility matrix."""
    labelled = np.flatnonzero(graph.labels >= 0)
    labels = graph.labels[labelled]
    classes = graph.class_count
    adjacency = graph.adjacency if len(labelled) == graph.node_count else graph.adjacency[labelled][:, labelled]
    members = one_hot(labels, classes)
    neighbours = sums_by_code(adjacency, labels, classes)  # (labelled nodes, classes) counts
    pairs = (members.T @ neighbours).toarray()  # (classes, classes) counts of edge ends
    reason = _why_undefined(graph, adjacency)
    measures = dict.fromkeys(MEASURES, Measure(note=reason))
    if not reason:
        measures |= _one_hop(pairs / pairs.sum(), neighbours, labels, np.ones(adjacency.nnz // 2))
        measures["aggregation"] = _aggregation(adjacency, labels)
    if classes > 1:
        measures["two_hop"] = _two_hop(graph)
    measures["feature"] = _feature(graph)

    connected = members.T @ (np.diff(adjacency.indptr) > 0)  # (classes,) nodes that have a neighbour
    mean_histogram = scale_rows((members.T @ unit_rows(neighbours)).toarray(), inverse(connected))
    return Statistics(
        nodes=graph.node_count,
        edges=graph.adjacency.nnz // 2,
        features=graph.feature_count,
        classes=graph.items.class_count,
        class_names=graph.class_names,
        class_sizes=tuple(np.bincount(labels).tolist()),
        isolated_nodes=int((graph.degrees == 0).sum()),
        unlabelled_nodes=graph.node_count - len(labelled),
        labelled_edge_share=adjacency.nnz / graph.adjacency.nnz if graph.adjacency.nnz else None,
        measures=measures,
        compatibility=_none_unless(connected[:, None] > 0, rows_summing_to_one(pairs)),
        neighbourhood_similarity=_none_unless(np.outer(connected, connected) > 0, mean_histogram @ mean_histogram.T),
        weighted=_weighted(graph, labelled, reason) if graph.weights is not None and graph.adjacency.nnz else None,
    )


def _weighted(graph: Graph, labelled: np.ndarray, why_undefined: str) -> WeightedStatistics:
    labels, classes = graph.labels[labelled], graph.class_count
    adjacency = graph.weighted_adjacency[labelled][:, labelled].astype(np.float64)
    neighbours = sums_by_code(adjacency, labels, classes)  # (labelled nodes, classes) sums of weights
    pairs = (one_hot(labels, classes).T @ neighbours).toarray()
    measures = dict.fromkeys(WEIGHTED_MEASURES, Measure(note=why_undefined))
    if not why_undefined:
        measures |= _one_hop(pairs / pairs.sum(), neighbours, labels, sparse.triu(adjacency).data)
    return WeightedStatistics(
        weight=Spread.of(graph.weighted_adjacency.data),
        strength=Spread.of(graph.strengths),
        measures=measures,
        compatibility=_none_unless(pairs.any(axis=1, keepdims=True), rows_summing_to_one(pairs)),
    )


def _why_undefined(graph: Graph, labelled_adjacency: sparse.csr_array) -> str:
    """Returns why the one-hop label measures are undefined on a graph, or "" if they are defined."""
    if graph.collection:
        return "in a collection, classes belong to whole graphs"
    if graph.class_count == 0:
        return "the graph has no labels"
    if graph.class_count == 1:
        return "there is only one class"
    if labelled_adjacency.nnz == 0:
        return "no edge joins two labelled nodes"
    return ""


def _none_unless(defined: np.ndarray, values: np.ndarray) -> list[list[float | None]]:
    return np.where(defined, values, np.array(None)).tolist()


def _one_hop(
    joint: np.ndarray, neighbours: sparse.csr_array, labels: np.ndarray, weights: np.ndarray
) -> dict[str, Measure]:
    """Computes the measures that follow from `joint`, the matrix C of `NOTATION`, and the neighbours' classes.

    `weights` has one for each edge that `joint` counts.
    """
    within = np.diag(joint)  # C_kk
    end_shares = joint.sum(axis=1)  # p_k
    node_shares = np.bincount(labels) / len(labels)  # q_k
    edge = within.sum()
    chance = end_shares @ end_shares
    degrees = neighbours.sum(axis=1)
    connected = degrees > 0
    own_share = neighbours[np.arange(len(labels)), labels][connected] / degrees[connected]
    measures = {
        "edge": Measure(value=edge, chance=chance),
        "node": Measure(value=own_share.mean(), chance=end_shares[labels[connected]].mean()),
        "class_insensitive": Measure(
            value=np.maximum(within * inverse(end_shares) - node_shares, 0).sum() / (len(joint) - 1),
            chance=np.maximum(end_shares - node_shares, 0).sum() / (len(joint) - 1),
        ),
    }
    if chance >= 1 - 1e-12:  # rounding would decide, if one class has all but a trace of the weight
        return measures | dict.fromkeys(
            ("adjusted", "unbiased", "label_informativeness"), Measure(note="only one class has edges")
        )
    s_squared = np.sqrt(within).sum() ** 2
    return measures | {
        "adjusted": Measure(value=(edge - chance) / (1 - chance), chance=0),
        "unbiased": Measure(value=(s_squared - 1) / (s_squared + 1 - 2 * edge), chance=0),
        "label_informativeness": Measure(value=_informativeness(joint), chance=_by_accident(end_shares, weights)),
    }


def _by_accident(end_shares: np.ndarray, weights: np.ndarray) -> float:
    """Returns the label informativeness of edges with these weights between random classes.

    It is above 0, since few edges among many classes look informative by accident, and so do a few heavy ones.
    """
    rng, independent = np.random.default_rng(0), np.outer(end_shares, end_shares).ravel()
    found = []
    for _ in range(SHUFFLES):
        drawn = rng.multinomial(len(weights), independent)  # the edges between each pair of classes
        if np.ptp(weights):
            drawn = np.bincount(np.repeat(np.arange(len(drawn)), drawn), rng.permutation(weights), len(drawn))
        drawn = drawn.reshape(len(end_shares), -1)
        found.append(_informativeness((drawn + drawn.T) / (2 * drawn.sum())))
    return float(np.mean(found))


def _informativeness(joint: np.ndarray) -> float:
    entropy = special.entr(joint.sum(axis=1)).sum()
    return max(2 - special.entr(joint).sum() / entropy, 0) if entropy > 0 else 0


def _aggregation(adjacency: sparse.csr_array, labels: np.ndarray) -> Measure:
    """Computes aggregation homophily. Self-loops leak each node's label, so chance is found by shuffling labels."""
    sizes = np.bincount(labels)
    shares = 1 / (np.diff(adjacency.indptr) + 1)

    def share_passing(labels: np.ndarray) -> float:
        members = one_hot(labels, len(sizes))
        mixes = sparse.csr_array(scale_rows(sums_by_code(adjacency, labels, len(sizes)) + members, shares))
        totals = (members.T @ mixes).toarray()
        entries = mixes.tocoo()
        own = np.bincount(entries.row, entries.data * totals[labels[entries.row], entries.col], len(labels))
        other = mixes @ totals.sum(axis=0) - own
        return float(np.mean(own / sizes[labels] >= other / (len(labels) - sizes[labels]) - 1e-12))

    rng = np.random.default_rng(0)
    value, *shuffled = in_threads(share_passing, [labels, *(rng.permutation(labels) for _ in range(SHUFFLES))])
    return Measure(value=value, chance=float(np.mean(shuffled)))


def _two_hop(graph: Graph) -> Measure:
    """Computes two-hop homophily over pairs of labelled nodes. The node between them may be unlabelled."""
    members = one_hot(graph.labels, graph.class_count)
    labelled = np.flatnonzero(graph.labels >= 0)
    sources = affordable_sources(graph, labelled)
    note = f"from a random {len(sources):,} of {len(labelled):,} nodes" if len(sources) < len(labelled) else ""
    pairs = (members[sources].T @ two_hop_classes(graph, sources)).toarray()
    if not pairs.any():
        return Measure(note="no two labelled nodes are exactly two hops apart")
    pairs /= pairs.sum()
    return Measure(value=np.trace(pairs), chance=pairs.sum(axis=0) @ pairs.sum(axis=1), note=note)


def _feature(graph: Graph) -> Measure:
    """Computes feature homophily. Chance is the mean cosine over all pairs of distinct nodes."""
    if graph.features is None or not graph.adjacency.nnz:
        return Measure(note=f"the graph has no {'features' if graph.features is None else 'edges'}")
    unit = unit_rows(graph.features)
    nodes = graph.node_count
    sums = in_threads(lambda block: row_dots(unit[block], graph.adjacency[block] @ unit), row_blocks(nodes))
    cosines = np.concatenate(sums) * inverse(graph.degrees)
    total = sum(np.ones(unit[block].shape[0]) @ unit[block] for block in row_blocks(nodes))
    chance = (np.dot(total, total) - row_dots(unit, unit).sum(dtype=np.float64)) / (nodes * (nodes - 1))
    return Measure(value=cosines[graph.degrees > 0].mean(), chance=chance)
