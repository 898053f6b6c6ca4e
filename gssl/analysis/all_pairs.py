"""Exact SimRank for all pairs: the fixed point of S ← c P S Pᵀ with the diagonal reset to 1.

Twins, which are nodes with equal neighbours, share a row. Rows are renewed in stages from the highest degree down, each
stage already using those before it, which saves sweeps. By symmetry a row needs only its columns of lower degree,
and those are the cheap ones.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gssl.data.matrices import one_hot, row_keys, rows_summing_to_one
from gssl.store.files import Matrix

ERROR = 1e-4  # no score is further from the fixed point
STAGE_ROWS, BLOCK_ROWS = 64, 128


class Device(NamedTuple):
    """How matrices get to where the products run, and back."""

    place: Callable[[Matrix], Any] = lambda matrix: matrix
    fetch: Callable[[Any], np.ndarray] = np.asarray


HOST = Device()


@dataclass(frozen=True)
class AllPairs:
    groups: np.ndarray  # (nodes,) each node's group of twins
    between: np.ndarray  # (groups, groups) the score of two distinct nodes of these groups

    def matrix(self) -> np.ndarray:
        scores = self.between[self.groups].take(self.groups, axis=1)
        np.fill_diagonal(scores, 1)
        return scores

    def diagonal(self) -> np.ndarray:
        """D of `simrank`'s series: what resetting adds to the diagonal."""
        return 1 - self.between.diagonal().astype(np.float64)[self.groups]


def _twins(adjacency: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """One node of each group, by falling degree, and each node's group."""
    keys = np.column_stack([-np.diff(adjacency.indptr), row_keys(adjacency)])
    _, leaders, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return leaders, groups


def _stages(degrees: np.ndarray) -> list[int]:
    """Where stages start and end. Equal degrees stay together, so that no score depends on how nodes are numbered."""
    cuts = [0]
    for cut in np.flatnonzero(np.diff(degrees)) + 1:
        if cut - cuts[-1] >= STAGE_ROWS:
            cuts.append(int(cut))
    return [*cuts, len(degrees)]


def all_pairs(
    adjacency: sparse.csr_array, decay: float, report: Callable[[float], None], device: Device = HOST
) -> AllPairs:
    leaders, groups = _twins(adjacency)
    steps = rows_summing_to_one(adjacency[leaders]) @ one_hot(groups, len(leaders)) * math.sqrt(decay)
    walk = sparse.csr_array(steps, dtype=np.float32).sorted_indices()
    # `scores` holds means over all pairs of two groups' members. Within a group, this share is a node with itself.
    own = (1 / np.bincount(groups)).astype(np.float32)
    scores, within = device.place(np.diag(own)), device.place(0 * own)
    shares, places = device.place(own), device.place(np.arange(len(own)))
    stages = []
    for start, end in pairwise(_stages(np.diff(adjacency.indptr)[leaders])):
        blocks = {at: device.place(walk[at : min(at + BLOCK_ROWS, end)]) for at in range(start, end, BLOCK_ROWS)}
        stages.append((start, end, device.place(walk[start:]), blocks))
    sweeps = max(math.ceil(math.log(ERROR) / math.log(decay)), 1)
    for sweep in range(sweeps):
        report(sweep / sweeps)
        change = 0.0
        for start, end, later, blocks in stages:
            renewed = {at: later @ (block @ scores).T for at, block in blocks.items()}
            for at, columns in renewed.items():
                span, inner = slice(at, at + columns.shape[1]), places[: columns.shape[1]]
                within[span] = columns[inner + at - start, inner]
                columns[inner + at - start, inner] += shares[span] * (1 - within[span])
                change = max(change, float(abs(columns - scores[start:, span]).max()))
                scores[start:, span], scores[span, end:] = columns, columns[end - start :].T
        if change * decay / (1 - decay) < ERROR:  # a sweep shrinks every error by the factor c, at least
            break
    scores[places, places] = within
    return AllPairs(groups, device.fetch(scores))
