"""SimRank (Jeh and Widom, 2002): two nodes are similar when their neighbours are.

With P the transition matrix and c the decay, S is the fixed point of S ← c P S Pᵀ with the diagonal reset to 1.
Unrolled, that is the series S = Σ_t c^t P^t D (P^t)ᵀ, where the diagonal correction D is what the reset adds.
Given D, any row of S takes a few sparse products, so D is all that is stored:

1. `exact_diagonal` finds D on small graphs, and `sampled_diagonal` estimates it on large ones.
2. `_sum_series` turns D into rows: a few for `simrank_rows`, and all of them for `top_simrank`.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from gssl.analysis import pruning
from gssl.data.matrices import inverse, one_hot, row_keys, rows_summing_to_one
from gssl.data.random_walk import Array, RandomWalk

if TYPE_CHECKING:
    from gssl.nn.random_walk import DeviceWalk

DEFAULT_DECAY = 0.6
MAX_DECAY = 0.95

TOLERANCE = 1e-5  # `simrank_rows` leaves out the terms below this
TOP_K_STEPS = 10  # `top_simrank` stops here, with an error below decay ** 11
SPARE = 32  # entries that a pruned row keeps beyond those wanted, after a step
SPARE_HALFWAY = 96  # and between a step's two products

EXACT_UP_TO = 3500  # nodes
ALL_PAIRS_ERROR = 1e-4  # no score of `all_pairs` is further from the fixed point
STAGE_ROWS = 64
BLOCK_ROWS = 128
WALK_PAIRS = 1_000_000

MOST_SOURCES = 1000
FEWEST_SOURCES = 16
SOURCES_TIMES_EDGES = 40_000_000  # about a second of sparse products
BLOCK_VALUES = 500_000


def _steps_until(error: float, decay: float) -> int:
    return max(math.ceil(math.log(error) / math.log(decay)), 1)


# Rows of S


def _sum_series(walk: RandomWalk, distributions: list[Array], diagonal: Array, decay: float) -> Array:
    """Returns Σ_t c^t P^t D x_t by Horner's rule, using up the walks' distributions x_t, each (nodes, sources)."""
    scores = distributions.pop()
    scores *= diagonal
    while distributions:
        scores = walk.average(scores, damping=decay)
        term = distributions.pop()
        term *= diagonal
        scores += term
    return scores


def simrank_rows(
    adjacency: sparse.csr_array, sources: np.ndarray, decay: float, diagonal: np.ndarray | None
) -> np.ndarray:
    """Returns the SimRank of each source with every node, (sources, nodes).

    Without a `diagonal`, the entries of D that these rows need are estimated.
    """
    walk = RandomWalk(adjacency)
    start, at_sources = walk.start(sources)
    distributions = [start]
    for step in range(_steps_until(TOLERANCE, decay)):
        per_edge = distributions[-1] * walk.inverse_degrees
        # The most probability that one edge carries never grows, so it bounds every later term.
        if decay**step * per_edge.max() * walk.degrees.max() < TOLERANCE:
            break
        distributions.append(walk.sum_neighbours(per_edge))

    if diagonal is None:
        importance = np.zeros(walk.node_count)
        for step in range(1, len(distributions)):
            importance += decay**step * distributions[step].sum(axis=1)
        diagonal = sampled_diagonal(adjacency, decay, importance)

    scores = _sum_series(walk, distributions, diagonal.astype(np.float32)[:, None], decay)
    scores[at_sources] = 1
    return np.ascontiguousarray(scores.T)


def affordable_rows(adjacency: sparse.csr_array) -> int:
    """Returns how many rows `simrank_rows` can give in about a second."""
    cost = adjacency.nnz + 4 * adjacency.shape[0]
    return int(np.clip(SOURCES_TIMES_EDGES // cost, FEWEST_SOURCES, MOST_SOURCES))


def rows_in_blocks(
    adjacency: sparse.csr_array, sources: np.ndarray, decay: float, diagonal: np.ndarray | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields a few sources at a time with their `simrank_rows`, which bounds the memory."""
    size = int(np.clip(BLOCK_VALUES // adjacency.shape[0], FEWEST_SOURCES, 64))
    for start in range(0, len(sources), size):
        block = sources[start : start + size]
        yield block, simrank_rows(adjacency, block, decay, diagonal)


# Every node's top k


def top_simrank(walk: "DeviceWalk", diagonal: np.ndarray, decay: float, count: int) -> sparse.csr_array:
    """Returns every node's `count` highest scores, its own 1 included, as a sparse (nodes, nodes) matrix."""
    if walk.node_count > pruning.PRUNED_ABOVE:
        return pruned_simrank(walk.adjacency, decay, count)
    correction = walk.array(diagonal.astype(np.float32)[:, None])

    def rows_of(sources: np.ndarray) -> Array:
        start, at_sources = walk.start(sources)
        distributions = [start]
        for _ in range(TOP_K_STEPS):
            distributions.append(walk.step(distributions[-1]))
        scores = _sum_series(walk, distributions, correction, decay).clamp_(max=1)
        scores[at_sources] = 1
        return scores.T

    return walk.top_entries(rows_of, count)


def pruned_simrank(adjacency: sparse.csr_array, decay: float, count: int) -> sparse.csr_array:
    """Approximates `top_simrank` by iterating S ← c P S Pᵀ on pruned rows.

    Large graphs need this second algorithm: at 100,000 nodes, whole rows take hundreds of times as long.
    """
    identity = sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")
    return pruning.iterate(simrank_iteration(adjacency, decay, count), identity, count)


def simrank_iteration(
    adjacency: sparse.csr_array, decay: float, count: int
) -> Callable[[sparse.csr_array], sparse.csr_array]:
    """Returns the function that takes S to the next S, of whose rows it keeps a little over `count` entries."""
    transitions = rows_summing_to_one(adjacency)
    identity = sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")
    decayed = np.float32(decay) * transitions
    # A hub hands a score on only to its neighbours of lowest degree, for which it counts most.
    transposed = pruning.largest_per_row(sparse.csr_array(transitions.T), count + SPARE_HALFWAY)

    def step(scores: sparse.csr_array) -> sparse.csr_array:
        halfway = pruning.pruned_product(scores, transposed, count + SPARE_HALFWAY)  # S Pᵀ
        updated = pruning.pruned_product(decayed, halfway, count + SPARE)  # c P S Pᵀ
        return updated.maximum(identity)  # the diagonal is reset to 1

    return step


# The diagonal correction D


def exact_diagonal(
    adjacency: sparse.csr_array, decay: float, report: Callable[[float], None] | None = None
) -> np.ndarray:
    """Returns D, (nodes,), from the fixed point for all pairs. `report` is called with the fraction done."""
    scores, groups = _fixed_point(adjacency, decay, report)
    return 1 - scores.diagonal().astype(np.float64)[groups]


def all_pairs(adjacency: sparse.csr_array, decay: float) -> np.ndarray:
    """Returns the whole of S, (nodes, nodes), from the fixed point that `exact_diagonal` finds."""
    scores, groups = _fixed_point(adjacency, decay, None)
    scores = scores[groups].take(groups, axis=1)
    np.fill_diagonal(scores, 1)
    return scores


def _fixed_point(
    adjacency: sparse.csr_array, decay: float, report: Callable[[float], None] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Returns c P S Pᵀ at the fixed point, (groups, groups), and each node's group, (nodes,).

    Nodes with the same neighbours form a group and share a row. Rows are updated in stages from the highest degree
    down, each stage using those before it (Gauss-Seidel), which saves sweeps. By symmetry a row needs only its columns
    of lower degree, and those are the cheap ones.
    """
    degrees = np.diff(adjacency.indptr)
    keys = np.column_stack([-degrees, row_keys(adjacency)])
    _, representatives, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    transitions = rows_summing_to_one(adjacency[representatives]) @ one_hot(groups, len(representatives))
    damped = sparse.csr_array(transitions * math.sqrt(decay), dtype=np.float32).sorted_indices()  # √c P

    stages = []
    for start, end in pairwise(_stage_bounds(degrees[representatives])):
        blocks = {first: damped[first : min(first + BLOCK_ROWS, end)] for first in range(start, end, BLOCK_ROWS)}
        stages.append((start, end, damped[start:], blocks))

    # `scores` holds means over all pairs of two groups' members. Within a group, some pair a node with itself.
    self_share = (1 / np.bincount(groups)).astype(np.float32)
    scores = np.diag(self_share)
    before_reset = np.zeros_like(self_share)
    sweeps = _steps_until(ALL_PAIRS_ERROR, decay)
    for sweep in range(sweeps):
        if report:
            report(sweep / sweeps)
        change = 0.0
        for start, end, later_rows, blocks in stages:
            updates = {first: later_rows @ (block @ scores).T for first, block in blocks.items()}
            for first, columns in updates.items():  # (groups from `start` on, groups of the block)
                span = slice(first, first + columns.shape[1])
                square = columns[first - start :][: columns.shape[1]]  # a view of the block against itself
                before_reset[span] = square.diagonal()
                np.fill_diagonal(square, before_reset[span] + self_share[span] * (1 - before_reset[span]))
                change = max(change, float(abs(columns - scores[start:, span]).max()))
                scores[start:, span] = columns
                scores[span, end:] = columns[end - start :].T
        if change * decay / (1 - decay) < ALL_PAIRS_ERROR:  # a sweep shrinks every error by the factor c, at least
            break
    np.fill_diagonal(scores, before_reset)
    return scores, groups


def _stage_bounds(degrees: np.ndarray) -> list[int]:
    """Cuts sorted degrees into stages. Equal degrees stay together, so no score depends on how nodes are numbered."""
    cuts = [0]
    for cut in np.flatnonzero(np.diff(degrees)) + 1:
        if cut - cuts[-1] >= STAGE_ROWS:
            cuts.append(int(cut))
    return [*cuts, len(degrees)]


def sampled_diagonal(adjacency: sparse.csr_array, decay: float, importance: np.ndarray) -> np.ndarray:
    """Estimates D, (nodes,), from pairs of random walks, for graphs whose (nodes, nodes) matrix is too costly.

    D_k is the chance that two walks from k, which take each step with chance c, never meet again. The first step is
    worked out exactly. Walks are shared out by `importance`, the weight of each D_k in the wanted rows, so a row's
    standard error is at most c² / (2 (1 - c) √WALK_PAIRS).
    """
    rng = np.random.default_rng(0)
    degrees = np.diff(adjacency.indptr)
    importance = importance * (degrees > 1)
    pair_counts = np.ceil(WALK_PAIRS * importance / max(importance.sum(), 1e-30)).astype(np.int64)
    origins = np.repeat(np.arange(len(degrees)), pair_counts)

    # The two walks of a pair begin at different neighbours.
    first = rng.integers(degrees[origins])
    second = (first + 1 + rng.integers(degrees[origins] - 1)) % degrees[origins]
    walkers = adjacency.indices[adjacency.indptr[origins] + np.array([first, second])]  # (2, pairs)

    meetings = np.zeros(len(degrees))
    while len(origins):
        going_on = np.flatnonzero(rng.random(len(origins)) < decay)
        origins, walkers = origins[going_on], walkers[:, going_on]
        choices = (rng.random(walkers.shape) * degrees[walkers]).astype(np.int64)
        walkers = adjacency.indices[adjacency.indptr[walkers] + choices]
        met = walkers[0] == walkers[1]
        meetings += np.bincount(origins[met], minlength=len(degrees))
        origins, walkers = origins[~met], walkers[:, ~met]

    same_first_step = inverse(degrees)
    return 1 - decay * (same_first_step + (1 - same_first_step) * meetings * inverse(pair_counts))
