"""A panel is one diagnostic chart as plain data. A method says what to show, and one generic figure draws it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from gssl.settings import Record

Number = float | None
Kind = Literal["curve", "lines", "bars", "histogram", "circle", "points", "segments", "heatmap", "table"]


class Series(Record):
    x: list[Number] = Field(default_factory=list)  # empty where the panel's categories serve
    y: list[Number]


class Panel(Record):
    """Describes one chart. Make it with `curve`, `by_category`, `scatter` or `histogram`."""

    kind: Kind
    title: str
    note: str = ""  # how to read it
    x_title: str = ""
    y_title: str = ""
    categories: list[str] = Field(default_factory=list)
    series: dict[str, Series]
    marks: dict[str, float] = Field(default_factory=dict)  # named vertical lines


def _numbers(values: Any) -> list[Number]:
    """Converts an array, tensor or list to a flat list for JSON, in which NaN becomes None."""
    array = np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=float).ravel()
    return np.where(np.isfinite(array), array.round(5), np.array(None)).tolist()


def curve(title: str, values: Mapping[str, Any], note: str = "", y_title: str = "") -> Panel:
    """Makes a panel with one number for each named line. The recorder joins the snapshots' numbers into curves."""
    series = {name: Series(y=_numbers(value)) for name, value in values.items()}
    return Panel(kind="curve", title=title, note=note, x_title="Epoch", y_title=y_title, series=series)


def by_category(
    kind: Kind, title: str, categories: Sequence[object], rows: Mapping[str, Any], note: str = "", **axes: Any
) -> Panel:
    """Makes bars, a heatmap or a table, in which each named row has one value for each category."""
    series = {name: Series(y=_numbers(values)) for name, values in rows.items()}
    return Panel(kind=kind, title=title, note=note, categories=list(map(str, categories)), series=series, **axes)


def scatter(kind: Kind, title: str, groups: Mapping[str, Any], note: str = "", **axes: Any) -> Panel:
    """Makes a panel from named groups of (x, y) arrays. In the kind `segments`, NaN separates the segments."""
    series = {name: Series(x=_numbers(x), y=_numbers(y)) for name, (x, y) in groups.items()}
    return Panel(kind=kind, title=title, note=note, series=series, **axes)


def histogram(
    title: str,
    groups: Mapping[str, Any],
    span: tuple[float, float],
    note: str = "",
    kind: Kind = "histogram",
    **axes: Any,
) -> Panel:
    """Makes a histogram of each named group of values, as shares of that group.

    Its 30 bins cover `span`, and values outside it count in the end bins.
    """
    edges = np.linspace(*span, 31)
    centres = (edges[1:] + edges[:-1]) / 2
    shares = {}
    for name, values in groups.items():
        if len(values):
            clipped = np.clip(np.array(values.tolist(), dtype=float), *span)
            counts, _ = np.histogram(clipped, edges)
            shares[name] = centres, counts / len(values)
    return scatter(kind, title, shares, note, **{"y_title": "Share"} | axes)


def until(panel: Panel, epoch: float) -> Panel:
    """Cuts a curve panel's lines off after `epoch`. Any other kind of panel is returned as it is."""
    if panel.kind != "curve":
        return panel
    lines = {}
    for name, line in panel.series.items():
        count = sum(x is not None and x <= epoch for x in line.x)
        lines[name] = Series(x=line.x[:count], y=line.y[:count])
    return panel.model_copy(update={"series": lines})


def extended(panel: Panel, earlier: Sequence[Panel], epoch: int) -> Panel:
    """Appends a curve panel's values at `epoch` to the lines of the `earlier` panel with the same title.

    Points from `epoch` on are replaced. Any other kind of panel is returned as it is.
    """
    if panel.kind != "curve":
        return panel
    previous = next((other for other in earlier if other.title == panel.title), None)
    lines = dict(until(previous, epoch - 1).series) if previous else {}
    for name, point in panel.series.items():
        line = lines.get(name, Series(y=[]))
        lines[name] = Series(x=[*line.x, epoch], y=[*line.y, *point.y])
    return panel.model_copy(update={"series": lines})


def same_class_share(labels: np.ndarray, pairs: Any) -> float:
    """Returns the share of same-class pairs among the (2, count) `pairs` with two labelled ends, or NaN if none."""
    first, second = labels[np.asarray(pairs.cpu() if hasattr(pairs, "cpu") else pairs)]
    labelled = (first >= 0) & (second >= 0)
    return float(np.mean(first[labelled] == second[labelled])) if labelled.any() else float("nan")
