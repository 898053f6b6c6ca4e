"""A graph's homophily measures and the verdict that follows from them."""

from collections.abc import Collection
from typing import Any

import plotly.graph_objects as go

from gssl.analysis.homophily import MEASURES, Statistics
from gssl.figures.comparisons import percent
from gssl.figures.theme import ACCENT, NEUTRAL, csv_columns, figure, translucent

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
    dots = {"type": "scatter", "mode": "markers", "y": titles, "text": helps} | csv_columns(
        {"Measure": "y", "Value": "x"}
    )
    dots["hovertemplate"] = "%{fullData.name}: %{x:.4f}<br>%{text}<extra></extra>"
    chance = {
        "name": "chance (label-blind wiring)",
        "x": chances,
        "marker": {"symbol": "circle-open", "size": 13, "color": NEUTRAL, "line": {"width": 2}},
    }
    measured = {"name": "this graph", "x": values, "marker": {"size": 11, "color": ACCENT}}
    numbers = [*_column("Value", values, "<b>{:.3f}</b>", 62), *_column("Chance", chances, "{:.3f}", 124)]
    # Above their rows, the names leave the scale its width in a narrow chart.
    above = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "yshift": 4, "showarrow": False}
    names = [above | {"text": title, "y": row} for row, title in enumerate(titles)]
    lowest = min((number for number in values + chances if number is not None), default=0)
    return figure(
        [gaps | csv_columns({}), dots | chance, dots | measured],
        xaxis={"range": [min(lowest, 0) - 0.06, 1.04], "fixedrange": True},
        yaxis={"type": "category", "categoryarray": titles, "range": [len(rows) - 0.7, -0.7], "fixedrange": True}
        | {"showticklabels": False},
        annotations=names + numbers,
        margin={"r": 128, "t": 24},
    )


def verdict(statistics: Statistics) -> str:
    """Name the kind of graph by how far edge homophily lies from chance, on the way to 1 or on the way to 0.

    Above chance that is adjusted homophily. Below chance, adjusted homophily cannot go far when classes are many.
    """
    edge, adjusted, informative = (statistics.measures[name] for name in ("edge", "adjusted", "label_informativeness"))
    if edge.value is None or edge.chance is None or adjusted.value is None or informative.value is None:
        return f"Homophily by class is undefined here: {adjusted.note}."
    towards_none = 1 - edge.value / edge.chance
    telling = informative.value - (informative.chance or 0) >= INFORMATIVE
    if adjusted.value >= SLIGHTLY_HOMOPHILIC:
        kind = "Homophilic" if adjusted.value >= HOMOPHILIC else "Weakly homophilic"
    elif towards_none >= SLIGHTLY_HOMOPHILIC:
        kind = "Heterophilic" if towards_none >= HOMOPHILIC else "Weakly heterophilic"
        kind += ", yet neighbours' classes are informative" if telling else ", and edges say little else about classes"
    else:
        kind = "Near chance, yet neighbours' classes are informative" if telling else "Edges say little about classes"
    edges = "edges" if statistics.labelled_edge_share == 1 else "edges between labelled nodes"
    return (
        f"{kind}: {percent(edge.value)} of {edges} join two nodes of one class, "
        f"where chance would give {percent(edge.chance)}."
    )
