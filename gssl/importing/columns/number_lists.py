"""A list of numbers in a cell or in JSON holds either a node's feature values or the positions of its ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from gssl.importing.files import check_limit
from gssl.importing.log import ImportLog
from gssl.importing.tables.column import Column, to_numpy
from gssl.importing.tables.table import Table


@dataclass
class NumberLists:
    """These are the lists of a table's rows, flattened into one array."""

    table: Table
    column: Column  # to name a row by
    values: np.ndarray
    rows: np.ndarray  # of each value
    given: np.ndarray  # which rows have a list

    @classmethod
    def of_cells(cls, table: Table, column: Column) -> Self:
        """Parses the lists in a column's cells."""
        parts = pc.split_pattern_regex(pc.if_else(column.missing, "", column.text), r"[\s,;|()\[\]{}]+")
        numbers = parts.flatten()
        rows = to_numpy(parts.value_parent_indices())
        filled = to_numpy(pc.not_equal(numbers, ""))
        lists = cls(table, column, Column("", numbers.filter(filled)).numbers, rows[filled], ~column.missing)
        too_large = np.isfinite(lists.values) & (np.abs(lists.values) > 1e38)
        lists._refuse(too_large, "holds a number that is too large.")
        return lists

    @property
    def lengths(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=len(self.table))

    @property
    def _are_positions(self) -> np.ndarray:
        return np.isfinite(self.values) & (self.values >= 0) & (np.floor(self.values) == self.values)

    def meaning(self, given: str | None, log: ImportLog) -> str:
        """Returns "values" or "positions": `given` if the user said, and otherwise whichever the numbers fit."""
        if given or not self._are_positions.all():
            return given or "values"
        within = np.diff(self.rows) == 0
        if np.ptp(self.lengths[self.given]):
            repeats = np.sum(within & (np.diff(self.values) == 0))
            return "values" if 4 * repeats > len(self.values) else "positions"
        rows = self.as_values()[self.given]
        if (np.diff(np.sort(rows)) > 0).all():  # a node has each position once
            log.ambiguous(
                f"The lists in {self.table.name} may hold each node's values or the positions of its ones. "
                "Give --feature-lists values or --feature-lists positions."
            )
        return "values"

    def as_values(self) -> np.ndarray:
        """Returns the lists as the rows of a matrix, with NaN for a row that has no list."""
        given = self.given
        width = self.lengths[given][0]
        self.table.refuse(
            self.column, given & (self.lengths != width), f"does not have {width} values, as the first has."
        )
        matrix = np.full((len(self.table), width), np.nan)
        matrix[given] = self.values.reshape(given.sum(), width)
        return matrix

    def as_columns(self) -> list[Column]:
        """Returns a column for each place in the lists."""
        matrix = self.as_values()
        return Table.of(self.table.name, [(self.column.name, list(matrix))], len(matrix)).columns

    def as_positions(self, log: ImportLog) -> sparse.csr_array:
        """Returns a multi-hot matrix with a 1 at each position that a row lists."""
        self._refuse(~self._are_positions, "lists what is no position.")
        shape = len(self.table), int(self.values.max(initial=-1)) + 1
        check_limit(self.table.name, "features", shape[1])
        matrix = sparse.csr_array((np.ones(len(self.rows)), (self.rows, self.values.astype(np.int64))), shape).sign()
        repeats = len(self.rows) - matrix.nnz
        log.note("merged", repeats, f"Positions that a list of {self.table.name} repeats count once.")
        return matrix

    def _refuse(self, bad_values: np.ndarray, cause: str) -> None:
        self.table.refuse(self.column, np.isin(np.arange(len(self.table)), self.rows[bad_values]), cause)
