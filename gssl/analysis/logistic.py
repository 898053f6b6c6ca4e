"""Multinomial L2 logistic regression along a path of penalties, in scikit-learn's parametrisation."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from gssl.data.matrices import column_moments, dense
from gssl.store.files import Matrix

# Up to this size (the smaller of rows and columns), an eigendecomposition costs less than it saves.
ROTATE_UP_TO = 600


def logistic_path(x: Matrix, targets: np.ndarray, strengths: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Weights (strengths, columns, classes) and intercepts (strengths, classes), each fit starting from the last.

    The penalty does not change under rotation, so the fit runs on the principal axes of `x`, each
    scaled by its curvature. That takes a fraction of the steps, and at most one axis per row.
    """
    rows, classes = x.shape[0], int(targets.max()) + 1
    centre, variance = column_moments(x)
    axes = None
    if min(x.shape) <= ROTATE_UP_TO:
        x = dense(x) - centre
        squares, axes = np.linalg.eigh(x @ x.T if rows < x.shape[1] else x.T @ x)
        kept = squares > 1e-10 * max(squares[-1], 1e-20)
        squares, axes = squares[kept], axes[:, kept]
        if rows < x.shape[1]:
            axes = x.T @ (axes / np.sqrt(squares))
        x, variance = x @ axes, squares / rows
    shift = centre if axes is None else np.zeros(len(variance))
    wanted = np.eye(classes)[:, targets]  # (classes, rows), so that sums over classes run along whole rows
    fit, path = np.zeros((len(variance) + 1, classes)), []
    curvature = 1 / classes
    for strength in strengths:
        # scikit-learn fits two classes with one weight vector, which doubles the penalty on our two.
        penalty = (2 if classes == 2 else 1) / (strength * rows)
        scale = (np.append(curvature * variance + penalty, curvature) ** -0.5)[:, None]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal chances
            layer = flat.reshape(-1, classes) * scale
            logits = np.ascontiguousarray((x @ layer[:-1] + (layer[-1] - shift @ layer[:-1])).T)
            logits -= logits.max(axis=0)
            chances = np.exp(logits)
            totals = chances.sum(axis=0)
            chances /= totals
            error = (chances - wanted) / rows
            bias = error.sum(axis=1)
            value = (np.log(totals).sum() - np.vdot(logits, wanted)) / rows + penalty / 2 * np.vdot(
                layer[:-1], layer[:-1]
            )
            gradient = np.vstack([x.T @ error.T - np.outer(shift, bias) + penalty * layer[:-1], bias])
            return value, (gradient * scale).ravel()

        chances = wanted
        options = {"maxiter": 300, "maxcor": 5, "ftol": 1e-6, "gtol": 1e-5}
        found = optimize.minimize(loss, (fit / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
        fit = found.x.reshape(-1, classes) * scale
        curvature = max(float((chances * (1 - chances)).mean()), 1e-6)
        path.append(fit[:-1] if axes is None else axes @ fit[:-1])
        path[-1] = np.vstack([path[-1], fit[-1] - centre @ path[-1]])
    layers = np.array(path)
    return layers[:, :-1], layers[:, -1]
