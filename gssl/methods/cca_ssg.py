"""CCA-SSG (NeurIPS 2021)."""

import torch
from pydantic import Field
from torch import Tensor

from gssl.methods import fields
from gssl.methods.base import Method
from gssl.methods.card import About, Formula, Paper, table
from gssl.methods.given import Given
from gssl.nn import features
from gssl.nn.dense import matmul
from gssl.nn.edges import Edges
from gssl.nn.encoders import Stack, relu_between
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


_COLUMNS = "layers epochs decorrelation_weight edge_drop feature_drop scaling"
_PUBLISHED = {
    "cora":             (2, 50,  1e-3, .4, .1, "row-sum"),
    "citeseer":         (1, 20,  5e-4, .4, 0,  "row-sum"),
    "pubmed":           (2, 100, 1e-3, .5, .3, "row-sum"),
    "amazon-computers": (2, 50,  5e-4, .3, .1, "none"),
    "amazon-photo":     (2, 50,  1e-3, .3, .2, "none"),
}  # fmt: skip


class CCASSG(Method):
    Settings = CCASettings
    about = About(
        title="CCA-SSG",
        idea=(
            "Encode two damaged views of the graph and make them agree, dimension by dimension. "
            "Keep different dimensions uncorrelated. That alone prevents collapse, so it needs no negatives."
        ),
        formulas=(
            Formula(
                latex=r"L = -\operatorname{tr}(Z_1^\top Z_2) + \beta \sum_{v = 1, 2} \lVert Z_v^\top Z_v - I \rVert_F^2"
            ),
        ),
        paper=Paper(
            key="ccassg",
            title="From Canonical Correlation Analysis to Self-supervised Graph Neural Networks",
            venue="NeurIPS",
            year=2021,
            authors="Zhang, Hengrui and others",
            code="hengruizhang98/CCA-SSG",
        ),
        fidelity="follows the authors' code",
        quick=(fields.DENSE_FEATURES,),
        published=table(_COLUMNS, _PUBLISHED),
        published_note="The settings come from its authors' code.",
        fallback="cora",
    )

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
