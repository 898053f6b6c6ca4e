"""Draws a panel's scales, guides and notes, and fits their text to the panel once its size is known."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import blended_transform_factory

from gssl.figures.labels import Box, free_sides
from gssl.figures.paper.panel import Panel, Part
from gssl.figures.paper.text import LARGE, LINE_HEIGHT, unmarked, weight, width_of, wrapped
from gssl.figures.paper.traces import POINTS_PER_PIXEL, colour, line_style, place
from gssl.figures.theme import INK

GRID = "#E4E5E9"
GAP = 3  # points between two labels
_ANCHORS = {"middle": "center", "auto": "center"}


def title_of(axis: Part) -> str:
    return unmarked((axis.get("title") or {}).get("text") or "")


def draw_scales(ax: Axes, panel: Panel) -> None:
    """Sets each axis's scale, limits, grid and line. `fit_text` adds the ticks."""
    if ax.name == "polar":
        ax.set(xticklabels=[], yticklabels=[])
        ax.grid(color=GRID, linewidth=0.4)
        return ax.spines["polar"].set_color(GRID)
    if any(trace.get("type") == "bar" and {"text", "texttemplate"} & trace.keys() for trace in panel.traces):
        ax.margins(0.15)  # room for the bars' labels
    for (letter, spec), near, far in zip(panel.axes.items(), ("bottom", "left"), ("top", "right"), strict=True):
        axis, is_log, visible = getattr(ax, f"{letter}axis"), spec.get("type") == "log", spec.get("visible", True)
        ax.set(**{f"{letter}scale": "log" if is_log else "linear"})
        limits = np.array(spec.get("range") or axis.get_view_interval(), float)
        if "range" in spec and is_log:
            limits = 10**limits
        elif "range" not in spec:
            limits = np.array(getattr(ax, f"get_{letter}lim")())
            limits[0] = min(limits[0], 0) if spec.get("rangemode") == "tozero" else limits[0]
            limits[0] = (
                0 if spec.get("rangemode") == "tozero" and ax.dataLim.min["xy".index(letter)] >= 0 else limits[0]
            )
            limits[1] = min(limits[1], spec.get("autorangeoptions", {}).get("clipmax", np.inf))
        ax.set(**{f"{letter}lim": limits})
        axis.set_visible(visible)
        axis.set_minor_locator(ticker.NullLocator())
        has_scale = not panel.is_picture and not panel.has("heatmap")
        ax.tick_params(letter, length=2 if has_scale else 0, **{f"label{near}": panel.has_ticks(letter)})
        is_framed = visible and bool(spec.get("mirror"))
        ax.spines[near].set(visible=is_framed or (visible and has_scale), color=GRID if is_framed else INK)
        ax.spines[far].set(visible=is_framed, color=GRID)
        is_along_bars = panel.has("bar") and (letter == "y") == any(t.get("orientation") == "h" for t in panel.traces)
        if spec.get("showgrid", True) and has_scale and not is_along_bars:
            axis.grid(color=GRID, linewidth=0.4)
        if spec.get("zeroline"):
            (ax.axhline if letter == "y" else ax.axvline)(0, color=INK, linewidth=0.5)


def _transform(ax: Axes, part: Part) -> Any:
    """Returns the coordinates of a shape or a note, which go by the data or by the panel along each axis."""
    by_panel = (part.get(f"{letter}ref", "").endswith(("paper", "domain")) for letter in "xy")
    return blended_transform_factory(*(ax.transAxes if fraction else ax.transData for fraction in by_panel))


def draw_guides(ax: Axes, panel: Panel) -> None:
    """Draws the panel's lines and rectangles with their labels, and its notes."""
    for shape in panel.shapes:
        xs, ys = ([panel.position(letter, shape[f"{letter}{end}"]) for end in "01"] for letter in "xy")
        style = {"transform": _transform(ax, shape), "zorder": 0.9 if shape.get("layer") == "below" else 3}
        if shape["type"] == "rect":
            fill = colour(shape.get("fillcolor", "none"))
            ax.add_artist(Rectangle((xs[0], ys[0]), xs[1] - xs[0], ys[1] - ys[0], color=fill, linewidth=0, **style))
        else:
            ax.add_artist(Line2D(xs, ys, **line_style(shape.get("line", {})), **style))
        if (label := shape.get("label", {})).get("text"):
            end = {key: shape[key] for key in ("xref", "yref") if key in shape} | {"x": xs[1], "y": ys[1]}
            if xs[0] == xs[1]:  # above the panel, where no bar can lie under it
                label = label | {"xanchor": "center", "yanchor": "bottom"}
            _note(ax, panel, label | end | {"yshift": 2})
    for note in panel.notes:
        _note(ax, panel, note)


def _note(ax: Axes, panel: Panel, note: Part) -> None:
    point = [panel.position(letter, note[letter]) for letter in "xy"]
    shift = [POINTS_PER_PIXEL * note.get(f"{letter}shift", 0) for letter in "xy"]
    across, up = (_ANCHORS.get(anchor := note.get(f"{letter}anchor", "center"), anchor) for letter in "xy")
    style = {
        "ha": across,
        "va": up,
        "weight": weight(note["text"]),
        "color": colour(note.get("font", {}).get("color", INK)),
    }
    ax.annotate(
        unmarked(note["text"]), point, shift, _transform(ax, note), "offset points", zorder=4, gid="note", **style
    )


