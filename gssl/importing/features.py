"""A table's columns as a feature matrix, and as attributes to colour by."""

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from gssl.data.matrices import one_hot
from gssl.errors import GsslError
from gssl.importing import names
from gssl.importing.column import ANY_NUMBER, FALSE, TRUE, Column, flags, names_of, natural_order, positions
from gssl.importing.findings import Findings
from gssl.importing.labels import could_be_classes, could_be_split, has_label_name, repeats_classes
from gssl.importing.lists import Lists
from gssl.importing.names import is_named
from gssl.importing.request import ImportRequest
from gssl.importing.table import Table

MOST_CATEGORIES, MOST_CHOSEN_CATEGORIES = 100, 10_000
# Columns whose typical sizes lie further apart than this are brought to one scale.
SCALE_RATIO = 10
# On fewer rows, a column may count up or follow the label by chance.
TELLING_ROWS = 20
MOST_ATTRIBUTES, LONGEST_ATTRIBUTE = 50, 100


def feature_columns(table: Table, free: list[Column], label: Column | None, findings: Findings) -> list[Column]:
    """The columns that describe a node without naming it or giving its class away."""
    left_out: dict[str, list[Column]] = {}
    for column in free:
        left_out.setdefault(_objection(table, column, label), []).append(column)
    chosen = left_out.pop("", [])
    for reason, columns in left_out.items():
        findings.note("ignored", len(columns), f"Columns of {table.name} {reason} are no features.", names_of(columns))
    return chosen


def _objection(table: Table, column: Column, label: Column | None) -> str:
    if np.isnan(column.numbers).all() and column.missing.all():
        return "that are empty"
    if has_label_name(column, table) or could_be_split(column):
        return "that look like a label or a split"
    if column.holds_lists or column.is_fractional:
        return ""
    telling = len(table) >= TELLING_ROWS
    counts_up = telling and column.is_numeric and np.ptp(column.numbers) == len(table) - 1
    id_name = is_named(column.name, f"{names.ID}|{names.ROW_NUMBER}") or column.name.lower().endswith(("_id", " id"))
    if (counts_up or id_name) and column.distinct == len(table):
        return "that look like ids"
    if label and telling and repeats_classes(column, label):
        return "that repeat the label"
    if not _is_numbers(column) and not (could_be_classes(column) and column.distinct <= MOST_CATEGORIES):
        return "that hold free text"
    return ""


def _is_numbers(column: Column) -> bool:
    """A few other cells are mistakes, and do not make each number a category."""
    return column.is_numeric or 2 * column.matches(ANY_NUMBER).sum() > column.filled


def checked_numbers(table: Table, column: Column, advice: str) -> np.ndarray:
    """With NaN for the missing ones."""
    if not column.is_numeric:
        table.refuse(column, np.isnan(column.numbers) & ~column.missing, f"is not a number. {advice}")
    table.refuse(column, np.abs(column.numbers) > np.finfo(np.float32).max, f"is too large. {advice}")
    return column.numbers


