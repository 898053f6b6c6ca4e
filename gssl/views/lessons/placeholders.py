"""Placeholders in braces put words and computed numbers into a step's text, so that it follows what is on view."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from string import Formatter
from typing import NamedTuple

import numpy as np

from gssl.analysis.homophily import MEASURES
from gssl.analysis.mixer.signals import SIGNALS, shares
from gssl.analysis.pairs import DIFFERENT_CLASS, RELATIONS, SAME_CLASS
from gssl.analysis.panels import Panel
from gssl.data import catalogue
from gssl.errors import choose
from gssl.figures.comparisons import compare, percent
from gssl.jobs.job import Getter
from gssl.library.imports import Library
from gssl.runs.graph_jobs import GraphStatistics, SampleGraph
from gssl.runs.loading import check_name
from gssl.runs.run import Run
from gssl.settings import Value
from gssl.views.lessons.class_signals import MeasureSignals
from gssl.views.lessons.jobs import StepPlan, graph_name, plan_step
from gssl.views.lessons.schema import Setup, Step, as_text
from gssl.views.lessons.slips import Slip, under
from gssl.views.mixer.jobs import DrawMix, LeaveOut
from gssl.views.mixer.weights import BASELINE, RUN_SIGNAL

_SIGNALS = {
    "feature signal": "features",
    "difference signal": "difference from neighbours",
    "1-hop signal": "1-hop class distribution",
    "2-hop signal": "2-hop class distribution",
    "fused signal": "both, fused",
}
_RANKINGS = {"neighbour": "adjacency", "simrank": "simrank", "pagerank": "pagerank", "feature": "features"}
_SHARE, _DECIMAL = ".1%", "z.2f"


class Number(NamedTuple):
    """A number that a text can name. It is computed only if a text does."""

    compute: Callable[[StepPlan], float | None]
    form: str  # its format, unless the placeholder gives one


def graph_numbers() -> dict[str, Number]:
    """Returns the numbers that need no run, by name."""
    numbers = {name: Number(partial(_count, name), ",") for name in ("nodes", "edges", "features", "classes")}
    for key, definition in MEASURES.items():
        name = definition.title.lower()
        numbers[name] = Number(partial(_measure, key, "value"), _DECIMAL)
        numbers[f"{name} by chance"] = Number(partial(_measure, key, "chance"), _DECIMAL)
    numbers |= {name: Number(partial(_signal, title), _SHARE) for name, title in _SIGNALS.items()}
    numbers["signal by chance"] = Number(partial(_signal, None), _SHARE)
    for name in (name for name in SIGNALS if name != RUN_SIGNAL):
        kinds = {f"{name} alone": "alone", f"{name} weight": "weight", f"mix without {name}": "without"}
        numbers |= {title: Number(partial(_mixer_number, name, kind), _SHARE) for title, kind in kinds.items()}
    numbers["mix validation"] = Number(partial(_mixer_number, BASELINE, "with"), _SHARE)
    numbers["best mix"] = Number(lambda plan: plan.best_mix().test.mean, _SHARE)
    for name, measure in _RANKINGS.items():
        numbers[f"{name} share"] = Number(partial(_graph_share, measure), _SHARE)
        numbers[f"{name} share of the node"] = Number(partial(_node_share, measure), _SHARE)
    return numbers | {"share by chance": Number(lambda plan: plan.survey().chance, _SHARE)}


def run_numbers(setup: Setup) -> dict[str, Number]:
    """Returns the numbers of a step's runs, by name."""
    numbers = {}
    for name in setup.methods:
        numbers[name] = Number(partial(_score, name, "test"), _SHARE)
        for kind in ("spread", "validation", "untrained"):
            numbers[f"{name} {kind}"] = Number(partial(_score, name, kind), _SHARE)
    for name in ["raw", *setup.methods]:
        for relation in RELATIONS:
            for word, pair_kind in {"within": SAME_CLASS, "across": DIFFERENT_CLASS}.items():
                numbers[f"{name} {relation} {word}"] = Number(partial(_cosine, name, relation, pair_kind), _DECIMAL)
    return numbers


def _count(name: str, plan: StepPlan) -> int:
    return getattr(plan.graph, name)


