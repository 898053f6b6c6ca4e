"""Nearest neighbours for pages and projections, whose workers do without torch. Methods use `nn.neighbours`."""

from collections.abc import Iterator

import numpy as np

from gssl.data.matrices import dense, unit_rows
from gssl.store.files import Matrix

BLOCK_ROWS = 512


def cosine_rows(unit: Matrix, sources: np.ndarray | slice) -> np.ndarray:
    """Returns the cosine of each source's row with every row, (sources, rows). The rows must have length 1."""
    return np.ascontiguousarray((unit @ dense(unit[sources]).T).T)


def cosine_distance_blocks(unit: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
    """Yields blocks of unit-length rows with their distances to all rows, (block, rows), infinite to themselves."""
    for start in range(0, unit.shape[0], BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        distances = 1 - cosine_rows(unit, block)
        np.fill_diagonal(distances[:, start:], np.inf)
        yield block, distances


def nearest_by_cosine(unit: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns each unit-length row's nearest other rows and their cosine distances, both (rows, count), in order."""
    neighbours, neighbour_distances = [], []
    for _, distances in cosine_distance_blocks(unit):
        nearest = _smallest(distances, count)
        neighbours.append(nearest)
        neighbour_distances.append(np.take_along_axis(distances, nearest, axis=1).clip(0))
    return np.vstack(neighbours), np.vstack(neighbour_distances)


def nearest_to_sources(rows: Matrix, sources: np.ndarray, count: int) -> np.ndarray:
    """Returns each source's nearest other rows by cosine, (sources, count), in order, and -1 where the rows run out.

    The rows are shuffled first. Otherwise a graph's first few nodes, often of one class, would win every tie.
    """
    shuffled = np.random.default_rng(0).permutation(rows.shape[0])
    unit = unit_rows(rows[shuffled])
    places = shuffled.argsort()[sources]
    distances = -dense(unit[places]) @ unit.T
    distances[np.arange(len(sources)), places] = np.inf
    nearest = shuffled[_smallest(distances, min(count, len(shuffled) - 1))]
    return np.pad(nearest, ((0, 0), (0, count - nearest.shape[1])), constant_values=-1)


def _smallest(distances: np.ndarray, count: int) -> np.ndarray:
    """Returns the columns of each row's `count` smallest values, smallest first."""
    columns = np.argpartition(distances, count - 1, axis=1)[:, :count]
    order = np.take_along_axis(distances, columns, axis=1).argsort(axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)


def most_similar(scores: np.ndarray, node: int, count: int, random_ties: bool = False) -> np.ndarray:
    """Returns up to `count` other nodes with the highest positive `scores`, best first.

    Scores equal to six decimals go to the lower position or, with `random_ties`, in an order that the node seeds.
    """
    rounded = scores.round(6)
    lowest = np.partition(rounded, -count - 1)[-count - 1] if count < len(scores) else 0
    others = np.flatnonzero((scores > 0) & (rounded >= lowest))
    others = others[others != node]
    if random_ties:
        np.random.default_rng(node).shuffle(others)
    return others[np.argsort(-rounded[others], kind="stable")[:count]]
