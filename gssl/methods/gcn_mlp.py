"""GCN-MLP: "Less is More: Towards Simple Graph Contrastive Learning" (Zhao et al., 2025).

1. A GCN embeds each node from the graph, which gives Z_s.
2. A one-layer MLP embeds it from its own features, which gives Z_f.
3. The loss turns each node's two embeddings towards each other. There are no augmentations and no negatives.
4. The embedding is β Z_s + (1 − β) Z_f. The two share their signal but little of their noise, so some noise cancels.
"""

from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from gssl.analysis.panels import Panel
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.diagnostics import gcn_mlp as diagnostics
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.batches import directed_adjacency
from gssl.nn.kernels.dense import init_like_linear
from gssl.nn.kernels.sparse import Pattern, normalised
from gssl.nn.layers import GCNLayer, TorchLinear
from gssl.nn.losses import normalise_rows
from gssl.nn.optimiser import Adam, EarlyStopping
from gssl.settings import Record, labelled


class GCNMLPSettings(Record):
    epochs: fields.Epochs = 30
    graph_share: float = labelled(
        "GCN weight", "β", default=0.5, ge=0, le=1, description="The GCN's share of the embedding; training ignores it."
    )
    # The published widths and depths pass the usual limits.
    width: int = labelled("Hidden size", default=512, ge=2, le=16_384, description="Size of both encoders' output.")
    layers: int = labelled("Layers", "L", default=2, ge=1, le=16, description="Layers in the GCN.")
    learning_rate: fields.LearningRate = 0.01
    weight_decay: fields.WeightDecay = 5e-4
    reduction: Literal["mean", "sum"] = labelled(
        "Loss over the nodes", default="mean", description="Against a sum, the weight decay counts for much less."
    )
    scaling: fields.Scaling = "none"
    direction: fields.EdgeDirection = "to-targets"


class GraphEncoder(nn.Module):
    """Stacks GCN layers (step 1). Each after the first also gets the same linear map of the features, X P."""

    def __init__(self, inputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GCNLayer(*sizes) for sizes in pairwise([inputs] + [width] * layers))
        if layers > 1:
            self.skip_weight = nn.Parameter(torch.empty(inputs, width))  # P
            init_like_linear(self.skip_weight)

    def forward(self, x: features.Features, edges: Pattern, weights: Tensor) -> Tensor:
        first, *later = self.layers
        h = first(x, edges, weights).relu()
        skip = features.linear(x, self.skip_weight) if later else 0
        for layer in later:
            h = (layer(h, edges, weights) + skip).relu()
        return h


class GCNMLP(Method):
    Settings = GCNMLPSettings
    about = read_about("gcn_mlp.toml")

    def __init__(self, settings: GCNMLPSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        self.x = self.scaled_features(settings.scaling)
        self.edges = Pattern.with_loops(directed_adjacency(given.graph, settings.direction), device)  # A + I
        self.edge_weights = normalised(self.edges)  # Â
        inputs, width = self.x.shape[1], settings.width
        self.gcn = GraphEncoder(inputs, width, settings.layers)
        self.mlp = nn.Sequential(TorchLinear(inputs, width), nn.BatchNorm1d(width), nn.ReLU())
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)
        self.lowest_loss = EarlyStopping(device)

    def step(self, epoch: int) -> dict[str, Tensor]:
        z_graph = self.encode_graph()  # step 1: Z_s, (nodes, hidden)
        self.stage("graph encoder", z_graph=z_graph)

        z_features = self.encode_features()  # step 2: Z_f, (nodes, hidden)
        self.stage("feature encoder", z_features=z_features)

        cosine = (normalise_rows(z_graph) * normalise_rows(z_features)).sum(dim=1)  # step 3: (nodes,)
        loss = (1 - cosine).mean() if self.settings.reduction == "mean" else (1 - cosine).sum()
        self.stage("loss", cosine=cosine, loss=loss)

        self.optimiser.minimise(loss, self.settings.learning_rate)
        self.keep(epoch + 1, when=self.lowest_loss.improved(loss))  # after the update, as in the authors' code
        self.stage("update")
        return {"loss": loss}

    @once_per_snapshot
    def encode_graph(self) -> Tensor:
        return self.gcn(self.x, self.edges, self.edge_weights)

    @once_per_snapshot
    def encode_features(self) -> Tensor:
        return self.mlp(self.x)

    def embed(self) -> Tensor:
        return torch.lerp(self.encode_features(), self.encode_graph(), self.settings.graph_share)  # step 4

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return diagnostics.all_panels(self.encode_graph(), self.encode_features(), self.settings.graph_share)
