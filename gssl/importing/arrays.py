"""A whole graph in a NumPy `.npz` file, whose arrays are told apart by name as a table's columns are."""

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
from gssl.importing import labels, names
from gssl.importing.files import File, check_limit, refusing
from gssl.importing.findings import Findings, either, quoted
from gssl.importing.request import Columns, ImportRequest
from gssl.importing.table import Table

EDGES = r"edges?(index|list)?|links"
FEATURES = r"x|(node)?(feat|feature|attr|attribute)s?(matrix)?"
LABELS = rf"{names.LABEL}|ys|targets"
CSR_PART = r"(adj|attr)_(data|indices|indptr|shape)|class_names"


@dataclass
class Arrays:
    name: str
    edges: np.ndarray
    nodes: int | None  # where the file says
    class_names: list[str] | None
    masks: list[np.ndarray]
    free: dict[str, Any]  # all the others


def holds_graph(arrays: Mapping[str, np.ndarray]) -> bool:
    return "adj_data" in arrays or any(names.is_named(key, EDGES) for key in arrays)


def open_arrays(file: File, request: ImportRequest) -> Arrays:
    if request.nodes or request.features or request.id or request.split or request.bipartite:
        raise GsslError(f"{file.name} holds a whole graph, so it takes no other file, id, split or --bipartite.")
    with refusing(file.name, "a graph"), np.load(file.archive(), allow_pickle=False) as arrays:
        if not holds_graph(arrays):
            raise GsslError(
                f"{file.name} holds {quoted(arrays)}. A graph needs 'edges' or 'edge_index', "
                "or 'adj_data', 'adj_indices', 'adj_indptr' and 'adj_shape'."
            )
        free = {key: _loaded(arrays, key) for key in arrays if not re.fullmatch(CSR_PART, key)}
        masks = [key for pattern in names.MASKS.values() for key in free if names.is_named(key, f"{pattern}s?")]
        if len(masks) not in (0, 3) and request.split is None:
            raise ValueError(f"a split needs a training, a validation and a test mask, and it has {quoted(masks)}")
        split = [free.pop(key) for key in masks if request.split is None]
        if "adj_data" in arrays:
            parts = readers.gnn_benchmark_parts(arrays)
            free |= {"attr": parts["features"]} if "attr_data" in arrays else {}
            return Arrays(file.name, parts["edges"], parts["nodes"], parts["class_names"], split, free)
        key = next(key for key in free if names.is_named(key, EDGES))
        edges = free.pop(key)
        if edges.ndim != 2 or 2 not in edges.shape or edges.dtype.kind not in "iuf" or (edges % 1 != 0).any():
            raise ValueError(f"its edges must be pairs of whole numbers, not {edges.dtype} in the shape {edges.shape}")
        is_index = edges.shape[1] != 2 or (len(edges) == 2 and names.is_named(key, "edgeindex"))
        class_names = _loaded(arrays, "class_names").tolist() if "class_names" in arrays else None
        return Arrays(file.name, (edges if is_index else edges.T).astype(np.int64), None, class_names, split, free)


def _loaded(arrays: Mapping[str, np.ndarray], key: str) -> np.ndarray:
    """Pickled extras, which published files often carry, are left unread."""
    try:
        return arrays[key]
    except ValueError:
        if names.is_named(key, f"{EDGES}|{FEATURES}|{LABELS}"):
            raise
        return np.array(None)


def array_roles(arrays: Arrays, request: ImportRequest, findings: Findings) -> Columns:
    """An array that has the shape for a role, under a name that says nothing, is asked about."""
    free, kind = arrays.free, f"array of {arrays.name}"
    label = request.label and choose(kind, request.label, free)
    chosen = tuple(choose(kind, key, free) for key in request.feature_columns or () if key)
    others = [key for key in free if key != label and key not in chosen]
    least = arrays.edges.max(initial=0) + 1
    per_node = [
        key
        for key in others
        if free[key].ndim and free[key].shape[0] >= least and not re.match("edge|weight", key.lower())
    ]

    def guess(pattern: str, fitting: list[str], meaning: str, option: str) -> str:
        named = [key for key in others if names.is_named(key, pattern)]
        likely = named or fitting
        if likely and len(named) != 1:
            findings.doubt(
                f"In {arrays.name}, {quoted(likely, ' or ')} may be {meaning} or something else. "
                f"Give {either(option, [*likely[:4], ''])}."
            )
        return likely[0] if likely else ""

    if label is None:
        whole = [key for key in per_node if free[key].ndim == 1 and free[key].dtype.kind in "biuU"]
        fitting = [key for key in whole if could_name_classes(len(np.unique(free[key])), len(free[key]))]
        label = guess(LABELS, fitting, "the labels", "label")
    if request.feature_columns is None:
        fitting = [key for key in per_node if free[key].ndim == 2 and not names.is_named(key, LABELS) and key != label]
        chosen = tuple(filter(None, [guess(FEATURES, fitting, "the features", "feature-columns")]))
    return Columns(label=label, feature_columns=chosen)


def graph_of_arrays(arrays: Arrays, roles: Columns, request: ImportRequest, name: str, findings: Findings) -> Graph:
    free, edges, used = arrays.free, arrays.edges, list(filter(None, [roles.label, *roles.feature_columns]))
    with refusing(arrays.name, "a graph"):
        nodes = arrays.nodes or (free[used[0]].shape[0] if used else int(edges.max(initial=0)) + 1)
        blocks = [free[key].reshape(-1, 1) if free[key].ndim == 1 else free[key] for key in roles.feature_columns]
        check_limit(arrays.name, "nodes", nodes)
        check_limit(arrays.name, "rows", edges.shape[1])
        check_limit(arrays.name, "features", sum(block.shape[1] for block in blocks))
        parts = _classes(arrays, roles.label, request, findings) if roles.label else {}
        if blocks:
            parts["features"] = sparse.hstack(list(map(sparse.csr_array, blocks))) if blocks[1:] else blocks[0]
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
    findings.note("read", nodes, f"{arrays.name} holds {kind} graph whose nodes are numbered from 0.", used)
    unused = [key for key in free if key not in used]
    findings.note("ignored", len(unused), f"Other arrays of {arrays.name} are not used.", unused)
    return graph


def _classes(arrays: Arrays, key: str, request: ImportRequest, findings: Findings) -> dict[str, Any]:
    """From numbers, text, or one-hot rows."""
    given = arrays.free[key]
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    elif given.ndim == 2 and np.isin(given, (0, 1)).all() and given.sum(axis=1).max() == 1:
        given = np.where(given.any(axis=1), given.argmax(axis=1), -1)
    if given.ndim != 1 or given.dtype.kind not in "US":
        return {"labels": given, "class_names": arrays.class_names}
    table = Table.of(arrays.name, [(key, given.astype(str).tolist())], len(given))
    codes, class_names = labels.read_labels(table, table.columns[0], request, findings)
    return {"labels": codes, "class_names": class_names}
