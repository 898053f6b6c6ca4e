"""Gives every figure one look. Its colours read on both light and dark backgrounds."""

import html
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.methods.registry import descriptions

# Okabe and Ito's colour-blind-safe set, with its yellow darkened and three hues added.
CLASS_COLOURS = (
    "#1F7FC4", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#B5A900", "#8D6BD8", "#9A6A45", "#5F7F8C",
)  # fmt: skip
CLASS_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "x")
ACCENT = "#6D5DF0"
SAME, DIFFERENT = ACCENT, "#F5903D"
NEUTRAL = "#8A8F9C"
INK = "#22232E"  # on a page, a marker of this colour takes the theme's text colour
SERIES_COLOURS = (ACCENT, DIFFERENT, CLASS_COLOURS[2], CLASS_COLOURS[5], CLASS_COLOURS[3], NEUTRAL)
# For the built-in methods in the order of lists, and for all others. They lie far apart in the Oklab colour space.
_METHOD_COLOURS = (
    *(ACCENT, "#009E73", "#CC79A7", "#56B4E9", "#B5A900", DIFFERENT, "#A028A0", "#786008", "#C0A8F8", "#086898"),
    *("#38C848", "#885068", "#C070F8", "#207060", "#D02878", "#0888E8", "#C01008", "#F888E8", "#9068B8", "#E8A0A0"),
    *("#6840B0", "#8890F8", "#A80858", "#B89868"),
)
_SPARE_COLOURS = ("#F85058", "#087008", "#1890A8", "#B87050", "#D850C0", "#88C098", "#0858D0", "#708808")
PAIR_COLOURS = (SAME, DIFFERENT, NEUTRAL)
SCALE = [[0, "#F5A93D"], [0.5, "#D1609B"], [1, "#4B4BE8"]]  # for numbers
RAW = "Raw features"
FAINT = "rgba(138, 143, 156, 0.18)"

_AXIS = {
    "gridcolor": FAINT,
    "linecolor": FAINT,
    "zeroline": False,
    "automargin": True,
    "ticklabelstandoff": 3,
    "title": {"standoff": 10, "font": {"size": 14}},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "Source Sans, sans-serif", "size": 14, "color": NEUTRAL},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "colorway": CLASS_COLOURS,
        "margin": {"l": 4, "r": 8, "t": 8, "b": 4},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
            "itemsizing": "constant",
            "tracegroupgap": 0,
        },
        "hovermode": "closest",
        "xaxis": _AXIS | {"autotickangles": [0, -35, -90]},  # leaning right, the last label would leave the chart
        "yaxis": _AXIS,
    }
}


def figure(traces: list[dict[str, Any]], **layout: Any) -> go.Figure:
    # Plotly's validation would take longer than everything else on a live page; the tests run it instead.
    return go.Figure({"data": traces, "layout": {"template": _TEMPLATE, **layout}}, _validate=False)


def plain(text: object) -> str:
    """Escapes users' text, so that Plotly reads it neither as markup nor as a hover template."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def class_name(label: int, names: Sequence[str]) -> str:
    return plain(names[label]) if label >= 0 else "unlabelled"


def class_marker(label: int, hollow: bool = False) -> dict[str, str]:
    """Returns a class's colour and symbol, the same in every figure. Past ten classes the symbol changes too."""
    if label < 0:
        return {"color": NEUTRAL, "symbol": "circle"}
    shape, colour = divmod(label, len(CLASS_COLOURS))
    symbol = CLASS_SYMBOLS[shape % len(CLASS_SYMBOLS)]
    return {"color": CLASS_COLOURS[colour], "symbol": f"{symbol}-open" if hollow else symbol}


@cache
def _built_in_colours() -> dict[str, str]:
    titles = [about.title for about in descriptions().values() if about.title != RAW]
    return dict(zip(titles, _METHOD_COLOURS, strict=False)) | {RAW: NEUTRAL}


def _mixed(colour: str, grey: int, share: float) -> str:
    return "#" + bytes(round(part + share * (grey - part)) for part in bytes.fromhex(colour[1:])).hex().upper()


def series_colours(names: Iterable[str]) -> list[str]:
    """Returns a colour for each name, such that a method has the same colour in every view.

    Each name is a method's title, which details may follow in brackets or after " · " or ": ". Further runs of a
    method take a lighter and a darker shade of its colour, and then spare colours.
    """
    names = list(names)
    titles = {name: re.split(r" \(| · |: ", name)[0] for name in names}
    firsts = [min((name for name in names if titles[name] == title), key=title.__ne__) for title in titles.values()]
    found: dict[str, str] = {}
    for name in dict.fromkeys([*firsts, *names]):
        spare = _SPARE_COLOURS[zlib.crc32(titles[name].encode()) % len(_SPARE_COLOURS)]
        own = _built_in_colours().get(titles[name], spare)
        choices = (own, _mixed(own, 255, 0.45), _mixed(own, 0, 0.35), *_SPARE_COLOURS, *_METHOD_COLOURS[::-1])
        found[name] = next((colour for colour in choices if colour not in found.values()), own)
    return [found[name] for name in names]


