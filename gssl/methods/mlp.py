"""A supervised two-layer perceptron, and the training that the other supervised classifiers share with it."""

from typing import ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn import features
from gssl.nn.layers import Dropout, Linear
from gssl.nn.optimiser import Adam
from gssl.nn.scores import Marking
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


class MLP(Method):
    Settings: ClassVar[type[Record]] = ClassifierSettings
    about = read_about("mlp.toml")

    def __init__(self, settings: ClassifierSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        assert given.supervision
        self.settings, self.supervision = settings, given.supervision
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        self.drop = Dropout(settings.dropout)
        self.build(self.x.shape[1], settings.width, self.supervision.classes)
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)
        self.taught, self.held_out = (
            Marking(part.nodes, part.labels, device) for part in (self.supervision.train, self.supervision.validation)
        )
        self.best, self.waited = self.tensor(-1.0), self.tensor(0)

    def build(self, inputs: int, width: int, classes: int) -> None:
        self.hidden, self.head = Linear(inputs, width), Linear(width, classes)

    def embed(self) -> Tensor:
        return self.hidden(self.drop(self.x)).relu()

    def predict(self) -> Tensor:
        return self.head(self.drop(self.embed()))

    def step(self, epoch: int) -> dict[str, Tensor]:
        loss = functional.cross_entropy(self.predict().index_select(0, self.taught.nodes), self.taught.labels)
        self.optimiser.minimise(loss, self.settings.learning_rate)
        with torch.no_grad():
            logits = self.eval().predict()
        self.train()
        score = self.held_out.selection_score(logits)
        better = (score > self.best) & (self.waited < self.settings.patience)
        self.keep(epoch + 1, when=better)
        self.best, self.waited = torch.where(better, score, self.best), torch.where(better, 0, self.waited + 1)
        self.stopped = self.waited >= self.settings.patience
        metric = "Mean of accuracy and ROC AUC" if logits.shape[1] == 2 else "Accuracy"
        return {
            "loss": loss,
            f"{metric} on the first split/training": self.taught.selection_score(logits),
            f"{metric} on the first split/validation": score,
        }
