"""Redraws a Plotly figure with Matplotlib as a vector PDF or SVG for a paper. That takes no browser and no network.

`panel` reads the figure and `layout` arranges it. `traces` draws the data, `axes` and `ticks` the scales and notes, and
`text` has the type. `job` serves the pages.
"""

import base64
import json
from typing import Any

import numpy as np

from gssl.errors import GsslError

KINDS = ("pdf", "svg")
COLUMN_WIDTHS = {1: 3.3, 2: 6.9}  # inches


def column_width(columns: int) -> float:
    """Returns the width in inches of a figure that spans one or two columns."""
    if columns not in tuple(COLUMN_WIDTHS):
        raise GsslError(f"columns must be 1 or 2, not {columns!r}. For another size, give width in inches.")
    return COLUMN_WIDTHS[columns]


def decoded(figure: str) -> dict[str, Any]:
    """Reads a figure's JSON, in which Plotly gives arrays as base64."""

    def array(value: dict[str, Any]) -> Any:
        if value.keys() - {"shape"} != {"bdata", "dtype"}:
            return value
        shape = [int(length) for length in value.get("shape", "-1").split(",")]
        return np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"]).reshape(shape)

    return json.loads(figure, object_hook=array)


def render(figure: str, kind: str, width: float, height: float | None = None) -> bytes:
    """Returns the file of a figure, given as JSON. Sizes are in inches, and by default the height suits the panels."""
    from gssl.figures.paper import layout

    for name, inches, least in (("width", width, 2), ("height", 1 if height is None else height, 1)):
        if not isinstance(inches, int | float) or not least <= inches <= 30:
            raise GsslError(f"{name} must be from {least} to 30 inches, not {inches!r}.")
    return layout.render(decoded(figure), kind, width, height)
