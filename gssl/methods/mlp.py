"""A supervised two-layer perceptron, and the training that the other supervised classifiers share with it."""

from typing import ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from gssl.analysis.probe import selection_score
from gssl.methods import fields
from gssl.methods.base import Method
from gssl.methods.card import About, Formula
from gssl.methods.given import Given
from gssl.nn import features
from gssl.nn.layers import Dropout, Linear
from gssl.nn.optimiser import Adam
from gssl.settings import Record


class ClassifierSettings(Record):
    epochs: fields.Epochs = 200
    patience: int = Field(
        40, ge=1, le=100_000, description="Stop after this many epochs without a better validation score."
    )
    width: fields.Width = 64
    dropout: fields.DropoutRate = 0.5
    learning_rate: fields.LearningRate = 0.01
    weight_decay: fields.WeightDecay = 5e-4
    scaling: fields.Scaling = "none"


CROSS_ENTROPY = Formula(
    latex=r"L = -\operatorname*{mean}_{i \text{ in training}} \ln \operatorname{softmax}(Z_i)_{y_i}"
)
CLASSIFIER = About(
    title="MLP",
    idea=(
        "A small network that learns the classes from each node's own features. It uses labels and ignores the graph. "
        "A graph model is worth its cost only where it beats this."
    ),
    formulas=(CROSS_ENTROPY,),
    tasks=("nodes",),
    uses_labels=True,
    order=200,
    quick=(fields.LARGE_VALUES,),
    published_note="There are no published settings here; these are the defaults.",
)


class MLP(Method):
    Settings: ClassVar[type[Record]] = ClassifierSettings
    about = CLASSIFIER

    def __init__(self, settings: ClassifierSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        assert given.supervision
        self.settings, self.supervision = settings, given.supervision
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        self.drop = Dropout(settings.dropout)
        self.build(self.x.shape[1], settings.width, self.supervision.classes)
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)
        self.train_nodes, self.train_labels = (
            self.tensor(self.supervision.train.nodes),
            self.tensor(self.supervision.train.labels),
        )
        self.best = -1.0

    def build(self, inputs: int, width: int, classes: int) -> None:
        self.hidden, self.head = Linear(inputs, width), Linear(width, classes)

    def embed(self) -> Tensor:
        return self.hidden(self.drop(self.x)).relu()

    def predict(self) -> Tensor:
        return self.head(self.drop(self.embed()))

    def step(self, epoch: int) -> dict[str, Tensor]:
        loss = functional.cross_entropy(self.predict().index_select(0, self.train_nodes), self.train_labels)
        self.optimiser.minimise(loss, self.settings.learning_rate)
        with torch.no_grad():
            logits = self.eval().predict().numpy(force=True)
        self.train()
        parts = {"training": self.supervision.train, "validation": self.supervision.validation}
        scores = {name: selection_score(part.labels, logits[part.nodes]) for name, part in parts.items()}
        if scores["validation"] > self.best:
            self.best = scores["validation"]
            self.keep(epoch + 1)
        assert self.checkpoint
        self.stopped = epoch + 1 - self.checkpoint[0] >= self.settings.patience
        return {"loss": loss} | {
            f"Score on the first split/{name}": self.tensor(score) for name, score in scores.items()
        }
