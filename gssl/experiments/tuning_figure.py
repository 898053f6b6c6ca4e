"""Draws a search: its trials in order, which settings mattered, and the validation score along one setting."""

from typing import Any

import plotly.graph_objects as go

from gssl.experiments.search import Search, Study
from gssl.experiments.space import Range
from gssl.experiments.trial import leaders
from gssl.figures.theme import ACCENT, DIFFERENT, NEUTRAL, Panels, csv_columns, plain, translucent
from gssl.settings import Value, show

_MARKERS: dict[str, dict[str, Any]] = {
    "complete": {"color": ACCENT, "size": 9, "opacity": 0.8},
    "stopped early (last estimate)": {"color": NEUTRAL, "size": 8, "symbol": "circle-open"},
    "best": {"color": DIFFERENT, "size": 16, "symbol": "star"},
}


def _points(study: Study, xs: list[Value], x_title: str) -> list[dict[str, Any]]:
    """Returns a marker for each trial that has a score, at the x of the same position in `xs`."""
    trials, traces = study.trials, []
    complete, pruned = (
        {index: trial.score for index, trial in enumerate(trials) if trial.state == state}
        for state in ("complete", "pruned")
    )
    best = {index: trials[index].score for index in found.positions} if (found := study.best) else {}
    for (name, marker), scores in zip(_MARKERS.items(), (complete, pruned, best), strict=True):
        settings = ([f"{key} = {show(value)}" for key, value in trials[index].settings.items()] for index in scores)
        trace = {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [xs[index] for index in scores],
            "y": list(scores.values()),
            "marker": marker,
            "hovertext": ["<br>".join(map(plain, lines)) for lines in settings],
            "hovertemplate": "<b>%{y:.1%}</b><br>%{hovertext}<extra></extra>",
        }
        traces += [trace | csv_columns({x_title: "x", "Validation": "y"})] if scores else []
    return traces


def _best_so_far(study: Study) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": "best mean so far",
        "x": list(range(1, len(study.trials) + 1)),
        "y": [best.validation if best else None for best in leaders(study.trials)],
        "line": {"color": DIFFERENT, "width": 2, "shape": "hv"},
        "hoverinfo": "skip",
    } | csv_columns({})


def _importance_bars(study: Study) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "name": "importance",
        "showlegend": False,
        "x": list(study.importances.values()),
        "y": list(range(len(study.importances))),
        "text": [f"{plain(name)} {share:.0%}" for name, share in study.importances.items()],
        "insidetextanchor": "start",
        "constraintext": "none",
        "marker": {"color": translucent(ACCENT, 0.5)},
        "hoverinfo": "skip",
    } | csv_columns({"Setting": list(study.importances), "Importance": "x"})


def _log_ticks(values: Range) -> list[float]:
    """Returns the ends of a range and their geometric mean, which a narrow panel has room for."""
    return [values.low, float(f"{(values.low * values.high) ** 0.5:.2g}"), values.high]


def _setting_axis(search: Search, study: Study, name: str) -> tuple[list[Value], dict[str, Any]]:
    """Returns each trial's value of a setting as it is drawn, and the axis for them."""
    values, drawn = search.space[name], [trial.settings[name] for trial in study.trials]
    axis: dict[str, Any] = {"title": {"text": plain(name)}}
    if isinstance(values, Range):
        return drawn, axis | ({"type": "log", "tickvals": _log_ticks(values), "tickformat": "~g"} if values.log else {})
    ticks = {"tickvals": list(range(len(values))), "ticktext": [plain(show(value)) for value in values]}
    return [values.index(value) for value in drawn], axis | ticks | {"range": [-0.5, len(values) - 0.5]}


def search_figure(search: Search, study: Study, setting: str | None = None) -> go.Figure:
    """Draws the trials so far. The second panel follows `setting`, by default the one that mattered most."""
    setting = setting or next(iter(study.importances or search.space))
    with_bars = len(study.importances) > 1
    panels = Panels(1, 3 if with_bars else 2, column_gap=0.07)
    y: dict[str, Any] = {"title": {"text": f"Validation {search.spec.validation_metric}"}, "tickformat": ".1~%"}
    if len({trial.score for trial in study.trials if trial.state in ("complete", "pruned")}) < 2:
        y["range"] = [0, 1.05]  # around a single value, Plotly's own range would pass 100%
    numbers: list[Value] = list(range(1, len(study.trials) + 1))
    x: dict[str, Any] = {"title": {"text": "Trial"}} | ({"dtick": 1} if len(numbers) < 8 else {})
    panels.add("<b>Trials</b>", [_best_so_far(study), *_points(study, numbers, "Trial")], x, y)
    if with_bars:
        share = {"title": {"text": "Importance"}, "tickformat": ".0%"}
        rows = {"visible": False, "range": [max(len(study.importances), 6) - 0.5, -0.5]}
        panels.add("<b>Which settings mattered</b>", [_importance_bars(study)], share, rows)
    xs, x = _setting_axis(search, study, setting)
    along = _points(study, xs, setting)
    if "ticktext" in x:  # the CSV names the values, where the chart has their positions
        along = [
            one | csv_columns({setting: [x["ticktext"][at] for at in one["x"]], "Validation": "y"}) for one in along
        ]
    panels.add(f"<b>Along {plain(setting)}</b>", along, x, y)
    return panels.figure()
