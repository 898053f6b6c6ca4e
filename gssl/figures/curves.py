"""Lines of a value by epoch, and the axis and marker that go with them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.pairs import SHOWN_NODES
from gssl.figures.marks import Trace
from gssl.figures.theme import DIFFERENT, NEUTRAL, RAW, csv_columns, plain, series_colours, titled
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.knn_homophily import USUAL_K, ReferenceHomophily
from gssl.runs.tracking import Trajectory

MOST_POINTS = 1000
DASHED, DOTTED = "9px,3px", "2px,3px"  # in pixels, so that they show in a legend too


def epoch_line(name: str, points: np.ndarray, colour: str, value_format: str, dash: str = "solid") -> Trace:
    """Returns the line through (points, 2) of epoch and value."""
    points = points[:: -1 - len(points) // MOST_POINTS][::-1]  # thinned from the end, to keep the last
    return {
        "type": "scatter",
        "mode": "lines" if len(points) > 1 else "markers",
        "name": plain(name),
        "x": points[:, 0].copy(),  # the JSON encoder needs contiguous arrays
        "y": points[:, 1].copy(),
        "line": {"color": colour, "width": 2, "dash": dash},
        "hovertemplate": f"epoch %{{x}}<br>%{{fullData.name}} %{{y:{value_format}}}<extra></extra>",
    } | csv_columns({"Epoch": "x", "Value": "y"})


def epoch_axis(epochs: int, title: str = "Epoch") -> dict[str, Any]:
    """Returns an axis for a whole training, with room for a marker on the last epoch."""
    return {"range": [0, 1.02 * max(epochs, 1)], "title": {"text": title}}


def epoch_marker(epoch: int, panel: int = 1) -> dict[str, Any]:
    """Returns a dotted line across a panel at the epoch on view. Panels count from 1."""
    number = panel if panel > 1 else ""
    ends = {"x0": epoch, "x1": epoch, "xref": f"x{number}", "y0": 0, "y1": 1, "yref": f"y{number} domain"}
    return {"type": "line", "line": {"color": NEUTRAL, "width": 1, "dash": "dot"}} | ends


def homophily_curves(
    embeddings: Mapping[str, EmbeddingRef], trajectories: Mapping[str, Trajectory], references: ReferenceHomophily
) -> go.Figure:
    """Draws each run's kNN homophily by epoch, beside that of the graph's edges and of the raw features."""
    first = next(iter(embeddings.values()))
    epochs = max(embedding.epochs for embedding in embeddings.values())
    lines = []
    for name, colour in zip(trajectories, series_colours(trajectories), strict=True):
        lines.append(epoch_line(name, trajectories[name].curve("homophily", USUAL_K - 1), colour, ".2f"))
    levels = [("Graph's edges", references.graph, DIFFERENT, DASHED), (RAW, references.raw, NEUTRAL, DOTTED)]
    for name, value, colour, dash in levels:
        if not np.isnan(value):
            lines.append(epoch_line(name, np.array([[0, value], [epochs, value]]), colour, ".2f", dash))

    title = f"<b>kNN homophily</b> · k = {USUAL_K}"
    if (first.graph.graphs or first.graph.nodes) > SHOWN_NODES:
        title += f" · among {SHOWN_NODES:,} {'graphs' if first.graph.graphs else 'nodes'}"
    y = {"range": [0, 1.02], "title": {"text": "Same-class share"}}
    return titled(title, lines, epoch_axis(epochs), y, shapes=[epoch_marker(first.weights_epoch)])
