"""One function draws every kind of panel in a method's diagnostics."""

from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from gssl.analysis.panels import Panel, Series
from gssl.figures.marks import Trace
from gssl.figures.matrix import class_matrices
from gssl.figures.theme import FAINT, NEUTRAL, SERIES_COLOURS, csv_columns, figure, plain, translucent


def panel_figure(panel: Panel, epoch: int, titled: bool = False) -> go.Figure:
    """Draws a panel of any kind but a table. Curves get a line at `epoch`."""
    if panel.kind == "heatmap":
        return class_matrices({"": [series.y for series in panel.series.values()]}, panel.categories, "", "", "share")
    is_drawing = panel.kind == "segments"  # of a graph, whose coordinates mean nothing
    colours = cycle((NEUTRAL, *SERIES_COLOURS) if is_drawing else SERIES_COLOURS)
    traces = [_trace(panel, series, next(colours)) | {"name": plain(name)} for name, series in panel.series.items()]
    polar_axis = {"showticklabels": False, "ticks": "", "gridcolor": FAINT, "linecolor": FAINT}
    layout: dict[str, Any] = {
        "xaxis": {"visible": not is_drawing, "title": {"text": plain(panel.x_title)}},
        "yaxis": {"visible": not is_drawing, "title": {"text": plain(panel.y_title)}, "nticks": 5},
        "polar": {"bgcolor": "rgba(0,0,0,0)", "radialaxis": polar_axis, "angularaxis": polar_axis},
        "barmode": "group" if panel.kind == "bars" else "overlay",
        "bargap": 0.25 if panel.kind == "bars" else 0,
        "shapes": _guide_lines(panel, epoch),
        "annotations": [
            {"text": plain(name), "x": x, "y": 1, "yref": "paper", "xanchor": "left", "showarrow": False}
            for name, x in panel.marks.items()
        ],
        "showlegend": len(traces) > 1,
    }
    if panel.categories:
        layout["xaxis"]["type"] = "category"
    if titled:
        layout["title"] = {"text": f"<b>{plain(panel.title)}</b>", "x": 0.02, "font": {"size": 15}}
        layout["margin"] = {"t": 48}
    return figure(traces, **layout)


def _trace(panel: Panel, series: Series, colour: str) -> Trace:
    if panel.kind == "circle":
        bars = {"type": "barpolar", "theta": series.x, "r": series.y, "marker": {"color": translucent(colour, 0.75)}}
        return bars | csv_columns({panel.x_title or "Angle in degrees": "theta", panel.y_title or "Share": "r"})

    categories = [plain(category) for category in panel.categories]
    trace: Trace = {"x": categories or series.x, "y": series.y}
    if panel.kind == "segments":
        trace |= csv_columns({"Edges drawn": [series.x.count(None)]})
    else:
        x_title = panel.x_title or ("Category" if categories else "x")
        trace |= csv_columns({x_title: "x", panel.y_title or panel.title: "y"})

    if panel.kind in ("bars", "histogram"):
        return trace | {"type": "bar", "marker": {"color": translucent(colour, 0.9 if panel.kind == "bars" else 0.55)}}
    if panel.kind == "points" or len(series.x) == 1:
        return trace | {"type": "scatter", "mode": "markers", "marker": {"color": colour, "size": 6, "opacity": 0.7}}
    return trace | {"type": "scatter", "mode": "lines", "line": {"color": colour, "width": 2}}


def _guide_lines(panel: Panel, epoch: int) -> list[dict[str, Any]]:
    """Returns dotted lines at a curve's epoch or the panel's marks, and along y = x under points."""
    dotted = {"type": "line", "line": {"color": NEUTRAL, "width": 1.5, "dash": "dot"}}
    verticals = [epoch] if panel.kind == "curve" else panel.marks.values()
    lines = [dotted | {"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1} for x in verticals]
    xs = [x for series in panel.series.values() for x in series.x if x is not None]
    if panel.kind == "points" and xs:
        lines.append(dotted | {"x0": min(xs), "x1": max(xs), "y0": min(xs), "y1": max(xs)})
    return lines
