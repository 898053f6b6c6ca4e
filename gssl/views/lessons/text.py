"""These models read the lessons' files in `assets/lessons`.

A step's control changes what is on view, so no text states a setting or a result as fixed words. The story and the
question take the setting from fields in braces, the result takes the facts, and a note appears only when its condition
holds for those facts. The moral is left with what is true whatever the runs give.
"""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from pydantic import Field

from gssl.errors import GsslError
from gssl.figures.comparisons import MARGIN, Standing, standing
from gssl.settings import Record
from gssl.store.paths import ASSETS

Facts = Mapping[str, float]
SIGNS = {">": Standing.ABOVE, "~": Standing.LEVEL, "<": Standing.BELOW}


class Control(Record):
    """The one setting that a student can change after answering."""

    label: str
    values: dict[str, str]  # by what the student sees; the chosen one stands for {value} in graphs and runs
    replays: bool = False  # the values are shares of the training
    start: str  # the one that the prediction is for


class Note(Record):
    """A sentence that appears only when it is true of the facts on view."""

    say: str
    when: str  # comparisons of facts, as in "dgmae > graphmae and dgmae <~ raw"; ~ is level within the margin
    at: str = ""  # the only choice of the control that it is for

    @property
    def comparisons(self) -> list[list[str]]:
        """The clauses of `when`, each as a fact, the signs that may hold, and another fact."""
        return [re.split(" ([<~>]+) ", clause) for clause in self.when.split(" and ")]

    def holds(self, facts: Facts, choice: str, margin: float) -> bool:
        if self.at and self.at != choice:
            return False
        return all(
            standing(facts[first], facts[second], margin) in map(SIGNS.get, signs)
            for first, signs, second in self.comparisons
        )


@dataclass(frozen=True)
class Conclusion:
    """What a step says of the facts on view."""

    answer: str  # one of the options
    result: str
    notes: list[str]


class Step(Record):
    """One question of a lesson, with the graph and the runs that answer it."""

    title: str
    story: str
    question: str
    options: tuple[str, str, str]  # the first fact is above the second, level with it, or below it
    compare: tuple[str, str]
    margin: float = MARGIN
    result: str
    notes: tuple[Note, ...]
    moral: str
    scene: str  # the name of a function in figures.py
    graphs: tuple[str, ...]  # the first that needs no download is used; the last is built in
    runs: dict[str, str] = Field(default_factory=dict)  # methods or variants, by the name of their facts
    training: dict[str, str] = Field(default_factory=dict)  # task, split or known
    panels: tuple[str, ...] = ()  # titles, for the scene `diagnostics`
    control: Control

    @property
    def fact_names(self) -> set[str]:
        """The facts that its sentences show or depend on."""
        compared = (name for note in self.notes for first, _, second in note.comparisons for name in (first, second))
        return {*self.compare, *compared, *re.findall(r"{([^:}]+)", self.result)}

    def conclude(self, facts: Facts, choice: str) -> Conclusion:
        """Returns the right option and the step's sentences for these facts. Raises if a fact is missing."""
        missing = sorted(name for name in self.fact_names if not math.isfinite(facts.get(name, math.nan)))
        if missing:
            raise GsslError(f"This step has no result here, since there is no value for {', '.join(missing)}.")
        first, second = self.compare
        return Conclusion(
            answer=self.options[standing(facts[first], facts[second], self.margin)],
            result=self.result.format_map(facts),
            notes=[note.say for note in self.notes if note.holds(facts, choice, self.margin)],
        )


class Lesson(Record):
    title: str
    summary: str
    steps: tuple[Step, ...]


@cache
def lessons() -> dict[str, Lesson]:
    """Returns the lessons in order, each by its file's name without the number."""
    files = sorted((ASSETS / "lessons").glob("*.toml"))
    return {
        file.stem.partition("-")[2]: Lesson.model_validate(tomllib.loads(file.read_text("utf-8"))) for file in files
    }
