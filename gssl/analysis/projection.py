"""Projections of an embedding to two or three dimensions: PCA, UMAP and t-SNE."""

import os
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from gssl.analysis.nearest_neighbours import nearest_by_cosine
from gssl.data.matrices import column_means, column_moments, dense, inverse, unit_rows
from gssl.data.threads import one_blas_thread
from gssl.store import paths
from gssl.store.files import Matrix

EXACT_UP_TO = 256  # columns; wider matrices get randomised subspace iteration
SUBSPACE_ITERATIONS = 7
OVERSAMPLING = 12
UMAP_EPOCHS = 300
WARM_UMAP_EPOCHS = 50
TSNE_STEPS = 500
TSNE_INPUT_DIMENSIONS = 50
PLACING_NEIGHBOURS = 10


def principal_components(x: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the coordinates on the top principal axes, (rows, count), and each axis's share of the variance."""
    coordinates, shares, _ = pca(x, count)
    return coordinates, shares


@one_blas_thread()
def pca(x: Matrix, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns what `principal_components` does, and the axes (columns, count) that project centred rows."""
    mean, variance = column_moments(x)
    if (variance <= 1e-11 * mean**2).all():  # rows that differ only by rounding have no axes
        return np.zeros((x.shape[0], count), np.float32), np.zeros(count), np.zeros((x.shape[1], count), np.float32)
    centre = mean.astype(np.float32)
    if x.shape[1] <= EXACT_UP_TO:
        centred, basis = dense(x) - centre, np.eye(x.shape[1], dtype=np.float32)
    elif isinstance(x, np.ndarray):
        centred, basis = _in_top_subspace(x - centre, np.zeros_like(centre), count + OVERSAMPLING)
    else:
        centred, basis = _in_top_subspace(x, centre, count + OVERSAMPLING)

    eigenvalues, axes = np.linalg.eigh(centred.T @ centred)  # smallest first
    axes = axes[:, ::-1][:, :count]
    coordinates = centred @ axes
    signs = np.where((coordinates**3).sum(axis=0) < 0, -1, 1).astype(axes.dtype)  # an axis has no sign of its own
    shares = np.maximum(eigenvalues[::-1][:count], 0) / (variance.sum() * x.shape[0])
    missing = (0, count - coordinates.shape[1])
    coordinates, axes = (np.pad(columns * signs, ((0, 0), missing)) for columns in (coordinates, basis @ axes))
    return coordinates, np.pad(shares, missing), axes


def _in_top_subspace(x: Matrix, centre: np.ndarray, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns `x - centre` in about its top principal subspace, and that one's basis. Sparse input stays sparse."""
    axes = np.random.default_rng(0).standard_normal((x.shape[1], dimensions), dtype=np.float32)
    for _ in range(SUBSPACE_ITERATIONS):
        scores = x @ axes - centre @ axes
        axes, _ = linalg.qr(x.T @ scores - np.outer(centre, scores.sum(axis=0)), mode="economic")
    return x @ axes - centre @ axes, axes


def aligned(points: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    """Centres the points, scales them to a root-mean-square radius of 1, and Procrustes-aligns them to `reference`."""
    points = points - points.mean(axis=0)
    radius = float(np.sqrt((points**2).sum(axis=1).mean()))
    points = points / max(radius, 1e-12)
    if reference is not None:
        reference = np.pad(reference, ((0, 0), (0, points.shape[1] - reference.shape[1])))
        rotation, _ = linalg.orthogonal_procrustes(points, reference)
        points = points @ rotation
    return points.astype(np.float32)


@dataclass(frozen=True)
class OutOfSampleRow:
    """A row that a projection was not fitted on, described by the rows that it was fitted on."""

    weights: np.ndarray  # the mix of the fitted rows that has its first three principal components
    nearest: np.ndarray  # the fitted rows of highest cosine

    @classmethod
    def of(cls, rows: Matrix, row: Matrix) -> "OutOfSampleRow":
        """Describes `row`, (1, columns), by the fitted `rows`, (rows, columns)."""
        fitted = unit_rows(rows.astype(np.float64))
        new = dense(unit_rows(row.astype(np.float64)))[0]
        coordinates, shares = principal_components(fitted, 3)
        coordinates = coordinates[:, shares > 1e-6]
        mean = column_means(fitted)
        dots = fitted @ (new - mean)
        eigenvalues = (coordinates**2).sum(axis=0)
        weights = coordinates @ ((dots - dots.mean()) @ coordinates * inverse(eigenvalues) ** 2)
        return cls(weights, np.argsort(-(fitted @ new), kind="stable")[:PLACING_NEIGHBOURS])

    def place(self, points: np.ndarray, linear: bool) -> np.ndarray:
        """Returns its point among the fitted rows' `points`.

        PCA is `linear`, and projects it like any row. Under UMAP and t-SNE it gets the median of its nearest rows.
        """
        return self.weights @ points if linear else np.median(points[self.nearest], axis=0)


def _initial_points(unit: Matrix, dimensions: int) -> np.ndarray:
    """Returns the PCA, with a little noise to part duplicate rows."""
    coordinates, _ = principal_components(unit, dimensions)
    points = aligned(coordinates, None)
    return (points + np.random.default_rng(0).normal(0, 1e-3, points.shape)).astype(np.float32)


def umap_points(
    x: Matrix, dimensions: int = 2, neighbours: int = 15, spacing: float = 0.1, start: np.ndarray | None = None
) -> np.ndarray:
    """Returns the UMAP of four or more rows, (rows, dimensions), from their exact nearest neighbours by cosine.

    It starts from PCA or else, with fewer optimisation epochs, from the `start` points of a similar embedding.
    """
    os.environ.setdefault("NUMBA_CACHE_DIR", str(paths.compiled_code()))
    import umap

    unit = unit_rows(x.astype(np.float32))
    initial = 4 * (_initial_points(unit, dimensions) if start is None else aligned(start, None))
    count = min(neighbours, len(initial) - 1)
    nearest, distances = nearest_by_cosine(unit, count - 1)
    # UMAP expects each row first in its own list, duplicates or not.
    nearest = np.column_stack([np.arange(len(initial)), nearest])
    distances = np.pad(distances, ((0, 0), (1, 0))).astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = umap.UMAP(
            n_neighbors=count,
            n_components=dimensions,
            min_dist=spacing,
            n_epochs=UMAP_EPOCHS if start is None else WARM_UMAP_EPOCHS,
            init=initial,
            random_state=0,
            precomputed_knn=(nearest, distances),
            compatibility_layout=False,  # the Adam layout, which runs in parallel even when seeded
        )
        return model.fit_transform(initial)  # given the neighbours, it takes only the number of rows from this


def tsne_points(x: Matrix, dimensions: int = 2, perplexity: float = 30) -> np.ndarray:
    """Returns the t-SNE of four or more rows, (rows, dimensions), from the principal components of their directions.

    There is no early exaggeration. Where the perplexity exceeds the size of the clusters, exaggerated attraction beats
    repulsion in every direction and shrinks the projection to rounding noise. Starting from PCA gives the global shape.
    """
    from sklearn.manifold import TSNE

    unit = unit_rows(x.astype(np.float32))
    model = TSNE(
        dimensions,
        perplexity=min(perplexity, (unit.shape[0] - 1) / 3),
        early_exaggeration=1,
        learning_rate=max(unit.shape[0] / 12, 1),  # scikit-learn's floor of 50 throws small graphs apart in 3D
        max_iter=TSNE_STEPS,
        init=1e-4 * _initial_points(unit, dimensions),
        angle=0.7,
        random_state=0,
    )
    components, _ = principal_components(unit, TSNE_INPUT_DIMENSIONS)
    return model.fit_transform(components)
