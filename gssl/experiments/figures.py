"""Draws a sweep's test scores as curves or bars, and the candidates of a verdict."""

import math
from itertools import compress
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.experiments.axis import Axis
from gssl.experiments.choice import picked_settings
from gssl.experiments.summary import AggregateResult, grouped
from gssl.experiments.verdict import Verdict
from gssl.figures.bars import whiskers
from gssl.figures.theme import NEUTRAL, RAW, Panels, csv_columns, figure, plain, series_colours, translucent
from gssl.settings import show

PANELS_ACROSS = 3


def _series(
    name: str, members: list[AggregateResult], axis: Axis, picked: list[AggregateResult], colour: str
) -> list[dict[str, Any]]:
    points = [
        (x, result, score)
        for x in axis.values
        for result in members
        if axis.x_of(result) in (x, None) and (score := result.score())
    ]
    means = np.array([score.mean for *_, score in points])
    spreads = np.array([score.spread for *_, score in points])
    marked = [result in picked for _, result, _ in points]
    xs = [x if axis.numeric or isinstance(x, str) else show(x) for x, *_ in points]
    common = {
        "name": plain(name),
        "y": means.tolist(),
        "customdata": [result.spec and result.spec.run_id for _, result, _ in points],
        "hovertext": [_validation(result.validation) for _, result, _ in points],
        "hovertemplate": "%{fullData.name} at %{x}<br>test %{y:.1%} ± %{error_y.array:.1%}%{hovertext}<extra></extra>",
        "error_y": {"array": spreads.tolist(), "color": NEUTRAL, "thickness": 1.5},
    } | csv_columns({
        axis.title or "Graph": xs,
        "Test score": "y",
        "Standard deviation": "error_y.array",
        "Validation": [result.validation for _, result, _ in points],
        "Picked setting": marked,
    })  # fmt: skip
    if not axis.numeric:
        stars = {"text": ["★" if mark else "" for mark in marked], "insidetextanchor": "start"}
        return [common | stars | {"type": "bar", "x": list(map(plain, xs)), "marker": {"color": colour}}]
    band = {
        "type": "scatter",
        "mode": "lines",
        "x": xs + xs[::-1],
        "y": [*(means + spreads), *(means - spreads)[::-1]],
        "fill": "toself",
        "fillcolor": translucent(colour, 0.16),
        "line": {"width": 0},
    }
    curve = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": xs,
        "line": {"color": colour, "width": 2.5, "dash": "dash" if name == RAW else "solid"},
        "marker": {"size": 9},
        "error_y": {"array": spreads.tolist(), "thickness": 0, "width": 0},
    }
    star = {
        "type": "scatter",
        "mode": "markers",
        "x": list(compress(xs, marked)),
        "y": list(compress(means.tolist(), marked)),
        "marker": {"symbol": "star", "size": 18, "color": colour},
    }
    decoration = {"name": plain(name), "hoverinfo": "skip", "showlegend": False} | csv_columns({})
    return [band | decoration, common | curve, star | decoration]


def _validation(score: float | None) -> str:
    return "" if score is None else f", validation {score:.1%}"


def sweep_figure(results: list[AggregateResult]) -> go.Figure:
    """Draws test scores as curves along a numeric axis, and otherwise as bars.

    A star marks the setting that validation picks. A click reports the run of the first seed.
    """
    axis = Axis.of(results)
    picked = picked_settings(results)
    layout = {title: grouped(members, axis.series_name) for title, members in axis.panels(results).items()}
    names = list(dict.fromkeys(name for series in layout.values() for name in series))
    colours = dict(zip(names, series_colours(names), strict=True))
    scores = [score for result in results if (score := result.score())]
    x: dict[str, Any] = {"title": {"text": axis.title}, "type": "category"}
    low, high = 0.0, 1.015  # room for a marker at 100%, but for no tick above it
    if axis.numeric:
        first, last = float(axis.values[0]), float(axis.values[-1])
        wide = first > 0 and last >= 30 * first
        ends = np.log10([first, last]) if wide else np.array([first, last])
        padded = ends + np.array([-0.04, 0.04]) * np.ptp(ends)
        x |= {"type": "log" if wide else "linear", "tickvals": axis.values, "range": padded.tolist()}
        low = max(np.floor(10 * min((score.mean - score.spread for score in scores), default=0) - 0.2) / 10, 0)
    if scores and axis.name != "homophily":
        high = min(max(score.mean + score.spread for score in scores) + 0.05, high)
    across = min(len(layout), PANELS_ACROSS)
    panels = Panels(math.ceil(len(layout) / across), across, row_gap=0.2, column_gap=0.04)
    metric = " or ".join(dict.fromkeys(filter(None, (result.metric[1] for result in results))))
    for index, (title, series) in enumerate(layout.items()):
        traces = [trace for name in series for trace in _series(name, series[name], axis, picked, colours[name])]
        y = {"range": [low, high], "tickformat": ".0%", "title": {"text": "" if index % across else f"Test {metric}"}}
        panels.add(f"<b>{plain(title)}</b>", traces, x, y)
    return panels.figure()


def verdict_figure(verdict: Verdict, metric: str) -> go.Figure:
    """Draws a bar for each candidate, by group. Names stand inside the bars, where a phone has room."""
    candidates = verdict.candidates
    picked = {one for answer in verdict.answers.values() for one in answer.picked}
    traces, headings = [], []
    row = 0.0
    colours = dict(zip(candidates, series_colours(one.title for one in candidates), strict=True))
    for group, members in grouped(candidates, lambda one: one.group).items():
        place = {"x": 0, "xanchor": "left", "y": row + 0.05, "xref": "x", "yref": "y", "showarrow": False}
        headings.append(place | {"text": f"<b>{group}</b>"})
        scores = {row + 1 + index: one.score for index, one in enumerate(members)}
        traces.append({
            "type": "bar",
            "orientation": "h",
            "name": group,
            "x": [one.score.mean for one in members],
            "y": list(scores),
            "width": 0.85,
            "marker": {"color": [translucent(colours[one], 0.5) for one in members]},
            "text": [f"{'★ ' if one in picked else ''}{plain(one.title)} {one.score.mean:.1%}" for one in members],
            "insidetextanchor": "start",
            "constraintext": "none",
            "customdata": [one.run_id for one in members],
            "hovertext": [_validation(one.validation) for one in members],
            "hovertemplate": "test %{x:.1%}%{hovertext}<extra></extra>",
        } | csv_columns({
            "Candidate": [one.title for one in members],
            f"Test {metric}": "x",
            "Standard deviation": [one.score.spread for one in members],
            "Validation": [one.validation for one in members],
            "Picked": [one in picked for one in members],
        }))  # fmt: skip
        traces.append(whiskers(scores))
        row += len(members) + 1.1
    title = f"Test {metric}"
    if verdict.majority:
        title += " (dotted: commonest class)"
        traces.append({
            "type": "scatter",
            "mode": "lines",
            "name": "Commonest class",
            "x": [verdict.majority.mean] * 2,
            "y": [0.4, row - 0.5],
            "line": {"color": NEUTRAL, "dash": "dot", "width": 1},
            "hovertemplate": "%{x:.1%}",
        } | csv_columns({}))  # fmt: skip
    x = {"range": [0, 1.02], "tickformat": ".0%", "title": {"text": title}}
    y = {"visible": False, "range": [max(row, 9) - 0.5, -0.5]}
    return figure(traces, xaxis=x, yaxis=y, annotations=headings, showlegend=False, margin={"t": 24, "r": 20})
