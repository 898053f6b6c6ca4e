"""Places the labels of points so that they cover nothing, for figures that are drawn outside a page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SIDES = {"middle right": (1, 0), "middle left": (-1, 0), "top center": (0, 1), "bottom center": (0, -1)}


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.bottom < other.top and other.bottom < self.top
        )


def free_sides(
    points: np.ndarray,
    radii: np.ndarray,
    sizes: Sequence[tuple[float, float]],
    needed: Sequence[bool],
    taken: Sequence[Box],
    panel: Box,
) -> list[str | None]:
    """Gives each label in turn the first side of its point that is free, or None unless it is `needed`."""
    taken = [
        *taken,
        *(Box(*(point - radius / 2), *(point + radius / 2)) for point, radius in zip(points, radii, strict=True)),
    ]
    chosen: list[str | None] = []
    for point, radius, size, is_needed in zip(points, radii, sizes, needed, strict=True):
        half = np.array(size) / 2
        middles = {side: point + np.array(direction) * (half + radius) for side, direction in SIDES.items()}
        boxes = {side: Box(*(middle - half), *(middle + half)) for side, middle in middles.items()}
        inside = [side for side, box in boxes.items() if panel.left < box.left and box.right < panel.right]
        free = [side for side in inside if not any(map(boxes[side].overlaps, taken))]
        side = free[0] if free else "top center" if is_needed else None
        chosen.append(side)
        if side:
            taken.append(boxes[side])
    return chosen
