"""Each reader takes a benchmark's raw files, by file name, and returns the graph that PyG's loader would."""

import io
import json
import pickle
import warnings
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gssl.data.graph import TEST, TRAIN, VALIDATION, Collection, Graph, both_ways
from gssl.data.matrices import one_hot
from gssl.data.splits import roles_of_masks

Files = Mapping[str, Path]
PUBLIC_VALIDATION_NODES = 500
TU_PARTS = ("_A.txt", "_graph_indicator.txt", "_graph_labels.txt", "_node_labels.txt")
TU_DEGREE_CAP = 400


class _ArrayUnpickler(pickle.Unpickler):
    """Unpickles only the arrays and containers that Planetoid's files hold, so that a file can run no code."""

    ALLOWED = frozenset({
        ("__builtin__", "list"), ("collections", "defaultdict"), ("numpy", "dtype"), ("numpy", "ndarray"),
        ("numpy.core.multiarray", "_reconstruct"), ("scipy.sparse.csr", "csr_matrix"),
    })  # fmt: skip

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in self.ALLOWED:
            raise ValueError(f"the pickle asks for {module}.{name}, which no Planetoid file does")
        if name == "csr_matrix":
            return sparse.csr_matrix
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return super().find_class(module, name)


def planetoid(name: str, files: Files) -> Graph:
    """Reads Cora, CiteSeer or PubMed, with the public split and any Geom-GCN splits."""

    def part(suffix: str) -> Any:
        with files[f"ind.{name}.{suffix}"].open("rb") as file:
            return _ArrayUnpickler(file, encoding="latin1").load()

    test = np.loadtxt(files[f"ind.{name}.test.index"], dtype=np.int64)
    classes = np.vstack([part("ally"), part("ty")]).argmax(axis=1)
    positions = np.concatenate([np.arange(len(classes) - len(test)), test])
    nodes = int(test.max()) + 1
    # CiteSeer's test positions have gaps: those nodes get no features and class 0, as published.
    features = one_hot(positions, nodes).T @ sparse.vstack([part("allx"), part("tx")])
    labels = np.zeros(nodes, np.int64)
    labels[positions] = classes
    edges = np.array([(node, other) for node, others in part("graph").items() for other in others]).T
    train_count = len(part("y"))
    public = np.zeros(nodes, np.int8)
    public[:train_count] = TRAIN
    public[train_count : train_count + PUBLIC_VALIDATION_NODES] = VALIDATION
    public[test] = TEST
    splits = {"public": public, **_geom_gcn_splits(files)}
    return Graph.build(name, nodes, both_ways(edges[:, edges[0] != edges[1]]), features, labels, splits=splits)


def geom_gcn(name: str, files: Files) -> Graph:
    """Reads WebKB, Chameleon, Squirrel or Actor, which are directed and have self-loops."""
    header, *lines = files["out1_node_feature_label.txt"].read_text(encoding="utf-8").splitlines()
    ids, cells, classes = zip(*(line.split("\t") for line in lines if line.strip()), strict=True)
    order = np.argsort(np.array(ids, dtype=np.int64))
    if "feature_amount" in header:  # Actor lists the positions of its ones, some of them twice
        ones = np.array([(row, int(column)) for row, cell in enumerate(cells) for column in cell.split(",")])
        features = sparse.csr_array((np.ones(len(ones)), tuple(ones.T))).sign()
    else:
        features = np.loadtxt(cells, delimiter=",", dtype=np.float32, ndmin=2)
    edges = np.unique(np.loadtxt(files["out1_graph_edges.txt"], dtype=np.int64, skiprows=1, ndmin=2), axis=0).T
    labels = np.array(classes, dtype=np.int64)[order]
    return Graph.build(name, len(order), edges, features[order], labels, splits=_geom_gcn_splits(files))


def platonov(name: str, files: Files) -> Graph:
    """Reads one of the heterophilous graphs of Platonov et al. (2023), with its ten public splits."""
    with np.load(_only(files)) as file:
        labels = file["node_labels"]
        splits = {"public": roles_of_masks(file["train_masks"], file["val_masks"], file["test_masks"])}
        return Graph.build(name, len(labels), both_ways(file["edges"].T), file["node_features"], labels, splits=splits)


def gnn_benchmark(name: str, files: Files) -> Graph:
    """Reads an Amazon, Coauthor or syn-cora graph. Word counts become 0 or 1."""
    with np.load(_only(files)) as file:
        parts = gnn_benchmark_parts(file)
    edges, counts = parts.pop("edges"), parts.pop("features")
    return Graph.build(name, edges=both_ways(edges[:, edges[0] != edges[1]]), features=counts > 0, **parts)


