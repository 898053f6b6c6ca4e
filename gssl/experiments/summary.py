"""A sweep's results with the seeds pooled."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gssl.analysis.score import Score
from gssl.experiments.cells import Cell, assignments, detailed
from gssl.experiments.evaluation import Evaluation
from gssl.experiments.paired import Runs
from gssl.runs.scores import Subject
from gssl.runs.spec import RunSpec

Key = TypeVar("Key", bound=Hashable)
Member = TypeVar("Member")


@dataclass(frozen=True, eq=False)
class Pooled:
    """The cells that differ only in their seed."""

    cells: list[Cell]
    results: list[Evaluation]  # of those that have finished
    failures: list[str]  # of those that have failed

    @property
    def cell(self) -> Cell:
        return self.cells[0]

    @property
    def spec(self) -> RunSpec | None:
        return self.cell.job.spec if self.cell.job else None

    @property
    def ended(self) -> bool:
        return len(self.results) + len(self.failures) == len(self.cells)

    @property
    def failure(self) -> str:
        return next(iter(self.failures), "")

    @property
    def method_title(self) -> str:
        return detailed(self.cell.title, assignments(self.cell.grid))

    @property
    def metric(self) -> tuple[str, str]:
        return self.spec.metric if self.spec else ("", "")

    def runs(self, subject: Subject = "trained", name: str | None = None) -> Runs:
        """A score for each finished seed; by default the one that the task is judged by."""
        found = (result.scores.get(subject, {}).get(name or self.metric[0]) for result in self.results)
        return Runs([score for score in found if score], self.cell.deterministic)

    def score(self, subject: Subject = "trained", name: str | None = None) -> Score | None:
        """Its spread is over the seeds. Where they all give the same result, it is that of a single run."""
        scores = self.runs(subject, name).scores
        if any(score != scores[0] for score in scores):
            return Score.of([score.mean for score in scores], "seeds")
        return next(iter(scores), None)

    @property
    def validation(self) -> float | None:
        """The score to choose by. There is none unless every seed has finished with a test score too."""
        score = self.score(name="validation")
        return score.mean if score and len(self.runs().scores) == len(self.cells) else None

    @property
    def seconds(self) -> float | None:
        return float(np.median([result.seconds for result in self.results])) if self.results else None

    @property
    def peak_bytes(self) -> int | None:
        return max((result.peak_bytes for result in self.results), default=None)

    @property
    def cross_class_cosine(self) -> float | None:
        cosines = [result.cross_class_cosine for result in self.results if result.cross_class_cosine is not None]
        return float(np.mean(cosines)) if cosines else None

    @property
    def text(self) -> str:
        """The score as a table shows it, which never passes over a missing seed in silence."""
        if score := self.score():
            finished, every = len(self.results), len(self.cells)
            return str(score) if finished == every else f"{score} ({finished} of {every})"
        return "failed" if self.failure else "no labels" if self.results else "not run"


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def pooled(cells: list[Cell], failure: Callable[[Cell], str]) -> list[Pooled]:
    found = []
    for group in grouped(cells, lambda cell: repr([cell.title, cell.graph, cell.grid, cell.protocol])).values():
        seeds = list({cell.seed: cell for cell in group}.values())  # a run that a sweep names twice counts once
        results = [cell.job.result() if cell.job and cell.job.done else None for cell in seeds]
        failures = [failure(cell) for cell, result in zip(seeds, results, strict=True) if not result]
        found.append(Pooled(seeds, list(filter(None, results)), list(filter(None, failures))))
    return found
