"""A split divides the labelled nodes into training, validation and test nodes.

A split name, such as `geom-gcn` or `random-48`, stands for one or more splits: the graph's own, or seeded random ones.
"""

from typing import Any, NamedTuple

import numpy as np

from gssl.data.graph import TEST, TRAIN, VALIDATION, Graph
from gssl.data.imbalance import FEWEST_LABELS, rare_class
from gssl.errors import GsslError, choose

# Shares of the labelled nodes for training and validation; the rest is for testing.
RANDOM_SPLITS = {"random-48": (0.48, 0.32), "random-10": (0.1, 0.1), "random-50": (0.5, 0.25), "random-60": (0.6, 0.2)}
STRATIFIED = "stratified-48"  # the shares of random-48 within each class, for imbalanced classes
RANDOM_SPLIT_COUNT = 10
# From this many labelled nodes on, the literature trains on a tenth of them.
TENTH_IS_ENOUGH = 5000
MANY_CLASSES = 100


class Split(NamedTuple):
    """A split holds the positions of the training, validation and test nodes."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split_names(graph: Graph) -> list[str]:
    """Returns the split names on offer for a graph, the default first."""
    usual = "random-48" if (graph.labels >= 0).sum() < TENTH_IS_ENOUGH else "random-10"
    stratified = [] if rare_class(graph.labels) is None else [STRATIFIED]
    return list(dict.fromkeys([*graph.splits, *stratified, usual, *RANDOM_SPLITS]))


def repeats(usual: int, classes: int) -> int:
    """Returns how many splits or restarts to use: `usual`, or fewer past `MANY_CLASSES`, since each costs more."""
    return min(usual, max(usual * MANY_CLASSES // max(classes, 1), 1))


def load_splits(graph: Graph, split_name: str | None = None) -> list[Split]:
    """Returns the splits of this name, or of the graph's default, with labelled nodes only.

    A split is left out if one of its parts is empty or its training nodes are all of one class.
    """
    labelled, names = graph.labels >= 0, split_names(graph)
    split_name = choose("split", split_name, names) if split_name else names[0]
    if split_name in graph.splits:
        roles = graph.splits[split_name]
    elif split_name == STRATIFIED:
        roles = _stratified_roles(graph.labels, *RANDOM_SPLITS["random-48"])
    else:
        roles = _random_roles(labelled, *RANDOM_SPLITS[split_name])
    splits = []
    for row in roles:
        split = Split(*(np.flatnonzero((row == role) & labelled) for role in (TRAIN, VALIDATION, TEST)))
        if all(len(part) for part in split) and np.ptp(graph.labels[split.train]) > 0:
            splits.append(split)
    return splits[: repeats(len(splits), graph.class_count)]


def roles_of_masks(train: Any, validation: Any, test: Any) -> np.ndarray:
    """Converts three masks of the shape (nodes,) or (splits, nodes) to one array (splits, nodes) of roles."""
    masks = np.array(np.broadcast_arrays(*map(np.atleast_2d, (train, validation, test)))) != 0
    if masks.sum(axis=0).max() > 1:
        raise GsslError("The training, validation and test masks overlap.")
    return TRAIN * masks[0] + VALIDATION * masks[1] + TEST * masks[2]


def _random_roles(labelled: np.ndarray, train_share: float, validation_share: float) -> np.ndarray:
    """Draws unstratified splits, as the benchmarks' papers do."""
    rng = np.random.default_rng(0)
    count = int(labelled.sum())
    ends = np.round(np.array([train_share, train_share + validation_share]) * count)
    in_order = TRAIN + np.searchsorted(ends, np.arange(count), side="right")
    roles = np.zeros((RANDOM_SPLIT_COUNT, len(labelled)), np.int8)
    for row in roles:
        row[labelled] = rng.permutation(in_order)
    return roles


def _stratified_roles(labels: np.ndarray, train_share: float, validation_share: float) -> np.ndarray:
    """Divides each class by the shares, with a node in each part. A class too small for that is all for training."""
    rng = np.random.default_rng(0)
    roles = np.zeros((RANDOM_SPLIT_COUNT, len(labels)), np.int8)
    for label in range(labels.max() + 1):
        members = np.flatnonzero(labels == label)
        count, in_order = len(members), np.full(len(members), TRAIN)
        if count >= FEWEST_LABELS:
            validation, test = round(validation_share * count), round((1 - train_share - validation_share) * count)
            in_order[: validation + test], in_order[:test] = VALIDATION, TEST
        for row in roles:
            row[members] = rng.permutation(in_order)
    return roles
