"""An `.npz` or MATLAB file holds a whole graph. Its arrays are told apart by name, as a table's columns are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from gssl.data.checks import could_name_classes
from gssl.data.graph import Graph
from gssl.data.matrices import dense, one_hot
from gssl.data.splits import roles_of_masks
from gssl.errors import GsslError, choose
from gssl.importing.build import edge_parts
from gssl.importing.columns.encoding import finite_matrix
from gssl.importing.columns.labels import read_labels
from gssl.importing.columns.weights import usable_weights
from gssl.importing.files import File, check_limit, reading_as
from gssl.importing.formats.matlab import read_matlab
from gssl.importing.formats.matrices import checked_sparse
from gssl.importing.log import ImportLog, option_with_each, quoted
from gssl.importing.request import Columns, ImportRequest
from gssl.importing.tables import column_names
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.table import Table

EDGES = r"edges?(index|list)?|links"
ADJACENCY = r"a|w|g|adj(acency)?(mat|matrix)?|net(work)?|graph|homo"
WEIGHTS = r"(edges?)?weights?|w|edge(attr|values?)"
FEATURES = r"x|(node)?(fea|feat|feature|attr|attribute)s?(matrix)?"
LABELS = rf"{column_names.LABEL}|ys|targets|gnd|groups?"
MOST_OPTIONS = 12  # that one ambiguity names


@dataclass
class GraphArrays:
    """These are a file's arrays, with the edges and the masks identified."""

    name: str
    class_names: list[str] | None
    masks: list[np.ndarray]
    others: dict[str, Any]  # all the other arrays, by name
    edges: np.ndarray = field(init=False)  # (2, edges)
    nodes: int | None = None  # where the file says
    matrices: list[str] = field(default_factory=list)  # the arrays that may be the adjacency matrix
    weights: list[str] = field(default_factory=list)  # the arrays that may be weights
    codes: list[str] = field(default_factory=list)  # the arrays that were the columns of a table of codes

    @property
    def count(self) -> int:
        """Counts the edges."""
        return self.edges.shape[1]


def holds_arrays(file: File) -> bool:
    """Returns whether a file holds a whole graph as named arrays, unlike an `.npz` of one sparse matrix."""
    if file.suffix != ".npz":
        return file.suffix == ".mat"
    with reading_as(file.name, "a graph"), np.load(file.archive(), allow_pickle=False) as arrays:
        return "format" not in arrays or "data" not in arrays


def open_arrays(file: File, request: ImportRequest, log: ImportLog) -> GraphArrays:
    """Loads an `.npz` file without pickles, or a MATLAB file, and finds its edges and its split masks."""
    if request.nodes or request.features or request.id or request.split or request.bipartite or request.text_columns:
        raise GsslError(f"{file.name} holds a whole graph, so it takes no other file, id, split, text or --bipartite.")
    with reading_as(file.name, "a graph"):
        by_name = read_matlab(file) if file.suffix == ".mat" else _read_npz(file)
        masks = [key for pattern in column_names.MASKS.values() for key in by_name if is_named(key, f"{pattern}s?")]
        if len(masks) not in (0, 3) and request.split is None:
            raise ValueError(f"a split needs a training, a validation and a test mask, and it has {quoted(masks)}")
        split = [by_name.pop(key) for key in masks if request.split is None]
        names = by_name.pop("class_names", np.array(None))
        arrays = GraphArrays(file.name, names.tolist() if names.ndim else None, split, by_name)
        key = _edge_array(arrays, request.source, log)
        given = by_name.pop(key)
        if _is_square(given) and not (is_named(key, EDGES) and given.shape[0] == 2):
            check_limit(file.name, "nodes", given.shape[0])
            entries = sparse.coo_array(given)
            entries.eliminate_zeros()
            arrays.edges, arrays.nodes = np.array(entries.coords, np.int64), given.shape[0]
            if (entries.data != 1).any():
                by_name[key] = entries.data
                arrays.weights = [key]
        else:
            arrays.edges = _pairs(given, key)
            if file.suffix == ".mat" and arrays.edges.min() > 0:  # MATLAB counts from 1
                arrays.edges -= 1
        fitting = [key for key, array in by_name.items() if array.shape in ((arrays.count,), (arrays.count, 1))]
        arrays.weights += [key for key in fitting if is_named(key, WEIGHTS) and by_name[key].dtype.kind in "iuf"]
        for key, array in by_name.items():  # MATLAB code often has a column for each node
            if array.ndim == 2 and array.shape[0] != arrays.nodes == array.shape[1]:
                by_name[key] = array.T
        if file.suffix == ".mat":
            _split_tables_of_codes(arrays)
    return arrays


