"""Readies a figure for a notebook, which has neither the page's theme nor its scripts."""

import re
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from gssl.figures import paper
from gssl.figures.labels import Box, free_sides
from gssl.figures.theme import INK
from gssl.runs import export

LETTER_WIDTH = 7.2  # pixels, on average
MARGIN = {"l": 16, "r": 24, "t": 16, "b": 16}


class Figure(go.Figure):
    """A Plotly figure that can also save itself for a paper."""

    def show(self, *arguments: Any, **options: Any) -> None:
        """Shows the figure without Plotly's button that sends it to a cloud service."""
        super().show(*arguments, **{"config": {"showSendToCloud": False, "displaylogo": False}} | options)

    def _ipython_display_(self) -> None:
        self.show()

    def save(
        self, path: str | Path, columns: int = 1, *, width: float | None = None, height: float | None = None
    ) -> None:
        """Writes a vector `.pdf` or `.svg` that is one or two `columns` wide. `width` and `height` are in inches."""
        path = Path(path)
        export.check_destination(path, [f".{kind}" for kind in paper.KINDS])
        size = paper.column_width(columns) if width is None else width
        content = paper.render(to_json_plotly(self.to_dict()), path.suffix[1:].lower(), size, height)
        export.write_file(path, lambda file: file.write(content))


def standalone(figure: go.Figure, height: int = 420) -> Figure:
    """Returns a copy with dark text on white and a size of its own. `height` is in pixels, for one row of panels."""
    drawn = paper.decoded(to_json_plotly(figure.to_dict()))
    layout = drawn["layout"]
    panels = layout.get("meta", {}).get("panels", {"count": 0, "columns": 1})
    rows = max(-(-panels["count"] // panels["columns"]), 1)
    width = 680 if panels["columns"] == 1 else 940
    layout |= {"width": width, "height": round(height * (1 + 0.4 * (rows - 1)))}
    layout |= {"paper_bgcolor": "white", "font": {"color": INK, "family": "Arial, sans-serif", "size": 13}}
    own = layout.get("margin", {})
    layout["margin"] = {side: own.get(side, 0) + room for side, room in MARGIN.items()}

    for title in layout.get("annotations", [])[: panels["count"]]:
        title["text"] = _wrapped(title["text"], int(0.85 * width / panels["columns"] / LETTER_WIDTH))
        layout["margin"]["t"] = max(layout["margin"]["t"], 40 + 20 * title["text"].count("<br>"))
    for trace in drawn["data"]:
        if trace.get("type") == "bar":  # as on a page: upright labels that may run on past a short bar
            trace |= {"textangle": 0, "textfont": {"color": INK} | trace.get("textfont", {})}
            if trace.get("insidetextanchor") == "start":
                trace |= {"textposition": "inside", "constraintext": "none"}
        if layout.get("meta", {}).get("placeLabels"):
            _place_labels(trace, layout)
    return Figure(drawn)


def _wrapped(title: str, letters: int) -> str:
    """Breaks a title at its middle dots outside any markup, where a line would get too long."""
    lines: list[str] = []
    for part in re.split(" · (?![^<]*</)", title):
        if lines and len(re.sub(".*<br>|<[^>]*>", "", f"{lines[-1]} · {part}")) <= letters:
            lines[-1] += f" · {part}"
        else:
            lines += [part] if "<" in part else textwrap.wrap(part, letters, break_long_words=False)
    return "<br>".join(lines)


def _place_labels(trace: dict[str, Any], layout: dict[str, Any]) -> None:
    size = np.array([layout["width"] - 100, layout["height"] - 80])
    low, high = np.array([layout["xaxis"]["range"], layout["yaxis"]["range"]]).T

    def pixels(x: Any, y: Any) -> np.ndarray:
        return (np.column_stack([x, y]) - low) / (high - low) * size

    def width(text: str) -> float:
        return LETTER_WIDTH * len(re.sub("<[^>]*>", "", text))

    corners = [(pixels(note["x"], note["y"])[0], 1.15 * width(note["text"])) for note in layout["annotations"]]
    taken = [Box(x, y - 20, x + length, y) for (x, y), length in corners]
    sizes = [(width(text), 14.0) for text in trace["text"]]
    needed = [text.startswith("<b>") for text in trace["text"]]
    radii = np.array(trace["marker"]["size"]) / 2 + 3
    sides = free_sides(pixels(trace["x"], trace["y"]), radii, sizes, needed, taken, Box(0, 0, *size))
    trace["text"] = [text if side else "" for text, side in zip(trace["text"], sides, strict=True)]
    trace["textposition"] = [side or "top center" for side in sides]
