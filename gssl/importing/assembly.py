"""Joins an edge table, a node table and a feature file into a graph, and reports on it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from gssl.data.graph import UNLABELLED, UNUSED, Graph, both_ways, simple_adjacency
from gssl.data.splits import folds
from gssl.errors import GsslError
from gssl.importing import ends, features, labels, names, roles
from gssl.importing.column import (
    TEXT,
    Column,
    flags,
    names_of,
    natural_order,
    of_kind,
    positions,
    without_point_zero,
)
from gssl.importing.drawing import drawing_columns
from gssl.importing.feature_files import read_features
from gssl.importing.files import File, check_limit
from gssl.importing.findings import EXAMPLES, Findings
from gssl.importing.network import Network
from gssl.importing.request import Columns, ImportRequest, Report
from gssl.importing.table import Table


@dataclass
class Plan:
    """The tables, and the column in each role."""

    edges: Table
    source: Column
    target: Column
    ends: pa.DictionaryArray  # all sources, then all targets
    directed: bool | None
    declared: pa.Array  # nodes that the edges' file names, with an edge or without
    nodes: Table | None = None
    id: Column | None = None
    label: Column | None = None
    split: Column | None = None
    features: list[Column] = field(default_factory=list)

    @property
    def columns(self) -> Columns:
        used = {role: getattr(self, role) for role in ("source", "target", "id", "label", "split")}
        named = {role: column.name for role, column in used.items() if column}
        return Columns(**named, feature_columns=names_of(self.features))

    @property
    def free(self) -> list[Column]:
        """The node table's columns that are not its id, label or split."""
        return [c for c in self.nodes.columns if c not in (self.id, self.label, self.split)] if self.nodes else []


def make_plan(network: Network, request: ImportRequest, findings: Findings) -> Plan:
    edges = network.edges
    if not len(edges):
        raise GsslError(f"{edges.name} has no edges.")
    source, target = request.source, request.target
    if File(Path(request.file)).suffix == ".cites" and not edges.named and source is target is None:
        source, target = "2", "1"  # LINQS lists the cited paper first
    first, second = roles.edge_ends(edges, source, target, findings)
    # While the ends are in doubt, a preview must not stop at the cells of a wrong column.
    texts = [column.text if findings.doubts else edges.ids(column) for column in (first, second)]
    nodes, id, bipartite = network.nodes, network.id or request.id, request.bipartite
    if bipartite is None and not findings.doubts:
        bipartite = network.bipartite or ends.are_two_kinds(network, first, second, findings)
    declared = pa.array([], TEXT) if network.declared is None or bipartite else network.declared
    if bipartite:
        kinds = ends.kinds(first, second)
        texts = [of_kind(kind, text) for kind, text in zip(kinds, texts, strict=True)]
        findings.note("read", 2, "Sources and targets are two kinds of node, and each id starts with its kind.", kinds)
        if nodes and not findings.doubts:
            nodes, id = ends.with_kind(nodes, id, first, second, findings)
    plan = Plan(edges, first, second, pa.concat_arrays(texts).dictionary_encode(), network.directed, declared)
    check_limit(edges.name, "nodes", len(plan.ends.dictionary))
    if nodes:
        _plan_nodes(plan, network, nodes, id, request, findings)
    elif request.ends == "positions":
        raise GsslError("Positions count the rows of a node table. Add one with --nodes.")
    elif request.label or request.split or request.feature_columns or (request.id and not request.features):
        raise GsslError("Ids, labels, splits and feature columns come from a node table. Add one with --nodes.")
    return plan


