"""Each node's k nearest neighbours by cosine, on the training device.

Small graphs are searched exactly. Large ones get an inverted-file index (k-means cells), whose cost grows about as the
graph does; docs/measures.md has its error.

Methods need this search beside that of `analysis.nearest_neighbours`: it runs on a GPU, and takes half the CPU time
on Actor. Pages keep NumPy's, because importing torch takes twenty times as long as their whole search of Cora.
"""

import numpy as np
import torch
from torch import Tensor

from gssl.data.matrices import dense, one_hot, unit_rows
from gssl.nn import features
from gssl.store.files import Matrix

BLOCK_VALUES = 4_000_000
EXACT_COSINES_UP_TO = 30_000  # nodes
CELL_NODES = 256
SEARCHED_CELLS = 32
LARGEST_CELL = 16 * CELL_NODES  # only many equal rows fill a cell this far; a sample of them is then searched
KMEANS_ROUNDS = 4
KMEANS_ROWS_PER_CELL = 32


def nearest_neighbours(rows: Matrix, count: int, device: torch.device) -> Tensor:
    """Returns each row's `count` other rows of highest cosine, (rows, count), in no order. Fewer if there are fewer."""
    unit = unit_rows(rows)
    nodes = np.arange(rows.shape[0])
    count = min(count, len(nodes) - 1)
    if len(nodes) > EXACT_COSINES_UP_TO:
        return _nearest_in_cells(unit, count, device)
    _, neighbours = _nearest_candidates(unit, nodes, nodes, count, device)
    return neighbours


def _largest_dots(
    queries: Matrix, candidates: Matrix, count: int, device: torch.device, excluded: np.ndarray | None = None
) -> tuple[Tensor, Tensor]:
    """Returns each query's largest dot products and the rows of `candidates` that give them, both (queries, count).

    `excluded` holds for each query a row of `candidates` that scores -inf, or -1.
    """
    query_count, candidate_count = queries.shape[0], candidates.shape[0]
    count = min(count, candidate_count)
    # Filled in place: small results allocated between the large blocks would keep those from being reused.
    values = torch.empty(query_count, count, device=device)
    positions = torch.empty(query_count, count, dtype=torch.int64, device=device)
    on_device = features.on_device(candidates, "none", device, dense=candidate_count < query_count)
    block_size = max(BLOCK_VALUES // max(candidates.shape), 16)
    for start in range(0, query_count, block_size):
        block = slice(start, start + block_size)
        if isinstance(on_device, Tensor):
            dots = features.linear(features.on_device(queries[block], "none", device), on_device.T)
        else:  # a sparse matrix must be the left factor
            columns = torch.tensor(dense(queries[block]).T, dtype=torch.float32, device=device)
            dots = features.linear(on_device, columns).T.contiguous()
        if excluded is not None:
            rows = np.flatnonzero(excluded[block] >= 0)
            dots[torch.tensor(rows, device=device), torch.tensor(excluded[block][rows], device=device)] = -torch.inf
        values[block], positions[block] = dots.topk(count, sorted=False)
    return values, positions


def _nearest_candidates(
    unit: Matrix, queries: np.ndarray, candidates: np.ndarray, count: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Returns each query node's highest cosines with the other nodes in sorted `candidates`, and those nodes."""
    itself = np.where(np.isin(queries, candidates), np.searchsorted(candidates, queries), -1)
    cosines, positions = _largest_dots(unit[queries], unit[candidates], count, device, excluded=itself)
    return cosines, torch.tensor(candidates, device=device)[positions]


def _nearest_in_cells(unit: Matrix, count: int, device: torch.device) -> Tensor:
    """Puts each unit-length row in the cell of its nearest centre, and lets it search the few nearest cells."""
    rng = np.random.default_rng(0)
    nodes = unit.shape[0]
    centres = _spherical_kmeans(unit, device)
    cell_count = centres.shape[0]
    centre_cosines, searched_cells = _largest_dots(unit, centres, SEARCHED_CELLS, device)
    own_cell = searched_cells.gather(1, centre_cosines.argmax(dim=1, keepdim=True))

    cosines = torch.full((nodes, count), -torch.inf, device=device)
    neighbours = torch.zeros(nodes, count, dtype=torch.int64, device=device)
    for members, queries in zip(_by_cell(own_cell, cell_count), _by_cell(searched_cells, cell_count), strict=True):
        if not len(members):
            continue
        candidates = np.sort(rng.permutation(members)[:LARGEST_CELL])
        new_cosines, new_neighbours = _nearest_candidates(unit, queries, candidates, count, device)
        rows = torch.tensor(queries, device=device)
        cosines[rows], best = torch.cat([cosines[rows], new_cosines], dim=1).topk(count, sorted=False)
        neighbours[rows] = torch.cat([neighbours[rows], new_neighbours], dim=1).gather(1, best)

    too_few = cosines.isinf().any(dim=1)
    if too_few.any():  # their cells held too few nodes, so they search all
        queries = np.flatnonzero(too_few.numpy(force=True))
        _, neighbours[too_few] = _nearest_candidates(unit, queries, np.arange(nodes), count, device)
    return neighbours


def _spherical_kmeans(unit: Matrix, device: torch.device) -> Matrix:
    """Returns unit-length centres, one for every CELL_NODES rows, fitted on a sample."""
    cell_count = max(unit.shape[0] // CELL_NODES, 1)
    sample = unit[np.random.default_rng(0).permutation(unit.shape[0])[: KMEANS_ROWS_PER_CELL * cell_count]]
    centres = sample[:cell_count]
    for _ in range(KMEANS_ROUNDS):
        _, cells = _largest_dots(sample, centres, 1, device)
        membership = one_hot(cells.numpy(force=True)[:, 0], cell_count).T.tocsr().astype(np.float32)
        centres = unit_rows(membership @ sample)
    return centres


def _by_cell(cells_of_row: Tensor, cell_count: int) -> list[np.ndarray]:
    """Returns for each cell the rows of `cells_of_row`, (rows, cells a row), that name it."""
    cells = cells_of_row.numpy(force=True)
    rows = np.argsort(cells, axis=None, kind="stable") // cells.shape[1]
    sizes = np.bincount(cells.ravel(), minlength=cell_count)
    return np.split(rows, np.cumsum(sizes)[:-1])
