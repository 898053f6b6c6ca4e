"""DGI maximises the mutual information between node embeddings and a summary of their graph.

The paper is "Deep Graph Infomax" (Veličković et al., ICLR 2019).
"""

import torch
from torch import Tensor, nn

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn.augmentations import clean_view, shuffle_nodes
from gssl.nn.edges import Edges
from gssl.nn.encoders import GNN
from gssl.nn.kernels.dense import PReLU, glorot
from gssl.nn.losses import edge_loss
from gssl.nn.optimiser import Adam, EarlyStopping
from gssl.settings import Record


class DGISettings(Record):
    epochs: fields.Epochs = 200
    patience: fields.Patience = 20
    width: fields.Width = 512
    learning_rate: fields.LearningRate = 1e-3
    scaling: fields.Scaling = "row-sum"


class DGI(Method):
    """Given a summary of the graph, a bilinear discriminator tells its nodes from those of a corrupted copy."""

    Settings = DGISettings
    about = read_about("dgi.toml")

    def __init__(self, settings: DGISettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        self.edges = Edges(given.graph, device)
        self.x = self.scaled_features(settings.scaling)
        self.encoder = GNN([self.x.shape[1], settings.width], lambda *_: PReLU())  # one GCN layer
        self.bilinear = glorot(settings.width, settings.width)
        self.bias = nn.Parameter(torch.zeros(()))
        self.optimiser = Adam(self.to(device).parameters())
        self.early_stopping = EarlyStopping(device, settings.patience)

    def step(self, epoch: int) -> dict[str, Tensor]:
        corrupted = shuffle_nodes(self.x, self.edges)
        h = self.encoder(*clean_view(self.x, self.edges))  # (nodes, d)
        h_corrupted = self.encoder(*corrupted)  # (nodes, d)
        summary = h.mean(dim=0).sigmoid()  # the readout s, (d,)
        weights = self.bilinear @ summary  # the discriminator's logit is hᵀ B s + b
        positive = h @ weights + self.bias  # (nodes,)
        negative = h_corrupted @ weights + self.bias  # (nodes,)
        loss = edge_loss(positive, negative) / 2  # binary cross-entropy
        self.keep(epoch, when=self.early_stopping.improved(loss))
        self.stopped = self.early_stopping.stopped
        self.optimiser.minimise(loss, self.settings.learning_rate)
        return {"loss": loss}

    def embed(self) -> Tensor:
        return self.encoder(*clean_view(self.x, self.edges))
