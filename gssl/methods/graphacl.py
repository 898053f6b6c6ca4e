"""GraphACL contrasts nodes with their neighbours asymmetrically, through a predictor.

The paper is "Simple and Asymmetric Graph Contrastive Learning without Augmentations" (Xiao et al., NeurIPS 2023).
Its authors' code has one recipe for homophilic graphs and one for heterophilic ones.
"""

import copy
import math
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn.augmentations import clean_view
from gssl.nn.edges import Edges, random_indices
from gssl.nn.encoders import GNN, relu_between
from gssl.nn.kernels.dense import matmul
from gssl.nn.kernels.sparse import Pattern, edge_dots, normalised, row_means
from gssl.nn.layers import Linear
from gssl.nn.losses import normalise_rows
from gssl.nn.optimiser import Adam, ema_update
from gssl.settings import Record, labelled


class GraphACLSettings(Record):
    epochs: fields.Epochs = 50
    recipe: Literal["homophilic", "heterophilic"] = labelled(
        "Recipe",
        default="homophilic",
        description="Homophilic uses all neighbours. Heterophilic samples K, and has no self-loops or activation.",
    )
    samples: int = labelled(
        "Samples", "K", default=5, ge=1, le=100, description="Neighbours and negatives per node, if heterophilic."
    )
    batch_size: fields.BatchSize = 512
    width: fields.Width = 1024
    layers: fields.Layers = 2
    predictor_layers: int = labelled("Predictor layers", default=1, ge=1, le=2, description="Layers in the predictor.")
    temperature: fields.Temperature = 1.0
    momentum: float = labelled(
        "Target momentum", "m", default=0.97, ge=0, le=1, description="Decay of the target encoder's moving average."
    )
    learning_rate: fields.LearningRate = 5e-4
    weight_decay: fields.WeightDecay = 1e-6
    scaling: fields.Scaling = "row-sum"


class GraphACL(Method):
    """Each node predicts its neighbours' target embeddings, and is pushed away from random nodes."""

    Settings = GraphACLSettings
    about = read_about("graphacl.toml")

    def __init__(self, settings: GraphACLSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        self.homophilic = settings.recipe == "homophilic"
        self.edges = Edges(given.graph, device)
        x = self.scaled_features(settings.scaling)
        self.graph = clean_view(x, self.edges)
        if not self.homophilic:
            without_loops = normalised(self.edges.pattern, (~self.edges.loops).float())
            self.graph = self.graph._replace(weights=without_loops)

        d = settings.width
        self.online = GNN([x.shape[1]] + [d] * settings.layers, relu_between if self.homophilic else nn.Identity)
        second_layer = [nn.ReLU(), Linear(d, d)] if settings.predictor_layers == 2 else []
        self.predictor = nn.Sequential(Linear(d, d), *second_layer)
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)
        self.target = copy.deepcopy(self.online)

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings = self.settings
        h = self.online(*self.graph)  # (nodes, d)
        v = normalise_rows(h)
        p = normalise_rows(self.predictor(h))
        with torch.no_grad():
            u = normalise_rows(self.target(*self.graph))
        pairs = self.positive_pairs()  # each node i with its neighbours j
        negative = self.negative_term(v).index_select(0, pairs.rows)  # ln Σ_k exp(v_i · v_k / τ), (pairs,)
        positive = edge_dots(pairs, p, u) / settings.temperature  # p_i · u_j / τ, (pairs,)
        pair_losses = functional.softplus(negative - positive)  # -ln[e^positive / (e^positive + e^negative)]
        loss = (pair_losses * row_means(pairs)).sum() / len(h)  # the mean over i of the mean over j
        self.optimiser.minimise(loss, settings.learning_rate)
        ema_update(self.target, self.online, settings.momentum)  # exponential moving average
        return {"loss": loss}

    def positive_pairs(self) -> Pattern:
        """Pairs each node with itself and all its neighbours or, in the heterophilic recipe, with K sampled ones."""
        if self.homophilic:
            return self.edges.pattern
        nodes = torch.arange(self.edges.nodes, device=self.device)
        sampled = self.edges.walk(nodes[:, None].expand(-1, self.settings.samples))  # (nodes, K)
        return Pattern.of_lists(sampled, len(nodes))

    def negative_term(self, v: Tensor) -> Tensor:
        """Returns ln Σ_k exp(v_i · v_k / τ) for each row i of `v` (nodes, d).

        The sum runs over all nodes, estimated from one batch, or in the heterophilic recipe over K random ones.
        """
        settings, nodes = self.settings, len(v)
        if self.homophilic:
            batch = v.index_select(0, random_indices(nodes, settings.batch_size, self.device))
            return matmul(v, batch.T / settings.temperature).logsumexp(dim=1) + math.log(nodes / len(batch))
        sampled = torch.randint(nodes, (nodes, settings.samples), device=self.device)
        cosines = edge_dots(Pattern.of_lists(sampled, nodes), v, v).view_as(sampled)
        return (cosines / settings.temperature).logsumexp(dim=1)

    def embed(self) -> Tensor:
        return self.online(*self.graph)
