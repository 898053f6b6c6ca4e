"""Training on a graph too large for one step: each step sees a random-walk subgraph, as in GraphSAINT."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gssl.nn import features
from gssl.nn.edges import Edges

MOST_STEPS = 8
FEWEST_NODES = 8  # leaves room for every walk's first step


def host_generator() -> np.random.Generator:
    """NumPy's randomness, following from torch's."""
    return np.random.default_rng(int(torch.randint(2**31, (), device="cpu")))


def walked_nodes(adjacency: sparse.csr_array, size: int, including: np.ndarray | None = None) -> np.ndarray:
    """Up to `size` nodes, in order: a third drawn uniformly, and the rest met on walks from those.

    Uniform nodes alone would have few edges among them. Some of the walks start in `including`.
    """
    rng, count, size = host_generator(), adjacency.shape[0], max(size, FEWEST_NODES)
    at = rng.choice(count, size // 3, replace=False)
    if including is not None:
        at = np.union1d(at, rng.choice(including, min(len(including), max(size // 20, 1)), replace=False))
    met = np.sort(at)
    for _ in range(MOST_STEPS):
        at = at[adjacency.indptr[at + 1] > adjacency.indptr[at]]
        if len(met) >= size or not len(at):
            break
        at = adjacency.indices[rng.integers(adjacency.indptr[at], adjacency.indptr[at + 1])]
        met = np.union1d(met, rng.permutation(np.setdiff1d(at, met))[: size - len(met)])
    return met


@dataclass(frozen=True, eq=False)
class Subgraph:
    """Some nodes with their features and all edges among them. `whole` makes the one that holds every node."""

    nodes: np.ndarray  # positions in the whole graph
    x: features.Features
    adjacency: sparse.csr_array
    device: torch.device

    @classmethod
    def whole(cls, x: features.Features, adjacency: sparse.csr_array, device: torch.device) -> "Subgraph":
        return cls(np.arange(adjacency.shape[0]), x, adjacency, device)

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @cached_property
    def positions(self) -> Tensor:
        return torch.tensor(self.nodes, dtype=torch.int64, device=self.device)

    @cached_property
    def edges(self) -> Edges:
        return Edges(self, self.device)

    def among(self, nodes: np.ndarray) -> "Subgraph":
        x = features.select_rows(self.x, torch.tensor(nodes, dtype=torch.int64, device=self.device))
        return Subgraph(self.nodes[nodes], x, self.adjacency[nodes][:, nodes], self.device)

    def is_sampled(self, size: int) -> bool:
        """A `size` of 0, or one that leaves no node out, stands for the whole."""
        return 0 < size < self.node_count

    def sample(self, size: int, including: np.ndarray | None = None) -> "Subgraph":
        return self.among(walked_nodes(self.adjacency, size, including)) if self.is_sampled(size) else self
