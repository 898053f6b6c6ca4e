"""CCA-SSG (NeurIPS 2021)."""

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
from gssl.nn.kernels.dense import matmul
from gssl.nn.optimiser import Adam
from gssl.settings import Record


class CCASettings(Record):
    epochs: fields.Epochs = 50
    decorrelation_weight: float = Field(
        1e-3, ge=0, le=1, description="β: pressure on dimensions to differ from each other."
    )
    width: fields.Width = 512
    layers: fields.Layers = 2
    edge_drop: fields.EdgeDrop = 0.4
    feature_drop: fields.FeatureDrop = 0.1
    learning_rate: fields.LearningRate = 1e-3
    scaling: fields.Scaling = "row-sum"


class CCASSG(Method):
    Settings = CCASettings
    about = read_about("cca_ssg.toml")

    def __init__(self, settings: CCASettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings, self.edges = settings, Edges(given.graph, device)
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        self.encoder = Stack([self.x.shape[1]] + [settings.width] * settings.layers, relu_between)
        self.optimiser = Adam(self.to(device).parameters())

    def embed(self) -> Tensor:
        return self.encoder(self.x, self.edges.pattern, self.edges.weights)

    def view(self) -> Tensor:
        """With centred columns of length 1."""
        x = features.drop_columns(self.x, self.settings.feature_drop)
        z = self.encoder(x, self.edges.pattern, self.edges.dropped(self.settings.edge_drop))
        z = z - z.mean(dim=0)
        return z * (z.square().sum(dim=0) + 1e-10).rsqrt()

    def step(self, epoch: int) -> dict[str, Tensor]:
        views, identity = (self.view(), self.view()), torch.eye(self.settings.width, device=self.device)
        first, second = ((matmul(z.T, z) - identity).square().sum() for z in views)
        loss = self.settings.decorrelation_weight * (first + second) - torch.mul(*views).sum()
        self.optimiser.minimise(loss, self.settings.learning_rate)
        return {"loss": loss}
