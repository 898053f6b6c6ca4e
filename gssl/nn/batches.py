"""Features with their edges: a whole graph, a subgraph, or some graphs of a collection."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gssl.nn.features import Features
from gssl.nn.kernels.sparse import Pattern
from gssl.nn.subgraphs import Subgraph

Pooling = Literal["sum", "mean", "max"]


class Batch(NamedTuple):
    x: Features
    edges: Pattern

    @classmethod
    def of(cls, part: Subgraph) -> "Batch":
        return cls(part.x, Pattern.with_loops(part.adjacency, part.device))


def shuffled_batches(whole: Subgraph, membership: np.ndarray, size: int) -> Iterator[Batch]:
    """One pass over a collection, about `size` graphs at a time."""
    count = int(membership[-1]) + 1
    parts = max(round(count / size), 1)
    part_of_node = (torch.randperm(count, device="cpu").numpy() % parts)[membership]
    for part in range(parts):
        yield Batch.of(whole.among(np.flatnonzero(part_of_node == part)))


def pool(rows: Tensor, membership: np.ndarray, how: Pooling) -> Tensor:
    """One row per graph."""
    return torch.segment_reduce(rows, how, lengths=torch.from_numpy(np.bincount(membership)).to(rows.device))
