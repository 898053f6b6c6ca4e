"""This module decides which column of the edge table and the node table has which role."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from gssl.errors import GsslError
from gssl.importing.columns.bipartite import may_be_bipartite, node_types, with_typed_ids
from gssl.importing.columns.endpoints import endpoint_columns, id_column_for_positions
from gssl.importing.columns.features import drawing_columns, guess_feature_columns, holds_text
from gssl.importing.columns.labels import has_label_name, label_column
from gssl.importing.columns.node_ids import ROW_ID, first_row_of_each_id, id_column, with_row_numbers_as_ids
from gssl.importing.columns.split import could_be_split, split_column, with_masks_joined
from gssl.importing.columns.weights import weight_column
from gssl.importing.files import check_limit
from gssl.importing.log import ImportLog
from gssl.importing.request import Columns, ImportRequest
from gssl.importing.tables import column_names
from gssl.importing.tables.column import TEXT, Column, index_in, names_of, with_node_type
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.raw_cells import GraphTables
from gssl.importing.tables.table import Table


@dataclass
class ImportPlan:
    """A plan holds the tables and says which column has which role."""

    edges: Table
    source: Column
    target: Column
    endpoints: pa.DictionaryArray  # all sources, then all targets
    directed: bool | None
    declared: pa.Array  # nodes that the edges' file names, with an edge or without
    weight: Column | None = None
    default_weight: float | None = None  # of an edge without one, where the format says
    kinds: tuple[str, ...] = ()  # of the sources and the targets, if they are two kinds of node
    nodes: Table | None = None
    id: Column | None = None
    label: Column | None = None
    split: Column | None = None
    features: list[Column] = field(default_factory=list)
    texts: list[Column] = field(default_factory=list)  # among the features

    @property
    def columns(self) -> Columns:
        """Returns the name of the column in each role."""
        used = {role: getattr(self, role) for role in ("source", "target", "weight", "id", "label", "split")}
        named = {role: column.name for role, column in used.items() if column}
        return Columns(**named, feature_columns=names_of(self.features), text_columns=names_of(self.texts))

    @property
    def other_columns(self) -> list[Column]:
        """Returns the node table's columns that are not its id, label or split."""
        if not self.nodes:
            return []
        return [column for column in self.nodes.columns if column not in (self.id, self.label, self.split)]


def make_plan(tables: GraphTables, request: ImportRequest, log: ImportLog) -> ImportPlan:
    """Gives each role the column that the request names, or else the likeliest one."""
    edges = tables.edges
    if not len(edges):
        raise GsslError(f"{edges.name} has no edges.")
    source_name, target_name = request.source, request.target
    is_linqs = edges.name.lower().removesuffix(".gz").endswith(".cites") and not edges.named
    if is_linqs and source_name is None and target_name is None:
        source_name, target_name = "2", "1"  # LINQS lists the cited paper first
    source, target = endpoint_columns(edges, source_name, target_name, log)
    # While the endpoints are ambiguous, a preview must not stop at the cells of a wrong column.
    endpoint_ids = [column.text if log.ambiguities else edges.ids(column) for column in (source, target)]

    nodes = tables.nodes
    id_name = tables.id or request.id
    bipartite = request.bipartite
    if bipartite is None and not log.ambiguities:
        bipartite = tables.bipartite or may_be_bipartite(tables, source, target, log)
    declared = pa.array([], TEXT) if tables.declared is None or bipartite else tables.declared
    types = node_types(source, target) if bipartite else ()
    if types:
        endpoint_ids = [with_node_type(node_type, ids) for node_type, ids in zip(types, endpoint_ids, strict=True)]
        log.note("read", 2, "Sources and targets are two kinds of node, and each id starts with its kind.", types)
        if nodes and not log.ambiguities:
            nodes, id_name = with_typed_ids(nodes, id_name, pa.concat_arrays(endpoint_ids).unique(), types, log)

    plan = ImportPlan(
        edges, source, target, pa.concat_arrays(endpoint_ids).dictionary_encode(), tables.directed, declared
    )
    plan.kinds = types
    plan.default_weight = 1 if tables.is_graph_format else None
    if not log.ambiguities:
        plan.weight = weight_column(edges, (source, target), request.weight, log)
    check_limit(edges.name, "nodes", len(plan.endpoints.dictionary))
    if nodes:
        nodes = _choose_id(plan, tables, nodes, id_name, request, log)
        _choose_label_split_and_features(plan, nodes, tables.is_graph_format, request, log)
    elif request.ends == "positions":
        raise GsslError("Positions count the rows of a node table. Add one with --nodes.")
    elif (
        request.label
        or request.split
        or request.feature_columns
        or ((request.id or request.text_columns) and not request.features)
    ):
        raise GsslError("Ids, labels, splits and feature columns come from a node table. Add one with --nodes.")
    return plan


