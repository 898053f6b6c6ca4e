"""A NumPy `.npz` file holds a whole graph. Its arrays are told apart by name, as a table's columns are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from gssl.data import readers
from gssl.data.graph import Graph, both_ways, could_name_classes
from gssl.data.splits import roles_of_masks
from gssl.errors import GsslError, choose
from gssl.importing.columns.labels import read_labels
from gssl.importing.files import File, check_limit, reading_as
from gssl.importing.log import ImportLog, option_with_each, quoted
from gssl.importing.request import Columns, ImportRequest
from gssl.importing.tables import column_names
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.table import Table

EDGES = r"edges?(index|list)?|links"
FEATURES = r"x|(node)?(feat|feature|attr|attribute)s?(matrix)?"
LABELS = rf"{column_names.LABEL}|ys|targets"
CSR_PART = r"(adj|attr)_(data|indices|indptr|shape)|class_names"


@dataclass
class NpzArrays:
    """These are the arrays of an `.npz` file, with the edges and the masks identified."""

    name: str
    edges: np.ndarray
    nodes: int | None  # where the file says
    class_names: list[str] | None
    masks: list[np.ndarray]
    others: dict[str, Any]  # all the other arrays, by name


def holds_graph(arrays: Mapping[str, np.ndarray]) -> bool:
    """Returns whether the arrays include edges, unlike those of a sparse feature matrix."""
    return "adj_data" in arrays or any(is_named(key, EDGES) for key in arrays)


def open_arrays(file: File, request: ImportRequest) -> NpzArrays:
    """Loads an `.npz` file without pickles, and finds its edges (2, edges) and its split masks."""
    if request.nodes or request.features or request.id or request.split or request.bipartite:
        raise GsslError(f"{file.name} holds a whole graph, so it takes no other file, id, split or --bipartite.")
    with reading_as(file.name, "a graph"), np.load(file.archive(), allow_pickle=False) as arrays:
        if not holds_graph(arrays):
            raise GsslError(
                f"{file.name} holds {quoted(arrays)}. A graph needs 'edges' or 'edge_index', "
                "or 'adj_data', 'adj_indices', 'adj_indptr' and 'adj_shape'."
            )
        by_name = {key: _loaded(arrays, key) for key in arrays if not re.fullmatch(CSR_PART, key)}
        masks = [key for pattern in column_names.MASKS.values() for key in by_name if is_named(key, f"{pattern}s?")]
        if len(masks) not in (0, 3) and request.split is None:
            raise ValueError(f"a split needs a training, a validation and a test mask, and it has {quoted(masks)}")
        split = [by_name.pop(key) for key in masks if request.split is None]
        if "adj_data" in arrays:
            parts = readers.gnn_benchmark_parts(arrays)
            if "attr_data" in arrays:
                by_name["attr"] = parts["features"]
            return NpzArrays(file.name, parts["edges"], parts["nodes"], parts["class_names"], split, by_name)
        key = next(key for key in by_name if is_named(key, EDGES))
        edges = by_name.pop(key)
        if edges.ndim != 2 or 2 not in edges.shape or edges.dtype.kind not in "iuf" or (edges % 1 != 0).any():
            raise ValueError(f"its edges must be pairs of whole numbers, not {edges.dtype} in the shape {edges.shape}")
        is_index = edges.shape[1] != 2 or (len(edges) == 2 and is_named(key, "edgeindex"))
        class_names = _loaded(arrays, "class_names").tolist() if "class_names" in arrays else None
        return NpzArrays(
            file.name, (edges if is_index else edges.T).astype(np.int64), None, class_names, split, by_name
        )


def _loaded(arrays: Mapping[str, np.ndarray], key: str) -> np.ndarray:
    """Loads one array. Pickled extras, which published files often carry, are left unread."""
    try:
        return arrays[key]
    except ValueError:
        if is_named(key, f"{EDGES}|{FEATURES}|{LABELS}"):
            raise
        return np.array(None)


def array_roles(arrays: NpzArrays, request: ImportRequest, log: ImportLog) -> Columns:
    """Chooses the label and feature arrays. One that fits a role only by its shape is an ambiguity."""
    by_name = arrays.others
    kind = f"array of {arrays.name}"
    label = choose(kind, request.label, by_name) if request.label else request.label
    chosen = tuple(choose(kind, key, by_name) for key in request.feature_columns or () if key)
    others = [key for key in by_name if key != label and key not in chosen]
    fewest_nodes = arrays.edges.max(initial=0) + 1
    per_node = [
        key
        for key in others
        if by_name[key].ndim and by_name[key].shape[0] >= fewest_nodes and not re.match("edge|weight", key.lower())
    ]

    def guess(pattern: str, fitting: list[str], meaning: str, option: str) -> str:
        named = [key for key in others if is_named(key, pattern)]
        likely = named or fitting
        if likely and len(named) != 1:
            log.ambiguous(
                f"In {arrays.name}, {quoted(likely, ' or ')} may be {meaning} or something else. "
                f"Give {option_with_each(option, [*likely[:4], ''])}."
            )
        return likely[0] if likely else ""

    if label is None:
        whole = [key for key in per_node if by_name[key].ndim == 1 and by_name[key].dtype.kind in "biuU"]
        fitting = [key for key in whole if could_name_classes(len(np.unique(by_name[key])), len(by_name[key]))]
        label = guess(LABELS, fitting, "the labels", "label")
    if request.feature_columns is None:
        fitting = [key for key in per_node if by_name[key].ndim == 2 and not is_named(key, LABELS) and key != label]
        guessed = guess(FEATURES, fitting, "the features", "feature-columns")
        chosen = (guessed,) if guessed else ()
    return Columns(label=label, feature_columns=chosen)


def graph_of_arrays(arrays: NpzArrays, roles: Columns, request: ImportRequest, name: str, log: ImportLog) -> Graph:
    """Builds the graph from the edges, the masks and the arrays that `roles` names."""
    by_name, edges = arrays.others, arrays.edges
    used = [key for key in (roles.label, *roles.feature_columns) if key]
    with reading_as(arrays.name, "a graph"):
        nodes = arrays.nodes or (by_name[used[0]].shape[0] if used else int(edges.max(initial=0)) + 1)
        blocks = [
            by_name[key].reshape(-1, 1) if by_name[key].ndim == 1 else by_name[key] for key in roles.feature_columns
        ]
        check_limit(arrays.name, "nodes", nodes)
        check_limit(arrays.name, "rows", edges.shape[1])
        check_limit(arrays.name, "features", sum(block.shape[1] for block in blocks))
        parts = _classes(arrays, roles.label, request, log) if roles.label else {}
        if blocks:
            parts["features"] = sparse.hstack(list(map(sparse.csr_array, blocks))) if len(blocks) > 1 else blocks[0]
        try:
            if edges.min(initial=0) < 0 or edges.max(initial=0) >= nodes:
                raise GsslError(f"An edge points outside the {nodes} nodes.")
            if arrays.masks:
                masks = (mask if mask.shape[-1] == nodes else mask.T for mask in arrays.masks)
                parts["splits"] = {"given": roles_of_masks(*masks)}
            graph = Graph.build(name, nodes, edges if request.directed else both_ways(edges), **parts)
        except GsslError as error:
            raise GsslError(f"{arrays.name}: {error}") from None
    kind = "a directed" if request.directed else "an undirected"
    log.note("read", nodes, f"{arrays.name} holds {kind} graph whose nodes are numbered from 0.", used)
    unused = [key for key in by_name if key not in used]
    log.note("ignored", len(unused), f"Other arrays of {arrays.name} are not used.", unused)
    return graph


def _classes(arrays: NpzArrays, key: str, request: ImportRequest, log: ImportLog) -> dict[str, Any]:
    """Returns the `labels` and `class_names` for `Graph.build`, from numbers, text or one-hot rows."""
    given = arrays.others[key]
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    elif given.ndim == 2 and np.isin(given, (0, 1)).all() and given.sum(axis=1).max() == 1:
        given = np.where(given.any(axis=1), given.argmax(axis=1), -1)
    if given.ndim != 1 or given.dtype.kind not in "US":
        return {"labels": given, "class_names": arrays.class_names}
    table = Table.of(arrays.name, [(key, given.astype(str).tolist())], len(given))
    codes, class_names = read_labels(table, table.columns[0], request, log)
    return {"labels": codes, "class_names": class_names}
