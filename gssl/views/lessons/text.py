"""A lesson as its file has it.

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
RELATIONS = {">": Standing.ABOVE, "~": Standing.LEVEL, "<": Standing.BELOW}


class Control(Record):
    label: str
    values: dict[str, str]  # by what the student sees; the chosen one stands for {value} in graphs and runs
    replays: bool = False  # the values are shares of the training
    start: str  # the one that the prediction is for


class Note(Record):
    say: str
    when: str  # comparisons of facts, as in "dgmae > graphmae and dgmae <~ raw"; ~ is level within the margin
    at: str = ""  # the only choice of the control that it is for

    @property
    def comparisons(self) -> list[list[str]]:
        """Each is a fact, the relations that it may have, and another fact."""
        return [re.split(" ([<~>]+) ", clause) for clause in self.when.split(" and ")]

    def holds(self, facts: Facts, choice: str, margin: float) -> bool:
        return self.at in ("", choice) and all(
            standing(facts[first], facts[second], margin) in map(RELATIONS.get, signs)
            for first, signs, second in self.comparisons
        )


@dataclass(frozen=True)
class Reading:
    """All that a step says of the facts on view."""

    answer: str  # one of the options
    result: str
    notes: list[str]


class Step(Record):
    title: str
    story: str
    question: str
    options: tuple[str, str, str]  # the first fact is above the second, level with it, or below it
    compare: tuple[str, str]
    margin: float = MARGIN
    result: str
    notes: tuple[Note, ...]
    moral: str
    scene: str
    graphs: tuple[str, ...]  # the first that is at hand serves; the last is built in
    runs: dict[str, str] = Field(default_factory=dict)  # methods or variants, by the name of their facts
    training: dict[str, str] = Field(default_factory=dict)  # task, split or known
    panels: tuple[str, ...] = ()
    control: Control

    @property
    def fact_names(self) -> set[str]:
        """The facts that its sentences show or depend on."""
        compared = (name for note in self.notes for first, _, second in note.comparisons for name in (first, second))
        return {*self.compare, *compared, *re.findall(r"{([^:}]+)", self.result)}

    def read(self, facts: Facts, choice: str) -> Reading:
        if missing := sorted(name for name in self.fact_names if not math.isfinite(facts.get(name, math.nan))):
            raise GsslError(f"This step has no result here, since there is no value for {', '.join(missing)}.")
        return Reading(
            self.options[standing(facts[self.compare[0]], facts[self.compare[1]], self.margin)],
            self.result.format_map(facts),
            [note.say for note in self.notes if note.holds(facts, choice, self.margin)],
        )


class Lesson(Record):
    title: str
    summary: str
    steps: tuple[Step, ...]


@cache
def lessons() -> dict[str, Lesson]:
    """In order, by the file's name without its number."""
    files = sorted((ASSETS / "lessons").glob("*.toml"))
    return {
        file.stem.partition("-")[2]: Lesson.model_validate(tomllib.loads(file.read_text("utf-8"))) for file in files
    }
