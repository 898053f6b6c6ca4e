"""The ways in: a preview, a graph from files, and a graph from data frames. All make the same guesses."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from gssl.data import readers
from gssl.data.graph import Graph, both_ways
from gssl.data.importing import labels, names, roles
from gssl.data.importing.assembly import assemble, file_features, join, make_plan, report
from gssl.data.importing.column import names_of
from gssl.data.importing.files import File, check_limit, refusing
from gssl.data.importing.findings import Findings, quoted, shortened
from gssl.data.importing.networks import Network
from gssl.data.importing.request import Columns, ImportRequest, Preview, Report, TablePreview
from gssl.data.importing.sources import open_network, sort_files
from gssl.data.importing.table import Table
from gssl.errors import GsslError

__all__ = ["graph_of_frames", "preview", "read_graph", "sort_files"]

PREVIEW_ROWS, PREVIEW_COLUMNS = 8, 40


def read_graph(request: ImportRequest, name: str) -> tuple[Graph, Report]:
    findings = Findings()
    if File(Path(request.file)).suffix == ".npz":
        return _read_arrays(request, name)
    return assemble(make_plan(open_network(request, findings), request, findings), request, name, findings)


def preview(request: ImportRequest) -> Preview:
    """The guesses and open doubts. Cells are checked only as far as guessing needs."""
    if File(Path(request.file)).suffix == ".npz":
        graph, _ = _read_arrays(request, "preview")
        ends = Table.of(
            Path(request.file).name, zip(("source", "target"), graph.edges[:, :PREVIEW_ROWS], strict=True), 0
        )
        return Preview(tables=(_shown("edges", ends, graph.edges.shape[1]),))
    findings = Findings(strict=False)
    plan = make_plan(open_network(request, findings), request, findings)
    tables = [_shown("edges", plan.edges, len(plan.edges))]
    choices = dict.fromkeys(("source", "target"), names_of(plan.edges.columns))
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
            labels.read_labels(plan.nodes, plan.label, request.unlabelled, findings)
    except GsslError:
        if not findings.doubts:  # otherwise the fault may lie with the reading that was tried
            raise
    return Preview(**plan.columns.model_dump(), tables=tuple(tables), choices=choices, doubts=tuple(findings.doubts))


def _shown(role: Literal["edges", "nodes", "features"], table: Table, count: int) -> TablePreview:
    columns = table.columns[:PREVIEW_COLUMNS]
    rows = tuple(tuple(shortened(column.cell(row)) for column in columns) for row in range(min(count, PREVIEW_ROWS)))
    return TablePreview(role=role, file=table.name, columns=names_of(columns), rows=rows, row_count=count)


def _read_arrays(request: ImportRequest, name: str) -> tuple[Graph, Report]:
    file = File(Path(request.file))
    if request.nodes or request.features or request.id or request.label or request.split or request.feature_columns:
        raise GsslError(f"{file.name} holds a whole graph, so it takes no other file and has no columns to choose.")
    with refusing(file.name, "a graph"), np.load(file.archive(), allow_pickle=False) as arrays:
        if "edges" not in arrays and "adj_data" not in arrays:
            raise GsslError(
                f"{file.name} holds {quoted(arrays)}. A graph needs 'edges', 'node_features' and 'node_labels', "
                "or 'adj_data', 'adj_indices', 'adj_indptr' and 'adj_shape'."
            )
        parts = readers.platonov_parts(arrays, "given") if "edges" in arrays else readers.gnn_benchmark_parts(arrays)
        edges = parts.pop("edges")
        check_limit(file.name, "nodes", parts["nodes"])
        check_limit(file.name, "rows", edges.shape[1])
        check_limit(file.name, "features", max(np.shape(parts["features"])[1:], default=0))
        try:
            if edges.min(initial=0) < 0 or edges.max(initial=0) >= parts["nodes"]:
                raise GsslError(f"An edge points outside the {parts['nodes']} nodes.")
            graph = Graph.build(name, edges=both_ways(edges), **parts)
        except GsslError as error:
            raise GsslError(f"{file.name}: {error}") from None
        findings = Findings()
        findings.note("read", len(arrays), f"{file.name} holds an undirected graph, numbered from 0.", arrays)
    return graph, report(graph, edges, Columns(), findings)


def graph_of_frames(edges: Any, nodes: Any, name: str, directed: bool | None, **columns: Any) -> Graph:
    if not isinstance(edges, pd.DataFrame) or not isinstance(nodes, pd.DataFrame | None):
        raise GsslError("The edges, and the nodes if there are any, must each be a pandas DataFrame.")
    chosen = columns.pop("feature_columns")
    options: dict[str, Any] = {role: str(column) for role, column in columns.items() if column is not None}
    if chosen is not None:
        options["feature_columns"] = tuple(map(str, [chosen] if isinstance(chosen, str) else chosen))
    request = ImportRequest(file="", directed=directed, **options)
    with refusing("the data frames", "tables"):
        if any(edges.index.names):
            edges = edges.reset_index(allow_duplicates=True)
        # A default index beside an id column only counts rows, and rows are never joined by position.
        if nodes is not None and (
            any(nodes.index.names) or not any(names.is_named(str(title), names.ID) for title in nodes)
        ):
            nodes = nodes.reset_index(allow_duplicates=True)
        network = Network(
            Table.of_frame("the edge frame", edges), None if nodes is None else Table.of_frame("the node frame", nodes)
        )
    findings = Findings()
    try:
        return assemble(make_plan(network, request, findings), request, name, findings)[0]
    except GsslError as error:  # name the arguments, not the command's options
        message = re.sub(r"(?<= )--([a-z-]+)", lambda option: option[1].replace("-", "_") + "=", str(error))
        raise GsslError(message[0].upper() + message[1:]) from None
