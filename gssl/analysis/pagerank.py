"""Personalised PageRank: where a random walk spends its time if it keeps restarting at its source.

With P the transition matrix and α the restart probability, the scores are the rows of Π = α Σ_t (1 - α)^t P^t.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from gssl.analysis import pruning
from gssl.data.matrices import rows_summing_to_one
from gssl.data.random_walk import Array, RandomWalk

if TYPE_CHECKING:
    from gssl.nn.random_walk import DeviceWalk

RESTART = 0.15  # α
STEPS = 40
SPARE = 96  # entries that a pruned row keeps beyond those wanted


def pagerank_rows(walk: RandomWalk, sources: np.ndarray) -> Array:
    """Returns the personalised PageRank of every node from each source, (sources, nodes)."""
    visits, at_sources = walk.start(sources)  # (nodes, sources)
    for _ in range(STEPS):
        visits = walk.step(visits, damping=1 - RESTART)
        visits[at_sources] += 1
    visits *= RESTART
    return visits.T


def top_pagerank(walk: "DeviceWalk", count: int) -> sparse.csr_array:
    """Returns every node's `count` highest scores as a sparse (nodes, nodes) matrix. Its own score may be one."""
    if walk.node_count > pruning.PRUNED_ABOVE:
        return pruned_pagerank(walk.adjacency, count)
    return walk.top_entries(partial(pagerank_rows, walk), count)


def pruned_pagerank(adjacency: sparse.csr_array, count: int) -> sparse.csr_array:
    """Approximates `top_pagerank` by iterating Π ← α I + (1 - α) P Π on pruned rows.

    Large graphs need this second algorithm: at 100,000 nodes, whole rows take over a hundred times as long.
    """
    damped = np.float32(1 - RESTART) * rows_summing_to_one(adjacency)
    restarts = np.float32(RESTART) * sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")

    def step(scores: sparse.csr_array) -> sparse.csr_array:
        return pruning.pruned_product(damped, scores, count + SPARE) + restarts

    return pruning.iterate(step, restarts, count)
