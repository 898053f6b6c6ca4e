"""Draws the SimRank page's figures, and words the sentence that sums up each view."""

from collections.abc import Container, Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.neighbourhood import OUTER_RING, UNREACHABLE, ring_layout
from gssl.analysis.pairs import KIND_TITLES
from gssl.figures import marks, theme
from gssl.figures.marks import Colouring, Trace, shortened
from gssl.figures.theme import ACCENT, NEUTRAL, Panels, csv_columns, guide, plain, titled, translucent
from gssl.figures.words import counted
from gssl.runs.export import class_column
from gssl.views.simrank.jobs import Explanation, NodeRankings
from gssl.views.simrank.rankings import (
    DIFFERENT_CLASS,
    MAX_TOP,
    MEASURES,
    SAME_CLASS,
    SCORE_EDGES,
    UNKNOWN_CLASS,
    Survey,
)

NO_AXIS = {"visible": False, "fixedrange": True}
NOT_IN_CSV = csv_columns({})
MEASURE_COLOURS = dict(
    zip(("simrank", "adjacency", "pagerank", "features", "embedding"), theme.SERIES_COLOURS[:5], strict=True)
)


def _text_trace(points: np.ndarray, name: str, texts: list[str]) -> Trace:
    style = {"mode": "text", "name": name, "text": texts, "textposition": "middle right", "showlegend": False}
    return marks.coordinates(points) | style


# One node


def ring_drawing(found: NodeRankings, top: int, class_names: Sequence[str]) -> go.Figure:
    """Draws the node in the middle, with its neighbours and its top SimRank nodes on rings by distance."""
    large = [0, *found.top("simrank", top)]
    drawn = np.union1d(large, found.top("adjacency", MAX_TOP))
    subgraph = found.subgraph.select(drawn)
    hops = found.hops[drawn]
    points = ring_layout(subgraph, hops)
    radii = range(1, min(int(hops.max()), OUTER_RING) + 1)
    sizes = np.where(np.isin(drawn, large), 18 if top <= 20 else 13, 8)
    edge_opacity = float(np.clip(35 / (subgraph.edges.shape[1] + 1), 0.12, 0.7))
    colouring = Colouring.by_class(subgraph.labels, class_names)
    traces = [
        _dotted_circles(radii),
        *marks.weighted_lines(points, subgraph.edges, subgraph.weights, translucent(NEUTRAL, edge_opacity)),
        *marks.node_traces(points, colouring, subgraph.ids, subgraph.nodes, sizes, values_by_node={"Hops": hops}),
        marks.ring(points[0], subgraph.ids[0], 26),
    ]
    extent = max(radii, default=1) + 0.25
    axis = {"visible": False, "range": [-extent, extent], "constrain": "domain"}
    title = "<b>In the graph</b> · large: top SimRank"
    return titled(title, traces, axis, axis | {"scaleanchor": "x"}, showlegend=False)


def _dotted_circles(radii: range) -> Trace:
    angles = np.append(np.linspace(0, 2 * np.pi, 73), np.nan)  # the gap parts one circle from the next
    points = np.column_stack([np.outer(radii, np.cos(angles)).ravel(), np.outer(radii, np.sin(angles)).ravel()])
    line = {"color": translucent(NEUTRAL, 0.4), "width": 1, "dash": "dot"}
    style = {"mode": "lines", "name": "", "line": line, "hoverinfo": "skip", "showlegend": False}
    return marks.coordinates(points) | style | NOT_IN_CSV


def _class_matches(found: NodeRankings, measure: str, top: int) -> tuple[int, int]:
    """Counts the top nodes that share the node's class, and those that have a label."""
    labels = found.subgraph.labels[found.top(measure, top)]
    return int((labels == found.subgraph.labels[0]).sum()), int((labels >= 0).sum())


