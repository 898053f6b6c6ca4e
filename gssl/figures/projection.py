"""Nodes as points, coloured by class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.figures.theme import FAINT, Panels, class_marker, class_name, plain

WEBGL_FROM = 1000  # points
LEGEND_UP_TO = 20  # classes


@dataclass(frozen=True)
class Cloud:
    title: str  # Plotly markup: escape users' text first
    points: np.ndarray
    labels: np.ndarray
    node_ids: Sequence[str] | np.ndarray
    extent: float | None = None  # fixes the axes from frame to frame; points beyond them are drawn on the edge


def class_traces(cloud: Cloud, class_names: tuple[str, ...], novel: Sequence[int]) -> list[dict[str, Any]]:
    size = float(np.clip(150 / math.sqrt(len(cloud.points)), 4.5, 11))
    traces = []
    for label in np.unique(cloud.labels).tolist():
        members = np.flatnonzero(cloud.labels == label)
        traces.append({
            "type": "scattergl" if len(cloud.points) >= WEBGL_FROM else "scatter",
            "mode": "markers",
            "name": class_name(label, class_names) + " (novel)" * (label in novel),
            "x": cloud.points[members, 0],
            "y": cloud.points[members, 1],
            "text": [plain(cloud.node_ids[member]) for member in members.tolist()],
            "hovertemplate": "%{text}<br>%{fullData.name}<extra></extra>",
            "marker": class_marker(label, hollow=label in novel) | {"size": size, "opacity": 0.8},
        })  # fmt: skip
    return traces


def projections(
    clouds: Sequence[Cloud],
    class_names: tuple[str, ...],
    columns: int,
    axis: str | None = "PCA",
    notes: Sequence[dict[str, Any]] = (),
    left_margin: int = 4,
    novel: Sequence[int] = (),
) -> go.Figure:
    """`axis` names the kind of projection; without it the axes carry no titles. `notes` are Plotly annotations."""
    panels = Panels(math.ceil(len(clouds) / columns), columns, row_gap=0.1, column_gap=0.03)
    for cloud in clouds:
        extent = cloud.extent or max(float(np.abs(cloud.points).max()), 1.0)
        cloud, reach = replace(cloud, points=cloud.points.clip(-extent, extent)), 1.08 * extent
        frame = {"range": [-reach, reach], "showticklabels": False, "showgrid": False, "showline": True, "mirror": True}
        x, y = (
            frame | {"linecolor": FAINT, "title": {"text": f"{axis} {number}" if axis else ""}} for number in (1, 2)
        )
        panels.add(cloud.title, class_traces(cloud, class_names, novel), x, y | {"scaleanchor": "x"})
    panels.layout["annotations"] += notes
    panels.layout["margin"]["l"] = left_margin
    return panels.figure(showlegend=0 < len(class_names) <= LEGEND_UP_TO)
