"""On a graph that is too large for one step, each step sees a random-walk subgraph, as in GraphSAINT."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gssl.nn import features
from gssl.nn.edges import Edges

MAX_WALK_LENGTH = 8
MIN_NODES = 8  # leaves room for every walk's first step


def host_generator() -> np.random.Generator:
    """Returns a NumPy generator that is seeded from torch's, so that a run's seed decides its draws."""
    return np.random.default_rng(int(torch.randint(2**31, (), device="cpu")))


def random_walk_nodes(adjacency: sparse.csr_array, size: int, including: np.ndarray | None = None) -> np.ndarray:
    """Returns up to `size` sorted nodes: a third drawn uniformly, and the rest visited by random walks from those.

    Uniform nodes alone would have few edges between them. Some of the walks start in `including`.
    """
    rng = host_generator()
    size = max(size, MIN_NODES)
    starts = adjacency.indptr
    current = rng.choice(adjacency.shape[0], size // 3, replace=False)
    if including is not None:
        extra_roots = min(len(including), max(size // 20, 1))
        current = np.union1d(current, rng.choice(including, extra_roots, replace=False))
    visited = np.sort(current)
    for _ in range(MAX_WALK_LENGTH):
        current = current[starts[current + 1] > starts[current]]  # a walk from an isolated node ends
        if len(visited) >= size or not len(current):
            break
        current = adjacency.indices[rng.integers(starts[current], starts[current + 1])]
        new = rng.permutation(np.setdiff1d(current, visited))
        visited = np.union1d(visited, new[: size - len(visited)])
    return visited


@dataclass(frozen=True, eq=False)
class Subgraph:
    """Holds some nodes, their features and all edges between them. Start from `Subgraph.whole` and call `sample`."""

    nodes: np.ndarray  # indices in the whole graph
    x: features.Features
    adjacency: sparse.csr_array  # its values are the edge weights
    device: torch.device

    @classmethod
    def whole(cls, x: features.Features, adjacency: sparse.csr_array, device: torch.device) -> "Subgraph":
        """Returns the subgraph that holds every node."""
        return cls(np.arange(adjacency.shape[0]), x, adjacency, device)

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @cached_property
    def positions(self) -> Tensor:
        """Returns `nodes` as a tensor on the device."""
        return torch.tensor(self.nodes, dtype=torch.int64, device=self.device)

    @cached_property
    def edges(self) -> Edges:
        return Edges(self.adjacency, self.device)

    def induced(self, nodes: np.ndarray) -> "Subgraph":
        """Returns the subgraph that these nodes induce, renumbered from 0."""
        x = features.select_rows(self.x, torch.tensor(nodes, dtype=torch.int64, device=self.device))
        return Subgraph(self.nodes[nodes], x, self.adjacency[nodes][:, nodes], self.device)

    def is_sampled(self, size: int) -> bool:
        """Tells whether `sample(size)` leaves nodes out. A size of 0 stands for the whole graph."""
        return 0 < size < self.node_count

    def sample(self, size: int, including: np.ndarray | None = None) -> "Subgraph":
        """Returns a random-walk subgraph of up to `size` nodes, some from `including`, or itself if `size` is 0."""
        if not self.is_sampled(size):
            return self
        return self.induced(random_walk_nodes(self.adjacency, size, including))
