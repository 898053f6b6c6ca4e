"""In a bipartite graph, sources and targets are two node types, each with ids of its own."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing.columns.node_ids import id_column, likely_id_columns, rows_of
from gssl.importing.log import ImportLog
from gssl.importing.tables import column_names
from gssl.importing.tables.column import Column, index_in, with_node_type, without_point_zero
from gssl.importing.tables.column_names import has_word, is_named, words_in
from gssl.importing.tables.raw_cells import GraphTables
from gssl.importing.tables.table import Table

ITEM = r"item|product|movie|book|song|track|article|business|course"


def may_be_bipartite(tables: GraphTables, source: Column, target: Column, log: ImportLog) -> bool:
    """Returns whether columns such as `user` and `item` may each number their own nodes, which is an ambiguity."""
    first, second = _words_of_ends(source, target)
    if not first or not second or tables.is_graph_format:
        return False
    if any(a.startswith(b[:4]) or b.startswith(a[:4]) for a in first for b in second):  # caller and callee
        return False
    sources, targets = (without_point_zero(column.text.unique()) for column in (source, target))
    shared = sources.filter(index_in(sources, targets) >= 0)
    if not len(shared) or not (Column("", shared).is_whole or has_word(target.name, ITEM)):
        return False
    if tables.nodes:
        ends = pa.concat_arrays([sources, targets])
        key = next(iter(likely_id_columns(tables.nodes, None, ends.unique())), None)
        is_one_list = key and _words(key.name) not in (first, second) and key.distinct == len(tables.nodes)
        if key and is_one_list and rows_of(ends, key.text).min() >= 0:
            return False  # one node table lists both sides, each id once
    log.ambiguous(
        f"In {tables.edges.name}, {source.name!r} {shared[0]} and {target.name!r} {shared[0]} may be two kinds of "
        "node or one node. Give --bipartite or --no-bipartite."
    )
    return True


def node_types(source: Column, target: Column) -> tuple[str, str]:
    """Returns the names of the two node types, which go before the ids of each side."""
    first, second = map(" ".join, _words_of_ends(source, target))
    return (first, second) if first and second and first != second else ("source", "target")


def with_typed_ids(
    table: Table, given: str | None, typed_ids: pa.Array, kinds: tuple[str, ...], log: ImportLog
) -> tuple[Table, str]:
    """Prefixes each id of a table with its node type, and returns the table with its id column's name.

    A column may give each row's type. Otherwise the table is about one of the `kinds`.
    """
    if likely := likely_id_columns(table, given, typed_ids):  # its ids have their prefix already
        return table, next(iter(likely)).name
    sides = {
        kind: pc.utf8_slice_codeunits(typed_ids.filter(pc.starts_with(typed_ids, f"{kind}:")), len(kind) + 1)
        for kind in kinds
    }
    key = id_column(table, given, pa.concat_arrays([*sides.values()]).unique(), log)

    def with_ids(ids: pa.Array, dropped: Column | None = None) -> tuple[Table, str]:
        columns = [Column(key.name, ids) if column is key else column for column in table.columns]
        return replace(table, columns=[column for column in columns if column is not dropped]), key.name

    for column in table.columns:
        is_first, is_second = (column.is_any_of([kind, f"{kind}s", kind.removesuffix("s")]) for kind in kinds)
        if (is_first | is_second).all():
            log.note("read", len(table), f"Column {column.name!r} of {table.name} gives each node's kind.")
            return with_ids(pc.if_else(is_first, *(with_node_type(kind, table.ids(key)) for kind in kinds)), column)

    def fit(kind: str) -> tuple[bool, bool, float]:
        """Scores a node type by the id column's name, by the file's, and then by the Jaccard index of the ids."""
        shared = np.sum(rows_of(sides[kind], key.text) >= 0)
        in_title = has_word(table.name, f"{kind}s?")
        return " ".join(_words(key.name)) == kind, in_title, shared / (len(sides[kind]) + len(table) - shared)

    kind, other = sorted(sides, key=fit, reverse=True)
    if fit(kind) == fit(other):
        raise GsslError(f"The ids in {table.name} fit both kinds of node. Name their column {kind!r} or {other!r}.")
    log.note("read", len(table), f"The rows of {table.name} are about the nodes of the kind {kind!r}.")
    return with_ids(with_node_type(kind, table.ids(key)))


def _words_of_ends(source: Column, target: Column) -> tuple[list[str], list[str]]:
    """Returns the words of both names. Single letters count only in `u` and `i`, which recommender datasets use."""
    if is_named(source.name, "u(id)?") and is_named(target.name, "i(id)?"):
        return ["user"], ["item"]
    return _words(source.name), _words(target.name)


def _words(name: str) -> list[str]:
    """Returns the words of a name that say what the column holds: `movie` for `movieId` and `target_movie`."""
    words = words_in(name)
    return [
        word for word in words if len(word) > 2 and not is_named(word, f"{column_names.ID_WORD}|{column_names.ROLE}")
    ]
