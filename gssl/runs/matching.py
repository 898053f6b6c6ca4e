"""Gives a new graph the form of the one that a model was trained on, so that each column keeps its meaning."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gssl.data.graph import UNLABELLED, Collection, Graph
from gssl.data.matrices import one_hot
from gssl.data.structural import ADJACENCY_ROWS_UP_TO
from gssl.errors import GsslError
from gssl.store.files import Matrix


def as_in_training(graph: Graph, training: Graph) -> Graph:
    """Returns the graph with the training graph's feature columns, and as a collection if that was one."""
    features = _stand_ins(graph, training) if training.features is None else _features(graph, training)
    single = Collection(np.zeros(graph.node_count, np.int64), np.array([UNLABELLED]))
    collection = training.collection and (graph.collection or single)
    return replace(graph, features=Graph.build("", graph.node_count, [], features).features, collection=collection)


def _features(graph: Graph, training: Graph) -> Matrix:
    if graph.features is None or graph.feature_count != training.feature_count:
        raise GsslError(
            f"It needs the {training.feature_count} features of {training.name}, not {graph.feature_count}."
        )
    return graph.features


def _stand_ins(graph: Graph, training: Graph) -> Matrix:
    """Returns structural features with the training graph's degree bins. Higher degrees go into its last bin."""
    has_rows = training.node_count <= ADJACENCY_ROWS_UP_TO
    same_nodes = np.array_equal(graph.node_ids, training.node_ids)
    # Ids may only count the nodes, so the edges must agree too. Link prediction trains on some of them.
    if has_rows and not (same_nodes and (training.adjacency > graph.adjacency).nnz == 0):
        raise GsslError(
            f"{training.name} has no features. Its adjacency rows stood in for them, and those name its own nodes."
        )
    plain = replace(graph, features=None)
    bins, wanted = _degree_bins(plain), _degree_bins(training)
    merge = one_hot(np.minimum(np.arange(bins), wanted - 1), wanted)
    inputs = sparse.csr_array(plain.inputs)
    degrees = inputs[:, : 2 * bins] @ sparse.block_diag([merge, merge])
    return sparse.hstack([degrees, inputs[:, 2 * bins :]] if has_rows else [degrees], format="csr")


def _degree_bins(graph: Graph) -> int:
    rows = graph.node_count if graph.node_count <= ADJACENCY_ROWS_UP_TO else 0
    return (graph.inputs.shape[1] - rows) // 2
