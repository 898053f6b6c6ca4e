"""What the live views draw of one representation: its projection and its pair similarities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gssl.analysis.pairs import Sample, Similarities, similarities
from gssl.analysis.projection import aligned, principal_components
from gssl.data.matrices import unit_rows
from gssl.store.files import Matrix

ARRAYS = ("epoch", "points", "explained", "counts", "means")


@dataclass(frozen=True)
class Picture:
    epoch: int
    points: np.ndarray  # (shown nodes, 2) PCA of the unit-length rows
    explained: float  # the share of their variance that the two axes hold
    similarities: Similarities

    @classmethod
    def take(cls, rows: Matrix, sample: Sample, labels: np.ndarray, epoch: int, previous: "Picture | None") -> Self:
        """`rows` and `labels` belong to `sample.nodes`."""
        coordinates, shares = principal_components(unit_rows(rows[sample.shown]), 2)
        points = aligned(coordinates, previous.points if previous else None)
        return cls(epoch, points, float(shares.sum()), similarities(rows, sample, labels))

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        epoch, points, explained, counts, means = (arrays[name] for name in ARRAYS)
        return cls(int(epoch), points, float(explained), Similarities(counts, means))

    def arrays(self) -> dict[str, Matrix]:
        values = self.epoch, self.points, self.explained, self.similarities.counts, self.similarities.means
        return {name: np.asarray(value) for name, value in zip(ARRAYS, values, strict=True)}
