"""This module draws a graph's homophily measures, and sums them up in a sentence."""

from collections.abc import Collection
from typing import Any

import plotly.graph_objects as go

from gssl.analysis.homophily import MEASURES, Statistics, WeightedStatistics
from gssl.figures.comparisons import percent
from gssl.figures.theme import ACCENT, NEUTRAL, csv_columns, figure, translucent

# Thresholds for the distance of edge homophily from chance, and of label informativeness.
HOMOPHILIC = 0.3
SLIGHTLY_HOMOPHILIC = 0.1
INFORMATIVE = 0.1


def _column(header: str, numbers: list[float | None], markup: str, shift: int) -> list[dict[str, Any]]:
    """Returns annotations that form a table column to the right of the plot."""
    place = {"x": 1, "xref": "paper", "xshift": shift, "xanchor": "right", "showarrow": False}
    # Adding 0 turns -0.0 into 0.0.
    cells = ["n/a" if number is None else markup.format(round(number, 3) + 0) for number in numbers]
    heading = place | {"text": header, "y": 1, "yref": "paper", "yanchor": "bottom"}
    return [heading, *(place | {"text": cell, "y": row} for row, cell in enumerate(cells))]


def measures_against_chance(statistics: Statistics | WeightedStatistics, only: Collection[str] = MEASURES) -> go.Figure:
    """Draws each measure in `only` as a dot beside its value by chance, with both numbers in a table."""
    measures = {name: measure for name, measure in statistics.measures.items() if name in only}
    suffix = ", weighted" if isinstance(statistics, WeightedStatistics) else ""
    titles = [MEASURES[name].title + suffix for name in measures]
    meanings = [MEASURES[name].meaning for name in measures]
    values = [measure.value for measure in measures.values()]
    chances = [measure.chance for measure in measures.values()]
    gaps = {
        "type": "scatter",
        "mode": "lines",
        "x": [x for pair in zip(values, chances, strict=True) for x in (*pair, None)],
        "y": [y for title in titles for y in (title, title, None)],
        "line": {"color": translucent(ACCENT, 0.35), "width": 5},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    dots = {"type": "scatter", "mode": "markers", "y": titles, "text": meanings}
    dots |= csv_columns({"Measure": "y", "Value": "x"})
    dots["hovertemplate"] = "%{fullData.name}: %{x:.4f}<br>%{text}<extra></extra>"
    chance = {
        "name": "chance (edges that ignore labels)",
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
        yaxis={"type": "category", "categoryarray": titles, "range": [len(titles) - 0.7, -0.7], "fixedrange": True}
        | {"showticklabels": False},
        annotations=names + numbers,
        margin={"r": 128, "t": 24},
    )


def homophily_sentence(statistics: Statistics) -> str:
    """Names the kind of graph by how far edge homophily lies from chance, on the way to 1 or on the way to 0.

    Above chance that is adjusted homophily. Below chance it is not, since adjusted homophily cannot go far below 0 when
    classes are many.
    """
    edge, adjusted, informative = (statistics.measures[name] for name in ("edge", "adjusted", "label_informativeness"))
    if edge.value is None or edge.chance is None or adjusted.value is None or informative.value is None:
        return f"Homophily by class is undefined here: {adjusted.note}."
    below_chance = 1 - edge.value / edge.chance
    is_informative = informative.value - (informative.chance or 0) >= INFORMATIVE
    if adjusted.value >= SLIGHTLY_HOMOPHILIC:
        kind = "Homophilic" if adjusted.value >= HOMOPHILIC else "Weakly homophilic"
    elif below_chance >= SLIGHTLY_HOMOPHILIC:
        kind = "Heterophilic" if below_chance >= HOMOPHILIC else "Weakly heterophilic"
        kind += (
            ", yet neighbours' classes are informative"
            if is_informative
            else ", and edges say little else about classes"
        )
    else:
        kind = (
            "Near chance, yet neighbours' classes are informative"
            if is_informative
            else "Edges say little about classes"
        )
    edges = "edges" if statistics.labelled_edge_share == 1 else "edges between labelled nodes"
    sentence = (
        f"{kind}: {percent(edge.value)} of {edges} join two nodes of one class, "
        f"where chance would give {percent(edge.chance)}."
    )
    weighted = statistics.weighted and statistics.weighted.measures["edge"]
    if weighted and weighted.value is not None and weighted.chance is not None:
        sentence += (
            f" They carry {percent(weighted.value)} of the weight, against {percent(weighted.chance)} by chance."
        )
    return sentence
