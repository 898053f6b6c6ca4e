"""The walkthrough of message passing trains this smallest graph network: one fixed filter, then a linear classifier."""

from typing import Literal

import torch
from torch import Tensor

from gssl.data.matrices import dense
from gssl.methods import fields
from gssl.methods.base import Method
from gssl.methods.card import About
from gssl.methods.given import Given
from gssl.nn.kernels.sparse import Pattern, SparseMatrix, row_means, spmm
from gssl.nn.layers import Linear
from gssl.nn.optimiser import Adam
from gssl.nn.scores import LabelledNodes
from gssl.settings import Record


class FilterSettings(Record):
    epochs: fields.Epochs = 200
    learning_rate: fields.LearningRate = 0.05
    filter: Literal["low-pass", "high-pass", "none"] = "low-pass"


class FilterClassifier(Method):
    Settings = FilterSettings
    about = About(title="Message passing", idea="Filter the features, then classify.", uses_labels=True)

    def __init__(self, settings: FilterSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        assert given.supervision
        self.settings = settings
        graph, train = given.graph, given.supervision.train
        self.train_set = LabelledNodes(train.nodes, train.labels, device)

        self.x = self.tensor(dense(graph.inputs))  # (nodes, features)
        self.edges = Pattern.with_loops(graph.adjacency, device)  # A + I
        self.stage("features")

        self.linear = Linear(self.x.shape[1], 2)
        self.classifier = Linear(2, given.supervision.classes)
        self.optimiser = Adam(self.to(device).parameters())

    def embed(self) -> Tensor:
        x, edges = self.x, self.edges

        # Each node weighs itself and its neighbours equally.
        weights = row_means(edges)  # Â = D⁻¹ (A + I)
        self.stage("weigh", weights=SparseMatrix(edges, weights))

        # Aggregate the messages.
        mean = spmm(edges, weights, x)  # Â X: (nodes, features)
        self.stage("aggregate", mean=mean)

        # Keep the mean, the difference from it, or the node's own features.
        y = {"low-pass": mean, "high-pass": x - mean, "none": x}[self.settings.filter]
        self.stage("filter", y=y)

        # Transform: all nodes share these weights.
        h = self.linear(y)  # (nodes, 2)
        self.stage("transform", h=h)
        return h

    def step(self, epoch: int) -> dict[str, Tensor]:
        # Classify, and compare with the labelled nodes' classes.
        logits = self.classifier(self.embed())  # (nodes, classes)
        loss = self.train_set.cross_entropy(logits)
        self.stage("classify", logits=logits, labelled=self.train_set.nodes)

        # Update the weights.
        self.optimiser.minimise(loss, self.settings.learning_rate)
        self.stage("update")
        return {"loss": loss}
