"""Arranges a figure's panels, legend and colour bar at a given width, and writes the file. Lengths are in points."""

import html
import io
import math
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from gssl.errors import GsslError
from gssl.figures.paper import axes, text, traces
from gssl.figures.paper.panel import Panel, Part, grid_of, panels_of
from gssl.figures.theme import INK

LAYOUT_PASSES = 3
STYLE = {
    **dict.fromkeys(("font.size", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"), text.SMALL),
    **dict.fromkeys(("axes.labelsize", "axes.titlesize"), text.LARGE),
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.5),
    **dict.fromkeys(("axes.labelpad", "xtick.major.pad", "ytick.major.pad"), 2.5),
    "axes.axisbelow": True,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.hinting": "no_hinting",  # or text would be measured at other widths than it is printed in
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "gssl",
}
_LEGEND = {"handlelength": 1.6, "handletextpad": 0.4, "columnspacing": 1.2, "labelspacing": 0.3, "borderpad": 0}


def render(drawn: Part, kind: str, width: float, height: float | None) -> bytes:
    """Returns the PDF or SVG of a decoded Plotly figure. `width` and `height` are in inches."""
    fonts = text.families({*"−…", *"".join(map(text.unmarked, _strings(drawn)))})
    with matplotlib.style.context(["default", STYLE | {"font.family": fonts}]):
        file = io.BytesIO()
        undated = {"CreationDate" if kind == "pdf" else "Date": None}  # so that equal figures give equal files
        arranged(drawn, width, height).savefig(file, format=kind, facecolor="white", metadata=undated)
        return text.with_fonts(file.getvalue().decode(), fonts).encode() if kind == "svg" else file.getvalue()


def _strings(value: Any) -> Iterator[str]:
    """Yields the texts within a figure, but for those that only a pointer or the CSV shows."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        unseen = {"hovertext", "hovertemplate", "customdata", "columns"}
        if value.get("mode") == "markers" or value.get("type") == "heatmap":
            unseen.add("text")
        yield from _strings([part for key, part in value.items() if key not in unseen])
    elif isinstance(value, list):
        for part in value:
            yield from _strings(part)


def arranged(drawn: Part, width: float, height: float | None) -> Figure:
    """Draws the figure, then fits its text to the panels and its height to both, until they have settled."""
    layout, panels = drawn["layout"], panels_of(drawn)
    columns = _columns(layout, panels, 72 * width)
    rows = math.ceil(len(panels) / columns)
    _relabel(layout, panels, columns)
    figure = Figure((width, 1.5 + 3 * rows), dpi=144)
    FigureCanvasAgg(figure)
    figure.set_layout_engine("constrained", w_pad=2 / 72, h_pad=2 / 72, wspace=0.02, hspace=0.03)

    scale = traces.colour_scale(layout)
    shrink = float(np.clip(np.sqrt(width / columns / 3.3), 0.6, 1))
    grid = figure.add_gridspec(rows, columns)
    all_axes, marks = [], []
    for index, panel in enumerate(panels):
        ax = figure.add_subplot(grid[index], polar=panel.has("barpolar"))
        drawn_marks = traces.draw_traces(ax, panel, layout, scale, shrink if panel.is_picture else 1)
        marks += [(panel.traces[number], mark) for number, mark in drawn_marks.items()]
        axes.draw_scales(ax, panel)
        axes.draw_guides(ax, panel)
        all_axes.append(ax)
    if scale and layout["coloraxis"].get("showscale", True):
        _colour_bar(figure, all_axes, scale, layout["coloraxis"], rows)
    # A page may leave the colours to the chart beside this one, but in a paper it stands alone.
    needs_legend = not any(panel.has("bar") for panel in panels) and len({trace.get("name") for trace, _ in marks}) > 1
    if layout.get("showlegend", True) or (needs_legend and not grid_of(layout).get("headings")):
        _legend(figure, marks, 72 * width)

    places_labels = layout.get("meta", {}).get("placeLabels")
    for label in all_axes[0].texts if places_labels else ():
        label.set_in_layout(False)
    for _ in range(LAYOUT_PASSES):
        for ax, panel in zip(all_axes, panels, strict=True):
            axes.fit_text(ax, panel)
        _lay_out(figure)
        across, up = axes.size_of(all_axes[0])
        wanted = 0.8 * min(across, 300) if places_labels else max(panel.height(across, rows > 1) for panel in panels)
        figure.set_figheight(height or round(figure.get_figheight() + rows * (wanted - up) / 72, 2))
        _lay_out(figure)
    if any(_has_crowded_numbers(panel, across) for panel in panels):  # a colour bar takes their place
        titles = layout["annotations"][: len(panels)]
        without = layout | {"annotations": titles, "coloraxis": layout["coloraxis"] | {"showscale": True}}
        return arranged(drawn | {"layout": without}, width, height)
    figure.set_layout_engine(None)
    for ax, panel in zip(all_axes, panels, strict=True):
        axes.drop_overflowing_labels(ax)
        if panel.axes["y"].get("scaleanchor"):
            axes.equalise(ax)
        if places_labels:
            axes.spread_labels(ax)
    return figure


def _has_crowded_numbers(panel: Panel, width: float) -> bool:
    widest = max((text.width_of(note["text"]) + 1 for note in panel.notes), default=0)
    return widest * panel.matrix_columns > width


def _lay_out(figure: Figure) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "constrained_layout not applied")
        try:
            figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        except UserWarning:
            raise GsslError("The labels leave no room for the chart at this size. Make it wider or higher.") from None


def _columns(layout: Part, panels: list[Panel], width: float) -> int:
    """Returns how many panels go in a row: as many as on the page, unless that would squeeze them."""
    usual = grid_of(layout).get("columns", 1)
    most = max(int(width // max(panel.least_width() for panel in panels)), 1)
    if usual == 1 and all(not panel.rows for panel in panels) and len(panels) == 2 and width > 400:
        return 2  # a stack would be long and flat across two columns
    return usual if usual <= most else math.ceil(usual / math.ceil(usual / most))


def _relabel(layout: Part, panels: list[Panel], columns: int) -> None:
    """Adapts titles and shared labels to the new rows. A lone panel's title is left to the paper's caption."""
    grid = grid_of(layout)
    usual, headings = grid.get("columns", 1), grid.get("headings", [])
    for index, panel in enumerate(panels):
        if headings:
            heading = text.unmarked(headings[index // usual]).replace("\n", " · ")
            panel.title = " · ".join(filter(None, [heading, panel.title]))
        if index % columns == 0:
            _take_labels(panel, panels[index - index % usual], "y")
        if columns > usual:
            _take_labels(panel, panels[-1], "x")
        if panel.has("heatmap") and index + columns < len(panels):  # the matrix below names the columns
            panel.axes["x"] |= {"title": None, "showticklabels": False}
    if len(panels) == 1:
        (panel,) = panels
        letter = "x" if panel.rows else "y"
        if panel.has_ticks(letter) and not (
            axes.title_of(panel.axes[letter]) or panel.is_picture or panel.has("heatmap")
        ):
            panel.axes[letter]["title"] = {"text": html.escape(panel.title.partition(" · ")[0])}
        panel.title = ""


def _take_labels(panel: Panel, other: Panel, letter: str) -> None:
    """Gives a panel the title and tick labels that, on the page, it shared with another."""
    if (letter in panel.categories) != (letter in other.categories) or bool(panel.rows) != bool(other.rows):
        return
    if not axes.title_of(panel.axes[letter]):
        panel.axes[letter]["title"] = other.axes[letter].get("title")
    panel.axes[letter]["showticklabels"] = panel.has_ticks(letter) or other.has_ticks(letter)


def _colour_bar(figure: Figure, beside: list[Axes], scale: ScalarMappable, axis: Part, rows: int) -> None:
    label = axes.title_of(axis.get("colorbar", {}))
    bar = figure.colorbar(
        scale, ax=beside, aspect=25, pad=0.02, shrink=1 / rows, label=text.wrapped(label, 120, text.LARGE)
    )
    bar.solids.set(rasterized=False, edgecolor="face")  # type: ignore[union-attr]
    bar.outline.set_visible(False)
    bar.ax.tick_params(length=2)


def _legend(figure: Figure, marks: list[tuple[Part, Artist]], width: float) -> None:
    """Lists the named traces below the panels, in as few rows as fit."""
    entries = {
        text.wrapped(text.unmarked(trace["name"]), width - 30): mark
        for trace, mark in sorted(marks, key=lambda pair: pair[0].get("legendrank", 1000))
        if trace.get("name") and trace.get("showlegend", True)
    }
    names = list(entries)
    for columns in range(len(names), 0, -1):
        if math.ceil(len(names) / columns) == math.ceil(len(names) / max(columns - 1, 1)) and columns > 1:
            continue  # fewer columns need no more rows
        order = [name for column in range(columns) for name in names[column::columns]]  # Matplotlib fills by column
        options: dict[str, Any] = _LEGEND | {"loc": "outside lower center", "ncols": columns, "frameon": False}
        legend = figure.legend([entries[name] for name in order], order, **options)
        if columns == 1 or legend.get_window_extent().width * 72 / figure.dpi <= width - 6:
            return
        legend.remove()
