"""SimRank on the cleaned graph: two nodes are similar when their neighbours are.

With P the random-walk matrix, S = Σ_t c^t P^t D (P^t)ᵀ for one diagonal matrix D. Given D, any row of S
is a few sparse products, so D is all that is stored. Small graphs get it exactly. On large ones it is
estimated for each query from pairs of random walks, and nothing of size n x n is formed.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from gssl.data.matrices import inverse, rows_summing_to_one

DEFAULT_DECAY = 0.6
MAX_DECAY = 0.95
EXACT_UP_TO = 3500  # nodes
TOLERANCE = 1e-5
WALK_PAIRS = 1_000_000


def _steps(decay: float) -> int:
    """After this many terms the rest of the series is below TOLERANCE."""
    return max(math.ceil(math.log(TOLERANCE) / math.log(decay)), 1)


def exact_diagonal(adjacency: sparse.csr_array, decay: float, report: Callable[[float], None]) -> np.ndarray:
    """D, from the all-pairs iteration S ← c P S Pᵀ with the diagonal reset to 1."""
    walk = rows_summing_to_one(adjacency) * np.float32(math.sqrt(decay))
    scores, diagonal = np.eye(adjacency.shape[0], dtype=np.float32), np.ones(adjacency.shape[0])
    for step in range(_steps(decay)):
        report(step / _steps(decay))
        scores = walk @ (walk @ scores).T
        previous, diagonal = diagonal, 1 - scores.diagonal().astype(np.float64)
        np.fill_diagonal(scores, 1)
        if np.abs(diagonal - previous).max() < TOLERANCE:
            break
    return diagonal


def sampled_diagonal(adjacency: sparse.csr_array, decay: float, importance: np.ndarray) -> np.ndarray:
    """D_k is the chance that two walks from k, each step taken with chance c, never meet again.

    The first step is worked out exactly. Walks are shared out by `importance`, how much of each D_k
    the wanted row can hold, so the row's standard error is at most c² / (2 (1 - c) √WALK_PAIRS).
    """
    rng, degrees = np.random.default_rng(0), np.diff(adjacency.indptr)
    importance = importance * (degrees > 1)
    tries = np.ceil(WALK_PAIRS * importance / max(importance.sum(), 1e-30)).astype(np.int64)
    origin = np.repeat(np.arange(len(degrees)), tries)
    choice = rng.integers(degrees[origin])
    other = (choice + 1 + rng.integers(degrees[origin] - 1)) % degrees[origin]  # a different neighbour
    walkers = adjacency.indices[adjacency.indptr[origin] + np.array([choice, other])]
    meetings = np.zeros(len(degrees))
    while len(origin):
        going = np.flatnonzero(rng.random(len(origin)) < decay)
        origin, walkers = origin[going], walkers[:, going]
        steps = (rng.random(walkers.shape) * degrees[walkers]).astype(np.int64)
        walkers = adjacency.indices[adjacency.indptr[walkers] + steps]
        met = walkers[0] == walkers[1]
        meetings += np.bincount(origin[met], minlength=len(degrees))
        origin, walkers = origin[~met], walkers[:, ~met]
    same_first_step = inverse(degrees)
    return 1 - decay * (same_first_step + (1 - same_first_step) * meetings * inverse(tries))


def similarity_row(adjacency: sparse.csr_array, node: int, decay: float, diagonal: np.ndarray | None) -> np.ndarray:
    """The SimRank of `node` with every node. Without an exact `diagonal`, one is estimated."""
    walk = rows_summing_to_one(adjacency)
    reach = [np.zeros(adjacency.shape[0], np.float32)]  # where a walk from the node stands after t steps
    reach[0][node] = 1
    for _ in range(_steps(decay)):
        reach.append(walk.T @ reach[-1])
    if diagonal is None:
        importance = np.zeros(adjacency.shape[0])
        for step, chances in enumerate(reach[1:], start=1):
            importance += decay**step * chances
        diagonal = sampled_diagonal(adjacency, decay, importance)
    scores = np.zeros(adjacency.shape[0], np.float32)
    for chances in reversed(reach):
        scores = (diagonal * chances + decay * (walk @ scores)).astype(np.float32)
    scores[node] = 1
    return scores


def best_others(scores: np.ndarray, node: int, count: int) -> np.ndarray:
    """The highest-scoring other nodes. Zero scores never pad the list; ties go to the lower position."""
    others = np.flatnonzero((scores > 0) & (np.arange(len(scores)) != node))
    return others[np.argsort(-scores[others].round(6), kind="stable")[:count]]
