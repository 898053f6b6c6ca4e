"""`Graph` is the immutable graph that every layer of gssl shares."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from scipy import sparse

from gssl.data.checks import UNLABELLED, checked_attribute, checked_features, checked_labels, compact
from gssl.data.matrices import one_hot
from gssl.data.structural import structural_features
from gssl.data.weights import checked_weights, magnitudes, scaled, undirected
from gssl.errors import GsslError, choose
from gssl.store.files import Matrix

# A node's role in a split. The splits of one name, such as `geom-gcn`, are an array (splits, nodes) of roles.
UNUSED, TRAIN, VALIDATION, TEST = range(4)


@dataclass(frozen=True, eq=False)
class Collection:
    """A collection marks a graph as the disjoint union of many, like a PyG `Batch`, with a class for each."""

    membership: np.ndarray  # (nodes,) the graph of each node; each graph's nodes are consecutive
    labels: np.ndarray  # (graphs,)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A graph has nodes, edges as they were given, and optional edge weights, features, labels and splits.

    Make one with `Graph.build`, `from_pyg`, `from_networkx` or `from_pandas`. Its arrays are read-only. A node's id is
    its name as text, and its position is its row in the arrays.
    """

    name: str
    node_ids: np.ndarray  # (nodes,) text
    edges: np.ndarray  # (2, edges) positions; directed, with any loops and repeats
    features: Matrix | None  # (nodes, features) float32
    labels: np.ndarray  # (nodes,) positions in class_names, or UNLABELLED
    class_names: tuple[str, ...]
    splits: Mapping[str, np.ndarray] = field(default_factory=dict)  # roles by split name; the first is the default
    collection: Collection | None = None
    attributes: Mapping[str, np.ndarray] = field(default_factory=dict)  # to colour by: text, or numbers with NaN gaps
    named_after: str = ""  # a digest of the catalogue graph whose class names it shows in place of numbers
    weights: np.ndarray | None = None  # (edges,) float64 as they were given: finite, but perhaps zero or negative
    feature_names: tuple[str, ...] = ()  # one for each feature, or none at all
    text_columns: Mapping[str, range] = field(default_factory=dict)  # the features that are each text's TF-IDF
    # (3, features) rows `logged`, `offset` and `divisor`, if an import scaled any feature: it is then
    # (x - offset) / divisor, where x is the file's value, or log(1 + value) if `logged` is 1.
    feature_scaling: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.weights is not None and len(self.weights) != self.edges.shape[1]:
            raise ValueError("The edges were replaced without their weights.")
        for name in ("splits", "attributes", "text_columns"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))
        for array in self._arrays():
            array.flags.writeable = False

    @classmethod
    def build(
        cls,
        name: str,
        nodes: int | Sequence[Any],
        edges: Any,
        features: Any = None,
        labels: Any = None,
        class_names: Sequence[str] | None = None,
        splits: Mapping[str, np.ndarray] | None = None,
        attributes: Mapping[str, Any] | None = None,
        *,
        weights: Any = None,
        feature_names: Sequence[str] = (),
        text_columns: Mapping[str, range] | None = None,
        feature_scaling: Any = None,
    ) -> Self:
        """Returns a graph made of checked copies of the parts, or raises `GsslError` if they do not fit together.

        `nodes` is a count or the ids, and `edges` holds positions in the shape (2, edges). `features` is a dense or
        sparse matrix (nodes, features). `labels` has a whole number for each node, negative if it is unlabelled, that
        indexes `class_names`. `splits` maps a split name to roles (splits, nodes), and `attributes` maps a name to a
        value for each node. `weights` has a number for each edge. `text_columns` maps the name of a text to the range
        of features that stand for its words.
        """
        ids = np.array([str(node) for node in (range(nodes) if isinstance(nodes, int | np.integer) else nodes)])
        count = len(ids)
        if count == 0:
            raise GsslError("A graph needs at least one node.")
        if not isinstance(nodes, int | np.integer) and len(set(ids)) < count:
            raise GsslError("Node ids must differ from each other as text.")
        edges = np.array(edges, dtype=np.int64, order="C") if np.size(edges) else np.zeros((2, 0), np.int64)
        if edges.ndim != 2 or len(edges) != 2:
            raise GsslError(f"Edges must have the shape (2, edges), not {edges.shape}.")
        if edges.size and (edges.min() < 0 or edges.max() >= count):
            raise GsslError(f"An edge points outside the {count} nodes.")
        roles = {key: np.array(split, dtype=np.int8, ndmin=2, order="C") for key, split in (splits or {}).items()}
        if any(split.shape[1] != count for split in roles.values()):
            raise GsslError(f"A split must give a role to each of the {count} nodes.")
        features = checked_features(features, count)
        labels, names = checked_labels(labels, class_names, count)
        columns = {str(key): checked_attribute(key, values, count) for key, values in (attributes or {}).items()}
        width = 0 if features is None else features.shape[1]
        if len(feature_names) not in (0, width):
            raise GsslError(f"There are {len(feature_names)} names for {width} features.")
        if any(not 0 <= words.start < words.stop <= len(feature_names) for words in (text_columns or {}).values()):
            raise GsslError("The words of a text must be a range of named features.")
        if feature_scaling is not None and np.shape(feature_scaling) != (3, width):
            raise GsslError(f"The scaling must have three numbers for each of the {width} features.")
        return cls(
            name,
            ids,
            edges,
            features,
            labels,
            names,
            roles,
            attributes=columns,
            weights=checked_weights(weights, edges.shape[1]),
            feature_names=tuple(map(str, feature_names)),
            text_columns=text_columns or {},
            feature_scaling=None if feature_scaling is None else np.array(feature_scaling, np.float64),
        )

    @classmethod
    def from_pyg(cls, data: Any, name: str = "pyg-graph") -> "Graph":
        """Returns the graph in a PyG `Data`, with its `x`, `y` and masks where it has them.

        The masks become the split named `given`. A `Batch` with a label for each graph becomes a collection.
        """
        from gssl.data import convert

        return convert.from_pyg(data, name)

    @classmethod
    def from_networkx(
        cls, graph: Any, label: str | None = None, features: str | None = None, name: str = "networkx-graph"
    ) -> "Graph":
        """Returns the graph in a NetworkX graph, whose nodes become the ids.

        `label` and `features` each name a node attribute. They are guessed if left out, and "" means none.
        """
        from gssl.data import convert

        return convert.from_networkx(graph, label, features, name)

    @classmethod
    def from_pandas(
        cls,
        edges: Any,
        nodes: Any = None,
        *,
        source: str | None = None,
        target: str | None = None,
        id: str | None = None,
        label: str | None = None,
        split: str | None = None,
        feature_columns: Sequence[str] | None = None,
        directed: bool | None = None,
        name: str = "pandas-graph",
        **options: Any,
    ) -> "Graph":
        """Returns the graph in a data frame of edges and an optional one of nodes.

        `source` and `target` name columns of `edges`; `id`, `label`, `split` and `feature_columns` name columns of
        `nodes`. They are guessed if left out, and "" means none. `options` are the others of `gssl import`, such as
        `weight`, `text_columns` and `bipartite`.
        """
        from gssl.importing.reading import graph_of_frames

        columns = {"source": source, "target": target, "id": id, "label": label, "split": split}
        return graph_of_frames(
            edges, nodes, name, directed=directed, feature_columns=feature_columns, **columns, **options
        )

    def to_pyg(self, split: str | None = None) -> Any:
        """Returns a PyG `Data` with dense features, and the masks of the named split or else of the first.

        The masks have the shape (nodes,), or (nodes, splits) where the name stands for several splits.
        """
        from gssl.data import convert

        split_name = choose("split", split, self.splits) if split else next(iter(self.splits), "")
        return convert.to_pyg(self, self.splits.get(split_name))

    def without_labels(self) -> Self:
        """Returns a copy without labels, splits or attributes, as a self-supervised method gets it."""
        collection = self.collection
        if collection is not None:
            collection = replace(collection, labels=np.full_like(collection.labels, UNLABELLED))
        labels = np.full(self.node_count, UNLABELLED)
        return replace(
            self, labels=labels, class_names=(), splits={}, collection=collection, attributes={}, named_after=""
        )

    def edge_subgraph(self, kept: np.ndarray) -> Self:
        """Returns a copy with all the nodes, and those edges and their weights that a mask or positions select."""
        return replace(self, edges=self.edges[:, kept], weights=None if self.weights is None else self.weights[kept])

    @cached_property
    def items(self) -> "Graph":
        """Returns a graph whose nodes are the things that get an embedding.

        That is this graph itself, or for a collection an edgeless graph with a node for each of its graphs, whose
        features are summed.
        """
        if self.collection is None:
            return self
        count = len(self.collection.labels)
        features = one_hot(self.collection.membership, count).T @ self.inputs
        return Graph.build(self.name, count, [], features, self.collection.labels)

    @property
    def node_count(self) -> int:
        return len(self.node_ids)

    @property
    def feature_count(self) -> int:
        return 0 if self.features is None else self.features.shape[1]

    @property
    def is_word(self) -> np.ndarray:
        """Returns a mask (features,) of the features that are the TF-IDF of a word."""
        mask = np.zeros(self.feature_count, bool)
        for words in self.text_columns.values():
            mask[words.start : words.stop] = True
        return mask

    @property
    def class_count(self) -> int:
        return len(self.class_names)

    @property
    def stored_class_names(self) -> tuple[str, ...]:
        """Returns the class names that are content, which the catalogue's names for display are not."""
        return tuple(f"class {label}" for label in range(self.class_count)) if self.named_after else self.class_names

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """Returns the undirected adjacency matrix (nodes, nodes): symmetric and 0/1, with no self-loops."""
        directed = simple_adjacency(self.edges, self.node_count)
        return directed.maximum(directed.T)

    @cached_property
    def directed_weighted_adjacency(self) -> sparse.csr_array:
        """Returns the matrix (sources, targets) of positive weights, without self-loops; 0/1 if there are no weights.

        A weight counts by its magnitude, 0 counts as the weakest of the others, and repeated edges add up.
        """
        if self.weights is None:
            return simple_adjacency(self.edges, self.node_count)
        kept = self.edges[0] != self.edges[1]
        entries = magnitudes(self.weights[kept]), tuple(self.edges[:, kept].astype(np.int32))
        return sparse.csr_array(entries, shape=(self.node_count, self.node_count)).astype(np.float32)

    @cached_property
    def weighted_adjacency(self) -> sparse.csr_array:
        """Returns `adjacency` with each edge's weight in place of 1, in the weights' own unit and the same order."""
        return self.adjacency if self.weights is None else undirected(self.directed_weighted_adjacency)

    @cached_property
    def scaled_adjacency(self) -> sparse.csr_array:
        """Returns `weighted_adjacency` for message passing: with a mean weight of 1, and a heavy tail compressed."""
        return self.adjacency if self.weights is None else scaled(self.weighted_adjacency)

    @cached_property
    def undirected_edges(self) -> np.ndarray:
        """Returns each edge of `adjacency` once, as (2, edges) with the lower position first."""
        return np.array(sparse.triu(self.adjacency).coords, dtype=np.int64)

    @property
    def degrees(self) -> np.ndarray:
        """Returns each node's number of neighbours in `adjacency`."""
        return np.diff(self.adjacency.indptr)

    @property
    def strengths(self) -> np.ndarray:
        """Returns each node's sum of weights in `weighted_adjacency`, which is its degree if there are no weights."""
        return self.weighted_adjacency.sum(axis=1, dtype=np.float64)

    @cached_property
    def inputs(self) -> Matrix:
        """Returns the matrix (nodes, features) that methods train on: the features, or else structural ones."""
        return self.features if self.features is not None else compact(structural_features(self.adjacency))

    @cached_property
    def digest(self) -> str:
        """Returns a hash of all the graph's content, without its name or the class names that the catalogue adds."""
        layout: list[Any] = [
            self.stored_class_names,
            [*self.splits, *self.attributes],
            self.feature_count,
            [a.shape for a in self._arrays()],
        ]
        if self.weights is not None or self.feature_names:
            texts = sorted((name, words.start, words.stop) for name, words in self.text_columns.items())
            layout += [self.weights is not None, self.feature_names, texts]
        digest = hashlib.sha256(json.dumps(layout).encode())
        for array in self._arrays():
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    def position(self, node: object) -> int:
        """Returns the position of the node with this id, or raises `GsslError`."""
        return position_of(node, self.node_ids, self.name)

    def class_of(self, position: int) -> str | None:
        """Returns the class name of the node at a position, or None if it is unlabelled."""
        return self.class_names[self.labels[position]] if self.labels[position] >= 0 else None

    def _arrays(self) -> list[np.ndarray]:
        arrays = [self.node_ids, self.edges, self.labels, *self.splits.values(), *self.attributes.values()]
        if self.collection:
            arrays += [self.collection.membership, self.collection.labels]
        if isinstance(self.features, np.ndarray):
            arrays.append(self.features)
        elif self.features is not None:
            arrays += [self.features.data, self.features.indices, self.features.indptr]
        return arrays + [array for array in (self.weights, self.feature_scaling) if array is not None]

    def __repr__(self) -> str:
        return (
            f"Graph({self.name!r}, nodes={self.node_count}, edges={self.adjacency.nnz // 2}, "
            f"features={self.feature_count}, classes={self.class_count})"
        )


