"""A sweep's scores as curves, bars or a verdict."""

from collections.abc import Callable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.figures.theme import ACCENT, NEUTRAL, RAW, SERIES_COLOURS, Panels, plain, series_colours, titled, translucent
from gssl.settings import Value, show
from gssl.sweeps.cells import assignments
from gssl.sweeps.summary import Pooled
from gssl.sweeps.verdict import TRAINED, UNTRAINED, WITHOUT_GRAPH, Candidate

_STRUCTURES = {"structure=0": "Uniform heterophily", "structure=1": "Structured heterophily"}
PANELS_ACROSS = 3


def swept(results: list[Pooled]) -> str | None:
    """What goes along the x axis: the first of the dial's options, or else of the settings, that varies."""
    for grid in ("dial", "grid"):
        points = [getattr(result.cell, grid) for result in results]
        for name in sorted(
            dict.fromkeys(name for point in points for name in point), key=lambda name: name != "homophily"
        ):
            if len({point[name] for point in points if name in point}) > 1:
                return name
    return None


def _along(result: Pooled, axis: str | None) -> Value | None:
    """None for a method that lacks the setting, and so scores the same all along."""
    return (result.cell.dial | result.cell.grid).get(axis) if axis else result.cell.graph


def _others(point: dict[str, Value], axis: str | None) -> list[str]:
    return assignments({name: value for name, value in point.items() if name != axis})


def _split_by(results: list[Pooled], key: Callable[[Pooled], str]) -> dict[str, list[Pooled]]:
    return {name: [result for result in results if key(result) == name] for name in dict.fromkeys(map(key, results))}


def arranged(results: list[Pooled]) -> tuple[str | None, dict[str, dict[str, list[Pooled]]]]:
    """The axis, and the results by panel and then by series."""
    axis, families = swept(results), len({result.cell.family for result in results}) > 1

    def panel(result: Pooled) -> str:
        options = [_STRUCTURES.get(option, option) for option in _others(result.cell.dial, axis)]
        return ", ".join([result.cell.family] * (families or not options) + options) if axis else "Test scores"

    def series(result: Pooled) -> str:
        protocols = len({other.cell.protocol for other in results}) > 1
        details = _others(result.cell.grid, axis) + [result.cell.protocol] * (protocols and bool(result.cell.protocol))
        details += ["labels"] * bool(result.spec and result.spec.task.split)
        return result.cell.title + f" ({', '.join(details)})" * bool(details)

    return axis, {name: _split_by(members, series) for name, members in _split_by(results, panel).items()}


def _series(
    name: str, members: list[Pooled], axis: str | None, every: list[Value], colour: str
) -> list[dict[str, Any]]:
    points = [
        (x, result, score)
        for result in members
        if (score := result.score())
        for x in every
        if _along(result, axis) in (x, None)
    ]
    points.sort(key=lambda point: every.index(point[0]))
    means, spreads = (np.array([getattr(score, part) for *_, score in points]) for part in ("mean", "spread"))
    common = {
        "name": plain(name),
        "y": means.tolist(),
        "customdata": [result.spec and result.spec.run_id for _, result, _ in points],
        "hovertemplate": "%{fullData.name} at %{x}<br>%{y:.1%} ± %{error_y.array:.1%}<extra></extra>",
        "error_y": {"array": spreads.tolist(), "color": NEUTRAL, "thickness": 1.5},
    }
    if not _numeric(every):
        return [
            common
            | {
                "type": "bar",
                "x": [plain(x if isinstance(x, str) else show(x)) for x, *_ in points],
                "marker": {"color": colour},
            }
        ]
    xs, line = [x for x, *_ in points], {"color": colour, "width": 2.5, "dash": "dash" if name == RAW else "solid"}
    band: dict[str, Any] = {
        "type": "scatter",
        "mode": "lines",
        "name": plain(name),
        "x": xs + xs[::-1],
        "y": [*(means + spreads), *(means - spreads)[::-1]],
    }
    band |= {
        "fill": "toself",
        "fillcolor": translucent(colour, 0.16),
        "line": {"width": 0},
        "hoverinfo": "skip",
        "showlegend": False,
        "meta": "band",
    }
    hidden = {"error_y": {"array": spreads.tolist(), "thickness": 0, "width": 0}}
    return [
        band,
        common | hidden | {"type": "scatter", "mode": "lines+markers", "x": xs, "line": line, "marker": {"size": 9}},
    ]


def _numeric(values: list[Value]) -> bool:
    return not any(isinstance(value, bool | str) for value in values)


