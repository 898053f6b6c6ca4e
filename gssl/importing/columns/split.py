"""This module finds and reads a node table's split into training, validation and test nodes."""

from dataclasses import replace

import numpy as np

from gssl.data.graph import TEST, TRAIN, UNUSED, VALIDATION
from gssl.errors import GsslError
from gssl.importing.columns.labels import NO_LABEL
from gssl.importing.log import ImportLog, quoted
from gssl.importing.tables import column_names
from gssl.importing.tables.column import TRUE, Column, names_of
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.table import Table

ROLE_WORDS = {
    TRAIN: ("train", "training"),
    VALIDATION: ("val", "valid", "validation", "dev"),
    TEST: ("test", "testing"),
    UNUSED: (*NO_LABEL, "unused"),
}
VALIDATION_SHARE = 0.2


def with_masks_joined(table: Table, log: ImportLog) -> Table:
    """Returns a table in which columns such as `train_mask` and `test_mask` have become one column, `split`."""
    masks = {
        part: column
        for part, pattern in column_names.MASKS.items()
        for column in table.columns
        if is_named(column.name, pattern) and column.distinct <= 2
    }
    # In a bag of words, `train` and `test` are words.
    if not {"train", "test"} <= set(masks) or (masks["train"].name.lower() == "train" and len(table.columns) > 100):
        return table
    parts = np.full(len(table), "", object)
    for part, column in masks.items():
        chosen = column.is_any_of(TRUE) | (column.numbers == 1)
        table.refuse(column, chosen & (parts != ""), "puts a node in a second part of the split.")
        parts[chosen] = part
    log.note("merged", len(masks), "The mask columns are read as one split.", names_of([*masks.values()]))
    columns = [column for column in table.columns if column not in masks.values()] + [Column.of("split", parts)]
    return replace(table, columns=columns).renamed(names_of(columns))


def could_be_split(column: Column) -> bool:
    """Returns whether a column is named like a split, or mostly holds words such as `train` and `test`."""
    if is_named(column.name, column_names.SPLIT):
        return column.distinct > 0
    if column.is_numeric:
        return False
    train = column.is_any_of(ROLE_WORDS[TRAIN])
    if not train.any():
        return False
    held_out = column.is_any_of(ROLE_WORDS[VALIDATION] + ROLE_WORDS[TEST])
    return bool(held_out.any() and 2 * np.sum(train | held_out) > column.filled)


def split_column(table: Table, candidates: list[Column], log: ImportLog) -> Column | None:
    """Returns the candidate that holds a split, if there is one."""
    likely = [column for column in candidates if could_be_split(column)]
    if len(likely) > 1:
        log.ambiguous(f"The split in {table.name} may be {quoted(names_of(likely), ' or ')}. Choose with --split.")
    return likely[0] if likely else None


def read_split(table: Table, column: Column, labels: np.ndarray, log: ImportLog) -> np.ndarray:
    """Returns each row's role in the split. Without validation nodes, a seeded share of the training nodes is used."""
    roles = np.select([column.is_any_of(words) for words in ROLE_WORDS.values()], list(ROLE_WORDS), -1)
    advice = 'Correct it, or give --split "" for random splits.'
    table.refuse(column, roles < 0, f"is not train, validation or test. {advice}")
    for role in (TRAIN, TEST):
        if role not in roles:
            raise GsslError(f"Column {column.name!r} of {table.name} marks no node as {ROLE_WORDS[role][0]}. {advice}")
    if VALIDATION not in roles:
        # One node of each class is held back, so that training keeps every class.
        pool = np.random.default_rng(0).permutation(np.flatnonzero((roles == TRAIN) & (labels >= 0)))
        pool = np.delete(pool, np.unique(labels[pool], return_index=True)[1])
        held_out = pool[: max(1, round(VALIDATION_SHARE * np.sum((roles == TRAIN) & (labels >= 0))))]
        roles[held_out] = VALIDATION
        log.note("filled", len(held_out), "The split has no validation part, so one was drawn from its training.")
    sizes = [f"{np.sum(roles == role):,} {ROLE_WORDS[role][0]}" for role in (TRAIN, VALIDATION, TEST)]
    log.note("read", np.count_nonzero(roles), f"Column {column.name!r} is the split named 'given'.", sizes)
    return roles
