"""Draws any method's diagnostics."""

from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from gssl.analysis.panels import Panel, Series
from gssl.figures.matrix import class_matrices
from gssl.figures.theme import FAINT, NEUTRAL, SERIES_COLOURS, csv_columns, figure, plain, translucent


def _trace(panel: Panel, series: Series, colour: str) -> dict[str, Any]:
    names = [plain(category) for category in panel.categories]
    values: dict[str, Any] = {"x": names if names else series.x, "y": series.y}
    values |= csv_columns({panel.x_title or ("Category" if names else "x"): "x", panel.y_title or panel.title: "y"})
    if panel.kind == "segments":  # where they lie is only a layout
        values |= csv_columns({"Edges drawn": [series.x.count(None)]})
    if panel.kind == "circle":
        bars = {"type": "barpolar", "theta": series.x, "r": series.y, "marker": {"color": translucent(colour, 0.75)}}
        return bars | csv_columns({panel.x_title or "Angle in degrees": "theta", panel.y_title or "Share": "r"})
    if panel.kind in ("bars", "histogram"):
        return values | {"type": "bar", "marker": {"color": translucent(colour, 0.9 if panel.kind == "bars" else 0.55)}}
    if panel.kind == "points" or len(series.x) == 1:
        return values | {"type": "scatter", "mode": "markers", "marker": {"color": colour, "size": 6, "opacity": 0.7}}
    return values | {"type": "scatter", "mode": "lines", "line": {"color": colour, "width": 2}}


def _line(x0: float, x1: float, **more: Any) -> dict[str, Any]:
    return {"type": "line", "x0": x0, "x1": x1, "line": {"color": NEUTRAL, "width": 1.5, "dash": "dot"}, **more}


def panel_figure(panel: Panel, epoch: int, titled: bool = False) -> go.Figure:
    """Curves mark `epoch`. Tables are for the page to draw."""
    if panel.kind == "heatmap":
        return class_matrices({"": [series.y for series in panel.series.values()]}, panel.categories, "", "", "share")
    colours = cycle((NEUTRAL, *SERIES_COLOURS) if panel.kind == "segments" else SERIES_COLOURS)
    traces = [_trace(panel, series, next(colours)) | {"name": plain(name)} for name, series in panel.series.items()]
    across = {"yref": "paper", "y0": 0, "y1": 1}
    shapes = [_line(x, x, **across) for x in ([epoch] if panel.kind == "curve" else panel.marks.values())]
    xs = [x for series in panel.series.values() for x in series.x if x is not None]
    if panel.kind == "points" and xs:
        shapes.append(_line(min(xs), max(xs), y0=min(xs), y1=max(xs)))
    hidden = {"visible": panel.kind != "segments"}
    quiet = {"showticklabels": False, "ticks": "", "gridcolor": FAINT, "linecolor": FAINT}
    return figure(
        traces,
        xaxis=hidden | {"title": {"text": plain(panel.x_title)}} | ({"type": "category"} if panel.categories else {}),
        yaxis=hidden | {"title": {"text": plain(panel.y_title)}, "nticks": 5},
        polar={"bgcolor": "rgba(0,0,0,0)", "radialaxis": quiet, "angularaxis": quiet},
        barmode="group" if panel.kind == "bars" else "overlay",
        bargap=0.25 if panel.kind == "bars" else 0,
        shapes=shapes,
        annotations=[
            {"text": plain(name), "x": x, "y": 1, "yref": "paper", "xanchor": "left", "showarrow": False}
            for name, x in panel.marks.items()
        ],
        showlegend=len(traces) > 1,
        **(
            {"title": {"text": f"<b>{plain(panel.title)}</b>", "x": 0.02, "font": {"size": 15}}, "margin": {"t": 48}}
            if titled
            else {}
        ),
    )
