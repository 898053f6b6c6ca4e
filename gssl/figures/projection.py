"""Nodes as points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.figures import marks
from gssl.figures.marks import Colouring, Trace
from gssl.figures.theme import FAINT, NEUTRAL, SCALE, Panels, plain


@dataclass(frozen=True)
class Focus:
    """The selected node, and its neighbours' places among the points."""

    node_id: str
    place: int | np.ndarray  # among the points or, for a node that is not drawn, its own coordinates
    neighbours: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))


@dataclass(frozen=True)
class Cloud:
    title: str  # Plotly markup: escape users' text first
    points: np.ndarray
    colouring: Colouring
    node_ids: Sequence[str] | np.ndarray
    extent: float | None = None  # fixes the axes from frame to frame; points beyond them are drawn on the edge
    positions: np.ndarray | None = None  # what a click or lasso reports
    lit: np.ndarray | None = None
    edges: tuple[np.ndarray, np.ndarray] | None = None  # (2, edges) places, and the points' labels
    focus: Focus | None = None


def _with_focus(cloud: Cloud, points: np.ndarray) -> np.ndarray:
    """The drawn points and then the selected node, if there is one."""
    if not cloud.focus:
        return points
    own = place if isinstance(place := cloud.focus.place, np.ndarray) else points[place]
    return np.vstack([points, own.clip(-cloud.extent, cloud.extent) if cloud.extent else own])


def _traces(cloud: Cloud, points: np.ndarray, crowded: bool, axis: str) -> list[Trace]:
    shrink, many = (0.6 if points.shape[1] == 3 else 0.7 if crowded else 1), len(points) >= marks.WEBGL_FROM
    size = shrink * float(np.clip(150 / math.sqrt(len(points)), 4.5, 11))
    traces = marks.edge_traces(points, *cloud.edges) if cloud.edges else []
    unclipped = "xyz"[: points.shape[1]] if np.array_equal(points, cloud.points) else cloud.points.T
    columns = {f"{axis} {number}": cells for number, cells in enumerate(unclipped, start=1)}
    traces += marks.node_traces(points, cloud.colouring, cloud.node_ids, cloud.positions, size, cloud.lit, columns)
    if focus := cloud.focus:
        ends = _with_focus(cloud, points)
        spokes = np.array([np.full_like(focus.neighbours, len(points)), focus.neighbours])
        traces.append(marks.line_trace(ends, spokes, NEUTRAL, 1.5))
        traces.append(marks.ring(ends[-1], focus.node_id, 18 * shrink, many))
    return traces


def _colour_axis(clouds: Sequence[Cloud]) -> dict[str, Any]:
    """A few extreme values must not flatten all the others."""
    colouring = clouds[0].colouring
    if colouring.groups is not None or np.isnan(colouring.values).all():
        return {}
    low, high = np.nanquantile(colouring.values, [0.02, 0.98]).tolist()
    limits = {"cmin": low, "cmax": high} if low < high else {}
    bar = {"thickness": 10, "outlinewidth": 0, "title": {"text": plain(colouring.title), "side": "right"}}
    return {"coloraxis": {"colorscale": SCALE, "colorbar": bar} | limits}


def _ranges(points: np.ndarray) -> list[list[float]]:
    """Around the points with a margin; in three dimensions, a cube."""
    middles, sizes = (points.min(axis=0) + points.max(axis=0)) / 2, np.maximum(np.ptp(points, axis=0), 1)
    halves = 0.55 * (np.full(3, sizes.max()) if len(sizes) == 3 else sizes)
    return np.column_stack([middles - halves, middles + halves]).tolist()


def projections(
    clouds: Sequence[Cloud],
    columns: int,
    axis: str | None = "PCA",
    headings: Sequence[str] = (),
    upright: bool = False,
    linked: bool = False,
    row_gap: float = 0.1,
    legend: bool = True,
) -> go.Figure:
    """`axis` names the kind of projection; without it the axes carry no titles. `linked` panels zoom together.

    `headings` name the rows, as for `Panels.figure`.
    """
    panels = Panels(math.ceil(len(clouds) / columns), columns, row_gap=row_gap, column_gap=0.03)
    clipped = [cloud.points.clip(-cloud.extent, cloud.extent) if cloud.extent else cloud.points for cloud in clouds]
    drawn = [marks.unstacked(points, cloud.colouring.values) for cloud, points in zip(clouds, clipped, strict=True)]
    corners = [
        np.outer([-1, 1], np.full(points.shape[1], cloud.extent)) if cloud.extent else _with_focus(cloud, points)
        for cloud, points in zip(clouds, drawn, strict=True)
    ]
    for cloud, stacked, points, own in zip(clouds, clipped, drawn, corners, strict=True):
        visibly_moved = np.abs(points - stacked).max() > 0.02 * np.ptp(points, axis=0).max()
        title = f"{cloud.title} · equal points form discs" if visibly_moved else cloud.title
        x, y, *z = (
            {
                "range": span,
                "showticklabels": False,
                "linecolor": FAINT,
                "title": {"text": f"{axis} {number}" if axis else ""},
            }
            for number, span in enumerate(_ranges(np.vstack(corners) if linked else own), start=1)
        )
        traces = _traces(cloud, points, len(clouds) > 2, axis or "Coordinate")
        if cloud.points.shape[1] == 3:
            panels.add_scene(title, traces, x, y, *z)
        else:
            box = {"showgrid": False, "showline": True, "mirror": True}
            panels.add(title, traces, x | box, y | box | {"scaleanchor": "x"})
    return panels.figure(headings, upright, meta={"linked": linked}, showlegend=legend, **_colour_axis(clouds))
