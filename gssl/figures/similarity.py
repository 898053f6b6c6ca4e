"""The cosine similarities of node pairs are drawn as histograms on fixed bins.

Counts have the shape (kinds, bins), where the kinds of pair are those of `KIND_TITLES`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.pairs import (
    BIN_EDGES,
    DIFFERENT_CLASS,
    KIND_TITLES,
    RELATIONS,
    SAME_CLASS,
    UNKNOWN_CLASS,
    Similarities,
)
from gssl.figures.marks import Trace
from gssl.figures.theme import (
    INK,
    NEUTRAL,
    PAIR_COLOURS,
    Panels,
    csv_columns,
    in_sentence,
    plain,
    series_colours,
    translucent,
)
from gssl.figures.words import counted, listed

_BIN_CENTRES = (BIN_EDGES[1:] + BIN_EDGES[:-1]) / 2
_SPIKE_RATIO = 2.5  # a peak this many times the lowest peak is cut off, or it would flatten the other histograms


class Brush(NamedTuple):
    """The range of cosines that a visitor has dragged over, in the panel of one kind of pair."""

    kind: int
    low: float
    high: float


class Rug(NamedTuple):
    """The pairs of one node, which are marked on the axis."""

    name: str
    kinds: np.ndarray
    cosines: np.ndarray


def present_kinds(counts: np.ndarray) -> list[int]:
    """Returns the kinds of pair to draw. Pairs of unknown class are drawn only if there are no others."""
    present = [kind for kind in range(len(KIND_TITLES)) if counts[kind].any()]
    return [kind for kind in present if kind != UNKNOWN_CLASS] or present


def histograms_by_relation(learned: Similarities | None, raw: Similarities, centred: bool) -> go.Figure:
    """Draws one embedding's linked pairs above its random pairs, with the raw features as dotted outlines."""
    relations = RELATIONS if raw.counts[RELATIONS.index("linked")].any() else ("random",)
    panels = Panels(len(relations), 1, row_gap=0.22)
    for relation in relations:
        row = RELATIONS.index(relation)
        title = f"<b>{relation.capitalize()} pairs</b>"
        traces = _kind_traces((learned or raw).counts[row])
        if learned:
            title += " · dotted: raw features"
            traces += _kind_traces(raw.counts[row], as_raw_outline=True)
        panels.add(title, traces, *_axes(centred, x_title=relation == relations[-1], y_title=True))
    return panels.figure(barmode="overlay")


def histograms_by_kind(
    counts: Mapping[str, np.ndarray],
    kinds: Sequence[int],
    centred: bool,
    brush: Brush | None = None,
    rug: Rug | None = None,
) -> go.Figure:
    """Draws a panel for each of `kinds`, with an outline for each named embedding's counts."""
    panels = Panels(1, len(kinds), column_gap=0.07)
    colours = dict(zip(counts, series_colours(counts), strict=True))
    lowest_bin = np.flatnonzero(np.sum(list(counts.values()), axis=(0, 1)))[0]
    x_start = min(np.floor(2 * BIN_EDGES[lowest_bin]) / 2, 0)
    shapes, spike_labels = [], []
    for index, kind in enumerate(kinds):
        number = index + 1 if index else ""  # Plotly's axes are x, x2, x3
        shares = {name: _shares(own[kind]) for name, own in counts.items()}
        peaks = [own.max() for own in shares.values()]
        y_end = 1.1 * max(peak for peak in peaks if peak <= _SPIKE_RATIO * min(peaks))

        traces = [_outline(name, own[kind], colours[name]) for name, own in counts.items()]
        if rug and (rug.kinds == kind).any():
            traces.append(_rug_trace(rug.name, rug.cosines[rug.kinds == kind]))
        total = next(iter(counts.values()))[kind].sum()
        title = f"<b>{KIND_TITLES[kind].capitalize()}</b> · {counted(total, 'pair')}"
        x, y = _axes(centred, x_title=True, y_title=index == 0)
        panels.add(title, traces, x | {"range": [x_start, 1.01]}, y | {"range": [0, y_end]})

        spikes = [name for name in shares if shares[name].max() > y_end]
        for line, name in enumerate(spikes):
            place = {"xref": f"x{number}", "yref": f"y{number}", "y": y_end * (1 - 0.08 * line)}
            spike_labels.append(place | _spike_label(shares[name], colours[name], x_start))
        if brush and brush.kind == kind:
            box = {
                "xref": f"x{number}",
                "yref": f"y{number} domain",
                "x0": brush.low,
                "x1": brush.high,
                "y0": 0,
                "y1": 1,
            }
            shapes.append(box | {"type": "rect", "line": {"width": 0}, "fillcolor": translucent(NEUTRAL, 0.25)})
    panels.layout["annotations"] += spike_labels
    return panels.figure(shapes=shapes, selectdirection="h")


