"""A file's cells before it is known whether they are a table: its rows may be very long, or differ in length."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.importing.column import TEXT, Column, flags, names_of
from gssl.importing.separators import TOP_LINES
from gssl.importing.table import Table

# Whether a grid is laid out in a certain way.
Verdict = Literal["yes", "perhaps", "no"]


@dataclass
class Rows:
    """The filled cells in reading order."""

    cells: pa.Array
    row: np.ndarray  # for each cell, the number of its row

    @classmethod
    def of(cls, cells: pa.Array, row: np.ndarray) -> "Rows":
        text = Column.of("", cells).text
        return cls(text, row).where(flags(pc.not_equal(text, "")))

    def where(self, kept: np.ndarray) -> "Rows":
        return Rows(self.cells.filter(kept), self.row[kept])

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.row, prepend=-1))

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.row))

    @cached_property
    def place(self) -> np.ndarray:
        """For each cell, its place in its row."""
        return np.arange(len(self.row)) - np.repeat(self.starts, self.widths)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, place: int) -> pa.Array:
        return self.cells[self.starts[place] : self.starts[place] + self.widths[place]]


class Grid(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def top(self) -> list[list[str]]:
        """The filled cells of the first rows."""

    @property
    def rows(self) -> Rows: ...

    @property
    def table(self) -> Table:
        """Without titles and empty rows. Rows that do not fit a table are refused."""


@dataclass
class TableGrid:
    """A sheet, a Parquet file or a data frame."""

    table: Table

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def top(self) -> list[list[str]]:
        table = with_header_row(self.table.take(np.arange(min(len(self.table), TOP_LINES))))
        return [list(filter(None, table.row(place))) for place in range(len(table))]

    @cached_property
    def rows(self) -> Rows:
        table = with_header_row(self.table)
        cells = pa.concat_arrays([column.text for column in table.columns])
        order = np.arange(len(cells)).reshape(-1, len(table)).T.ravel()
        return Rows.of(cells.take(order), np.repeat(table.rows, len(table.columns)))


def with_header_row(table: Table) -> Table:
    """With the columns' names as a first row, as a text file would have them."""
    if not table.named:
        return table
    titles = ["" if name == "unnamed 1" else name for name in names_of(table.columns)]
    columns = [
        Column(column.name, pa.concat_arrays([pa.array([title], TEXT), column.text]))
        for title, column in zip(titles, table.columns, strict=True)
    ]
    return replace(table, columns=columns, rows=np.append(0, table.rows), named=False)
