"""One fixed sample of nodes and pairs per graph, and the similarity of those pairs under any representation."""

from dataclasses import dataclass

import numpy as np

from gssl.data.graph import Graph
from gssl.data.matrices import dense, row_dots, unit_rows
from gssl.store.files import Matrix

SHOWN_NODES = 3500
WHOLE_UP_TO = 8000  # nodes; larger graphs keep only the shown nodes and the sampled edges' ends
PAIRS = 12_000
EDGES_OF_LARGE_GRAPHS = 2000
BIN_EDGES = np.linspace(-1, 1, 41)
RELATIONS = ("linked", "random")
KINDS = ("same", "different", "unlabelled")


@dataclass(frozen=True)
class Sample:
    """`nodes` are positions in the graph; everything else holds positions in `nodes`."""

    nodes: np.ndarray
    shown: np.ndarray  # drawn uniformly, unlike the edge ends that `nodes` also holds
    linked: np.ndarray  # (2, pairs)
    random: np.ndarray  # (2, pairs) of distinct nodes


@dataclass(frozen=True)
class Similarities:
    """Both arrays are indexed by relation, then kind of pair."""

    counts: np.ndarray  # (relations, kinds, bins)
    means: np.ndarray  # (relations, kinds); NaN where there is no such pair


def draw_sample(graph: Graph) -> Sample:
    """Needs no labels, and gives the same sample every time."""
    rng, count, edges = np.random.default_rng(0), graph.node_count, graph.undirected_edges

    def some(total: int, most: int) -> np.ndarray:
        return np.arange(total) if total <= most else np.sort(rng.choice(total, most, replace=False))

    shown = some(count, SHOWN_NODES)
    whole = count <= WHOLE_UP_TO
    linked = edges[:, some(edges.shape[1], PAIRS if whole else EDGES_OF_LARGE_GRAPHS)]
    nodes, uniform = (np.arange(count),) * 2 if whole else (np.union1d(shown, linked), shown)
    # Pair number p is (i, j) with p = j (j - 1) / 2 + i and i < j.
    numbers = some(len(uniform) * (len(uniform) - 1) // 2, PAIRS)
    second = ((1 + np.sqrt(1 + 8 * numbers)) // 2).astype(np.int64)
    random = uniform[np.array([numbers - second * (second - 1) // 2, second])]
    return Sample(nodes, *(np.searchsorted(nodes, part) for part in (shown, linked, random)))


def cosines(rows: Matrix, pairs: np.ndarray) -> np.ndarray:
    """0 where either row is all zero."""
    unit = unit_rows(rows.astype(np.float32))
    if unit.shape[0] ** 2 <= 50 * pairs.shape[1]:  # one product beats gathering rows
        return dense(unit @ unit.T)[pairs[0], pairs[1]]
    blocks = np.array_split(pairs, 1 + pairs.shape[1] // 1024, axis=1)
    return np.concatenate([row_dots(unit[first], unit[second]) for first, second in blocks])


def similarities(rows: Matrix, sample: Sample, labels: np.ndarray) -> Similarities:
    """Histograms of cosine similarity. `rows` and `labels` belong to `sample.nodes`."""
    pairs = np.hstack([sample.linked, sample.random])
    values = cosines(rows, pairs)
    first, second = labels[pairs]
    kind = np.where((first < 0) | (second < 0), 2, first != second)
    group = (np.arange(len(values)) >= sample.linked.shape[1]) * len(KINDS) + kind
    shape = (len(RELATIONS), len(KINDS), len(BIN_EDGES) - 1)
    bins = np.searchsorted(BIN_EDGES[1:-1], values + 1e-6)  # a value on an edge goes to the bin above
    counts = np.bincount(group * shape[2] + bins, minlength=np.prod(shape)).reshape(shape)
    with np.errstate(invalid="ignore"):
        means = np.bincount(group, values, shape[0] * shape[1]).reshape(shape[:2]) / counts.sum(axis=2)
    return Similarities(counts, means)
