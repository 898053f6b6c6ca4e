"""Methods side by side on two graphs: a row for each graph, on shared axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.pairs import BIN_EDGES
from gssl.analysis.score import Score
from gssl.figures.bars import whiskers
from gssl.figures.marks import shortened
from gssl.figures.projection import Cloud, projections
from gssl.figures.theme import Panels, csv_columns, plain, translucent

ROW_GAP = 0.11


def cloud_grid(clouds: Sequence[Cloud], rows: Sequence[tuple[str, str]]) -> go.Figure:
    """Each row has its graph's name, and a note on the sample."""
    headings = ["<br>".join(filter(None, [f"<b>{plain(shortened(name, 24))}</b>", note])) for name, note in rows]
    figure = projections(clouds, len(clouds) // len(rows), None, headings, row_gap=ROW_GAP, legend=False)
    figure.layout["margin"]["b"] = 48
    return figure


def _title(text: str, graphs: Sequence[str], row: int) -> str:
    """On a phone these charts stand below the pictures, and so away from the rows' headings."""
    return f"<b>{text}</b> · {plain(shortened(graphs[row], 24))}" if graphs else f"<b>{text}</b>"


def linked_histograms(
    rows: Sequence[Mapping[str, np.ndarray]], colours: Mapping[str, str], graphs: Sequence[str] = ()
) -> go.Figure:
    """Each row has its methods' counts (kinds, bins). Heights are square roots, so a spike hides nothing."""
    panels = Panels(len(rows), 1, row_gap=ROW_GAP)
    negative = any(counts[:, BIN_EDGES[:-1] < -0.5].any() for methods in rows for counts in methods.values())
    for index, methods in enumerate(rows):
        traces, crossing = [], any(counts[1].any() for counts in methods.values())
        for name, counts in methods.items():
            found = counts[1] if crossing else counts.sum(axis=0)
            shares = np.append(found / max(found.sum(), 1), 0)
            line = {
                "type": "scatter",
                "mode": "lines",
                "name": plain(name),
                "x": BIN_EDGES,
                "y": np.sqrt(shares),
                "fill": "tozeroy",
            }
            line |= {"line": {"color": colours[name], "shape": "hv"}, "fillcolor": translucent(colours[name], 0.2)}
            line |= csv_columns(
                {"Cosine from": BIN_EDGES[:-1], "Cosine to": BIN_EDGES[1:], "Share of pairs": shares[:-1]}
            )
            traces.append(line | {"text": [f"{share:.1%} of pairs" for share in shares], "hovertemplate": "%{text}"})
        x = {
            "range": [-1 if negative else -0.5, 1.01],
            "dtick": 0.5,
            "showticklabels": index == len(rows) - 1,
            "title": {"text": "Cosine similarity" * (index == len(rows) - 1)},
        }
        y = {"range": [0, 1.02], "tickvals": [0, 0.1**0.5, 0.5**0.5, 1], "ticktext": ["0%", "10%", "50%", "100%"]}
        unlinked = methods and not any(counts.any() for counts in methods.values())
        title = "No linked pairs" if unlinked else "Cross-class links" if crossing else "Linked pairs"
        panels.add(_title(title, graphs, index), traces, x, y)
    return panels.figure(showlegend=False, margin={"t": 28, "b": 48})


def score_bars(
    rows: Sequence[tuple[str, Mapping[str, Score | None]]], colours: Mapping[str, str], graphs: Sequence[str] = ()
) -> go.Figure:
    """Each row has its metric's name, and each method's score if there is one yet."""
    panels = Panels(len(rows), 1, row_gap=ROW_GAP)
    for index, (metric, methods) in enumerate(rows):
        bars: dict[str, Any] = {
            "type": "bar",
            "orientation": "h",
            "name": "score",
            "showlegend": False,
            "y": list(range(len(methods))),
        }
        bars |= {"x": [score.mean if score else 0 for score in methods.values()], "hoverinfo": "skip"}
        bars |= {
            "marker": {"color": [translucent(colours[name], 0.5) for name in methods]},
            "insidetextanchor": "start",
        }
        bars["text"] = [plain(name) + (f" {score.mean:.1%}" if score else "") for name, score in methods.items()]
        scored = {name: score for name, score in methods.items() if score}
        bars |= csv_columns({
            "Method": list(scored),
            f"Test {metric}": [score.mean for score in scored.values()],
            "Standard deviation": [score.spread for score in scored.values()],
        })  # fmt: skip
        x = {
            "range": [0, 1.02],
            "tickformat": ".0%",
            "dtick": 0.5,
            "fixedrange": True,
            "showticklabels": index == len(rows) - 1,
        }
        panels.add(
            _title(f"Test {metric}", graphs, index),
            [bars, whiskers({row: score for row, score in enumerate(methods.values()) if score})],
            x,
            {
                "visible": False,
                "range": [max(len(methods), 3) - 0.5, -0.5],
                "fixedrange": True,
            },
        )
    return panels.figure(margin={"t": 28, "b": 48, "l": 14, "r": 20})
