"""`Edges` keeps an undirected graph on the device, for masking edges, random walks and negative sampling."""

from functools import cached_property

import torch
from scipy import sparse
from torch import Tensor

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.nn.kernels.sparse import Pattern, normalised


def pair_keys(pairs: Tensor, nodes: int) -> Tensor:
    """Returns one integer for each of the (2, count) pairs, the same for both orientations."""
    return torch.minimum(*pairs) * nodes + torch.maximum(*pairs)


def isin_sorted(keys: Tensor, sorted_keys: Tensor) -> Tensor:
    """Tells for each key whether it is in `sorted_keys`, as `torch.isin` does, by binary search."""
    if not len(sorted_keys):
        return torch.zeros_like(keys, dtype=torch.bool)
    positions = torch.searchsorted(sorted_keys, keys).clamp(max=len(sorted_keys) - 1)
    return sorted_keys[positions] == keys


def random_indices(count: int, most: int, device: torch.device) -> Tensor:
    """Returns up to `most` distinct indices below `count`, in random order."""
    return torch.randperm(count, device=device)[:most]


class NegativeSampler:
    """Draws pairs of distinct nodes uniformly, except for those whose `pair_keys` are `excluded` (each listed once)."""

    def __init__(self, nodes: int, excluded: Tensor) -> None:
        flipped = excluded % nodes * nodes + excluded // nodes
        loops = torch.arange(nodes, device=excluded.device) * (nodes + 1)
        taken = torch.cat([excluded, flipped, loops]).sort().values
        self.nodes = nodes
        self.count = nodes**2 - len(taken)
        if self.count <= 0:
            raise GsslError("Every pair of nodes is linked, so there is no non-edge to learn from.")
        self.free_before = taken - torch.arange(len(taken), device=taken.device)

    def draw(self, count: int) -> Tensor:
        """Returns (2, count) pairs, drawn with replacement."""
        # It counts past the excluded pairs, since rejecting and redrawing them would make the host wait for a GPU.
        ranks = torch.randint(2**62, (count,), device=self.free_before.device) % self.count
        keys = ranks + torch.searchsorted(self.free_before, ranks, right=True)
        return torch.stack([keys // self.nodes, keys % self.nodes])


class Edges:
    """Holds the undirected edges of a `Graph` or of a symmetric adjacency matrix. Its length is their number.

    An edge is one column of `pairs` and two entries of `pattern`, which also has the self-loops. Masking an edge
    only zeroes values, so the pattern and its transpose are built once. Edge weights enter the aggregation, and
    never the draws of masks, walks or negative pairs.
    """

    def __init__(self, graph: Graph | sparse.csr_array, device: torch.device) -> None:
        adjacency = graph.scaled_adjacency if isinstance(graph, Graph) else graph
        self.nodes = adjacency.shape[0]
        self.device = device
        self.pattern = Pattern.with_loops(adjacency, device)
        self.loops = self.pattern.is_loop  # (entries,)
        self.weights = normalised(self.pattern)  # (entries,) the values of Â = D^-½ (A + I) D^-½
        entries = self.pattern.indices()
        self.pairs = entries[:, entries[0] < entries[1]]  # (2, edges), sorted
        self.keys = pair_keys(self.pairs, self.nodes)  # (edges,), sorted
        entry_keys = pair_keys(entries, self.nodes)
        self._edge_of_entry = torch.searchsorted(self.keys, entry_keys).masked_fill(self.loops, len(self))
        self._starts = torch.tensor(adjacency.indptr, dtype=torch.int64, device=device)
        # One entry of padding lets `walk` index past an isolated last node.
        self._neighbours = torch.cat([self.pattern.columns[~self.loops], self._starts[:1]])

    def __len__(self) -> int:
        return len(self.keys)

    def per_entry(self, per_edge: Tensor, loop: float = 1.0) -> Tensor:
        """Turns a value for each edge into a value for each entry of the pattern. Self-loops get `loop`."""
        values = torch.cat([per_edge.float(), self.weights.new_full((1,), loop)])
        return values.index_select(0, self._edge_of_entry)

    def keep_mask(self, rate: float) -> Tensor:
        """Tells for each edge whether it survives being dropped with probability `rate`."""
        return torch.rand(len(self), device=self.device) >= rate

    def drop_edges(self, rate: float, both_directions: bool = False) -> Tensor:
        """Returns Â's values after dropping each direction of an edge, or both together, with probability `rate`."""
        if both_directions:
            return normalised(self.pattern, self.per_entry(self.keep_mask(rate)))
        return normalised(self.pattern, ((torch.rand_like(self.weights) >= rate) | self.loops).float())

    def walk(self, nodes: Tensor) -> Tensor:
        """Takes one random-walk step from each of the nodes. An isolated node stays where it is."""
        first = self._starts[nodes]
        degrees = self._starts[nodes + 1] - first
        chosen = first + torch.randint(2**40, nodes.shape, device=self.device) % degrees.clamp(min=1)
        return torch.where(degrees > 0, self._neighbours[chosen], nodes)

    def non_edges(self, count: int) -> Tensor:
        """Draws (2, count) negative pairs uniformly: distinct nodes that no edge joins."""
        return self._negative_sampler.draw(count)

    @cached_property
    def _negative_sampler(self) -> NegativeSampler:
        return NegativeSampler(self.nodes, self.keys)
