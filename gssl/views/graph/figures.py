"""A graph drawn, its nodes' distributions, and the signals that carry its classes."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.pairs import pair_kinds
from gssl.analysis.panels import Panel
from gssl.figures import marks
from gssl.figures.comparisons import Standing, percent, standing
from gssl.figures.theme import (
    ACCENT,
    DIFFERENT,
    NEUTRAL,
    SERIES_COLOURS,
    Panels,
    csv_columns,
    guide,
    plain,
    titled,
    translucent,
)
from gssl.figures.words import listed
from gssl.runs.node_table import NodeTable
from gssl.views.graph.jobs import Drawing, Signals

SHARE_EDGES = np.arange(11) / 10


def graph_drawing(
    drawing: Drawing, class_names: Sequence[str], nodes: int, selected: int | None, legend: bool = True
) -> go.Figure:
    piece, points = drawing.piece, drawing.points
    degrees = np.bincount(piece.edges.ravel(), minlength=len(points))
    sizes = np.clip(60 / len(points) ** 0.45, 6, 13) * (1 + 0.8 * np.sqrt(degrees / max(degrees.max(), 12)))
    colouring = marks.Colouring.by_class(piece.labels, class_names)
    traces = marks.edge_traces(points, piece.edges, piece.labels, 220)
    traces += marks.node_traces(points, colouring, piece.ids, piece.nodes, sizes.round(1))
    traces += [marks.ring(points[place], piece.ids[place], 24) for place in np.flatnonzero(piece.nodes == selected)]
    what = "<b>The whole graph</b>"
    if len(points) < nodes:
        what = f"<b>Around node {plain(marks.shortened(piece.ids[0]))}</b> · {len(points):,} of {nodes:,} nodes"
    if piece.edges.shape[1] < drawing.edges:
        what += f" · {piece.edges.shape[1]:,} of their {drawing.edges:,} edges"
    elif len(kinds := pair_kinds(*piece.labels[piece.edges])) and (kinds < 2).all():
        what += f" · {percent(kinds.mean())} of these edges cross"
    return titled(what, traces, {"visible": False}, {"visible": False}, showlegend=legend)


def homophily_by_node(one_hop: np.ndarray, two_hops: np.ndarray, selected: int | None, table: NodeTable) -> go.Figure:
    traces = []
    for name, shares, colour in (("neighbours", one_hop, ACCENT), ("two steps away", two_hops, SERIES_COLOURS[2])):
        if len(defined := shares[~np.isnan(shares)]):
            counted = f"{len(defined):,} of {len(one_hop):,} nodes"
            traces.append({
                "type": "bar",
                "name": f"{name} ({counted})",
                "x": (SHARE_EDGES[1:] + SHARE_EDGES[:-1]) / 2,
                "y": np.histogram(np.minimum(defined + 1e-9, 1), SHARE_EDGES)[0] / len(defined),
                "marker": {"color": colour},
                "hovertemplate": "%{y:.1%} of nodes<extra></extra>",
                **csv_columns({"From": SHARE_EDGES[:-1], "To": SHARE_EDGES[1:], "Share of nodes": "y"}),
            })  # fmt: skip
    x = {"title": {"text": "Share in the node's own class"}, "tickformat": ".0%", "range": [0, 1]}
    y = {"title": {"text": "Share of nodes"}, "tickformat": ".0%"}
    return titled("<b>Homophily node by node</b>", traces, x, y, bargap=0.2, **_node_guide(one_hop, selected, table))


def degree_distribution(table: NodeTable, selected: int | None) -> go.Figure:
    """As the share of nodes with at least each degree, which needs no bins."""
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


def _node_guide(values: np.ndarray, selected: int | None, table: NodeTable) -> dict[str, list[dict[str, object]]]:
    if selected is None or np.isnan(values[selected]):
        return {}
    return {"shapes": [guide("x", float(values[selected]), f"node {plain(marks.shortened(table.ids[selected]))}")]}


def hops_sentence(one_hop: np.ndarray, two_hops: np.ndarray) -> str:
    """Each array has a node's share of classmates, or NaN where it has no label or nobody with one to count."""
    near, far = one_hop[~np.isnan(one_hop)], two_hops[~np.isnan(two_hops)]
    if not len(near):
        return "No edge joins two labelled nodes, so only the degrees can be shown."
    further = f", and with {percent(far.mean())} of the nodes two steps away" if len(far) else ""
    counted = "nodes" if len(near) == len(one_hop) else f"the {len(near):,} labelled nodes with a labelled neighbour"
    return (
        f"The average node shares its class with {percent(near.mean())} of its neighbours{further}. "
        f"{percent(np.mean(near == 0))} of {counted} have no neighbour of their own class."
    )


