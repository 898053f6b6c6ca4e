"""Draws a run's training curves."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from gssl.figures.curves import epoch_axis, epoch_line, epoch_marker
from gssl.figures.theme import SERIES_COLOURS, Panels, series_colours
from gssl.runs.spec import RunSpec
from gssl.views.train.validation import ValidationCurve


def training_curves(
    spec: RunSpec, losses: Mapping[str, np.ndarray], validation: ValidationCurve, epochs: int, at: int
) -> go.Figure:
    """Draws the losses above the validation score, with a marker `at` the epoch on view."""
    scored = len(validation.points) > 0
    panels = Panels(2 if scored else 1, 1, row_gap=0.22)
    (colour,) = series_colours([spec.title])
    loss_colours = cycle(other for other in SERIES_COLOURS if other != colour)
    lines = [epoch_line(name, points, next(loss_colours), ".3f") for name, points in losses.items()]
    panels.add("<b>Loss</b> by epoch", lines, epoch_axis(epochs, title=""), {"nticks": 4})
    if scored:
        lines = [epoch_line(validation.name, validation.points, colour, ".1%")]
        if validation.result:
            diamond = {"marker": {"color": colour, "size": 10, "symbol": "diamond"}}
            name = "mean in the table" if spec.task.uses_labels else "table"
            lines.append(epoch_line(name, np.array([validation.result]), colour, ".1%") | diamond)
        y = {"tickformat": ".3~%", "nticks": 4, "autorangeoptions": {"clipmax": 1.05}}
        title = f"<b>Validation {spec.validation_metric}</b>"
        if validation.result:
            title += " · ◆ table"
        panels.add(title, [line | {"showlegend": False} for line in lines], epoch_axis(epochs, title=""), y)
    return panels.figure(shapes=[epoch_marker(at, panel) for panel in range(1, panels.rows + 1)])
