"""This module draws a graph and the distributions over its nodes."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.homophily import Spread, Statistics
from gssl.analysis.pairs import pair_kinds
from gssl.figures import marks
from gssl.figures.comparisons import percent
from gssl.figures.matrix import class_matrices
from gssl.figures.theme import (
    ACCENT,
    SERIES_COLOURS,
    csv_columns,
    guide,
    plain,
    titled,
)
from gssl.runs.node_table import NodeTable
from gssl.views.graph.jobs import Drawing

BIN_EDGES = np.arange(11) / 10


def graph_drawing(
    drawing: Drawing, class_names: Sequence[str], nodes: int, selected: int | None, legend: bool = True
) -> go.Figure:
    """Draws a subgraph coloured by class, with a ring around the selected node. `nodes` counts the whole graph's."""
    subgraph, points = drawing.subgraph, drawing.points
    degrees = np.bincount(subgraph.edges.ravel(), minlength=len(points))
    sizes = np.clip(60 / len(points) ** 0.45, 6, 13) * (1 + 0.8 * np.sqrt(degrees / max(degrees.max(), 12)))
    colouring = marks.Colouring.by_class(subgraph.labels, class_names)
    traces = marks.edge_traces(points, subgraph.edges, subgraph.labels, 220, subgraph.weights)
    traces += marks.node_traces(points, colouring, subgraph.ids, subgraph.nodes, sizes.round(1))
    traces += [
        marks.ring(points[place], subgraph.ids[place], 24) for place in np.flatnonzero(subgraph.nodes == selected)
    ]
    title = "<b>The whole graph</b>"
    if len(points) < nodes:
        title = f"<b>Around node {plain(marks.shortened(subgraph.ids[0]))}</b> · {len(points):,} of {nodes:,} nodes"
    if subgraph.edges.shape[1] < drawing.edges:
        title += f" · {subgraph.edges.shape[1]:,} of their {drawing.edges:,} edges"
    else:
        kinds = pair_kinds(*subgraph.labels[subgraph.edges])  # 0 within a class, 1 across, 2 with an unlabelled end
        if len(kinds) and (kinds < 2).all():
            title += f" · {percent(kinds.mean())} of these edges cross"
    return titled(title, traces, {"visible": False}, {"visible": False}, showlegend=legend)


def homophily_by_node(one_hop: np.ndarray, two_hops: np.ndarray, selected: int | None, table: NodeTable) -> go.Figure:
    """Draws histograms of local homophily at one hop and at two, with a line at the selected node."""
    traces = []
    for name, shares, colour in (("neighbours", one_hop, ACCENT), ("two hops away", two_hops, SERIES_COLOURS[2])):
        if len(defined := shares[~np.isnan(shares)]):
            counted = f"{len(defined):,} of {len(one_hop):,} nodes"
            traces.append({
                "type": "bar",
                "name": f"{name} ({counted})",
                "x": (BIN_EDGES[1:] + BIN_EDGES[:-1]) / 2,
                "y": np.histogram(np.minimum(defined + 1e-9, 1), BIN_EDGES)[0] / len(defined),
                "marker": {"color": colour},
                "hovertemplate": "%{y:.1%} of nodes<extra></extra>",
                **csv_columns({"From": BIN_EDGES[:-1], "To": BIN_EDGES[1:], "Share of nodes": "y"}),
            })  # fmt: skip
    x = {"title": {"text": "Share in the node's own class"}, "tickformat": ".0%", "range": [0, 1]}
    y = {"title": {"text": "Share of nodes"}, "tickformat": ".0%"}
    return titled("<b>Local homophily</b>", traces, x, y, bargap=0.2, **_node_guide(one_hop, selected, table))


