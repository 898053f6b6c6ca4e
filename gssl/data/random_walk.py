"""SimRank and personalised PageRank are both sums over the steps of a random walk on the undirected graph."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gssl.data.matrices import inverse
from gssl.data.threads import multiplier

Array = Any  # a NumPy array here, and a tensor in `nn.random_walk.DeviceWalk`


class RandomWalk:
    """Multiplies blocks of shape (nodes, walks) by the transition matrix P = D⁻¹ A, or by its transpose."""

    def __init__(self, adjacency: sparse.csr_array) -> None:
        self.adjacency = adjacency
        self.node_count = adjacency.shape[0]
        self.degrees = np.diff(adjacency.indptr)
        self.inverse_degrees = inverse(self.degrees).astype(np.float32)[:, None]  # (nodes, 1)

    @cached_property
    def sum_neighbours(self) -> Callable[[np.ndarray], np.ndarray]:
        """Computes A x, in NumPy."""
        return multiplier(self.adjacency)

    def array(self, values: np.ndarray) -> Array:
        """Returns the values as the kind of array that this walk multiplies."""
        return values

    def zeros(self, walks: int) -> Array:
        return np.zeros((self.node_count, walks), np.float32)

    def start(self, sources: np.ndarray) -> tuple[Array, tuple[Array, Array]]:
        """Returns a one-hot column for each source, (nodes, sources), and the index of its ones."""
        distributions = self.zeros(len(sources))
        at_sources = self.array(sources), self.array(np.arange(len(sources)))
        distributions[at_sources] = 1
        return distributions, at_sources

    def step(self, distributions: Array, damping: float = 1) -> Array:
        """Returns damping · Pᵀ x, which moves each column's probabilities one step along the edges."""
        return self.sum_neighbours(distributions * (damping * self.inverse_degrees))

    def average(self, values: Array, damping: float = 1) -> Array:
        """Returns damping · P x, which gives each node the mean of its neighbours' values."""
        sums = self.sum_neighbours(values)
        sums *= damping * self.inverse_degrees
        return sums
