"""These functions convert between a `Graph` and PyG's or NetworkX's objects, for `Graph.from_pyg` and its like."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from gssl.data.checks import UNLABELLED, checked_labels, could_name_classes
from gssl.data.graph import TEST, TRAIN, VALIDATION, Collection, Graph, both_ways
from gssl.data.matrices import dense
from gssl.data.splits import roles_of_masks
from gssl.data.weights import weighted_both_ways, with_gaps_filled
from gssl.errors import GsslError

_MASKS = {"train_mask": TRAIN, "val_mask": VALIDATION, "test_mask": TEST}


def from_pyg(data: Any, name: str) -> Graph:
    """Converts a PyG `Data` to a graph, or a `Batch` with a label for each graph to a collection."""
    edges, weights = _edges_and_weights(data)
    labels = _to_numpy(data, "y")
    if labels is not None and labels.shape[1:] == (1,):
        labels = labels[:, 0]
    nodes = int(data.num_nodes)
    features = _to_numpy(data, "x")
    splits = _splits_of_masks(data)

    labels_are_of_nodes = np.shape(labels) in ((), (nodes,))
    if getattr(data, "batch", None) is None or labels_are_of_nodes:
        return Graph.build(name, nodes, edges, features, labels, splits=splits, weights=weights)

    membership = data.batch.numpy(force=True).copy()
    if np.diff(membership).min(initial=0) < 0 or not np.bincount(membership).all():
        raise GsslError("In a collection, each graph needs at least one node, and its nodes must be consecutive.")
    graph_labels, _ = checked_labels(labels, None, int(membership[-1]) + 1)
    union = Graph.build(name, nodes, edges, features, splits=splits, weights=weights)
    return replace(union, collection=Collection(membership, graph_labels))


def _edges_and_weights(data: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """Returns the edges of a PyG `Data` and any weights, from `edge_index` or from a sparse `adj_t` or `adj`."""
    edges = _to_numpy(data, "edge_index")
    if isinstance(edges, np.ndarray):
        for key in ("edge_weight", "weight", "edge_attr"):  # PyG's from_networkx keeps NetworkX's name
            values = _to_numpy(data, key)
            one_for_each_edge = values is not None and values.size == edges.size // 2
            if one_for_each_edge and (key != "edge_attr" or values.dtype.kind == "f"):
                return edges, with_gaps_filled(values.ravel().astype(np.float64))
        return edges, None
    for key in ("edge_index", "adj_t", "adj"):
        if (matrix := _to_numpy(data, key)) is not None:
            entries = sparse.coo_array(matrix.T if key == "adj_t" else matrix)
            return np.array(entries.coords), entries.data if entries.nnz else None
    raise GsslError("The PyG graph has no edge_index and no adj_t.")


def _to_numpy(data: Any, key: str) -> Any:
    """Returns an attribute of a PyG `Data` as a NumPy array or a CSR matrix, or None if it is absent."""
    import torch

    tensor = getattr(data, key, None)
    if hasattr(tensor, "to_torch_sparse_coo_tensor"):  # torch-sparse's SparseTensor
        tensor = tensor.to_torch_sparse_coo_tensor()  # type: ignore[union-attr]
    if not isinstance(tensor, torch.Tensor):
        return tensor if tensor is None or sparse.issparse(tensor) else np.asarray(tensor)
    if tensor.is_floating_point():
        tensor = tensor.float()
    if tensor.layout == torch.strided:
        return tensor.numpy(force=True)
    entries = tensor.detach().to_sparse_coo().coalesce().cpu()
    return sparse.csr_array((entries.values().numpy(), tuple(entries.indices().numpy())), shape=entries.shape)


def _splits_of_masks(data: Any) -> dict[str, np.ndarray]:
    masks = [_to_numpy(data, key) for key in _MASKS]
    if all(mask is None for mask in masks[1:]):  # a lone train_mask, as in PyG's KarateClub, leaves nothing to score on
        return {}
    if any(mask is None for mask in masks):
        raise GsslError(f"A split needs all of {', '.join(_MASKS)}. Add the missing ones, or delete the rest.")
    if any(len(mask) != data.num_nodes for mask in masks):
        raise GsslError("Each mask needs one true or false for every node, not a list of positions.")
    return {"given": roles_of_masks(*(mask.T for mask in masks))}


def to_pyg(graph: Graph, roles: np.ndarray | None) -> Any:
    """Converts a graph to a PyG `Data`, with masks made from `roles`, which has the shape (splits, nodes)."""
    import torch
    from torch_geometric.data import Data

    data = Data(x=torch.tensor(dense(graph.inputs)), edge_index=torch.tensor(graph.edges), num_nodes=graph.node_count)
    if graph.weights is not None:
        data.edge_weight = torch.tensor(graph.weights, dtype=torch.float32)
    if graph.items.class_count:
        data.y = torch.tensor(graph.items.labels)
    if graph.collection:
        data.batch = torch.tensor(graph.collection.membership)
    if roles is not None:
        for key, role in _MASKS.items():
            data[key] = torch.tensor(role == roles.T).squeeze(1)
    return data


def from_networkx(graph: Any, label: str | None, features: str | None, name: str) -> Graph:
    """Converts a NetworkX graph. `label` and `features` name node attributes; None guesses, and "" means none."""
    if not hasattr(graph, "is_multigraph"):
        raise GsslError(f"Expected a NetworkX graph, not {type(graph).__name__}.")
    if not all(isinstance(key, str | None) for key in (label, features)):
        raise GsslError("label and features each name one node attribute; that of features holds a list of numbers.")

    keys = dict.fromkeys(key for _, data in graph.nodes(data=True) for key in data)
    columns = {key: [value for _, value in graph.nodes(data=key)] for key in keys}
    columns = {key: values for key, values in columns.items() if any(value is not None for value in values)}
    for key in (label, features):
        if key and key not in columns:
            raise GsslError(f"No node has the attribute {key!r}.")
    if label is None:
        label = _guess_label(columns, len(graph))
    if features is None:
        features = _guess_features(columns, label)

    position = {node: index for index, node in enumerate(graph)}
    edges = np.array([(position[a], position[b]) for a, b in graph.edges()], dtype=np.int64).reshape(-1, 2).T
    given = [weight if isinstance(weight, Real) else np.nan for *_, weight in graph.edges(data="weight", default=1)]
    weights = None if all(weight == 1 for weight in given) else with_gaps_filled(np.array(given, np.float64))
    if not graph.is_directed():
        edges, weights = (both_ways(edges), None) if weights is None else weighted_both_ways(edges, weights)
    labels, class_names = _encode_classes(columns[label], label) if label else (None, None)
    others = {key: _scalars(values) for key, values in columns.items() if key not in (label, features)}
    return Graph.build(
        name,
        list(graph),
        edges,
        columns[features] if features else None,
        labels,
        class_names,
        weights=weights,
        attributes={key: values for key, values in others.items() if values is not None},
    )


def _guess_label(columns: dict[Any, list[Any]], nodes: int) -> str:
    candidates = [key for key in ("y", "label", "class") if key in columns and _could_be_classes(columns[key])]
    # Titles may repeat now and then, but classes recur throughout.
    return min(candidates, key=lambda key: 2 * len(set(map(str, columns[key]))) > nodes, default="")


def _guess_features(columns: dict[Any, list[Any]], label: str) -> str:
    x_is_coordinate = label != "y" and all(_scalars(columns.get(key, [])) for key in ("x", "y"))
    if "x" in columns and not x_is_coordinate:
        return "x"
    return "features" if "features" in columns else ""


def _encode_classes(values: list[Any], key: str) -> tuple[list[int], list[str]]:
    """Returns each node's class number, and the class names in natural order."""
    lengths = {len(value) if isinstance(value, list | set | tuple) else 1 for value in values if value is not None}
    if len(lengths) > 1:
        raise GsslError(f"Some nodes have several classes in {key!r}. Give each node one, or give label=''.")
    names = [None if _is_missing(value) else str(value) for value in values]
    distinct = {name for name in names if name is not None}
    classes = sorted(distinct, key=lambda name: (len(name) if name.isdigit() else 0, name))
    codes = {name: code for code, name in enumerate(classes)}
    return [UNLABELLED if name is None else codes[name] for name in names], classes


def _could_be_classes(values: list[Any]) -> bool:
    """Rules out measurements and a title for each node. Among very few nodes, each may have its own class."""
    given = [value for value in values if not _is_missing(value)]
    if any(isinstance(value, float | np.floating) and value % 1 for value in given):
        return False
    distinct = len(set(map(str, given)))
    return distinct <= 3 or could_name_classes(distinct, len(given))


def _scalars(values: list[Any]) -> list[Any] | None:
    """Returns the values as numbers with NaN for the gaps, or else as text; None for lists and other objects."""
    given = [value for value in values if value is not None]
    if not given or not all(np.isscalar(value) for value in given):
        return None
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in given):
        return [np.nan if value is None else float(value) for value in values]
    return ["" if value is None or value != value else str(value) for value in values]


def _is_missing(label: Any) -> bool:
    """Returns whether a label is None, NaN or PyG's -1."""
    return label is None or (isinstance(label, int | float | np.number) and (np.isnan(label) or label == UNLABELLED))
