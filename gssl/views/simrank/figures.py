"""One node's look-alikes, why two nodes are alike, and how the kinds of look-alike compare across a graph."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.neighbourhood import OUTER_RING, UNREACHABLE, rings
from gssl.analysis.pairs import KIND_TITLES
from gssl.analysis.rankings import KINDS, LONGEST, SCORE_EDGES, Survey
from gssl.figures import marks
from gssl.figures.marks import Colouring, shortened
from gssl.figures.theme import (
    ACCENT,
    NEUTRAL,
    PAIR_COLOURS,
    SERIES_COLOURS,
    Panels,
    csv_columns,
    guide,
    plain,
    titled,
    translucent,
)
from gssl.figures.words import counted
from gssl.runs.export import class_column
from gssl.views.simrank.jobs import Lookalikes, Reasons

_HIDDEN = {"visible": False, "fixedrange": True}


def ring_drawing(found: Lookalikes, top: int, class_names: Sequence[str]) -> go.Figure:
    """The node in the middle, its neighbours around it, and its top SimRank nodes, large, on rings by distance."""
    similar = found.rankings["simrank"].places[:top]
    places = np.union1d([0, *similar], found.rankings["adjacency"].places)
    piece, hops = found.piece.only(places), found.hops[places]
    points, radii = rings(piece, hops), range(1, min(int(hops.max()), OUTER_RING) + 1)
    circles = np.outer(radii, np.append(np.exp(2j * np.pi * np.linspace(0, 1, 73)), np.nan)).ravel()
    dotted = {"color": translucent(NEUTRAL, 0.4), "width": 1, "dash": "dot"}
    sizes = np.where(np.isin(places, [0, *similar]), 18 if top <= 20 else 13, 8)
    colouring = Colouring.by_class(piece.labels, class_names)
    traces = [
        marks.coordinates(np.column_stack([circles.real, circles.imag]))
        | csv_columns({})
        | {"mode": "lines", "name": "", "line": dotted, "hoverinfo": "skip", "showlegend": False},
        marks.line_trace(
            points, piece.edges, translucent(NEUTRAL, float(np.clip(35 / (piece.edges.shape[1] + 1), 0.12, 0.7)))
        ),
        *marks.node_traces(points, colouring, piece.ids, piece.nodes, sizes, values_by_node={"Hops": hops}),
        marks.ring(points[0], piece.ids[0], 26),
    ]
    reach = max(radii, default=1) + 0.25
    axis = {"visible": False, "range": [-reach, reach], "constrain": "domain"}
    return titled(
        "<b>In the graph</b> · large: top SimRank", traces, axis, axis | {"scaleanchor": "x"}, showlegend=False
    )


def _same_class(found: Lookalikes, kind: str, top: int) -> tuple[int, int]:
    """How many of the list share the node's class, and how many of it have a label."""
    labels = found.piece.labels[found.rankings[kind].places[:top]]
    return int((labels == found.piece.labels[0]).sum()), int((labels >= 0).sum())


def ranked_lists(found: Lookalikes, top: int, class_names: Sequence[str]) -> go.Figure:
    piece, panels = found.piece, Panels(1, len(found.rankings), column_gap=0.01)
    rows = max(10, *(len(ranking.places[:top]) for ranking in found.rankings.values()))
    for kind, ranking in found.rankings.items():
        places, (same, labelled) = ranking.places[:top], _same_class(found, kind, top)
        points = np.column_stack([np.zeros(len(places)), np.arange(len(places))])
        colouring, ids = Colouring.by_class(piece.labels[places], class_names), piece.ids[places]
        hops = found.hops[places]
        steps = ["no path" if hop == UNREACHABLE else counted(hop, "hop") for hop in hops.tolist()]
        columns = {
            "Rank": 1 + np.arange(len(places)),
            "Node": ids,
            "Class": class_column(class_names, piece.labels[places]),
            "Hops": np.where(hops == UNREACHABLE, np.array(None), hops),
            "Score": ranking.scores[:top],
        }
        words = marks.coordinates(points + np.array([0.09, 0])) | {
            "mode": "text",
            "name": KINDS[kind],
            "showlegend": False,
            "text": [
                f"{plain(shortened(node, 11))} <span style='color:{NEUTRAL}'>· {step}</span>"
                for node, step in zip(ids, steps, strict=True)
            ],
            "textposition": "middle right",
            "customdata": piece.nodes[places].tolist(),
            "hovertext": [
                f"{plain(node)}: score {score:.4f}" for node, score in zip(ids, ranking.scores, strict=False)
            ],
            "hovertemplate": "%{hovertext}<extra></extra>",
        }
        share = f"{same} of {labelled} in its class" if piece.labels[0] >= 0 and labelled else f"{len(places)} found"
        dots = [
            dot | csv_columns({}) | {"showlegend": len(class_names) <= marks.LEGEND_UP_TO}
            for dot in marks.node_traces(points, colouring, ids, piece.nodes[places], 15)
        ]
        panels.add(
            f"<b>{KINDS[kind]}</b><br>{share}",
            [*dots, words | csv_columns(columns)],
            _HIDDEN | {"range": [-0.09, 1]},
            _HIDDEN | {"range": [rows - 0.5, -0.6]},
        )
    return panels.figure(margin={"t": 46}, hoverdistance=60)


