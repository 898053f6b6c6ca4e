"""Linear probes measure how well a frozen embedding predicts the classes. They choose on validation nodes only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from gssl.analysis.logistic import logistic_path, principal_axes
from gssl.analysis.scoring import Scoring
from gssl.data.matrices import column_moments, dense, one_hot, row_blocks
from gssl.data.splits import Split
from gssl.store.files import Matrix

C_VALUES = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)  # the inverse of the L2 penalty
LIVE_STEPS = 4
ADAM_STEPS, ADAM_LEARNING_RATE = 300, 0.01


@dataclass(frozen=True)
class Prediction:
    """A classifier's result on one split."""

    validation: float
    logits: np.ndarray  # (test nodes, classes); -inf for classes that training lacked

    @classmethod
    def of(cls, scoring: Scoring, labels: np.ndarray, validation: np.ndarray, logits: np.ndarray) -> "Prediction":
        """Scores the `validation` logits against their `labels`, and gives `logits` the offsets that those choose."""
        return cls(scoring.validation(labels, validation), logits + scoring.offsets(labels, validation))


def standardised(embedding: Matrix) -> Matrix:
    """Centres an embedding and scales it to a mean squared row length of 1.

    A sparse one is only scaled, since the intercept absorbs the centring.
    """
    mean, variance = column_moments(embedding)
    scale = 1 / np.sqrt(variance.sum()) if variance.sum() > 0 else 1.0
    return (embedding - mean) * scale if isinstance(embedding, np.ndarray) else embedding.astype(np.float64) * scale


def logistic_probe(
    embedding: Matrix,
    labels: np.ndarray,
    splits: Sequence[Split],
    check_cancelled: Callable[[], None],
    all_nodes: bool = False,
) -> list[Prediction]:
    """Fits L2 logistic regression on each split, and returns the logits of its test nodes or of `all_nodes`."""
    x, scoring, predictions = standardised(embedding), Scoring.of(labels), []
    for split in splits:
        check_cancelled()
        predictions.append(_best_logistic(x, labels, split, scoring, x if all_nodes else x[split.test]))
    return predictions


def live_validation(embedding: Matrix, labels: np.ndarray, splits: Sequence[Split], scoring: Scoring) -> float:
    """Estimates the mean validation score of `logistic_probe`, quickly enough to run during training.

    All splits share one rotation onto the principal axes, where a few steps come close to the optimum.
    """
    x = standardised(dense(embedding))
    x = x @ principal_axes(x)
    found = (_best_logistic(x, labels, split, scoring, x[:0], steps=LIVE_STEPS, rotate=False) for split in splits)
    return float(np.mean([one.validation for one in found]))


def _best_logistic(
    x: Matrix, labels: np.ndarray, split: Split, scoring: Scoring, wanted: Matrix, **solver_options: Any
) -> Prediction:
    """Predicts the `wanted` rows with the smallest C that does best on the validation nodes."""
    present, targets = np.unique(labels[split.train], return_inverse=True)
    importance = scoring.weights(targets)
    weights, intercepts = logistic_path(x[split.train], targets, C_VALUES, importance=importance, **solver_options)

    def logits(rows: Matrix, index: int) -> np.ndarray:
        full = np.full((rows.shape[0], scoring.classes), -np.inf)
        for block in row_blocks(len(full)):
            full[block, present] = rows[block] @ weights[index] + intercepts[index]
        return full

    rows, truth = x[split.validation], labels[split.validation]
    best = int(np.argmax([scoring.selection(truth, logits(rows, index)) for index in range(len(C_VALUES))]))
    return Prediction.of(scoring, truth, logits(rows, best), logits(wanted, best))


def adam_probe(
    embedding: Matrix,
    labels: np.ndarray,
    splits: Sequence[Split],
    check_cancelled: Callable[[], None],
    weight_decay: float = 1e-4,
) -> list[Prediction]:
    """Fits the probe of DGMAE's authors on each split, and returns the logits of its test nodes.

    It takes 300 Adam steps on the unscaled embedding, and keeps the last step with the best validation score.
    """
    rng, scoring, predictions = np.random.default_rng(0), Scoring.of(labels), []
    classes, dimensions = scoring.classes, embedding.shape[1]

    def logits(rows: Matrix, layer: np.ndarray) -> np.ndarray:
        return rows @ layer[:-1] + layer[-1]  # the last row is the bias

    for split in splits:
        check_cancelled()
        train, validation, truth = embedding[split.train], embedding[split.validation], labels[split.validation]
        targets = one_hot(labels[split.train], classes).astype(np.float32).toarray()
        importance = scoring.weights(labels[split.train])
        layer = (rng.uniform(-1, 1, (dimensions + 1, classes)) / dimensions**0.5).astype(np.float32)
        mean, square = np.zeros_like(layer), np.zeros_like(layer)  # Adam's two moments
        best_score, best_layer = -1.0, layer
        for step in range(1, ADAM_STEPS + 1):
            error = (scipy.special.softmax(logits(train, layer), axis=1) - targets) / len(targets)
            if importance is not None:
                error *= importance[:, None]
            gradient = np.vstack([train.T @ error, error.sum(axis=0)]) + weight_decay * layer
            mean = 0.9 * mean + 0.1 * gradient
            square = 0.999 * square + 0.001 * gradient**2
            layer = layer - ADAM_LEARNING_RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
            score = scoring.selection(truth, logits(validation, layer))
            if score >= best_score:
                best_score, best_layer = score, layer
        tested = logits(embedding[split.test], best_layer)
        predictions.append(Prediction.of(scoring, truth, logits(validation, best_layer), tested))
    return predictions
