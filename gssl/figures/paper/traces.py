"""Draws a panel's Plotly traces on Matplotlib axes, all as vectors."""

import re
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gssl.errors import GsslError
from gssl.figures.labels import SIDES
from gssl.figures.paper.panel import Panel, Part
from gssl.figures.paper.text import unmarked, weight
from gssl.figures.theme import INK

POINTS_PER_PIXEL = 0.5
_SYMBOLS = {"diamond": "D", "square": "s", "triangle-up": "^", "cross": "P", "x": "X", "star": "*", "line-ns": "|"}
_DASHES = {"solid": "-", "dot": ":", "dash": "--", "longdash": "--", "dashdot": "-."}
_STEPS = {"hv": "steps-post", "vh": "steps-pre", "hvh": "steps-mid"}
# A label to the right of its point is aligned on its left.
_ALIGNMENT = {"right": "left", "left": "right", "top": "bottom", "bottom": "top", "middle": "center"}
Colour = tuple[float, float, float, float]


def unsupported(what: str) -> GsslError:
    return GsslError(f"A figure for a paper can hold lines, points, bars and gssl's matrices, but no {what}.")


def colour(css: str, opacity: float = 1) -> Colour:
    """Reads one of Plotly's colours."""
    if css.startswith("rgb"):
        red, green, blue, alpha = [*map(float, re.findall(r"[\d.e-]+", css)), 1][:4]
        return red / 255, green / 255, blue / 255, min(alpha * opacity, 1)
    return to_rgba(css, to_rgba(css)[3] * opacity)


def colour_scale(layout: Part) -> ScalarMappable | None:
    """Returns the figure's colours for numbers. They are mixed with white, since translucent cells show seams."""
    if not (axis := layout.get("coloraxis")):
        return None
    stops = [(place, colour(css)) for place, css in axis["colorscale"]]
    opaque = [(place, 1 - rgba[3] * (1 - np.array(rgba[:3]))) for place, rgba in stops]
    return ScalarMappable(Normalize(axis.get("cmin"), axis.get("cmax")), LinearSegmentedColormap.from_list("", opaque))


def line_style(line: Part) -> dict[str, Any]:
    dash = line.get("dash", "solid")
    return {
        "color": colour(line.get("color", INK)),
        "linewidth": POINTS_PER_PIXEL * line.get("width", 2),
        "linestyle": _DASHES.get(dash) or (0, [float(length) / 2 for length in re.findall(r"[\d.]+", dash)]),
    }


def draw_traces(ax: Axes, panel: Panel, layout: Part, scale: ScalarMappable | None, shrink: float) -> dict[int, Artist]:
    """Draws the traces in their order, and returns each one's mark for the legend. `shrink` scales the markers."""
    marks: dict[int, Artist] = {}
    for index, trace in enumerate(panel.traces):
        kind = trace.get("type", "scatter")
        if kind in ("scatter", "scattergl"):
            marks[index] = _scatter(ax, panel, trace, scale, shrink, 2 + index / 1000)
        elif kind == "bar":
            marks[index] = _bars(ax, panel, trace, layout)
        elif kind == "barpolar":
            angles = np.radians(np.array(trace["theta"], float))
            fill = colour(trace["marker"]["color"])
            ax.bar(angles, np.array(trace["r"], float), _spacing(angles), color=fill, linewidth=0)
            marks[index] = Patch(facecolor=fill)
        elif kind == "heatmap" and scale:
            style: Part = {"cmap": scale.cmap, "norm": scale.norm}
            if trace.get("xgap"):
                style |= {"edgecolors": "white", "linewidth": 0.8}
            cells = np.array(trace["z"], float)
            edges = (np.arange(length + 1) - 0.5 for length in cells.shape[::-1])
            ax.pcolormesh(*edges, cells, **style)
        else:
            raise unsupported(kind)
    return marks


def _scatter(ax: Axes, panel: Panel, trace: Part, scale: ScalarMappable | None, shrink: float, order: float) -> Artist:
    x, y = (panel.positions(letter, trace[letter]) for letter in "xy")
    mode, line = trace.get("mode", "lines+markers"), trace.get("line", {})
    mark = Line2D([], [], linestyle="none")
    if (area := trace.get("fill", "none")) != "none":
        fill: Part = {
            "color": colour(trace["fillcolor"]) if "fillcolor" in trace else colour(line["color"], 0.5),
            "linewidth": 0,
        }
        step: Any = _STEPS.get(line.get("shape"), "").removeprefix("steps-") or None
        if area == "toself":
            ax.fill(x, y, **fill)
        elif area == "tozeroy":
            ax.fill_between(x, y, step=step, **fill)
        else:
            raise unsupported(f"fill {area}")
    if "lines" in mode:
        ax.plot(x, y, drawstyle=_STEPS.get(line.get("shape"), "default"), zorder=order, **line_style(line))
        mark.set(**line_style(line))

    marker = {"size": 6, "opacity": 1, "symbol": "circle"} | trace.get("marker", {})
    sizes = np.broadcast_to(POINTS_PER_PIXEL * shrink * np.array(marker["size"], float), x.shape)
    if "markers" in mode and np.any(marker["opacity"]) and len(x):
        symbol = _SYMBOLS.get(marker["symbol"].removesuffix("-open"), "o")
        if "coloraxis" in marker and scale:
            colours = scale.to_rgba(np.array(marker["color"], float), marker["opacity"])
        else:
            colours = _colours(marker)
        outline = POINTS_PER_PIXEL * marker.get("line", {}).get("width", 1)
        hollow = marker["symbol"].endswith("-open") and symbol != "|"
        style: Part = {"facecolors": "none", "edgecolors": colours} if hollow else {"color": colours}
        style |= {"linewidths": outline if hollow or symbol == "|" else 0, "clip_on": trace.get("cliponaxis", True)}
        ax.scatter(x, y, sizes**2, marker=symbol, zorder=order, **style).set_in_layout(False)
        ink = tuple(colours[0][:3])
        mark.set(marker=symbol, markersize=4, markeredgecolor=ink, markerfacecolor="none" if hollow else ink)
    if "text" in mode:
        sides = np.broadcast_to(trace.get("textposition", "middle center"), x.shape)
        gaps = sizes / 2 + 1.5 if "markers" in mode else np.full(len(x), 2)
        texts = np.broadcast_to(np.array(trace.get("text", ""), object), x.shape)
        for point, markup, side, gap in zip(zip(x, y, strict=True), texts, sides, gaps, strict=True):
            style = {"weight": trace.get("textfont", {}).get("weight") or weight(markup), "gid": "label"}
            place(ax.annotate(unmarked(markup), point, (0, 0), textcoords="offset points", **style), side, gap)
    _error_bars(ax, trace, x, y)
    return mark


