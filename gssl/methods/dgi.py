"""DGI: "Deep Graph Infomax" (ICLR 2019)."""

import torch
from pydantic import Field
from torch import Tensor, nn

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn import features
from gssl.nn.edges import Edges
from gssl.nn.encoders import Stack
from gssl.nn.kernels.dense import PReLU, glorot
from gssl.nn.losses import edge_loss
from gssl.nn.optimiser import Adam
from gssl.settings import Record


class DGISettings(Record):
    epochs: fields.Epochs = 200
    patience: int = Field(20, ge=1, le=100_000, description="Stop after this many epochs without a lower loss.")
    width: fields.Width = 512
    learning_rate: fields.LearningRate = 1e-3
    scaling: fields.Scaling = "row-sum"


class DGI(Method):
    Settings = DGISettings
    about = read_about("dgi.toml")

    def __init__(self, settings: DGISettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings, self.edges = settings, Edges(given.graph, device)
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        self.encoder = Stack([self.x.shape[1], settings.width], lambda *_: PReLU())
        self.bilinear, self.bias = glorot(settings.width, settings.width), nn.Parameter(torch.zeros(()))
        self.optimiser = Adam(self.to(device).parameters())
        self.lowest, self.lowest_at = float("inf"), 0

    def embed(self) -> Tensor:
        return self.encoder(self.x, self.edges.pattern, self.edges.weights)

    def step(self, epoch: int) -> dict[str, Tensor]:
        shuffled = features.substitute(self.x, torch.randperm(self.edges.nodes, device=self.device))
        real, fake = self.embed(), self.encoder(shuffled, self.edges.pattern, self.edges.weights)
        reader = self.bilinear @ real.mean(dim=0).sigmoid()
        loss = edge_loss(real @ reader + self.bias, fake @ reader + self.bias) / 2
        if loss.item() < self.lowest:
            self.lowest, self.lowest_at = loss.item(), epoch
            self.keep(epoch)
        self.stopped = epoch - self.lowest_at >= self.settings.patience
        self.optimiser.minimise(loss, self.settings.learning_rate)
        return {"loss": loss}
