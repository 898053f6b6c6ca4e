"""Fits a few factors, such as a temperature, so that a sum of class scores has a low log-loss."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Prior(NamedTuple):
    """An independent Gaussian prior on each factor."""

    mean: np.ndarray
    precision: np.ndarray

    def penalty(self, factors: np.ndarray) -> float:
        return float(self.precision @ (factors - self.mean) ** 2 / 2)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    logits = np.asfortranarray(logits)  # NumPy reduces over a few classes many times faster in this order
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def log_frequencies(labels: np.ndarray, classes: int) -> np.ndarray:
    """Returns the log of each class's share of the labels, smoothed so that an absent class has a small one."""
    sizes = np.bincount(labels, minlength=classes) + 0.5
    return np.log(sizes / sizes.sum())


def log_losses(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Returns each node's cross-entropy."""
    return -log_softmax(logits)[np.arange(len(labels)), labels]


def newton_step(
    logits: np.ndarray, slopes: np.ndarray, labels: np.ndarray, factors: np.ndarray, prior: Prior
) -> np.ndarray:
    """Returns the Gauss-Newton step on the summed log-loss. `slopes`, (factors, nodes, classes), is the Jacobian."""
    probabilities, slopes = np.exp(log_softmax(logits)).T, np.ascontiguousarray(slopes.swapaxes(1, 2))  # nodes last
    centred = slopes - np.einsum("fcn,cn->fn", slopes, probabilities)[:, None]
    gradient = prior.precision * (factors - prior.mean) - centred[:, labels, np.arange(len(labels))].sum(axis=1)
    root = (centred * np.sqrt(probabilities)).reshape(len(slopes), -1)
    return -np.linalg.solve(root @ root.T + np.diag(prior.precision), gradient)


def fit_factors(terms: np.ndarray, labels: np.ndarray, prior: Prior) -> tuple[np.ndarray, float]:
    """Returns the non-negative factors for `terms`, (factors, nodes, classes), and their log-loss plus penalty."""

    def loss(factors: np.ndarray) -> float:
        return float(log_losses(np.tensordot(factors, terms, 1), labels).sum()) + prior.penalty(factors)

    factors, lowest = prior.mean, loss(prior.mean)
    for _ in range(12):
        step = newton_step(np.tensordot(factors, terms, 1), terms, labels, factors, prior)
        for length in 0.5 ** np.arange(8):
            tried = np.maximum(factors + length * step, prior.mean / 100)  # never 0, which would erase a ranking
            if (found := loss(tried)) < lowest:
                break
        gain = lowest - found
        if gain > 0:
            factors, lowest = tried, found
        if gain < 0.01:
            break
    return factors, lowest


@dataclass(frozen=True)
class Calibration:
    """Temperature scaling with a second factor for the log class frequencies, which undoes weights on the classes."""

    of_evidence: float = 1.0  # multiplies the logits less the log frequencies
    of_prior: float = 1.0

    @classmethod
    def fit(cls, logits: np.ndarray, labels: np.ndarray, log_prior: np.ndarray) -> "Calibration":
        """Lowers the log-loss of held-out logits. With few of them, it changes little."""
        if not len(labels):
            return cls()
        terms = np.array([logits - log_prior, np.broadcast_to(log_prior, logits.shape)])
        return cls(*fit_factors(terms, labels, Prior(np.ones(2), np.ones(2)))[0].tolist())

    def __call__(self, logits: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
        return self.of_evidence * (logits - log_prior) + self.of_prior * log_prior


def calibration_error(probabilities: np.ndarray, happened: np.ndarray, bins: int = 10) -> float:
    """Returns the expected calibration error: the mean gap between probability and frequency, in equal bins."""
    binned = np.minimum(probabilities * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(binned, probabilities - happened)).sum() / len(probabilities))
