"""Linear probes: how well a frozen embedding predicts the classes. Choices use validation nodes only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from gssl.analysis.logistic import logistic_path
from gssl.data.matrices import column_moments, dense, one_hot
from gssl.data.splits import Fold
from gssl.store.files import Matrix

STRENGTHS = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)  # C, the inverse of the L2 penalty


@dataclass(frozen=True)
class Fitted:
    """The probe that one fold's validation nodes chose."""

    validation: float
    test_logits: np.ndarray  # (test nodes, classes); -inf for classes that training lacked


def accuracy(labels: np.ndarray, logits: np.ndarray) -> float:
    return float(np.mean(logits.argmax(axis=1) == labels))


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


def logistic_probe(
    embedding: Matrix, labels: np.ndarray, folds: Sequence[Fold], tick: Callable[[], None], everywhere: bool = False
) -> list[Fitted]:
    """L2 logistic regression, keeping the smallest C with the best validation score. It can test `everywhere`."""
    x, classes, fitted = standardised(embedding), int(labels.max()) + 1, []
    for fold in folds:
        tick()
        present, targets = np.unique(labels[fold.train], return_inverse=True)
        weights, intercepts = logistic_path(x[fold.train], targets, STRENGTHS)

        def logits(rows: Matrix, index: int) -> np.ndarray:
            full = np.full((rows.shape[0], classes), -np.inf)
            full[:, present] = rows @ weights[index] + intercepts[index]  # noqa: B023
            return full

        held_out = x[fold.validation]
        scores = [selection_score(labels[fold.validation], logits(held_out, index)) for index in range(len(STRENGTHS))]
        best = int(np.argmax(scores))
        validation = main_score(labels[fold.validation], logits(held_out, best))
        fitted.append(Fitted(validation, logits(x if everywhere else x[fold.test], best)))
    return fitted


def adam_probe(
    embedding: Matrix, labels: np.ndarray, folds: Sequence[Fold], tick: Callable[[], None], weight_decay: float = 1e-4
) -> list[Fitted]:
    """DGMAE's authors' probe: 300 Adam steps on the unscaled embedding, keeping the last best validation step."""
    rng, classes, width, fitted = np.random.default_rng(0), int(labels.max()) + 1, embedding.shape[1], []
    for fold in folds:
        tick()
        train, held_out = embedding[fold.train], embedding[fold.validation]
        targets = np.eye(classes, dtype=np.float32)[labels[fold.train]]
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


def ridge_validation(embedding: Matrix, labels: np.ndarray, classes: int, folds: Sequence[Fold]) -> float:
    """Validation accuracy (ROC AUC for two classes) of a closed-form probe, cheap enough to run during training."""
    x, scores = standardised(embedding), []
    for fold in folds:
        train, held_out = dense(x[fold.train]), x[fold.validation]
        targets = one_hot(labels[fold.train], classes).toarray()
        centre, prior = train.mean(axis=0), targets.mean(axis=0)
        train = train - centre
        if len(train) < train.shape[1]:  # solve on the smaller side
            weights = train.T @ linalg.solve(train @ train.T + np.eye(len(train)), targets - prior, assume_a="pos")
        else:
            weights = linalg.solve(train.T @ train + np.eye(train.shape[1]), train.T @ targets, assume_a="pos")
        scores.append(main_score(labels[fold.validation], held_out @ weights - centre @ weights + prior))
    return float(np.mean(scores))