def place(label: Any, side: str, gap: float) -> None:
    """Moves a point's label to one of Plotly's sides, such as "middle right"."""
    up, across = side.split()
    label.set(position=gap * np.array(SIDES.get(side, (0, 0))), ha=_ALIGNMENT.get(across, "center"), va=_ALIGNMENT[up])


def _colours(marker: Part) -> np.ndarray:
    """Returns (1 or points, 4) colours, since both the colour and the opacity may be given for each point."""
    names, opacities = np.broadcast_arrays(np.atleast_1d(marker["color"]), marker.get("opacity", 1))
    return np.array([colour(str(name), float(opacity)) for name, opacity in zip(names, opacities, strict=True)])


def _error_bars(ax: Axes, trace: Part, x: np.ndarray, y: np.ndarray) -> None:
    for letter in "xy":
        if (bars := trace.get(f"error_{letter}")) and bars.get("thickness", 1):
            spread: dict[str, Any] = {f"{letter}err": np.array(bars["array"], float)}
            ax.errorbar(x, y, fmt="none", ecolor=INK, elinewidth=0.5, capsize=1.2, capthick=0.5, zorder=3, **spread)


def _spacing(positions: np.ndarray) -> float:
    steps = np.diff(np.unique(positions))
    return float(steps.min()) if len(steps) else 1


def _bars(ax: Axes, panel: Panel, trace: Part, layout: Part) -> Artist:
    across, along = "yx" if trace.get("orientation") == "h" else "xy"
    all_bars = [other for other in panel.traces if other.get("type") == "bar"]
    earlier = all_bars[: [other is trace for other in all_bars].index(True)]
    all_places = np.concatenate([panel.positions(across, other[across]) for other in all_bars])
    places, lengths = panel.positions(across, trace[across]), np.array(trace[along], float)
    width = trace.get("width", _spacing(all_places) * (1 - layout.get("bargap", 0.2)))
    starts = np.zeros(len(places)) + trace.get("base", 0)
    mode = layout.get("barmode", "group")
    if mode in ("stack", "relative"):
        for other in earlier:
            below = np.nan_to_num(np.array(other[along], float))
            same_place = places[:, None] == panel.positions(across, other[across])
            same_side = (lengths[:, None] < 0) == (below < 0)
            starts += (same_place if mode == "stack" else same_place & same_side) @ below
    elif mode == "group" and "width" not in trace and len(np.unique(all_places)) < len(all_places):
        width /= len(all_bars)
        places = places + width * (len(earlier) - (len(all_bars) - 1) / 2)

    colours = _colours(trace["marker"])
    draw: Any = ax.barh if along == "x" else ax.bar
    bars = draw(places, lengths, width, starts, color=colours, linewidth=0)
    order = slice(None, None, -1 if along == "x" else 1)
    _error_bars(ax, trace, *(places, starts + lengths)[order])

    texts: Any = np.broadcast_to(np.array(trace.get("text", ""), object), places.shape)
    if form := re.fullmatch(r"%\{[xy]:(.*)}", trace.get("texttemplate", "")):
        texts = [format(length, f"z{form[1].replace('~', '')}") for length in lengths]
    is_stacked, at_start = mode in ("stack", "relative"), trace.get("insidetextanchor") == "start"
    for bar, middle, start, length, markup in zip(bars, places, starts, lengths, texts, strict=True):
        if not markup or np.isnan(length) or trace.get("textposition") == "none":
            continue
        if is_stacked:
            ax.annotate(
                unmarked(markup), (0.5, 0.5), xycoords=bar, ha="center", va="center", gid="inside", in_layout=False
            )
            continue
        # To the left of a negative bar, a label would run into the rows' names.
        end = start if at_start or (length < 0 and along == "x") else start + length
        side = "middle right" if along == "x" else "bottom center" if end < start else "top center"
        place(ax.annotate(unmarked(markup), (middle, end)[order], (0, 0), textcoords="offset points"), side, 2)
    return Patch(facecolor=tuple(colours[colours[:, 3].argmax()])) if len(colours) else Patch()
