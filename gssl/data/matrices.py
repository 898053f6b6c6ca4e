"""Row and column operations that work alike on dense and CSR matrices."""

import numpy as np
from scipy import sparse

from gssl.store.files import Matrix

BLOCK_ROWS = 4096


def row_blocks(rows: int) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS)]


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, with 0 where the value is 0."""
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
    return np.einsum("ij,ij->i", first, second) if isinstance(first, np.ndarray) else (first * second).sum(axis=1)


def unit_rows(matrix: Matrix) -> Matrix:
    """Rows of length 1; all-zero rows stay zero."""
    return scale_rows(matrix, inverse(np.sqrt(row_dots(matrix, matrix))))


def rows_summing_to_one(matrix: Matrix) -> Matrix:
    """Each row over the sum of its absolute values; all-zero rows stay zero."""
    return scale_rows(matrix, inverse(abs(matrix).sum(axis=1)))


def column_moments(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each column, without making a sparse matrix dense."""
    if isinstance(matrix, np.ndarray):
        mean = matrix.mean(axis=0, dtype=np.float64)
        squares = [np.square(matrix[block] - mean).sum(axis=0) for block in row_blocks(len(matrix))]
        return mean, np.sum(squares, axis=0) / len(matrix)
    exact = matrix.astype(np.float64)
    mean = exact.sum(axis=0) / matrix.shape[0]
    return mean, np.maximum((exact * exact).sum(axis=0) / matrix.shape[0] - mean**2, 0)


def one_hot(codes: np.ndarray, size: int) -> sparse.csr_array:
    """A row with a single 1 for each code; negative codes give empty rows."""
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(codes), size))


def sums_by_code(matrix: sparse.csr_array, codes: np.ndarray, size: int) -> sparse.csr_array:
    """`matrix @ one_hot(codes, size)`. Renaming the columns first keeps the product within the processor's cache."""
    columns = (codes + 1).astype(matrix.indices.dtype)[matrix.indices]
    renamed = sparse.csr_array((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], size + 1))
    return (renamed @ sparse.eye_array(size + 1, size, k=-1, dtype=np.float32, format="csr")).astype(np.float64)


def row_keys(matrix: sparse.csr_array) -> np.ndarray:
    """For a 0/1 matrix. Equal rows have equal sums of random numbers, and unequal ones all but never."""
    return matrix.astype(np.int64) @ np.random.default_rng(0).integers(2**62, size=matrix.shape[1])
