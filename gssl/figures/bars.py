"""Draws bar charts with their values written on them, and error bars."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from gssl.analysis.score import Score
from gssl.figures.theme import NEUTRAL, csv_columns, plain, titled, translucent


def labelled_bars(
    title: str,
    unit: str,
    form: str,
    series: Mapping[str, Mapping[str, float]],
    colours: Sequence[str],
    most: float | None = None,
) -> go.Figure:
    """Draws each series' values by category, in the number format `form`. `most` fixes the axis from 0 up to it."""
    bars = [
        {
            "type": "bar",
            "name": plain(name),
            "x": [plain(category) for category in values],
            "y": list(values.values()),
            "text": [format(value, f"z{form}") for value in values.values()],
            "textposition": "outside",
            "cliponaxis": False,
            "marker": {"color": translucent(colour, 0.75)},
            "hoverinfo": "skip",
        }
        | csv_columns({"Category": list(values), unit: "y"})
        for (name, values), colour in zip(series.items(), colours, strict=True)
    ]
    y = {"title": {"text": unit}, "tickformat": f"~{form[-1]}", "zeroline": True, "zerolinecolor": NEUTRAL}
    if most:
        y["range"] = [0, 1.1 * most]
    return titled(f"<b>{plain(title)}</b>", bars, {"type": "category"}, y, showlegend=len(bars) > 1)


def whiskers(scores: Mapping[float, Score]) -> dict[str, Any]:
    """Marks a standard deviation each way for the horizontal bars at these heights, below the labels within them."""
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": "spread",
        "showlegend": False,
        "hoverinfo": "skip",
        "x": [x for score in scores.values() for x in (score.mean - score.spread, score.mean + score.spread, None)],
        "y": [row + 0.36 for row in scores for _ in range(3)],
        "line": {"color": NEUTRAL, "width": 2},
        "marker": {"symbol": "line-ns", "size": 6, "line": {"color": NEUTRAL, "width": 2}},
    } | csv_columns({})
