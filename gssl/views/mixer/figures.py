"""Draws mixes' pictures, what each signal is worth, and the best mix along the homophily dial."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.mixer.signals import SIGNALS, Weights, shares
from gssl.data.stored import GraphRef
from gssl.figures import marks
from gssl.figures.theme import ACCENT, CLASS_COLOURS, NEUTRAL, Panels, csv_columns, plain, translucent
from gssl.views.mixer.jobs import DialStop, Importance, Picture
from gssl.views.mixer.sentences import metric_name
from gssl.views.mixer.validation import corners

_COLOURS = (NEUTRAL, *CLASS_COLOURS[:8], "#A028A0", *CLASS_COLOURS[8:], "#38C848", "#D02878")
SIGNAL_COLOURS = {name: _COLOURS[index % len(_COLOURS)] for index, name in enumerate(SIGNALS)}


def axis_limit(picture: Picture) -> float:
    """Returns how far a picture's axes reach. It is the same for every mix, and points beyond it lie on the edge."""
    return 1.2 if picture.corners else 2.2


def mix_pictures(pictures: Sequence[tuple[str, Picture]]) -> go.Figure:
    """Draws pictures of mixes side by side, each under its title and its validation score."""
    panels = Panels(1, len(pictures), column_gap=0.03)
    for title, picture in pictures:
        limit, traces = axis_limit(picture), []
        if picture.corners:
            ring = np.arange(picture.corners)
            outline = np.array([ring, np.roll(ring, 1)])
            traces.append(marks.line_trace(corners(picture.corners), outline, translucent(NEUTRAL, 0.4)))
        colouring = marks.Colouring.by_class(picture.labels, picture.class_names.tolist())
        size = float(np.clip(130 / len(picture.points) ** 0.5, 4, 9))
        csv = dict(zip("xy", picture.points.T, strict=True))
        traces += marks.node_traces(picture.points.clip(-limit, limit), colouring, picture.ids, None, size, None, csv)
        score = f" · validation {picture.score:.1%}" if picture.validated else ""
        axis = {"visible": False, "range": [-1.03 * limit, 1.03 * limit]}
        panels.add(f"<b>{plain(title)}</b>{score}", traces, axis, axis | {"scaleanchor": "x"})
    return panels.figure()


def importance_bars(
    graph: GraphRef, found: Mapping[str, Importance], best: Weights, titles: Mapping[str, str]
) -> go.Figure:
    """Draws three bars for each signal: its score alone, its share of the best mix, and what is lost without it."""
    panels = Panels(1, 3, column_gap=0.05)
    names = [plain(titles[name]) for name in found]
    y = {"type": "category", "categoryarray": names, "range": [len(names) - 0.5, -0.5], "fixedrange": True}

    def bars(unit: str, values: Sequence[float], colour: str | list[str], **columns: Sequence[float]) -> marks.Trace:
        style = {"type": "bar", "orientation": "h", "showlegend": False, "marker": {"color": colour}}
        return style | {"name": unit, "x": values, "y": names} | csv_columns({"Signal": "y", unit: "x"} | columns)

    for title, unit, values in (
        ("Alone", f"Validation {metric_name(graph)}", [one.alone for one in found.values()]),
        ("In the best mix", "Share", [shares(best)[name] for name in found]),
    ):
        labelled = {"text": [f"{value:.1%}" if value else "" for value in values], "hoverinfo": "skip"}
        x = {"title": {"text": unit}, "range": [0, 1], "showticklabels": False, "showgrid": False}
        trace = bars(unit, values, translucent(NEUTRAL, 0.4)) | labelled
        panels.add(f"<b>{title}</b>", [trace], x, y | {"showticklabels": not panels.count})

    mean, low, high = (100 * np.array([one.lost for one in found.values()])).T.tolist()
    colours = [translucent(ACCENT, 0.65 if bound > 0 else 0.3) for bound in low]
    lost = bars("Points lost", mean, colours, Low=low, High=high) | {
        "error_x": {"array": np.subtract(high, mean).tolist(), "color": NEUTRAL, "thickness": 1.5, "width": 3},
        "hovertemplate": "%{y}: %{x:.1f} points<extra></extra>",
    }
    x = {"title": {"text": "Points, 95% interval"}, "zeroline": True, "zerolinecolor": NEUTRAL}
    x["range"] = [min(*low, -1) - 0.5, max(*high, 4) + 0.5]
    panels.add("<b>Lost without it</b>", [lost], x, y | {"showticklabels": False})
    return panels.figure()


def dial_chart(graph: GraphRef, stops: Sequence[DialStop]) -> go.Figure:
    """Draws the best mix's shares at each homophily, beside its score and that of the graph without edges."""
    panels = Panels(1, 2, column_gap=0.08)
    homophilies = [stop.homophily for stop in stops]
    x = {"title": {"text": "Edge homophily"}, "tickvals": homophilies, "range": [-0.1, 1.1]}
    used = {name: [stop.shares.get(name, 0) for stop in stops] for name in SIGNALS}
    bars = [
        {
            "type": "bar",
            "name": SIGNALS[name].title,
            "x": homophilies,
            "y": values,
            "text": [f"{value:.0%}" if value >= 0.08 else "" for value in values],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "marker": {"color": translucent(SIGNAL_COLOURS[name], 0.7)},
            "hovertemplate": "%{fullData.name}: %{y:.0%}<extra></extra>",
        }
        | csv_columns({"Edge homophily": "x", "Share": "y"})
        for name, values in used.items()
        if any(values)
    ]
    panels.add("<b>The best mix</b>", bars, x, {"title": {"text": "Share"}, "tickformat": ".0%", "range": [0, 1]})
    scores = (
        ("Best mix", [stop.score for stop in stops], {"color": ACCENT, "width": 3}),
        ("Without edges", [stop.without_edges for stop in stops], {"color": NEUTRAL, "dash": "dash"}),
    )
    lines = [
        {"type": "scatter", "mode": "lines+markers", "name": name, "x": homophilies, "y": values, "line": line}
        for name, values, line in scores
    ]
    y = {"title": {"text": f"Validation {metric_name(graph)}"}, "tickformat": ".0%", "hoverformat": ".1%"}
    panels.add("<b>What it scores</b>", lines, x, y)
    return panels.figure(barmode="stack", bargap=0.12, legend={"traceorder": "normal"})
