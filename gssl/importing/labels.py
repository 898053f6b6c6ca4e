"""Finds and reads a node table's classes and its split."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.data.graph import FEW_CLASSES, TEST, TRAIN, UNLABELLED, UNUSED, VALIDATION, could_name_classes
from gssl.errors import GsslError
from gssl.importing import names
from gssl.importing.column import (
    MISSING,
    TEXT,
    TRUE,
    Column,
    flags,
    names_of,
    natural_order,
    positions,
    without_point_zero,
)
from gssl.importing.findings import EXAMPLES, Findings, either, quoted
from gssl.importing.label_lists import listed_classes, one_class_each
from gssl.importing.names import is_named
from gssl.importing.request import ImportRequest
from gssl.importing.table import Table

NO_LABEL = (*MISSING, "-1", "-1.0", "-1,0", "−1", "unknown", "unlabelled", "unlabeled")
# More columns of 0 and 1 than this are a bag of words, not flags that might be the label.
MOST_FLAGS = 10
PARTS = {
    TRAIN: ("train", "training"),
    VALIDATION: ("val", "valid", "validation", "dev"),
    TEST: ("test", "testing"),
    UNUSED: (*NO_LABEL, "unused"),
}
VALIDATION_SHARE = 0.2


def could_be_classes(column: Column) -> bool:
    """Values that recur, unlike measurements and titles."""
    return not column.is_fractional and could_name_classes(column.distinct, column.filled)


def has_label_name(column: Column, table: Table) -> bool:
    is_coordinate = column.name.lower() == "y" and any(other.name.lower() == "x" for other in table.columns)
    return is_named(column.name, names.LABEL) and not is_coordinate


def label_column(table: Table, free: list[Column], findings: Findings) -> Column | None:
    free = [column for column in free if has_label_name(column, table) or not _is_vector(column)]
    possible = [column for column in free if could_be_classes(column)]
    likely = [c for c in free if has_label_name(c, table) and (c in possible or _is_tiny(c) or _lists_classes(c))]
    if len(likely) > 1 and all(same_classes(likely[0], other) for other in likely[1:]):
        return min(likely, key=lambda column: column.is_numeric)
    possible = [column for column in possible if column.distinct > 1]
    if not likely:
        likely = [c for c in possible if not c.is_numeric or is_named(c.name, names.LIKELY_LABEL)]
        if likely and not any(is_named(column.name, names.LIKELY_LABEL) for column in likely):
            likely += [column for column in _flags(possible) if names.is_outcome(column.name)]
    if len(likely) > 1:
        titles = names_of(likely)
        advice = either("label", [*titles[:EXAMPLES], ""])
        findings.doubt(f"The label in {table.name} may be {quoted(titles, ' or ')}, or there is none. Give {advice}.")
    if likely:
        return likely[0]
    # Whole numbers under no telling name. Among many such columns, only flags and the last one stand out.
    few = [column for column in possible if column.distinct <= FEW_CLASSES]
    if len(free) == 1 and possible and (few or not table.named):
        return possible[0]
    if len(few) > 1:
        last = [c for c in few[-1:] if c is free[-1] and c.distinct > max(other.distinct for other in few[:-1])]
        few = list(dict.fromkeys(_flags(few) + last))
    if titles := names_of(possible if len(free) == 1 else few):
        findings.doubt(
            f"Column {quoted(titles, ' or ')} of {table.name} may be the label or a feature. "
            f"Give {either('label', [*titles[:EXAMPLES], ''])}."
        )
    return None


def _is_vector(column: Column) -> bool:
    """Under a name such as `group`, lists of which some have one number are classes."""
    return column.holds_lists and not (is_named(column.name, names.LIKELY_LABEL) and column.matches("^[0-9]+$").any())


def _is_tiny(column: Column) -> bool:
    return not column.is_fractional and 0 < column.distinct <= 3


def _lists_classes(column: Column) -> bool:
    """Combinations of classes may all differ, though the classes recur."""
    if column.is_fractional:
        return False
    parts = [part for found in listed_classes(column.text.unique().to_pylist()).values() for part in found]
    return 2 * len(set(parts)) <= len(parts) and could_name_classes(len(set(parts)), len(parts))


def _flags(columns: list[Column]) -> list[Column]:
    """Columns of two numbers, those named like an outcome first. A series such as `word1`, `word2` has none."""
    binary = [column for column in columns if column.is_numeric and column.distinct == 2]
    stems = Counter(re.sub(r"\d+", "", column.name) for column in columns)
    single = [column for column in binary if stems[re.sub(r"\d+", "", column.name)] == 1]
    named = [column for column in single if names.is_outcome(column.name)]
    if len(single) > MOST_FLAGS:
        return named if len(columns) <= 10 * MOST_FLAGS else []
    return list(dict.fromkeys(named + single))


def same_classes(first: Column, second: Column) -> bool:
    """Whether one column only renames the other's values, on the rows where the first has a class."""
    rows = ~first.among(NO_LABEL)
    a, b = (positions(texts, texts.unique()) for texts in (first.text.filter(rows), second.text.filter(rows)))
    return bool(np.array_equal(a, b))


def repeats_classes(column: Column, label: Column) -> bool:
    """Whether a column gives the classes away under other names or numbers, for all labelled rows or for some."""
    if column.is_fractional or abs(column.distinct - label.distinct) > 1:
        return False
    labelled = ~label.among(NO_LABEL)
    given = labelled & ~column.among(NO_LABEL)
    for rows in [labelled] if np.array_equal(labelled, given) else [labelled, given]:
        classes, values = (each.text.filter(rows).dictionary_encode() for each in (label, column))
        if 1 < len(classes.dictionary) < len(classes) and classes.indices.equals(values.indices):
            return True
    return False


