"""Each node's top few other nodes, by cosine, SimRank or PageRank. All work in blocks of rows, never n x n."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gssl.data.graph import Graph
from gssl.data.matrices import dense, unit_rows
from gssl.nn import features
from gssl.nn.sparse import Pattern, row_means, spmm
from gssl.store.files import Matrix

BLOCK_VALUES = 4_000_000
SIMRANK_STEPS = 10  # the error is below decay ** 11
RESTART, PAGERANK_STEPS = 0.15, 40


def _blocks(nodes: int) -> list[slice]:
    size = int(np.clip(BLOCK_VALUES // nodes, 16, 256))
    return [slice(start, start + size) for start in range(0, nodes, size)]


def nearest(rows: Matrix, count: int, device: torch.device) -> Tensor:
    """(nodes, count): the other nodes of highest cosine."""
    rows, found = unit_rows(rows), []
    x = features.on_device(rows, "none", device)
    for block in _blocks(rows.shape[0]):
        cosines = features.linear(x, torch.tensor(dense(rows[block]).T, device=device)).T.contiguous()
        cosines.diagonal(block.start).fill_(-torch.inf)
        found.append(cosines.topk(min(count, rows.shape[0] - 1), sorted=False).indices)
    return torch.cat(found)


def _top_entries(
    nodes: int, count: int, rows_of: Callable[[Tensor], Tensor], device: torch.device
) -> tuple[Pattern, Tensor]:
    """`rows_of` turns indicator columns (nodes, block) into those nodes' scores. Ties go to the lower position."""
    # Filled in place: small results allocated between the large blocks would keep those from being reused.
    columns = torch.empty(nodes, min(count, nodes), dtype=torch.int64, device=device)
    values = torch.empty(columns.shape, device=device)
    tie_break = torch.arange(nodes, dtype=torch.float64, device=device) / nodes
    for block in _blocks(nodes):
        start = torch.zeros(nodes, len(range(nodes)[block]), device=device)
        start.diagonal(-block.start).fill_(1)
        scores = rows_of(start).T.contiguous()
        columns[block] = ((scores * 1e6).round().double() - tie_break).topk(columns.shape[1], sorted=False).indices
        values[block] = scores.gather(1, columns[block])
    listed, value = Pattern.of_lists(columns, nodes), values.flatten()
    return Pattern(listed.rows[value > 0], listed.columns[value > 0], listed.shape), value[value > 0]


def _walks(graph: Graph, device: torch.device) -> tuple[Pattern, Tensor, Tensor]:
    """The pattern of P, with the values of P and of its transpose."""
    pattern = Pattern.of(graph.adjacency, device)
    forward = row_means(pattern)
    return pattern, forward, forward[pattern.transposed[1]]


def top_simrank(
    graph: Graph, diagonal: np.ndarray, decay: float, count: int, device: torch.device
) -> tuple[Pattern, Tensor]:
    """The largest entries of each row of S, itself included; see `analysis.simrank` for the series and `diagonal`."""
    pattern, forward, backward = _walks(graph, device)
    weights, decayed = torch.tensor(diagonal, dtype=torch.float32, device=device)[:, None], decay * forward

    def rows_of(start: Tensor) -> Tensor:
        reach = [start]
        for _ in range(SIMRANK_STEPS):
            reach.append(spmm(pattern, backward, reach[-1]))
        scores = reach.pop() * weights
        while reach:
            scores = spmm(pattern, decayed, scores).addcmul_(reach.pop(), weights)
        return torch.maximum(scores.clamp(max=1), start)

    return _top_entries(graph.node_count, count, rows_of, device)


def top_pagerank(graph: Graph, count: int, device: torch.device) -> tuple[Pattern, Tensor]:
    """The largest entries of each row of a (I - (1 - a) P)⁻¹."""
    pattern, _, backward = _walks(graph, device)
    damped = (1 - RESTART) * backward

    def rows_of(start: Tensor) -> Tensor:
        scores = start
        for _ in range(PAGERANK_STEPS):
            scores = spmm(pattern, damped, scores).add_(start)
        return RESTART * scores

    return _top_entries(graph.node_count, count, rows_of, device)
