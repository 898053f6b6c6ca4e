"""Fits a few factors, such as a temperature, so that a sum of class scores has a low log-loss."""

from typing import NamedTuple

import numpy as np


class Prior(NamedTuple):
    """An independent Gaussian prior on each factor."""

    mean: np.ndarray
    precision: np.ndarray

    def penalty(self, factors: np.ndarray) -> float:
        return float(self.precision @ (factors - self.mean) ** 2 / 2)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def log_losses(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Returns each node's cross-entropy."""
    return -log_softmax(logits)[np.arange(len(labels)), labels]


def newton_step(
    logits: np.ndarray, slopes: np.ndarray, labels: np.ndarray, factors: np.ndarray, prior: Prior
) -> np.ndarray:
    """Returns the Gauss-Newton step on the summed log-loss. `slopes`, (factors, nodes, classes), is the Jacobian."""
    probabilities = np.exp(log_softmax(logits))
    centred = slopes - np.einsum("fnc,nc->fn", slopes, probabilities)[:, :, None]
    gradient = prior.precision * (factors - prior.mean) - centred[:, np.arange(len(labels)), labels].sum(axis=1)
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
