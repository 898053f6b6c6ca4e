"""GraphACL: "Simple and Asymmetric Graph Contrastive Learning without Augmentations" (NeurIPS 2023)."""

import copy
import math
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
from gssl.nn.encoders import Stack, relu_between
from gssl.nn.kernels.dense import matmul
from gssl.nn.kernels.sparse import Pattern, edge_dots, normalised, row_means
from gssl.nn.layers import Linear
from gssl.nn.losses import unit
from gssl.nn.optimiser import Adam, follow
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


class GraphACL(Method):
    Settings = GraphACLSettings
    about = read_about("graphacl.toml")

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