def lookalikes_sentence(found: Lookalikes, top: int, class_names: Sequence[str]) -> str:
    name, label = f"Node {found.piece.ids[0]}", found.piece.labels[0]
    similar = found.rankings["simrank"].places[:top]
    if not len(found.rankings["adjacency"].places):
        return f"{name} has no neighbours, so SimRank and PageRank find nothing like it."
    if not len(similar):
        return f"{name} has a SimRank of 0 with every other node."
    if label < 0:
        unlinked = (found.hops[similar] > 1).sum()
        return f"{name} has no label. It has no edge to {unlinked} of its {counted(len(similar), 'top SimRank node')}."
    near, alike = (_same_class(found, kind, top) for kind in ("adjacency", "simrank"))
    if not near[1] and not alike[1]:
        return f"{name} ({class_names[label]}) has no labelled node among its listed neighbours or top SimRank nodes."
    everyone = len(found.rankings["adjacency"].places[:top]) + len(similar)
    proviso = ", counting those with a label" if near[1] + alike[1] < everyone else ""
    return (
        f"{name} ({class_names[label]}) shares its class with {near[0]} of {counted(near[1], 'listed neighbour')} and "
        f"{alike[0]} of {counted(alike[1], 'top SimRank node')}{proviso}. "
        f"A random node would match {found.chance:.0%} of the time."
    )


def reasons_drawing(reasons: Reasons, class_names: Sequence[str]) -> go.Figure:
    """The two nodes at the sides, shared neighbours in the middle, and the contributing pairs highlighted."""
    piece, (first, second) = reasons.piece, reasons.sides
    points = np.zeros((len(piece.nodes), 2))
    points[:2, 0] = -2, 2
    used = np.isin(np.arange(len(points)), reasons.pairs)
    for across, column in ((-1, first & ~second), (0, first & second), (1, second & ~first)):
        members = np.flatnonzero(column)
        members = members[np.argsort(~used[members], kind="stable")]
        points[members] = np.column_stack([np.full(len(members), across), np.linspace(1, -1, len(members) + 2)[1:-1]])
    spokes = np.array(np.nonzero(reasons.sides))
    traces = [marks.line_trace(points, spokes, translucent(NEUTRAL, 0.45))]
    for (own, other), weight in zip(reasons.pairs.T, reasons.terms / reasons.terms.max(initial=1e-30), strict=True):
        path = np.array([[0, 1], [own, other]] if own == other else [[own], [other]])
        line = marks.line_trace(points, path, translucent(ACCENT, 0.55), 1.5 + 6 * float(weight))
        traces.append(line | {"name": "contributes", "showlegend": True})
    sizes = np.where(np.arange(len(points)) < 2, 26, np.where(used, 17, 9))
    traces += marks.node_traces(points, Colouring.by_class(piece.labels, class_names), piece.ids, piece.nodes, sizes)
    named = np.flatnonzero(used | (np.arange(len(points)) < 2))
    names = {
        "mode": "text",
        "name": "ids",
        "text": [plain(shortened(node)) for node in piece.ids[named]],
        "showlegend": False,
    }
    traces.append(
        marks.coordinates(points[named] + np.array([0.1, 0.04]))
        | names
        | csv_columns({})
        | {"textposition": "middle right", "hoverinfo": "skip"}
    )
    title = "<b>The two nodes and their neighbours</b> · shared ones in the middle"
    return titled(title, traces, _HIDDEN | {"range": [-2.2, 2.6]}, _HIDDEN | {"range": [-1, 1]})


