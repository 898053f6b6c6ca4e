"""Linear probes: how well a frozen embedding predicts the classes. Choices use validation nodes only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from gssl.analysis.logistic import logistic_path, principal_axes
from gssl.data.matrices import column_moments, dense, one_hot, row_blocks
from gssl.data.splits import Split
from gssl.store.files import Matrix

STRENGTHS = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)  # C, the inverse of the L2 penalty
LIVE_STEPS = 4


@dataclass(frozen=True)
class Fitted:
    """The probe that one fold's validation nodes chose."""

    validation: float
    test_logits: np.ndarray  # (test nodes, classes); -inf for classes that training lacked


def accuracy(labels: np.ndarray, logits: np.ndarray) -> float:
    return agreement(labels, logits.argmax(axis=1))


def agreement(labels: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(predicted == labels))


def roc_auc(labels: np.ndarray, logits: np.ndarray) -> float:
    """For two classes. NaN if only one of them is present."""
    scores = logits[:, 1] - logits[:, 0]
    return separation(scores[labels == 1], scores[labels == 0])


def separation(positive: np.ndarray, negative: np.ndarray) -> float:
    """The chance that a positive scores above a negative, ties counting half."""
    if not len(positive) or not len(negative):
        return float("nan")
    ordered = np.sort(negative)
    below = np.searchsorted(ordered, positive, "left") + np.searchsorted(ordered, positive, "right")
    return float(below.mean() / (2 * len(negative)))


def main_score(labels: np.ndarray, logits: np.ndarray) -> float:
    """ROC AUC for two classes, else accuracy."""
    auc = roc_auc(labels, logits) if logits.shape[1] == 2 else np.nan
    return accuracy(labels, logits) if np.isnan(auc) else auc


def selection_score(labels: np.ndarray, logits: np.ndarray) -> float:
    """Two classes are scored by accuracy too, and a model that ranks well may still call every node one class."""
    return (main_score(labels, logits) + accuracy(labels, logits)) / 2


def standardised(embedding: Matrix) -> Matrix:
    """Centred, with a mean squared row length of 1. Sparse rows skip the centring, which an intercept absorbs."""
    mean, variance = column_moments(embedding)
    scale = 1 / np.sqrt(variance.sum()) if variance.sum() > 0 else 1.0
    return (embedding - mean) * scale if isinstance(embedding, np.ndarray) else embedding.astype(np.float64) * scale


def _chosen_logistic(
    x: Matrix, labels: np.ndarray, fold: Split, **solving: Any
) -> tuple[float, Callable[[Matrix], np.ndarray]]:
    """The validation score and the logits of the smallest C that does best on the fold's validation nodes."""
    present, targets = np.unique(labels[fold.train], return_inverse=True)
    weights, intercepts = logistic_path(x[fold.train], targets, STRENGTHS, **solving)
    classes, held_out, truth = int(labels.max()) + 1, x[fold.validation], labels[fold.validation]

    def logits(rows: Matrix, index: int) -> np.ndarray:
        full = np.full((rows.shape[0], classes), -np.inf)
        for block in row_blocks(len(full)):
            full[block, present] = rows[block] @ weights[index] + intercepts[index]
        return full

    best = int(np.argmax([selection_score(truth, logits(held_out, index)) for index in range(len(STRENGTHS))]))
    return main_score(truth, logits(held_out, best)), partial(logits, index=best)


def logistic_probe(
    embedding: Matrix, labels: np.ndarray, folds: Sequence[Split], tick: Callable[[], None], everywhere: bool = False
) -> list[Fitted]:
    """L2 logistic regression, with C chosen on each fold's validation nodes. It can test `everywhere`."""
    x, fitted = standardised(embedding), []
    for fold in folds:
        tick()
        validation, logits = _chosen_logistic(x, labels, fold)
        fitted.append(Fitted(validation, logits(x if everywhere else x[fold.test])))
    return fitted


def live_validation(embedding: Matrix, labels: np.ndarray, folds: Sequence[Split]) -> float:
    """Nearly the validation score of `logistic_probe`, at a cost that training can bear.

    All folds share one rotation onto the principal axes, where a few steps come close to the optimum.
    """
    x = standardised(dense(embedding))
    x = x @ principal_axes(x)
    return float(np.mean([_chosen_logistic(x, labels, fold, steps=LIVE_STEPS, rotate=False)[0] for fold in folds]))


def adam_probe(
    embedding: Matrix, labels: np.ndarray, folds: Sequence[Split], tick: Callable[[], None], weight_decay: float = 1e-4
) -> list[Fitted]:
    """DGMAE's authors' probe: 300 Adam steps on the unscaled embedding, keeping the last best validation step."""
    rng, classes, width, fitted = np.random.default_rng(0), int(labels.max()) + 1, embedding.shape[1], []
    for fold in folds:
        tick()
        train, held_out = embedding[fold.train], embedding[fold.validation]
        targets = one_hot(labels[fold.train], classes).astype(np.float32).toarray()
        layer = (rng.uniform(-1, 1, (width + 1, classes)) / width**0.5).astype(np.float32)  # the last row is the bias
        mean, square, best, kept = np.zeros_like(layer), np.zeros_like(layer), -1.0, layer
        for step in range(1, 301):
            error = (special.softmax(train @ layer[:-1] + layer[-1], axis=1) - targets) / len(targets)
            gradient = np.vstack([train.T @ error, error.sum(axis=0)]) + weight_decay * layer
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            layer = layer - 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
            score = selection_score(labels[fold.validation], held_out @ layer[:-1] + layer[-1])
            if score >= best:
                best, kept = score, layer
        validation = main_score(labels[fold.validation], held_out @ kept[:-1] + kept[-1])
        fitted.append(Fitted(validation, embedding[fold.test] @ kept[:-1] + kept[-1]))
    return fitted