def _plan_nodes(
    plan: Plan, network: Network, table: Table, id: str | None, request: ImportRequest, findings: Findings
) -> None:
    check_limit(table.name, "nodes", len(table))
    linked = plan.ends.dictionary
    if (
        names.is_named(table.columns[0].cell(len(table) - 1), names.TOTAL)
        and positions(table.columns[0].text[-1:], linked) < 0
    ):
        findings.note("ignored", 1, f"The row of totals in {table.name} was skipped.")
        table = table.take(np.arange(len(table) - 1))
    table = labels.with_masks_joined(table, findings).with_decimal(request.decimal, findings)
    if key := ends.position_key(network, table, linked, request, findings):
        ids = key.text.take(Column("", linked).numbers.astype(np.int64))
        plan.ends, plan.declared = ids.take(plan.ends.indices).dictionary_encode(), plan.declared[:0]
        findings.note("read", len(linked), f"The edges' ends are positions in {table.name}, counted from 0.")
    else:
        key = roles.id_column(table, id, pa.concat_arrays([linked, plan.declared]).unique(), findings)
    if not findings.doubts:
        kept = roles.one_row_each(table, table.ids(key), findings)
        table = table.take(kept) if len(kept) < len(table) else table
    plan.nodes, plan.id = table, table.column(key.name)
    plan.label, plan.split = (table.column(name) if name else None for name in (request.label, request.split))
    plan.features = [table.column(name) for name in request.feature_columns or () if name]
    taken = [column for column in (plan.id, plan.label, plan.split, *plan.features) if column]
    if twice := next((column for place, column in enumerate(taken) if column in taken[:place]), None):
        raise GsslError(
            f"Column {twice.name!r} of {table.name} can be only one of the id, the label, the split and a feature."
        )
    drawn = [c for c in drawing_columns(table, network.is_one_file) if c not in taken]
    text = f"Columns of {table.name} that say how it was drawn are no features."
    findings.note("ignored", len(drawn), text, names_of(drawn))
    chosen = {*plan.features, *drawn}
    if request.split is None:
        plan.split = labels.split_column(table, [c for c in plan.free if c not in chosen], findings)
    if request.label is None and table.name.lower().removesuffix(".gz").endswith(".content"):
        plan.label = plan.free[-1] if plan.free else None
    elif request.label is None:
        free = [c for c in plan.free if c not in chosen and not labels.could_be_split(c)]
        plan.label = labels.label_column(table, [c for c in free if not c.cells.equals(plan.id.cells)], findings)
    if request.feature_columns is None and not request.features:
        plan.features = features.feature_columns(table, [c for c in plan.free if c not in chosen], plan.label, findings)


def join(plan: Plan, findings: Findings) -> tuple[pa.Array, np.ndarray]:
    """The ids, first those that the files list and then the others sorted, and the edges as positions among them."""
    listed = plan.id.text if plan.id else pa.array([], TEXT)
    spelled = pa.concat_arrays([listed, plan.declared, plan.ends.dictionary])
    plain = without_point_zero(spelled)
    changed = spelled.filter(positions(spelled, plain) < 0).unique()
    findings.note("merged", len(changed), "Ids such as 1.0 are read as the whole number.", changed)
    known = len(listed) + len(plan.declared)
    listed, linked = plain[: len(listed)], plain[known:]
    others = linked.filter(positions(linked, plain[:known]) < 0).unique()
    unlisted = pa.concat_arrays([plain[len(listed) : known], others.take(natural_order(others))])
    unlisted = unlisted.filter(positions(unlisted, listed) < 0)
    if plan.nodes:
        name, lonely = plan.nodes.name, listed.filter(positions(listed, linked) < 0)
        if plan.id and len(listed.unique()) < len(listed):
            plan.nodes.refuse(plan.id, positions(listed, listed) != np.arange(len(listed)), "repeats an id.")
        findings.note("read", len(listed), f"Rows of {name} are joined by the column {plan.columns.id!r}.")
        findings.note("read", len(lonely), f"Nodes of {name} that are in no edge are kept.", lonely)
        findings.note(
            "filled", len(unlisted), f"Nodes missing from {name} have no label, and typical values for it.", unlisted
        )
    ids = pa.concat_arrays([listed, unlisted])
    check_limit(plan.edges.name, "nodes", len(ids))
    return ids, positions(linked, ids)[flags(plan.ends.indices)].reshape(2, -1)


def file_features(
    plan: Plan, ids: pa.Array, request: ImportRequest, findings: Findings
) -> tuple[sparse.csr_array | None, Table | None]:
    if not request.features:
        return None, None
    reserved = {column.name.lower() for column in (plan.id, plan.label, plan.split) if column}
    return read_features(File(Path(request.features)), ids, plan.label, reserved, request, findings)


