"""This module encodes a table's feature columns as one matrix, on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from gssl.data.matrices import one_hot, scale_columns
from gssl.errors import GsslError
from gssl.importing.columns.features import checked_numbers, holds_text, is_mostly_numbers
from gssl.importing.columns.number_lists import NumberLists
from gssl.importing.columns.texts import tf_idf
from gssl.importing.log import ImportLog
from gssl.importing.request import ImportRequest
from gssl.importing.tables.column import FALSE, TRUE, Column, index_in, names_of, natural_order
from gssl.importing.tables.table import Table

MOST_CHOSEN_CATEGORIES = 10_000  # in a column that the user names
# Columns whose typical sizes lie further apart than this are brought to one scale.
SCALE_RATIO = 10
# Beside a text, a column with more skewness than this is standardised after log(1 + x).
SKEWED = 2
UNSCALED = (0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Block:
    """A block holds the features that one column or one matrix gives."""

    matrix: Any  # sparse (nodes, features)
    names: Sequence[str] = ()  # a plain matrix has none
    text: str = ""  # the column whose words they are
    scaling: tuple[float, float, float] = UNSCALED  # as in `Graph.feature_scaling`


def feature_parts(blocks: list[Block], scale: bool | None, log: ImportLog) -> dict[str, Any]:
    """Returns the arguments of `Graph.build` for the blocks side by side.

    A text's rows have length 1. Unless `scale` is False, all the other features together are divided to match.
    """
    blocks = [block for block in blocks if block.matrix.shape[1]]
    if not blocks:
        return {}
    widths = [block.matrix.shape[1] for block in blocks]
    places = [range(stop - width, stop) for stop, width in zip(np.cumsum(widths).tolist(), widths, strict=True)]
    matrix = sparse.hstack([block.matrix for block in blocks], dtype=np.float32).tocsr()
    scaling = np.repeat([block.scaling for block in blocks], widths, axis=0).T
    is_word = np.repeat([bool(block.text) for block in blocks], widths)
    if is_word.any() and scale is not False:
        length = np.linalg.norm(matrix.data[~is_word[matrix.indices]].astype(np.float64)) / np.sqrt(matrix.shape[0])
        divisors = np.where(is_word, 1, length or 1)
        matrix = scale_columns(matrix, 1 / divisors)
        scaling[2] *= divisors
        log.note("read", np.sum(~is_word), "The features that are no words together weigh as much as one text.")
    named = list(zip(blocks, places, strict=True))
    names = [name for block, place in named for name in block.names or [f"feature {number}" for number in place]]
    texts: dict[str, range] = {}
    for block, place in named:
        if block.text:  # the feature file and the node table may each have a text of this name
            texts[f"{block.text} (2)" if block.text in texts else block.text] = place
    return {
        "features": matrix,
        "feature_names": names if any(block.names for block in blocks) else (),
        "text_columns": texts,
        "feature_scaling": None if (scaling.T == UNSCALED).all() else scaling,
    }


def encode_features(
    table: Table, columns: list[Column], rows: np.ndarray, request: ImportRequest, log: ImportLog
) -> list[Block]:
    """Returns the columns' features in order. `rows` has each node's row in the table, or -1.

    Numbers are imputed and perhaps scaled, true and false become 1 and 0, categories become one-hot, free text becomes
    TF-IDF, and a list in a cell gives several features.
    """
    numeric: dict[Column, np.ndarray] = {}
    categorical: dict[Column, Block] = {}
    others: dict[Column, Block] = {}
    parts = {column: [column] for column in columns}  # a list of values becomes a column for each place
    by_node = one_hot(rows, len(table))
    for column in columns:
        if holds_text(column, request):
            matrix, words = tf_idf(column, table.name, log)
            if not words:
                raise GsslError(f"Column {column.name!r} of {table.name} has no words, so it is no text.")
            others[column] = Block(by_node @ matrix, words, column.name)
        elif column.holds_lists:
            lists = NumberLists.of_cells(table, column)
            meaning = lists.meaning(request.feature_lists, log)
            if meaning == "values":
                parts[column] = lists.as_columns()
                numeric |= {part: part.numbers for part in parts[column]}
                count = len(parts[column])
            else:
                matrix = by_node @ lists.as_positions(log)
                count = matrix.shape[1]
                others[column] = Block(matrix, [f"{column.name}={place}" for place in range(count)])
            log.note("read", count, f"The lists in {column.name!r} of {table.name} give features, as {meaning}.")
        elif is_mostly_numbers(column):
            numeric[column] = checked_numbers(table, column, "Correct it, or choose others with --feature-columns.")
        elif (column.is_any_of(TRUE + FALSE) | column.missing).all() and not column.missing.all():
            numeric[column] = np.where(column.missing, np.nan, column.is_any_of(TRUE))
        else:
            categorical[column] = _one_hot_categories(table, column, rows)
    sizes = [f"{column.name} ({len(block.names)})" for column, block in categorical.items()]
    log.note("read", len(numeric), f"Columns of numbers in {table.name} are features.", names_of([*numeric]))
    log.note("read", len(sizes), f"Columns of categories in {table.name} give a feature per value.", sizes)

    blocks = categorical | others
    has_text = any(block.text for block in others.values())
    scale = request.scale
    if scale is None:
        typical = [*map(_typical_size, numeric.values()), *[1.0] * len(blocks)]
        scale = has_text or bool(max(typical) > SCALE_RATIO * np.quantile(typical, 0.1, method="lower"))
    blocks |= _numeric_blocks(numeric, rows, scale, has_text, log)
    gaps = {column.name: column.missing.sum() for column in categorical if column.missing.any()}
    log.note("filled", sum(gaps.values()), "Missing categories became zeros.", gaps)
    return [blocks[part] for column in columns for part in parts[column]]


def _one_hot_categories(table: Table, column: Column, rows: np.ndarray) -> Block:
    if column.distinct > MOST_CHOSEN_CATEGORIES:
        raise GsslError(f"Column {column.name!r} of {table.name} has too many different texts to be a feature.")
    # Single letters may differ by case on purpose.
    text = pc.utf8_lower(column.text) if column.matches("..").any() else column.text
    categories = text.filter(~column.missing).unique()
    categories = categories.take(natural_order(categories))
    codes = np.append(index_in(text, categories), -1)
    return Block(one_hot(codes[rows], len(categories)), [f"{column.name}={name}" for name in categories.to_pylist()])


def filled_in(values: np.ndarray) -> np.ndarray:
    """Returns a column with its median for NaN, and its largest and smallest number for infinity and its negative."""
    finite = values[np.isfinite(values)]
    if len(finite) in (0, len(values)):
        return np.nan_to_num(values, posinf=0, neginf=0)
    return np.nan_to_num(values, nan=np.median(finite), posinf=finite.max(), neginf=finite.min())


def note_filling(columns: dict[Any, np.ndarray], log: ImportLog) -> None:
    """Reports what `filled_in` does to these columns, which are given by name."""
    for test, text in (
        (np.isnan, "Missing numbers became their column's median."),
        (np.isinf, "Infinite numbers became their column's largest or smallest."),
    ):
        counts = {name: count for name, values in columns.items() if (count := test(values).sum())}
        log.note("filled", sum(counts.values()), text, counts)


def finite_matrix(matrix: Any, log: ImportLog) -> Any:
    """Returns a dense or sparse matrix of features with each column `filled_in`. In a sparse one, NaN becomes 0."""
    values = matrix.data if sparse.issparse(matrix) else matrix
    if values.dtype.kind != "f" or np.isfinite(values).all():
        return matrix
    if sparse.issparse(matrix):
        log.note("filled", np.sum(~np.isfinite(values)), "Missing and infinite numbers of a sparse matrix became 0.")
        matrix.data = np.nan_to_num(values, posinf=0, neginf=0)
        return matrix
    note_filling({f"column {place}": column for place, column in enumerate(matrix.T)}, log)
    return np.apply_along_axis(filled_in, 0, matrix)


def _numeric_blocks(
    numeric: dict[Column, np.ndarray], rows: np.ndarray, scale: bool, has_text: bool, log: ImportLog
) -> dict[Column, Block]:
    """Returns a block for each column, filled in and perhaps scaled."""
    note_filling({column.name: values for column, values in numeric.items()}, log)
    absent = [np.nan] if rows.min() < 0 else []
    blocks = {}
    for column, given in numeric.items():
        values = filled_in(np.append(given, absent))[rows]
        logged, offset, divisor = UNSCALED
        if scale and not np.isin(values, (0, 1)).all():
            if _is_sparse(values):
                divisor = _typical_size(given)
            else:
                logged = has_text and values.min() >= 0 and _is_skewed(values)
                values = np.log1p(values) if logged else values
                offset, divisor = values.mean(), values.std() or 1
        matrix = sparse.csc_array(((values - offset) / divisor).astype(np.float32)[:, None])
        blocks[column] = Block(matrix, [column.name], scaling=(float(logged), offset, divisor))
    scaled = [column.name for column, block in blocks.items() if block.scaling != UNSCALED]
    log.note("read", len(scaled), "Columns of numbers were brought to one scale, so none drowns the rest.", scaled)
    skewed = [column.name for column, block in blocks.items() if block.scaling[0]]
    log.note("read", len(skewed), "Columns of numbers with a heavy tail enter by their logarithm.", skewed)
    return blocks


def _is_skewed(values: np.ndarray) -> bool:
    return bool(np.mean((values - values.mean()) ** 3) > SKEWED * values.std() ** 3 > 0)


def _is_sparse(values: np.ndarray) -> bool:
    """Returns whether most values are 0. Such a column is never centred, which would fill it."""
    return bool(2 * np.count_nonzero(values) < len(values))


def _typical_size(values: np.ndarray) -> float:
    """Returns the mean magnitude of the non-zero values. Sparse weights below 1, such as TF-IDF, count as ones."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    size = float(sizes.mean()) if len(sizes) else 1.0
    return max(size, 1.0) if _is_sparse(values) else size
