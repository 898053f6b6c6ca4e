"""These functions check a graph's features, attributes and labels, and bring each into its one stored form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from gssl.errors import GsslError
from gssl.store.files import Matrix

UNLABELLED = -1
# Above this share of non-zeros, dense products are the faster ones.
SPARSE_BELOW = 0.15
# A column with up to FEW_CLASSES different values can hold classes even if most of them occur only once.
FEW_CLASSES = 20
MOST_CLASSES = 1000


def compact(features: Any) -> Matrix:
    """Picks dense or CSR by the share of non-zeros, so that equal features have equal digests."""
    is_sparse = sparse.issparse(features)
    filled = features.count_nonzero() if is_sparse else np.count_nonzero(features)
    if filled >= SPARSE_BELOW * features.shape[0] * features.shape[1]:
        return np.array(features.toarray() if is_sparse else features, dtype=np.float32, order="C")
    matrix = sparse.csr_array(features, dtype=np.float32, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def checked_features(features: Any, nodes: int) -> Matrix | None:
    """Returns a `compact` copy of the features, or None if there are none."""
    if features is None:
        return None
    try:
        features = features if sparse.issparse(features) else np.asarray(features, dtype=np.float32)
    except (TypeError, ValueError):
        raise GsslError("Features must be numbers, equally many for every node.") from None
    if features.ndim == 1:
        features = features.reshape(-1, 1)
    if features.ndim != 2 or features.shape[0] != nodes:
        raise GsslError(f"Features must have one row for each of the {nodes} nodes, not the shape {features.shape}.")
    matrix = compact(features)
    if not np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        raise GsslError("Features hold NaN or infinite values.")
    return matrix if matrix.shape[1] else None


def checked_attribute(name: str, values: Any, nodes: int) -> np.ndarray:
    """Returns a copy of an attribute's values, as numbers or else as text."""
    column = np.array(values)
    if column.shape != (nodes,):
        raise GsslError(f"The attribute {name!r} must have one value for each of the {nodes} nodes.")
    return column.astype(np.float64 if column.dtype.kind in "iuf" else str)


def checked_labels(labels: Any, names: Sequence[str] | None, nodes: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Returns the labels with the classes that occur numbered from 0, and the names of those classes."""
    given = np.full(nodes, UNLABELLED) if labels is None else np.asarray(labels)
    if given.shape != (nodes,):
        raise GsslError(f"Labels must be one class for each of the {nodes} nodes, not the shape {given.shape}.")
    if given.dtype.kind not in "biuf" or (given[given >= 0] % 1 != 0).any():
        raise GsslError("Labels must be whole numbers that stand for classes.")
    labelled = given >= 0
    classes, codes = np.unique(given[labelled].astype(np.int64), return_inverse=True)
    numbered = np.full(nodes, UNLABELLED, dtype=np.int64)
    numbered[labelled] = codes
    if names is not None and len(classes) and classes[-1] >= len(names):
        raise GsslError(f"Label {classes[-1]} has no name among the {len(names)} class names.")
    return numbered, tuple(f"class {code}" if names is None else str(names[code]) for code in classes)


def could_name_classes(distinct: int, count: int) -> bool:
    """Returns whether `distinct` different values among `count` recur as classes do, unlike titles and ids."""
    return 0 < distinct <= MOST_CLASSES and (2 * distinct <= count or distinct <= min(FEW_CLASSES, count - 1))
