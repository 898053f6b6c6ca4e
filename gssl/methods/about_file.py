"""Reads a method's description, presets and published scores from the TOML file beside it."""

import tomllib
from pathlib import Path
from typing import Any

from gssl.methods.card import About

FOLDER = Path(__file__).parent
SHARED_RULES = "shared_rules.toml"


def read_about(file: str) -> About:
    """Reads a file in `gssl/methods` and returns what it describes.

    Its keys are the fields of `About`, except for the two presets: see `_rules` and `_published`.
    """
    fields = _read(file)
    presets = {"quick": _rules(fields.get("quick", [])), "published": _published(fields.get("published", []))}
    return About.model_validate(fields | presets)


def _read(file: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / file).read_text(encoding="utf-8"))


def _rules(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An entry is a rule, whose ranges read `{ from = low, below = high }`, or `include = NAME` of shared rules."""
    rules = []
    for entry in entries:
        if "include" in entry:
            rules += _rules(_read(SHARED_RULES)[entry["include"]])
        else:
            ranges = {fact: (limits.get("from"), limits.get("below")) for fact, limits in entry.get("when", {}).items()}
            rules.append(entry | {"when": ranges})
    return rules


def _published(tables: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """A table has the settings that its graphs have in `common`, and under `rows` each graph's values of `columns`."""
    return {
        graph: table.get("common", {}) | dict(zip(table.get("columns", []), row, strict=True))
        for table in tables
        for graph, row in table["rows"].items()
    }
