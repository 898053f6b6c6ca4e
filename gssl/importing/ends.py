"""What an edge's ends stand for: nodes of one kind or of two, named by id or by position."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gssl.errors import GsslError
from gssl.importing import names, roles
from gssl.importing.column import Column, of_kind, positions, without_point_zero
from gssl.importing.findings import Findings
from gssl.importing.network import Network
from gssl.importing.request import ImportRequest
from gssl.importing.table import Table


def are_two_kinds(network: Network, source: Column, target: Column, findings: Findings) -> bool:
    """Columns such as `user` and `item` may each number their own nodes, so that equal numbers are no one node."""
    first, second = _words_of_ends(source, target)
    if not first or not second or network.is_one_file:
        return False
    if any(a.startswith(b[:4]) or b.startswith(a[:4]) for a in first for b in second):  # caller and callee
        return False
    sources, targets = (without_point_zero(column.text.unique()) for column in (source, target))
    shared = sources.filter(positions(sources, targets) >= 0)
    if not len(shared) or not Column("", shared).is_whole:
        return False
    if network.nodes:
        ends = pa.concat_arrays([sources, targets])
        for key in list(roles.likely_ids(network.nodes, None, ends.unique()))[:1]:
            if _words(key.name) not in (first, second) and roles.rows_of(ends, key.text).min() >= 0:
                return False
    findings.doubt(
        f"In {network.edges.name}, {source.name!r} {shared[0]} and {target.name!r} {shared[0]} may be two kinds of "
        "node or one node. Give --bipartite or --no-bipartite."
    )
    return True


def kinds(source: Column, target: Column) -> tuple[str, str]:
    """What to put before the ids of each side of a bipartite graph."""
    first, second = map(" ".join, _words_of_ends(source, target))
    return (first, second) if first and second and first != second else ("source", "target")


def with_kind(table: Table, given: str | None, source: Column, target: Column, findings: Findings) -> tuple[Table, str]:
    """A node table about one side of a bipartite graph, with that side's ids, and the name of its id column."""
    sides = dict(zip(kinds(source, target), (source.text.unique(), target.text.unique()), strict=True))
    whole = pa.concat_arrays([of_kind(kind, ids) for kind, ids in sides.items()])
    if likely := roles.likely_ids(table, given, whole):
        return table, next(iter(likely)).name
    key = roles.id_column(table, given, pa.concat_arrays([*sides.values()]).unique(), findings)

    def fit(kind: str) -> tuple[bool, float]:
        shared = np.sum(roles.rows_of(sides[kind], key.text) >= 0)
        return " ".join(_words(key.name)) == kind, shared / (len(sides[kind]) + len(table) - shared)

    kind, other = sorted(sides, key=fit, reverse=True)
    if fit(kind) == fit(other):
        raise GsslError(f"The ids in {table.name} fit both kinds of node. Name their column {kind!r} or {other!r}.")
    findings.note("read", len(table), f"The rows of {table.name} are about the nodes of the kind {kind!r}.")
    marked = Column(key.name, of_kind(kind, table.ids(key)))
    return replace(table, columns=[marked if column is key else column for column in table.columns]), key.name


def _words_of_ends(source: Column, target: Column) -> tuple[list[str], list[str]]:
    """A single letter says nothing, except in the pair `u` and `i`, which recommender datasets use."""
    if names.is_named(source.name, "u(id)?") and names.is_named(target.name, "i(id)?"):
        return ["user"], ["item"]
    return _words(source.name), _words(target.name)


def _words(name: str) -> list[str]:
    """Those that say what a column holds: `movieId` and `target_movie` are about a movie."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return [word for word in words if len(word) > 2 and not names.is_named(word, f"{names.ID_WORD}|{names.ROLE}")]


def position_key(
    network: Network, table: Table, linked: pa.Array, request: ImportRequest, findings: Findings
) -> Column | None:
    """The id column, if the ends count the node table's rows from 0 instead of naming its ids."""
    if request.ends == "ids" or network.id:
        return None
    ends = Column("", linked)
    if not (ends.is_whole and ends.numbers.min() >= 0 and ends.numbers.max() < len(table)):
        if request.ends:
            raise GsslError(f"The ends in {network.edges.name} are not all positions from 0 to {len(table) - 1}.")
        return None
    usual = table.column(request.id) if request.id else roles.usual_ids(table)[0]
    if request.ends:
        return usual
    if positions(linked, usual.text).min() >= 0 and names.is_named(usual.name, names.ID):
        return None
    likely = list(roles.likely_ids(table, request.id, linked))
    absent = linked.filter(roles.rows_of(linked, likely[0].text) < 0) if likely else linked
    if not len(absent):
        return None
    if likely or not network.is_one_file:
        findings.doubt(
            f"{table.name} has no id {absent[0].as_py()!r}, so the ends in {network.edges.name} may be ids, some of "
            "unlisted nodes, or positions among its nodes, counted from 0. Give --ends ids or --ends positions."
        )
    return usual