def _read_npz(file: File) -> dict[str, Any]:
    """Returns the arrays by name, with parts such as `adj_data` and `adj_indices` joined as the matrix `adj`."""
    with np.load(file.archive(), allow_pickle=False) as arrays:
        by_name = {key: _loaded(arrays, key) for key in arrays}
    for key in [key.removesuffix("_indptr") for key in by_name if key.endswith("_indptr")]:
        *parts, shape = (by_name.pop(f"{key}_{part}") for part in ("data", "indices", "indptr", "shape"))
        by_name[key] = checked_sparse(sparse.csr_array(tuple(parts), tuple(shape)))
    return by_name


def _is_square(array: Any) -> bool:
    return array.ndim == 2 and array.shape[0] == array.shape[1] > 1 and array.dtype.kind in "biuf"


def _edge_array(arrays: GraphArrays, given: str | None, log: ImportLog) -> str:
    """Returns the name of the array that holds the edges, as pairs or as an adjacency matrix."""
    name, by_name = arrays.name, arrays.others
    square = [key for key, array in by_name.items() if _is_square(array) and not is_named(key, f"{FEATURES}|{LABELS}")]
    arrays.matrices = square
    if given:
        return choose(f"array of {name}", given, by_name)
    likely = [key for key in by_name if is_named(key, EDGES)][:1]
    likely = likely or [key for key in square if is_named(key, ADJACENCY)] or square
    if not likely:
        raise GsslError(
            f"{name} holds {quoted(by_name)}. A graph needs 'edges' or 'edge_index', or a square adjacency matrix."
        )
    if len(likely) > 1:
        advice = option_with_each("source", likely[:MOST_OPTIONS])
        log.ambiguous(f"The adjacency matrix in {name} may be {quoted(likely, ' or ')}. Give {advice}.")
    return likely[0]


def _pairs(edges: np.ndarray, key: str) -> np.ndarray:
    """Returns an array of pairs in the shape (2, edges)."""
    if edges.ndim != 2 or 2 not in edges.shape or edges.dtype.kind not in "iuf" or (edges % 1 != 0).any():
        raise ValueError(f"its edges must be pairs of whole numbers, not {edges.dtype} in the shape {edges.shape}")
    is_index = edges.shape[1] != 2 or (len(edges) == 2 and is_named(key, "edgeindex"))
    return (edges if is_index else edges.T).astype(np.int64)


def _split_tables_of_codes(arrays: GraphArrays) -> None:
    """Makes an array of each column of a narrow table of whole numbers, such as Facebook100's `local_info`."""
    for key, array in list(arrays.others.items()):
        is_table = isinstance(array, np.ndarray) and array.ndim == 2 and len(array) == arrays.nodes
        is_table = is_table and array.shape[1] <= MOST_OPTIONS and not is_named(key, f"{FEATURES}|{LABELS}")
        if is_table and _are_whole(array) and array.max() > 1:
            columns = {f"{key}_{place}": column for place, column in enumerate(arrays.others.pop(key).T, 1)}
            arrays.others |= columns
            arrays.codes += columns


def _are_whole(array: Any) -> bool:
    return array.dtype.kind in "biu" or (array.dtype.kind == "f" and bool((np.floor(array) == array).all()))


def _loaded(arrays: Mapping[str, np.ndarray], key: str) -> np.ndarray:
    """Loads one array. Pickled extras, which published files often carry, are left unread."""
    try:
        return arrays[key]
    except ValueError:
        if is_named(key, f"{EDGES}|{FEATURES}|{LABELS}"):
            raise
        return np.array(None)


def array_roles(arrays: GraphArrays, request: ImportRequest, log: ImportLog) -> Columns:
    """Chooses the weight, label and feature arrays. One that fits a role only by its shape is an ambiguity."""
    by_name = arrays.others
    kind = f"array of {arrays.name}"
    label = choose(kind, request.label, by_name) if request.label else request.label
    chosen = tuple(choose(kind, key, by_name) for key in request.feature_columns or () if key)
    weight = next(iter(arrays.weights), "") if request.weight is None else request.weight
    weight = weight and choose(kind, weight, by_name)
    others = [key for key in by_name if key not in (label, weight, *chosen, *arrays.weights)]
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
                f"In {arrays.name}, {quoted(likely, ' or ', MOST_OPTIONS)} may be {meaning} or something else. "
                f"Give {option_with_each(option, [*likely[:MOST_OPTIONS], ''])}."
            )
        return likely[0] if likely else ""

    if label is None:
        vectors = [key for key in per_node if by_name[key].ndim == 1]
        whole = [key for key in vectors if by_name[key].dtype.kind == "U" or _are_whole(by_name[key])]
        fitting = [key for key in whole if could_name_classes(len(np.unique(by_name[key])), len(by_name[key]))]
        label = guess(LABELS, fitting, "the labels", "label")
    if request.feature_columns is None:
        fitting = [key for key in per_node if by_name[key].ndim == 2 and not is_named(key, LABELS) and key != label]
        fitting = [key for key in fitting if not _is_square(by_name[key]) or not sparse.issparse(by_name[key])]
        guessed = guess(FEATURES, fitting, "the features", "feature-columns")
        chosen = (guessed,) if guessed else tuple(key for key in arrays.codes if key != label)
    return Columns(weight=weight, label=label, feature_columns=chosen)