def gnn_benchmark_parts(file: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Returns the arguments of `Graph.build` from an `.npz` of CSR parts, with edges and features as stored."""

    def matrix(key: str) -> sparse.csr_array:
        parts = tuple(file[f"{key}_{part}"] for part in ("data", "indices", "indptr"))
        result = sparse.csr_array(parts, tuple(file[f"{key}_shape"]))
        result.check_format(full_check=True)  # SciPy trusts the indices, and bad ones would crash the process
        return result

    adjacency = matrix("adj")
    try:
        class_names = list(file["class_names"])
    except (KeyError, ValueError):  # absent, or stored as a pickle
        class_names = None
    return {
        "nodes": adjacency.shape[0],
        "edges": np.array(adjacency.nonzero()),
        "features": matrix("attr") if "attr_data" in file else file.get("attr_matrix"),
        "labels": file.get("labels"),
        "class_names": class_names,
    }


def attributed(name: str, files: Files) -> Graph:
    """Reads BlogCatalog or Flickr, as PyG's `AttributedGraphDataset` does."""
    labels = np.loadtxt(files["labels.txt"], dtype=np.int64)[:, 1] - 1
    edges = np.loadtxt(files["edgelist.txt"], dtype=np.int64).T
    return Graph.build(name, len(labels), edges, sparse.load_npz(files["attrs.npz"]), labels)


def facebook100(name: str, files: Files) -> Graph:
    """Reads a Facebook100 network. The second profile column is the label, and the others are one-hot features."""
    from scipy.io import loadmat

    with _only(files).open("rb") as stream:
        file = loadmat(stream, spmatrix=False)
    profile = file["local_info"].astype(np.int64)
    columns = (np.unique(column, return_inverse=True) for column in np.delete(profile, 1, axis=1).T)
    features = sparse.hstack([one_hot(codes, len(values)) for values, codes in columns])
    return Graph.build(name, len(profile), both_ways(np.array(file["A"].nonzero())), features, profile[:, 1] - 1)


def wiki_cs(name: str, files: Files) -> Graph:
    """Reads Wiki-CS, whose twenty public splits share one test set."""
    file = json.loads(_only(files).read_bytes())
    edges = both_ways(np.array([(node, other) for node, others in enumerate(file["links"]) for other in others]).T)
    splits = {"public": roles_of_masks(file["train_masks"], file["val_masks"], file["test_mask"])}
    return Graph.build(name, len(file["labels"]), edges, file["features"], file["labels"], splits=splits)


def tu_collection(name: str, files: Files) -> Graph:
    """Reads a TU dataset from loose or zipped text files. Features are one-hot node labels, or else degrees."""
    texts = {key: path.read_bytes() for key, path in files.items() if key.endswith(".txt")}
    for archive in (path for key, path in files.items() if key.endswith(".zip")):
        with zipfile.ZipFile(archive) as packed:
            texts = {member: packed.read(member) for member in packed.namelist() if member.endswith(TU_PARTS)}

    def numbers(suffix: str) -> np.ndarray | None:
        for key, text in texts.items():
            if key.endswith(suffix):
                return np.loadtxt(io.BytesIO(text), np.int64, delimiter=",")
        return None

    edges, membership, classes, node_labels = map(numbers, TU_PARTS)
    if edges is None or membership is None or classes is None or (np.diff(membership) < 0).any():
        raise ValueError("they are not a collection in the TU format")
    edges = both_ways(edges[edges[:, 0] != edges[:, 1]].T - 1)
    degrees = np.minimum(np.bincount(edges[0], minlength=len(membership)), TU_DEGREE_CAP)
    codes = degrees if node_labels is None else node_labels - node_labels.min()
    graph = Graph.build(name, len(membership), edges, one_hot(codes, int(codes.max()) + 1))
    return replace(graph, collection=Collection(membership - 1, np.unique(classes, return_inverse=True)[1]))


def _only(files: Files) -> Path:
    (path,) = files.values()
    return path


def _geom_gcn_splits(files: Files) -> dict[str, np.ndarray]:
    rows = []
    for name in sorted(name for name in files if "_split_" in name):
        with np.load(files[name]) as file:
            rows.append(roles_of_masks(file["train_mask"], file["val_mask"], file["test_mask"]))
    return {"geom-gcn": np.vstack(rows)} if rows else {}