def sweep_figure(results: list[Pooled]) -> go.Figure:
    """Lines with bands along a number, and otherwise bars. A click reports the run of the first seed."""
    axis, layout = arranged(results)
    every = list(dict.fromkeys(at for result in results if (at := _along(result, axis)) is not None))
    names = list(dict.fromkeys(name for series in layout.values() for name in series))
    colours, scores = (
        dict(zip(names, series_colours(names), strict=True)),
        [score for result in results if (score := result.score())],
    )
    x: dict[str, Any] = {"title": {"text": (axis or "").replace("_", " ").capitalize()}, "type": "category"}
    low = 0.0
    if _numeric(every):
        every.sort()
        first, last = float(every[0]), float(every[-1])
        wide = first > 0 and last >= 30 * first
        ends = np.log10([first, last]) if wide else np.array([first, last])
        x |= {
            "type": "log" if wide else "linear",
            "tickvals": every,
            "range": (ends + np.array([-0.04, 0.04]) * np.ptp(ends)).tolist(),
        }
        low = max(np.floor(10 * min((score.mean - score.spread for score in scores), default=0) - 0.2) / 10, 0)
    high = (
        1.02
        if axis == "homophily" or not scores
        else min(max(score.mean + score.spread for score in scores) + 0.05, 1.02)
    )
    across = min(len(layout), PANELS_ACROSS)
    panels, metric = (
        Panels(-(-len(layout) // across), across, row_gap=0.2, column_gap=0.04),
        " or ".join(dict.fromkeys(filter(None, (result.metric[1] for result in results)))),
    )
    for index, (title, series) in enumerate(layout.items()):
        traces = [
            trace for name, members in series.items() for trace in _series(name, members, axis, every, colours[name])
        ]
        y = {"range": [low, high], "tickformat": ".0%", "title": {"text": f"Test {metric}" * (index % across == 0)}}
        panels.add(f"<b>{plain(title)}</b>", traces, x, y)
    return panels.figure()


def sweep_sentence(results: list[Pooled]) -> str:
    """Who leads at the two ends of the axis, in the first panel."""
    axis, layout = arranged(results)
    title, series = next(iter(layout.items()))
    points = [
        (x, score.mean, name)
        for name, members in series.items()
        for result in members
        if (score := result.score()) and (x := _along(result, axis)) is not None and name != RAW
    ]
    if not axis or not points:
        return ""
    raw = next((score.mean for result in series.get(RAW, []) if (score := result.score())), None)
    line = "" if raw is None else f" Raw features score {raw:.0%}."
    if axis != "homophily":
        (x, best, name), worst = max(points, key=lambda point: point[1]), min(mean for _, mean, _ in points)
        return (
            f"On {title}, test scores run from {worst:.1%} to {best:.1%}, "
            f"the highest being {name} at {axis} = {show(x)}.{line}"
        )
    leaders = []
    for end in dict.fromkeys([min(points)[0], max(points)[0]]):
        _, mean, name = max(point for point in points if point[0] == end)
        leaders.append(f"{name} leads at homophily {show(end)} ({mean:.0%})")
    return f"{title}: {' and '.join(leaders)}.{line}"


def verdict_figure(found: list[Candidate], picked: list[Candidate], metric: str) -> go.Figure:
    traces = []
    for group, colour in ((WITHOUT_GRAPH, NEUTRAL), (UNTRAINED, SERIES_COLOURS[2]), (TRAINED, ACCENT)):
        members = [one for one in found if one.group == group]
        traces.append({
            "type": "bar",
            "orientation": "h",
            "name": group,
            "x": [one.score.mean for one in members],
            "y": [found.index(one) for one in members],
            "error_x": {"array": [one.score.spread for one in members], "color": NEUTRAL, "thickness": 1.5},
            "marker": {"color": translucent(colour, 0.55)},
            "text": [f"{one.score.mean:.1%}" + " · picked on validation" * (one in picked) for one in members],
            "insidetextanchor": "start",
            "customdata": [one.run_id for one in members],
            "hovertext": [f"validation {one.validation:.1%}" for one in members],
            "hovertemplate": "test %{x:.1%}, %{hovertext}<extra></extra>",
        })  # fmt: skip
    x = {"range": [0, 1.02], "tickformat": ".0%", "title": {"text": f"Test {metric}"}}
    y = {"tickvals": list(range(len(found))), "ticktext": [plain(one.title) for one in found], "showgrid": False}
    return titled("<b>The candidates</b>", traces, x, y | {"range": [max(len(found), 5) - 0.5, -0.5]})