def ranked_lists(
    found: NodeRankings, top: int, class_names: Sequence[str], epoch: int | None = None, ticked: Container[int] = ()
) -> go.Figure:
    """Lists the top nodes by each measure side by side, coloured by class.

    `epoch` is the embedding's, and `ticked` holds the positions in the graph of nodes that get a tick.
    """
    panels = Panels(1, len(found.rankings), column_gap=0.01)
    rows = max(10, *(len(found.top(measure, top)) for measure in found.rankings))
    for measure in found.rankings:
        same, labelled = _class_matches(found, measure, top)
        if found.subgraph.labels[0] >= 0 and labelled:
            summary = f"{same} of {labelled} in its class"
        else:
            summary = f"{len(found.top(measure, top))} found"
        when = f" · epoch {epoch}" if measure == "embedding" and epoch is not None else ""
        panels.add(
            f"<b>{MEASURES[measure]}</b>{when}<br>{summary}",
            _list_traces(found, measure, top, class_names, ticked),
            NO_AXIS | {"range": [-0.09, 1]},
            NO_AXIS | {"range": [rows - 0.5, -0.6]},
        )
    return panels.figure(margin={"t": 46}, hoverdistance=60)


def _list_traces(
    found: NodeRankings, measure: str, top: int, class_names: Sequence[str], ticked: Container[int]
) -> list[Trace]:
    """Returns one list as a column of dots, and the text beside them."""
    listed = found.subgraph.select(found.top(measure, top))
    hops = found.hops[found.top(measure, top)]
    scores = found.rankings[measure].scores[:top]
    ranks = np.arange(len(scores))
    points = np.column_stack([np.zeros(len(ranks)), ranks])

    dots = marks.node_traces(points, Colouring.by_class(listed.labels, class_names), listed.ids, listed.nodes, 15)
    dots = [dot | NOT_IN_CSV | {"showlegend": len(class_names) <= marks.LEGEND_UP_TO} for dot in dots]

    texts = []
    for position, node, distance in zip(listed.nodes, listed.ids, hops.tolist(), strict=True):
        away = "no path" if distance == UNREACHABLE else counted(distance, "hop")
        name = plain(shortened(node, 11))
        if position in ticked:
            name = f"<b>{name} ✓</b>"
        texts.append(f"{name} <span style='color:{NEUTRAL}'>· {away}</span>")
    hover = {
        "customdata": listed.nodes.tolist(),
        "hovertext": [f"{plain(node)}: score {score:.4f}" for node, score in zip(listed.ids, scores, strict=True)],
        "hovertemplate": "%{hovertext}<extra></extra>",
    }
    columns = {
        "Rank": 1 + ranks,
        "Node": listed.ids,
        "Class": class_column(class_names, listed.labels),
        "Hops": np.where(hops == UNREACHABLE, np.array(None), hops),
        "Score": scores,
    }
    return [*dots, _text_trace(points + np.array([0.09, 0]), MEASURES[measure], texts) | hover | csv_columns(columns)]


def node_sentence(found: NodeRankings, top: int, class_names: Sequence[str]) -> str:
    """Says how many of the node's neighbours, and of its top SimRank nodes, share its class."""
    name = f"Node {found.subgraph.ids[0]}"
    label = found.subgraph.labels[0]
    neighbours, similar = found.top("adjacency", top), found.top("simrank", top)
    if not len(neighbours):
        return f"{name} has no neighbours, so SimRank and PageRank find nothing like it."
    if not len(similar):
        return f"{name} has a SimRank of 0 with every other node."
    if label < 0:
        unlinked = (found.hops[similar] > 1).sum()
        return f"{name} has no label. It has no edge to {unlinked} of its {counted(len(similar), 'top SimRank node')}."

    same_neighbours, labelled_neighbours = _class_matches(found, "adjacency", top)
    same_similar, labelled_similar = _class_matches(found, "simrank", top)
    labelled = labelled_neighbours + labelled_similar
    if not labelled:
        return f"{name} ({class_names[label]}) has no labelled node among its listed neighbours or top SimRank nodes."
    proviso = ", counting those with a label" if labelled < len(neighbours) + len(similar) else ""
    return (
        f"{name} ({class_names[label]}) shares its class with "
        f"{same_neighbours} of {counted(labelled_neighbours, 'listed neighbour')} and "
        f"{same_similar} of {counted(labelled_similar, 'top SimRank node')}{proviso}. "
        f"A random node would match {found.chance:.0%} of the time."
    )