def size_of(ax: Axes) -> np.ndarray:
    """Returns the width and height in points of the area within the axes."""
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def fit_text(ax: Axes, panel: Panel) -> None:
    """Wraps the titles, and chooses ticks whose labels keep clear of each other, for the panel's present size."""
    size = size_of(ax)
    has_label_above = any(shape.get("label", {}).get("text") and shape["x0"] == shape["x1"] for shape in panel.shapes)
    ax.set_title(wrapped(panel.title, size[0], LARGE), loc="left", pad=11 if has_label_above else 3)
    if ax.name == "polar":
        return
    for (letter, spec), length in zip(panel.axes.items(), size, strict=True):
        axis = getattr(ax, f"{letter}axis")
        axis.set_label_text(wrapped(title_of(spec), length + 10, LARGE))
        limits = axis.get_view_interval().copy()
        values, labels = _ticks(axis, spec, panel.categories.get(letter), length)
        ends = axis.get_transform().transform(np.array([*limits, *values], float))
        places = (ends[2:] - ends[0]) / (ends[1] - ends[0]) * length
        inside = np.flatnonzero((places > -0.01) & (places < length + 0.01))
        are_names = (letter in panel.categories or "ticktext" in spec) and (panel.has("heatmap") or any(
            character.isalpha() for label in labels for character in label
        ) or panel.has("bar"))  # fmt: skip
        labels, places = [labels[index] for index in inside], places[inside]
        room = np.abs(np.diff(places)).min(initial=length)
        style: dict[str, Any] = {}
        if letter == "y":
            labels = [wrapped(label, 75) if room > 2 * LINE_HEIGHT else label for label in labels]
            extents = [LINE_HEIGHT * label.count("\n") + LINE_HEIGHT - GAP - 1 for label in labels]
        else:
            labels, extents, style = _across(labels, room, are_names)
        kept = _clear_of_each_other(places, extents)
        axis.set_ticks([values[inside[index]] for index in kept], [labels[index] for index in kept], **style)
        ax.set(**{f"{letter}lim": limits})


def _ticks(axis: Any, spec: Part, categories: list[Any] | None, length: float) -> tuple[list[float], list[str]]:
    low, high = sorted(axis.get_view_interval())
    if categories is not None:
        return list(range(len(categories))), list(map(unmarked, categories))
    if "ticktext" in spec:
        return list(spec["tickvals"]), list(map(unmarked, spec["ticktext"]))
    if "tickvals" in spec:
        values = spec["tickvals"]
    elif spec.get("type") == "log":
        values = ticker.LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,), numticks=99).tick_values(low, high)
    else:
        most = int(np.clip(length / (32 if axis.axis_name == "x" else 18), 2, 8))
        counts = title_of(spec) in ("Epoch", "Trial", "Top k")
        values = ticker.MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=counts, min_n_ticks=3).tick_values(
            low, high
        )
    scale, sign = (100, "%") if spec.get("tickformat", "").endswith("%") else (1, "")
    return list(values), [f"{round(scale * value, 12):z,.7g}{sign}".replace("-", "−") for value in values]


def _across(labels: list[str], room: float, are_names: bool) -> tuple[list[str], list[float], dict[str, Any]]:
    """Returns an x axis's labels, the width that each takes, and their style. Names that do not fit are turned."""
    level = [wrapped(label, room - GAP, separators=(" ",)) for label in labels]
    if not are_names or all(width_of(label) <= room - GAP and label.count("\n") < 3 for label in level):
        return (
            level,
            list(map(width_of, level)),
            {"rotation": 0, "ha": "center", "va": "top", "rotation_mode": "default"},
        )
    angle = 40 if room * np.sin(np.radians(40)) > LINE_HEIGHT else 90
    style = {"rotation": angle, "ha": "right", "va": "center" if angle == 90 else "top", "rotation_mode": "anchor"}
    short = [label if len(label) <= 32 else f"{label[:15]}…{label[-16:]}" for label in labels]
    return short, [LINE_HEIGHT - GAP - 1] * len(labels), style


def _clear_of_each_other(places: np.ndarray, extents: Sequence[float]) -> range:
    """Returns every label, or every second, and so on: the densest choice in which none touches the next."""
    for stride in range(1, len(places)):
        kept = range(0, len(places), stride)
        if all(abs(places[a] - places[b]) >= (extents[a] + extents[b]) / 2 + GAP for a, b in itertools.pairwise(kept)):
            return kept
    return range(min(len(places), 1))


def equalise(ax: Axes) -> None:
    """Widens one axis so that a unit is as long across as it is upwards."""
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    size = size_of(ax)
    halves = size * (np.ptp(limits, axis=1) / size).max() / 2
    across, up = limits.mean(axis=1)[:, None] + halves[:, None] * [-1, 1]
    ax.set(xlim=across, ylim=up)


def spread_labels(ax: Axes) -> None:
    """Gives each point's label a side where it covers nothing, and leaves out one that has none."""
    labels: list[Any] = [text for text in ax.texts if text.get_gid() == "label"]
    notes: list[Text] = [text for text in ax.texts if text.get_gid() == "note"]
    for note in notes:
        note.set_text(wrapped(note.get_text(), 0.35 * size_of(ax)[0]))
    gaps = np.array([np.abs(label.xyann).max() or 3.5 for label in labels])
    sides = free_sides(
        ax.transData.transform([label.xy for label in labels]),
        gaps * ax.figure.dpi / 72,
        [tuple(label.get_window_extent().size) for label in labels],
        [label.get_weight() == "bold" for label in labels],
        [Box(*note.get_window_extent().extents) for note in notes],
        Box(*ax.bbox.extents),
    )
    for label, side, gap in zip(labels, sides, gaps, strict=True):
        place(label, side, gap) if side else label.remove()
