"""These are HeteGCD's ablations with one stream of the encoder switched off."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.nn.discovery_encoders import MLP, Encoder
from gssl.nn.edges import Edges
from gssl.nn.features import Features
from gssl.nn.heterophily import DifferenceLinear

if TYPE_CHECKING:
    from gssl.methods.hetegcd import HeteGCDSettings


class DifferenceMLP(MLP):
    """Embeds each node from its difference from its neighbours' mean alone."""

    input_layer = DifferenceLinear

    def forward(self, x: Features, edges: Edges, kept: Tensor) -> Tensor:
        return self.output(self.input(x, edges, kept))


def single_stream(settings: "HeteGCDSettings", graph: Graph, device: torch.device) -> Encoder:
    """Returns the encoder of the one stream that the settings leave on."""
    if settings.feature_stream:
        return MLP(graph, settings.width, device)
    if settings.difference_stream:
        return DifferenceMLP(graph, settings.width, device)
    raise GsslError("At least one of feature_stream and difference_stream must be on.")