# Why two nodes are similar


def explanation_drawing(explanation: Explanation, class_names: Sequence[str]) -> go.Figure:
    """Draws the two nodes at the sides and their neighbours between them, with the contributing pairs highlighted."""
    subgraph = explanation.subgraph
    positions = np.arange(len(subgraph.nodes))
    compared = positions < 2
    contributing = np.isin(positions, explanation.pairs)
    points = _column_layout(explanation.is_neighbour, contributing)

    traces = [marks.line_trace(points, np.array(np.nonzero(explanation.is_neighbour)), translucent(NEUTRAL, 0.45))]
    weights = explanation.terms / explanation.terms.max(initial=1e-30)
    for (first, second), weight in zip(explanation.pairs.T, weights.tolist(), strict=True):
        # A shared neighbour is joined to both nodes, and two distinct neighbours to each other.
        edges = np.array([[0, 1], [first, first]] if first == second else [[first], [second]])
        traces.append(marks.line_trace(points, edges, translucent(ACCENT, 0.55), 1.5 + 6 * weight, "contributes"))
    sizes = np.select([compared, contributing], [26, 17], 9)
    colouring = Colouring.by_class(subgraph.labels, class_names)
    traces += marks.node_traces(points, colouring, subgraph.ids, subgraph.nodes, sizes)

    named = compared | contributing
    names = [plain(shortened(node)) for node in subgraph.ids[named]]
    traces.append(_text_trace(points[named] + np.array([0.1, 0.04]), "ids", names) | NOT_IN_CSV | {"hoverinfo": "skip"})
    title = "<b>The two nodes and their neighbours</b> · shared ones in the middle"
    return titled(title, traces, NO_AXIS | {"range": [-2.2, 3.2]}, NO_AXIS | {"range": [-1, 1]})


def _column_layout(is_neighbour: np.ndarray, contributing: np.ndarray) -> np.ndarray:
    """Places the first node, its own neighbours, the shared ones, the second's and the second from left to right."""
    of_first, of_second = is_neighbour
    points = np.zeros((len(contributing), 2))
    points[:2, 0] = -2, 2
    for x, in_column in ((-1, of_first & ~of_second), (0, of_first & of_second), (1, of_second & ~of_first)):
        members = np.append(np.flatnonzero(in_column & contributing), np.flatnonzero(in_column & ~contributing))
        points[members, 0] = x
        points[members, 1] = np.linspace(1, -1, len(members) + 2)[1:-1]
    return points