def _measure(key: str, part: str, plan: StepPlan) -> float | None:
    return getattr(plan.get(GraphStatistics(graph=plan.graph)).measures[key], part)


def _signal(title: str | None, plan: StepPlan) -> float | None:
    """Returns the accuracy of the signal with this title or, without one, that of guessing."""
    if plan.graph.classes < 2 or plan.graph.graphs:
        return None
    signals = plan.get(MeasureSignals(graph=plan.graph))
    if title is None:
        return 1 / signals.classes if signals.classes else None
    return signals.scores[title][0]


def _mixer_number(name: str, kind: str, plan: StepPlan) -> float | None:
    """Returns a signal's validation score alone, its share of the best mix, or that mix's score with or without it."""
    picture = plan.get(DrawMix(graph=plan.graph, weights={name: 1}))
    if not picture.validated or name not in picture.signals:
        return None
    if kind == "alone":
        return picture.score
    if kind == "weight":
        return shares(plan.best_mix().weights)[name]
    found = plan.get(LeaveOut(graph=plan.graph, signal=name))
    return found.mixed - found.lost.mean * (kind == "without")


def _graph_share(measure: str, plan: StepPlan) -> float | None:
    survey = plan.survey()
    return dict(zip(survey.kinds.tolist(), survey.shares[:, plan.setup.top - 1].tolist(), strict=True)).get(measure)


def _node_share(measure: str, plan: StepPlan) -> float | None:
    ranked = plan.node_rankings()
    if measure not in ranked.rankings:
        return None
    own, others = ranked.subgraph.labels[0], ranked.subgraph.labels[ranked.top(measure, plan.setup.top)]
    labelled = others[others >= 0]
    return float(np.mean(labelled == own)) if own >= 0 and len(labelled) else None


def _score(name: str, kind: str, plan: StepPlan) -> float | None:
    spec = plan.specs[name]
    scores = plan.scores(spec, "untrained" if kind == "untrained" else "trained")
    score = scores.get("validation" if kind == "validation" else spec.metric[0])
    if score is None:
        return None
    return score.spread if kind == "spread" else score.mean


def _cosine(name: str, relation: str, pair_kind: int, plan: StepPlan) -> float:
    if name in plan.specs:
        run = Run(plan.specs[name])
        snapshot = run.snapshot(plan.epoch(run))
    else:
        snapshot = plan.get(SampleGraph(graph=plan.graph)).raw
    return float(snapshot.similarities.of(centred=True).means[RELATIONS.index(relation), pair_kind])


def _panel_numbers(panel: Panel) -> dict[str, float]:
    """Returns a panel's numbers: its bars' heights, its curves' ends, or its histograms' shares beyond a mark."""
    numbers: dict[str, float] = {}
    for name, series in panel.series.items():
        x, y = np.array(series.x, float), np.array(series.y, float)
        if panel.categories:
            prefix = f"{name} " if len(panel.series) > 1 else ""
            numbers |= {prefix + category: value for category, value in zip(panel.categories, y.tolist(), strict=True)}
        elif panel.kind == "curve" and len(y):
            numbers |= {name: float(y[-1]), f"{name} at first": float(y[0])}
        elif panel.kind == "histogram":
            numbers |= {f"{name} above {mark}": float(y[x > place].sum()) for mark, place in panel.marks.items()}
    return numbers


def words(step: Step, choice: str) -> dict[str, Value]:
    """Returns the placeholders that follow from the step's own keys, with no job."""
    setup = step.setups[choice]
    moments = {0.0: "before training", 1.0: "at the end of training"}
    found: dict[str, Value] = {
        "top": setup.top,
        "moment": moments.get(setup.progress, f"about {setup.progress:.0%} of the way through training"),
    }
    if step.control.label:
        found |= {"value": step.control.values[choice], "choice": choice}
    if setup.graph:
        found |= _graph_words(graph_name(setup))
    return found


