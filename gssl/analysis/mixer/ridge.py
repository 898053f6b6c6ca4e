"""Fits ridge regression on one-hot labels to signals side by side, signal b times √w_b, with a penalty of 1.

The Gram matrices are computed once, over training nodes or over columns, whichever are fewer. Any weights then cost one
Cholesky factorisation, which also gives the derivatives by log w.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import linalg

from gssl.data.matrices import dense, row_blocks, row_dots
from gssl.store.files import Matrix

LEAVE_ONE_OUT_UP_TO = 500  # training nodes; its cost is cubic in them
SINGLE_PRECISION_UP_TO = 5000  # training nodes; the Gram matrix of more is too ill-conditioned for float32


class Solution(NamedTuple):
    """In both arrays, index 0 of the middle axis is the value and index 1 + b is its derivative by log w_b."""

    coefficients: np.ndarray  # (columns, 1 + signals, classes)
    left_out: np.ndarray | None = None  # (training nodes, 1 + signals, classes), each node's scores if it is left out


class Ridge:
    """Holds the Gram matrices of some signals at the training nodes.

    `targets` is one-hot, (training nodes, classes). `importance` weighs each of these nodes in the loss.
    """

    def __init__(self, signals: Sequence[Matrix], train: np.ndarray, targets: np.ndarray, importance: np.ndarray):
        self.widths = [signal.shape[1] for signal in signals]
        self.columns = [slice(*ends) for ends in pairwise(np.cumsum([0, *self.widths]))]
        self.share = (importance / importance.sum()).astype(np.float32)
        self.root = np.sqrt(importance, dtype=np.float32)[:, None]
        self.y = self.root * (targets - self.share @ targets)
        rows = [signal[train] for signal in signals]
        self.mean = np.concatenate([self.share @ block for block in rows])
        self.dual = len(train) <= max(len(self.mean), LEAVE_ONE_OUT_UP_TO)
        if self.dual:
            self.rows, self.grams = rows, np.array([self._centred(dense(block @ block.T)) for block in rows])
            return
        precision = np.float32 if len(train) <= SINGLE_PRECISION_UP_TO else np.float64
        self.gram = np.zeros((len(self.mean),) * 2, precision)
        self.xy = np.zeros((len(self.mean), targets.shape[1]), precision)
        for part in row_blocks(len(train)):
            x = self.root[part] * (np.hstack([dense(block[part]) for block in rows]) - self.mean)
            self.gram += x.T @ x
            self.xy += x.T @ self.y[part]

    def _centred(self, gram: np.ndarray) -> np.ndarray:
        gram -= self.share @ gram
        gram -= (gram @ self.share)[:, None]
        gram *= self.root * self.root.T
        return gram

    def scores(self, rows: Sequence[Matrix], coefficients: np.ndarray) -> np.ndarray:
        """Applies coefficients, (columns, ...), to some rows of each signal."""
        flat = coefficients.reshape(len(coefficients), -1)
        total = sum(block @ flat[columns] for block, columns in zip(rows, self.columns, strict=True))
        return (total - self.mean @ flat).reshape(-1, *coefficients.shape[1:])

    def solve(self, weights: np.ndarray, derivatives: bool = False, leave_one_out: bool = False) -> Solution:
        """Fits the classifier for one weight for each signal. Leaving one out needs few training nodes."""
        weights = weights.astype(np.float32)
        if self.dual:
            return self._solve_over_nodes(weights, derivatives, leave_one_out)
        root = np.repeat(np.sqrt(weights), self.widths)[:, None]
        solve = _solver(root * self.gram * root.T)
        value = solve(root * self.xy)[:, None]
        if derivatives:
            of_signal = np.repeat(np.eye(len(weights), dtype=np.float32), self.widths, axis=0)[:, :, None]
            value = np.hstack([value, solve(of_signal * value)])
        return Solution((root[:, :, None] * value).astype(np.float32))

    def _solve_over_nodes(self, weights: np.ndarray, derivatives: bool, leave_one_out: bool) -> Solution:
        solve = _solver(np.tensordot(weights, self.grams, 1))
        alpha = solve(self.y)[:, None]  # (nodes, 1, classes)
        if derivatives:
            fitted = weights[:, None] * (self.grams @ alpha[:, 0]).swapaxes(0, 1)  # (nodes, signals, classes)
            alpha = np.hstack([alpha, -solve(fitted)])
        flat = self.root * alpha.reshape(len(alpha), -1)
        blocks = [weight * (rows.T @ flat) for weight, rows in zip(weights, self.rows, strict=True)]
        coefficients = np.concatenate(blocks).reshape(-1, *alpha.shape[1:])
        for signal, columns in enumerate(self.columns if derivatives else ()):
            coefficients[columns, 1 + signal] += coefficients[columns, 0]
        if not leave_one_out:
            return Solution(coefficients)

        # A node's residual when it is left out is α / (1 - its leverage).
        inverse = solve(np.eye(len(alpha), dtype=np.float32))
        slack = (inverse.diagonal() - self.share).clip(1e-6)[:, None, None]
        residual = alpha / slack
        if derivatives:
            falls = weights * np.column_stack([self._sandwiched(signal, inverse) for signal in range(len(weights))])
            residual[:, 1:] += residual[:, :1] * falls[:, :, None] / slack
        residual[:, 0] -= self.y
        return Solution(coefficients, -residual / self.root[:, :, None])

    def _sandwiched(self, signal: int, inverse: np.ndarray) -> np.ndarray:
        """Returns the diagonal of `inverse @ gram @ inverse`, from the signal's own rows if they are narrower."""
        if self.widths[signal] >= len(inverse):
            return row_dots(inverse @ self.grams[signal], inverse)
        product = inverse @ (self.root * (dense(self.rows[signal]) - self.mean[self.columns[signal]]))
        return row_dots(product, product)


def _solver(gram: np.ndarray) -> partial[np.ndarray]:
    """Returns a function that multiplies by the inverse of `gram` + I. It overwrites `gram`."""
    gram[np.diag_indices_from(gram)] += 1
    return partial(_solve, linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False))


def _solve(factor: tuple[np.ndarray, bool], right: np.ndarray) -> np.ndarray:
    return linalg.cho_solve(factor, right.reshape(len(right), -1), check_finite=False).reshape(right.shape)
