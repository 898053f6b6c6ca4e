"""Histograms of pair similarity, on fixed bins."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.pairs import BIN_EDGES, RELATIONS, Similarities
from gssl.figures.theme import DIFFERENT, NEUTRAL, SAME, Panels, plain, translucent

KIND_TITLES = ("same class", "different class", "class unknown")
_COLOURS = (SAME, DIFFERENT, NEUTRAL)
_CENTRES = (BIN_EDGES[1:] + BIN_EDGES[:-1]) / 2


def _traces(counts: np.ndarray, outline: bool = False) -> list[dict[str, Any]]:
    """Each kind of pair as shares of its own total, so that a rare kind is as visible as a common one."""
    traces = []
    for kind in (0, 1) if counts[:2].any() else (2,):
        if not (total := counts[kind].sum()):
            continue
        colour = _COLOURS[kind]
        style = (
            {"type": "scatter", "mode": "lines", "line": {"color": colour, "width": 1.5, "dash": "dot", "shape": "hvh"}}
            if outline
            else {"type": "bar", "width": BIN_EDGES[1] - BIN_EDGES[0], "marker": {"color": translucent(colour, 0.6)}}
        )
        hover = f"{'raw features, ' * outline}{KIND_TITLES[kind]}<br>%{{y:.1%}} of {total:,} pairs<extra></extra>"
        values = {"x": _CENTRES, "y": counts[kind] / total, "hovertemplate": hover}
        traces.append(style | values | {"name": KIND_TITLES[kind], "showlegend": not outline})
    return traces


def _axes(bottom: bool, left: bool, centred: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    return (
        {
            "range": [-1, 1],
            "dtick": 0.5,
            "title": {"text": ("Centred cosine" if centred else "Cosine similarity") * bottom},
        },
        {"tickformat": ".0%", "rangemode": "tozero", "nticks": 4, "title": {"text": "Share of pairs" * left}},
    )


def _relations(found: Similarities) -> list[tuple[int, str]]:
    """Linked pairs are left out where there are none, as between the graphs of a collection."""
    return list(enumerate(RELATIONS))[0 if found.counts[0].any() else 1 :]


def overlaid(learned: Similarities | None, raw: Similarities, centred: bool) -> go.Figure:
    """Linked pairs above random ones, with raw features as dotted outlines."""
    relations = _relations(raw)
    panels = Panels(len(relations), 1, row_gap=0.22)
    for row, relation in relations:
        traces = _traces((learned or raw).counts[row]) + (_traces(raw.counts[row], outline=True) if learned else [])
        title = f"<b>{relation.capitalize()} pairs</b>" + (" · dotted: raw features" if learned else "")
        panels.add(title, traces, *_axes(row == len(RELATIONS) - 1, True, centred))
    return panels.figure(barmode="overlay")


def side_by_side(representations: Mapping[str, Similarities], centred: bool) -> go.Figure:
    """A row for each representation, a column for each relation."""
    relations = _relations(next(iter(representations.values())))
    panels = Panels(len(representations), len(relations), row_gap=0.2, column_gap=0.06)
    for row, (name, found) in enumerate(representations.items()):
        for column, relation in relations:
            axes = _axes(row == len(representations) - 1, column == relations[0][0], centred)
            panels.add(f"<b>{plain(name)}</b> · {relation} pairs", _traces(found.counts[column]), *axes)
    return panels.figure(barmode="overlay")
