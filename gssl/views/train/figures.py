"""Training curves."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.figures.theme import NEUTRAL, SERIES_COLOURS, Panels, csv_columns, plain, series_colours
from gssl.runs.spec import RunSpec
from gssl.views.train.validation import ValidationCurve

MOST_POINTS = 1000


def _line(name: str, points: np.ndarray, colour: str, value_format: str) -> dict[str, Any]:
    points = points[:: -1 - len(points) // MOST_POINTS][::-1]  # thinned from the end, to keep the last
    return {
        "type": "scatter",
        "mode": "lines" if len(points) > 1 else "markers",
        "name": plain(name),
        "x": points[:, 0],
        "y": points[:, 1],
        "line": {"color": colour, "width": 2},
        "hovertemplate": f"epoch %{{x}}<br>%{{fullData.name}} %{{y:{value_format}}}<extra></extra>",
    } | csv_columns({"Epoch": "x", "Value": "y"})


def training_curves(
    spec: RunSpec, losses: Mapping[str, np.ndarray], validation: ValidationCurve, epochs: int, at: int
) -> go.Figure:
    """Losses above the validation score, with a marker at the epoch on view."""
    scored = len(validation.points) > 0
    panels, (colour,) = Panels(2 if scored else 1, 1, row_gap=0.22), series_colours([spec.title])
    colours = cycle(other for other in SERIES_COLOURS if other != colour)
    across = {"range": [0, 1.02 * max(epochs, 1)]}  # with room for a marker on the last epoch
    titled = across | {"title": {"text": "Epoch"}}
    lines = [_line(name, points, next(colours), ".3f") for name, points in losses.items()]
    panels.add("<b>Loss</b>", lines, across if scored else titled, {"nticks": 4})
    if scored:
        lines = [_line(validation.name, validation.points, colour, ".1%")]
        if validation.result:
            diamond = {"marker": {"color": colour, "size": 10, "symbol": "diamond"}}
            name = "mean in the table" if spec.task.uses_labels else "table"
            lines.append(_line(name, np.array([validation.result]), colour, ".1%") | diamond)
        title = f"<b>Validation {spec.validation_metric}</b>"
        panels.add(title, lines, titled, {"tickformat": ".3~%", "nticks": 4, "autorangeoptions": {"clipmax": 1.05}})
    marker = {
        "type": "line",
        "x0": at,
        "x1": at,
        "line": {"color": NEUTRAL, "width": 1, "dash": "dot"},
        "y0": 0,
        "y1": 1,
    }
    numbers = ("", "2")[: panels.rows]
    return panels.figure(shapes=[marker | {"xref": f"x{number}", "yref": f"y{number} domain"} for number in numbers])
