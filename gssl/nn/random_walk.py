"""Computes the random walk's products in torch, so that a method finds every node's similar nodes on its own device."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gssl.data.random_walk import RandomWalk
from gssl.nn.kernels.sparse import Pattern, row_means, spmm

BLOCK_VALUES = 4_000_000


class DeviceWalk(RandomWalk):
    """A `RandomWalk` over tensors on `device`.

    It pays even without a GPU: SciPy's products take over twice the CPU time for all of Chameleon's rows.
    """

    def __init__(self, adjacency: sparse.csr_array, device: torch.device) -> None:
        super().__init__(adjacency)
        self.device = device

    @cached_property
    def _transitions(self) -> tuple[Pattern, Tensor, Tensor]:
        """Holds the pattern of P, with the values of P and of Pᵀ."""
        pattern = Pattern.of(self.adjacency, self.device)
        values = row_means(pattern)
        _, transposed_order = pattern.transposed
        return pattern, values, values[transposed_order]

    def array(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, device=self.device)

    def zeros(self, walks: int) -> Tensor:
        return torch.zeros(self.node_count, walks, device=self.device)

    def step(self, distributions: Tensor, damping: float = 1) -> Tensor:
        pattern, _, transposed_values = self._transitions
        return spmm(pattern, damping * transposed_values, distributions)

    def average(self, values: Tensor, damping: float = 1) -> Tensor:
        pattern, transition_values, _ = self._transitions
        return spmm(pattern, damping * transition_values, values)

    def top_entries(self, rows_of: Callable[[np.ndarray], Tensor], count: int) -> sparse.csr_array:
        """Returns the `count` largest positive entries of each row of a (nodes, nodes) matrix that is never held whole.

        `rows_of(sources)` gives those rows, (sources, nodes). Scores equal to six decimals go to the lower position.
        """
        nodes = self.node_count
        count = min(count, nodes)
        # Filled in place: small results allocated between the large blocks would keep those from being reused.
        columns = torch.empty(nodes, count, dtype=torch.int64, device=self.device)
        values = torch.empty(nodes, count, device=self.device)
        tie_break = torch.arange(nodes, dtype=torch.float64, device=self.device) / nodes
        block_size = int(np.clip(BLOCK_VALUES // nodes, 16, 256))
        for start in range(0, nodes, block_size):
            end = min(start + block_size, nodes)
            scores = rows_of(np.arange(start, end)).contiguous()
            keys = (scores * 1e6).round_().double().sub_(tie_break)
            columns[start:end] = keys.topk(count, sorted=False).indices
            values[start:end] = scores.gather(1, columns[start:end])
        entries = values.numpy(force=True).ravel(), columns.numpy(force=True).ravel(), count * np.arange(nodes + 1)
        top = sparse.csr_array(entries, shape=(nodes, nodes))
        top.eliminate_zeros()
        return top
