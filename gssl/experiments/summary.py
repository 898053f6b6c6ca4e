"""Aggregates a sweep's results over its seeds."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TypeVar

import numpy as np

from gssl.analysis.score import Score
from gssl.experiments.evaluation import Evaluation
from gssl.experiments.paired import SeedScores
from gssl.experiments.planning import PlannedRun, assignments, with_details
from gssl.runs.scores import Subject
from gssl.runs.spec import RunSpec
from gssl.settings import Value

Key = TypeVar("Key", bound=Hashable)
Member = TypeVar("Member")


@dataclass(frozen=True, eq=False)
class AggregateResult:
    """Aggregates the runs of a sweep that differ only in their seed."""

    runs: list[PlannedRun]
    evaluations: list[Evaluation]  # of those that have finished
    failures: list[str]  # of those that have failed

    @property
    def run(self) -> PlannedRun:
        return self.runs[0]

    @property
    def spec(self) -> RunSpec | None:
        return self.run.job.spec if self.run.job else None

    @property
    def ended_count(self) -> int:
        return len(self.evaluations) + len(self.failures)

    @property
    def ended(self) -> bool:
        return self.ended_count == len(self.runs)

    @property
    def failure(self) -> str:
        return next(iter(self.failures), "")

    @property
    def method_title(self) -> str:
        return with_details(self.run.title, assignments(self.run.settings))

    @property
    def metric(self) -> tuple[str, str]:
        return self.spec.metric if self.spec else ("", "")

    def seed_scores(self, subject: Subject = "trained", name: str | None = None) -> SeedScores:
        """Returns a score for each finished seed, by default in the task's main metric."""
        found = (one.scores.get(subject, {}).get(name or self.metric[0]) for one in self.evaluations)
        return SeedScores([score for score in found if score], self.run.deterministic)

    def score(self, subject: Subject = "trained", name: str | None = None) -> Score | None:
        return self.seed_scores(subject, name).pooled

    @property
    def validation(self) -> float | None:
        """The mean validation score, or None unless every seed has finished with a test score too."""
        score = self.score(name="validation")
        return score.mean if score and len(self.seed_scores().scores) == len(self.runs) else None

    @property
    def seconds(self) -> float | None:
        return float(np.median([one.seconds for one in self.evaluations])) if self.evaluations else None

    @property
    def peak_bytes(self) -> int | None:
        return max((one.peak_bytes for one in self.evaluations), default=None)

    @property
    def cross_class_cosine(self) -> float | None:
        cosines = [one.cross_class_cosine for one in self.evaluations if one.cross_class_cosine is not None]
        return float(np.mean(cosines)) if cosines else None

    @property
    def text(self) -> str:
        """The score as a table shows it, with the number of finished seeds if any is missing."""
        if score := self.score():
            finished, total = len(self.evaluations), len(self.runs)
            return str(score) if finished == total else f"{score} ({finished} of {total})"
        return "failed" if self.failure else "no labels" if self.evaluations else "not run"


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def _plain_title(run: PlannedRun) -> str:
    return run.title.removesuffix(with_details("", assignments(run.fixed)))


def _in_one_row(runs: list[PlannedRun]) -> list[PlannedRun]:
    """If a method's runs have one choice of settings on each graph, moves those that differ out of their titles."""
    columns = grouped(runs, lambda run: (run.graph, run.protocol)).values()
    if any(run.fixed | run.settings != first.fixed | first.settings for first, *rest in columns for run in rest):
        return runs

    def shared(stated: list[dict[str, Value]]) -> dict[str, Value]:
        return {name: value for name, value in stated[0].items() if all(one.get(name) == value for one in stated)}

    fixed, settings = shared([run.fixed for run in runs]), shared([run.settings for run in runs])
    title = with_details(_plain_title(runs[0]), assignments(fixed))
    own = [
        {key: value for key, value in (run.fixed | run.settings).items() if key not in fixed | settings} for run in runs
    ]
    return [
        replace(run, title=title, fixed=fixed, settings=settings, chosen=by_hand | run.chosen)
        for run, by_hand in zip(runs, own, strict=True)
    ]


def _with_budgets(runs: list[PlannedRun]) -> list[PlannedRun]:
    """If a method ran on one graph with several budgets for tuning, adds those to its titles."""
    columns = grouped((run for run in runs if run.job), lambda run: (run.graph, run.protocol)).values()
    if all(len({run.search and run.search.trials for run in column}) == 1 for column in columns):
        return runs
    return [replace(run, title=f"{run.title} ({run.search.trials} trials)") if run.search else run for run in runs]


def _as_rows(runs: list[PlannedRun]) -> list[PlannedRun]:
    """Titles the runs so that a table has one row for a method, unless it compares that method's settings."""
    steps = ((_in_one_row, attrgetter("title")), (_in_one_row, _plain_title), (_with_budgets, attrgetter("title")))
    runs = list(runs)
    for retitle, key in steps:
        for positions in grouped(range(len(runs)), lambda position: key(runs[position])).values():  # noqa: B023
            for position, run in zip(positions, retitle([runs[position] for position in positions]), strict=True):
                runs[position] = run
    return runs


def aggregate_seeds(runs: list[PlannedRun], failure: Callable[[PlannedRun], str]) -> list[AggregateResult]:
    """Groups the runs by all but their seed, and reads their results. `failure` says why a run has none."""
    found = []
    for group in grouped(_as_rows(runs), lambda run: repr([run.title, run.graph, run.settings, run.protocol])).values():
        seeds = list({run.seed: run for run in group}.values())  # a run that a sweep names twice counts once
        evaluations = [run.job.result() if run.job and run.job.done else None for run in seeds]
        failures = [failure(run) for run, result in zip(seeds, evaluations, strict=True) if not result]
        found.append(AggregateResult(seeds, list(filter(None, evaluations)), list(filter(None, failures))))
    return found