def graph_of_arrays(arrays: GraphArrays, roles: Columns, request: ImportRequest, name: str, log: ImportLog) -> Graph:
    """Builds the graph from the edges, the masks and the arrays that `roles` names."""
    by_name, edges = arrays.others, arrays.edges
    used = [key for key in (roles.label, *roles.feature_columns) if key]
    with reading_as(arrays.name, "a graph"):
        nodes = arrays.nodes or (by_name[used[0]].shape[0] if used else int(edges.max(initial=0)) + 1)
        blocks = [_feature_block(arrays, key, log) for key in roles.feature_columns]
        check_limit(arrays.name, "nodes", max([nodes, *(by_name[key].shape[0] for key in used)]))
        check_limit(arrays.name, "rows", edges.shape[1])
        check_limit(arrays.name, "features", sum(block.shape[1] for block in blocks))
        parts = _classes(arrays, roles.label, request, log) if roles.label else {}
        weights = None
        if roles.weight:
            values = by_name[roles.weight].astype(np.float64).reshape(arrays.count)
            weights = usable_weights(values, f"the values of {roles.weight!r} in {arrays.name}", None, log)
        if blocks:
            parts["features"] = sparse.hstack(list(map(sparse.csr_array, blocks))) if len(blocks) > 1 else blocks[0]
        try:
            if edges.min(initial=0) < 0 or edges.max(initial=0) >= nodes:
                raise GsslError(f"An edge points outside the {nodes} nodes.")
            if arrays.masks:
                masks = (mask if mask.shape[-1] == nodes else mask.T for mask in arrays.masks)
                parts["splits"] = {"given": roles_of_masks(*masks)}
            graph = Graph.build(name, nodes, **edge_parts(edges, weights, bool(request.directed)), **parts)
        except GsslError as error:
            raise GsslError(f"{arrays.name}: {error}") from None
    kind = "a directed" if request.directed else "an undirected"
    log.note("read", nodes, f"{arrays.name} holds {kind} graph whose nodes are numbered from 0.", used)
    unused = [key for key in by_name if key not in (*used, roles.weight)]
    log.leave_out(arrays.name, "array", "not the edges, weights, features or labels", unused)
    return graph


def _feature_block(arrays: GraphArrays, key: str, log: ImportLog) -> Any:
    """Returns an array as a matrix (nodes, features), with codes one-hot."""
    array = arrays.others[key]
    if key in arrays.codes:
        values, codes = np.unique(array, return_inverse=True)
        return one_hot(codes, len(values))
    return finite_matrix(array.reshape(-1, 1) if array.ndim == 1 else array, log)


def _classes(arrays: GraphArrays, key: str, request: ImportRequest, log: ImportLog) -> dict[str, Any]:
    """Returns the `labels` and `class_names` for `Graph.build`, from numbers, text or 0/1 rows."""
    given = arrays.others[key]
    if given.ndim == 2 and 1 in given.shape:
        given = dense(given).ravel()
    elif given.ndim == 2 and ((marks := sparse.csr_array(given, dtype=np.float32)).data[marks.data != 0] == 1).all():
        if marks.sum(axis=1).max() > 1:
            given = np.array([";".join(map(str, row)) for row in marks.tolil().rows])
        else:
            given = np.where(marks.sum(axis=1), marks @ np.arange(marks.shape[1]), -1)
    given = dense(given)
    # Whether -1 is a class, and what else means none, is settled as it is for a table.
    if given.ndim != 1 or not (given.dtype.kind in "US" or request.unlabelled is not None or set(given) == {-1, 1}):
        return {"labels": given, "class_names": arrays.class_names}
    table = Table.of(arrays.name, [(key, given.astype(str).tolist())], len(given))
    codes, class_names = read_labels(table, table.columns[0], request, log)
    return {"labels": codes, "class_names": class_names}
