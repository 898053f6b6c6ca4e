"""This module chooses a table's feature columns, and keeps columns as attributes to colour by."""

import numpy as np
import pyarrow.compute as pc

from gssl.importing.columns.labels import could_be_classes, has_label_name, repeats_classes
from gssl.importing.columns.split import could_be_split
from gssl.importing.columns.texts import is_free_text
from gssl.importing.log import ImportLog
from gssl.importing.request import ImportRequest
from gssl.importing.tables import column_names
from gssl.importing.tables.column import ANY_NUMBER, Column, names_of, to_numpy
from gssl.importing.tables.column_names import DRAWING, is_named
from gssl.importing.tables.table import Table

MOST_CATEGORIES = 100  # in a column that is guessed to be a feature
# On fewer rows, a column may count up or follow the label by chance.
ENOUGH_ROWS = 20
MOST_ATTRIBUTES = 50
LONGEST_ATTRIBUTE = 100  # characters
COORDINATES, RGB = {"x", "y"}, {"r", "g", "b"}
STYLE = {"size", "color", "colour", "shape", "shape_type", "vx", "vy", "fx", "fy"}
COLOUR_CODE = r"^(#[0-9a-fA-F]{6}|#[0-9a-fA-F]{8}|rgba?\(.*\))$"


def guess_feature_columns(
    table: Table, candidates: list[Column], label: Column | None, request: ImportRequest, log: ImportLog
) -> list[Column]:
    """Returns those of the candidates that describe a node without naming it or giving its class away."""
    reasons = {column: _why_no_feature(table, column, label, request) for column in candidates}
    log.leave_out_each(table.name, "column", {column.name: reason for column, reason in reasons.items() if reason})
    return [column for column in candidates if not reasons[column]]


def holds_text(column: Column, request: ImportRequest) -> bool:
    """Returns whether a column is one of the request's texts or, if that names none, seems to be free text."""
    if request.text_columns is None:
        return is_free_text(column)
    return column.name.lower() in map(str.lower, request.text_columns)


def _why_no_feature(table: Table, column: Column, label: Column | None, request: ImportRequest) -> str:
    """Returns in a few words why a column is no feature, or "" if it is one."""
    if request.text_columns and holds_text(column, request):
        return ""
    if np.isnan(column.numbers).all() and column.missing.all():
        return "empty"
    if has_label_name(column, table) or could_be_split(column):
        return "like a label or a split"
    if column.holds_lists or column.is_fractional:
        return ""
    enough_rows = len(table) >= ENOUGH_ROWS
    counts_up = enough_rows and column.is_numeric and np.ptp(column.numbers) == len(table) - 1
    id_name = is_named(column.name, f"{column_names.ID}|{column_names.ROW_NUMBER}") or column.name.lower().endswith(
        ("_id", " id")
    )
    if (counts_up or id_name) and column.distinct == len(table):
        return "ids or names"
    if label and enough_rows and repeats_classes(column, label):
        return "a copy of the label"
    if is_mostly_numbers(column) or holds_text(column, request):
        return ""
    if is_free_text(column):
        return "free text that was not chosen"
    if not could_be_classes(column):
        return "ids, names or dates"
    return "" if column.distinct <= MOST_CATEGORIES else f"over {MOST_CATEGORIES} categories"


def is_mostly_numbers(column: Column) -> bool:
    """Returns whether most cells are numbers. The rest are then mistakes, and do not make each number a category."""
    return column.is_numeric or 2 * column.matches(ANY_NUMBER).sum() > column.filled


def checked_numbers(table: Table, column: Column, advice: str) -> np.ndarray:
    """Returns a column as numbers with NaN for the missing ones, and refuses any other cell with the advice."""
    if not column.is_numeric:
        table.refuse(column, np.isnan(column.numbers) & ~column.missing, f"is not a number. {advice}")
    too_large = np.isfinite(column.numbers) & (np.abs(column.numbers) > np.finfo(np.float32).max)
    table.refuse(column, too_large, f"is too large. {advice}")
    return column.numbers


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