def encode(
    table: Table, columns: list[Column], rows: np.ndarray, request: ImportRequest, findings: Findings
) -> sparse.csr_array:
    """A row for each node, from the table's row that `rows` names for it; -1 where it has none."""
    numeric: dict[Column, np.ndarray] = {}
    categories, listed, scale = {}, {}, request.scale
    parts = {column: [column] for column in columns}
    for column in columns:
        if column.holds_lists:
            lists = Lists.of_cells(table, column)
            meaning = lists.meaning(request.feature_lists, findings)
            if meaning == "values":
                parts[column] = lists.as_columns()
                numeric |= {part: part.numbers for part in parts[column]}
            else:
                listed[column] = (one_hot(rows, len(table)) @ lists.as_positions(findings)).tocsc()
            width = listed[column].shape[1] if column in listed else len(parts[column])
            findings.note("read", width, f"The lists in {column.name!r} of {table.name} give features, as {meaning}.")
        elif _is_numbers(column):
            numeric[column] = checked_numbers(table, column, "Correct it, or choose others with --feature-columns.")
        elif (column.among(TRUE + FALSE) | column.missing).all() and not column.missing.all():
            numeric[column] = np.where(column.missing, np.nan, column.among(TRUE))
        elif column.distinct > MOST_CHOSEN_CATEGORIES:
            raise GsslError(f"Column {column.name!r} of {table.name} has too many different texts to be a feature.")
        else:
            text = pc.utf8_lower(column.text) if column.matches("..").any() else column.text
            values = text.filter(~column.missing).unique()
            codes = np.append(positions(text, values.take(natural_order(values))), -1)
            categories[column] = one_hot(codes[rows], len(values)).tocsc()
    sizes = {column: _typical_size(values) for column, values in numeric.items()}
    if scale is None:
        every = [*sizes.values(), *[1.0] * len(categories | listed)]
        scale = bool(max(every) > SCALE_RATIO * np.quantile(every, 0.1, method="lower"))
    blocks, gaps, scaled = categories | listed, {}, []
    for column, values in numeric.items():
        absent = np.isnan(values)
        middle = np.median(values[~absent]) if absent.any() or rows.min() < 0 else 0
        values = np.append(np.where(absent, middle, values), middle)[rows]
        if scale and not np.isin(values, (0, 1)).all():
            values = values / sizes[column] if _is_sparse(values) else (values - values.mean()) / (values.std() or 1)
            scaled.append(column.name)
        blocks[column] = sparse.csc_array(values.astype(np.float32)[:, None])
        gaps[column.name] = absent.sum()
    widths = [f"{column.name} ({block.shape[1]})" for column, block in categories.items()]
    findings.note("read", len(numeric), f"Columns of numbers in {table.name} are features.", names_of([*numeric]))
    findings.note("read", len(widths), f"Columns of categories in {table.name} give a feature per value.", widths)
    findings.note("read", len(scaled), "Columns of numbers were brought to one scale, so none drowns the rest.", scaled)
    filled = (name for name, count in gaps.items() if count)
    findings.note("filled", sum(gaps.values()), "Missing numbers became their column's median.", filled)
    unknown = {column.name: column.missing.sum() for column in categories if column.missing.any()}
    findings.note("filled", sum(unknown.values()), "Missing categories became zeros.", unknown)
    return sparse.hstack(
        [blocks[part] for column in columns for part in parts[column]], format="csc", dtype=np.float32
    ).tocsr()


def _is_sparse(values: np.ndarray) -> bool:
    """Such a column is never centred, which would fill it."""
    return bool(2 * np.count_nonzero(values) < len(values))


def _typical_size(values: np.ndarray) -> float:
    """Of the values that are not zero. Sparse weights below 1, such as TF-IDF, count like ones."""
    sizes = np.abs(values[np.abs(values) > 0])
    size = float(sizes.mean()) if len(sizes) else 1.0
    return max(size, 1.0) if _is_sparse(values) else size


def attributes(
    free: list[Column], features: list[Column], rows: np.ndarray, findings: Findings
) -> dict[str, np.ndarray]:
    """The columns as they were. Of a wide table, only those that are no features."""
    if len(free) > MOST_ATTRIBUTES:
        used = set(features)
        free = [column for column in free if column not in used]
        dropped = names_of(free[MOST_ATTRIBUTES:])
        findings.note("ignored", len(dropped), f"Only {MOST_ATTRIBUTES} columns are kept to colour by.", dropped)
    kept, cut = {}, []
    for column in free[:MOST_ATTRIBUTES]:
        # Codes such as 007, and numbers too long for a float, stay text.
        if column.is_numeric and not column.matches(r"^0[0-9]|^-?[0-9]{16,}$").any():
            kept[column.name] = np.append(np.where(np.isinf(column.numbers), np.nan, column.numbers), np.nan)[rows]
        else:
            text = pc.utf8_slice_codeunits(column.text, 0, LONGEST_ATTRIBUTE)
            kept[column.name] = np.append(flags(text), "")[rows]
            cut += [] if text.equals(column.text) else [column.name]
    findings.note("ignored", len(cut), f"Texts to colour by are cut to {LONGEST_ATTRIBUTE} characters.", cut)
    return kept
