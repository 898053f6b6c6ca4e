"""Turns nodes and edges into Plotly traces, alike in every graph drawing and projection."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gssl.analysis.pairs import pair_kinds
from gssl.figures.theme import INK, NEUTRAL, PAIR_COLOURS, class_marker, class_name, csv_columns, plain, translucent

Trace = dict[str, Any]
WEBGL_FROM = 1000  # points
LEGEND_UP_TO = 20  # groups
EDGE_NAMES = ("edge within a class", "edge across classes", "")  # an edge of an unlabelled node has no legend entry
DIM = 0.13
EDGE_WIDTHS = np.array([0.5, 1, 1.5, 2, 3, 4, 6])  # pixels
SAME_PLACE = 1e-5  # of a figure's extent


@dataclass(frozen=True)
class Colouring:
    """Nodes are coloured by their group, or without `groups` by a number, where NaN is a missing one."""

    values: np.ndarray
    groups: dict[int, tuple[str, dict[str, str]]] | None = None  # name and marker
    title: str = ""  # of the numbers

    @classmethod
    def by_class(cls, labels: np.ndarray, names: Sequence[str], novel: Sequence[int] = ()) -> "Colouring":
        groups = {}
        for label in np.unique(labels).tolist():
            name = class_name(label, names)
            groups[label] = f"{name} (novel)" if label in novel else name, class_marker(label, hollow=label in novel)
        return cls(labels, groups)

    @property
    def has_legend(self) -> bool:
        return self.groups is not None and 1 < len(self.groups) <= LEGEND_UP_TO

    @cached_property
    def series(self) -> list[tuple[str, np.ndarray, dict[str, str], int]]:
        """Lists each trace's name, members, marker and rank in the legend.

        Where groups are too many for a legend, those with the same marker share a trace without a name.
        """
        if self.groups is None:
            missing = np.isnan(self.values)
            scale = {"coloraxis": "coloraxis"}
            return [("no value", missing, class_marker(-1), 0), (plain(self.title), ~missing, scale, 1)]
        if len(self.groups) <= LEGEND_UP_TO:
            return [(name, self.values == group, marker, group + 1) for group, (name, marker) in self.groups.items()]
        by_marker = defaultdict(list)
        for group, (_, marker) in self.groups.items():
            by_marker[tuple(marker.items())].append(group)
        return [("", np.isin(self.values, groups), dict(marker), 0) for marker, groups in by_marker.items()]


def coordinates(points: np.ndarray, many: bool = False) -> Trace:
    """Starts a scatter trace from (points, 2 or 3) coordinates. With `many`, a 2D one uses WebGL."""
    kind = "scatter3d" if points.shape[1] == 3 else "scattergl" if many else "scatter"
    return {"type": kind} | {axis: np.ascontiguousarray(values) for axis, values in zip("xyz", points.T, strict=False)}


def jittered(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Jitters coincident points over a disc around their place, so that none covers another.

    They go round in the order of their `values`, which makes each disc a pie chart. No disc reaches another place.
    """
    extent = float(np.ptp(points, axis=0).max()) or 1.0
    cells = np.round((points - points.min(axis=0)).astype(float) / (SAME_PLACE * extent)).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
    _, firsts, places, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    if counts.max() == 1:
        return points
    from scipy.spatial import KDTree

    # Rounding can part a place into adjacent cells, which do not count as other places.
    distances = KDTree(points[firsts]).query(points[firsts[counts > 1]], k=9)[0] / extent
    radii = np.zeros(len(counts))
    radii[counts > 1] = 0.4 * np.where(distances > 4 * SAME_PLACE, distances, np.inf).min(axis=1)
    radii = extent * np.minimum(radii, np.minimum(0.008 * np.sqrt(counts), 0.08))
    order = np.lexsort((values, places))
    ranks = np.empty(len(points))
    ranks[order] = np.arange(len(points)) - (np.cumsum(counts) - counts)[places[order]]
    # A Fibonacci lattice covers a disc evenly.
    lengths = radii[places] * np.sqrt((ranks * (5**0.5 - 1) / 2 + 0.5) % 1)
    angles = 2 * np.pi * (ranks + 0.5) / counts[places]
    spread = points.astype(np.float32)
    spread[:, :2] += np.column_stack([lengths * np.sin(angles), lengths * np.cos(angles)])
    return spread


