"""GraphACL: "Simple and Asymmetric Graph Contrastive Learning without Augmentations" (NeurIPS 2023)."""

import copy
import math
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from gssl.methods import fields
from gssl.methods.base import Method
from gssl.methods.card import About, Formula, Paper, Rule, table
from gssl.methods.given import Given
from gssl.nn import features
from gssl.nn.dense import matmul
from gssl.nn.edges import Edges, some
from gssl.nn.encoders import Stack, relu_between
from gssl.nn.layers import Linear
from gssl.nn.losses import unit
from gssl.nn.optimiser import Adam, follow
from gssl.nn.sparse import Pattern, edge_dots, normalised, row_means
from gssl.settings import Record


class GraphACLSettings(Record):
    epochs: fields.Epochs = 50
    recipe: Literal["homophilic", "heterophilic"] = Field(
        "homophilic", description="All neighbours and self-loops; or a few sampled ones, no loops and no activation."
    )
    samples: int = Field(
        5, ge=1, le=100, description="K: neighbours and negatives per node in the heterophilic recipe."
    )
    batch_size: fields.BatchSize = 512
    width: fields.Width = 1024
    layers: fields.Layers = 2
    predictor_layers: int = Field(1, ge=1, le=2, description="Layers in the predictor.")
    temperature: fields.Temperature = 1.0
    momentum: float = Field(0.97, ge=0, le=1, description="How slowly the target encoder follows.")
    learning_rate: fields.LearningRate = 5e-4
    weight_decay: fields.WeightDecay = 1e-6
    scaling: fields.Scaling = "row-sum"


_HOMOPHILIC = table("width epochs temperature momentum layers learning_rate weight_decay", {
    "cora":     (2048, 50, 1,   .97, 2, 5e-4, 1e-6),
    "citeseer": (2048, 15, .99, .95, 1, 1e-3, 1e-4),
    "pubmed":   (1024, 60, .75, .99, 2, 5e-4, 0),
}, batch_size=4096)  # fmt: skip
_HETEROPHILIC = table("width epochs temperature momentum samples predictor_layers scaling", {
    "texas":     (2048, 50, .75, .95,  5,  1, "row-sum"),
    "cornell":   (4096, 50, .5,  .95,  5,  1, "row-sum"),
    "wisconsin": (4096, 50, .5,  .97,  5,  1, "row-sum"),
    "chameleon": (4096, 30, .5,  .999, 5,  1, "none"),
    "squirrel":  (8192, 40, .25, .97,  10, 1, "none"),
    "actor":     (4096, 50, 1,   .95,  5,  2, "row-sum"),
}, recipe="heterophilic", learning_rate=1e-4, weight_decay=3e-4)  # fmt: skip


class GraphACL(Method):
    Settings = GraphACLSettings
    about = About(
        title="GraphACL",
        idea=(
            "A node should predict its neighbours, not resemble them. A predictor stands between the two, "
            "and random nodes are pushed apart. So nodes with similar neighbours end up alike, linked or not."
        ),
        formulas=(
            Formula(
                latex=r"L = -\operatorname*{mean}_i \operatorname*{mean}_{j \sim i} \ln \frac{e^{p_i \cdot u_j / "
                r"\tau}}{e^{p_i \cdot u_j / \tau} + \sum_k e^{v_i \cdot v_k / \tau}}"
            ),
        ),
        paper=Paper(
            key="graphacl",
            title="Simple and Asymmetric Graph Contrastive Learning without Augmentations",
            venue="NeurIPS",
            year=2023,
            authors="Xiao, Teng and others",
            code="tengxiao1/GraphACL",
        ),
        fidelity="follows the authors' code",
        quick=(
            Rule(
                note="Neighbours have unlike features, so it uses the heterophilic recipe.",
                when={"smoothness": (None, fields.SMOOTH)},
                settings={"recipe": "heterophilic", "temperature": 0.5, "learning_rate": 1e-4, "weight_decay": 3e-4},
            ),
            Rule(
                note="With this many nodes, the model is kept small.",
                when={"nodes": (5000, None)},
                settings={"width": 512},
            ),
            fields.DENSE_FEATURES,
        ),
        published=_HOMOPHILIC | _HETEROPHILIC,
        published_note="The settings come from its authors' code, "
        "which takes all nodes as negatives where this stops at 4,096.",
        fallback="cora",
    )

    def __init__(self, settings: GraphACLSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings, self.edges, self.homophilic = (
            settings,
            Edges(given.graph, device),
            settings.recipe == "homophilic",
        )
        self.x, width = features.on_device(given.graph.inputs, settings.scaling, device), settings.width
        pattern = self.edges.pattern
        self.weights = self.edges.weights if self.homophilic else normalised(pattern, (~self.edges.loops).float())
        self.online = Stack(
            [self.x.shape[1]] + [width] * settings.layers, relu_between if self.homophilic else nn.Identity
        )
        deeper = [nn.ReLU(), Linear(width, width)] if settings.predictor_layers == 2 else []
        self.predictor = nn.Sequential(Linear(width, width), *deeper)
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)
        self.target = copy.deepcopy(self.online)

    def embed(self) -> Tensor:
        return self.online(self.x, self.edges.pattern, self.weights)

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings, nodes, encoded = self.settings, self.edges.nodes, self.embed()
        own, predicted = unit(encoded), unit(self.predictor(encoded))
        with torch.no_grad():
            wanted = unit(self.target(self.x, self.edges.pattern, self.weights))
        if self.homophilic:  # a sample stands for the sum over all nodes
            neighbours, others = self.edges.pattern, own.index_select(0, some(nodes, settings.batch_size, self.device))
            crowd = (matmul(own, others.T / settings.temperature)).logsumexp(dim=1) + math.log(nodes / len(others))
        else:
            starts = torch.arange(nodes, device=self.device)[:, None].expand(-1, settings.samples)
            neighbours = Pattern.of_lists(self.edges.walk(starts), nodes)
            strangers = Pattern.of_lists(torch.randint(nodes, starts.shape, device=self.device), nodes)
            crowd = (edge_dots(strangers, own, own).view(nodes, -1) / settings.temperature).logsumexp(dim=1)
        margins = (
            crowd.index_select(0, neighbours.rows) - edge_dots(neighbours, predicted, wanted) / settings.temperature
        )
        loss = (functional.softplus(margins) * row_means(neighbours)).sum() / nodes
        self.optimiser.minimise(loss, settings.learning_rate)
        follow(self.target, self.online, settings.momentum)
        return {"loss": loss}
