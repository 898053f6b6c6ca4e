"""The view `signals` measures HeteGCD's class signals. Unlike the mixer's, they read every true label."""

import math
from typing import ClassVar

import plotly.graph_objects as go

from gssl.data.stored import GraphRef
from gssl.figures import marks
from gssl.figures.comparisons import Comparison, compare, percent
from gssl.figures.theme import ACCENT, NEUTRAL, Panels, csv_columns, guide, translucent
from gssl.figures.words import listed
from gssl.jobs.job import Job, Watcher
from gssl.settings import Record


class ClassSignalScores(Record):
    scores: dict[str, list[float | None]]  # each signal's balanced accuracy and geometry excess, where defined
    classes: int  # those that the accuracies are over: the 50 largest at most, and none of a single node


class MeasureSignals(Job[ClassSignalScores]):
    """Measures the class signals of a graph with at least two classes."""

    activity: ClassVar[str] = "Measuring the class signals"
    graph: GraphRef

    def compute(self, report: Watcher) -> ClassSignalScores:
        from gssl.analysis.class_signals import ClassSignals

        observed = ClassSignals(self.graph.open())
        measured = observed.signals().items()
        scores = {name: [None if math.isnan(score) else score for score in pair] for name, pair in measured}
        return ClassSignalScores(scores=scores, classes=observed.classes)


def signal_bars(signals: ClassSignalScores) -> go.Figure:
    """Draws two bar charts with a row for each signal: its balanced accuracy, and its geometry excess."""
    panels = Panels(1, 2, column_gap=0.14)
    names = list(signals.scores)
    y = {"type": "category", "categoryarray": names, "range": [len(names) - 0.5, -0.5], "fixedrange": True}

    def add(column: int, title: str, unit: str, number_format: str, colour: str, x: marks.Trace) -> None:
        bars = {
            "type": "bar",
            "orientation": "h",
            "name": title,
            "showlegend": False,
            "x": [scores[column] for scores in signals.scores.values()],
            "y": names,
            "marker": {"color": colour},
            "texttemplate": f"%{{x:{number_format}}}",
            "hoverinfo": "skip",
            "cliponaxis": False,
            **csv_columns({"Signal": "y", unit: "x"}),
        }
        panels.add(f"<b>{title}</b>", [bars], {"title": {"text": unit}} | x, y | {"showticklabels": column == 0})

    percent_axis = {"range": [0, 1], "tickformat": ".0%"}
    add(0, "Classes told apart", "Balanced accuracy", ".0%", translucent(ACCENT, 0.6), percent_axis)
    add(1, "Geometry excess", "Spread ratio above shuffled", ".2f", translucent(NEUTRAL, 0.5), {"nticks": 4})
    return panels.figure(shapes=[guide("x", 1 / signals.classes, "chance")])


def signals_sentence(signals: ClassSignalScores) -> str:
    """Names every signal that is level with the strongest, and none if that is no better than guessing."""
    accuracies = {name: accuracy for name, (accuracy, _) in signals.scores.items() if accuracy is not None}
    if not accuracies:
        return "No signal can be measured: it takes two classes with at least two nodes each."
    best = max(accuracies.values())
    chance = 1 / signals.classes
    numbers = f"{percent(best)} where chance is {percent(chance)}."
    if compare(best, chance) != Comparison.ABOVE:
        return f"No signal clearly beats guessing: the highest accuracy is {numbers}"
    first, *level = (
        f"“{name}”"
        for name in sorted(accuracies, key=lambda name: -accuracies[name])
        if compare(accuracies[name], best) == Comparison.TIED
    )
    if level:
        return f"The strongest signals are about level: {listed([first, *level])}, at up to {numbers}"
    return f"The strongest signal is {first}, at {numbers}"
