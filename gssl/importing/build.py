"""This module joins an edge table, a node table and a feature file into a graph, and reports on it."""

from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.data.checks import UNLABELLED
from gssl.data.graph import UNUSED, Graph, both_ways, simple_adjacency
from gssl.data.splits import load_splits
from gssl.data.weights import weighted_both_ways
from gssl.errors import GsslError
from gssl.importing.columns.encoding import Block, encode_features, feature_parts
from gssl.importing.columns.features import read_attributes
from gssl.importing.columns.labels import read_labels
from gssl.importing.columns.split import read_split
from gssl.importing.columns.weights import usable_weights, weight_values
from gssl.importing.files import File, check_limit
from gssl.importing.formats.feature_files import read_feature_file
from gssl.importing.log import EXAMPLES, ImportLog
from gssl.importing.plan import ImportPlan
from gssl.importing.request import Columns, ImportRequest, NoteKind, Report
from gssl.importing.tables.column import TEXT, index_in, natural_order, to_numpy, without_point_zero
from gssl.importing.tables.column_names import PAYMENT, has_word
from gssl.importing.tables.table import Table


def join_by_id(plan: ImportPlan, log: ImportLog) -> tuple[pa.Array, np.ndarray]:
    """Returns the node ids, and the edges (2, edges) as positions among them.

    The ids that the files list come first, in their order. Those that occur only in edges follow, sorted.
    """
    listed = plan.id.text if plan.id else pa.array([], TEXT)
    spelled = pa.concat_arrays([listed, plan.declared, plan.endpoints.dictionary])
    plain = without_point_zero(spelled)
    changed = spelled.filter(index_in(spelled, plain) < 0).unique()
    log.note("merged", len(changed), "Ids such as 1.0 are read as the whole number.", changed)
    known = len(listed) + len(plan.declared)
    listed = plain[: len(listed)]
    linked = plain[known:]
    others = linked.filter(index_in(linked, plain[:known]) < 0).unique()
    unlisted = pa.concat_arrays([plain[len(listed) : known], others.take(natural_order(others))])
    unlisted = unlisted.filter(index_in(unlisted, listed) < 0)
    if plan.nodes:
        name = plan.nodes.name
        isolated = listed.filter(index_in(listed, linked) < 0)
        if plan.id and len(listed.unique()) < len(listed):
            plan.nodes.refuse(plan.id, index_in(listed, listed) != np.arange(len(listed)), "repeats an id.")
        log.note("read", len(listed), f"Rows of {name} are joined by the column {plan.columns.id!r}.")
        log.note("read", len(isolated), f"Nodes of {name} that are in no edge are kept.", isolated)
        log.note(
            "filled", len(unlisted), f"Nodes missing from {name} have no label, and typical values for it.", unlisted
        )
    ids = pa.concat_arrays([listed, unlisted])
    check_limit(plan.edges.name, "nodes", len(ids))
    return ids, index_in(linked, ids)[to_numpy(plan.endpoints.indices)].reshape(2, -1)


def file_features(
    plan: ImportPlan, ids: pa.Array, request: ImportRequest, log: ImportLog
) -> tuple[list[Block], Table | None]:
    """Returns the feature file's features, if there is such a file, and its table if it is one."""
    return read_feature_file(File(Path(request.features)), ids, plan, request, log) if request.features else ([], None)


def read_weights(plan: ImportPlan, request: ImportRequest, log: ImportLog) -> np.ndarray | None:
    """Returns a weight for each row of the edge table, or None if it has none."""
    if not plan.weight:
        return None
    values = weight_values(plan.edges, plan.weight, request.decimal, log)
    return usable_weights(values, f"the column {plan.weight.name!r} of {plan.edges.name}", plan.default_weight, log)


def edge_parts(edges: np.ndarray, weights: np.ndarray | None, directed: bool) -> dict[str, Any]:
    """Returns the `edges` and `weights` for `Graph.build`, with each undirected edge in both directions."""
    if not directed:
        edges, weights = (both_ways(edges), None) if weights is None else weighted_both_ways(edges, weights)
    return {"edges": edges, "weights": weights}


