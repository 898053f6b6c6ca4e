"""Training, validation and test nodes: a graph's own splits, or seeded random ones."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from gssl.data.graph import TEST, TRAIN, VALIDATION, Graph
from gssl.errors import GsslError, choose

# Shares of the labelled nodes for training and validation; the rest is for testing.
RANDOM_SPLITS = {"random-48": (0.48, 0.32), "random-10": (0.1, 0.1), "random-50": (0.5, 0.25), "random-60": (0.6, 0.2)}
RANDOM_FOLDS = 10
# From this many labelled nodes on, the literature trains on a tenth of them.
TENTH_IS_ENOUGH = 5000
MANY_CLASSES = 100


class Split(NamedTuple):
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split_names(own: Iterable[str], labelled_nodes: int) -> list[str]:
    """The splits on offer, the default first."""
    usual = "random-48" if labelled_nodes < TENTH_IS_ENOUGH else "random-10"
    return list(dict.fromkeys([*own, usual, *RANDOM_SPLITS]))


def repeats(usual: int, classes: int) -> int:
    """How many folds or starts to make. Each costs in proportion to the classes, so past `MANY_CLASSES` fewer are."""
    return min(usual, max(usual * MANY_CLASSES // max(classes, 1), 1))


def folds(graph: Graph, split: str | None = None) -> list[Split]:
    """The labelled nodes of each fold. Folds that cannot be scored are left out."""
    labelled = graph.labels >= 0
    names = split_names(graph.splits, int(labelled.sum()))
    split = choose("split", split, names) if split else names[0]
    roles = graph.splits[split] if split in graph.splits else _random_roles(labelled, *RANDOM_SPLITS[split])
    every = (Split(*(np.flatnonzero((row == role) & labelled) for role in (TRAIN, VALIDATION, TEST))) for row in roles)
    usable = [fold for fold in every if all(map(len, fold)) and np.ptp(graph.labels[fold.train]) > 0]
    return usable[: repeats(len(usable), graph.class_count)]


def roles_of_masks(train: Any, validation: Any, test: Any) -> np.ndarray:
    """Three masks of shape (nodes,) or (folds, nodes) and any number type, as one split."""
    masks = np.array(np.broadcast_arrays(*map(np.atleast_2d, (train, validation, test)))) != 0
    if masks.sum(axis=0).max() > 1:
        raise GsslError("The training, validation and test masks overlap.")
    return TRAIN * masks[0] + VALIDATION * masks[1] + TEST * masks[2]


def _random_roles(labelled: np.ndarray, train_share: float, validation_share: float) -> np.ndarray:
    """Not stratified: classes of one node exist, and a split must not depend on test labels."""
    rng = np.random.default_rng(0)
    count = int(labelled.sum())
    ends = np.round(np.array([train_share, train_share + validation_share]) * count)
    in_order = TRAIN + np.searchsorted(ends, np.arange(count), side="right")
    roles = np.zeros((RANDOM_FOLDS, len(labelled)), np.int8)
    for row in roles:
        row[labelled] = rng.permutation(in_order)
    return roles