def position_of(node: object, ids: np.ndarray, graph_name: str) -> int:
    """Returns the position of a node among `ids`, or raises a `GsslError` that names the graph."""
    found = np.flatnonzero(ids == str(node))
    if not len(found):
        raise GsslError(
            f"{graph_name} has no node {str(node)!r}. Its ids run from {str(ids[0])!r} to {str(ids[-1])!r}."
        )
    return int(found[0])


def simple_adjacency(edges: np.ndarray, nodes: int) -> sparse.csr_array:
    """Returns a directed 0/1 matrix with an entry (a, b) for each of the (2, edges), without loops or repeats."""
    first, second = (ends.astype(np.int32)[edges[0] != edges[1]] for ends in edges)
    matrix = sparse.csr_array((np.ones(len(first), np.float32), (first, second)), shape=(nodes, nodes))
    matrix.data[:] = 1
    return matrix


def both_ways(edges: np.ndarray) -> np.ndarray:
    """Returns the (2, edges) sorted and with each direction exactly once, like PyG's `to_undirected`."""
    edges = np.asarray(edges, dtype=np.int64).reshape(2, -1)
    base = int(edges.max(initial=0)) + 1
    keys = np.sort(np.concatenate([edges[0] * base + edges[1], edges[1] * base + edges[0]]))
    return np.array(np.divmod(keys[np.diff(keys, prepend=-1) > 0], base))
