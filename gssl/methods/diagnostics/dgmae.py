"""DGMAE's panel shows whether the selected edges join less similar nodes than the others do (the paper's Fig. 14)."""

from typing import NamedTuple

import numpy as np

from gssl.analysis import panels
from gssl.analysis.pairs import cosines
from gssl.data.graph import Graph
from gssl.nn.kernels.sparse import Pattern, SparseMatrix
from gssl.store.files import Matrix

MAX_EDGES = 20_000


class _EdgeSample(NamedTuple):
    pattern: Pattern
    entries: np.ndarray  # their positions in the pattern
    receivers: np.ndarray
    similarity: np.ndarray  # the cosine of the two ends' features


class SelectionMonitor:
    """Draws the feature homophily of the edges in `selected`, which each training step sets."""

    def __init__(self) -> None:
        self.selected: SparseMatrix | None = None
        self._sample: _EdgeSample | None = None

    def draw(self, graph: Graph, nodes: np.ndarray) -> list[panels.Panel]:
        """Returns the panel for a step on these nodes of the graph, or none before any step and for a collection."""
        if self.selected is None or graph.collection:
            return []
        if self._sample is None or self._sample.pattern is not self.selected.pattern:
            self._sample = _sample_edges(self.selected.pattern, graph.inputs[nodes])
        _, entries, receivers, similarity = self._sample
        is_selected = self.selected.values.numpy(force=True)[entries] > 0
        homophily = {
            "all edges": _mean_of_node_means(receivers, similarity),
            "selected edges": _mean_of_node_means(receivers[is_selected], similarity[is_selected]),
        }
        note = (
            "The paper expects selected edges to join less similar nodes. If the lines overlap, "
            "selection is as good as random."
        )
        return [panels.curve("Feature homophily of edges", homophily, note, "Mean cosine")]


def _sample_edges(pattern: Pattern, features: Matrix) -> _EdgeSample:
    ends = pattern.indices().numpy(force=True)
    entries = np.random.default_rng(0).permutation(np.flatnonzero(ends[0] != ends[1]))[:MAX_EDGES]
    return _EdgeSample(pattern, entries, ends[0, entries], cosines(features, ends[:, entries]))


def _mean_of_node_means(nodes: np.ndarray, values: np.ndarray) -> float:
    if not len(nodes):
        return np.nan
    counts = np.bincount(nodes)
    sums = np.bincount(nodes, values)
    return float(np.mean(sums[counts > 0] / counts[counts > 0]))
