"""Histograms of pair similarity, on fixed bins."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.pairs import BIN_EDGES, KIND_TITLES, RELATIONS, Similarities, bins
from gssl.analysis.probe import separation
from gssl.figures.theme import INK, PAIR_COLOURS, Panels, csv_columns, plain, series_colours, spoken, translucent
from gssl.figures.words import counted, listed
from gssl.views.similarity.jobs import Measured, PairCosines

RELATION_TITLES = {"linked": "Linked", "two-hop": "Two hops", "simrank": "SimRank top 10", "random": "Random"}
_CENTRES = (BIN_EDGES[1:] + BIN_EDGES[:-1]) / 2


def present_kinds(counts: np.ndarray) -> list[int]:
    """Pairs of unknown class are shown only where there are no others."""
    return [kind for kind in ((0, 1) if counts[:2].any() else (2,)) if counts[kind].any()]


def _bin_columns(counts: np.ndarray) -> dict[str, Any]:
    ends = {"Cosine from": BIN_EDGES[:-1].round(2), "Cosine to": BIN_EDGES[1:].round(2)}
    return csv_columns(ends | {"Pairs": counts, "Share of pairs": counts / max(counts.sum(), 1)})


def kind_traces(counts: np.ndarray, outline: bool = False) -> list[dict[str, Any]]:
    """Each kind of pair as shares of its own total, so that a rare kind is as visible as a common one."""
    traces = []
    for kind in present_kinds(counts):
        colour, total = PAIR_COLOURS[kind], counts[kind].sum()
        style = (
            {"type": "scatter", "mode": "lines", "line": {"color": colour, "width": 1.5, "dash": "dot", "shape": "hvh"}}
            if outline
            else {"type": "bar", "width": BIN_EDGES[1] - BIN_EDGES[0], "marker": {"color": translucent(colour, 0.6)}}
        )
        name = f"raw features, {KIND_TITLES[kind]}" if outline else KIND_TITLES[kind]
        hover = f"{name}<br>%{{y:.1%}} of {counted(total, 'pair')}<extra></extra>"
        values = {"x": _CENTRES, "y": counts[kind] / total, "hovertemplate": hover} | _bin_columns(counts[kind])
        traces.append(style | values | {"name": name, "showlegend": not outline})
    return traces


def histogram_axes(bottom: bool, left: bool, centred: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    return (
        {
            "range": [-1, 1],
            "dtick": 0.5,
            "title": {"text": ("Centred cosine" if centred else "Cosine similarity") * bottom},
        },
        {"tickformat": ".0%", "rangemode": "tozero", "nticks": 4, "title": {"text": "Share of pairs" * left}},
    )


def overlaid(learned: Similarities | None, raw: Similarities, centred: bool) -> go.Figure:
    """Linked pairs, if there are any, above random ones, with raw features as dotted outlines."""
    relations = list(enumerate(RELATIONS))[0 if raw.counts[0].any() else 1 :]
    panels = Panels(len(relations), 1, row_gap=0.22)
    for row, relation in relations:
        traces = kind_traces((learned or raw).counts[row]) + (kind_traces(raw.counts[row], True) if learned else [])
        title = f"<b>{relation.capitalize()} pairs</b>" + (" · dotted: raw features" if learned else "")
        panels.add(title, traces, *histogram_axes(row == len(RELATIONS) - 1, True, centred))
    return panels.figure(barmode="overlay")


def binned(measured: Measured, centred: bool) -> np.ndarray:
    """(kinds, bins)"""
    cells = measured.kinds * len(_CENTRES) + bins(measured.cosines[int(centred)])
    return np.bincount(cells, minlength=len(KIND_TITLES) * len(_CENTRES)).reshape(len(KIND_TITLES), -1)


def compared(
    counts: Mapping[str, np.ndarray],
    kinds: Sequence[int],
    centred: bool,
    brushed: tuple[int, float, float] | None,
    rug: tuple[str, np.ndarray, np.ndarray] | None,
) -> go.Figure:
    """A panel for each kind of pair. `rug` is a node's name, and its pairs' kinds and cosines."""
    panels, shapes, spikes = Panels(1, len(kinds), column_gap=0.07), [], []
    lowest = BIN_EDGES[np.flatnonzero(np.sum(list(counts.values()), axis=(0, 1)))[0]]
    start = min(np.floor(2 * lowest) / 2, 0)
    for index, kind in enumerate(kinds):
        total, number = next(iter(counts.values()))[kind].sum(), index + 1 if index else ""
        traces: list[dict[str, Any]] = []
        notes: list[dict[str, Any]] = []
        every = [found[kind] / max(found[kind].sum(), 1) for found in counts.values()]
        ceiling = 1.1 * max(shares.max() for shares in every if shares.max() <= 2.5 * min(map(max, every)))
        for name, shares, colour in zip(counts, every, series_colours(counts), strict=True):
            if shares.max() > ceiling:  # one spike would flatten all the others
                at = _CENTRES[shares.argmax()]
                side = {"xanchor": "right", "xshift": -8} if 2 * at > start + 1 else {"xanchor": "left", "xshift": 12}
                place = {"x": at, "y": ceiling * (1 - 0.08 * len(notes)), "yanchor": "top"} | side
                on = {"xref": f"x{number}", "yref": f"y{number}", "showarrow": False}
                notes.append(place | on | {"text": f"{shares.max():.0%} ↑", "font": {"color": colour}})
            traces.append(_bin_columns(counts[name][kind]) | {
                "type": "scatter",
                "mode": "lines+markers",  # Plotly lets only traces with markers be brushed
                "name": plain(name),
                "x": BIN_EDGES,
                "y": np.append(shares, 0),
                "marker": {"opacity": 0},
                "line": {"color": colour, "width": 2, "shape": "hv"},
                "fill": "tozeroy",
                "fillcolor": translucent(colour, 0.2),
                "hovertemplate": "%{fullData.name}<br>%{y:.1%} of pairs in the bin from %{x:.2f}<extra></extra>",
            })  # fmt: skip
        x, y = histogram_axes(True, not index, centred)
        if rug and len(own := rug[2][rug[1] == kind]):
            traces.append(csv_columns({"Cosine": "x"}) | {
                "type": "scatter",
                "mode": "markers",
                "name": f"pairs of node {plain(rug[0])}",
                "x": own,
                "y": 0 * own,
                "marker": {"symbol": "line-ns-open", "size": 22, "color": INK, "line": {"width": 2}},
                "cliponaxis": False,
                "hoverinfo": "skip",
            })  # fmt: skip
        panels.add(
            f"<b>{KIND_TITLES[kind].capitalize()}</b> · {counted(total, 'pair')}",
            traces,
            x | {"range": [start, 1.01]},
            y | {"range": [0, ceiling]},
        )
        if brushed and brushed[0] == kind:
            box = {"type": "rect", "x0": brushed[1], "x1": brushed[2], "y0": 0, "y1": 1, "line": {"width": 0}}
            shapes.append(
                box
                | {"xref": f"x{number}", "yref": f"y{number} domain", "fillcolor": translucent(PAIR_COLOURS[2], 0.25)}
            )
        spikes += notes
    panels.layout["annotations"] += spikes
    return panels.figure(shapes=shapes, selectdirection="h")


def separation_auc(found: PairCosines, relation: str, centred: bool, by_class: bool) -> float:
    """Of same-class from different-class pairs or, without classes, of these pairs from random ones."""
    measured = found.relations[relation]
    values = measured.cosines[int(centred)]
    if by_class:
        return separation(values[measured.kinds == 0], values[measured.kinds == 1])
    return separation(values, found.relations["random"].cosines[int(centred)]) if relation != "random" else np.nan


def mean_cosines_sentence(relation: str, means: Mapping[str, np.ndarray], centred: bool = False) -> str:
    """`means` has each representation's mean cosine by kind of pair."""
    related, cosine = "SimRank" if relation == "simrank" else relation, "centred cosine" if centred else "cosine"
    for kind, pairs in ((1, "pairs of different classes"), (0, "pairs of one class"), (2, "pairs")):
        if parts := [
            f"{found[kind]:z.2f} under {spoken(name)}" for name, found in means.items() if not np.isnan(found[kind])
        ]:
            return f"{related[0].upper()}{related[1:]} {pairs} have a mean {cosine} of {listed(parts)}."
    return f"This graph has no {related} pairs."


def classes_sentence(name: str, means: np.ndarray, class_names: Sequence[str]) -> str:
    across = np.where(np.tri(len(means), dtype=bool), np.nan, means)
    if np.isnan(across).all() or np.isnan(np.diag(means)).all():
        return "It takes two classes, and two members in one of them, to compare classes."
    sentence = (
        f"Under {spoken(name)}, the mean cosine is on average {np.nanmean(np.diag(means)):z.2f} within a class and "
        f"{np.nanmean(across):z.2f} between two classes."
    )
    closest = np.argwhere(across.round(2) == np.nanmax(across).round(2))  # as the matrix prints them
    if len(closest) > 1 or np.isfinite(across).sum() == 1:  # a tie, or the only pair
        return sentence
    return f"{sentence} The most alike are {listed([class_names[label] for label in closest[0]])}."
