"""This module finds a node table's label column and reads the classes from it."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.data.checks import FEW_CLASSES, UNLABELLED, could_name_classes
from gssl.errors import GsslError
from gssl.importing.log import EXAMPLES, ImportLog, option_with_each, quoted
from gssl.importing.request import ImportRequest
from gssl.importing.tables import column_names
from gssl.importing.tables.column import (
    MISSING,
    TEXT,
    Column,
    index_in,
    names_of,
    natural_order,
    to_numpy,
    without_point_zero,
)
from gssl.importing.tables.column_names import is_named, is_outcome
from gssl.importing.tables.table import Table

NO_LABEL = (*MISSING, "-1", "-1.0", "-1,0", "−1", "unknown", "unlabelled", "unlabeled")
# More columns of 0 and 1 than this are a bag of words, not flags that might be the label.
MOST_FLAGS = 10


def could_be_classes(column: Column) -> bool:
    """Returns whether a column's values recur as classes do, unlike measurements and titles."""
    return not column.is_fractional and could_name_classes(column.distinct, column.filled)


def has_label_name(column: Column, table: Table) -> bool:
    """Returns whether a column is named like a label. A `y` beside an `x` is a coordinate."""
    is_coordinate = column.name.lower() == "y" and any(other.name.lower() == "x" for other in table.columns)
    return is_named(column.name, column_names.LABEL) and not is_coordinate


def label_column(table: Table, candidates: list[Column], log: ImportLog) -> Column | None:
    """Guesses the label among the candidates: by its name, else as the column of categories, else as whole numbers."""
    candidates = [column for column in candidates if has_label_name(column, table) or not _is_vector(column)]
    categorical = [column for column in candidates if could_be_classes(column)]
    likely = [
        column
        for column in candidates
        if has_label_name(column, table)
        and (column in categorical or _has_very_few_values(column) or _lists_classes(column))
    ]
    if len(likely) > 1 and all(same_classes(likely[0], other) for other in likely[1:]):
        return min(likely, key=lambda column: column.is_numeric)  # class names read better than their codes

    categorical = [column for column in categorical if column.distinct > 1]
    if not likely:
        likely = [c for c in categorical if not c.is_numeric or is_named(c.name, column_names.LIKELY_LABEL)]
        if likely and not any(is_named(column.name, column_names.LIKELY_LABEL) for column in likely):
            likely += [column for column in _binary_columns(categorical) if is_outcome(column.name)]
    if len(likely) > 1:
        titles = names_of(likely)
        advice = option_with_each("label", [*titles[:EXAMPLES], ""])
        log.ambiguous(f"The label in {table.name} may be {quoted(titles, ' or ')}, or there is none. Give {advice}.")
    if likely:
        return likely[0]
    return _numeric_label_column(table, candidates, categorical, log)


def _numeric_label_column(
    table: Table, candidates: list[Column], categorical: list[Column], log: ImportLog
) -> Column | None:
    """Takes whole numbers without a telling name as the label if they are the only candidate, and otherwise asks."""
    few = [column for column in categorical if column.distinct <= FEW_CLASSES]
    if len(candidates) == 1 and categorical and (few or not table.named):
        return categorical[0]
    if len(few) > 1:  # among many such columns, only binary ones and the last one stand out
        *others, last = few
        few = _binary_columns(few)
        if last is candidates[-1] and last.distinct > max(other.distinct for other in others) and last not in few:
            few.append(last)
    if titles := names_of(categorical if len(candidates) == 1 else few):
        log.ambiguous(
            f"Column {quoted(titles, ' or ')} of {table.name} may be the label or a feature. "
            f"Give {option_with_each('label', [*titles[:EXAMPLES], ''])}."
        )
    return None


def _is_vector(column: Column) -> bool:
    """Returns whether a column holds feature vectors. Under a name such as `group`, lists may be classes instead."""
    return column.holds_lists and not (
        is_named(column.name, column_names.LIKELY_LABEL) and column.matches("^[0-9]+$").any()
    )


def _has_very_few_values(column: Column) -> bool:
    return not column.is_fractional and 0 < column.distinct <= 3


def _lists_classes(column: Column) -> bool:
    """Returns whether the cells list classes that recur, even if their combinations all differ."""
    if column.is_fractional:
        return False
    parts = [part for found in listed_classes(column.text.unique().to_pylist()).values() for part in found]
    return 2 * len(set(parts)) <= len(parts) and could_name_classes(len(set(parts)), len(parts))


def _binary_columns(columns: list[Column]) -> list[Column]:
    """Returns the columns of two numbers, those named like an outcome first, except series like `word1`, `word2`."""
    binary = [column for column in columns if column.is_numeric and column.distinct == 2]
    stems = Counter(re.sub(r"\d+", "", column.name) for column in columns)
    single = [column for column in binary if stems[re.sub(r"\d+", "", column.name)] == 1]
    named = [column for column in single if is_outcome(column.name)]
    if len(single) > MOST_FLAGS:
        return named if len(columns) <= 10 * MOST_FLAGS else []
    return list(dict.fromkeys(named + single))


def same_classes(first: Column, second: Column) -> bool:
    """Returns whether one column only renames the other's values, on the rows where the first has a class."""
    rows = ~first.is_any_of(NO_LABEL)
    a, b = (index_in(texts, texts.unique()) for texts in (first.text.filter(rows), second.text.filter(rows)))
    return bool(np.array_equal(a, b))


