"""A supervised two-layer perceptron is the baseline that ignores the graph.

Other supervised classifiers inherit its training with early stopping, and replace `build`, `embed` and `predict`.
"""

from typing import ClassVar

import torch
from torch import Tensor

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given, Labelled
from gssl.nn.imbalanced import ImbalancedNodes
from gssl.nn.layers import Dropout, Linear
from gssl.nn.optimiser import Adam, EarlyStopping
from gssl.nn.scores import LabelledNodes
from gssl.settings import Record, labelled


class ClassifierSettings(Record):
    epochs: fields.Epochs = 200
    patience: int = labelled(
        "Early-stopping patience",
        default=40,
        ge=1,
        le=100_000,
        description="Stop after this many epochs without a better validation score.",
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
        self.train_set = self._on_device(self.supervision.train)
        self.validation_set = self._on_device(self.supervision.validation)
        self.x = self.scaled_features(settings.scaling)
        self.dropout = Dropout(settings.dropout)
        self.build(self.x.shape[1], settings.width, self.supervision.classes)
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)
        self.early_stopping = EarlyStopping(device, settings.patience)

    def build(self, inputs: int, hidden: int, classes: int) -> None:
        """Creates the layers."""
        self.hidden_layer = Linear(inputs, hidden)
        self.output_layer = Linear(hidden, classes)

    def embed(self) -> Tensor:
        return self.hidden_layer(self.dropout(self.x)).relu()  # (nodes, hidden)

    def predict(self) -> Tensor:
        return self.output_layer(self.dropout(self.embed()))  # (nodes, classes)

    def step(self, epoch: int) -> dict[str, Tensor]:
        logits = self.predict()
        loss = self.train_set.cross_entropy(logits)
        self.optimiser.minimise(loss, self.settings.learning_rate)
        return {"loss": loss} | self.validate(epoch + 1)

    def validate(self, epochs_done: int) -> dict[str, Tensor]:
        """Keeps the best epoch and stops early, without waiting for the device. Returns the scores as curves."""
        with torch.no_grad():
            logits = self.eval().predict()
        self.train()
        score = self.validation_set.selection_score(logits)
        self.keep(epochs_done, when=self.early_stopping.improved(-score))
        self.stopped = self.early_stopping.stopped
        if self.supervision.rare is None:
            metric = "Mean of accuracy and ROC AUC" if logits.shape[1] == 2 else "Accuracy"
        else:
            metric = "Average precision" if logits.shape[1] == 2 else "Macro-F1"
        return {
            f"{metric} on the first split/training": self.train_set.selection_score(logits),
            f"{metric} on the first split/validation": score,
        }

    def _on_device(self, part: Labelled) -> LabelledNodes:
        if self.supervision.rare is None:
            return LabelledNodes(part.nodes, part.labels, self.device)
        return ImbalancedNodes(part.nodes, part.labels, self.device, self.supervision.rare)
