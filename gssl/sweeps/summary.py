"""A sweep's results with the seeds pooled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gssl.analysis.score import Score
from gssl.runs.evaluation import Evaluation
from gssl.runs.score_jobs import Subject
from gssl.runs.spec import RunSpec
from gssl.runs.wording import main_metric
from gssl.sweeps.cells import Cell, assignments


@dataclass(frozen=True)
class Pooled:
    """The cells that differ only in their seed."""

    cells: list[Cell]
    results: list[Evaluation]  # of those that have finished
    failure: str

    @property
    def cell(self) -> Cell:
        return self.cells[0]

    @property
    def spec(self) -> RunSpec | None:
        return self.cell.job.spec if self.cell.job else None

    @property
    def method_title(self) -> str:
        return self.cell.title + f" ({', '.join(assignments(self.cell.grid))})" * bool(self.cell.grid)

    @property
    def metric(self) -> tuple[str, str]:
        return main_metric(self.spec) if self.spec else ("", "")

    def scores(self, subject: Subject = "trained", name: str | None = None) -> list[Score]:
        """One for each finished seed; by default the score that the task is judged by."""
        found = (result.scores.get(subject, {}).get(name or self.metric[0]) for result in self.results)
        return [score for score in found if score]

    def score(self, subject: Subject = "trained", name: str | None = None) -> Score | None:
        """Its spread is over the seeds or, with a single one, whatever that run's is over."""
        scores = self.scores(subject, name)
        return Score.of([score.mean for score in scores], "seeds") if len(scores) > 1 else next(iter(scores), None)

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
        """For a table. A failed seed is never passed over in silence."""
        if score := self.score():
            return str(score) + f" ({len(self.results)} of {len(self.cells)})" * (len(self.results) < len(self.cells))
        return "failed" if self.failure else "no labels" if self.results else "not run"


def pooled(cells: list[Cell], failure: Callable[[Cell], str]) -> list[Pooled]:
    by_seed: dict[str, dict[int, Cell]] = {}  # so that a run which a sweep names twice counts once
    for cell in cells:
        by_seed.setdefault(repr([cell.title, cell.graph, cell.grid, cell.protocol]), {})[cell.seed] = cell
    return [
        Pooled(
            group,
            [cell.job.result() for cell in group if cell.job and cell.job.done],
            next(filter(None, map(failure, group)), ""),
        )
        for group in (list(seeds.values()) for seeds in by_seed.values())
    ]
