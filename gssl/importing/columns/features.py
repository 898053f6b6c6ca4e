"""This module chooses a table's feature columns and encodes them, and keeps columns as attributes to colour by."""

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from gssl.data.matrices import one_hot
from gssl.errors import GsslError
from gssl.importing.columns.labels import could_be_classes, has_label_name, repeats_classes
from gssl.importing.columns.number_lists import NumberLists
from gssl.importing.columns.split import could_be_split
from gssl.importing.log import ImportLog
from gssl.importing.request import ImportRequest
from gssl.importing.tables import column_names
from gssl.importing.tables.column import ANY_NUMBER, FALSE, TRUE, Column, index_in, names_of, natural_order, to_numpy
from gssl.importing.tables.column_names import DRAWING, is_named
from gssl.importing.tables.table import Table

MOST_CATEGORIES = 100  # in a column that is guessed to be a feature
MOST_CHOSEN_CATEGORIES = 10_000  # in one that the user names
# Columns whose typical sizes lie further apart than this are brought to one scale.
SCALE_RATIO = 10
# On fewer rows, a column may count up or follow the label by chance.
ENOUGH_ROWS = 20
MOST_ATTRIBUTES = 50
LONGEST_ATTRIBUTE = 100  # characters
COORDINATES, RGB = {"x", "y"}, {"r", "g", "b"}
STYLE = {"size", "color", "colour", "shape", "shape_type", "vx", "vy", "fx", "fy"}
COLOUR_CODE = r"^(#[0-9a-fA-F]{6}|#[0-9a-fA-F]{8}|rgba?\(.*\))$"


def guess_feature_columns(table: Table, candidates: list[Column], label: Column | None, log: ImportLog) -> list[Column]:
    """Returns those of the candidates that describe a node without naming it or giving its class away."""
    left_out: dict[str, list[Column]] = {}
    for column in candidates:
        left_out.setdefault(_why_no_feature(table, column, label), []).append(column)
    chosen = left_out.pop("", [])
    for reason, columns in left_out.items():
        log.note("ignored", len(columns), f"Columns of {table.name} {reason} are no features.", names_of(columns))
    return chosen


def _why_no_feature(table: Table, column: Column, label: Column | None) -> str:
    """Returns why a column is no feature, as a clause for the report, or "" if it is one."""
    if np.isnan(column.numbers).all() and column.missing.all():
        return "that are empty"
    if has_label_name(column, table) or could_be_split(column):
        return "that look like a label or a split"
    if column.holds_lists or column.is_fractional:
        return ""
    enough_rows = len(table) >= ENOUGH_ROWS
    counts_up = enough_rows and column.is_numeric and np.ptp(column.numbers) == len(table) - 1
    id_name = is_named(column.name, f"{column_names.ID}|{column_names.ROW_NUMBER}") or column.name.lower().endswith(
        ("_id", " id")
    )
    if (counts_up or id_name) and column.distinct == len(table):
        return "that look like ids"
    if label and enough_rows and repeats_classes(column, label):
        return "that repeat the label"
    if not _is_mostly_numbers(column) and not (could_be_classes(column) and column.distinct <= MOST_CATEGORIES):
        return "that hold free text"
    return ""


def _is_mostly_numbers(column: Column) -> bool:
    """Returns whether most cells are numbers. The rest are then mistakes, and do not make each number a category."""
    return column.is_numeric or 2 * column.matches(ANY_NUMBER).sum() > column.filled


def checked_numbers(table: Table, column: Column, advice: str) -> np.ndarray:
    """Returns a column as numbers with NaN for the missing ones, and refuses any other cell with the advice."""
    if not column.is_numeric:
        table.refuse(column, np.isnan(column.numbers) & ~column.missing, f"is not a number. {advice}")
    table.refuse(column, np.abs(column.numbers) > np.finfo(np.float32).max, f"is too large. {advice}")
    return column.numbers


def encode_features(
    table: Table, columns: list[Column], rows: np.ndarray, request: ImportRequest, log: ImportLog
) -> sparse.csr_array:
    """Returns the columns as a matrix (nodes, features). `rows` has each node's row in the table, or -1.

    Numbers are imputed and perhaps scaled, true and false become 1 and 0, categories become one-hot, and a list in a
    cell gives several features.
    """
    numeric: dict[Column, np.ndarray] = {}
    categorical: dict[Column, sparse.csc_array] = {}
    multi_hot: dict[Column, sparse.csc_array] = {}
    parts = {column: [column] for column in columns}  # a list of values becomes a column for each place
    for column in columns:
        if column.holds_lists:
            lists = NumberLists.of_cells(table, column)
            meaning = lists.meaning(request.feature_lists, log)
            if meaning == "values":
                parts[column] = lists.as_columns()
                numeric |= {part: part.numbers for part in parts[column]}
                count = len(parts[column])
            else:
                multi_hot[column] = (one_hot(rows, len(table)) @ lists.as_positions(log)).tocsc()
                count = multi_hot[column].shape[1]
            log.note("read", count, f"The lists in {column.name!r} of {table.name} give features, as {meaning}.")
        elif _is_mostly_numbers(column):
            numeric[column] = checked_numbers(table, column, "Correct it, or choose others with --feature-columns.")
        elif (column.is_any_of(TRUE + FALSE) | column.missing).all() and not column.missing.all():
            numeric[column] = np.where(column.missing, np.nan, column.is_any_of(TRUE))
        else:
            categorical[column] = _one_hot_categories(table, column, rows)
    sizes = [f"{column.name} ({block.shape[1]})" for column, block in categorical.items()]
    log.note("read", len(numeric), f"Columns of numbers in {table.name} are features.", names_of([*numeric]))
    log.note("read", len(sizes), f"Columns of categories in {table.name} give a feature per value.", sizes)

    blocks = categorical | multi_hot
    blocks |= _impute_and_scale(numeric, rows, request.scale, len(blocks), log)
    gaps = {column.name: column.missing.sum() for column in categorical if column.missing.any()}
    log.note("filled", sum(gaps.values()), "Missing categories became zeros.", gaps)
    in_order = [blocks[part] for column in columns for part in parts[column]]
    return sparse.hstack(in_order, format="csc", dtype=np.float32).tocsr()


