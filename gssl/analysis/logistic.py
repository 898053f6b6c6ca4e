"""Fits multinomial L2 logistic regression along a path of penalties, in scikit-learn's parametrisation."""

from collections.abc import Sequence

import numpy as np
import scipy

from gssl.data.matrices import column_moments, dense
from gssl.store.files import Matrix

# Up to this size (the smaller of rows and columns), an eigendecomposition costs less than it saves.
ROTATE_UP_TO = 600
MOST_STEPS = 300
_STOPPING = {"maxcor": 5, "ftol": 1e-6, "gtol": 1e-5}


class _CrossEntropy:
    """Holds the mean cross-entropy of centred `x`. A layer is (columns + 1, classes), its last row the intercept."""

    def __init__(self, x: Matrix, targets: np.ndarray, importance: np.ndarray | None) -> None:
        self.x, self.importance = x, importance
        self.centre, self.variance = column_moments(x)
        # Logits are (classes, rows), so that sums over classes run along whole rows.
        self.target_index = (targets, np.arange(len(targets)))
        self.probabilities = np.array(1 / (targets.max() + 1))  # as last evaluated

    def loss(self, flat: np.ndarray, scale: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        layer = flat.reshape(len(scale), -1) * scale
        weights, rows = layer[:-1], self.x.shape[0]
        logits = np.ascontiguousarray(weights.T @ self.x.T)
        logits += (layer[-1] - self.centre @ weights)[:, None]
        logits -= logits.max(axis=0)
        of_targets = logits[self.target_index]
        self.probabilities = np.exp(logits, out=logits)
        totals = self.probabilities.sum(axis=0)
        self.probabilities /= totals
        error = self.probabilities / rows
        error[self.target_index] -= 1 / rows
        log_totals = np.log(totals)
        if self.importance is not None:
            for term in (error, log_totals, of_targets):
                term *= self.importance
        bias = error.sum(axis=1)
        value = (log_totals.sum() - of_targets.sum()) / rows + penalty / 2 * np.vdot(weights, weights)
        gradient = np.vstack([self.x.T @ error.T - np.outer(self.centre, bias) + penalty * weights, bias])
        return value, (gradient * scale).ravel()

    def solve(self, start: np.ndarray, penalty: float, steps: int) -> np.ndarray:
        """Minimises the loss by L-BFGS, with each column scaled by its curvature."""
        curvature = max(float((self.probabilities * (1 - self.probabilities)).mean()), 1e-6)
        scale = (np.append(curvature * self.variance + penalty, curvature) ** -0.5)[:, None]
        options = _STOPPING | {"maxiter": steps}
        found = scipy.optimize.minimize(
            self.loss, (start / scale).ravel(), (scale, penalty), "L-BFGS-B", jac=True, options=options
        )
        return found.x.reshape(start.shape) * scale


def principal_axes(centred: np.ndarray) -> np.ndarray:
    """Returns the principal axes of centred rows as columns, by rising variance, without those that have none."""
    wide = len(centred) < centred.shape[1]
    squares, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = squares > 1e-10 * max(squares[-1], 1e-20)
    return centred.T @ (axes[:, kept] / np.sqrt(squares[kept])) if wide else axes[:, kept]


def logistic_path(
    x: Matrix,
    targets: np.ndarray,
    c_values: Sequence[float],
    steps: int = MOST_STEPS,
    rotate: bool = True,
    importance: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns weights (Cs, columns, classes) and intercepts (Cs, classes), each fit starting from the last.

    The penalty does not change under rotation, so the fit can run on the principal axes of `x`.
    That takes a fraction of the steps, and at most one axis per row. `importance` weighs each row's loss.
    """
    centre, axes = column_moments(x)[0], None
    if rotate and min(x.shape) <= ROTATE_UP_TO:
        axes = principal_axes(centred := dense(x) - centre)
        x = centred @ axes
    objective, classes = _CrossEntropy(x, targets, importance), int(targets.max()) + 1
    layers = [np.zeros((x.shape[1] + 1, classes))]
    for c in c_values:
        # scikit-learn fits two classes with one weight vector, which doubles the penalty on our two.
        layers.append(objective.solve(layers[-1], (2 if classes == 2 else 1) / (c * x.shape[0]), steps))
    path = np.array(layers[1:])
    weights = path[:, :-1] if axes is None else axes @ path[:, :-1]
    return weights, path[:, -1] - centre @ weights