def build_graph(plan: ImportPlan, request: ImportRequest, name: str, log: ImportLog) -> tuple[Graph, Report]:
    """Carries a plan out, and returns the graph with its report."""
    text = f"Edges of {plan.edges.name} run from {plan.source.name!r} to {plan.target.name!r}."
    log.note("read", len(plan.edges), text)
    weights = read_weights(plan, request, log)
    ids, edges = join_by_id(plan, log)
    blocks, _ = file_features(plan, ids, request, log)
    parts = _node_table_parts(plan, plan.nodes, len(ids), request, log) if plan.nodes else {}
    parts |= feature_parts(blocks + parts.pop("blocks", []), request.scale, log)
    texts = {text.lower() for text in parts.get("text_columns", ())}
    if absent := [text for text in request.text_columns or () if text and text.lower() not in texts]:
        raise GsslError(f"No table of the nodes or their features has the column {absent[0]!r}.")
    parts |= edge_parts(edges, weights, _directed(plan, edges, request, log))
    if plan.kinds:
        kinds = np.where(to_numpy(pc.starts_with(ids, f"{plan.kinds[0]}:")), *plan.kinds)
        parts["attributes"] = {"kind of node": kinds} | parts.get("attributes", {})
    graph = Graph.build(name, ids.to_pylist(), **parts)
    return graph, make_report(graph, edges, plan.columns, plan.edges.name, log)


def _node_table_parts(
    plan: ImportPlan, table: Table, nodes: int, request: ImportRequest, log: ImportLog
) -> dict[str, Any]:
    """Returns the arguments of `Graph.build` that come from the node table."""
    rows = np.arange(nodes)
    rows[len(table) :] = -1  # a node without a row picks the default that is appended to each column
    parts: dict[str, Any] = {}
    classes = np.full(len(table), UNLABELLED)
    if plan.label:
        classes, class_names = read_labels(table, plan.label, request, log)
        parts["labels"] = np.append(classes, UNLABELLED)[rows]
        parts["class_names"] = class_names
        log.note("read", len(class_names), f"The classes are the values of {plan.label.name!r}.", class_names)
    if plan.split:
        roles = read_split(table, plan.split, classes, log)
        parts["splits"] = {"given": np.append(roles, UNUSED)[rows]}
    if plan.features:
        parts["blocks"] = encode_features(table, plan.features, rows, request, log)
    parts["attributes"] = read_attributes(plan.other_columns, plan.features, rows, log)
    return parts


def _directed(plan: ImportPlan, edges: np.ndarray, request: ImportRequest, log: ImportLog) -> bool:
    """Decides on direction. Payments have one, while another list that never has an edge both ways likely has none."""
    for stated in (request.directed, plan.directed):
        if stated is not None:
            return stated
    if plan.weight and has_word(plan.weight.name, PAYMENT):
        return True
    adjacency = simple_adjacency(edges, int(edges.max()) + 1)
    if (adjacency * adjacency.T).nnz:
        return True
    text = "No edge is listed both ways, so all are undirected. --directed keeps their direction."
    log.note("read", adjacency.nnz, text)
    return False


def make_report(graph: Graph, edges: np.ndarray, columns: Columns, file: str, log: ImportLog) -> Report:
    """Returns the graph's counts and the log's notes. `edges` are the file's own, with loops and repeats."""
    ids = graph.node_ids
    count = graph.node_count
    loops = edges[0] == edges[1]
    log.leave_out(file, "self-loop", "an edge joins two nodes", ids[edges[0, loops][:EXAMPLES]], loops.sum())
    pairs = np.sort((edges.min(axis=0).astype(np.int64) * count + edges.max(axis=0))[~loops])
    repeated = pairs[1:][pairs[1:] == pairs[:-1]]
    examples = (f"{ids[pair // count]} – {ids[pair % count]}" for pair in dict.fromkeys(repeated[:1000]))
    outcome = "count once"
    if graph.weights is not None:
        outcome += ". Their weights add up, unless the file lists every edge both ways alike"
    log.note("merged", len(repeated), f"Edges that repeat another, in either direction, {outcome}.", examples)
    if graph.features is None:
        log.note("filled", count, "There are no features, so methods train on structural ones.")
    if not graph.class_count:
        log.note("read", count, "There are no labels, so there is no homophily or accuracy to measure.")
    elif graph.splits and not load_splits(graph):
        log.note("read", 1, "The split cannot be scored: each part needs labels, and training two classes.")
    return Report(
        **columns.model_dump(exclude={"text_columns"}),
        text_columns=tuple(graph.text_columns),
        nodes=count,
        edges=len(pairs) - len(repeated),
        edges_in_file=edges.shape[1],
        features=graph.feature_count,
        classes=graph.class_count,
        unlabelled=int(np.sum(graph.labels < 0)),
        notes=tuple(sorted(log.notes, key=lambda note: get_args(NoteKind).index(note.kind))),
        unused=tuple(log.unused),
    )
