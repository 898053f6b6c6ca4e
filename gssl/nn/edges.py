"""A graph's undirected edges on the device: hiding some, walking along them, and drawing pairs that are not edges."""

from functools import cached_property
from typing import Protocol

import torch
from scipy import sparse
from torch import Tensor

from gssl.errors import GsslError
from gssl.nn.kernels.sparse import Pattern, normalised


def pair_keys(pairs: Tensor, nodes: int) -> Tensor:
    """One number for each unordered pair."""
    return torch.minimum(*pairs) * nodes + torch.maximum(*pairs)


def among(keys: Tensor, sorted_keys: Tensor) -> Tensor:
    if not len(sorted_keys):
        return torch.zeros_like(keys, dtype=torch.bool)
    return sorted_keys[torch.searchsorted(sorted_keys, keys).clamp(max=len(sorted_keys) - 1)] == keys


class FreePairs:
    """The pairs of distinct nodes whose keys are not among the distinct `excluded` ones."""

    def __init__(self, nodes: int, excluded: Tensor) -> None:
        loops = torch.arange(nodes, device=excluded.device) * (nodes + 1)
        taken = torch.cat([excluded, excluded % nodes * nodes + excluded // nodes, loops]).sort().values
        self.nodes, self.count = nodes, nodes**2 - len(taken)
        if self.count <= 0:
            raise GsslError("Every pair of nodes is linked, so there is no non-edge to learn from.")
        self.free_before = taken - torch.arange(len(taken), device=taken.device)

    def draw(self, count: int) -> Tensor:
        """(2, count), uniformly. Counting past the taken pairs needs no redraws, whose number a GPU would report."""
        ranks = torch.randint(2**62, (count,), device=self.free_before.device) % self.count
        keys = ranks + torch.searchsorted(self.free_before, ranks, right=True)
        return torch.stack([keys // self.nodes, keys % self.nodes])


def some(count: int, most: int, device: torch.device) -> Tensor:
    """Up to `most` of the positions below `count`, in random order."""
    return torch.randperm(count, device=device)[:most]


class Wired(Protocol):
    @property
    def adjacency(self) -> sparse.csr_array: ...


class Edges:
    """Hiding edges only zeroes values, so the pattern and its transpose are built once."""

    def __init__(self, graph: Wired, device: torch.device) -> None:
        self.nodes, self.device = graph.adjacency.shape[0], device
        self.pattern = Pattern.with_loops(graph.adjacency, device)
        entries = torch.stack([self.pattern.rows, self.pattern.columns])
        self.pairs = entries[:, entries[0] < entries[1]]  # (2, edges), sorted
        self.keys = pair_keys(self.pairs, self.nodes)
        self.loops = self.pattern.rows == self.pattern.columns
        entry_keys = pair_keys(entries, self.nodes)
        self.edge_of_entry = torch.searchsorted(self.keys, entry_keys).masked_fill(self.loops, len(self))
        self.weights = normalised(self.pattern)  # Â of the whole graph
        self.starts = torch.tensor(graph.adjacency.indptr, dtype=torch.int64, device=device)
        self.steps = torch.cat([self.pattern.columns[~self.loops], self.starts[:1]])

    def __len__(self) -> int:
        return len(self.keys)

    def spread(self, per_edge: Tensor, loop: float = 1.0) -> Tensor:
        """A value for each undirected edge, as a value for each entry of the pattern."""
        return torch.cat([per_edge.float(), self.weights.new_full((1,), loop)]).index_select(0, self.edge_of_entry)

    def kept(self, rate: float) -> Tensor:
        """For each undirected edge, whether it survives being dropped with probability `rate`."""
        return torch.rand(len(self), device=self.device) >= rate

    def dropped(self, rate: float, both_directions: bool = False) -> Tensor:
        """Â after dropping each edge, or by default each direction on its own, with probability `rate`."""
        if both_directions:
            return normalised(self.pattern, self.spread(self.kept(rate)))
        return normalised(self.pattern, ((torch.rand_like(self.weights) >= rate) | self.loops).float())

    def walk(self, at: Tensor) -> Tensor:
        """A uniform neighbour of each node in `at`; an isolated node stays where it is."""
        first = self.starts[at]
        degrees = self.starts[at + 1] - first
        chosen = first + torch.randint(2**40, at.shape, device=self.device) % degrees.clamp(min=1)
        return torch.where(degrees > 0, self.steps[chosen], at)

    @cached_property
    def unlinked(self) -> FreePairs:
        return FreePairs(self.nodes, self.keys)

    def non_edges(self, count: int) -> Tensor:
        return self.unlinked.draw(count)