def signal_bars(table: Panel, classes: int) -> go.Figure:
    panels, names = Panels(1, 2, column_gap=0.14), list(table.series)
    down = {"type": "category", "categoryarray": names, "range": [len(names) - 0.5, -0.5], "fixedrange": True}
    for column, (title, form) in enumerate((("Classes told apart", ".0%"), ("Geometry excess", ".2f"))):
        values = [series.y[column] for series in table.series.values()]
        bars = {"type": "bar", "orientation": "h", "name": title, "showlegend": False, "x": values, "y": names}
        bars |= {"marker": {"color": translucent(NEUTRAL, 0.5) if column else translucent(ACCENT, 0.6)}}
        bars |= {"texttemplate": f"%{{x:{form}}}", "hoverinfo": "skip", "cliponaxis": False}
        unit = "Spread ratio above shuffled" if column else "Balanced accuracy"
        bars |= csv_columns({"Signal": "y", unit: "x"})
        x: marks.Trace = {"title": {"text": unit}}
        x |= {"nticks": 4} if column else {"range": [0, 1], "tickformat": ".0%"}
        panels.add(f"<b>{title}</b>", [bars], x, down | {"showticklabels": not column})
    return panels.figure(shapes=[guide("x", 1 / classes, "chance")])


def noise_lines(noise: Panel, classes: int) -> go.Figure:
    lines = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": noise.categories,
            "y": series.y,
            "line": {"color": colour},
        }
        for (name, series), colour in zip(noise.series.items(), (ACCENT, DIFFERENT), strict=True)
    ]
    x = {"type": "category", "title": {"text": noise.x_title}}
    y = {"range": [0, 1.02], "tickformat": ".0%", "title": {"text": "Balanced accuracy"}}
    return titled("<b>The fused signal under label noise</b>", lines, x, y, shapes=[guide("y", 1 / classes, "chance")])


def signals_sentence(signals: Signals) -> str:
    """Name every signal that is level with the strongest, and none if that is no better than guessing."""
    accuracies = {name: series.y[0] for name, series in signals.table.series.items() if series.y[0] is not None}
    if not accuracies:
        return "No signal can be measured: it takes two classes with at least two nodes each."
    best, chance = max(accuracies.values()), 1 / signals.classes
    numbers = f"{percent(best)} where chance is {percent(chance)}."
    if standing(best, chance) != Standing.ABOVE:
        return f"No signal clearly beats guessing: the highest accuracy is {numbers}"
    first, *level = (
        f"“{name}”"
        for name in sorted(accuracies, key=lambda name: -accuracies[name])
        if standing(accuracies[name], best) == Standing.LEVEL
    )
    sentence = (
        f"The strongest signals are about level: {listed([first, *level])}, at up to {numbers}"
        if level
        else f"The strongest signal is {first}, at {numbers}"
    )
    clean, _, noisy, *_ = next(iter(signals.noise.series.values())).y
    if clean is None or noisy is None:
        return sentence
    return (
        f"{sentence} The fused signal gives {percent(clean)} with true classes, and {percent(noisy)} when "
        f"{signals.noise.categories[2]} of the unlabelled nodes get a wrong one."
    )
