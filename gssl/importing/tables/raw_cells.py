"""A file is first read as `RawCells`, whose rows may differ in length, and then arranged into `GraphTables`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.importing.tables.column import TEXT, Column, names_of, to_numpy
from gssl.importing.tables.table import Table

TOP_LINES = 60  # a file's separator and layout are guessed from this many lines

# Whether raw cells have a certain layout.
Match = Literal["yes", "perhaps", "no"]


@dataclass
class RaggedRows:
    """Ragged rows hold a file's non-empty cells in reading order, each with the number of its row."""

    cells: pa.Array
    row: np.ndarray  # for each cell, the number of its row

    @classmethod
    def of(cls, cells: pa.Array, row: np.ndarray) -> "RaggedRows":
        text = Column.of("", cells).text
        return cls(text, row).where(to_numpy(pc.not_equal(text, "")))

    def where(self, kept: np.ndarray) -> "RaggedRows":
        return RaggedRows(self.cells.filter(kept), self.row[kept])

    @cached_property
    def starts(self) -> np.ndarray:
        """Returns the position in `cells` at which each row starts."""
        return np.flatnonzero(np.diff(self.row, prepend=-1))

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.row))

    @cached_property
    def place(self) -> np.ndarray:
        """Returns each cell's position within its row."""
        return np.arange(len(self.row)) - np.repeat(self.starts, self.widths)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, place: int) -> pa.Array:
        return self.cells[self.starts[place] : self.starts[place] + self.widths[place]]


class RawCells(Protocol):
    """Raw cells can be seen in three ways, each computed only when it is asked for."""

    @property
    def name(self) -> str: ...

    @property
    def top(self) -> list[list[str]]:
        """Returns the non-empty cells of the first rows."""

    @property
    def rows(self) -> RaggedRows:
        """Returns all the non-empty cells, in rows of any length."""

    @property
    def table(self) -> Table:
        """Returns the cells as a table without titles and empty rows, and refuses rows that do not fit one."""


@dataclass
class TableCells:
    """This is the `RawCells` of a sheet, a Parquet file or a data frame."""

    table: Table

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def top(self) -> list[list[str]]:
        table = with_header_row(self.table.take(np.arange(min(len(self.table), TOP_LINES))))
        return [list(filter(None, table.row(place))) for place in range(len(table))]

    @cached_property
    def rows(self) -> RaggedRows:
        table = with_header_row(self.table)
        cells = pa.concat_arrays([column.text for column in table.columns])
        order = np.arange(len(cells)).reshape(-1, len(table)).T.ravel()
        return RaggedRows.of(cells.take(order), np.repeat(table.rows, len(table.columns)))


def with_header_row(table: Table) -> Table:
    """Returns a table with its column names as a first row, as a text file would have them."""
    if not table.named:
        return table
    titles = ["" if name == "unnamed 1" else name for name in names_of(table.columns)]
    columns = [
        Column(column.name, pa.concat_arrays([pa.array([title], TEXT), column.text]))
        for title, column in zip(titles, table.columns, strict=True)
    ]
    return replace(table, columns=columns, rows=np.append(0, table.rows), named=False)


class GraphTables(NamedTuple):
    """Every format is read into a table of edges and perhaps one of nodes, with what else the file says."""

    edges: Table
    nodes: Table | None
    directed: bool | None = None  # where the format says
    id: str | None = None  # the node table's column that the edges refer to, where the format settles it
    is_graph_format: bool = False  # such as GraphML, whose nodes and edges surely belong together
    declared: pa.Array | None = None  # the nodes that the edges' file names, with an edge or without
    bipartite: bool = False  # where the file says
    raw: RawCells | None = None  # the file's own cells, if they are no edge table

    @classmethod
    def of_endpoints(
        cls,
        name: str,
        sources: pa.Array,
        targets: pa.Array,
        rows: np.ndarray,
        declared: pa.Array | None = None,
        weights: np.ndarray | None = None,
    ) -> "GraphTables":
        """Makes an edge table from the ids of the sources and the targets, and the file's row number for each edge."""
        columns = [Column("source", sources), Column("target", targets)]
        if weights is not None and (weights != 1).any():
            columns.append(Column("weight", pa.array(weights)))
        return cls(Table(name, columns, rows), None, declared=declared)
