"""These row and column operations work alike on dense and CSR matrices."""

import numpy as np
from scipy import sparse

from gssl.store.files import Matrix

BLOCK_ROWS = 4096


def row_blocks(rows: int) -> list[slice]:
    """Returns slices that cover this many rows in blocks, to bound the size of temporary arrays."""
    return [slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS)]


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def inverse(values: np.ndarray) -> np.ndarray:
    """Returns 1 / values, with 0 where the value is 0."""
    result = np.zeros(values.shape, np.result_type(values, np.float32))
    return np.divide(1, values, out=result, where=values != 0)


def scale_rows(matrix: Matrix, factors: np.ndarray) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix * factors[:, None]
    values = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_columns(matrix: Matrix, factors: np.ndarray) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix * factors
    return sparse.csr_array((matrix.data * factors[matrix.indices], matrix.indices, matrix.indptr), shape=matrix.shape)


def row_dots(first: Matrix, second: Matrix) -> np.ndarray:
    """Returns the dot product of each row of `first` with the same row of `second`."""
    return np.einsum("ij,ij->i", first, second) if isinstance(first, np.ndarray) else (first * second).sum(axis=1)


def unit_rows(matrix: Matrix) -> Matrix:
    """Returns the matrix with L2-normalised rows. All-zero rows stay zero."""
    return scale_rows(matrix, inverse(np.sqrt(row_dots(matrix, matrix))))


def rows_summing_to_one(matrix: Matrix) -> Matrix:
    """Returns the matrix with L1-normalised rows. All-zero rows stay zero."""
    return scale_rows(matrix, inverse(abs(matrix).sum(axis=1)))


def column_means(matrix: Matrix) -> np.ndarray:
    """Returns the mean of each column, in double precision."""
    if isinstance(matrix, np.ndarray):
        return matrix.mean(axis=0, dtype=np.float64)
    return matrix.astype(np.float64).sum(axis=0) / matrix.shape[0]


def column_moments(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Returns the mean and the variance of each column, without making a sparse matrix dense."""
    mean = column_means(matrix)
    if isinstance(matrix, np.ndarray):
        blocks = (matrix[block] - mean for block in row_blocks(len(matrix)))
        return mean, np.sum([np.einsum("ij,ij->j", block, block) for block in blocks], axis=0) / len(matrix)
    exact = matrix.astype(np.float64)
    return mean, np.maximum((exact * exact).sum(axis=0) / matrix.shape[0] - mean**2, 0)


def one_hot(codes: np.ndarray, size: int) -> sparse.csr_array:
    """Returns the one-hot matrix (codes, size). A negative code gives an all-zero row."""
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(codes), size))


def sums_by_code(matrix: sparse.csr_array, codes: np.ndarray, size: int) -> sparse.csr_array:
    """Returns `matrix @ one_hot(codes, size)`, such as each node's number of neighbours in each class."""
    # Renumbering the columns first keeps the product within the processor's cache.
    columns = (codes + 1).astype(matrix.indices.dtype)[matrix.indices]
    renamed = sparse.csr_array((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], size + 1))
    return (renamed @ sparse.eye_array(size + 1, size, k=-1, dtype=np.float32, format="csr")).astype(np.float64)


def row_keys(matrix: sparse.csr_array) -> np.ndarray:
    """Hashes each row of a 0/1 matrix to an integer. Unequal rows all but never get the same one."""
    return matrix.astype(np.int64) @ np.random.default_rng(0).integers(2**62, size=matrix.shape[1])