def mean_cosines_sentence(relation: str, means: Mapping[str, np.ndarray], centred: bool = False) -> str:
    """Compares embeddings in a sentence. `means` has each one's mean cosine for each kind of pair."""
    related = "SimRank" if relation == "simrank" else relation
    cosine = "centred cosine" if centred else "cosine"
    wordings = {DIFFERENT_CLASS: "pairs of different classes", SAME_CLASS: "pairs of one class", UNKNOWN_CLASS: "pairs"}
    for kind, pairs in wordings.items():
        parts = [
            f"{own[kind]:z.2f} under {in_sentence(name)}" for name, own in means.items() if not np.isnan(own[kind])
        ]
        if parts:
            return f"{related[0].upper()}{related[1:]} {pairs} have a mean {cosine} of {listed(parts)}."
    return f"This graph has no {related} pairs."


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / max(counts.sum(), 1)


def _csv(counts: np.ndarray) -> Trace:
    ends = {"Cosine from": BIN_EDGES[:-1].round(2), "Cosine to": BIN_EDGES[1:].round(2)}
    return csv_columns(ends | {"Pairs": counts, "Share of pairs": _shares(counts)})


def _axes(centred: bool, x_title: bool, y_title: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    cosine = "Centred cosine" if centred else "Cosine similarity"
    x = {"range": [-1, 1], "dtick": 0.5, "title": {"text": cosine if x_title else ""}}
    y = {
        "tickformat": ".0%",
        "rangemode": "tozero",
        "nticks": 4,
        "title": {"text": "Share of pairs" if y_title else ""},
    }
    return x, y


def _kind_traces(counts: np.ndarray, as_raw_outline: bool = False) -> list[Trace]:
    """Draws each kind of pair as shares of its own total, so that a rare kind is as visible as a common one."""
    traces = []
    for kind in present_kinds(counts):
        colour = PAIR_COLOURS[kind]
        trace: Trace
        if as_raw_outline:
            name = f"raw features, {KIND_TITLES[kind]}"
            line = {"color": colour, "width": 1.5, "dash": "dot", "shape": "hvh"}
            trace = {"type": "scatter", "mode": "lines", "line": line, "showlegend": False}
        else:
            name = KIND_TITLES[kind]
            trace = {"type": "bar", "width": BIN_EDGES[1] - BIN_EDGES[0], "marker": {"color": translucent(colour, 0.6)}}
        hover = f"{name}<br>%{{y:.1%}} of {counted(counts[kind].sum(), 'pair')}<extra></extra>"
        trace |= {"name": name, "x": _BIN_CENTRES, "y": _shares(counts[kind]), "hovertemplate": hover}
        traces.append(trace | _csv(counts[kind]))
    return traces


def _outline(name: str, counts: np.ndarray, colour: str) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers",  # Plotly lets only traces with markers be brushed
        "name": plain(name),
        "x": BIN_EDGES,
        "y": np.append(_shares(counts), 0),
        "marker": {"opacity": 0},
        "line": {"color": colour, "width": 2, "shape": "hv"},
        "fill": "tozeroy",
        "fillcolor": translucent(colour, 0.2),
        "hovertemplate": "%{fullData.name}<br>%{y:.1%} of pairs in the bin from %{x:.2f}<extra></extra>",
    } | _csv(counts)


def _rug_trace(name: str, cosines: np.ndarray) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": f"pairs of node {plain(name)}",
        "x": cosines,
        "y": np.zeros_like(cosines),
        "marker": {"symbol": "line-ns-open", "size": 22, "color": INK, "line": {"width": 2}},
        "cliponaxis": False,
        "hoverinfo": "skip",
    } | csv_columns({"Cosine": "x"})


def _spike_label(shares: np.ndarray, colour: str, x_start: float) -> dict[str, Any]:
    """Writes the height of a peak that is cut off beside it, on the side with more room."""
    x = _BIN_CENTRES[shares.argmax()]
    side = {"xanchor": "right", "xshift": -8} if x > (x_start + 1) / 2 else {"xanchor": "left", "xshift": 12}
    text = {"text": f"{shares.max():.0%} ↑", "font": {"color": colour}}
    return side | text | {"x": x, "yanchor": "top", "showarrow": False}