def reasons_bars(reasons: Reasons, score: float) -> go.Figure:
    names = [
        f"{plain(shortened(own))} (shared)"
        if own == other
        else f"{plain(shortened(own))} and {plain(shortened(other))}"
        for own, other in reasons.piece.ids[reasons.pairs.T]
    ]
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "share",
        "showlegend": False,
        "marker": {"color": translucent(ACCENT, 0.6)},
    }
    bars |= {"x": reasons.terms / score, "y": list(range(len(names))), "texttemplate": "%{x:.0%}", "hoverinfo": "skip"}
    first, second = reasons.piece.ids[reasons.pairs]
    bars |= csv_columns({"Neighbour": first, "Other's neighbour": second, "Share of the score": "x"})
    x = {"title": {"text": "Share of the score"}, "tickformat": ".0%", "fixedrange": True}
    y = {
        "tickvals": bars["y"],
        "ticktext": names,
        "range": [max(len(names), 5) - 0.5, -0.5],
        "fixedrange": True,
        "showgrid": False,
    }
    return titled("<b>Pairs of neighbours that count most</b>", [bars], x, y)


def reasons_sentence(reasons: Reasons, score: float) -> str:
    first, second = reasons.piece.ids[:2]
    shared = reasons.pairs[0] == reasons.pairs[1]
    parts = {"shared neighbours": reasons.terms[shared], "similar neighbours": reasons.terms[~shared]}
    shares = [f"{min(terms.sum() / score, 1):.0%} through {name}" for name, terms in parts.items() if len(terms)]
    sentence = f"Nodes {first} and {second} have a SimRank of {score:.3g}."
    return f"{sentence} The highlighted pairs account for {' and '.join(shares)}." if shares else sentence


def score_histogram(survey: Survey) -> go.Figure:
    traces, centres = [], np.log10(SCORE_EDGES[1:]) - 0.125
    for kind in (0, 1) if survey.counts[:2].any() else (2,):
        if total := survey.counts[kind].sum():
            bars = {"type": "bar", "x": centres, "y": survey.counts[kind] / total, "width": 0.25}
            bars |= {
                "marker": {"color": translucent(PAIR_COLOURS[kind], 0.55)},
                "hovertemplate": "%{y:.2%}<extra></extra>",
            }
            ends = {"Score from": SCORE_EDGES[:-1], "Score to": SCORE_EDGES[1:]}
            bars |= csv_columns(ends | {"Pairs": survey.counts[kind], "Share of pairs": "y"})
            traces.append(bars | {"name": f"{KIND_TITLES[kind]} ({counted(total, 'pair')})"})
    ticks = {
        "tickvals": [-6.125, -5, -4, -3, -2, -1, 0],
        "ticktext": ["about 0", "10⁻⁵", "10⁻⁴", "0.001", "0.01", "0.1", "1"],
    }
    x, y = {"title": {"text": "SimRank score"}} | ticks, {"title": {"text": "Share of pairs"}, "tickformat": ".0%"}
    return titled("<b>SimRank of pairs of nodes</b>", traces, x, y, barmode="overlay")


def share_curves(survey: Survey, top: int) -> go.Figure:
    colours = dict(zip(KINDS, (SERIES_COLOURS[1], SERIES_COLOURS[0], *SERIES_COLOURS[2:]), strict=False))
    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": KINDS[kind],
            "x": np.arange(1, LONGEST + 1),
            "y": shares,
            "line": {"color": colours[kind], "width": 2.5},
            "hovertemplate": "%{fullData.name}, top %{x}: %{y:.1%}<extra></extra>",
        }
        for kind, shares in zip(survey.kinds, survey.shares, strict=True)
    ]
    y = {"title": {"text": "Share in the node's class"}, "tickformat": ".0%", "range": [0, 1.02]}
    guides = [guide("y", survey.chance, "chance"), guide("x", top, "")]
    return titled(
        "<b>Which kind of neighbour shares a node's class?</b>", lines, {"title": {"text": "Top k"}}, y, shapes=guides
    )


def survey_sentence(survey: Survey, top: int) -> str:
    shares = {
        KINDS[kind]: share
        for kind, share in zip(survey.kinds, survey.shares[:, top - 1], strict=True)
        if not np.isnan(share)
    }
    if np.isnan(survey.chance):
        return "It takes two labelled nodes to match classes, so only the scores themselves are shown."
    if not shares:
        return f"No node has a labelled node among its top {top}."
    ranked = ", ".join(f"{name} {shares[name]:.0%}" for name in sorted(shares, key=lambda name: -shares[name]))
    return f"Share of a node's top {top} that is in its class: {ranked}. Chance is {survey.chance:.0%}."
