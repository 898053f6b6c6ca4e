"""MaskGAE comes from "What's Behind the Mask: Understanding Masked Graph Modeling for Graph Autoencoders" (KDD 2023).

It masks edges, and predicts both those edges and how many of them each node lost. It ends on its last epoch,
where its authors keep the one that is best on validation edges.
"""

from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn.edges import Edges, random_indices
from gssl.nn.encoders import GNN
from gssl.nn.kernels.sparse import normalised
from gssl.nn.layers import Dropout, GCNLayer, Linear
from gssl.nn.losses import edge_loss, normalise_rows
from gssl.nn.masking import mask_edges, mask_paths
from gssl.nn.optimiser import Adam
from gssl.settings import Record, labelled

WALK_LENGTH = 3
DECODER_DROPOUT = 0.2
MAX_PAIRS = 20_000  # masked edges in one step's loss


class MaskGAESettings(Record):
    epochs: fields.Epochs = 300
    masking: Literal["path", "edge"] = labelled(
        "Masking strategy", default="path", description="Mask the edges of short random walks, or edges one by one."
    )
    mask_rate: float = labelled(
        "Mask rate", default=0.7, ge=0.01, le=1, description="Share of nodes that start a walk, or of edges masked."
    )
    degree_weight: float = labelled(
        "Degree loss weight", "α", default=0.003, ge=0, le=1, description="Weight of predicting the masked degrees."
    )
    width: fields.Width = labelled("Output size", default=64)
    hidden_width: int = labelled(
        "Hidden size", default=128, ge=2, le=8192, description="Size of the first layer, which joins the embedding too."
    )
    decoder_width: int = labelled(
        "Decoder hidden size", default=32, ge=2, le=2048, description="Hidden size of the edge and degree decoders."
    )
    unit_length: bool = labelled("L2 normalisation", default=True, description="Scale each embedding to length 1.")
    dropout: fields.DropoutRate = 0.8
    learning_rate: fields.LearningRate = 0.01
    weight_decay: fields.WeightDecay = 5e-5
    scaling: fields.Scaling = "none"


class MaskGAE(Method):
    Settings = MaskGAESettings
    about = read_about("maskgae.toml")

    def __init__(self, settings: MaskGAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        self.x = self.scaled_features(settings.scaling)
        self.edges = Edges(given.graph, device)
        self.mask = partial(mask_paths, length=WALK_LENGTH) if settings.masking == "path" else mask_edges
        self.encoder = GNN(
            [self.x.shape[1], settings.hidden_width, settings.width],
            after=lambda size, is_last: nn.Sequential(nn.BatchNorm1d(size), nn.ELU()),
            dropouts=(settings.dropout, settings.dropout),
            layer=partial(GCNLayer, bias=False),
        )
        hidden = settings.decoder_width
        self.edge_decoder = nn.Sequential(
            Dropout(DECODER_DROPOUT), Linear(settings.width, hidden), nn.ReLU(), Linear(hidden, 1)
        )
        self.degree_decoder = nn.Sequential(
            Linear(settings.width, hidden), Dropout(DECODER_DROPOUT), nn.ReLU(), Linear(hidden, 1), nn.ReLU()
        )
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings = self.settings
        pattern = self.edges.pattern

        # 1. Mask directed edges, which become the positive pairs.
        masked = self.mask(self.edges, settings.mask_rate)  # (entries,)
        positives = pattern.indices()[:, masked]  # (2, masked)
        if not positives.numel():
            return {}
        positives = positives[:, random_indices(positives.shape[1], MAX_PAIRS, self.device)]

        # 2. Encode the rest, made undirected again: an edge stays unless both of its directions are masked.
        _, reverse = pattern.transposed
        visible = ~(masked & masked[reverse])
        z = self.encoder(self.x, pattern, normalised(pattern, visible.float()))  # (nodes, width)

        # 3. Tell the masked edges from equally many non-edges.
        positive_logits = self.decode_edges(z, positives)
        negative_logits = self.decode_edges(z, self.edges.non_edges(positives.shape[1]))
        reconstruction = edge_loss(positive_logits, negative_logits)

        # 4. Regress how many masked edges enter each node.
        masked_degrees = pattern.reduce_rows(masked.float())  # (nodes,)
        degree_loss = functional.mse_loss(self.degree_decoder(z)[:, 0], masked_degrees)

        loss = reconstruction + settings.degree_weight * degree_loss
        self.optimiser.minimise(loss, settings.learning_rate, clip=[self])
        return {"loss": loss}

    def decode_edges(self, z: Tensor, pairs: Tensor) -> Tensor:
        """Returns the logit MLP(z_i ⊙ z_j) of each of the (2, count) pairs."""
        return self.edge_decoder(z.index_select(0, pairs[0]) * z.index_select(0, pairs[1]))[:, 0]

    def embed(self) -> Tensor:
        h = torch.cat(self.encoder.every_layer(self.x, self.edges.pattern, self.edges.weights), dim=1)
        return normalise_rows(h) if self.settings.unit_length else h

    def score_pairs(self, pairs: Tensor) -> Tensor:
        z = self.encoder(self.x, self.edges.pattern, self.edges.weights)
        return self.decode_edges(z, pairs)
