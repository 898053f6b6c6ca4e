"""Draws a panel's scales, guides and notes, and fits their text to the panel once its size is known."""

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
from gssl.figures.paper.text import LARGE, unmarked, weight, wrapped
from gssl.figures.paper.ticks import set_ticks
from gssl.figures.paper.traces import POINTS_PER_PIXEL, colour, line_style, place, unsupported
from gssl.figures.theme import INK

GRID = "#E4E5E9"
_ANCHORS = {"middle": "center", "auto": "center"}


def title_of(axis: Part) -> str:
    return unmarked((axis.get("title") or {}).get("text") or "")


def draw_scales(ax: Axes, panel: Panel) -> None:
    """Sets each axis's scale, limits, grid and line. `fit_text` adds the ticks."""
    if ax.name == "polar":
        ax.set(xticklabels=[], yticklabels=[])
        ax.grid(color=GRID, linewidth=0.4)
        return ax.spines["polar"].set_color(GRID)
    along_bars = "x" if any(trace.get("orientation") == "h" for trace in panel.traces) else "y"
    if panel.has("bar") and ax.texts:
        ax.set(**{f"{along_bars}margin": 0.15})  # room for the bars' labels
    for (letter, spec), near, far in zip(panel.axes.items(), ("bottom", "left"), ("top", "right"), strict=True):
        axis, visible = getattr(ax, f"{letter}axis"), spec.get("visible", True)
        ax.set(**{f"{letter}scale": "log" if spec.get("type") == "log" else "linear"})
        ax.set(**{f"{letter}lim": _limits(ax, letter, spec)})
        axis.set_visible(visible)
        axis.set_minor_locator(ticker.NullLocator())
        has_scale = not panel.is_picture and not panel.has("heatmap")
        axis.set_tick_params(length=2 if has_scale else 0, **{f"label{near}": panel.has_ticks(letter)})
        is_framed = visible and bool(spec.get("mirror"))
        ax.spines[near].set(visible=is_framed or (visible and has_scale), color=GRID if is_framed else INK)
        ax.spines[far].set(visible=is_framed, color=GRID)
        if spec.get("showgrid", True) and has_scale and (letter == along_bars or not panel.has("bar")):
            axis.grid(color=GRID, linewidth=0.4)
        if spec.get("zeroline"):
            (ax.axhline if letter == "y" else ax.axvline)(0, color=INK, linewidth=0.5)


def _limits(ax: Axes, letter: str, spec: Part) -> np.ndarray:
    if "range" in spec:
        return 10.0 ** np.array(spec["range"]) if spec.get("type") == "log" else np.array(spec["range"])
    low, high = getattr(ax, f"get_{letter}lim")()
    if spec.get("rangemode") == "tozero" and ax.dataLim.min["xy".index(letter)] >= 0:
        low = 0
    limits = np.array([low, min(high, spec.get("autorangeoptions", {}).get("clipmax", np.inf))])
    return limits[::-1] if spec.get("autorange") == "reversed" else limits


def _by_panel(part: Part, letter: str) -> bool:
    """Tells whether a shape or a note is placed along this axis by a fraction of the panel, and not by the data."""
    return part.get(f"{letter}ref", "").endswith(("paper", "domain"))


def _transform(ax: Axes, part: Part) -> Any:
    return blended_transform_factory(*(ax.transAxes if _by_panel(part, letter) else ax.transData for letter in "xy"))


def draw_guides(ax: Axes, panel: Panel) -> None:
    """Draws the panel's lines and rectangles with their labels, and its notes."""
    for shape in panel.shapes:
        if shape["type"] not in ("line", "rect"):
            raise unsupported(shape["type"])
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
        on_log_axis = [axis for axis in "xy" if panel.axes[axis].get("type") == "log" and not _by_panel(note, axis)]
        _note(ax, panel, note | {axis: 10 ** note[axis] for axis in on_log_axis})  # Plotly gives them as exponents


def _note(ax: Axes, panel: Panel, note: Part) -> None:
    point = panel.position("x", note["x"]), panel.position("y", note["y"])
    place_in_panel = (_transform(ax, note) - ax.transAxes).transform(point)
    if np.abs(place_in_panel - 0.5).max() > 0.6:  # zoomed out of view
        return
    shift = POINTS_PER_PIXEL * note.get("xshift", 0), POINTS_PER_PIXEL * note.get("yshift", 0)
    across, up = (_ANCHORS.get(anchor := note.get(f"{letter}anchor", "center"), anchor) for letter in "xy")
    style: Part = {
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
        set_ticks(axis, letter, panel, length)


def equalise(ax: Axes) -> None:
    """Widens one axis so that a unit is as long across as it is upwards."""
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    size = size_of(ax)
    halves = size * (np.ptp(limits, axis=1) / size).max() / 2
    across, up = limits.mean(axis=1)[:, None] + halves[:, None] * [-1, 1]
    ax.set(xlim=across, ylim=up)


def drop_overflowing_labels(ax: Axes) -> None:
    """Leaves out each label within a stacked bar that is larger than its part, or zoomed out of view."""
    labels: list[Any] = [text for text in ax.texts if text.get_gid() == "inside"]
    for label in labels:
        box = label.get_window_extent()
        if (box.size > np.abs(label.xycoords.get_window_extent().size)).any() or not ax.bbox.contains(*box.p0):
            label.remove()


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
