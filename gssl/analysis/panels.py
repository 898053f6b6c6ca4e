"""Diagnostics as plain data. A method names what it wants shown, and one generic figure draws it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from gssl.settings import Record

Number = float | None
Kind = Literal["curve", "bars", "histogram", "circle", "points", "segments", "heatmap", "table"]


class Series(Record):
    x: list[Number] = Field(default_factory=list)  # empty where the panel's categories serve
    y: list[Number]


class Panel(Record):
    kind: Kind
    title: str
    note: str = ""  # how to read it
    x_title: str = ""
    y_title: str = ""
    categories: list[str] = Field(default_factory=list)
    series: dict[str, Series]
    marks: dict[str, float] = Field(default_factory=dict)  # named vertical lines


def _numbers(values: Any) -> list[Number]:
    """From arrays, tensors or lists; NaN becomes a gap."""
    array = np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=float).ravel()
    return np.where(np.isfinite(array), array.round(5), np.array(None)).tolist()


def curve(title: str, values: Mapping[str, Any], note: str = "", y_title: str = "") -> Panel:
    """This frame's values; the recorder joins the frames into lines."""
    series = {name: Series(y=_numbers(value)) for name, value in values.items()}
    return Panel(kind="curve", title=title, note=note, x_title="Epoch", y_title=y_title, series=series)


def by_category(
    kind: Kind, title: str, categories: Sequence[object], rows: Mapping[str, Any], note: str = "", **axes: Any
) -> Panel:
    """Bars, a heatmap or a table: each named row has one value per category."""
    series = {name: Series(y=_numbers(values)) for name, values in rows.items()}
    return Panel(kind=kind, title=title, note=note, categories=list(map(str, categories)), series=series, **axes)


def scatter(kind: Kind, title: str, groups: Mapping[str, Any], note: str = "", **axes: Any) -> Panel:
    """Each group is (x, y): points, a line, or segments separated by NaN."""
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
    """On fixed bins, each group as shares of its own total. Values outside `span` count in the end bins."""
    edges, shares = np.linspace(*span, 31), {}
    for name, values in groups.items():
        if len(values):
            counts = np.histogram(np.clip(np.array(values.tolist(), dtype=float), *span), edges)[0]
            shares[name] = (edges[1:] + edges[:-1]) / 2, counts / len(values)
    return scatter(kind, title, shares, note, **{"y_title": "Share"} | axes)


def until(panel: Panel, epoch: float) -> Panel:
    """A curve's lines up to and including `epoch`. Other kinds stand alone."""
    if panel.kind != "curve":
        return panel
    counts = {name: sum(x is not None and x <= epoch for x in line.x) for name, line in panel.series.items()}
    lines = {name: Series(x=line.x[: counts[name]], y=line.y[: counts[name]]) for name, line in panel.series.items()}
    return panel.model_copy(update={"series": lines})


def extended(panel: Panel, earlier: Sequence[Panel], epoch: int) -> Panel:
    """A curve's lines before `epoch`, with this frame's values added. Other kinds stand alone."""
    if panel.kind != "curve":
        return panel
    lines = next((dict(until(other, epoch - 1).series) for other in earlier if other.title == panel.title), {})
    for name, point in panel.series.items():
        line = lines.get(name, Series(y=[]))
        lines[name] = Series(x=[*line.x, epoch], y=[*line.y, *point.y])
    return panel.model_copy(update={"series": lines})


def same_class_share(labels: np.ndarray, pairs: Any) -> float:
    """Among the (2, count) pairs whose ends both have a label; NaN if none has."""
    first, second = labels[np.asarray(pairs.cpu() if hasattr(pairs, "cpu") else pairs)]
    known = (first >= 0) & (second >= 0)
    return float(np.mean(first[known] == second[known])) if known.any() else float("nan")
