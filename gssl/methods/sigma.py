"""SIGMA: "An Efficient Heterophilous Graph Neural Network with Fast Global Aggregation" (Liu et al., ICDE 2025).

1. SimRank scores every pair of nodes, once, before training.
2. S_k keeps the k largest scores of each node.
3. An MLP computes class scores H from each node's features and its row of the adjacency matrix.
4. Global aggregation gives the logits Z = (1 − α) S_k H + α H, which are trained with labels on the whole graph.

The network follows the authors' code. Top-k and the aggregation follow their description of the paper.
"""

import time
from typing import Literal

import torch
from torch import Tensor, nn

from gssl.analysis.pagerank import top_pagerank
from gssl.analysis.panels import Panel
from gssl.analysis.simrank import top_simrank
from gssl.methods.about_file import read_about
from gssl.methods.base import once_per_snapshot
from gssl.methods.diagnostics import sigma as diagnostics
from gssl.methods.given import Truth
from gssl.methods.mlp import MLP, ClassifierSettings
from gssl.methods.variants import sigma as variants
from gssl.nn import features
from gssl.nn.aggregation import GlobalAggregation, TopK
from gssl.nn.layers import Dropout, Linear
from gssl.nn.random_walk import DeviceWalk
from gssl.settings import labelled


class SIGMASettings(ClassifierSettings):
    own_share: float = labelled(
        "Self weight", "α", default=0.5, ge=0, le=1, description="Weight of a node's own scores; 1 turns SimRank off."
    )
    feature_share: float = labelled(
        "Feature weight", "δ", default=0.5, ge=0, le=1, description="Weight of the features against the adjacency row."
    )
    top: int = labelled(
        "Top similar nodes", "k", default=32, ge=1, le=1024, description="Nodes kept for each node, itself included."
    )
    similarity: Literal["simrank", "ppr"] = labelled(
        "Similarity", default="simrank", description="SimRank or, as an ablation, personalised PageRank."
    )
    decay: float = labelled(
        "SimRank decay", "c", default=0.6, ge=0.01, le=0.95, description="Higher values give distant nodes more weight."
    )
    normalised: bool = labelled(
        "Row-normalise", default=False, description="Leave the node itself out and scale the other weights to sum to 1."
    )
    variant: Literal["after", "before", "iterative"] = labelled(
        "Aggregation", default="after", description="After the MLP, before it (SIGMA-Pre), or in every layer (SIGMA-L)."
    )
    layers: int = labelled("Layers", "L", default=2, ge=1, le=8, description="Only for the iterative aggregation.")


class Encoder(nn.Module):
    """Embeds each node from its features and its row of the adjacency matrix (step 3)."""

    def __init__(self, inputs: int, nodes: int, settings: SIGMASettings) -> None:
        super().__init__()
        self.feature_layer = Linear(inputs, settings.width)  # W_X
        self.adjacency_layer = Linear(nodes, settings.width)  # W_A
        self.hidden_layer = Linear(settings.width, settings.width)  # W_1
        self.dropout = Dropout(settings.dropout)
        self.delta = settings.feature_share
        self.beta = nn.Parameter(torch.tensor(0.5))  # the weight of the skip connection

    def forward(self, x: features.Features, adjacency: features.Features) -> Tensor:
        h_a = self.adjacency_layer(self.dropout(adjacency)).relu()  # (nodes, hidden)
        h_x = self.feature_layer(self.dropout(x)).relu()  # (nodes, hidden)
        u = self.dropout(torch.lerp(h_a, h_x, self.delta))  # (1 − δ) h_a + δ h_x
        h_u = self.dropout(self.hidden_layer(u).relu())
        return torch.lerp(h_u, u, self.beta)  # V = (1 − β) h_u + β u


class SIGMA(MLP):
    Settings = SIGMASettings
    settings: SIGMASettings
    about = read_about("sigma.toml")
    transductive = "its adjacency layer has weights for each node of the training graph"

    def build(self, inputs: int, hidden: int, classes: int) -> None:
        graph, shared = self.given.graph, self.given.shared
        if "top k" not in shared:
            shared["top k"] = self.precompute()
            shared["adjacency"] = features.on_device(graph.adjacency, "none", self.device)
        self.top_k: TopK = shared["top k"]
        self.adjacency = shared["adjacency"]
        self.encoder, self.aggregate = self.choose_variant(inputs, graph.node_count)
        self.output_layer = Linear(hidden, classes)  # W_2

    def precompute(self) -> TopK:
        """Returns S_k (steps 1 and 2)."""
        settings, started = self.settings, time.perf_counter()
        walk = DeviceWalk(self.given.graph.adjacency, self.device)
        if settings.similarity == "simrank":
            assert self.given.simrank_diagonal

            diagonal = self.given.simrank_diagonal(settings.decay)
            scores = top_simrank(walk, diagonal, settings.decay, settings.top)  # S_k
            self.stage("top-k", scores=scores)
        else:
            scores = top_pagerank(walk, settings.top)
        return TopK(scores, settings.normalised, self.device, seconds=time.perf_counter() - started)

    def step(self, epoch: int) -> dict[str, Tensor]:
        v = self.encode()  # step 3: (nodes, hidden)
        h = self.output_layer(v)  # (nodes, classes)
        self.stage("encode", v=v, h=h)

        z = self.aggregate(h)  # step 4: (1 − α) S_k H + α H
        self.stage("aggregate", z=z)

        loss = self.train_set.cross_entropy(z)
        self.stage("loss", nodes=self.train_set.nodes, loss=loss)

        self.optimiser.minimise(loss, self.settings.learning_rate)
        self.stage("update")
        return {"loss": loss} | self.validate(epoch + 1) | diagnostics.skip_weight(self)

    @once_per_snapshot
    def encode(self) -> Tensor:
        return self.encoder(self.x, self.adjacency)

    def embed(self) -> Tensor:
        return self.aggregate(self.encode())

    def predict(self) -> Tensor:
        return self.aggregate(self.output_layer(self.encode()))

    def choose_variant(self, inputs: int, nodes: int) -> tuple[nn.Module, nn.Module]:
        """Returns the encoder, and the aggregation that follows it."""
        if self.settings.variant == "iterative":
            return variants.IterativeEncoder(inputs, nodes, self.settings, self.top_k), self.top_k
        encoder = Encoder(inputs, nodes, self.settings)
        aggregate = GlobalAggregation(self.top_k, alpha=self.settings.own_share)
        if self.settings.variant == "before":
            return variants.aggregate_inputs(encoder, aggregate), nn.Identity()
        return encoder, aggregate

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return diagnostics.all_panels(self, truth)
