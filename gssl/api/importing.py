"""These functions store a user's own graphs and embeddings."""

import dataclasses
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gssl.api.graphs import reference
from gssl.api.result import Result
from gssl.api.training import train
from gssl.data.graph import Graph
from gssl.importing.option_values import RowOrder
from gssl.importing.request import ImportRequest
from gssl.jobs.job import Watcher, unwatched
from gssl.library.imports import Library

if TYPE_CHECKING:
    from pandas import DataFrame


def import_graph(
    file: str | Path, name: str, *, replace: bool = False, share: bool = False, **options: Any
) -> dict[str, Any]:
    """Stores a graph from files under a name, and returns the report. `options` are those of `gssl import`."""
    from gssl.importing.reading import read_graph

    request = ImportRequest.of(file=str(file), **options)
    graph, report = read_graph(request, Library().check_name(name, replace))
    Library().add_graph(graph, report, replace, share)
    return {"name": graph.name} | report.model_dump(mode="json")


def add_embedding(
    source: "str | Path | np.ndarray | DataFrame",
    graph: Graph | str,
    name: str,
    *,
    id: str | None = None,
    row_order: RowOrder | None = None,
    replace: bool = False,
    share: bool = False,
    progress: Watcher = unwatched,
) -> Result:
    """Stores and scores an embedding that was trained elsewhere: a file, a data frame or an array.

    Rows are joined by id. Without ids they are in the graph's order, or with `row_order="number"` row i is node i.
    """
    from gssl.importing.embeddings import read_embedding
    from gssl.importing.log import ImportLog, options_as_arguments

    ref, findings = reference(graph, progress), ImportLog()
    name = Library().check_name(name, replace, ref)
    with nullcontext() if isinstance(source, str | Path) else options_as_arguments():
        rows = read_embedding(source, ref.open(), id if id is None else str(id), row_order, findings)
    Library().add_embedding(name, ref, rows, replace, share)
    return dataclasses.replace(train(name, graph, progress=progress), notes=tuple(findings.notes))
