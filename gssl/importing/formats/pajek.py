"""A Pajek file has sections, each under a line such as `*Vertices 12` or `*Arcs`.

NetworkX's reader is not used: it needs a line for each vertex, and takes a second section of edges for an edge.
"""

import re
from collections.abc import Iterator
from typing import Any

from gssl.errors import GsslError
from gssl.importing.files import File, check_limit
from gssl.importing.formats.xml_graphs import note_mixed_directions
from gssl.importing.log import ImportLog, quoted
from gssl.importing.tables.raw_cells import GraphTables
from gssl.importing.tables.table import Table

EDGE_SECTIONS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")

Rows = list[list[str]]


def read_pajek(file: File, directed: bool | None, log: ImportLog) -> GraphTables:
    """Returns the first network of a `.net` or `.paj` file, with its partitions and vectors as node columns."""
    count, first_mode = 0, 0
    titles: dict[str, str] = {}
    columns: list[tuple[str, list[str]]] = []
    links: dict[bool, Rows] = {True: [], False: []}  # by whether they have a direction
    column, is_first, skipped = "", True, []
    for kind, words, rows in _sections(file):
        if kind in ("partition", "vector"):
            column = "partition" if kind == "partition" and not columns else " ".join(words) or kind
        elif kind == "vertices" and column:
            if len(rows) == count:
                columns.append((column, [row[0] for row in rows]))
            else:
                skipped.append(column)
            column = ""
        elif kind == "vertices" and not count:
            count, first_mode = int(words[0]), int(words[1]) if len(words) > 1 else 0
            check_limit(file.name, "nodes", count)
            titles = {row[0]: row[1] for row in rows if len(row) > 1}
            if any(len(row) > 2 for row in rows):
                log.leave_out(file.name, "vertex style", "they say how it was drawn", [], len(rows))
        elif kind in EDGE_SECTIONS and is_first:
            links[not kind.startswith("edges")] += _links(kind, rows, first_mode)
        elif kind != "network":
            is_first = is_first and kind != "vertices"
            skipped.append(f"*{kind}")
    log.leave_out(file.name, "section", "no part of the first network", skipped)

    numbers = [str(number) for number in range(1, count + 1)]
    names = [titles.get(number, number) for number in numbers]
    are_unique = len(set(names)) == count and all(names)
    id_of = dict(zip(numbers, names if are_unique else numbers, strict=True))
    if links[True] and directed:
        links[True] += [[target, source, weight] for source, target, weight in links[False] if source != target]
    elif links[False]:
        note_mixed_directions(file.name, len(links[True]), log)
    rows = links[True] + links[False]
    if unknown := [end for row in rows for end in row[:2] if end not in id_of]:
        raise GsslError(f"An edge of {file.name} ends at {quoted(unknown[:1])}, which is none of its {count} vertices.")
    ends = {end: [id_of[row[place]] for row in rows] for place, end in enumerate(("source", "target"))}
    weights: dict[str, Any] = {"weight": [row[2] for row in rows]} if any(row[2] != "1" for row in rows) else {}
    edges = Table.of(f"{file.name} (edges)", (ends | weights).items(), len(rows))
    named = [] if are_unique else [("name", names)]
    nodes = Table.of(f"{file.name} (nodes)", [("id", id_of.values()), *named, *columns], count)
    return GraphTables(edges, nodes, directed=not links[False], id="id", is_graph_format=True)


def _sections(file: File) -> Iterator[tuple[str, list[str], Rows]]:
    """Yields each section's keyword, the other words of its heading, and its rows of cells."""
    for section in re.split(r"(?m)^[ \t]*\*", re.sub(r"(?m)^[ \t]*%.*", "", file.text()))[1:]:
        lines = ([cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)] for line in section.split("\n"))
        (kind, *words), *rows = filter(None, lines)
        yield kind.lower(), words, rows


def _links(kind: str, rows: Rows, first_mode: int) -> Rows:
    """Returns a source, a target and a weight for each edge of a section."""
    if kind == "matrix":  # in a two-mode network, the columns are the vertices of the second mode
        cells = ((a, b, cell) for a, row in enumerate(rows, 1) for b, cell in enumerate(row, first_mode + 1))
        return [[str(a), str(b), cell] for a, b, cell in cells if float(cell)]
    if kind.endswith("list"):
        return [[source, target, "1"] for source, *targets in rows for target in targets]
    return [[a, b, more[0] if more and re.match(r"[-+.\d]", more[0]) else "1"] for a, b, *more in rows]