def degree_distribution(table: NodeTable, selected: int | None) -> go.Figure:
    """Draws the share of nodes with at least each degree, which needs no bins, on log-log axes."""
    degrees, counts = np.unique(table.degrees, return_counts=True)
    at_least = counts[::-1].cumsum()[::-1] / counts.sum()
    line = {"type": "scatter", "mode": "lines+markers", "name": "nodes", "showlegend": False, "line": {"color": ACCENT}}
    line |= {"x": degrees[degrees > 0], "y": at_least[degrees > 0], "marker": {"size": 5}}
    line["hovertemplate"] = "%{y:.2%} of nodes have %{x} or more neighbours<extra></extra>"
    line |= csv_columns({"Neighbours": degrees, "Nodes": counts, "Share with at least that many": at_least})
    title = (
        f"<b>Degrees</b> · median {np.median(table.degrees):g}, mean {table.degrees.mean():.1f}, most {degrees[-1]:,}"
    )
    x = {"type": "log", "title": {"text": "Neighbours"}, "dtick": "D2", "minorloglabels": "complete"}
    y = {"type": "log", "title": {"text": "Nodes with at least that many"}, "tickformat": "~%", "dtick": 1}
    return titled(title, [line], x, y, **_node_guide(np.where(table.degrees, table.degrees, np.nan), selected, table))


def strength_distribution(strengths: np.ndarray, selected: int | None, table: NodeTable) -> go.Figure:
    """Draws the share of nodes with at least each strength, on log-log axes."""
    ascending = np.sort(strengths[strengths > 0])
    # Nearly every node has its own strength, so the line takes some: evenly by rank, and densely in the tail.
    ranks = np.append(np.geomspace(1, len(ascending), 100), np.linspace(1, len(ascending), 100)).round().astype(int)
    shown = np.unique(ascending[-ranks])
    at_least = (len(ascending) - np.searchsorted(ascending, shown)) / len(strengths)
    line = {"type": "scatter", "mode": "lines+markers", "name": "nodes", "showlegend": False, "line": {"color": ACCENT}}
    line |= {"x": shown, "y": at_least, "marker": {"size": 4}}
    line["hovertemplate"] = "%{y:.2%} of nodes have a strength of %{x:,.4~r} or more<extra></extra>"
    line |= csv_columns({"Strength": "x", "Share with at least that much": "y"})
    title = f"<b>Strengths</b> · {Spread.of(strengths)}"
    x = {"type": "log", "title": {"text": "Sum of a node's edge weights"}, "minorloglabels": "complete"}
    y = {"type": "log", "title": {"text": "Nodes with at least that much"}, "tickformat": "~%", "dtick": 1}
    return titled(title, [line], x, y, **_node_guide(np.where(strengths, strengths, np.nan), selected, table))


def compatibility_matrices(statistics: Statistics, detail: str = "") -> go.Figure:
    """Draws the class compatibility matrix and, for a weighted graph, the one by weight beside it."""
    matrices = {f"<b>Class compatibility</b>{detail}": statistics.compatibility}
    if statistics.weighted:
        matrices = {"<b>Compatibility</b>": statistics.compatibility}
        matrices["<b>By edge weight</b>"] = statistics.weighted.compatibility
    return class_matrices(matrices, statistics.class_names, "Node's class", "Neighbour's class", "share")


def _node_guide(values: np.ndarray, selected: int | None, table: NodeTable) -> dict[str, list[dict[str, object]]]:
    """Returns layout options for a line at the selected node's value, if it has one."""
    if selected is None or np.isnan(values[selected]):
        return {}
    return {"shapes": [guide("x", float(values[selected]), f"node {plain(marks.shortened(table.ids[selected]))}")]}


def hops_sentence(one_hop: np.ndarray, two_hops: np.ndarray) -> str:
    """Sums up the nodes' local homophily at one hop and at two. The arrays hold NaN where it is undefined."""
    near = one_hop[~np.isnan(one_hop)]
    far = two_hops[~np.isnan(two_hops)]
    if not len(near):
        return "No edge joins two labelled nodes, so only the degrees can be shown."
    further = f", and with {percent(far.mean())} of the nodes two hops away" if len(far) else ""
    counted = "nodes" if len(near) == len(one_hop) else f"the {len(near):,} labelled nodes with a labelled neighbour"
    return (
        f"The average node shares its class with {percent(near.mean())} of its neighbours{further}. "
        f"{percent(np.mean(near == 0))} of {counted} have no neighbour of their own class."
    )