def _one_hot_categories(table: Table, column: Column, rows: np.ndarray) -> sparse.csc_array:
    if column.distinct > MOST_CHOSEN_CATEGORIES:
        raise GsslError(f"Column {column.name!r} of {table.name} has too many different texts to be a feature.")
    # Single letters may differ by case on purpose.
    text = pc.utf8_lower(column.text) if column.matches("..").any() else column.text
    categories = text.filter(~column.missing).unique()
    codes = np.append(index_in(text, categories.take(natural_order(categories))), -1)
    return one_hot(codes[rows], len(categories)).tocsc()


def _impute_and_scale(
    numeric: dict[Column, np.ndarray], rows: np.ndarray, scale: bool | None, binary_columns: int, log: ImportLog
) -> dict[Column, sparse.csc_array]:
    """Returns each column as (nodes, 1), with its median for gaps. If `scale` is None, the columns' sizes decide."""
    sizes = {column: _typical_size(values) for column, values in numeric.items()}
    if scale is None:
        all_sizes = [*sizes.values(), *[1.0] * binary_columns]
        scale = bool(max(all_sizes) > SCALE_RATIO * np.quantile(all_sizes, 0.1, method="lower"))
    blocks, gaps, scaled = {}, {}, []
    for column, values in numeric.items():
        absent = np.isnan(values)
        median = np.median(values[~absent]) if absent.any() or rows.min() < 0 else 0
        values = np.append(np.where(absent, median, values), median)[rows]
        if scale and not np.isin(values, (0, 1)).all():
            values = values / sizes[column] if _is_sparse(values) else (values - values.mean()) / (values.std() or 1)
            scaled.append(column.name)
        blocks[column] = sparse.csc_array(values.astype(np.float32)[:, None])
        gaps[column.name] = absent.sum()
    log.note("read", len(scaled), "Columns of numbers were brought to one scale, so none drowns the rest.", scaled)
    filled = (name for name, count in gaps.items() if count)
    log.note("filled", sum(gaps.values()), "Missing numbers became their column's median.", filled)
    return blocks


def _is_sparse(values: np.ndarray) -> bool:
    """Returns whether most values are 0. Such a column is never centred, which would fill it."""
    return bool(2 * np.count_nonzero(values) < len(values))


def _typical_size(values: np.ndarray) -> float:
    """Returns the mean magnitude of the non-zero values. Sparse weights below 1, such as TF-IDF, count as ones."""
    sizes = np.abs(values[np.abs(values) > 0])
    size = float(sizes.mean()) if len(sizes) else 1.0
    return max(size, 1.0) if _is_sparse(values) else size


def read_attributes(
    candidates: list[Column], features: list[Column], rows: np.ndarray, log: ImportLog
) -> dict[str, np.ndarray]:
    """Returns the columns unencoded, with a value for each node. Of a wide table, it keeps only the non-features."""
    if len(candidates) > MOST_ATTRIBUTES:
        used = set(features)
        candidates = [column for column in candidates if column not in used]
        dropped = names_of(candidates[MOST_ATTRIBUTES:])
        log.note("ignored", len(dropped), f"Only {MOST_ATTRIBUTES} columns are kept to colour by.", dropped)
    kept, cut = {}, []
    for column in candidates[:MOST_ATTRIBUTES]:
        # Codes such as 007, and numbers too long for a float, stay text.
        if column.is_numeric and not column.matches(r"^0[0-9]|^-?[0-9]{16,}$").any():
            kept[column.name] = np.append(np.where(np.isinf(column.numbers), np.nan, column.numbers), np.nan)[rows]
        else:
            text = pc.utf8_slice_codeunits(column.text, 0, LONGEST_ATTRIBUTE)
            kept[column.name] = np.append(to_numpy(text), "")[rows]
            if not text.equals(column.text):
                cut.append(column.name)
    log.note("ignored", len(cut), f"Texts to colour by are cut to {LONGEST_ATTRIBUTE} characters.", cut)
    return kept


def drawing_columns(table: Table, is_graph_file: bool) -> list[Column]:
    """Returns the columns that say how a tool drew the graph. They describe no node, and colours give classes away.

    It takes several such names: one alone may be a measurement, and a plain table may be about pixels.
    """
    titles = {column.name.lower() for column in table.columns}
    if is_graph_file:
        is_drawn = titles >= RGB or (titles >= COORDINATES and bool(titles & STYLE))
    else:
        is_drawn = titles >= COORDINATES | RGB | {"size"}
    drawn: set[str] = set()
    if is_drawn:
        drawn = COORDINATES | STYLE | {"z"} | (RGB if titles >= RGB else set())
    return [
        column
        for column in table.columns
        if column.name.lower() in drawn
        or (is_graph_file and "." in column.name and is_named(column.name.partition(".")[0], DRAWING))
        or (is_named(column.name, "(fill)?colou?r|fill") and column.matches(COLOUR_CODE).any())
    ]
