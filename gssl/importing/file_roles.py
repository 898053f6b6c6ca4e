"""This module guesses which of the files in a folder, a command or an upload holds what."""

import re
from collections.abc import Iterable
from pathlib import Path

from gssl.errors import GsslError
from gssl.importing.files import File, reading_as
from gssl.importing.formats.arrays import holds_arrays
from gssl.importing.formats.graph_files import GRAPH_FORMATS
from gssl.importing.formats.json_graphs import holds_json_graph, parse_json
from gssl.importing.formats.matrices import MATRICES
from gssl.importing.formats.opening import EDGE_TITLE, FEATURE_TITLE, NODE_TITLE, open_cells
from gssl.importing.layouts.detect import guess_layout
from gssl.importing.log import ImportLog, quoted
from gssl.importing.request import ImportRequest
from gssl.importing.tables.column_names import names_both_ends
from gssl.importing.tables.headers import TOP_ROWS
from gssl.importing.tables.raw_cells import RawCells

NO_DATA = r"\.|readme|licen[cs]e|citing|release|.*\.(md|pdf|py|ipynb|png)$"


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
    if tables and (edges[0].suffix not in GRAPH_FORMATS or edges[0].suffix == ".paj"):
        tables.sort(key=lambda pair: _feature_signs(*pair))
        nodes = str(tables.pop(0)[0].path)
    features += [file for file, _ in tables]
    if len(edges) != 1 or len(features) > 1:
        raise GsslError(
            f"{quoted(file.name for file in files)} are not one graph. "
            "Give one edge table or whole graph, with at most one node table and one feature file."
        )
    return ImportRequest(file=str(edges[0].path), nodes=nodes, features=str(features[0].path) if features else None)


def with_files_of_folder(request: ImportRequest, log: ImportLog) -> ImportRequest:
    """Returns a request for a folder as one for its files: those of OGB's `raw` folder, or up to three others."""
    folder = Path(request.file)
    with reading_as(folder.name, "a folder"):
        if not request.file or not folder.is_dir():
            return request
        inner = folder / "raw" if (folder / "raw").is_dir() else folder
        found = sorted(path for path in inner.iterdir() if path.is_file() and not re.match(NO_DATA, path.name.lower()))
        splits = [path.name for path in sorted(folder.glob("split/*"))]
    by_stem = {path.name.partition(".")[0]: str(path) for path in found}
    if "edge" in by_stem and ("num-node-list" in by_stem or {"node-label", "node-feat"} & set(by_stem)):
        if "num-node-list" in by_stem and len(File(Path(by_stem["num-node-list"])).text().split()) > 1:
            raise GsslError(f"{folder.name} holds a collection of many graphs, and only a single graph is imported.")
        roles = ImportRequest(file=by_stem["edge"], nodes=by_stem.get("node-label"), features=by_stem.get("node-feat"))
        roles = roles.model_copy(update={"id": "", "layout": "edges", "header": False, "nodes_header": False})
    elif 1 <= len(found) <= 3:
        roles = guess_file_roles(found)
    else:
        raise GsslError(f"The folder {folder.name} has {len(found)} files. Name the one with the edges.")
    request = roles.model_copy(update=request.model_dump(exclude={"file"}, exclude_none=True))
    used = {Path(path).name for path in (request.file, request.nodes, request.features) if path}
    unused = [path.name for path in found if path.name not in used and not path.name.startswith("num-")]
    log.leave_out(folder.name, "file", "not the edges, the node table or the features", unused)
    log.leave_out(folder.name, "split", "a split is read only from the node table", splits)
    return request


def _is_whole_graph(file: File) -> bool:
    if file.suffix == ".json":
        with reading_as(file.name, "JSON"):
            return holds_json_graph(parse_json(file))
    if file.suffix in MATRICES and not holds_arrays(file):
        title = file.name.lower()
        return bool(re.search(EDGE_TITLE, title) or (file.suffix == ".mtx" and not re.search(FEATURE_TITLE, title)))
    return file.suffix in (*GRAPH_FORMATS, ".npz", ".mat")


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