def csv_columns(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the trace attributes that list what the trace adds to its chart's CSV. Without columns it adds nothing.

    A column is a sequence of values or of unescaped texts, or the name of the trace's attribute that holds it, such as
    "x", "text" or "marker.color". A trace that says nothing gives its x, y and error bars under the axes' titles.
    """
    listed = [
        [name, cells if isinstance(cells, str) else np.asarray(cells).tolist()] for name, cells in columns.items()
    ]
    return {"meta": {"columns": listed}}


def in_sentence(name: str) -> str:
    """Returns an embedding's name as it reads within a sentence."""
    return "the raw features" if name == RAW else name


def guide(axis: str, value: float, text: str) -> dict[str, Any]:
    """Returns a labelled dotted line across the first panel, at `value` on its `axis`."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": value, f"{axis}1": value, f"{other}ref": f"{other} domain", f"{other}0": 0, f"{other}1": 1}
    anchors = {"xanchor": "left", "yanchor": "top"} if axis == "x" else {"xanchor": "right", "yanchor": "bottom"}
    label = {"text": text, "textposition": "end", "textangle": 0, "font": {"size": 13}} | anchors
    return {"type": "line", "line": {"color": NEUTRAL, "width": 1.5, "dash": "dot"}, "label": label} | ends


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


class Panels:
    """Builds a figure as a grid of titled panels. On a page, chart_layout.js wraps titles and stacks crowded panels."""

    def __init__(self, rows: int, columns: int, row_gap: float = 0.14, column_gap: float = 0.05) -> None:
        self.rows, self.columns, self.row_gap, self.column_gap = rows, columns, row_gap, column_gap
        self.traces: list[dict[str, Any]] = []
        self.in_legend: set[str] = set()
        self.layout: dict[str, Any] = {"annotations": [], "margin": {"t": 28}}
        self.whole_names: dict[str, list[str]] = {}
        self.count = 0

    def add(self, title: str, traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any]) -> None:
        """Fills the next panel, row by row. A trace name is listed in the legend once.

        An axis whose `ticktext` is shortened for the page may give the `whole_names` for a paper.
        """
        number, across, up = self._next(title)
        x, y = dict(x), dict(y)
        for name, axis in ((f"xaxis{number}", x), (f"yaxis{number}", y)):
            if names := axis.pop("whole_names", None):
                self.whole_names[name] = [plain(name) for name in names]
        y = y | {"scaleanchor": f"x{number}"} if y.get("scaleanchor") else y
        self.layout[f"xaxis{number}"] = x | {"domain": across, "anchor": f"y{number}"}
        self.layout[f"yaxis{number}"] = y | {"domain": up, "anchor": f"x{number}"}
        self._place(traces, {"xaxis": f"x{number}", "yaxis": f"y{number}"})

    def add_scene(self, title: str, traces: list[dict[str, Any]], *axes: dict[str, Any]) -> None:
        """Fills the next panel with a 3D scene, given its x, y and z axes."""
        number, across, up = self._next(title)
        style = {
            "title": {"text": ""},
            "showbackground": True,
            "backgroundcolor": translucent(NEUTRAL, 0.06),
            "showgrid": False,
            "zeroline": False,
            "showspikes": False,
        }
        scene = {f"{letter}axis": axis | style for letter, axis in zip("xyz", axes, strict=True)}
        camera = {"eye": {"x": 0.6, "y": 0.45, "z": 1.25}, "up": {"x": 0, "y": 1, "z": 0}}
        self.layout[f"scene{number}"] = scene | {
            "domain": {"x": across, "y": up},
            "aspectmode": "cube",
            "camera": camera,
            "dragmode": "orbit",
        }
        self._place(traces, {"scene": f"scene{number}"})

    def _next(self, title: str) -> tuple[str, list[float], list[float]]:
        index = self.count
        self.count += 1
        row, column = divmod(index, self.columns)
        across = _span(column, self.columns, self.column_gap)
        up = _span(self.rows - 1 - row, self.rows, self.row_gap)
        place = {"x": across[0], "y": up[1], "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        self.layout["annotations"].append(
            {"text": title, "showarrow": False, "align": "left", "font": {"size": 15}, **place}
        )
        return str(index + 1) if index else "", across, up

    def _place(self, traces: list[dict[str, Any]], panel: dict[str, str]) -> None:
        for trace in traces:
            show = trace.get("showlegend", True) and trace["name"] not in self.in_legend
            if show:
                self.in_legend.add(trace["name"])
            self.traces.append(trace | panel | {"legendgroup": trace["name"], "showlegend": show})

    def figure(self, headings: Sequence[str] = (), **layout: Any) -> go.Figure:
        """Returns the finished figure. `headings` stand to the left of the rows, on their side."""
        layout = {"showlegend": True} | self.layout | layout
        beside = {"name": "heading", "x": 0, "xref": "paper", "xanchor": "right", "yref": "paper", "yanchor": "middle"}
        beside |= {"textangle": -90}
        for row, text in enumerate(headings):
            middle = sum(_span(self.rows - 1 - row, self.rows, self.row_gap)) / 2
            heading = beside | {"text": text, "y": middle, "showarrow": False, "font": {"size": 15}}
            layout["annotations"] = [*layout["annotations"], heading]
            layout["margin"] = layout["margin"] | {"l": 44}
        grid: dict[str, Any] = {"count": self.count, "columns": self.columns, "headings": list(headings)}
        grid["gaps"] = {"row": self.row_gap, "column": self.column_gap}
        grid["wholeNames"] = self.whole_names
        return figure(self.traces, **layout | {"meta": layout.get("meta", {}) | {"panels": grid}})


def titled(title: str, traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> go.Figure:
    """Returns a figure with a single titled panel."""
    panels = Panels(1, 1)
    panels.add(title, traces, x, y)
    return panels.figure(**layout)


def _span(index: int, count: int, gap: float) -> list[float]:
    size = (1 - gap * (count - 1)) / count
    return [index * (size + gap), min(index * (size + gap) + size, 1)]
