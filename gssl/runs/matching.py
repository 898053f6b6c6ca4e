"""Gives a new graph the form of the one that a model was trained on, so that each column keeps its meaning."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gssl.data.checks import UNLABELLED
from gssl.data.graph import Collection, Graph
from gssl.data.matrices import one_hot, scale_columns, unit_rows
from gssl.data.structural import ADJACENCY_ROWS_UP_TO
from gssl.errors import GsslError
from gssl.store.files import Matrix


def as_in_training(graph: Graph, training: Graph) -> Graph:
    """Returns the graph with the training graph's feature columns, and as a collection if that was one."""
    features = _stand_ins(graph, training) if training.features is None else _features(graph, training)
    single = Collection(np.zeros(graph.node_count, np.int64), np.array([UNLABELLED]))
    collection = training.collection and (graph.collection or single)
    columns = {part: getattr(training, part) for part in ("feature_names", "text_columns", "feature_scaling")}
    checked = Graph.build(graph.name, graph.node_count, [], features).features
    return replace(graph, features=checked, collection=collection, **columns)


def _features(graph: Graph, training: Graph) -> Matrix:
    """Matches the columns by name where both graphs have names, and else by position."""
    by_name = graph.feature_names and training.feature_names
    if graph.features is None or (not by_name and graph.feature_count != training.feature_count):
        raise GsslError(
            f"It needs the {training.feature_count} features of {training.name}, not {graph.feature_count}."
        )
    if not graph.feature_names:  # no import has scaled them
        return graph.features
    sources = _source_columns(graph, training) if by_name else np.arange(graph.feature_count)
    features = sparse.csr_array(graph.features) @ one_hot(sources, graph.feature_count).T
    for words in training.text_columns.values():
        features = _reweighted(features, sparse.csr_array(training.features), slice(words.start, words.stop))
    return _rescaled(features, _scaling(graph)[:, sources], _scaling(training), sources >= 0)


def _keys(graph: Graph) -> list[tuple[str, str]]:
    """Returns each feature as the table's column that it comes from, and its word or category, which a number lacks."""
    texts = {index: text for text, words in graph.text_columns.items() for index in words}
    return [
        (texts[index], name) if index in texts else name.partition("=")[::2]
        for index, name in enumerate(graph.feature_names)
    ]


def _source_columns(graph: Graph, training: Graph) -> np.ndarray:
    """Returns the position in `graph` of each training feature, or -1 for a word or category that does not occur."""
    found, wanted = _keys(graph), _keys(training)
    if found == wanted:
        return np.arange(len(found))
    positions = {key: index for index, key in enumerate(found)}
    if len(positions) < len(found) or len(set(wanted)) < len(wanted):
        raise GsslError("The features are in another order, and some of them share a name.")
    # A column must be there, and be of the same kind: numbers, categories or text.
    kinds = {(column, bool(value), word) for (column, value), word in zip(found, graph.is_word, strict=True)}
    for (column, value), word in zip(wanted, training.is_word, strict=True):
        if (column, bool(value), word) not in kinds:
            kind = "text" if word else "categories" if value else "numbers"
            raise GsslError(f"It needs the column {column!r} of {training.name} among the features, as {kind}.")
    return np.array([positions.get(key, -1) for key in wanted])


def _reweighted(features: sparse.csr_array, training: sparse.csr_array, words: slice) -> sparse.csr_array:
    """Gives one text's TF-IDF features the training graph's inverse document frequencies, and length 1 again."""

    def idf(matrix: sparse.csr_array) -> np.ndarray:
        return 1 + np.log((1 + matrix.shape[0]) / (1 + matrix[:, words].count_nonzero(axis=0)))

    tf_idf = unit_rows(scale_columns(features[:, words], idf(training) / idf(features)))
    return sparse.hstack([features[:, : words.start], tf_idf, features[:, words.stop :]], format="csr")


def _scaling(graph: Graph) -> np.ndarray:
    unscaled = np.tile([[0.0], [0.0], [1.0]], graph.feature_count)
    return unscaled if graph.feature_scaling is None else graph.feature_scaling


def _rescaled(features: sparse.csr_array, own: np.ndarray, wanted: np.ndarray, present: np.ndarray) -> Matrix:
    """Undoes the scaling that an import fitted to its own file, and applies the training graph's."""
    changed = np.flatnonzero(present & (own != wanted).any(axis=0))
    (was_logged, old_offset, old_divisor), (logged, offset, divisor) = own[:, changed], wanted[:, changed]
    before = features[:, changed].toarray()
    values = before * old_divisor + old_offset
    with np.errstate(all="ignore"):  # a value that has no logarithm is refused as not finite
        values = np.select([logged > was_logged, logged < was_logged], [np.log1p(values), np.expm1(values)], values)
    return features + sparse.csr_array((values - offset) / divisor - before) @ one_hot(changed, features.shape[1])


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