def _graph_words(name: str) -> dict[str, Value]:
    start, wiring, shuffled = check_name(name, Library().graphs())
    options = wiring.model_dump() if wiring else {}
    if not isinstance(start, catalogue.Recipe):
        title = f"**{name.partition(':')[0]}**"
    elif start.options:
        title, options = f"the **{start.listing.title}** graph", start.options
    else:
        title = f"**{start.listing.title}**"
    if wiring or shuffled:
        title += f", with its edges {'shuffled' if shuffled else 'rewired'},"
    if "structure" in options and not shuffled:
        extremes = {0.0: "spread evenly over the other classes", 1.0: "join each class to just two others"}
        crossing = extremes.get(float(options["structure"]), "join each class mostly to two others")
        within = percent(float(options["homophily"]))
        options = options | {"wiring": f"{within} of edges stay within a class, and those that cross {crossing}"}
    return options | {"graph": title}


def parse(text: str) -> Iterator[tuple[str, str | None, str]]:
    """Yields each stretch of plain text with the name and the format of the placeholder after it, if there is one."""
    try:
        parts = list(Formatter().parse(text))
    except ValueError:
        raise Slip("A brace has no partner. Write {{ or }} for a brace that is no placeholder.") from None
    for plain, name, form, _ in parts:
        if form and not re.fullmatch(r"\+?z?,?(\.\d)?[fg%]?", form):
            raise Slip(f"Unknown format {form!r}. Try .1% for a percentage, or .2f for two decimals.", word=form)
        yield plain, name, form or ""


def constant(name: str) -> float | None:
    """Returns the value of a number that a comparison writes out, such as 0.5, or None for a name."""
    return float(name) if re.fullmatch(r"-?\d*\.?\d+", name) else None


class Placeholders(dict[str, Value]):
    """Maps names to the words and numbers of a step at one choice. A number is computed when it is first read."""

    def __init__(self, step: Step, choice: str, get: Getter) -> None:
        super().__init__(words(step, choice))
        self.setup = step.setups[choice]
        self.numbers = graph_numbers() | run_numbers(self.setup) if self.setup.graph else {}
        self.forms: dict[str, str] = {}
        self.plan = cache(lambda: plan_step(self.setup, get))

    def __missing__(self, name: str) -> Value:
        if (written := constant(name)) is not None:
            return written
        recorded: dict[str, float] = {}
        if self.setup.view == "diagnostics" and name not in self.numbers:
            for panel in self.plan().panels():
                recorded |= _panel_numbers(panel)
        with under(word=name):
            known = choose("placeholder", name, [*self, *self.numbers, *recorded])
        if known in self:
            return self[known]
        number = Number(lambda plan: recorded[known], _DECIMAL) if known in recorded else self.numbers[known]
        value = number.compute(self.plan())
        if value is None or not math.isfinite(value):
            raise Slip(f"{{{name}}} has no value on {self.plan().graph.name} here.", word=name)
        self.forms[name] = number.form
        self[name] = value
        return value

    def fill(self, text: str, *keys: str | int) -> str:
        """Returns the text with its placeholders filled in. `keys` say where it stands in the step."""
        with under(*keys):
            return "".join(plain + self._formatted(name, form) for plain, name, form in parse(text))

    def _formatted(self, name: str | None, form: str) -> str:
        if name is None:
            return ""
        value = self[name]
        form = form or self.forms.get(name, "")
        return (
            format(value if form == "," and isinstance(value, int) else float(value), form) if form else as_text(value)
        )


@dataclass(frozen=True)
class Conclusion:
    """What a step says once the student has answered."""

    answer: str  # the right option, if there is a question
    result: str
    notes: list[str]
    moral: str


def conclude(step: Step, choice: str, values: Placeholders) -> Conclusion:
    """Returns the right answer and the sentences that are true of these values."""
    answer = step.answer if step.options else values.fill(step.answer, "answer")
    if step.compare:
        with under("compare"):
            first, second = (float(values[name]) for name in step.compare)
        answer = step.options[compare(first, second, step.margin)]
    notes = []
    for index, note in enumerate(step.notes):
        with under("notes", index, "when"):
            holds = note.holds(values, choice, step.margin)
        if holds:
            notes.append(values.fill(note.say, "notes", index, "say"))
    return Conclusion(answer, values.fill(step.result, "result"), notes, values.fill(step.moral, "moral"))
