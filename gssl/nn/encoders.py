"""Encoders are stacks of message-passing layers that map (nodes, features) to (nodes, hidden)."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from gssl.data.graph import Graph
from gssl.data.hops import two_hop_adjacency
from gssl.nn.edges import Edges
from gssl.nn.features import Features
from gssl.nn.kernels.dense import PReLU
from gssl.nn.kernels.sparse import Pattern, normalised, row_means, spmm
from gssl.nn.layers import Dropout, GATLayer, GCNLayer, GINLayer, Linear, ResidualGCNLayer, SAGELayer

Norm = Literal["none", "batch", "layer"]
NORMS = {"none": nn.Identity, "batch": nn.BatchNorm1d, "layer": nn.LayerNorm}


class GNN(nn.Module):
    """Stacks GCN or GraphSAGE layers of the given `sizes`, the input's first.

    `after(size, is_last)` makes the activation or norm that follows a layer. `dropouts` holds the rate on the first
    layer's input and that on the others'.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        after: Callable[[int, bool], nn.Module],
        dropouts: tuple[float, float] = (0, 0),
        layer: Callable[[int, int], nn.Module] = GCNLayer,
    ) -> None:
        super().__init__()
        first_rate, later_rate = dropouts
        depths = range(1, len(sizes))
        self.dropouts = nn.ModuleList(Dropout(first_rate if depth == 1 else later_rate) for depth in depths)
        self.layers = nn.ModuleList(layer(inputs, outputs) for inputs, outputs in pairwise(sizes))
        self.after = nn.ModuleList(after(sizes[depth], depth == depths[-1]) for depth in depths)

    def every_layer(self, x: Features, edges: Pattern, weights: Tensor) -> list[Tensor]:
        """Returns the output of each layer, where `forward` returns only the last."""
        outputs = []
        for dropout, layer, after in zip(self.dropouts, self.layers, self.after, strict=True):
            x = output = after(layer(dropout(x), edges, weights))
            outputs.append(output)
        return outputs

    def forward(self, x: Features, edges: Pattern, weights: Tensor) -> Tensor:
        return self.every_layer(x, edges, weights)[-1]


def relu_between(size: int, is_last: bool) -> nn.Module:
    """Serves as the `after` of a stack that has a ReLU between its layers and nothing at the end."""
    return nn.Identity() if is_last else nn.ReLU()


def _norm_and_prelu(norm: Norm, size: int, layers: int) -> nn.Module:
    """Makes what follows a layer. A single layer has no activation, as in GraphMAE's code."""
    return nn.Sequential(NORMS[norm](size), PReLU() if layers > 1 else nn.Identity())


class GATEncoder(nn.Module):
    """Stacks GAT layers, each followed by a norm and a PReLU. `dropouts` holds the input's rate and the attention's."""

    def __init__(
        self,
        inputs: int,
        width: int,
        layers: int,
        heads: int,
        residual: bool,
        norm: Norm,
        dropouts: tuple[float, float],
    ) -> None:
        super().__init__()
        sizes = [inputs] + [width] * (layers - 1)
        self.layers = nn.ModuleList(GATLayer(size, width, heads, residual, *dropouts) for size in sizes)
        self.after = nn.ModuleList(_norm_and_prelu(norm, width, layers) for _ in sizes)
        self.needs_all_rows = norm == "batch"

    def forward(self, x: Features, edges: Pattern, rows: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Returns the (nodes, hidden) embedding or only its `rows`, and each entry's attention in the last layer."""
        for layer, after in zip(self.layers, self.after, strict=True):
            can_skip_rows = layer is self.layers[-1] and not self.needs_all_rows
            h, attention = layer(x, edges, rows if can_skip_rows else None)
            x = h = after(h)
        if rows is not None and self.needs_all_rows:
            h = h.index_select(0, rows)
        return h, attention


class GCNEncoder(nn.Module):
    """Stacks GCN layers as `GATEncoder` stacks GAT layers."""

    def __init__(self, inputs: int, width: int, layers: int, residual: bool, norm: Norm, dropout: float) -> None:
        super().__init__()
        self.stack = GNN(
            [inputs] + [width] * layers,
            lambda size, is_last: _norm_and_prelu(norm, size, layers),
            (dropout, dropout),
            ResidualGCNLayer if residual else GCNLayer,
        )

    def forward(self, x: Features, edges: Pattern) -> Tensor:
        return self.stack(x, edges, normalised(edges))


class LayerwiseEncoder(nn.Module):
    """Stacks GCN or GraphSAGE layers with ReLUs and dropout, and returns every layer's output, as S2GAE does."""

    def __init__(self, kind: Literal["gcn", "sage"], inputs: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.kind = kind
        self.stack = GNN(
            [inputs] + [width] * layers,
            lambda size, is_last: nn.ReLU() if is_last else nn.Sequential(nn.ReLU(), Dropout(dropout)),
            layer=GCNLayer if kind == "gcn" else SAGELayer,
        )

    def forward(self, x: Features, edges: Edges, visible: Tensor | None = None) -> Tensor:
        """Returns (nodes, layers, hidden). Messages pass over all edges, or only over those that `visible` flags."""
        if self.kind == "sage":
            neighbours = (~edges.loops).float() if visible is None else edges.per_entry(visible, loop=0)
            weights = row_means(edges.pattern, neighbours)
        else:
            weights = edges.weights if visible is None else normalised(edges.pattern, edges.per_entry(visible))
        return torch.stack(self.stack.every_layer(x, edges.pattern, weights), dim=1)


class GINEncoder(nn.Module):
    """Stacks GIN layers, each followed by a linear map, batch norm and PReLU. It takes dense features only."""

    def __init__(self, inputs: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GINLayer(size, width, dropout) for size in [inputs] + [width] * (layers - 1))
        self.after = nn.ModuleList(
            nn.Sequential(Linear(width, width), nn.BatchNorm1d(width), PReLU()) for _ in range(layers)
        )

    def forward(self, x: Tensor, edges: Pattern) -> Tensor:
        for layer, after in zip(self.layers, self.after, strict=True):
            x = after(layer(x, edges))
        return x


class H2GCNEncoder(nn.Module):
    """Concatenates a node, its one-hop and its two-hop neighbours over two rounds, and maps them to `outputs`.

    It holds its own graph, so `edges` is ignored. Only the one-hop neighbours have edge weights.
    """

    def __init__(self, graph: Graph, hidden: int, outputs: int, rate: float, device: torch.device) -> None:
        super().__init__()
        patterns = (Pattern.of_graph(matrix, device) for matrix in (graph.scaled_adjacency, two_hop_adjacency(graph)))
        self.hops = [(pattern, normalised(pattern)) for pattern in patterns]
        self.first = Linear(graph.inputs.shape[1], hidden)
        self.last = nn.Sequential(Dropout(rate), Linear((1 + 2 + 4) * hidden, outputs))  # each round doubles the size

    def rounds(self, x: Features) -> Tensor:
        """Returns the node's own embedding and both rounds' side by side, shape (nodes, 7 x hidden)."""
        outputs = [self.first(x).relu()]
        for _ in range(2):
            outputs.append(torch.cat([spmm(*hop, outputs[-1]) for hop in self.hops], dim=1))
        return torch.cat(outputs, dim=1)

    def forward(self, x: Features, edges: Pattern | None = None) -> Tensor:
        return self.last(self.rounds(x))
