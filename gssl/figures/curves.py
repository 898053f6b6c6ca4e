"""Training curves."""

from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.figures.theme import ACCENT, NEUTRAL, SERIES_COLOURS, Panels, plain
from gssl.runs.run import History

MOST_POINTS = 1000


def _line(name: str, points: np.ndarray, colour: str, value_format: str) -> dict[str, Any]:
    points = points[:: 1 + len(points) // MOST_POINTS]
    return {
        "type": "scatter",
        "mode": "lines" if len(points) > 1 else "markers",
        "name": plain(name),
        "x": points[:, 0],
        "y": points[:, 1],
        "line": {"color": colour, "width": 2},
        "hovertemplate": f"epoch %{{x}}<br>%{{fullData.name}} %{{y:{value_format}}}<extra></extra>",
    }


def training_curves(history: History, epochs: int, at: int, validation_title: str) -> go.Figure:
    """Losses above the validation score, with a marker at the epoch on view."""
    panels = Panels(2 if len(history.validation) else 1, 1, row_gap=0.22)
    colours = cycle(SERIES_COLOURS)
    across = {"range": [0, max(epochs, 1)]}
    titled = across | {"title": {"text": "Epoch"}}
    losses = [_line(name, points, next(colours), ".3f") for name, points in history.losses.items()]
    panels.add("<b>Loss</b>", losses, across if len(history.validation) else titled, {"nticks": 4})
    if len(history.validation):
        score = _line(validation_title, history.validation, ACCENT, ".1%") | {"showlegend": False}
        panels.add(f"<b>{validation_title}</b>", [score], titled, {"tickformat": ".3~%", "nticks": 4})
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
