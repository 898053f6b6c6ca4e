"""Guesses which columns hold an edge's ends and a node's id, and joins rows by that id."""

from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing import names
from gssl.importing.column import Column, counts_rows, flags, names_of, positions, without_point_zero
from gssl.importing.findings import EXAMPLES, Findings, either, quoted
from gssl.importing.names import is_named
from gssl.importing.table import Table

SAMPLE_ROWS = 100_000
# A second reading is plausible when it fits at least this well, compared with the best.
NEARLY = 0.7


def edge_ends(table: Table, source: str | None, target: str | None, findings: Findings) -> tuple[Column, Column]:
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
    for place, pattern in enumerate((names.SOURCE, names.TARGET)):
        found = [column for column in table.columns if column not in ends and is_named(column.name, pattern)]
        plain = [column for column in found if is_named(column.name, "source|target")] or found
        if not ends[place] and plain:
            ends[place] = plain[0]
            if len(plain) > 1:
                role = ("source", "target")[place]
                options = quoted(names_of(plain), " or ")
                findings.doubt(f"The {role} in {table.name} may be {options}. Choose with --{role}.")
    if not any(given) and not all(ends):  # one name alone says little: `source` may be where an edge was found
        ends = [None, None] if len(table.columns) > 2 else ends
    rest = iter(() if all(ends) else _likely_ends(table, [end for end in ends if end], findings))
    return ends[0] or next(rest), ends[1] or next(rest)


def _likely_ends(table: Table, settled: list[Column], findings: Findings) -> list[Column]:
    """The first columns that are not weights or the like, unless others share far more of their values."""
    free = [column for column in table.columns if column not in settled]
    alike = len(table.columns) == 2 and _is_weight(table.columns[0]) == _is_weight(table.columns[1])
    if alike and not is_named(free[-1].name, f"{names.NOT_AN_END}|class"):
        return free
    likely = [column for column in free if not is_named(column.name, names.NOT_AN_END) and not _is_weight(column)]
    ranked = settled + likely + [column for column in free if column not in likely]
    advice = "Choose with --source and --target."
    first = quoted(names_of(ranked[:2]), " and ")
    if len(settled + likely) < 2:
        findings.doubt(f"In {table.name}, {first} may be an edge's ends, or this is no edge table. {advice}")
    else:
        values = {column: set(column.text[:SAMPLE_ROWS].unique().to_pylist()) for column in (settled + likely)[:6]}
        shared = {
            (a, b): len(values[a] & values[b]) / len(values[a] | values[b])
            for a, b in combinations(values, 2)
            if not settled or a in settled
        }
        best = max(shared, key=shared.__getitem__)
        if shared[best] > 0.2 and shared[ranked[0], ranked[1]] < NEARLY * shared[best]:
            findings.doubt(f"The ends in {table.name} may be {first}, or {quoted(names_of(best), ' and ')}. {advice}")
    return ranked[len(settled) :]


def _is_weight(column: Column) -> bool:
    top = Column(column.name, column.cells[:SAMPLE_ROWS])
    return bool(top.matches(r"^-?[0-9]*[.,][0-9]*[1-9]").any() and top.matches(r"^[-+0-9.,eE]*$").all())


def id_column(table: Table, given: str | None, known: pa.Array, findings: Findings, advice: str = "") -> Column:
    """The column that holds most of the known ids."""
    if given == "":
        raise GsslError(f"{table.name} needs an id column, since rows are joined by id.")
    likely = likely_ids(table, given, known)
    if not likely:
        shown = table.column(given) if given else usual_ids(table)[0]
        if findings.doubts:  # the fault may lie with the reading that the preview tried
            return shown
        raise GsslError(
            f"No node of the graph ({quoted(known[:3])}) is in {table.name}, whose column {shown.name!r} "
            f"holds {quoted(shown.text[:3])}. Rows are joined by id, and ids must match as text."
        )
    best, *others = likely
    found, usual = likely[best], _telling_ids(table)
    merit = found, best in usual
    rivals = [c for c in others if (likely[c], c in usual) >= merit and not c.text.equals(best.text)]
    if rivals:
        titles = names_of([best, *rivals])
        advice = advice or f"Give {either('id', titles[:EXAMPLES])}."
        findings.doubt(f"The id in {table.name} may be {quoted(titles, ' or ')}. {advice}")
    elif not given and 2 * found < min(len(known), len(table)):
        findings.doubt(
            f"Only {found:,} of the ids in column {best.name!r} of {table.name} are in the graph, so it may be "
            f"the id or the files may not belong together. {advice or 'Choose with --id.'}"
        )
    return best


def likely_ids(table: Table, given: str | None, known: pa.Array) -> dict[Column, int]:
    """The columns that hold about as many of the known ids as any does, the likeliest first, with how many."""
    columns = [table.column(given)] if given else [c for c in table.columns if could_be_id(c, table)]
    wanted = without_point_zero(known)
    found = {c: int(np.sum(positions(without_point_zero(c.text.unique()), wanted) >= 0)) for c in columns}
    least = max(NEARLY * max(found.values()), 1)
    likely = [column for column in columns if found[column] >= least]
    # Row numbers fit any graph whose nodes are numbered, so they are the id only when nothing else is.
    others = [column for column in likely if not is_named(column.name, names.ROW_NUMBER)]
    if any(is_named(column.name, names.ID) or not counts_rows(column.text) for column in others):
        likely = others
    usual = _telling_ids(table)
    return {
        column: found[column] for column in sorted(likely, key=lambda column: (column not in usual, -found[column]))
    }


def usual_ids(table: Table) -> list[Column]:
    """The columns with an id's name, or else the first."""
    named = [column for column in table.columns if is_named(column.name, names.ID)]
    return sorted(named, key=lambda column: column.distinct < len(table)) or table.columns[:1]


def _telling_ids(table: Table) -> list[Column]:
    """To stand first says nothing for row numbers, which always do."""
    return [
        column
        for column in usual_ids(table)
        if is_named(column.name, names.ID) or not (is_named(column.name, names.ROW_NUMBER) or counts_rows(column.text))
    ]


def could_be_id(column: Column, table: Table) -> bool:
    if column is table.columns[0] or is_named(column.name, names.ID):
        return True
    return not column.is_fractional and 2 * column.distinct > len(table)


def one_row_each(table: Table, ids: pa.Array, findings: Findings) -> np.ndarray:
    """The places of the rows to keep. An id may recur only with the same cells."""
    first = positions(ids, ids)
    again = np.flatnonzero(first != np.arange(len(ids)))
    for column in table.columns if len(again) else ():
        differs = flags(pc.not_equal(column.text.take(again), column.text.take(first[again])))
        if differs.any() and not is_named(column.name, names.ROW_NUMBER):
            place = again[differs.argmax()]
            raise GsslError(
                f"{table.name}, rows {table.rows[first[place]]} and {table.rows[place]}: the node "
                f"{quoted([ids[place]])} is listed twice, with different values in column {column.name!r}."
            )
    findings.note("merged", len(again), f"Repeated rows of {table.name} count once.", ids.take(again))
    return np.flatnonzero(first == np.arange(len(ids)))


def rows_of(nodes: pa.Array, ids: pa.Array) -> np.ndarray:
    """For each node, its place among a table's ids, or -1."""
    both = without_point_zero(pa.concat_arrays([nodes, ids]))
    return positions(both[: len(nodes)], both[len(nodes) :])
