"""Draws heatmaps with a value for each pair of classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.figures.marks import shortened
from gssl.figures.theme import ACCENT, DIFFERENT, Panels, csv_columns, plain, translucent

NUMBERS_UP_TO = 10  # classes, in a single matrix
NAMES_UP_TO = 30
CLASSES_UP_TO = 150  # beyond which a cell is too small to see


def class_matrices(matrices: Mapping[str, Any], names: Sequence[str], rows: str, columns: str, unit: str) -> go.Figure:
    """Draws (classes, classes) matrices by title, on one colour scale that is signed if any value is negative."""
    note = f" · the first {CLASSES_UP_TO} of {len(names):,} classes" if len(names) > CLASSES_UP_TO else ""
    names = names[:CLASSES_UP_TO]
    arrays = {
        title + note: np.array([row[:CLASSES_UP_TO] for row in values[:CLASSES_UP_TO]], dtype=float)
        for title, values in matrices.items()
    }
    count = len(names)
    labels = [plain(name) for name in names]
    headers = [f"{columns or 'Column'}: {name}" for name in names]
    with_numbers = count <= NUMBERS_UP_TO and count * len(arrays) <= 21
    ticks = list(range(0, count, 1 + (count - 1) // NAMES_UP_TO))
    axis = {"tickvals": ticks, "ticktext": [plain(shortened(names[tick], 18)) for tick in ticks], "showgrid": False}
    axis |= {"fixedrange": True, "whole_names": [names[tick] for tick in ticks]}
    panels = Panels(1, len(arrays), column_gap=0.02)
    numbers = []
    for index, (title, values) in enumerate(arrays.items()):
        heatmap = {
            "type": "heatmap",
            "name": unit,
            "showlegend": False,
            "z": np.where(np.isnan(values), np.array(None), values.round(4)).tolist(),
            "text": [[f"{row} → {column}" for column in labels] for row in labels] if count <= 100 else None,
            "coloraxis": "coloraxis",
            "xgap": 2 if count <= NAMES_UP_TO else 0,
            "ygap": 2 if count <= NAMES_UP_TO else 0,
            "hoverongaps": False,
            "hovertemplate": ("%{text}" if count <= 100 else "%{y} → %{x}") + f"<br>{unit} %{{z:.3f}}<extra></extra>",
        }
        heatmap |= csv_columns({rows or "Row": names, **dict(zip(headers, values.T, strict=True))})
        down = {"title": {"text": "" if index else rows}, "range": [count - 0.5, -0.5], "showticklabels": not index}
        panels.add(title, [heatmap], axis | {"title": {"text": columns}, "range": [-0.5, count - 0.5]}, axis | down)
        on = {f"{letter}ref": f"{letter}{index + 1 if index else ''}" for letter in "xy"} | {"showarrow": False}
        numbers += [
            on | {"text": f"{round(value, 2) + 0:.2f}", "x": column, "y": row, "font": {"size": 13}}
            for (row, column), value in np.ndenumerate(values if with_numbers else np.zeros((0, 0)))
            if not np.isnan(value)
        ]
    panels.layout["annotations"] += numbers
    signed = any((values < -0.005).any() for values in arrays.values())
    largest = max(float(np.nan_to_num(abs(values)).max(initial=0.01)) for values in arrays.values()) if signed else 1
    stops = [translucent(ACCENT, 0.03), translucent(ACCENT, 0.8)]
    if signed:
        stops.insert(0, translucent(DIFFERENT, 0.9))
    scale = [[place / (len(stops) - 1), colour] for place, colour in enumerate(stops)]
    bar = {"showscale": not with_numbers, "colorbar": {"thickness": 10, "outlinewidth": 0}}
    return panels.figure(coloraxis={"colorscale": scale, "cmin": -largest if signed else 0, "cmax": largest} | bar)
