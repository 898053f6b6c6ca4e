"""These are the importer's entry points: a graph from files, its preview, and a graph from data frames."""

from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.importing.build import build_graph, file_features, join_by_id, make_report, read_weights
from gssl.importing.columns.features import is_mostly_numbers
from gssl.importing.columns.labels import could_be_classes, read_labels
from gssl.importing.columns.node_ids import could_be_id
from gssl.importing.columns.number_lists import NumberLists
from gssl.importing.columns.split import could_be_split
from gssl.importing.columns.weights import could_be_weight
from gssl.importing.file_roles import with_files_of_folder
from gssl.importing.files import File, reading_as
from gssl.importing.formats.arrays import array_roles, graph_of_arrays, holds_arrays, open_arrays
from gssl.importing.formats.opening import open_tables
from gssl.importing.layouts.detect import read_layout
from gssl.importing.log import ImportLog, options_as_arguments, shortened
from gssl.importing.plan import make_plan
from gssl.importing.request import ImportRequest, Preview, Report, TablePreview
from gssl.importing.tables import column_names
from gssl.importing.tables.column import names_of
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.raw_cells import TableCells
from gssl.importing.tables.table import Table

PREVIEW_ROWS, PREVIEW_COLUMNS = 8, 40


def read_graph(request: ImportRequest, name: str) -> tuple[Graph, Report]:
    """Returns the graph in the request's files and a report. An ambiguous or faulty file raises `GsslError`."""
    log = ImportLog()
    request = with_files_of_folder(request, log)
    file = File(Path(request.file))
    if holds_arrays(file):
        arrays = open_arrays(file, request, log)
        used = array_roles(arrays, request, log)
        graph = graph_of_arrays(arrays, used, request, name, log)
        return graph, make_report(graph, arrays.edges, used, file.name, log)
    tables = open_tables(request, log)
    plan = make_plan(tables, request, log)
    return build_graph(plan, request, name, log)


def preview(request: ImportRequest) -> Preview:
    """Returns the files' first rows, the guessed columns and the ambiguities. Cells are checked only to guess."""
    log = ImportLog(strict=False)
    try:
        is_arrays = holds_arrays(File(Path(request.file)))
        found = _preview_arrays(request, log) if is_arrays else _preview_tables(request, log)
    except GsslError:
        if not log.ambiguities:  # otherwise the fault may lie with the reading that was tried
            raise
        found = Preview()
    return found.model_copy(update={"ambiguities": tuple(log.ambiguities)})


def _preview_arrays(request: ImportRequest, log: ImportLog) -> Preview:
    arrays = open_arrays(File(Path(request.file)), request, log)
    used = array_roles(arrays, request, log)
    if not log.ambiguities:
        graph_of_arrays(arrays, used, request, "preview", log)
    ends = Table.of(arrays.name, zip(("source", "target"), arrays.edges[:, :PREVIEW_ROWS], strict=True), 0)
    per_node = tuple(key for key in arrays.others if key not in (*arrays.weights, *arrays.matrices))
    choices = dict.fromkeys(("label", "feature_columns"), per_node)
    if arrays.weights:
        choices["weight"] = tuple(arrays.weights)
    if len(arrays.matrices) > 1:
        choices["source"] = tuple(arrays.matrices)
    return Preview(**used.model_dump(), tables=(_table_preview("edges", ends, arrays.edges.shape[1]),), choices=choices)


def _preview_tables(request: ImportRequest, log: ImportLog) -> Preview:
    tables = open_tables(request, log)
    raw = tables.raw
    if raw and log.ambiguities:  # show the file as it is, since no reading is chosen yet
        cells = zip_longest(*(row[:PREVIEW_COLUMNS] for row in raw.top[:PREVIEW_ROWS]))
        return Preview(tables=(_table_preview("edges", Table.of(raw.name, enumerate(cells, 1), 0), len(raw.rows)),))
    plan = make_plan(tables, request, log)
    previews = [_table_preview("edges", plan.edges, len(plan.edges))]
    choices = dict.fromkeys(("source", "target"), names_of(plan.edges.columns)) if not raw else {}
    numeric = [c for c in plan.edges.columns if c not in (plan.source, plan.target) and could_be_weight(c)]
    if numeric:
        choices["weight"] = names_of(numeric)
    if plan.nodes:
        previews.append(_table_preview("nodes", plan.nodes, len(plan.nodes)))
        columns = plan.nodes.columns
        choices |= {
            "id": names_of([c for c in columns if c is plan.id or could_be_id(c, plan.nodes)]),
            "label": names_of([c for c in columns if c is plan.label or could_be_classes(c)]),
            "split": names_of([c for c in columns if c is plan.split or could_be_split(c)]),
            "feature_columns": names_of(plan.other_columns),
            "text_columns": names_of([c for c in plan.other_columns if c in plan.texts or not is_mostly_numbers(c)]),
        }
    try:  # these steps have ambiguities of their own
        read_weights(plan, request, log)
        if request.features:
            ids, _ = join_by_id(plan, log)
            _, table = file_features(plan, ids, request, log)
            if table:
                previews.append(_table_preview("features", table, len(table)))
        if plan.nodes and plan.label:
            read_labels(plan.nodes, plan.label, request, log)
        for column in plan.features:
            if plan.nodes and column.holds_lists:
                NumberLists.of_cells(plan.nodes, column).meaning(request.feature_lists, log)
    except GsslError:
        if not log.ambiguities:
            raise
    return Preview(**plan.columns.model_dump(), tables=tuple(previews), choices=choices)


def _table_preview(role: Literal["edges", "nodes", "features"], table: Table, count: int) -> TablePreview:
    columns = table.columns[:PREVIEW_COLUMNS]
    rows = tuple(tuple(shortened(column.cell(row)) for column in columns) for row in range(min(count, PREVIEW_ROWS)))
    return TablePreview(role=role, file=table.name, columns=names_of(columns), rows=rows, row_count=count)


def graph_of_frames(edges: Any, nodes: Any, name: str, **options: Any) -> Graph:
    """Returns the graph in two data frames, for `Graph.from_pandas`. `options` are fields of `ImportRequest`."""
    if not isinstance(edges, pd.DataFrame) or not isinstance(nodes, pd.DataFrame | None):
        raise GsslError("The edges, and the nodes if there are any, must each be a pandas DataFrame.")
    for role in ("source", "target", "weight", "id", "label", "split"):
        options[role] = None if options.get(role) is None else str(options[role])
    for role in ("feature_columns", "text_columns"):
        if (chosen := options.get(role)) is not None:
            options[role] = tuple(map(str, [chosen] if isinstance(chosen, str) else chosen))
    request = ImportRequest.of(file="", **options)
    log = ImportLog()
    with options_as_arguments(), reading_as("the data frames", "tables"):
        is_matrix = edges.shape[0] == edges.shape[1] and edges.index.isin(edges.columns).all()
        if any(edges.index.names) or (is_matrix and not edges.index.equals(edges.columns)):
            edges = edges.reset_index(allow_duplicates=True)
        # A default index beside an id column only counts rows.
        if nodes is not None and (
            any(nodes.index.names) or not any(is_named(str(title), column_names.ID) for title in nodes)
        ):
            nodes = nodes.reset_index(allow_duplicates=True)
        tables = read_layout(TableCells(Table.of_frame("the edge frame", edges)), request, log)
        tables = tables._replace(nodes=None if nodes is None else Table.of_frame("the node frame", nodes))
        plan = make_plan(tables, request, log)
        graph, _ = build_graph(plan, request, name, log)
    return graph
