"""Embeddings that were trained elsewhere, put in a graph's order."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.data.graph import Graph
from gssl.data.importing import labels, names
from gssl.data.importing.column import Column, positions
from gssl.data.importing.feature_files import read_matrix
from gssl.data.importing.features import checked_numbers
from gssl.data.importing.files import File
from gssl.data.importing.findings import Findings, quoted
from gssl.data.importing.roles import id_column, rows_of
from gssl.data.importing.sources import open_rows_by_id
from gssl.errors import GsslError


def checked_rows(rows: Any, graph: Graph, name: str = "The embedding") -> np.ndarray:
    try:
        matrix = np.ascontiguousarray(rows, np.float32)
    except (TypeError, ValueError, RuntimeError):
        raise GsslError(f"{name} must be a file or an array of numbers.") from None
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise GsslError(f"{name} must have rows and columns of finite numbers.")
    if len(matrix) != graph.items.node_count:
        raise GsslError(f"{name} has {len(matrix):,} rows, and {graph.name} needs {graph.items.node_count:,}.")
    return matrix


def read_embedding(path: str | Path, graph: Graph, id: str | None = None) -> np.ndarray:
    """A float32 row for each node of `graph.items`: from a table by id, or from a .npy by position."""
    file, findings = File(Path(path)), Findings()
    nodes = Column.of("", graph.items.node_ids.tolist()).text
    if file.suffix == ".npy":
        return checked_rows(read_matrix(file), graph, file.name)
    # Exports put a ' before an id that a spreadsheet would take for a formula.
    guarded = pc.replace_substring_regex(nodes, "^([-+=@])", r"'\1")
    table = open_rows_by_id(file, pa.concat_arrays([nodes, guarded]), None, findings)
    if table.row(0)[:3] == [str(len(table) - 1), str(len(table.columns) - 1), ""]:  # word2vec starts with its shape
        table = table.take(np.arange(1, len(table)))
    table = replace(table, columns=[_unguarded(column, nodes, guarded) for column in table.columns])
    # With the wrong number of rows, the refusals below say more than a doubt would.
    key = id_column(table, id, nodes, Findings(strict=len(table) == len(nodes)))
    ids = table.ids(key)
    places = rows_of(ids, nodes)
    table.refuse(key, places < 0, f"is no node of {graph.name}.")
    table.refuse(key, positions(ids, ids) != np.arange(len(ids)), "is listed a second time.")
    rows = rows_of(nodes, ids)
    if rows.min() < 0:
        absent = nodes.filter(rows < 0)
        raise GsslError(f"{file.name} lacks {len(absent):,} of the nodes of {graph.name}: {quoted(absent)}.")
    # Row numbers, labels and splits that were saved alongside would leak into the scores.
    columns = [
        column
        for column in table.columns
        if column is not key
        and not names.is_named(column.name, f"{names.ROW_NUMBER}|{names.ID}|{names.SPLIT}")
        and not (labels.has_label_name(column, table) and not column.is_fractional)
    ]
    if not columns:
        raise GsslError(f"{file.name} has no column of numbers beside its ids.")
    matrix = np.empty((len(nodes), len(columns)), np.float32)
    for place, column in enumerate(columns):
        values = checked_numbers(table, column, "An embedding holds only ids and numbers.")
        table.refuse(column, np.isnan(values), "is not a number. An embedding can have no gaps.")
        matrix[:, place] = values[rows]
    return matrix


def _unguarded(column: Column, nodes: pa.Array, guarded: pa.Array) -> Column:
    if not column.is_text or not pc.any(pc.starts_with(column.text, "'")).as_py():
        return column
    original = nodes.take(pc.index_in(column.text, guarded))
    return replace(column, cells=pc.coalesce(original, column.text))