def read_labels(
    table: Table, column: Column, request: ImportRequest, findings: Findings
) -> tuple[np.ndarray, list[str]]:
    """Each row's class, and the classes' names."""
    unlabelled = request.unlabelled
    absent = column.among(NO_LABEL if unlabelled is None else ["", *(word.strip().lower() for word in unlabelled)])
    if column.is_fractional:
        fractions = np.nan_to_num(column.numbers, posinf=0, neginf=0) % 1 != 0
        table.refuse(column, fractions, "is a measurement, not a class. Cut it into classes, or give another --label.")
    where = f"column {column.name!r} of {table.name}"
    texts = without_point_zero(
        one_class_each(pc.if_else(absent, "", column.text), where, request.label_lists, findings)
    )
    absent = flags(pc.equal(texts, ""))
    if (distinct := len(texts.filter(~absent).unique())) > FEW_CLASSES and not could_name_classes(
        distinct, np.sum(~absent)
    ):
        raise GsslError(
            f"Column {column.name!r} of {table.name} has {distinct:,} different values, too many for classes. "
            "Give another --label."
        )
    counts = Counter({item["values"]: item["counts"] for item in texts.filter(~absent).value_counts().to_pylist()})
    if unlabelled is None and list(counts) == ["1"] and (column.numbers == -1).any():
        findings.doubt(
            f"In column {column.name!r} of {table.name}, -1 may mean no label or be the second class. "
            'Give --unlabelled=-1 or --unlabelled "".'
        )
    commonest: dict[str, str] = {}  # single letters may differ by case on purpose
    spelling = {t: commonest.setdefault(t.casefold() if len(t) > 1 else t, t) for t, _ in counts.most_common()}
    merged = [f"{text} → {usual}" for text, usual in spelling.items() if text != usual]
    findings.note("merged", len(merged), "Labels that differ only in case are one class.", merged)
    marks = [mark or "(empty)" for mark in column.text.filter(absent).unique().to_pylist()]
    findings.note("read", absent.sum(), f"Nodes whose {column.name!r} means 'no label' are in no class.", marks)
    classes = pa.array(commonest.values(), TEXT)
    classes = classes.take(natural_order(classes))
    codes = np.append(positions(pa.array(spelling.values(), TEXT), classes), UNLABELLED)
    return codes[positions(texts, pa.array(spelling, TEXT))], classes.to_pylist()


def with_masks_joined(table: Table, findings: Findings) -> Table:
    """Columns such as train_mask and test_mask, as one split column."""
    masks = {
        part: column
        for part, pattern in names.MASKS.items()
        for column in table.columns
        if is_named(column.name, pattern) and column.distinct <= 2
    }
    # In a bag of words, `train` and `test` are words.
    if not {"train", "test"} <= set(masks) or (masks["train"].name.lower() == "train" and len(table.columns) > 100):
        return table
    parts = np.full(len(table), "", object)
    for part, column in masks.items():
        chosen = column.among(TRUE) | (column.numbers == 1)
        table.refuse(column, chosen & (parts != ""), "puts a node in a second part of the split.")
        parts[chosen] = part
    findings.note("merged", len(masks), "The mask columns are read as one split.", names_of([*masks.values()]))
    columns = [column for column in table.columns if column not in masks.values()] + [Column.of("split", parts)]
    return replace(table, columns=columns).renamed(names_of(columns))


def could_be_split(column: Column) -> bool:
    if is_named(column.name, names.SPLIT):
        return column.distinct > 0
    if column.is_numeric or not column.among(PARTS[TRAIN]).any():
        return False
    return 2 * column.among(PARTS[TRAIN] + PARTS[VALIDATION] + PARTS[TEST]).sum() > column.filled and bool(
        column.among(PARTS[VALIDATION] + PARTS[TEST]).any()
    )


def split_column(table: Table, free: list[Column], findings: Findings) -> Column | None:
    likely = [column for column in free if could_be_split(column)]
    if len(likely) > 1:
        findings.doubt(f"The split in {table.name} may be {quoted(names_of(likely), ' or ')}. Choose with --split.")
    return likely[0] if likely else None


def read_split(table: Table, column: Column, labels: np.ndarray, findings: Findings) -> np.ndarray:
    roles = np.select([column.among(words) for words in PARTS.values()], list(PARTS), -1)
    advice = 'Correct it, or give --split "" for random splits.'
    table.refuse(column, roles < 0, f"is not train, validation or test. {advice}")
    for role in (TRAIN, TEST):
        if role not in roles:
            raise GsslError(f"Column {column.name!r} of {table.name} marks no node as {PARTS[role][0]}. {advice}")
    if VALIDATION not in roles:
        # One node of each class is held back, so that training keeps every class.
        pool = np.random.default_rng(0).permutation(np.flatnonzero((roles == TRAIN) & (labels >= 0)))
        pool = np.delete(pool, np.unique(labels[pool], return_index=True)[1])
        carved = pool[: max(1, round(VALIDATION_SHARE * np.sum((roles == TRAIN) & (labels >= 0))))]
        roles[carved] = VALIDATION
        findings.note("filled", len(carved), "The split has no validation part, so one was drawn from its training.")
    sizes = [f"{np.sum(roles == role):,} {PARTS[role][0]}" for role in (TRAIN, VALIDATION, TEST)]
    findings.note("read", np.count_nonzero(roles), f"Column {column.name!r} is the split named 'given'.", sizes)
    return roles