def _choose_id(
    plan: ImportPlan, tables: GraphTables, table: Table, id_name: str | None, request: ImportRequest, log: ImportLog
) -> Table:
    """Puts the node table and its id column into the plan, and returns that table, with one row for each node."""
    check_limit(table.name, "nodes", len(table))
    linked = plan.endpoints.dictionary
    leftmost = table.columns[0]
    if is_named(leftmost.cell(len(table) - 1), column_names.TOTAL) and index_in(leftmost.text[-1:], linked) < 0:
        log.note("ignored", 1, f"The row of totals in {table.name} was skipped.")
        table = table.take(np.arange(len(table) - 1))
    table = with_masks_joined(table, log).with_decimal(request.decimal, log)

    table, id_name = with_row_numbers_as_ids(table, id_name, pa.concat_arrays([linked, plan.declared]).unique(), log)
    if id_name != ROW_ID and (key := id_column_for_positions(tables, table, linked, request, log)):
        ids = key.text.take(Column("", linked).numbers.astype(np.int64))
        plan.endpoints = ids.take(plan.endpoints.indices).dictionary_encode()
        plan.declared = pa.array([], TEXT)
        log.note("read", len(linked), f"The edges' ends are positions in {table.name}, counted from 0.")
    else:
        key = id_column(table, id_name, pa.concat_arrays([linked, plan.declared]).unique(), log)
    if not log.ambiguities:
        kept = first_row_of_each_id(table, table.ids(key), log)
        if len(kept) < len(table):
            table = table.take(kept)
    plan.nodes = table
    plan.id = table.column(key.name)
    return table


def _choose_label_split_and_features(
    plan: ImportPlan, table: Table, is_graph_format: bool, request: ImportRequest, log: ImportLog
) -> None:
    """Puts the columns that the request names into the plan, and guesses the rest: split, label, then features."""
    plan.label = table.column(request.label) if request.label else None
    plan.split = table.column(request.split) if request.split else None
    plan.features = [table.column(name) for name in request.feature_columns or () if name]
    in_table = {column.name.lower() for column in table.columns}  # a text may be in the feature file instead
    texts = [name for name in request.text_columns or () if name.lower() in in_table or not request.features]
    plan.features += [column for column in map(table.column, filter(None, texts)) if column not in plan.features]
    taken = [column for column in (plan.id, plan.label, plan.split, *plan.features) if column]
    for place, column in enumerate(taken):
        if column in taken[:place]:
            raise GsslError(
                f"Column {column.name!r} of {table.name} can be only one of the id, the label, the split and a feature."
            )
    drawn = [column for column in drawing_columns(table, is_graph_format) if column not in taken]
    log.leave_out(table.name, "column", "they say how it was drawn", names_of(drawn))
    ids = taken[0].cells
    copies = [column for column in plan.other_columns if column not in taken and column.cells.equals(ids)]
    log.leave_out(table.name, "column", "a copy of the ids", names_of(copies))
    excluded = {*plan.features, *drawn, *copies}

    def candidates() -> list[Column]:
        return [column for column in plan.other_columns if column not in excluded]

    if request.split is None:
        plan.split = split_column(table, candidates(), log)
    if request.label is None and table.name.lower().removesuffix(".gz").endswith(".content"):
        plan.label = plan.other_columns[-1] if plan.other_columns else None  # LINQS puts the label last
    elif request.label is None:
        possible = [column for column in candidates() if not could_be_split(column)]
        possible = [column for column in possible if has_label_name(column, table) or not holds_text(column, request)]
        plan.label = label_column(table, possible, log)
    # With two kinds of node, the node table and the feature file may each describe one.
    if request.feature_columns is None and (not request.features or plan.kinds):
        chosen = {*plan.features, *guess_feature_columns(table, candidates(), plan.label, request, log)}
        plan.features = [column for column in table.columns if column in chosen]
    else:
        reason = "the feature file takes their place" if request.feature_columns is None else "not chosen as features"
        log.leave_out(table.name, "column", reason, names_of(candidates()))
    plan.texts = [column for column in plan.features if holds_text(column, request)]
