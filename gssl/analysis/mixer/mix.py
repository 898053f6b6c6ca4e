"""Fits a classifier to a weighted mix of signals on training labels, and chooses the weights on validation labels."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from gssl.analysis.metrics import main_score
from gssl.analysis.mixer.signals import Signals, Weights
from gssl.data.matrices import dense

TEMPERATURES = np.geomspace(2, 40, 8)


class Fit(NamedTuple):
    weights: dict[str, float]
    logits: np.ndarray
    validation: float


class Mixer:
    """Holds what one split needs to score any mix quickly. It reads `labels` only at the nodes given."""

    def __init__(
        self,
        signals: Signals,
        labels: np.ndarray,
        train: np.ndarray,
        validation: np.ndarray,
        classes: int,
        features: object = None,
    ) -> None:
        self.signals, self.train, self.truth = signals, train, labels[validation]
        self.targets = np.eye(classes)[labels[train]]
        self.prior = self.targets.mean(axis=0)
        self.widths = [rows.shape[1] for rows in signals.values()]
        self.x, self.held_out = (np.hstack([dense(s[part]) for s in signals.values()]) for part in (train, validation))
        self.dual = len(train) < self.x.shape[1]
        blocks = np.split(self.x, np.cumsum(self.widths)[:-1], axis=1)
        self.gram = np.array([block @ block.T for block in blocks]) if self.dual else self.x.T @ self.x

    def _coefficients(self, weights: Weights) -> np.ndarray:
        each = np.array([weights.get(name, 0) for name in self.signals], np.float32)
        scale, y = np.repeat(each, self.widths)[:, None], (self.targets - self.prior).astype(np.float32)
        if self.dual:
            gram = np.tensordot(each, self.gram, 1) + np.eye(len(y), dtype=np.float32)
            return scale * (self.x.T @ linalg.cho_solve(linalg.cho_factor(gram), y))
        root = np.sqrt(scale)
        gram = root * self.gram * root.T + np.eye(len(root), dtype=np.float32)
        return root * linalg.cho_solve(linalg.cho_factor(gram), root * (self.x.T @ y))

    def _loss(self, weights: Weights, rows: np.ndarray | slice) -> float:
        scores = TEMPERATURES[:, None, None] * (self.held_out[rows] @ self._coefficients(weights) + self.prior)
        truth = self.truth[rows]
        return (np.log(np.exp(scores).sum(axis=2)) - scores[:, np.arange(len(truth)), truth]).sum(axis=1).min()

    def validation(self, weights: Weights) -> float:
        """Returns the validation score of a mix. That of `best()` is optimistic; see `cross_fitted`."""
        return main_score(self.truth, self.held_out @ self._coefficients(weights) + self.prior)

    def logits(self, weights: Weights) -> np.ndarray:
        """Returns the logits of a mix for all nodes, (nodes, classes)."""
        blocks = np.split(self._coefficients(weights), np.cumsum(self.widths)[:-1])
        return sum(rows @ block for rows, block in zip(self.signals.values(), blocks, strict=True)) + self.prior

    def best(self, without: str = "", rows: np.ndarray | slice = slice(None)) -> dict[str, float]:
        """Returns the weight of each signal in the mix that does best on the validation nodes."""
        names = [name for name in self.signals if name != without]
        off = dict.fromkeys(self.signals, 0.0)
        weights = min((off | {name: 1.0} for name in names), key=lambda one: self._loss(one, rows))
        lowest = self._loss(weights, rows)
        for name in names * 2:
            now = weights[name]
            for weight in (0, now / 3, 3 * now) if now else (0.1, 1):
                if (loss := self._loss(weights | {name: weight}, rows)) < lowest - 0.5:
                    weights, lowest = weights | {name: weight}, loss
        return weights

    def validation_logits(self, weights: Weights) -> np.ndarray:
        """Returns the calibrated logits of a mix for the validation nodes."""
        return 8 * (self.held_out @ self._coefficients(weights) + self.prior)

    def cross_fitted_logits(self, without: str = "") -> np.ndarray:
        """Returns the logits of the validation nodes when each half of them gets the mix chosen on the other."""
        scores, odd = np.zeros((len(self.truth), len(self.prior))), np.arange(len(self.truth)) % 2 == 1
        for half in (odd, ~odd):
            scores[half] = self.validation_logits(self.best(without, ~half))[half]
        return scores

    def cross_fitted(self, without: str = "") -> float:
        """Returns the score of `cross_fitted_logits`."""
        return main_score(self.truth, self.cross_fitted_logits(without))

    def fit(self) -> Fit:
        """Returns the result of the method on this split."""
        weights = self.best()
        return Fit(weights, self.logits(weights), self.cross_fitted())
