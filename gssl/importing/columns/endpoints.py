"""This module finds an edge table's source and target columns, and whether they hold ids or positions."""

from itertools import combinations

import pyarrow as pa

from gssl.errors import GsslError
from gssl.importing.columns.node_ids import CLOSE_FIT, likely_id_columns, rows_of, usual_id_columns
from gssl.importing.log import ImportLog, quoted
from gssl.importing.request import ImportRequest
from gssl.importing.tables import column_names
from gssl.importing.tables.column import Column, index_in, names_of
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.raw_cells import GraphTables
from gssl.importing.tables.table import Table

SAMPLE_ROWS = 100_000


def endpoint_columns(table: Table, source: str | None, target: str | None, log: ImportLog) -> tuple[Column, Column]:
    """Returns the source and target columns: those given, else those named so, else the likeliest by their values."""
    if len(table.columns) < 2:
        raise GsslError(
            f"{table.name}, row {table.rows[0]}: {quoted(table.row(0))} is one cell, and an edge needs two. "
            "Separate them by commas, semicolons, tabs or spaces, or give --separator."
        )
    if source == "" or target == "":
        raise GsslError("An edge table needs both a source and a target column.")
    given = [table.column(name) if name else None for name in (source, target)]
    if given[0] and given[0] is given[1]:
        raise GsslError(f"The source and the target are both the column {given[0].name!r} of {table.name}.")
    ends = list(given)
    for place, pattern in enumerate((column_names.SOURCE, column_names.TARGET)):
        found = [column for column in table.columns if column not in ends and is_named(column.name, pattern)]
        plain = [column for column in found if is_named(column.name, "source|target")] or found
        if not ends[place] and plain:
            ends[place] = plain[0]
            if len(plain) > 1:
                role = ("source", "target")[place]
                options = quoted(names_of(plain), " or ")
                log.ambiguous(f"The {role} in {table.name} may be {options}. Choose with --{role}.")
    # One name alone says little: `source` may be where an edge was found.
    if not any(given) and not all(ends) and len(table.columns) > 2:
        ends = [None, None]
    settled = [end for end in ends if end]
    guesses = _likely_endpoints(table, settled, log) if len(settled) < 2 else []
    first, second = (end or guesses.pop(0) for end in ends)
    return first, second


def _likely_endpoints(table: Table, settled: list[Column], log: ImportLog) -> list[Column]:
    """Ranks the other columns as endpoints: in order, weights last. If others share far more values, it asks."""
    candidates = [column for column in table.columns if column not in settled]
    alike = len(table.columns) == 2 and _is_weight(table.columns[0]) == _is_weight(table.columns[1])
    if alike and not is_named(candidates[-1].name, f"{column_names.NOT_AN_END}|class"):
        return candidates
    likely = [
        column for column in candidates if not is_named(column.name, column_names.NOT_AN_END) and not _is_weight(column)
    ]
    ranked = settled + likely + [column for column in candidates if column not in likely]
    advice = "Choose with --source and --target."
    first = quoted(names_of(ranked[:2]), " and ")
    if len(settled + likely) < 2:
        log.ambiguous(f"In {table.name}, {first} may be an edge's ends, or this is no edge table. {advice}")
    else:
        values = {column: set(column.text[:SAMPLE_ROWS].unique().to_pylist()) for column in (settled + likely)[:6]}
        shared = {  # the Jaccard index of two columns' values
            (a, b): len(values[a] & values[b]) / len(values[a] | values[b])
            for a, b in combinations(values, 2)
            if not settled or a in settled
        }
        best = max(shared, key=shared.__getitem__)
        if shared[best] > 0.2 and shared[ranked[0], ranked[1]] < CLOSE_FIT * shared[best]:
            log.ambiguous(f"The ends in {table.name} may be {first}, or {quoted(names_of(best), ' and ')}. {advice}")
    return ranked[len(settled) :]


def _is_weight(column: Column) -> bool:
    top = Column(column.name, column.cells[:SAMPLE_ROWS])
    return bool(top.matches(r"^-?[0-9]*[.,][0-9]*[1-9]").any() and top.matches(r"^[-+0-9.,eE]*$").all())


def id_column_for_positions(
    tables: GraphTables, table: Table, linked: pa.Array, request: ImportRequest, log: ImportLog
) -> Column | None:
    """Returns the node table's id column if the endpoints count its rows from 0, and None if they are ids."""
    if request.ends == "ids" or tables.id:
        return None
    ends = Column("", linked)
    if not (ends.is_whole and ends.numbers.min() >= 0 and ends.numbers.max() < len(table)):
        if request.ends:
            raise GsslError(f"The ends in {tables.edges.name} are not all positions from 0 to {len(table) - 1}.")
        return None
    usual = table.column(request.id) if request.id else usual_id_columns(table)[0]
    if request.ends:
        return usual
    if index_in(linked, usual.text).min() >= 0 and is_named(usual.name, column_names.ID):
        return None
    likely = list(likely_id_columns(table, request.id, linked))
    absent = linked.filter(rows_of(linked, likely[0].text) < 0) if likely else linked
    if not len(absent):
        return None
    if likely or not tables.is_graph_format:
        log.ambiguous(
            f"{table.name} has no id {absent[0].as_py()!r}, so the ends in {tables.edges.name} may be ids, some of "
            "unlisted nodes, or positions among its nodes, counted from 0. Give --ends ids or --ends positions."
        )
    return usual