def node_traces(
    points: np.ndarray,
    colouring: Colouring,
    ids: Sequence[str] | np.ndarray,
    positions: np.ndarray | None,
    size: float | np.ndarray,
    lit: np.ndarray | None = None,
    values_by_node: Mapping[str, np.ndarray | str] | None = None,
) -> list[Trace]:
    """Draws nodes, faintly unless they are `lit`. A click reports the node's entry in `positions`.

    The CSV lists each node with its `values_by_node`, which are columns as for `csv_columns`.
    """
    values = colouring.values
    lit = np.ones(len(points), bool) if lit is None else lit
    texts = np.array([plain(node) for node in np.asarray(ids).tolist()], object)
    traces = []
    for bright in (False, True):
        for name, inside, marker, rank in colouring.series:
            if not len(members := np.flatnonzero(inside & (lit == bright))):
                continue
            numeric = "coloraxis" in marker
            sizes = size[members] if isinstance(size, np.ndarray) else size
            style: Trace = marker | {"size": sizes, "opacity": 0.85 if bright else DIM, "line": {"width": 0}}
            if "-open" in style.get("symbol", ""):
                style["line"] = {"width": 1.2}
            if points.shape[1] == 3 and "triangle" in style.get("symbol", ""):  # Plotly has none in three dimensions
                style["symbol"] = "circle-open"
            columns: dict[str, Any] = {"Node": "text"}
            label = "%{fullData.name}"
            names = None
            if numeric:
                columns[colouring.title or "Value"] = "marker.color"
                label += " %{marker.color:.3~g}"
            elif colouring.groups and not name:
                names = [colouring.groups[group][0] for group in values[members].tolist()]
                columns["Series"] = "hovertext"
                label = "%{hovertext}"
            for title, cells in (values_by_node or {}).items():
                columns[title] = cells if isinstance(cells, str) else np.asarray(cells)[members]
            traces.append(coordinates(points[members], len(points) >= WEBGL_FROM) | csv_columns(columns) | {
                "mode": "markers",
                "name": name,
                "legendrank": rank,
                "showlegend": colouring.has_legend and (bright or not (inside & lit).any()),
                "text": texts[members].tolist(),
                "customdata": None if positions is None else positions[members].tolist(),
                "hovertext": names,
                "hovertemplate": f"%{{text}}<br>{label}<extra></extra>",
                "marker": style | ({"color": values[members]} if numeric else {}),
            })  # fmt: skip
    return traces


def line_trace(points: np.ndarray, edges: np.ndarray, colour: str, width: float = 1, name: str = "") -> Trace:
    gaps = np.pad(points[edges.T].astype(np.float32), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    style = {"mode": "lines", "line": {"color": colour, "width": width}, "hoverinfo": "skip"} | csv_columns({})
    legend = {"name": name, "showlegend": bool(name)}
    return coordinates(gaps.reshape(-1, points.shape[1]), len(points) >= WEBGL_FROM) | style | legend


def weighted_lines(
    points: np.ndarray, edges: np.ndarray, weights: np.ndarray | None, colour: str, name: str = ""
) -> list[Trace]:
    """Draws (2, edges) edges about as wide as their `weights`, which have a mean of 1 in the whole graph.

    A Plotly trace has one width, so each of `EDGE_WIDTHS` gets its own, and they share an entry in the legend.
    """
    if weights is None:
        return [line_trace(points, edges, colour, 1, name)]
    widths = EDGE_WIDTHS[np.abs(1.3 * weights[:, None] - EDGE_WIDTHS).argmin(axis=1)]
    return [
        line_trace(points, edges[:, widths == width], colour, width, name)
        | {"legendgroup": name, "showlegend": bool(name) and place == 0}
        for place, width in enumerate(np.unique(widths).tolist())
    ]


def edge_traces(
    points: np.ndarray, edges: np.ndarray, labels: np.ndarray, ink: float = 130, weights: np.ndarray | None = None
) -> list[Trace]:
    """Draws (2, edges) edges so that those across classes stand out. The more there are, the fainter each is."""
    kinds = pair_kinds(*labels[edges])
    opacity = float(np.clip(ink / max(edges.shape[1], 1), 0.1, 0.75))
    colours = (
        translucent(NEUTRAL, opacity),
        translucent(PAIR_COLOURS[1], opacity + 0.15),
        translucent(NEUTRAL, opacity / 2),
    )
    traces = []
    for kind in (2, 0, 1):
        if (chosen := kinds == kind).any():
            own_weights = None if weights is None else weights[chosen]
            traces += weighted_lines(points, edges[:, chosen], own_weights, colours[kind], EDGE_NAMES[kind])
    return traces


def ring(point: np.ndarray, node_id: str, size: float = 20, many: bool = False) -> Trace:
    """Returns a labelled ring that marks the selected node."""
    style = {
        "mode": "markers+text",
        "name": "selected node",
        "text": [plain(shortened(node_id))],
        "textfont": {"weight": "bold", "size": 15},
        "textposition": "top center",
        "marker": {"symbol": "circle-open", "size": size, "color": INK, "line": {"width": 3}},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return coordinates(point[None], many) | csv_columns({}) | style


def shortened(text: str, most: int = 14) -> str:
    """Shortens a text to `most` characters by cutting its middle, since ids tend to differ at the end."""
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 + 1 - most :]}"
