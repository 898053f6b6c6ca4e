"""VGAE: "Variational Graph Auto-Encoders" (2016), with sampled non-edges in place of all pairs."""

import torch
from pydantic import Field
from torch import Tensor

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn import features
from gssl.nn.edges import Edges
from gssl.nn.encoders import Stack, relu_between
from gssl.nn.kernels.sparse import edge_dots
from gssl.nn.losses import edge_loss
from gssl.nn.optimiser import Adam
from gssl.settings import Record


class VGAESettings(Record):
    epochs: fields.Epochs = 200
    width: fields.Width = 16
    hidden_width: int = Field(32, ge=2, le=8192, description="Size of the first layer.")
    learning_rate: fields.LearningRate = 0.01
    scaling: fields.Scaling = "none"


class VGAE(Method):
    Settings = VGAESettings
    about = read_about("vgae.toml")

    def __init__(self, settings: VGAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings, self.edges = settings, Edges(given.graph, device)
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        self.encoder = Stack([self.x.shape[1], settings.hidden_width, 2 * settings.width], relu_between)
        self.optimiser = Adam(self.to(device).parameters())

    def encode(self) -> tuple[Tensor, Tensor]:
        mean, log_spread = self.encoder(self.x, self.edges.pattern, self.edges.weights).chunk(2, dim=1)
        return mean, log_spread.clamp(max=10)

    def embed(self) -> Tensor:
        return self.encode()[0]

    def score_pairs(self, pairs: Tensor) -> Tensor:
        return torch.linalg.vecdot(*self.embed()[pairs])

    def step(self, epoch: int) -> dict[str, Tensor]:
        mean, log_spread = self.encode()
        z = mean + log_spread.exp() * torch.randn_like(mean)
        negative = torch.linalg.vecdot(
            *(z.index_select(0, ends) for ends in self.edges.non_edges(len(self.edges.weights)))
        )
        divergence = (mean.square() + (2 * log_spread).exp() - 1 - 2 * log_spread).sum(dim=1).mean() / 2
        loss = edge_loss(edge_dots(self.edges.pattern, z, z), negative) / 2 + divergence / len(z)
        self.optimiser.minimise(loss, self.settings.learning_rate)
        return {"loss": loss}