def explanation_bars(explanation: Explanation, score: float) -> go.Figure:
    """Shows each contributing pair's share of the two nodes' SimRank `score`."""
    first_ids, second_ids = explanation.subgraph.ids[explanation.pairs]
    names = []
    for first, second in zip(first_ids, second_ids, strict=True):
        partner = "(shared)" if first == second else f"and {plain(shortened(second))}"
        names.append(f"{plain(shortened(first))} {partner}")
    rows = list(range(len(names)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "share",
        "x": explanation.terms / score,
        "y": rows,
        "texttemplate": "%{x:.0%}",
        "marker": {"color": translucent(ACCENT, 0.6)},
        "hoverinfo": "skip",
        "showlegend": False,
        **csv_columns({"Neighbour": first_ids, "Other's neighbour": second_ids, "Share of the score": "x"}),
    }
    x = {"title": {"text": "Share of the score"}, "tickformat": ".0%", "fixedrange": True}
    y_range = [max(len(rows), 5) - 0.5, -0.5]
    y = {"tickvals": rows, "ticktext": names, "range": y_range, "fixedrange": True, "showgrid": False}
    return titled("<b>Pairs of neighbours that count most</b>", [bars], x, y)


def explanation_sentence(explanation: Explanation, score: float) -> str:
    """Says how much of the two nodes' SimRank `score` comes from shared neighbours, and how much from similar ones."""
    first, second = explanation.subgraph.ids[:2]
    shared = explanation.pairs[0] == explanation.pairs[1]
    parts = {"shared neighbours": explanation.terms[shared], "similar neighbours": explanation.terms[~shared]}
    shares = [f"{min(terms.sum() / score, 1):.0%} through {name}" for name, terms in parts.items() if len(terms)]
    sentence = f"Nodes {first} and {second} have a SimRank of {score:.3g}."
    return f"{sentence} The highlighted pairs account for {' and '.join(shares)}." if shares else sentence


# The whole graph


def score_histogram(survey: Survey) -> go.Figure:
    """Shows the distribution of SimRank within and across classes, on a logarithmic axis."""
    traces = []
    for kind in (SAME_CLASS, DIFFERENT_CLASS) if survey.has_labelled_pairs else (UNKNOWN_CLASS,):
        counts = survey.counts[kind]
        if not counts.any():
            continue
        columns = {"Score from": SCORE_EDGES[:-1], "Score to": SCORE_EDGES[1:], "Pairs": counts, "Share of pairs": "y"}
        bars = {
            "type": "bar",
            "name": f"{KIND_TITLES[kind]} ({counted(counts.sum(), 'pair')})",
            "x": np.log10(SCORE_EDGES[1:]) - 0.125,
            "y": counts / counts.sum(),
            "width": 0.25,
            "marker": {"color": translucent(theme.PAIR_COLOURS[kind], 0.55)},
            "hovertemplate": "%{y:.2%}<extra></extra>",
        }
        traces.append(bars | csv_columns(columns))
    x = {
        "title": {"text": "SimRank score"},
        "tickvals": [-6.125, -5, -4, -3, -2, -1, 0],
        "ticktext": ["about 0", "10⁻⁵", "10⁻⁴", "0.001", "0.01", "0.1", "1"],
    }
    y = {"title": {"text": "Share of pairs"}, "tickformat": ".0%"}
    return titled("<b>SimRank of pairs of nodes</b>", traces, x, y, barmode="overlay")


def share_curves(survey: Survey, top: int) -> go.Figure:
    """Plots each measure's same-class share of the top k against k, with guides at chance and at `top`."""
    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": MEASURES[measure],
            "x": np.arange(1, MAX_TOP + 1),
            "y": shares,
            "line": {"color": MEASURE_COLOURS[measure], "width": 2.5},
            "hovertemplate": "%{fullData.name}, top %{x}: %{y:.1%}<extra></extra>",
        }
        for measure, shares in zip(survey.kinds, survey.shares, strict=True)
    ]
    x = {"title": {"text": "Top k"}}
    y = {"title": {"text": "Share in the node's class"}, "tickformat": ".0%", "range": [0, 1.02]}
    guides = [guide("y", survey.chance, "chance"), guide("x", top, "")]
    return titled("<b>Which kind of neighbour shares a node's class?</b>", lines, x, y, shapes=guides)


def survey_sentence(survey: Survey, top: int) -> str:
    """Ranks the measures by their same-class share of the top k."""
    if not survey.has_labelled_pairs:
        return "It takes two labelled nodes to match classes, so only the scores themselves are shown."
    at_top = zip(survey.kinds, survey.shares[:, top - 1], strict=True)
    shares = {MEASURES[measure]: share for measure, share in at_top if not np.isnan(share)}
    if not shares:
        return f"No node has a labelled node among its top {top}."
    ranked = ", ".join(f"{name} {shares[name]:.0%}" for name in sorted(shares, key=lambda name: -shares[name]))
    return f"Share of a node's top {top} that is in its class: {ranked}. Chance is {survey.chance:.0%}."
