"""What pages and commands know of a method: plain data, readable without torch."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from gssl.errors import choose
from gssl.settings import Record, Setting, Value, resolve

PRESETS = ("quick", "paper")


class Rule(Record):
    """Settings for graphs whose label-free profile lies in every given range [low, high)."""

    note: str
    settings: dict[str, Value]
    when: dict[str, tuple[float | None, float | None]] = Field(default_factory=dict)

    def holds(self, profile: Mapping[str, float]) -> bool:
        return all(
            (low is None or profile[fact] >= low) and (high is None or profile[fact] < high)
            for fact, (low, high) in self.when.items()
        )


class About(Record):
    title: str
    idea: str
    paper: str = ""
    fidelity: Literal[
        "follows the authors' code", "re-implemented from the paper", "reconstructed from a summary", ""
    ] = ""
    order: int = 100  # its place in lists
    # The quick preset: the defaults, then every rule that holds, in order.
    quick: tuple[Rule, ...] = ()
    # The paper preset, by graph name. Graphs without an entry take that of `fallback`.
    published: dict[str, dict[str, Value]] = Field(default_factory=dict)
    published_note: str = ""
    fallback: str = ""


class Card(About):
    name: str
    sources: dict[str, str]  # the hash of each method file that it is built from
    settings: tuple[Setting, ...]

    def resolve(
        self, preset: str, graph: str, profile: Mapping[str, float], overrides: Mapping[str, object]
    ) -> tuple[dict[str, Value], str]:
        """Every setting's value, and a note on where the preset's values come from."""
        values: dict[str, object] = {}
        if choose("preset", preset, PRESETS) == "quick":
            rules = [rule for rule in self.quick if rule.holds(profile)]
            for rule in rules:
                values |= rule.settings
            note = " ".join(rule.note for rule in rules)
        elif graph in self.published:
            values, note = dict(self.published[graph]), self.published_note
        elif self.fallback:
            values = dict(self.published[self.fallback])
            note = f"No settings were published for this graph, so these are the ones for {self.fallback}, untuned."
        else:
            note = "No settings were published; these are the defaults." if self.settings else ""
        return resolve(self.settings, {**values, **overrides}, f"setting of {self.name}"), note


def table(columns: str, rows: Mapping[str, tuple[Value, ...]], **common: Value) -> dict[str, dict[str, Value]]:
    """Published settings written as a table with one row per graph."""
    return {graph: common | dict(zip(columns.split(), row, strict=True)) for graph, row in rows.items()}
