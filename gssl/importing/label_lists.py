"""Labels such as `oak;elm`, which may list several classes."""

import re

import pyarrow as pa

from gssl.importing.column import TEXT, positions
from gssl.importing.findings import Findings, quoted


def listed_classes(labels: list[str]) -> dict[str, list[str]]:
    """The classes in each of these different labels, or nothing if no label seems to list several.

    Commas, slashes and spaces are common in names, so they count only between classes that are also met elsewhere.
    """
    for marks in (";|", ",", r"/+&\s"):
        parts = {label: _parts(label, marks) for label in labels}
        several = [found for found in parts.values() if len(found) > 1]
        alone = {found[0] for found in parts.values() if len(found) == 1}
        if marks == ";|":
            are_lists = True
        elif marks == ",":
            first, later = alone | {found[0] for found in several}, {part for found in several for part in found[1:]}
            are_lists = any(alone.intersection(found) for found in several) or bool(first & later)
        else:
            are_lists = any(alone.issuperset(found) for found in several)
        are_one_hot = all(sorted(found) == ["0"] * (len(found) - 1) + ["1"] for found in several) and not alone
        if are_lists and several and not are_one_hot:
            return parts
    return {}


def _parts(label: str, marks: str) -> list[str]:
    return [part for cut in re.split(f"[{marks}]", label) if (part := cut.strip(" '\"[](){}"))]


def one_class_each(labels: pa.Array, where: str, meaning: str | None, findings: Findings) -> pa.Array:
    """An empty label is none."""
    distinct = labels.unique()
    parts = {} if meaning == "names" else listed_classes(distinct.to_pylist())
    several = [label for label, found in parts.items() if len(found) > 1]
    if not several:
        return labels
    if not meaning:
        findings.doubt(
            f"In {where}, {quoted(several[:1])} may be several classes for a node, or a class with this name. Give "
            "--label-lists first to keep the first of several, --label-lists unlabelled to leave such nodes without "
            "a class, or --label-lists names to keep the names."
        )
    kept = [found[0] if found and (len(found) == 1 or meaning != "unlabelled") else "" for found in parts.values()]
    outcome = "have no label" if meaning == "unlabelled" else "keep the first"
    count = (positions(labels, pa.array(several, TEXT)) >= 0).sum()
    findings.note("ignored", count, f"Nodes with several classes {outcome}.", several)
    return pa.array(kept, TEXT).take(positions(labels, distinct))
