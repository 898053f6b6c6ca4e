"""A graph's homophily measures and class-by-class matrices."""

from typing import Any

import plotly.graph_objects as go

from gssl.analysis.homophily import MEASURES, Statistics
from gssl.figures.theme import ACCENT, NEUTRAL, figure, plain, translucent

NUMBERS_UP_TO = 10  # classes


def _column(header: str, numbers: list[float | None], markup: str, shift: int) -> list[dict[str, Any]]:
    """Annotations that form a table column to the right of the plot."""
    place = {"x": 1, "xref": "paper", "xshift": shift, "xanchor": "right", "showarrow": False}
    cells = ["n/a" if number is None else markup.format(round(number, 3) + 0) for number in numbers]
    heading = place | {"text": header, "y": 1, "yref": "paper", "yanchor": "bottom"}
    return [heading, *(place | {"text": cell, "y": row} for row, cell in enumerate(cells))]


def measures_against_chance(statistics: Statistics) -> go.Figure:
    rows = [(*MEASURES[name], measure) for name, measure in statistics.measures.items()]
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
        margin={"r": 128, "t": 24},
    )


def class_matrix(
    values: list[list[float | None]], names: tuple[str, ...], rows: str, columns: str, unit: str
) -> go.Figure:
    """Values from 0 to 1 for each pair of classes."""
    labels = [plain(name) for name in names]
    heatmap = {
        "type": "heatmap",
        "z": values,
        "x": labels,
        "y": labels,
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, translucent(ACCENT, 0.04)], [1, translucent(ACCENT, 0.9)]],
        "xgap": 2 * (len(names) <= 30),
        "ygap": 2 * (len(names) <= 30),
        "hoverongaps": False,
        "hovertemplate": f"%{{y}} → %{{x}}<br>{unit} %{{z:.3f}}<extra></extra>",
        "showscale": len(names) > NUMBERS_UP_TO,
        "colorbar": {"thickness": 10, "outlinewidth": 0},
    }
    numbers = [
        {"text": f"{value:.2f}", "x": column, "y": row, "showarrow": False, "font": {"size": 13}}
        for row, cells in enumerate(values if len(names) <= NUMBERS_UP_TO else [])
        for column, value in enumerate(cells)
        if value is not None
    ]
    axis = {"type": "category", "showgrid": False, "fixedrange": True}
    return figure(
        [heatmap],
        xaxis=axis | {"title": {"text": columns}},
        yaxis=axis | {"title": {"text": rows}, "autorange": "reversed"},
        annotations=numbers,
    )
