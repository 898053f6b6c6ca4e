"""This module finds a table's column of node ids, and matches rows to nodes by it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing.log import EXAMPLES, ImportLog, option_with_each, quoted
from gssl.importing.tables import column_names
from gssl.importing.tables.column import (
    TEXT,
    Column,
    are_row_numbers,
    index_in,
    names_of,
    to_numpy,
    without_point_zero,
)
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.table import Table

# A second reading is plausible when it fits at least this well, compared with the best.
CLOSE_FIT = 0.7
ROW_ID = "row number"


def id_column(table: Table, given: str | None, known: pa.Array, log: ImportLog, advice: str = "") -> Column:
    """Returns the column named `given`, or else the one that holds most of the `known` ids."""
    if given == "":
        raise GsslError(f"{table.name} needs an id column, since rows are joined by id.")
    likely = likely_id_columns(table, given, known)
    if not likely:
        shown = table.column(given) if given else usual_id_columns(table)[0]
        if log.ambiguities:  # the fault may lie with the reading that the preview tried
            return shown
        raise GsslError(
            f"No node of the graph ({quoted(known[:3])}) is in {table.name}, whose column {shown.name!r} "
            f"holds {quoted(shown.text[:3])}. Rows are joined by id, and ids must match as text."
        )
    best, *others = likely
    found = likely[best]
    usual = _usual_unless_row_numbers(table)
    merit = (found, best in usual)
    rivals = [c for c in others if (likely[c], c in usual) >= merit and not c.text.equals(best.text)]
    if rivals:
        titles = names_of([best, *rivals])
        advice = advice or f"Give {option_with_each('id', titles[:EXAMPLES])}."
        log.ambiguous(f"The id in {table.name} may be {quoted(titles, ' or ')}. {advice}")
    elif not given and 2 * found < min(len(known), len(table)):
        log.ambiguous(
            f"Only {found:,} of the ids in column {best.name!r} of {table.name} are in the graph, so it may be "
            f"the id or the files may not belong together. {advice or 'Choose with --id.'}"
        )
    return best


def with_row_numbers_as_ids(
    table: Table, given: str | None, nodes: pa.Array, log: ImportLog
) -> tuple[Table, str | None]:
    """Adds the id column `ROW_ID` to a table that has none, if its rows can stand for the numbered `nodes` in order.

    It returns the table and the name of its id column, which is still `given` if nothing was added.
    """
    numbers = Column("", nodes)
    if given not in (None, "", ROW_ID) or not numbers.is_whole:
        return table, given
    low, high = int(numbers.numbers.min()), int(numbers.numbers.max())
    places = table.rows - table.rows[0]  # an empty line is a node without values, if the count of nodes says so
    if len(table) == high + (low == 0):
        places = np.arange(len(table))
    count = int(places[-1]) + 1
    start = 1 if low > 0 and high == count else 0
    if low < 0 or high >= count + start or (count > len(table) and high + 1 < count + start):
        return table, given
    if given is None and (2 * len(nodes) < count or any(_holds_ids(column, nodes) for column in table.columns)):
        return table, given
    if given is None and low > start and not table.name.startswith(("node-label", "node-feat")):  # OGB counts from 0
        log.ambiguous(
            f"{table.name} has no ids and no edge has the node 0, so its rows may be the nodes from 0 or from 1. "
            'Add a column of ids, or give --id "" to count from 0.'
        )
    log.note("read", len(table), f"{table.name} has no ids, so its rows are the nodes in order, from node {start}.")
    return replace(table, columns=[Column(ROW_ID, pa.array(places + start).cast(TEXT)), *table.columns]), ROW_ID


def _holds_ids(column: Column, nodes: pa.Array) -> bool:
    """Returns whether a column is named like an id, gives each row a name of its own, or has most of the nodes."""
    if is_named(column.name, column_names.ID):
        return True
    if column.is_fractional or column.holds_lists:
        return False
    are_names = not column.is_numeric and column.distinct == len(column.cells)
    return are_names or bool(2 * np.sum(rows_of(nodes, column.text.unique()) >= 0) > len(nodes))


def likely_id_columns(table: Table, given: str | None, known: pa.Array) -> dict[Column, int]:
    """Returns the columns that hold about as many known ids as any does, the likeliest first, with how many."""
    columns = [table.column(given)] if given else [c for c in table.columns if could_be_id(c, table)]
    wanted = without_point_zero(known)
    found = {c: int(np.sum(index_in(without_point_zero(c.text.unique()), wanted) >= 0)) for c in columns}
    least = max(CLOSE_FIT * max(found.values()), 1)
    likely = [column for column in columns if found[column] >= least]
    # Row numbers fit any graph whose nodes are numbered, so they are the id only when nothing else is.
    others = [column for column in likely if not is_named(column.name, column_names.ROW_NUMBER)]
    if any(is_named(column.name, column_names.ID) or not are_row_numbers(column.text) for column in others):
        likely = others
    usual = _usual_unless_row_numbers(table)
    return {
        column: found[column] for column in sorted(likely, key=lambda column: (column not in usual, -found[column]))
    }


def usual_id_columns(table: Table) -> list[Column]:
    """Returns the columns that are named like an id, or else the first column."""
    named = [column for column in table.columns if is_named(column.name, column_names.ID)]
    return sorted(named, key=lambda column: column.distinct < len(table)) or table.columns[:1]


def _usual_unless_row_numbers(table: Table) -> list[Column]:
    """Returns `usual_ids` without row numbers, which always stand first and so gain nothing by it."""
    return [
        column
        for column in usual_id_columns(table)
        if is_named(column.name, column_names.ID)
        or not (is_named(column.name, column_names.ROW_NUMBER) or are_row_numbers(column.text))
    ]


def could_be_id(column: Column, table: Table) -> bool:
    """Returns whether a column stands first, is named like an id, or has mostly distinct values."""
    if column is table.columns[0] or is_named(column.name, column_names.ID):
        return True
    return not column.is_fractional and 2 * column.distinct > len(table)


def first_row_of_each_id(table: Table, ids: pa.Array, log: ImportLog) -> np.ndarray:
    """Returns the position of each id's first row, and refuses an id that recurs with other cells."""
    first = index_in(ids, ids)
    repeated = np.flatnonzero(first != np.arange(len(ids)))
    for column in table.columns if len(repeated) else []:
        differs = to_numpy(pc.not_equal(column.text.take(repeated), column.text.take(first[repeated])))
        if differs.any() and not is_named(column.name, column_names.ROW_NUMBER):
            place = repeated[differs.argmax()]
            raise GsslError(
                f"{table.name}, rows {table.rows[first[place]]} and {table.rows[place]}: the node "
                f"{quoted([ids[place]])} is listed twice, with different values in column {column.name!r}."
            )
    log.note("merged", len(repeated), f"Repeated rows of {table.name} count once.", ids.take(repeated))
    return np.flatnonzero(first == np.arange(len(ids)))


def rows_of(nodes: pa.Array, ids: pa.Array) -> np.ndarray:
    """Returns each node's position among a table's ids, or -1. Both `1` and `1.0` are the id 1."""
    both = without_point_zero(pa.concat_arrays([nodes, ids]))
    return index_in(both[: len(nodes)], both[len(nodes) :])
