"""A graph's homophily measures and the verdict that follows from them."""

from collections.abc import Collection
from typing import Any

import plotly.graph_objects as go

from gssl.analysis.homophily import MEASURES, Statistics
from gssl.figures.theme import ACCENT, NEUTRAL, figure, translucent

HOMOPHILIC, SLIGHTLY_HOMOPHILIC, INFORMATIVE = 0.3, 0.1, 0.1


def _column(header: str, numbers: list[float | None], markup: str, shift: int) -> list[dict[str, Any]]:
    """Annotations that form a table column to the right of the plot."""
    place = {"x": 1, "xref": "paper", "xshift": shift, "xanchor": "right", "showarrow": False}
    cells = ["n/a" if number is None else markup.format(round(number, 3) + 0) for number in numbers]
    heading = place | {"text": header, "y": 1, "yref": "paper", "yanchor": "bottom"}
    return [heading, *(place | {"text": cell, "y": row} for row, cell in enumerate(cells))]


def measures_against_chance(statistics: Statistics, only: Collection[str] = MEASURES) -> go.Figure:
    rows = [(*MEASURES[name][:2], measure) for name, measure in statistics.measures.items() if name in only]
    titles, helps = [title for title, _, _ in rows], [text for _, text, _ in rows]
    values, chances = [measure.value for *_, measure in rows], [measure.chance for *_, measure in rows]
    gaps = {
        "type": "scatter",
        "mode": "lines",
        "x": [x for pair in zip(values, chances, strict=True) for x in (*pair, None)],
        "y": [y for title in titles for y in (title, title, None)],
        "line": {"color": translucent(ACCENT, 0.35), "width": 5},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    dots = {"type": "scatter", "mode": "markers", "y": titles, "text": helps}
    dots["hovertemplate"] = "%{fullData.name}: %{x:.4f}<br>%{text}<extra></extra>"
    chance = {
        "name": "chance (label-blind wiring)",
        "x": chances,
        "marker": {"symbol": "circle-open", "size": 13, "color": NEUTRAL, "line": {"width": 2}},
    }
    measured = {"name": "this graph", "x": values, "marker": {"size": 11, "color": ACCENT}}
    numbers = [*_column("Value", values, "<b>{:.3f}</b>", 62), *_column("Chance", chances, "{:.3f}", 124)]
    lowest = min((number for number in values + chances if number is not None), default=0)
    return figure(
        [gaps, dots | chance, dots | measured],
        xaxis={"range": [min(lowest, 0) - 0.06, 1.04], "zeroline": True, "zerolinecolor": NEUTRAL, "fixedrange": True},
        yaxis={"type": "category", "categoryarray": titles, "range": [len(rows) - 0.5, -0.5], "fixedrange": True},
        annotations=numbers,
        meta={"narrowest": 480},
        margin={"r": 128, "t": 24},
    )


def verdict(statistics: Statistics) -> str:
    """It rests on adjusted homophily and label informativeness; edge homophily alone misleads."""
    edge, adjusted, informative = (statistics.measures[name] for name in ("edge", "adjusted", "label_informativeness"))
    if adjusted.value is None or informative.value is None:
        return f"Homophily by class is undefined here: {adjusted.note}."
    if adjusted.value >= SLIGHTLY_HOMOPHILIC:
        kind = "Homophilic" if adjusted.value >= HOMOPHILIC else "Weakly homophilic"
    elif informative.value >= INFORMATIVE:
        kind = "Heterophilic, yet neighbours' classes are informative"
    else:
        kind = "Edges say little about classes"
    return f"{kind}: {edge.value:.0%} of edges join two nodes of one class, where chance would give {edge.chance:.0%}."
