"""What the live views draw of one representation: its projection, pair similarities and diagnostics."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from gssl.analysis.pairs import Sample, Similarities, similarities
from gssl.analysis.panels import Panel
from gssl.analysis.projection import aligned, principal_components
from gssl.data.matrices import unit_rows
from gssl.store.files import Matrix

ARRAYS = ("epoch", "points", "explained", "counts", "means", "panels")


@dataclass(frozen=True)
class Picture:
    epoch: int
    points: np.ndarray  # (shown nodes, 2) PCA of the unit-length rows
    explained: float  # the share of their variance that the two axes hold
    similarities: Similarities
    packed_panels: np.ndarray  # JSON, read only by the page that shows it

    @cached_property
    def panels(self) -> list[Panel]:
        return [Panel(**panel) for panel in json.loads(self.packed_panels.tobytes())]

    @classmethod
    def take(
        cls,
        rows: Matrix,
        sample: Sample,
        labels: np.ndarray,
        epoch: int,
        previous: "Picture | None",
        panels: Sequence[Panel] = (),
    ) -> Self:
        """`rows` and `labels` belong to `sample.nodes`."""
        coordinates, shares = principal_components(unit_rows(rows[sample.shown]), 2)
        points = aligned(coordinates, previous.points if previous else None)
        packed = np.frombuffer(json.dumps([panel.model_dump() for panel in panels]).encode(), np.uint8)
        return cls(epoch, points, float(shares.sum()), similarities(rows, sample, labels), packed)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        epoch, points, explained, counts, means, panels = (arrays[name] for name in ARRAYS)
        return cls(int(epoch), points, float(explained), Similarities(counts, means), panels)

    def arrays(self) -> dict[str, Matrix]:
        values = (
            self.epoch,
            self.points,
            self.explained,
            self.similarities.counts,
            self.similarities.means,
            self.packed_panels,
        )
        return {name: np.asarray(value) for name, value in zip(ARRAYS, values, strict=True)}
