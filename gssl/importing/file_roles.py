"""This module guesses which of the files dropped on the Library page holds what."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gssl.errors import GsslError
from gssl.importing.files import File, reading_as
from gssl.importing.formats.graph_files import GRAPH_FORMATS, is_node_link
from gssl.importing.formats.npz import holds_graph
from gssl.importing.formats.opening import EDGE_TITLE, FEATURE_TITLE, MATRICES, NODE_TITLE, open_cells
from gssl.importing.layouts.detect import guess_layout
from gssl.importing.log import ImportLog, quoted
from gssl.importing.request import ImportRequest
from gssl.importing.tables.column_names import names_both_ends
from gssl.importing.tables.headers import TOP_ROWS
from gssl.importing.tables.raw_cells import RawCells


def guess_file_roles(paths: Iterable[str | Path]) -> ImportRequest:
    """Returns a request that says which of one to three files holds the edges, the nodes and the features."""
    files = [File(Path(path)) for path in paths]
    if not 1 <= len(files) <= 3:
        raise GsslError("Give one to three files: the edges or a whole graph, a node table, and features.")
    if len(files) == 1:
        return ImportRequest(file=str(files[0].path))

    edges = [file for file in files if _is_whole_graph(file)]
    features = [file for file in files if file.suffix in (".json", *MATRICES) and file not in edges]
    tables = [(file, open_cells(file, None, ImportLog(strict=False))) for file in files if file not in edges + features]
    nodes = None
    if tables and not edges:
        tables.sort(key=lambda pair: _edge_signs(*pair))
        edges.append(tables.pop()[0])
        if tables:
            tables.sort(key=lambda pair: _feature_signs(*pair))
            nodes = str(tables.pop(0)[0].path)
    features += [file for file, _ in tables]
    if len(edges) != 1 or len(features) > 1:
        raise GsslError(
            f"{quoted(file.name for file in files)} are not one graph. "
            "Give one edge table or whole graph, with at most one node table and one feature file."
        )
    return ImportRequest(file=str(edges[0].path), nodes=nodes, features=str(features[0].path) if features else None)


def _is_whole_graph(file: File) -> bool:
    with reading_as(file.name, file.suffix):
        if file.suffix == ".json":
            return is_node_link(json.loads(file.text()))
        if file.suffix == ".npz":
            return holds_graph(np.load(file.archive()))
    return file.suffix in GRAPH_FORMATS


def _feature_signs(file: File, raw: RawCells) -> tuple[bool, int]:
    """Scores a table as the feature file: by its name, then by its number of columns."""
    return bool(re.search(FEATURE_TITLE, file.name.lower())), max(map(len, raw.top), default=0)


def _edge_signs(file: File, raw: RawCells) -> tuple[int, ...]:
    """Scores a table as the edges, the strongest sign first. A node table lists each node once, and is shorter."""
    title = file.name.lower()
    rows = raw.rows
    by_title = bool(re.search(EDGE_TITLE, title)) - bool(re.search(f"{NODE_TITLE}|{FEATURE_TITLE}", title))
    repeats = all(len(rows.cells.filter(rows.place == place).unique()) < len(rows) for place in (0, 1))
    is_laid_out = guess_layout(raw, ImportLog(strict=False)) != "edges"
    return any(map(names_both_ends, raw.top[:TOP_ROWS])), by_title, repeats or is_laid_out, len(rows)
