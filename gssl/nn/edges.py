"""A graph's undirected edges on the device: hiding some, walking along them, and drawing pairs that are not edges."""

import torch
from torch import Tensor

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.nn.sparse import Pattern, normalised


def pair_keys(pairs: Tensor, nodes: int) -> Tensor:
    """One number for each unordered pair."""
    return torch.minimum(*pairs) * nodes + torch.maximum(*pairs)


def among(keys: Tensor, sorted_keys: Tensor) -> Tensor:
    if not len(sorted_keys):
        return torch.zeros_like(keys, dtype=torch.bool)
    return sorted_keys[torch.searchsorted(sorted_keys, keys).clamp(max=len(sorted_keys) - 1)] == keys


def draw_pairs(nodes: int, count: int, excluded: Tensor) -> Tensor:
    """(2, count) uniform pairs of distinct nodes whose keys are not in the sorted `excluded`."""
    free = nodes * (nodes - 1) // 2 - len(excluded)
    if free <= 0:
        raise GsslError("Every pair of nodes is linked, so there is no non-edge to learn from.")
    pairs = excluded.new_zeros(2, 0)
    while pairs.shape[1] < count:
        tries = min(int(0.55 * nodes**2 / free * count) + 16, 8 * count + 4096)
        drawn = torch.randint(nodes, (2, tries), device=excluded.device)
        pairs = torch.cat([pairs, drawn[:, (drawn[0] != drawn[1]) & ~among(pair_keys(drawn, nodes), excluded)]], dim=1)
    return pairs[:, :count]


def some(count: int, most: int, device: torch.device) -> Tensor:
    """Up to `most` of the positions below `count`, in random order."""
    return torch.randperm(count, device=device)[:most]


class Edges:
    """Hiding edges only zeroes values, so the pattern and its transpose are built once."""

    def __init__(self, graph: Graph, device: torch.device) -> None:
        self.nodes, self.device = graph.node_count, device
        self.pairs = torch.tensor(graph.undirected_edges, device=device)  # (2, edges), sorted
        self.keys = pair_keys(self.pairs, self.nodes)
        self.pattern = Pattern.with_loops(graph.adjacency, device)
        self.loops = self.pattern.rows == self.pattern.columns
        entry_keys = pair_keys(torch.stack([self.pattern.rows, self.pattern.columns]), self.nodes)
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

    def non_edges(self, count: int) -> Tensor:
        return draw_pairs(self.nodes, count, self.keys)
