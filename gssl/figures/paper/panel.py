"""Splits a Plotly figure into flat panels, and says how much room each needs. Lengths are in points."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gssl.figures.paper.text import unmarked
from gssl.figures.theme import CLASS_COLOURS

Part = dict[str, Any]  # a trace, an axis, a shape or an annotation, as Plotly describes it
CELL_FOR_NUMBER = 16  # the width of a matrix's cell that has room for its number


@dataclass
class Panel:
    """One pair of axes with all that is drawn on it. `categories` lists the names along each axis that has them."""

    axes: dict[str, Part]
    traces: list[Part]
    shapes: list[Part]
    notes: list[Part]
    title: str = ""
    categories: dict[str, list[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for letter, axis in self.axes.items():
            values = [value for trace in self.traces for value in trace.get(letter, ()) if value is not None]
            if axis.get("type") == "category" or any(isinstance(value, str) for value in values):
                self.categories[letter] = list(dict.fromkeys([*axis.get("categoryarray", ()), *values]))

    def positions(self, letter: str, values: Any) -> np.ndarray:
        """Returns the coordinates of a trace's values, which may be the names of categories."""
        if letter in self.categories:
            values = [None if value is None else self.categories[letter].index(value) for value in values]
        return np.array(values, dtype=float)

    def position(self, letter: str, value: Any) -> float:
        """Returns the coordinate of a shape or a note, which Plotly places by a category's name or by its number."""
        return self.categories[letter].index(value) if isinstance(value, str) else value

    def has(self, kind: str) -> bool:
        return any(trace.get("type") == kind for trace in self.traces)

    def has_ticks(self, letter: str) -> bool:
        return self.axes[letter].get("visible", True) and self.axes[letter].get("showticklabels", True)

    @property
    def matrix_columns(self) -> int:
        return max((len(trace["z"][0]) for trace in self.traces if trace.get("type") == "heatmap"), default=0)

    @property
    def is_picture(self) -> bool:
        """Whether it is a drawing or a projection, whose coordinates mean nothing."""
        has_scale = self.has_ticks("x") or self.has_ticks("y") or self.rows or self.has("bar") or self.has("heatmap")
        return self.has("barpolar") or not has_scale

    @property
    def rows(self) -> float:
        """How many rows it lists from the top down, or 0 if it is no list."""
        first, last = self.axes["y"].get("range", (0, 0))
        return 0 if self.has("heatmap") or self.axes["y"].get("type") == "log" else max(first - last, 0)

    def least_width(self) -> float:
        """Returns the width, with its labels, below which it is better put in a row of its own."""
        if self.has("heatmap"):
            return 45 + min(max(CELL_FOR_NUMBER * self.matrix_columns, 70), 170)
        if self.rows:
            return 160 if self.has("bar") else 95
        bars = sum(len(trace["x"]) for trace in self.traces if trace.get("type") == "bar")
        return 78 if self.is_picture else 150 if bars else 115

    def height(self, width: float, stacked: bool) -> float:
        """Returns the height of the area within the axes, given its width."""
        if self.rows:
            return max(self.rows * (19 if "y" in self.categories else 16 if self.has("bar") else 11), 50)
        if self.is_picture:
            return min(width, 230)
        if self.has("heatmap"):
            return min(0.8 * width, max(13 * self.matrix_columns, 110))
        return float(np.clip(0.62 * width, 75, 80 if stacked else 165))


def grid_of(layout: Part) -> Part:
    """Returns what `Panels` in gssl/figures/theme.py noted about a figure's panels, if it made the figure."""
    return layout.get("meta", {}).get("panels", {})


def panels_of(figure: Part) -> list[Panel]:
    """Returns a figure's panels in their order."""
    layout = figure["layout"]
    count = grid_of(layout).get("count", 0)
    notes = layout.get("annotations", [])
    titles = [unmarked(note["text"]) for note in notes[:count]] or [unmarked(layout.get("title", {}).get("text", ""))]
    notes = [note for note in notes[count:] if note.get("name") != "heading"]
    traces = [_with_defaults(trace, index) for index, trace in enumerate(figure["data"])]
    traces = [trace for trace in traces if trace.get("visible", True) is True]

    def own(parts: list[Part], index: int, *keys: str) -> list[Part]:
        numbers = ("".join(filter(str.isdigit, next(filter(None, map(part.get, keys)), ""))) for part in parts)
        return [part for part, number in zip(parts, numbers, strict=True) if int(number or 1) == index + 1]

    panels = []
    for index, title in enumerate(titles):
        number = index + 1 if index else ""
        axes = {letter: dict(layout.get(f"{letter}axis{number}", {})) for letter in "xy"}
        for letter, axis in axes.items():
            if names := grid_of(layout).get("wholeNames", {}).get(f"{letter}axis{number}"):
                axis["ticktext"] = names
        drawn = own(traces, index, "xaxis", "scene")
        if scene := layout.get(f"scene{number}"):
            axes, drawn = _flattened(scene, drawn)
        shapes = own(layout.get("shapes", []), index, "xref")
        panels.append(Panel(axes, drawn, shapes, own(notes, index, "xref"), title))
    return panels


def _with_defaults(trace: Part, index: int) -> Part:
    """Drops a trace's empty attributes, and colours it as Plotly would if it names no colour."""
    trace = {key: value for key, value in trace.items() if value is not None}
    line, marker = trace.get("line", {}), trace.get("marker", {})
    given = (part["color"] for part in (line, marker) if isinstance(part.get("color"), str))
    usual = {"color": next(given, CLASS_COLOURS[index % len(CLASS_COLOURS)])}
    return trace | {"line": usual | line, "marker": usual | marker}


def _flattened(scene: Part, traces: list[Part]) -> tuple[dict[str, Part], list[Part]]:
    """Projects a 3D scene onto the plane that its camera faces, within the edges of its box."""
    eye, up = (np.array([scene["camera"][key][letter] for letter in "xyz"], float) for key in ("eye", "up"))
    right = np.cross(up, eye)
    plane = np.array([direction / np.linalg.norm(direction) for direction in (right, np.cross(eye, right))])

    corners = np.array(list(itertools.product(*(scene[f"{letter}axis"]["range"] for letter in "xyz"))))
    edges = [(a, b, np.full(3, np.nan)) for a, b in itertools.combinations(corners, 2) if (a != b).sum() == 1]
    box = {"mode": "lines", "line": {"color": "#D0D2D8", "width": 1}, "showlegend": False}
    flat = []
    for trace in [box | dict(zip("xyz", np.vstack(edges).T, strict=True)), *traces]:
        x, y = plane @ np.array([trace[letter] for letter in "xyz"], float)
        flat.append(trace | {"type": "scatter", "x": x, "y": y})
    return {"x": {"visible": False}, "y": {"visible": False, "scaleanchor": "x"}}, flat
