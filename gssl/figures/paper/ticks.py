"""Chooses an axis's ticks, and wraps, turns or thins their labels so that none overlap. Lengths are in points."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis

from gssl.figures.paper.panel import Panel
from gssl.figures.paper.text import LINE_HEIGHT, unmarked, width_of, wrapped

GAP = 3  # between two labels
LONGEST_NAME = 32  # letters
_LEVEL = {"rotation": 0, "ha": "center", "va": "top", "rotation_mode": "default"}


def set_ticks(axis: Axis, letter: str, panel: Panel, length: float) -> None:
    """Gives an axis of this length as many of its ticks as fit."""
    first, last = axis.get_view_interval()
    values, labels = _candidates(axis, letter, panel, length)
    start, end, *scaled = axis.get_transform().transform(np.array([first, last, *values], float))
    places = (np.array(scaled) - start) / (end - start) * length
    inside = np.flatnonzero((places > -0.01) & (places < length + 0.01))
    places, labels = places[inside], [labels[index] for index in inside]
    room = np.abs(np.diff(places)).min(initial=length)

    style: dict[str, Any] = {}
    if letter == "y":
        labels = list(map(_shortened, labels))
        labels = [wrapped(label, 85, separators=(" ",)) if room > 2 * LINE_HEIGHT else label for label in labels]
        extents = [LINE_HEIGHT * (1 + label.count("\n")) - GAP - 1 for label in labels]
    else:
        are_names = "x" in panel.categories or ("ticktext" in panel.axes["x"] and not panel.has("scatter"))
        labels, extents, style = _across(labels, room, are_names)
    kept = _clear_of_each_other(places, extents)
    axis.set_ticks([values[inside[index]] for index in kept], [labels[index] for index in kept], **style)
    axis.set_view_interval(first, last, ignore=True)


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME // 2 - 1]}…{name[-LONGEST_NAME // 2 :]}"


def _candidates(axis: Axis, letter: str, panel: Panel, length: float) -> tuple[list[float], list[str]]:
    spec = panel.axes[letter]
    if "ticktext" in spec:
        return [panel.position(letter, value) for value in spec["tickvals"]], list(map(unmarked, spec["ticktext"]))
    if letter in panel.categories:
        return list(range(len(panel.categories[letter]))), list(map(unmarked, panel.categories[letter]))

    low, high = sorted(axis.get_view_interval())
    is_log = spec.get("type") == "log"
    if "tickvals" in spec:
        values = spec["tickvals"]
    elif is_log and high / low > 5:
        values = ticker.LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,), numticks=99).tick_values(low, high)
    else:
        most = int(np.clip(length / (28 if letter == "x" else 14), 2, 8))
        data = np.concatenate([[], *(np.array(trace.get(letter, ()), float) for trace in panel.traces)])
        are_counts = not (np.nan_to_num(data) % 1).any() and high > 2  # such as epochs
        locator = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=are_counts, min_n_ticks=3)
        values = locator.tick_values(low, high)
    scale, sign = (100, "%") if spec.get("tickformat", "").endswith("%") else (1, "")
    labels = [f"{round(scale * value, 12):z,.7g}" for value in values]
    if not is_log and not any("e" in label for label in labels):
        decimals = max((len(label.partition(".")[2]) for label in labels), default=0)
        labels = [f"{scale * value:z,.{decimals}f}" for value in values]
    return list(values), [label.replace("-", "−") + sign for label in labels]


def _across(labels: list[str], room: float, are_names: bool) -> tuple[list[str], list[float], dict[str, Any]]:
    """Returns an x axis's labels, the width that each takes, and their style. Names that do not fit are turned."""
    spaced = (re.sub(r"([:,])(?=\w+=)", r"\1 ", label) for label in labels)  # a graph's options
    level = [wrapped(label, room - GAP, separators=(" ",)) for label in spaced]
    if not are_names or all(width_of(label) <= room - GAP and label.count("\n") < 5 for label in level):
        return level, list(map(width_of, level)), _LEVEL
    angle = 40 if room * np.sin(np.radians(40)) > LINE_HEIGHT else 90
    style = {"rotation": angle, "ha": "right", "va": "center" if angle == 90 else "top", "rotation_mode": "anchor"}
    return list(map(_shortened, labels)), [LINE_HEIGHT - GAP - 1] * len(labels), style


def _clear_of_each_other(places: np.ndarray, extents: Sequence[float]) -> range:
    """Returns every label, or every second, and so on: the densest choice in which none touches the next."""
    for stride in range(1, len(places)):
        kept = range(0, len(places), stride)
        if all(abs(places[a] - places[b]) >= (extents[a] + extents[b]) / 2 + GAP for a, b in itertools.pairwise(kept)):
            return kept
    return range(min(len(places), 1))
