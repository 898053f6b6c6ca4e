"""One node's neighbours and look-alikes."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.neighbourhood import OUTER_RING, Neighbourhood
from gssl.data.graph import Graph
from gssl.figures.theme import NEUTRAL, Panels, class_marker, class_name, figure, plain, translucent
from gssl.runs.simrank_jobs import Similar


def neighbours_and_lookalikes(graph: Graph, drawing: Neighbourhood, similar: Similar) -> go.Figure:
    """The same drawing twice: first the graph neighbours stand out, then the top SimRank nodes."""
    panels = Panels(1, 2, column_gap=0.02)
    rings = range(1, min(int(drawing.hops.max()), OUTER_RING) + 1)
    axis = {
        "visible": False,
        "range": [-max(rings, default=1) - 0.3, max(rings, default=1) + 0.3],
        "constrain": "domain",
    }
    lit_sets = {"Graph neighbours": drawing.hops == 1, "Top SimRank nodes": np.isin(drawing.nodes, similar.nodes)}
    for title, lit in lit_sets.items():
        lit = lit | (drawing.hops == 0)
        traces = [*_backdrop(drawing, rings), *_nodes(graph, drawing, ~lit, False), *_nodes(graph, drawing, lit, True)]
        panels.add(f"<b>{title}</b>", traces, axis, axis | {"scaleanchor": "x"})
    return panels.figure()


def _backdrop(drawing: Neighbourhood, rings: range) -> list[dict[str, Any]]:
    quiet = {"type": "scatter", "mode": "lines", "name": "", "hoverinfo": "skip", "showlegend": False}
    circles = np.outer(rings, np.append(np.exp(2j * np.pi * np.linspace(0, 1, 73)), np.nan)).ravel()
    lines = np.pad(drawing.points[drawing.edges.T], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    opacity = float(np.clip(35 / max(drawing.edges.shape[1], 1), 0.12, 0.7))
    return [
        quiet
        | {
            "x": circles.real.copy(),
            "y": circles.imag.copy(),
            "line": {"color": translucent(NEUTRAL, 0.4), "width": 1, "dash": "dot"},
        },
        quiet | {"x": lines[:, 0], "y": lines[:, 1], "line": {"color": translucent(NEUTRAL, opacity), "width": 1}},
    ]


def _nodes(graph: Graph, drawing: Neighbourhood, chosen: np.ndarray, lit: bool) -> list[dict[str, Any]]:
    labels, traces = graph.labels[drawing.nodes], []
    size = (18 if chosen.sum() <= 20 else 11) if lit else 7
    for label in np.unique(labels[chosen]).tolist():
        members = np.flatnonzero(chosen & (labels == label))
        ids, hops = graph.node_ids[drawing.nodes[members]], drawing.hops[members]
        style = class_marker(label) | {
            "size": np.where(hops == 0, 28, size),
            "opacity": 1 if lit else 0.4,
            "line": {"width": 0},
        }
        traces.append({
            "type": "scatter",
            "mode": "markers",
            "name": class_name(label, graph.class_names),
            "showlegend": lit,
            "x": drawing.points[members, 0],
            "y": drawing.points[members, 1],
            "marker": style,
            "customdata": drawing.nodes[members].tolist(),
            "text": [f"node {plain(node)}, at distance {hop}" for node, hop in zip(ids, hops, strict=True)],
            "hovertemplate": "%{text}<br>%{fullData.name}<extra></extra>",
        })  # fmt: skip
    return traces


def ranking(graph: Graph, similar: Similar) -> go.Figure:
    labels = graph.labels[similar.nodes].tolist()
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": similar.scores,
        "y": [plain(node) for node in graph.node_ids[similar.nodes]],
        "customdata": similar.nodes.tolist(),
        "marker": {"color": [class_marker(label)["color"] for label in labels]},
        "hovertext": [
            f"{class_name(label, graph.class_names)}, at distance {hop}"
            for label, hop in zip(labels, similar.hops, strict=True)
        ],
        "hovertemplate": "node %{y}: %{x:.4f}<br>%{hovertext}<extra></extra>",
    }
    return figure(
        [bars],
        xaxis={"title": {"text": "SimRank score"}, "fixedrange": True, "nticks": 5},
        yaxis={
            "title": {"text": "Node"},
            "type": "category",
            "range": [max(len(labels), 6) - 0.5, -0.5],
            "fixedrange": True,
        },
        margin={"t": 28},
    )