def repeats_classes(column: Column, label: Column) -> bool:
    """Returns whether a column gives the classes away under other names or numbers, for all labelled rows or some."""
    if column.is_fractional or abs(column.distinct - label.distinct) > 1:
        return False
    labelled = ~label.is_any_of(NO_LABEL)
    given = labelled & ~column.is_any_of(NO_LABEL)
    for rows in [labelled] if np.array_equal(labelled, given) else [labelled, given]:
        classes, values = (each.text.filter(rows).dictionary_encode() for each in (label, column))
        if 1 < len(classes.dictionary) < len(classes) and classes.indices.equals(values.indices):
            return True
    return False


def read_labels(table: Table, column: Column, request: ImportRequest, log: ImportLog) -> tuple[np.ndarray, list[str]]:
    """Returns each row's class number or `UNLABELLED`, and the class names in natural order."""
    unlabelled = request.unlabelled
    absent = column.is_any_of(NO_LABEL if unlabelled is None else ["", *(word.strip().lower() for word in unlabelled)])
    if column.is_fractional:
        fractions = np.nan_to_num(column.numbers, posinf=0, neginf=0) % 1 != 0
        table.refuse(column, fractions, "is a measurement, not a class. Cut it into classes, or give another --label.")
    where = f"column {column.name!r} of {table.name}"
    texts = one_class_each(pc.if_else(absent, "", column.text), where, request.label_lists, log)
    texts = without_point_zero(texts)
    absent = to_numpy(pc.equal(texts, ""))
    distinct = len(texts.filter(~absent).unique())
    if distinct > FEW_CLASSES and not could_name_classes(distinct, np.sum(~absent)):
        raise GsslError(
            f"Column {column.name!r} of {table.name} has {distinct:,} different values, too many for classes. "
            "Give another --label."
        )
    counts = Counter({item["values"]: item["counts"] for item in texts.filter(~absent).value_counts().to_pylist()})
    if unlabelled is None and list(counts) == ["1"] and (column.numbers == -1).any():
        log.ambiguous(
            f"In column {column.name!r} of {table.name}, -1 may mean no label or be the second class. "
            'Give --unlabelled=-1 or --unlabelled "".'
        )
    commonest: dict[str, str] = {}  # the usual spelling of each class
    spelling = {}
    for text, _ in counts.most_common():
        key = text.casefold() if len(text) > 1 else text  # single letters may differ by case on purpose
        spelling[text] = commonest.setdefault(key, text)
    merged = [f"{text} → {usual}" for text, usual in spelling.items() if text != usual]
    log.note("merged", len(merged), "Labels that differ only in case are one class.", merged)
    marks = [mark or "(empty)" for mark in column.text.filter(absent).unique().to_pylist()]
    log.note("read", absent.sum(), f"Nodes whose {column.name!r} means 'no label' are in no class.", marks)
    classes = pa.array(commonest.values(), TEXT)
    classes = classes.take(natural_order(classes))
    codes = np.append(index_in(pa.array(spelling.values(), TEXT), classes), UNLABELLED)
    return codes[index_in(texts, pa.array(spelling, TEXT))], classes.to_pylist()


def listed_classes(labels: list[str]) -> dict[str, list[str]]:
    """Returns the classes in each of these distinct labels, or {} if no label seems to list several, as `oak;elm`.

    Commas, slashes and spaces are common in names, so they count only between classes that are also met elsewhere.
    """
    for marks in (";|", ",", r"/+&\s"):
        parts = {label: _split_label(label, marks) for label in labels}
        several = [found for found in parts.values() if len(found) > 1]
        alone = {found[0] for found in parts.values() if len(found) == 1}
        if marks == ";|":
            are_lists = True
        elif marks == ",":
            first = alone | {found[0] for found in several}
            later = {part for found in several for part in found[1:]}
            are_lists = any(alone.intersection(found) for found in several) or bool(first & later)
        else:
            are_lists = any(alone.issuperset(found) for found in several)
        are_one_hot = all(sorted(found) == ["0"] * (len(found) - 1) + ["1"] for found in several) and not alone
        if are_lists and several and not are_one_hot:
            return parts
    return {}


def _split_label(label: str, marks: str) -> list[str]:
    return [part for cut in re.split(f"[{marks}]", label) if (part := cut.strip(" '\"[](){}"))]


def one_class_each(labels: pa.Array, where: str, meaning: str | None, log: ImportLog) -> pa.Array:
    """Reduces labels that list several classes to one or to "", as `meaning`, the value of --label-lists, says."""
    distinct = labels.unique()
    parts = {} if meaning == "names" else listed_classes(distinct.to_pylist())
    several = [label for label, found in parts.items() if len(found) > 1]
    if not several:
        return labels
    if not meaning:
        log.ambiguous(
            f"In {where}, {quoted(several[:1])} may be several classes for a node, or a class with this name. Give "
            "--label-lists first to keep the first of several, --label-lists unlabelled to leave such nodes without "
            "a class, or --label-lists names to keep the names."
        )
    kept = [found[0] if found and (len(found) == 1 or meaning != "unlabelled") else "" for found in parts.values()]
    outcome = "have no label" if meaning == "unlabelled" else "keep the first"
    count = (index_in(labels, pa.array(several, TEXT)) >= 0).sum()
    log.leave_out(where, "label", f"nodes with several classes {outcome}", several, count)
    return pa.array(kept, TEXT).take(index_in(labels, distinct))
