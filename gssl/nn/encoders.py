"""Stacks of layers that several methods share."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from gssl.data.graph import Graph
from gssl.data.hops import two_hop_adjacency
from gssl.nn.features import Features
from gssl.nn.kernels.dense import PReLU
from gssl.nn.kernels.sparse import Pattern, normalised, spmm
from gssl.nn.layers import Dropout, GATLayer, GCNLayer, GINLayer, Linear

Norm = Literal["none", "batch", "layer"]
NORMS = {"none": nn.Identity, "batch": nn.BatchNorm1d, "layer": nn.LayerNorm}


class Stack(nn.Module):
    """GCN or GraphSAGE layers. `after(width, last)` makes what follows each; `dropouts` are on their inputs."""

    def __init__(
        self,
        sizes: Sequence[int],
        after: Callable[[int, bool], nn.Module],
        dropouts: tuple[float, float] = (0, 0),  # for the first layer, and for the others
        layer: Callable[[int, int], nn.Module] = GCNLayer,
    ) -> None:
        super().__init__()
        depths = range(1, len(sizes))
        self.dropouts = nn.ModuleList(Dropout(dropouts[depth > 1]) for depth in depths)
        self.layers = nn.ModuleList(layer(*pair) for pair in pairwise(sizes))
        self.after = nn.ModuleList(after(sizes[depth], depth == depths[-1]) for depth in depths)

    def every_layer(self, x: Features, edges: Pattern, weights: Tensor) -> list[Tensor]:
        outputs = []
        for dropout, layer, after in zip(self.dropouts, self.layers, self.after, strict=True):
            outputs.append(x := after(layer(dropout(x), edges, weights)))
        return outputs

    def forward(self, x: Features, edges: Pattern, weights: Tensor) -> Tensor:
        return self.every_layer(x, edges, weights)[-1]


def relu_between(width: int, last: bool) -> nn.Module:
    return nn.Identity() if last else nn.ReLU()


class GATEncoder(nn.Module):
    """Stacked GAT layers, each ending in a PReLU. A single layer has no activation, as in GraphMAE's code."""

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
        sizes, self.row_by_row = [inputs] + [width] * (layers - 1), norm != "batch"
        self.layers = nn.ModuleList(GATLayer(size, width, heads, residual, *dropouts) for size in sizes)
        self.after = nn.ModuleList(
            nn.Sequential(NORMS[norm](width), PReLU() if layers > 1 else nn.Identity()) for _ in sizes
        )

    def forward(self, x: Features, edges: Pattern, rows: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The embedding, or its `rows`, and the last layer's attention."""
        for layer, after in zip(self.layers, self.after, strict=True):
            output, attention = layer(x, edges, rows if layer is self.layers[-1] and self.row_by_row else None)
            x = output = after(output)
        return output if rows is None or self.row_by_row else output.index_select(0, rows), attention


class GCNEncoder(nn.Module):
    """`GATEncoder` with fixed weights in place of attention."""

    def __init__(self, inputs: int, width: int, layers: int, residual: bool, norm: Norm, rate: float) -> None:
        super().__init__()
        self.stack = Stack(
            [inputs] + [width] * layers,
            lambda size, last: nn.Sequential(NORMS[norm](size), PReLU() if layers > 1 else nn.Identity()),
            (rate, rate),
            _ResidualGCNLayer if residual else GCNLayer,
        )

    def forward(self, x: Features, edges: Pattern) -> Tensor:
        return self.stack(x, edges, normalised(edges))


class _ResidualGCNLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layer, self.own = GCNLayer(inputs, outputs), Linear(inputs, outputs)

    def forward(self, x: Features, edges: Pattern, weights: Tensor) -> Tensor:
        return self.layer(x, edges, weights) + self.own(x)


class GINEncoder(nn.Module):
    def __init__(self, inputs: int, width: int, layers: int, rate: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GINLayer(size, width, rate) for size in [inputs] + [width] * (layers - 1))
        self.after = nn.ModuleList(
            nn.Sequential(Linear(width, width), nn.BatchNorm1d(width), PReLU()) for _ in range(layers)
        )

    def forward(self, x: Tensor, edges: Pattern) -> Tensor:
        for layer, after in zip(self.layers, self.after, strict=True):
            x = after(layer(x, edges))
        return x


class H2GCNEncoder(nn.Module):
    """Keeps a node, its neighbours and the nodes two steps away apart, over two rounds, then maps them to `outputs`.

    It carries its own graph, so `edges` is ignored.
    """

    def __init__(self, graph: Graph, hidden: int, outputs: int, rate: float, device: torch.device) -> None:
        super().__init__()
        patterns = (Pattern.of(matrix, device) for matrix in (graph.adjacency, two_hop_adjacency(graph)))
        self.hops = [(pattern, normalised(pattern)) for pattern in patterns]
        self.first = Linear(graph.inputs.shape[1], hidden)
        self.last = nn.Sequential(Dropout(rate), Linear(7 * hidden, outputs))

    def rounds(self, x: Features) -> Tensor:
        found = [self.first(x).relu()]
        for _ in range(2):
            found.append(torch.cat([spmm(*hop, found[-1]) for hop in self.hops], dim=1))
        return torch.cat(found, dim=1)

    def forward(self, x: Features, edges: Pattern | None = None) -> Tensor:
        return self.last(self.rounds(x))
