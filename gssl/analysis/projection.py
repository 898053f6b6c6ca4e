"""Embeddings in two or three dimensions."""

import os
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from gssl.data.matrices import column_moments, dense, inverse, unit_rows
from gssl.store import paths
from gssl.store.files import Matrix

EXACT_UP_TO = 256  # columns; wider matrices get randomised subspace iteration
UMAP_EPOCHS = 300
TSNE_STEPS, TSNE_INPUT_WIDTH = 500, 50
PLACING_NEIGHBOURS = 10


def principal_components(x: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates on the top principal axes, and each axis's share of the variance. Sparse input stays sparse."""
    mean, variance = column_moments(x)
    if (variance <= 1e-11 * mean**2).all():  # rows that differ only by rounding have no axes
        return np.zeros((x.shape[0], count), np.float32), np.zeros(count)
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
    shares = np.maximum(squares[::-1][:count], 0) / (variance.sum() * x.shape[0])
    missing = count - coordinates.shape[1]
    return np.pad(coordinates, ((0, 0), (0, missing))), np.pad(shares, (0, missing))


def aligned(points: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    """Centred, at a root-mean-square radius of 1, and turned or mirrored to lie as near `reference` as it can."""
    points = points - points.mean(axis=0)
    points = points / max(float(np.sqrt((points**2).sum(axis=1).mean())), 1e-12)
    if reference is not None:
        reference = np.pad(reference, ((0, 0), (0, points.shape[1] - reference.shape[1])))
        points = points @ linalg.orthogonal_procrustes(points, reference)[0]
    return points.astype(np.float32)


def nearest_by_cosine(unit: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For rows of length 1: (rows, count) other rows, nearest first, and their cosine distances."""
    found, distances = [], []
    for start in range(0, unit.shape[0], 512):
        apart = 1 - np.ascontiguousarray((unit @ dense(unit[start : start + 512]).T).T)
        np.fill_diagonal(apart[:, start:], np.inf)
        nearest = np.argpartition(apart, count - 1, axis=1)[:, :count]
        nearest = np.take_along_axis(nearest, np.take_along_axis(apart, nearest, 1).argsort(axis=1, kind="stable"), 1)
        found.append(nearest)
        distances.append(np.take_along_axis(apart, nearest, 1).clip(0))
    return np.vstack(found), np.vstack(distances)


@dataclass(frozen=True)
class Newcomer:
    """A row that a projection was not fitted on, described by the rows that it was fitted on."""

    weights: np.ndarray  # the mix of the fitted rows that has its first three principal components
    nearest: np.ndarray  # by cosine

    @classmethod
    def among(cls, rows: Matrix, row: Matrix) -> "Newcomer":
        unit, own = unit_rows(rows.astype(np.float64)), dense(unit_rows(row.astype(np.float64)))[0]
        scores, shares = principal_components(unit, 3)
        scores = scores[:, shares > 1e-6]
        overlaps, squares = unit @ (own - column_moments(unit)[0]), (scores**2).sum(axis=0)
        weights = scores @ ((overlaps - overlaps.mean()) @ scores * inverse(squares) ** 2)
        return cls(weights, np.argsort(-(unit @ own), kind="stable")[:PLACING_NEIGHBOURS])

    def place(self, points: np.ndarray, linear: bool) -> np.ndarray:
        """PCA projects it like any row. UMAP and t-SNE have no such map, so it gets the median of its nearest rows."""
        return self.weights @ points if linear else np.median(points[self.nearest], axis=0)


def _start(unit: Matrix, dimensions: int) -> np.ndarray:
    """PCA, with a little noise to part duplicate rows."""
    points = aligned(principal_components(unit, dimensions)[0], None)
    return (points + np.random.default_rng(0).normal(0, 1e-3, points.shape)).astype(np.float32)


def umap_points(x: Matrix, dimensions: int = 2, neighbours: int = 15, spacing: float = 0.1) -> np.ndarray:
    """UMAP by cosine, from exact neighbours. Needs at least four rows."""
    os.environ.setdefault("NUMBA_CACHE_DIR", str(paths.compiled_code()))
    import umap

    unit = unit_rows(x.astype(np.float32))
    count, start = min(neighbours, unit.shape[0] - 1), 4 * _start(unit, dimensions)
    nearest, distances = nearest_by_cosine(unit, count - 1)
    itself = np.arange(len(start))[:, None]  # UMAP expects each node first in its own list, duplicates or not
    known = np.hstack([itself, nearest]), np.hstack([0 * itself, distances]).astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = umap.UMAP(
            count,
            dimensions,
            min_dist=spacing,
            n_epochs=UMAP_EPOCHS,
            init=start,
            random_state=0,
            precomputed_knn=known,
            compatibility_layout=False,  # the Adam layout, which runs in parallel even when seeded
        )
        return model.fit_transform(start)  # given the neighbours, it takes only the number of rows from this


def tsne_points(x: Matrix, dimensions: int = 2, perplexity: float = 30) -> np.ndarray:
    """t-SNE on the top principal components of the unit-length rows. Needs at least four rows.

    There is no early exaggeration. Where the perplexity exceeds the size of the clusters, exaggerated attraction
    beats repulsion in every direction and shrinks the picture to rounding noise. The PCA start gives the overall shape.
    """
    from sklearn.manifold import TSNE

    unit = unit_rows(x.astype(np.float32))
    model = TSNE(
        dimensions,
        perplexity=min(perplexity, (unit.shape[0] - 1) / 3),
        early_exaggeration=1,
        learning_rate=max(unit.shape[0] / 12, 1),  # scikit-learn's floor of 50 throws small graphs apart in 3D
        max_iter=TSNE_STEPS,
        init=1e-4 * _start(unit, dimensions),
        angle=0.7,
        random_state=0,
    )
    return model.fit_transform(principal_components(unit, TSNE_INPUT_WIDTH)[0])
