"""These variants of SIGMA aggregate somewhere else than after the MLP."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from gssl.nn.aggregation import TopK
from gssl.nn.features import Features
from gssl.nn.layers import Dropout, Linear

if TYPE_CHECKING:
    from gssl.methods.sigma import SIGMASettings


def aggregate_inputs(encoder: nn.Module, aggregate: nn.Module) -> nn.Module:
    """Turns SIGMA's encoder into SIGMA-Pre's, which aggregates the outputs of its two input layers."""
    for name in ("feature_layer", "adjacency_layer"):
        encoder.set_submodule(name, nn.Sequential(encoder.get_submodule(name), aggregate))
    return encoder


class IterativeEncoder(nn.Module):
    """Applies all but the last layer of SIGMA-L, a GCN with S_k in place of the adjacency matrix."""

    def __init__(self, inputs: int, nodes: int, settings: "SIGMASettings", top_k: TopK) -> None:
        super().__init__()
        hidden = settings.width
        self.feature_layer = Linear(inputs, hidden)
        self.adjacency_layer = Linear(nodes, hidden)
        # The two input layers serve as the weights of the first layer.
        self.layers = nn.ModuleList(
            Linear(hidden, hidden) if depth else nn.Identity() for depth in range(settings.layers - 1)
        )
        self.dropout = Dropout(settings.dropout)
        self.delta = settings.feature_share
        self.top_k = top_k

    def forward(self, x: Features, adjacency: Features) -> Tensor:
        h_a = self.adjacency_layer(self.dropout(adjacency))
        h_x = self.feature_layer(self.dropout(x))
        h = torch.lerp(h_a, h_x, self.delta)  # (nodes, hidden)
        for layer in self.layers:
            h = self.dropout(self.top_k(layer(h)).relu())
        return h