def assemble(plan: Plan, request: ImportRequest, name: str, findings: Findings) -> tuple[Graph, Report]:
    findings.note(
        "read", len(plan.edges), f"Edges of {plan.edges.name} run from {plan.source.name!r} to {plan.target.name!r}."
    )
    unused = names_of([column for column in plan.edges.columns if column not in (plan.source, plan.target)])
    findings.note("ignored", len(unused), "Edge weights and the edges' other columns are not used.", unused)
    ids, edges = join(plan, findings)
    blocks = [file_features(plan, ids, request, findings)[0]]
    parts: dict[str, Any] = {}
    if table := plan.nodes:
        rows = np.where(np.arange(len(ids)) < len(table), np.arange(len(ids)), -1)
        classes = np.full(len(table), UNLABELLED)
        if plan.label:
            classes, parts["class_names"] = labels.read_labels(table, plan.label, request, findings)
            parts["labels"] = np.append(classes, UNLABELLED)[rows]
            found = parts["class_names"]
            findings.note("read", len(found), f"The classes are the values of {plan.label.name!r}.", found)
        if plan.split:
            parts["splits"] = {
                "given": np.append(labels.read_split(table, plan.split, classes, findings), UNUSED)[rows]
            }
        if plan.features:
            blocks.append(features.encode(table, plan.features, rows, request, findings))
        if request.features and not plan.features:
            text = f"The feature file is used in place of the other columns of {table.name}."
            findings.note("ignored", len(plan.free), text, names_of(plan.free))
        parts["attributes"] = features.attributes(plan.free, plan.features, rows, findings)
    if found_blocks := [block for block in blocks if block is not None]:
        parts["features"] = sparse.hstack(found_blocks, format="csr")
    graph = Graph.build(
        name, ids.to_pylist(), edges if _directed(plan, edges, request, findings) else both_ways(edges), **parts
    )
    return graph, report(graph, edges, plan.columns, findings)


def _directed(plan: Plan, edges: np.ndarray, request: ImportRequest, findings: Findings) -> bool:
    """A list that never has both directions of an edge most likely names each undirected edge once."""
    if (stated := plan.directed if request.directed is None else request.directed) is not None:
        return stated
    links = simple_adjacency(edges, int(edges.max()) + 1)
    if not (mutual := (links * links.T).nnz > 0):
        findings.note(
            "read", links.nnz, "No edge is listed both ways, so all are undirected. --directed keeps their direction."
        )
    return mutual


def report(graph: Graph, edges: np.ndarray, columns: Columns, findings: Findings) -> Report:
    """`edges` are those of the file."""
    ids, count = graph.node_ids, graph.node_count
    loops = edges[0] == edges[1]
    findings.note("ignored", loops.sum(), "Self-loops do not count as edges.", ids[edges[0, loops][:EXAMPLES]])
    pairs = np.sort((edges.min(axis=0).astype(np.int64) * count + edges.max(axis=0))[~loops])
    again = pairs[1:][pairs[1:] == pairs[:-1]]
    examples = (f"{ids[pair // count]} – {ids[pair % count]}" for pair in dict.fromkeys(again[:1000]))
    findings.note("merged", len(again), "Edges that repeat another, in either direction, count once.", examples)
    if graph.features is None:
        findings.note("filled", count, "There are no features, so methods train on structural ones.")
    if not graph.class_count:
        findings.note("read", count, "There are no labels, so there is no homophily or accuracy to measure.")
    elif graph.splits and not folds(graph):
        findings.note("read", 1, "The split cannot be scored: each part needs labels, and training two classes.")
    return Report(
        **columns.model_dump(),
        nodes=count,
        edges=len(pairs) - len(again),
        edges_in_file=edges.shape[1],
        features=graph.feature_count,
        classes=graph.class_count,
        unlabelled=int(np.sum(graph.labels < 0)),
        notes=tuple(findings.notes),
    )
