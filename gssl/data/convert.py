"""Between `Graph`'s parts and PyG's or NetworkX's objects."""

from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from gssl.data.graph import TEST, TRAIN, UNLABELLED, VALIDATION, Graph, both_ways, could_name_classes
from gssl.data.matrices import dense
from gssl.data.splits import roles_of_masks
from gssl.errors import GsslError

_MASKS = {"train_mask": TRAIN, "val_mask": VALIDATION, "test_mask": TEST}


def parts_of_pyg(data: Any) -> dict[str, Any]:
    import torch

    def array(key: str) -> Any:
        tensor = getattr(data, key, None)
        if not isinstance(tensor, torch.Tensor):
            return None if tensor is None else np.asarray(tensor)
        tensor = tensor.float() if tensor.is_floating_point() else tensor
        if tensor.layout == torch.strided:
            return tensor.numpy(force=True)
        entries = tensor.to_sparse_coo().coalesce().cpu()
        return sparse.csr_array((entries.values().numpy(), tuple(entries.indices().numpy())), shape=entries.shape)

    edges, labels = array("edge_index"), array("y")
    if edges is None:
        raise GsslError("The PyG graph has no edge_index.")
    if labels is not None and labels.shape[1:] == (1,):
        labels = labels[:, 0]
    masks = [array(key) for key in _MASKS]
    splits = {}
    if all(mask is not None for mask in masks):
        if any(len(mask) != data.num_nodes for mask in masks):
            raise GsslError("Each mask needs one true or false for every node, not a list of positions.")
        splits["given"] = roles_of_masks(*(mask.T for mask in masks))
    elif any(mask is not None for mask in masks):
        raise GsslError(f"A split needs all of {', '.join(_MASKS)}. Add the missing ones, or delete the rest.")
    return {"nodes": int(data.num_nodes), "edges": edges, "features": array("x"), "labels": labels, "splits": splits}


def pyg_data(graph: Graph, split: np.ndarray | None) -> Any:
    import torch
    from torch_geometric.data import Data

    data = Data(edge_index=torch.tensor(graph.edges), num_nodes=graph.node_count)
    if graph.features is not None:
        data.x = torch.tensor(dense(graph.features))
    if graph.items.class_count:
        data.y = torch.tensor(graph.items.labels)
    if graph.collection:
        data.batch = torch.tensor(graph.collection.membership)
    if split is not None:
        for key, role in _MASKS.items():
            data[key] = torch.tensor(role == split.T).squeeze(1)
    return data


def parts_of_networkx(graph: Any, label: str | None, features: str | None) -> dict[str, Any]:
    if not hasattr(graph, "is_multigraph"):
        raise GsslError(f"Expected a NetworkX graph, not {type(graph).__name__}.")
    if not all(isinstance(name, str | None) for name in (label, features)):
        raise GsslError("label and features each name one node attribute; that of features holds a list of numbers.")

    def column(key: str) -> list[Any]:
        return [value for _, value in graph.nodes(data=key)]

    present = {key for _, data in graph.nodes(data=True) for key, value in data.items() if value is not None}
    if absent := next((key for key in (label, features) if key and key not in present), None):
        raise GsslError(f"No node has the attribute {absent!r}.")
    if label is None:
        usual = [key for key in ("y", "label", "class") if key in present and _could_be_classes(column(key))]
        # Titles may repeat now and then, but classes recur throughout.
        label = min(usual, key=lambda key: 2 * len(set(map(str, column(key)))) > len(graph), default="")
    if features is None:
        is_place = "y" in present and label != "y" and all(_scalars(column(key)) for key in "xy")
        features = next((key for key in ("x", "features") if key in present and not (key == "x" and is_place)), "")
    position = {node: index for index, node in enumerate(graph)}
    edges = np.array([(position[a], position[b]) for a, b in graph.edges()], dtype=np.int64).reshape(-1, 2).T
    parts = {
        "nodes": list(graph),
        "edges": edges if graph.is_directed() else both_ways(edges),
        "features": column(features) if features else None,
    }
    if label:
        values = column(label)
        if (
            len({len(value) if isinstance(value, list | set | tuple) else 1 for value in values if value is not None})
            > 1
        ):
            raise GsslError(f"Some nodes have several classes in {label!r}. Give each node one, or give label=''.")
        names = [None if _is_missing(value) else str(value) for value in values]
        classes = sorted(
            {name for name in names if name is not None}, key=lambda name: (name.isdigit() and len(name), name)
        )
        codes = {name: code for code, name in enumerate(classes)}
        parts |= {"labels": [UNLABELLED if name is None else codes[name] for name in names], "class_names": classes}
    keys = dict.fromkeys(key for _, data in graph.nodes(data=True) for key in data if key not in (label, features))
    columns = {key: _scalars(column(key)) for key in keys}
    return parts | {"attributes": {key: values for key, values in columns.items() if values is not None}}


def _could_be_classes(values: list[Any]) -> bool:
    """Neither measurements nor a title for each node. Of very few nodes, each may have its own class."""
    given = [value for value in values if not _is_missing(value)]
    if any(isinstance(value, float | np.floating) and value % 1 for value in given):
        return False
    distinct = len(set(map(str, given)))
    return distinct <= 3 or could_name_classes(distinct, len(given))


def _scalars(values: list[Any]) -> list[Any] | None:
    """Numbers with NaN for the gaps, or else text; None for lists and other objects."""
    given = [value for value in values if value is not None]
    if not given or not all(np.isscalar(value) for value in given):
        return None
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in given):
        return [np.nan if value is None else float(value) for value in values]
    return ["" if value is None or value != value else str(value) for value in values]


def _is_missing(label: Any) -> bool:
    """None, NaN, or PyG's -1."""
    return label is None or (isinstance(label, int | float | np.number) and (np.isnan(label) or label == UNLABELLED))
