"""A lesson as its file has it."""

import tomllib
from collections.abc import Mapping
from functools import cache

from pydantic import Field

from gssl.settings import Record
from gssl.store.paths import ASSETS


class Control(Record):
    label: str
    values: dict[str, str]  # by what the student sees; the chosen one stands for {value} in graphs and runs
    replays: bool = False  # the values are shares of the training
    start: str  # the one that the question is about


class Step(Record):
    title: str
    story: str
    question: str
    options: tuple[str, str, str]  # the first fact is above the second, about the same, or below it
    compare: tuple[str, str]
    margin: float = 0.02
    expected: int  # on the built-in graph; a test checks it
    result: str  # with the scene's facts in braces
    moral: str
    scene: str
    graphs: tuple[str, ...]  # the first that is at hand serves; the last is built in
    runs: dict[str, str] = Field(default_factory=dict)  # methods or variants, by the name of their facts
    training: dict[str, str] = Field(default_factory=dict)  # task, split or known
    panels: tuple[str, ...] = ()
    control: Control

    def outcome(self, facts: Mapping[str, float]) -> int:
        gap = facts[self.compare[0]] - facts[self.compare[1]]
        return 0 if gap > self.margin else 2 if gap < -self.margin else 1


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
