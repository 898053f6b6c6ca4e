"""The ways in: a preview, a graph from files, and a graph from data frames. All make the same guesses."""

from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.importing import labels, names, roles
from gssl.importing.arrays import array_roles, graph_of_arrays, open_arrays
from gssl.importing.assembly import assemble, file_features, join, make_plan, report
from gssl.importing.column import names_of
from gssl.importing.files import File, refusing
from gssl.importing.findings import Findings, options_as_arguments, shortened
from gssl.importing.grid import TableGrid
from gssl.importing.layouts import read_layout
from gssl.importing.lists import Lists
from gssl.importing.request import ImportRequest, Preview, Report, TablePreview
from gssl.importing.sources import open_network, sort_files
from gssl.importing.table import Table

__all__ = ["graph_of_frames", "preview", "read_graph", "sort_files"]

PREVIEW_ROWS, PREVIEW_COLUMNS = 8, 40


def read_graph(request: ImportRequest, name: str) -> tuple[Graph, Report]:
    findings = Findings()
    if (file := File(Path(request.file))).suffix == ".npz":
        arrays = open_arrays(file, request)
        used = array_roles(arrays, request, findings)
        graph = graph_of_arrays(arrays, used, request, name, findings)
        return graph, report(graph, arrays.edges, used, findings)
    return assemble(make_plan(open_network(request, findings), request, findings), request, name, findings)


def preview(request: ImportRequest) -> Preview:
    """The guesses and open doubts. Cells are checked only as far as guessing needs."""
    findings = Findings(strict=False)
    try:
        is_arrays = File(Path(request.file)).suffix == ".npz"
        found = _preview_arrays(request, findings) if is_arrays else _preview_tables(request, findings)
    except GsslError:
        if not findings.doubts:  # otherwise the fault may lie with the reading that was tried
            raise
        found = Preview()
    return found.model_copy(update={"doubts": tuple(findings.doubts)})


def _preview_arrays(request: ImportRequest, findings: Findings) -> Preview:
    arrays = open_arrays(File(Path(request.file)), request)
    used = array_roles(arrays, request, findings)
    if not findings.doubts:
        graph_of_arrays(arrays, used, request, "preview", findings)
    ends = Table.of(arrays.name, zip(("source", "target"), arrays.edges[:, :PREVIEW_ROWS], strict=True), 0)
    choices = dict.fromkeys(("label", "feature_columns"), tuple(arrays.free))
    return Preview(**used.model_dump(), tables=(_shown("edges", ends, arrays.edges.shape[1]),), choices=choices)


def _preview_tables(request: ImportRequest, findings: Findings) -> Preview:
    network = open_network(request, findings)
    if (grid := network.laid_out) and findings.doubts:  # show the file as it is, since no reading is chosen yet
        cells = zip_longest(*(row[:PREVIEW_COLUMNS] for row in grid.top[:PREVIEW_ROWS]))
        return Preview(tables=(_shown("edges", Table.of(grid.name, enumerate(cells, 1), 0), len(grid.rows)),))
    plan = make_plan(network, request, findings)
    tables = [_shown("edges", plan.edges, len(plan.edges))]
    choices = dict.fromkeys(("source", "target"), names_of(plan.edges.columns)) if not grid else {}
    if plan.nodes:
        tables.append(_shown("nodes", plan.nodes, len(plan.nodes)))
        columns = plan.nodes.columns
        choices |= {
            "id": names_of([c for c in columns if c is plan.id or roles.could_be_id(c, plan.nodes)]),
            "label": names_of([c for c in columns if c is plan.label or labels.could_be_classes(c)]),
            "split": names_of([c for c in columns if c is plan.split or labels.could_be_split(c)]),
            "feature_columns": names_of(plan.free),
        }
    try:
        if request.features and (table := file_features(plan, join(plan, findings)[0], request, findings)[1]):
            tables.append(_shown("features", table, len(table)))
        if plan.nodes and plan.label:
            labels.read_labels(plan.nodes, plan.label, request, findings)
        for column in plan.features:
            if plan.nodes and column.holds_lists:
                Lists.of_cells(plan.nodes, column).meaning(request.feature_lists, findings)
    except GsslError:
        if not findings.doubts:
            raise
    return Preview(**plan.columns.model_dump(), tables=tuple(tables), choices=choices)


def _shown(role: Literal["edges", "nodes", "features"], table: Table, count: int) -> TablePreview:
    columns = table.columns[:PREVIEW_COLUMNS]
    rows = tuple(tuple(shortened(column.cell(row)) for column in columns) for row in range(min(count, PREVIEW_ROWS)))
    return TablePreview(role=role, file=table.name, columns=names_of(columns), rows=rows, row_count=count)


def graph_of_frames(edges: Any, nodes: Any, name: str, **options: Any) -> Graph:
    if not isinstance(edges, pd.DataFrame) or not isinstance(nodes, pd.DataFrame | None):
        raise GsslError("The edges, and the nodes if there are any, must each be a pandas DataFrame.")
    for role in ("source", "target", "id", "label", "split"):
        options[role] = None if options[role] is None else str(options[role])
    if (chosen := options["feature_columns"]) is not None:
        options["feature_columns"] = tuple(map(str, [chosen] if isinstance(chosen, str) else chosen))
    request, findings = ImportRequest.of(file="", **options), Findings()
    with options_as_arguments(), refusing("the data frames", "tables"):
        is_matrix = edges.shape[0] == edges.shape[1] and edges.index.isin(edges.columns).all()
        if any(edges.index.names) or (is_matrix and not edges.index.equals(edges.columns)):
            edges = edges.reset_index(allow_duplicates=True)
        # A default index beside an id column only counts rows.
        if nodes is not None and (
            any(nodes.index.names) or not any(names.is_named(str(title), names.ID) for title in nodes)
        ):
            nodes = nodes.reset_index(allow_duplicates=True)
        network = read_layout(TableGrid(Table.of_frame("the edge frame", edges)), request, findings)
        network = network._replace(nodes=None if nodes is None else Table.of_frame("the node frame", nodes))
        return assemble(make_plan(network, request, findings), request, name, findings)[0]
