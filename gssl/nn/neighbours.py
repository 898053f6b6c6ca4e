"""Each node's top few other nodes, by cosine, SimRank or PageRank.

Small graphs are searched exactly, in blocks of rows. Large ones get approximations whose cost grows with the graph and
not with its square; docs/measures.md has their error.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gssl.data.graph import Graph
from gssl.data.matrices import dense, one_hot, unit_rows
from gssl.data.walks import PAGERANK_STEPS, RESTART, pruned_pagerank, pruned_simrank
from gssl.nn import features
from gssl.nn.kernels.sparse import Pattern, row_means, spmm
from gssl.store.files import Matrix

BLOCK_VALUES = 4_000_000
SIMRANK_STEPS = 10  # the error is below decay ** 11
EXACT_WALKS_UP_TO, EXACT_COSINES_UP_TO = 10_000, 30_000  # nodes
CELL_NODES, SEARCHED_CELLS = 256, 32
LARGEST_CELL = 16 * CELL_NODES  # only piles of equal rows get there; a sample of them is then on offer
CENTRE_ROUNDS, ROWS_PER_CENTRE = 4, 32


def _blocks(nodes: int) -> list[slice]:
    size = int(np.clip(BLOCK_VALUES // nodes, 16, 256))
    return [slice(start, start + size) for start in range(0, nodes, size)]


def nearest(rows: Matrix, count: int, device: torch.device) -> Tensor:
    """(nodes, count): the other nodes of highest cosine."""
    unit, count, everyone = unit_rows(rows), min(count, rows.shape[0] - 1), np.arange(rows.shape[0])
    if len(everyone) > EXACT_COSINES_UP_TO:
        return nearest_in_cells(unit, count, device)
    return _best_others(unit, everyone, everyone, count, device)[1]


def _best(
    queries: Matrix, offered: Matrix, count: int, device: torch.device, own: np.ndarray | None = None
) -> tuple[Tensor, Tensor]:
    """(queries, count): the largest dot products, and the rows of `offered` that give them.

    `own` is each query's row in `offered`, or -1. That row scores -inf.
    """
    # Filled in place: small results allocated between the large blocks would keep those from being reused.
    values = torch.empty(queries.shape[0], min(count, offered.shape[0]), device=device)
    places = torch.empty(values.shape, dtype=torch.int64, device=device)
    fixed = features.on_device(offered, "none", device, dense=offered.shape[0] < queries.shape[0])
    size = max(BLOCK_VALUES // max(offered.shape), 16)
    for block in (slice(start, start + size) for start in range(0, queries.shape[0], size)):
        if isinstance(fixed, Tensor):
            dots = features.linear(features.on_device(queries[block], "none", device), fixed.T)
        else:
            columns = torch.tensor(dense(queries[block]).T, dtype=torch.float32, device=device)
            dots = features.linear(fixed, columns).T.contiguous()
        if own is not None:
            rows = np.flatnonzero(own[block] >= 0)
            dots[torch.tensor(rows, device=device), torch.tensor(own[block][rows], device=device)] = -torch.inf
        values[block], places[block] = dots.topk(values.shape[1], sorted=False)
    return values, places


def _best_others(
    unit: Matrix, asking: np.ndarray, offered: np.ndarray, count: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Cosines and nodes, at most `count` for each node asking. `offered` is sorted."""
    own = np.where(np.isin(asking, offered), np.searchsorted(offered, asking), -1)
    cosines, places = _best(unit[asking], unit[offered], count, device, own)
    return cosines, torch.tensor(offered, device=device)[places]


