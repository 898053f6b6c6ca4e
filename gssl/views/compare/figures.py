"""The Side by side view's three figures each have a row for each graph, on shared axes."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.pairs import BIN_EDGES, DIFFERENT_CLASS
from gssl.analysis.score import Score
from gssl.figures.bars import whiskers
from gssl.figures.marks import Trace, shortened
from gssl.figures.projection import ScatterPlot, scatter_plots
from gssl.figures.theme import Panels, csv_columns, plain, translucent

ROW_GAP = 0.11
MARGIN = {"t": 28, "b": 48}


def projection_grid(plots: Sequence[ScatterPlot], rows: Sequence[tuple[str, str]]) -> go.Figure:
    """Draws the plots row by row. `rows` has each graph's name, and a note on its sample."""
    headings = ["<br>".join(filter(None, [f"<b>{plain(shortened(name, 24))}</b>", note])) for name, note in rows]
    figure = scatter_plots(plots, len(plots) // len(rows), headings=headings, row_gap=ROW_GAP, legend=False)
    figure.layout["margin"]["b"] = MARGIN["b"]
    return figure


def linked_histograms(
    rows: Sequence[Mapping[str, np.ndarray]], colours: Mapping[str, str], graphs: Sequence[str] = ()
) -> go.Figure:
    """Draws the cosines of cross-class links, or of all links if there are none such.

    Each row has its methods' (kinds, bins) counts. Heights are square roots, so that a spike flattens nothing.
    """
    panels = Panels(len(rows), 1, row_gap=ROW_GAP)
    far_negative = any(counts[:, BIN_EDGES[:-1] < -0.5].any() for methods in rows for counts in methods.values())
    for index, methods in enumerate(rows):
        if any(counts[DIFFERENT_CLASS].any() for counts in methods.values()):
            title = "Cross-class links"
            drawn = {name: counts[DIFFERENT_CLASS] for name, counts in methods.items()}
        else:
            drawn = {name: counts.sum(axis=0) for name, counts in methods.items()}
            title = "No linked pairs" if drawn and not np.any(list(drawn.values())) else "Linked pairs"
        bottom = index == len(rows) - 1
        x = {
            "range": [-1 if far_negative else -0.5, 1.01],
            "dtick": 0.5,
            "showticklabels": bottom,
            "title": {"text": "Cosine similarity" if bottom else ""},
        }
        y = {"range": [0, 1.02], "tickvals": [0, 0.1**0.5, 0.5**0.5, 1], "ticktext": ["0%", "10%", "50%", "100%"]}
        traces = [_outline(name, counts, colours[name]) for name, counts in drawn.items()]
        panels.add(_title(title, graphs, index), traces, x, y)
    return panels.figure(showlegend=False, margin=MARGIN)


def score_bars(
    rows: Sequence[tuple[str, Mapping[str, Score | None]]], colours: Mapping[str, str], graphs: Sequence[str] = ()
) -> go.Figure:
    """Draws test scores with their spread. Each row has its metric's name, and each method's score if it has one."""
    panels = Panels(len(rows), 1, row_gap=ROW_GAP)
    for index, (metric, scores) in enumerate(rows):
        spreads = whiskers({bar: score for bar, score in enumerate(scores.values()) if score})
        bottom = index == len(rows) - 1
        x = {"range": [0, 1.02], "tickformat": ".0%", "dtick": 0.5, "fixedrange": True, "showticklabels": bottom}
        y = {"visible": False, "range": [max(len(scores), 3) - 0.5, -0.5], "fixedrange": True}
        panels.add(_title(f"Test {metric}", graphs, index), [_bars(metric, scores, colours), spreads], x, y)
    return panels.figure(margin=MARGIN | {"l": 14, "r": 20})


def _title(text: str, graphs: Sequence[str], row: int) -> str:
    """Adds the graph's name, since on a phone these charts stand far below the rows' headings."""
    return f"<b>{text}</b> · {plain(shortened(graphs[row], 24))}" if graphs else f"<b>{text}</b>"


def _outline(name: str, counts: np.ndarray, colour: str) -> Trace:
    shares = counts / max(counts.sum(), 1)
    heights = np.append(shares, 0)  # one for each edge of a bin
    return {
        "type": "scatter",
        "mode": "lines",
        "name": plain(name),
        "x": BIN_EDGES,
        "y": np.sqrt(heights),
        "line": {"color": colour, "shape": "hv"},
        "fill": "tozeroy",
        "fillcolor": translucent(colour, 0.2),
        "text": [f"{share:.1%} of pairs" for share in heights],
        "hovertemplate": "%{text}",
    } | csv_columns({"Cosine from": BIN_EDGES[:-1], "Cosine to": BIN_EDGES[1:], "Share of pairs": shares})


def _bars(metric: str, scores: Mapping[str, Score | None], colours: Mapping[str, str]) -> Trace:
    scored = {name: score for name, score in scores.items() if score}
    columns = {
        "Method": list(scored),
        f"Test {metric}": [score.mean for score in scored.values()],
        "Standard deviation": [score.spread for score in scored.values()],
    }
    return {
        "type": "bar",
        "orientation": "h",
        "name": "score",
        "showlegend": False,
        "x": [score.mean if score else 0 for score in scores.values()],
        "y": list(range(len(scores))),
        "text": [f"{plain(name)} {score.mean:.1%}" if score else plain(name) for name, score in scores.items()],
        "insidetextanchor": "start",
        "marker": {"color": [translucent(colours[name], 0.5) for name in scores]},
        "hoverinfo": "skip",
    } | csv_columns(columns)
