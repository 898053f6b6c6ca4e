"""SimRank on the cleaned graph: two nodes are similar when their neighbours are.

With P the random-walk matrix, S = Σ_t c^t P^t D (P^t)ᵀ for one diagonal matrix D. Given D, any row of S
is a few sparse products, so D is all that is stored. Small graphs get it exactly. On large ones it is
estimated for each query from pairs of random walks, and nothing of size n x n is formed.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from gssl.analysis.all_pairs import HOST, Device, all_pairs
from gssl.data.matrices import inverse
from gssl.data.threads import multiplier

DEFAULT_DECAY = 0.6
MAX_DECAY = 0.95
EXACT_UP_TO = 3500  # nodes
TOLERANCE = 1e-5
WALK_PAIRS = 1_000_000


def _steps(decay: float) -> int:
    """After this many terms the rest of the series is below TOLERANCE."""
    return max(math.ceil(math.log(TOLERANCE) / math.log(decay)), 1)


def exact_diagonal(
    adjacency: sparse.csr_array, decay: float, report: Callable[[float], None], device: Device = HOST
) -> np.ndarray:
    return all_pairs(adjacency, decay, report, device).diagonal()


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


def similarity_rows(
    adjacency: sparse.csr_array, nodes: np.ndarray, decay: float, diagonal: np.ndarray | None
) -> np.ndarray:
    """(len(nodes), all nodes) SimRank scores. Without a `diagonal`, one is estimated for these rows."""
    times, degrees, own = multiplier(adjacency), np.diff(adjacency.indptr), (nodes, np.arange(len(nodes)))
    shares = inverse(degrees).astype(np.float32)[:, None]
    reach = [np.zeros((adjacency.shape[0], len(nodes)), np.float32)]  # where a walk stands after t steps
    reach[0][own] = 1
    for step in range(_steps(decay)):
        per_edge = reach[-1] * shares
        # The most that one edge carries never grows, which bounds every later chance, and so every later term.
        if decay**step * per_edge.max() * degrees.max() < TOLERANCE:
            break
        reach.append(times(per_edge))
    if diagonal is None:
        importance = np.zeros(adjacency.shape[0])
        for step, chances in enumerate(reach[1:], start=1):
            importance += decay**step * chances.sum(axis=1)
        diagonal = sampled_diagonal(adjacency, decay, importance)
    weights, decayed = diagonal.astype(np.float32)[:, None], np.float32(decay) * shares
    scores = weights * reach.pop()
    while reach:
        scores, chances = times(scores), reach.pop()
        scores *= decayed
        scores += np.multiply(chances, weights, out=chances)
    scores[own] = 1
    return np.ascontiguousarray(scores.T)


def best_others(scores: np.ndarray, node: int, count: int, shuffled: bool = False) -> np.ndarray:
    """The highest-scoring other nodes. Zero scores never pad the list.

    Ties go to the lower position or, if `shuffled`, in a random order that the node seeds.
    """
    rounded = scores.round(6)
    lowest = np.partition(rounded, -count - 1)[-count - 1] if count < len(scores) else 0
    others = np.flatnonzero((scores > 0) & (rounded >= lowest))
    others = others[others != node]
    if shuffled:
        np.random.default_rng(node).shuffle(others)
    return others[np.argsort(-rounded[others], kind="stable")[:count]]