def _centres(unit: Matrix, device: torch.device) -> Matrix:
    """Spherical k-means on a sample."""
    rng, cells = np.random.default_rng(0), max(unit.shape[0] // CELL_NODES, 1)
    sample = unit[rng.permutation(unit.shape[0])[: ROWS_PER_CENTRE * cells]]
    centres = sample[:cells]
    for _ in range(CENTRE_ROUNDS):
        cell = _best(sample, centres, 1, device)[1].numpy(force=True)[:, 0]
        centres = unit_rows(one_hot(cell, cells).T.tocsr().astype(np.float32) @ sample)
    return centres


def nearest_in_cells(unit: Matrix, count: int, device: torch.device) -> Tensor:
    """For rows of length 1. Each row belongs to the cell of its nearest centre, and searches the few nearest cells."""
    rng, nodes, centres = np.random.default_rng(0), unit.shape[0], _centres(unit, device)
    closeness, near = (part.numpy(force=True) for part in _best(unit, centres, SEARCHED_CELLS, device))
    home = np.take_along_axis(near, closeness.argmax(axis=1, keepdims=True), axis=1)
    cosines = torch.full((nodes, count), -torch.inf, device=device)
    found = torch.zeros(nodes, count, dtype=torch.int64, device=device)
    for members, asking in zip(_grouped(home, centres.shape[0]), _grouped(near, centres.shape[0]), strict=True):
        if len(members):
            more, others = _best_others(unit, asking, np.sort(rng.permutation(members)[:LARGEST_CELL]), count, device)
            at = torch.tensor(asking, device=device)
            cosines[at], places = torch.cat([cosines[at], more], dim=1).topk(count, sorted=False)
            found[at] = torch.cat([found[at], others], dim=1).gather(1, places)
    short = cosines.isinf().any(dim=1)
    if short.any():  # their cells held too few nodes
        found[short] = _best_others(unit, np.flatnonzero(short.numpy(force=True)), np.arange(nodes), count, device)[1]
    return found


def _grouped(cells: np.ndarray, count: int) -> list[np.ndarray]:
    """For each cell, the rows of `cells` that name it."""
    rows = np.argsort(cells, axis=None, kind="stable") // cells.shape[1]
    return np.split(rows, np.cumsum(np.bincount(cells.ravel(), minlength=count))[:-1])


def _on_device(scores: sparse.csr_array, device: torch.device) -> tuple[Pattern, Tensor]:
    return Pattern.of(scores, device), torch.tensor(scores.data, device=device)


def _top_entries(
    nodes: int, count: int, rows_of: Callable[[Tensor], Tensor], device: torch.device
) -> tuple[Pattern, Tensor]:
    """`rows_of` turns indicator columns (nodes, block) into those nodes' scores. Ties go to the lower position."""
    columns = torch.empty(nodes, min(count, nodes), dtype=torch.int64, device=device)  # filled in place, as in `_best`
    values = torch.empty(columns.shape, device=device)
    tie_break = torch.arange(nodes, dtype=torch.float64, device=device) / nodes
    for block in _blocks(nodes):
        start = torch.zeros(nodes, len(range(nodes)[block]), device=device)
        start.diagonal(-block.start).fill_(1)
        scores = rows_of(start).T.contiguous()
        columns[block] = ((scores * 1e6).round().double() - tie_break).topk(columns.shape[1], sorted=False).indices
        values[block] = scores.gather(1, columns[block])
    return Pattern.of_lists(columns, nodes).without_zeros(values.flatten())


def _walks(graph: Graph, device: torch.device) -> tuple[Pattern, Tensor, Tensor]:
    """The pattern of P, with the values of P and of its transpose."""
    pattern = Pattern.of(graph.adjacency, device)
    forward = row_means(pattern)
    return pattern, forward, forward[pattern.transposed[1]]


def top_simrank(
    graph: Graph, diagonal: np.ndarray, decay: float, count: int, device: torch.device
) -> tuple[Pattern, Tensor]:
    """The largest entries of each row of S, itself included; see `analysis.simrank` for the series and `diagonal`."""
    if graph.node_count > EXACT_WALKS_UP_TO:
        return _on_device(pruned_simrank(graph.adjacency, decay, count), device)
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
    if graph.node_count > EXACT_WALKS_UP_TO:
        return _on_device(pruned_pagerank(graph.adjacency, count), device)
    pattern, _, backward = _walks(graph, device)
    damped = (1 - RESTART) * backward

    def rows_of(start: Tensor) -> Tensor:
        scores = start
        for _ in range(PAGERANK_STEPS):
            scores = spmm(pattern, damped, scores).add_(start)
        return RESTART * scores

    return _top_entries(graph.node_count, count, rows_of, device)
