"""These graph encoders stand in for the vision transformer of SimGCD's paper."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from gssl.data.graph import Graph
from gssl.nn.edges import Edges
from gssl.nn.encoders import GNN, H2GCNEncoder, relu_between
from gssl.nn.features import Features
from gssl.nn.kernels.sparse import normalised
from gssl.nn.layers import Linear


class Encoder(nn.Module):
    """Embeds one view of a graph."""

    def forward(self, x: Features, edges: Edges, kept: Tensor) -> Tensor:
        """Returns (nodes, hidden). `kept` (edges,) says which undirected edges the view has."""
        raise NotImplementedError

    def small_weights(self) -> list[Tensor]:
        """Lists the weight matrices to initialise as `nn.Linear` does. By default that is all of them."""
        return weight_matrices(self)


def weight_matrices(module: nn.Module) -> list[Tensor]:
    return [weight for weight in module.parameters() if weight.dim() == 2]


def middle_size(hidden: int) -> int:
    """Returns the size between an MLP's two layers. It is `hidden`, but LayerNorm would leave only a sign of two."""
    return hidden if hidden > 2 else 16


def output_layers(hidden: int) -> nn.Module:
    """Returns what follows the first linear layer of a two-layer MLP: LayerNorm, ReLU and a linear layer."""
    return nn.Sequential(nn.LayerNorm(middle_size(hidden)), nn.ReLU(), Linear(middle_size(hidden), hidden))


class MLP(Encoder):
    """Embeds each node from its own features alone."""

    input_layer: type[nn.Module] = Linear

    def __init__(self, graph: Graph, hidden: int, device: torch.device) -> None:
        super().__init__()
        self.input = self.input_layer(graph.inputs.shape[1], middle_size(hidden))
        self.output = output_layers(hidden)
        self.unused = Linear(2 * hidden, 1)  # only its random draws matter: every seed's recorded results follow them

    def forward(self, x: Features, edges: Edges, kept: Tensor) -> Tensor:
        return self.output(self.input(x))


class GCN(Encoder):
    """Applies two graph convolutions over the kept edges."""

    def __init__(self, graph: Graph, hidden: int, device: torch.device) -> None:
        super().__init__()
        self.layers = GNN([graph.inputs.shape[1], hidden, hidden], relu_between)

    def forward(self, x: Features, edges: Edges, kept: Tensor) -> Tensor:
        return self.layers(x, edges.pattern, normalised(edges.pattern, edges.per_entry(kept)))

    def small_weights(self) -> list[Tensor]:
        return []


class H2GCN(Encoder):
    """Applies H2GCN over all edges, since its 2-hop neighbours are found only once."""

    def __init__(self, graph: Graph, hidden: int, device: torch.device) -> None:
        super().__init__()
        self.layers = H2GCNEncoder(graph, hidden, hidden, 0, device)

    def forward(self, x: Features, edges: Edges, kept: Tensor) -> Tensor:
        return self.layers(x)

    def small_weights(self) -> list[Tensor]:
        return []


ENCODERS: dict[str, Callable[[Graph, int, torch.device], Encoder]] = {"mlp": MLP, "gcn": GCN, "h2gcn": H2GCN}
