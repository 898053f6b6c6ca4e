"""Embeddings in two dimensions."""

import os
import warnings

import numpy as np
from scipy import linalg

from gssl.data.matrices import column_moments, dense, unit_rows
from gssl.store import paths
from gssl.store.files import Matrix

EXACT_UP_TO = 256  # columns; wider matrices get randomised subspace iteration
UMAP_NEIGHBOURS = 15
UMAP_INPUT_WIDTH = 50


def principal_components(x: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates on the top principal axes, and each axis's share of the variance. Sparse input stays sparse."""
    mean, variance = column_moments(x)
    centre = mean.astype(np.float32)
    if isinstance(x, np.ndarray) or x.shape[1] <= EXACT_UP_TO:
        x, centre = dense(x) - centre, np.zeros_like(centre)
    if x.shape[1] <= EXACT_UP_TO:
        basis = dense(x)
    else:
        axes = np.random.default_rng(0).standard_normal((x.shape[1], count + 12), dtype=np.float32)
        for _ in range(7):
            scores = x @ axes - centre @ axes
            axes = linalg.qr(x.T @ scores - np.outer(centre, scores.sum(axis=0)), mode="economic")[0]
        basis = x @ axes - centre @ axes
    squares, turn = np.linalg.eigh(basis.T @ basis)
    coordinates = basis @ turn[:, ::-1][:, :count]
    coordinates *= np.where((coordinates**3).sum(axis=0) < 0, -1, 1)  # an axis has no sign of its own
    shares = np.maximum(squares[::-1][:count], 0) / max(variance.sum() * x.shape[0], 1e-30)
    missing = count - coordinates.shape[1]
    return np.pad(coordinates, ((0, 0), (0, missing))), np.pad(shares, (0, missing))


def aligned(points: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    """Centred, at a root-mean-square radius of 1, and turned or mirrored to lie as near `reference` as it can."""
    points = points - points.mean(axis=0)
    points = points / max(float(np.sqrt((points**2).sum(axis=1).mean())), 1e-12)
    if reference is not None:
        points = points @ linalg.orthogonal_procrustes(points, reference)[0]
    return points.astype(np.float32)


def umap_points(x: Matrix) -> np.ndarray:
    """UMAP by cosine, from exact neighbours in the top principal components. Needs at least four rows."""
    os.environ.setdefault("NUMBA_CACHE_DIR", str(paths.compiled_code()))
    import umap
    from sklearn.neighbors import NearestNeighbors

    reduced, _ = principal_components(unit_rows(x.astype(np.float32)), UMAP_INPUT_WIDTH)
    count = min(UMAP_NEIGHBOURS, len(reduced) - 1)
    distances, neighbours = NearestNeighbors(n_neighbors=count - 1, algorithm="brute").fit(reduced).kneighbors()
    itself = np.arange(len(reduced))[:, None]  # UMAP expects each node first in its own list, duplicates or not
    known = np.hstack([itself, neighbours]), np.hstack([0 * itself, distances]).astype(np.float32)
    start = 4 * aligned(reduced[:, :2], None) + np.random.default_rng(0).normal(0, 1e-3, (len(reduced), 2))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = umap.UMAP(
            count,
            n_epochs=200,
            init=start.astype(np.float32),
            random_state=0,
            precomputed_knn=known,
            compatibility_layout=True,
        )
        return model.fit_transform(reduced)
