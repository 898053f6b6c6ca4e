"""These functions store a user's own graphs and embeddings."""

import dataclasses
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gssl.api.graphs import GraphLike, reference
from gssl.api.progress import watching
from gssl.api.result import Result
from gssl.api.training import train
from gssl.errors import GsslError
from gssl.importing.option_values import RowOrder
from gssl.importing.request import ImportRequest
from gssl.jobs.job import Watcher
from gssl.library.imports import Library

if TYPE_CHECKING:
    from pandas import DataFrame


def import_graph(
    file: str | Path | Sequence[str | Path],
    name: str | None = None,
    *,
    replace: bool = False,
    share: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Stores a graph from files under a name, and returns the report. `options` are those of `gssl import`.

    `file` may be a folder or several files, whose roles are then guessed. The name defaults to that of the edges' file.
    """
    from gssl.importing.file_roles import guess_file_roles
    from gssl.importing.reading import read_graph

    roles = guess_file_roles([file] if isinstance(file, str | Path) else file).model_dump(exclude_none=True)
    if twice := [role for role in roles if options.get(role)]:
        raise GsslError(f"One of the files already is the one for --{twice[0]}. Name only the edges without an option.")
    request = ImportRequest.of(**options | roles)
    name = Library().name_for(request) if name is None else name
    graph, report = read_graph(request, Library().check_name(name, replace))
    Library().add_graph(graph, report, replace, share)
    return {"name": graph.name} | report.model_dump(mode="json")


def add_embedding(
    source: "str | Path | np.ndarray | DataFrame",
    graph: GraphLike,
    name: str,
    *,
    id: str | None = None,
    row_order: RowOrder | None = None,
    replace: bool = False,
    share: bool = False,
    progress: Watcher | None = None,
) -> Result:
    """Stores and scores an embedding that was trained elsewhere: a file, a data frame, an array or a tensor.

    Rows are joined by id. Without ids they are in the graph's order, or with `row_order="number"` row i is node i.
    """
    from gssl.importing.embeddings import read_embedding
    from gssl.importing.log import ImportLog, options_as_arguments

    with watching(progress) as progress:
        ref, findings = reference(graph, progress), ImportLog()
        name = Library().check_name(name, replace, ref)
        with nullcontext() if isinstance(source, str | Path) else options_as_arguments():
            rows = read_embedding(source, ref.open(), id if id is None else str(id), row_order, findings)
        Library().add_embedding(name, ref, rows, replace, share)
        return dataclasses.replace(train(name, graph, progress=progress), notes=tuple(findings.notes))
