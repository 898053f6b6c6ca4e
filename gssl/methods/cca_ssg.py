"""CCA-SSG applies canonical correlation analysis to two augmented views of a graph.

The paper is "From Canonical Correlation Analysis to Self-supervised Graph Neural Networks" (Zhang et al.,
NeurIPS 2021).
"""

import torch
from torch import Tensor

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn.augmentations import augment, clean_view
from gssl.nn.edges import Edges
from gssl.nn.encoders import GNN, relu_between
from gssl.nn.kernels.dense import matmul
from gssl.nn.optimiser import Adam
from gssl.settings import Record, labelled


class CCASettings(Record):
    epochs: fields.Epochs = 50
    decorrelation_weight: float = labelled(
        "Decorrelation weight", "β", default=1e-3, ge=0, le=1, description="Penalty on correlated dimensions."
    )
    width: fields.Width = 512
    layers: fields.Layers = 2
    edge_drop: fields.EdgeDrop = 0.4
    feature_drop: fields.FeatureDrop = 0.1
    learning_rate: fields.LearningRate = 1e-3
    scaling: fields.Scaling = "row-sum"


class CCASSG(Method):
    """Two augmented views must agree in each dimension, and different dimensions must be uncorrelated."""

    Settings = CCASettings
    about = read_about("cca_ssg.toml")  # a plugin writes `About(title=..., idea=...)` here

    def __init__(self, settings: CCASettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        self.edges = Edges(given.graph, device)
        self.x = self.scaled_features(settings.scaling)
        self.encoder = GNN([self.x.shape[1]] + [settings.width] * settings.layers, relu_between)  # GCN layers
        self.optimiser = Adam(self.to(device).parameters())

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings = self.settings
        view_1 = augment(self.x, self.edges, settings.edge_drop, settings.feature_drop)
        view_2 = augment(self.x, self.edges, settings.edge_drop, settings.feature_drop)
        z_1 = standardise(self.encoder(*view_1))  # (nodes, d)
        z_2 = standardise(self.encoder(*view_2))  # (nodes, d)
        decorrelation = decorrelation_loss(z_1) + decorrelation_loss(z_2)
        invariance = -(z_1 * z_2).sum()  # -tr(Z₁ᵀ Z₂)
        loss = invariance + settings.decorrelation_weight * decorrelation
        self.optimiser.minimise(loss, settings.learning_rate)
        return {"loss": loss}

    def embed(self) -> Tensor:
        return self.encoder(*clean_view(self.x, self.edges))


def standardise(h: Tensor) -> Tensor:
    """Centres each column of `h` (nodes, d) and scales it to length 1, so that Zᵀ Z is a correlation matrix."""
    centred = h - h.mean(dim=0)
    return centred * (centred.square().sum(dim=0) + 1e-10).rsqrt()


def decorrelation_loss(z: Tensor) -> Tensor:
    """Returns ‖Zᵀ Z - I‖² for a standardised `z` (nodes, d)."""
    identity = torch.eye(z.shape[1], device=z.device)
    return (matmul(z.T, z) - identity).square().sum()
