"""MaskGAE (KDD 2023). It ends on its last epoch, where its authors keep the best on validation edges."""

from functools import partial
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn import features
from gssl.nn.edges import Edges, some
from gssl.nn.encoders import Stack
from gssl.nn.kernels.sparse import normalised
from gssl.nn.layers import Dropout, GCNLayer, Linear
from gssl.nn.losses import edge_loss, unit
from gssl.nn.optimiser import Adam
from gssl.settings import Record

WALK_STEPS = 3
MOST_PAIRS = 20_000


class MaskGAESettings(Record):
    epochs: fields.Epochs = 300
    masking: Literal["path", "edge"] = Field(
        "path", description="Hide the edges of short random walks, or edges one by one."
    )
    mask_rate: float = Field(0.7, ge=0.01, le=1, description="Share of nodes that start a walk, or of edges hidden.")
    degree_weight: float = Field(
        0.003, ge=0, le=1, description="α: weight of predicting how many of a node's edges are hidden."
    )
    width: fields.Width = 64
    hidden_width: int = Field(
        128, ge=2, le=8192, description="Size of the first layer, which is part of the embedding too."
    )
    decoder_width: int = Field(32, ge=2, le=2048, description="Hidden size of the two decoders.")
    unit_length: bool = Field(True, description="Scale the embedding's rows to length 1.")
    dropout: fields.DropoutRate = 0.8
    learning_rate: fields.LearningRate = 0.01
    weight_decay: fields.WeightDecay = 5e-5
    scaling: fields.Scaling = "none"


class MaskGAE(Method):
    Settings = MaskGAESettings
    about = read_about("maskgae.toml")

    def __init__(self, settings: MaskGAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings, self.edges = settings, Edges(given.graph, device)
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        sizes, hidden = [self.x.shape[1], settings.hidden_width, settings.width], settings.decoder_width
        self.encoder = Stack(
            sizes,
            lambda width, last: nn.Sequential(nn.BatchNorm1d(width), nn.ELU()),
            (settings.dropout, settings.dropout),
            partial(GCNLayer, bias=False),
        )
        self.edge_head = nn.Sequential(Dropout(0.2), Linear(settings.width, hidden), nn.ReLU(), Linear(hidden, 1))
        self.degree_head = nn.Sequential(
            Linear(settings.width, hidden), Dropout(0.2), nn.ReLU(), Linear(hidden, 1), nn.ReLU()
        )
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)

    def embed(self) -> Tensor:
        rows = torch.cat(self.encoder.every_layer(self.x, self.edges.pattern, self.edges.weights), dim=1)
        return unit(rows) if self.settings.unit_length else rows

    def decode(self, z: Tensor, pairs: Tensor) -> Tensor:
        return self.edge_head(z.index_select(0, pairs[0]) * z.index_select(0, pairs[1]))[:, 0]

    def score_pairs(self, pairs: Tensor) -> Tensor:
        return self.decode(self.encoder(self.x, self.edges.pattern, self.edges.weights), pairs)

    def hide(self) -> Tensor:
        """For each directed entry of the pattern, whether it is hidden."""
        edges, rate = self.edges, self.settings.mask_rate
        if self.settings.masking == "edge":
            return (torch.rand_like(edges.weights) < rate) & ~edges.loops
        hidden, keys = torch.zeros_like(edges.loops), edges.pattern.rows * edges.nodes + edges.pattern.columns
        at = some(edges.nodes, max(round(rate * edges.nodes), 1), self.device)
        for _ in range(WALK_STEPS):
            came_from, at = at, edges.walk(at)
            hidden[torch.searchsorted(keys, at * edges.nodes + came_from)] = True
        return hidden & ~edges.loops

    def step(self, epoch: int) -> dict[str, Tensor]:
        pattern, hidden = self.edges.pattern, self.hide()
        pairs = torch.stack([pattern.rows, pattern.columns])[:, hidden]
        if not pairs.numel():
            return {}
        pairs = pairs[:, some(pairs.shape[1], MOST_PAIRS, self.device)]
        gone = hidden & hidden[pattern.transposed[1]]  # what is left is made symmetric again
        z = self.encoder(self.x, pattern, normalised(pattern, (~gone).float()))
        edges = edge_loss(self.decode(z, pairs), self.decode(z, self.edges.non_edges(pairs.shape[1])))
        degrees = functional.mse_loss(self.degree_head(z)[:, 0], pattern.reduce_rows(hidden.float()))
        loss = edges + self.settings.degree_weight * degrees
        self.optimiser.minimise(loss, self.settings.learning_rate, clip=(self,))
        return {"loss": loss}
