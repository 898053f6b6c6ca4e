"""Graph databases such as Neo4j export nodes and edges as one table, in which a node's row has no ends."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from gssl.importing.log import ImportLog
from gssl.importing.request import ImportRequest
from gssl.importing.tables import column_names
from gssl.importing.tables.column import TEXT, Column
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.table import Table


def split_off_nodes(table: Table, request: ImportRequest, log: ImportLog) -> tuple[Table, Table | None]:
    """Returns the rows that are edges, and those that are nodes if there are any, each with the columns they fill."""

    def named(given: str | None, pattern: str) -> list[Column]:
        found = [table.column(given)] if given else [c for c in table.columns if is_named(c.name, pattern)]
        return sorted(found, key=lambda column: not column.name.startswith("_"))[:1]  # Neo4j's own before a property

    ends = named(request.source, column_names.SOURCE) + named(request.target, column_names.TARGET)
    keys = named(None, column_names.ID)
    if len(ends) < 2 or not keys:
        return table, None
    is_node = ends[0].is_any_of([""]) & ends[1].is_any_of([""])
    if is_node.sum() < 2 or keys[0].is_any_of([""])[is_node].any():
        return table, None
    edges, nodes = _part(table, ~is_node, "edges"), _part(table, is_node, "nodes")
    log.note("read", len(nodes), f"Rows of {table.name} without a source and a target are its nodes.")
    columns = [_classes_of(column) if column.name == "_labels" else column for column in nodes.columns]
    # Neo4j's label is often only the one kind of all the nodes.
    same = [column.name for column in columns if is_named(column.name, column_names.LABEL) and column.distinct == 1]
    log.leave_out(nodes.name, "column", "the same for every node", same)
    return edges, replace(nodes, columns=[column for column in columns if column.name not in same])


def _part(table: Table, rows: np.ndarray, title: str) -> Table:
    part = table.take(np.flatnonzero(rows))
    columns = [column for column in part.columns if not column.is_any_of([""]).all()]
    return replace(part, name=f"{table.name} ({title})", columns=columns)


def _classes_of(column: Column) -> Column:
    """Rewrites Neo4j's `:Actor:Writer` as `Actor;Writer`. Labels that all nodes share count only where no other is."""
    coded = column.text.dictionary_encode()
    lists = [list(filter(None, text.split(":"))) for text in coded.dictionary.to_pylist()]
    shared = set(lists[0]).intersection(*lists)
    classes = [";".join([label for label in labels if label not in shared] or labels[-1:]) for labels in lists]
    return replace(column, cells=pa.array(classes, TEXT).take(coded.indices))
