"""Projected embeddings are drawn as scatter plots in two or three dimensions."""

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
class SelectedNode:
    """A node that is drawn with a ring, and with lines to its neighbours."""

    node_id: str
    location: int | np.ndarray  # its index among the points or, for a node that is not drawn, its coordinates
    neighbours: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # indices among the points


@dataclass(frozen=True)
class ScatterPlot:
    """One panel of `scatter_plots`."""

    title: str  # Plotly markup: escape users' text first
    points: np.ndarray  # (nodes, 2 or 3)
    colouring: Colouring
    node_ids: Sequence[str] | np.ndarray
    axis_limit: float | None = None  # fixes the axes from epoch to epoch; points beyond it are drawn on the edge
    click_values: np.ndarray | None = None  # what a click or a lasso reports for each point
    highlighted: np.ndarray | None = None  # the other points are drawn faintly
    edges: tuple[np.ndarray, np.ndarray] | None = None  # (2, edges) indices among the points, and the points' labels
    selected: SelectedNode | None = None

    def clipped(self, points: np.ndarray) -> np.ndarray:
        return points.clip(-self.axis_limit, self.axis_limit) if self.axis_limit else points


def scatter_plots(
    plots: Sequence[ScatterPlot],
    columns: int,
    axis_title: str | None = None,
    headings: Sequence[str] = (),
    shared_axes: bool = False,
    row_gap: float = 0.1,
    legend: bool = True,
) -> go.Figure:
    """Draws a grid of scatter plots, row by row.

    `axis_title` names the kind of projection, as in "PCA". `headings` are as for `Panels.figure`.
    """
    panels = Panels(math.ceil(len(plots) / columns), columns, row_gap=row_gap, column_gap=0.03)
    drawn = [marks.jittered(plot.clipped(plot.points), plot.colouring.values) for plot in plots]
    in_view = [_points_in_view(plot, points) for plot, points in zip(plots, drawn, strict=True)]
    if shared_axes:
        in_view = [np.vstack(in_view)] * len(plots)

    for plot, points, visible in zip(plots, drawn, in_view, strict=True):
        title = plot.title
        if np.abs(points - plot.clipped(plot.points)).max() > 0.02 * np.ptp(points, axis=0).max():
            title += " · equal points form discs"
        traces = _traces(plot, points, len(plots) > 2, axis_title or "Coordinate")
        axes = _axes(visible, axis_title)
        if len(axes) == 3:
            panels.add_scene(title, traces, *axes)
        else:
            box = {"showgrid": False, "showline": True, "mirror": True}
            panels.add(title, traces, axes[0] | box, axes[1] | box | {"scaleanchor": "x"})
    colour_axis = _colour_axis(plots[0].colouring)
    return panels.figure(headings, meta={"linked": shared_axes}, showlegend=legend, **colour_axis)


def _with_selected(plot: ScatterPlot, points: np.ndarray) -> np.ndarray:
    """Returns the drawn points followed by the selected node, if there is one."""
    if not plot.selected:
        return points
    location = plot.selected.location
    return np.vstack([points, plot.clipped(location if isinstance(location, np.ndarray) else points[location])])


def _points_in_view(plot: ScatterPlot, points: np.ndarray) -> np.ndarray:
    """Returns points that the axes must reach."""
    if plot.axis_limit:
        return np.outer([-1, 1], np.full(points.shape[1], plot.axis_limit))
    return _with_selected(plot, points)


def _axes(points: np.ndarray, title: str | None) -> list[dict[str, Any]]:
    """Returns axes that reach around the points with a margin. In three dimensions they form a cube."""
    middles = (points.min(axis=0) + points.max(axis=0)) / 2
    sizes = np.maximum(np.ptp(points, axis=0), 1)
    if len(sizes) == 3:
        sizes[:] = sizes.max()
    ranges = np.column_stack([middles - 0.55 * sizes, middles + 0.55 * sizes]).tolist()
    style = {"showticklabels": False, "linecolor": FAINT}
    return [
        style | {"range": span, "title": {"text": f"{title} {number}" if title else ""}}
        for number, span in enumerate(ranges, start=1)
    ]


def _traces(plot: ScatterPlot, points: np.ndarray, small_panel: bool, axis_title: str) -> list[Trace]:
    dimensions = points.shape[1]
    scale = 0.6 if dimensions == 3 else 0.7 if small_panel else 1
    size = scale * float(np.clip(150 / math.sqrt(len(points)), 4.5, 11))
    # The CSV holds the true coordinates, also where points were clipped or moved apart.
    coordinates = "xyz"[:dimensions] if np.array_equal(points, plot.points) else plot.points.T
    csv = {f"{axis_title} {number}": cells for number, cells in enumerate(coordinates, start=1)}

    traces = marks.edge_traces(points, *plot.edges) if plot.edges else []
    traces += marks.node_traces(points, plot.colouring, plot.node_ids, plot.click_values, size, plot.highlighted, csv)
    if selected := plot.selected:
        ends = _with_selected(plot, points)
        edges = np.array([np.full_like(selected.neighbours, len(points)), selected.neighbours])
        traces.append(marks.line_trace(ends, edges, NEUTRAL, 1.5))
        traces.append(marks.ring(ends[-1], selected.node_id, 18 * scale, len(points) >= marks.WEBGL_FROM))
    return traces


def _colour_axis(colouring: Colouring) -> dict[str, Any]:
    """Returns the layout of a colour bar if the points are coloured by a number."""
    if colouring.groups is not None or np.isnan(colouring.values).all():
        return {}
    low, high = np.nanquantile(colouring.values, [0.02, 0.98]).tolist()  # extremes must not flatten the others
    limits = {"cmin": low, "cmax": high} if low < high else {}
    bar = {"thickness": 10, "outlinewidth": 0, "title": {"text": plain(colouring.title), "side": "right"}}
    return {"coloraxis": {"colorscale": SCALE, "colorbar": bar} | limits}
