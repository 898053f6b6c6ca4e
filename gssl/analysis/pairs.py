"""One fixed sample of nodes and pairs per graph, and the similarity of those pairs under any representation."""

from dataclasses import dataclass

import numpy as np

from gssl.data.graph import Graph
from gssl.data.matrices import column_moments, dense, inverse, row_dots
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
    """Both arrays are indexed by centring (until `of` picks one), relation, then kind of pair."""

    counts: np.ndarray  # (2, relations, kinds, bins)
    means: np.ndarray  # (2, relations, kinds); NaN where there is no such pair

    def of(self, centred: bool) -> "Similarities":
        return Similarities(self.counts[int(centred)], self.means[int(centred)])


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


def cosines(rows: Matrix, pairs: np.ndarray, centred: bool = False) -> np.ndarray:
    return _both_cosines(rows, pairs)[int(centred)]


def _both_cosines(rows: Matrix, pairs: np.ndarray) -> np.ndarray:
    """Plain, and after subtracting the mean row. The cosine with a zero row is 0."""
    mean = column_moments(rows)[0]
    # Dense rows are centred first, since they can be so alike that correcting afterwards would lose every digit.
    taken = mean if isinstance(rows, np.ndarray) else 0 * mean
    rows = (rows - taken).astype(np.float32) if isinstance(rows, np.ndarray) else rows.astype(np.float32)
    if rows.shape[0] ** 2 <= 50 * pairs.shape[1]:  # one product beats gathering rows
        dots = dense(rows @ rows.T)[pairs[0], pairs[1]]
    else:
        blocks = np.array_split(pairs, 1 + pairs.shape[1] // 1024, axis=1)
        dots = np.concatenate([row_dots(rows[first], rows[second]) for first, second in blocks])
    found, squares = [], row_dots(rows, rows)
    for shift in (taken, taken - mean):  # (a + s)·(b + s) = a·b + (a·s + s·s / 2) + (b·s + s·s / 2)
        along = rows @ shift + shift @ shift / 2
        lengths = squares + 2 * along
        scale = inverse(np.sqrt(lengths * (lengths > 1e-6 * (squares + shift @ shift) + 1e-12 * (mean @ mean))))
        found.append((dots + along[pairs].sum(axis=0)) * scale[pairs].prod(axis=0))
    return np.clip(found, -1, 1)


def similarities(rows: Matrix, sample: Sample, labels: np.ndarray) -> Similarities:
    """Histograms of cosine similarity. `rows` and `labels` belong to `sample.nodes`."""
    pairs = np.hstack([sample.linked, sample.random])
    values, (first, second) = _both_cosines(rows, pairs).ravel(), labels[pairs]
    kind = np.where((first < 0) | (second < 0), 2, first != second)
    relation = np.arange(len(kind)) >= sample.linked.shape[1]
    shape = (2, len(RELATIONS), len(KINDS), len(BIN_EDGES) - 1)
    group = np.ravel_multi_index((np.arange(2)[:, None], relation, kind), shape[:3]).ravel()
    bins = np.searchsorted(BIN_EDGES[1:-1], values + 1e-6)  # a value on an edge goes to the bin above
    counts = np.bincount(group * shape[3] + bins, minlength=np.prod(shape)).reshape(shape)
    with np.errstate(invalid="ignore"):
        means = np.bincount(group, values, np.prod(shape[:3])).reshape(shape[:3]) / counts.sum(axis=3)
    return Similarities(counts, means)
