"""Embeddings that were trained elsewhere, put in a graph's order."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gssl.data.graph import Graph
from gssl.errors import GsslError, choose
from gssl.importing import labels, names, roles
from gssl.importing.choices import RowOrder
from gssl.importing.column import Column, counting, names_of, natural_order, positions
from gssl.importing.feature_files import read_matrix
from gssl.importing.features import TELLING_ROWS, checked_numbers
from gssl.importing.files import File, refusing
from gssl.importing.findings import Findings, quoted
from gssl.importing.lists import Lists
from gssl.importing.request import EmbeddingPreview
from gssl.importing.sources import open_rows_by_id
from gssl.importing.table import Table

FRAME = "the data frame"


def read_embedding(
    source: Any, graph: Graph, id: str | None = None, row_order: str | None = None, findings: Findings | None = None
) -> np.ndarray:
    """A float32 row for each node of `graph.items`, from a file, a data frame or an array."""
    reader = _Reader(graph, id, row_order, findings or Findings())
    return reader.read(reader.open(source))


def preview_embedding(path: str, graph: Graph, id: str | None, row_order: str | None) -> EmbeddingPreview:
    """What would be read. A refusal counts as a doubt, since another id column may mend it."""
    reader, doubts = _Reader(graph, id, row_order, Findings()), []
    opened = reader.open(path)
    try:
        reader.read(opened)
    except GsslError as error:
        doubts.append(str(error))
    columns = [c for c in opened.columns if roles.could_be_id(c, opened)] if isinstance(opened, Table) else []
    return EmbeddingPreview(ids=names_of(columns), doubts=tuple(doubts), notes=tuple(reader.findings.notes))


class _Reader:
    def __init__(self, graph: Graph, id: str | None, row_order: str | None, findings: Findings) -> None:
        self.graph, self.id, self.findings, self.name = graph, id, findings, "the embedding"
        self.row_order = row_order and choose("row order", row_order, get_args(RowOrder))
        self.nodes = Column.of("", graph.items.node_ids.tolist()).text

    def open(self, source: Any) -> Table | np.ndarray:
        if isinstance(source, pd.DataFrame):
            self.name = FRAME
            with refusing(FRAME, "a table"):
                index = source.index.to_frame(index=False).set_axis([name or "" for name in source.index.names], axis=1)
                return Table.of_frame(FRAME, pd.concat([index, source.reset_index(drop=True)], axis=1))
        if not isinstance(source, str | Path):
            return self._with_any_ids(_checked_array(source))
        file = File(Path(source))
        self.name = file.name
        if file.suffix == ".npy":
            return self._with_any_ids(read_matrix(file))
        # Exports put a ' before an id that a spreadsheet would take for a formula.
        guarded = pc.replace_substring_regex(self.nodes, "^([-+=@])", r"'\1")
        table = open_rows_by_id(file, pa.concat_arrays([self.nodes, guarded]), None, self.findings)
        if table.row(0)[:3] == [str(len(table) - 1), str(len(table.columns) - 1), ""]:  # word2vec starts with its shape
            table = table.take(np.arange(1, len(table)))
        return replace(table, columns=[_unguarded(column, self.nodes, guarded) for column in table.columns])

    def _with_any_ids(self, matrix: np.ndarray) -> Table | np.ndarray:
        """An array in which a column of node ids stands beside the dimensions is a table, to be joined by id."""
        whole = _whole_columns(matrix)
        if len(whole) < matrix.shape[1] and len(matrix) > 3 and any(map(self._holds_nodes, whole)):
            return Table.of_frame(self.name, pd.DataFrame(matrix).rename(columns=lambda place: str(place + 1)))
        return matrix

    def read(self, opened: Table | np.ndarray) -> np.ndarray:
        if isinstance(opened, Table):
            matrix = self._of_table(opened)
        elif self.id:
            raise GsslError(f"There are no named columns in {self.name}, so it takes no --id.")
        else:
            matrix = opened[self._rows_by_order(len(opened))]
            columns = _whole_columns(matrix)
            leaks = self._leaks(list(columns), np.arange(len(matrix)), len(columns) < matrix.shape[1])
            matrix = np.delete(matrix, [columns[column] for column in leaks], axis=1)
        self.findings.note("read", matrix.shape[1], f"Columns of numbers in {self.name} are the dimensions.")
        return np.ascontiguousarray(matrix)

    def _of_table(self, table: Table) -> np.ndarray:
        key = self._key(table)
        rows = self._rows_by_order(len(table)) if key is None else self._rows_by_id(table, key)
        others = [column for column in table.columns if column is not key]
        extras = [column for column in others if _is_extra(column, table)]
        text = f"Columns of {self.name} that hold ids, labels or a split are no dimensions."
        self.findings.note("ignored", len(extras), text, names_of(extras))
        columns = [column for column in others if column not in extras]
        columns = [part for c in columns for part in (Lists.of_cells(table, c).as_columns() if c.holds_lists else [c])]
        leaks = self._leaks(columns, rows, False)
        if not (columns := [column for column in columns if column not in leaks]):
            raise GsslError(f"There is no column of numbers beside the ids in {self.name}.")
        matrix = np.empty((len(rows), len(columns)), np.float32)
        for place, column in enumerate(columns):
            values = checked_numbers(table, column, "An embedding holds only ids and numbers.")
            table.refuse(column, np.isnan(values), "is not a number. An embedding can have no gaps.")
            matrix[:, place] = values[rows]
        return matrix

    def _key(self, table: Table) -> Column | None:
        """None if the rows are only numbered, as pandas numbers those of any frame."""
        first = table.columns[0]
        is_numbered = names.is_named(first.name, r"unnamed\d*") and first.text.equals(counting(len(table)))
        if is_numbered and not self.id:
            rest = replace(table, columns=table.columns[1:])
            ids = [c for c in rest.columns if names.is_named(c.name, names.ID) or self._holds_nodes(c)]
            if not ids and (self.row_order or table.name == FRAME or self._holds_nodes(first)):
                return None
            if ids and table.name == FRAME:  # a frame's default index was never chosen by anyone
                table = rest
        # With the wrong number of rows, the refusals that follow say more than a doubt would.
        return roles.id_column(table, self.id, self.nodes, Findings(strict=len(table) == len(self.nodes)))

    def _holds_nodes(self, column: Column) -> bool:
        if column.is_fractional or column.distinct < len(column.cells):
            return False
        return bool(np.mean(roles.rows_of(column.text, self.nodes) >= 0) >= roles.NEARLY)

    def _rows_by_id(self, table: Table, key: Column) -> np.ndarray:
        ids, graph = table.ids(key), self.graph.name
        table.refuse(key, roles.rows_of(ids, self.nodes) < 0, f"is no node of {graph}.")
        table.refuse(key, positions(ids, ids) != np.arange(len(ids)), "is listed a second time.")
        rows = roles.rows_of(self.nodes, ids)
        if rows.min() < 0:
            absent = self.nodes.filter(rows < 0)
            raise GsslError(f"{self.name} lacks {len(absent):,} of the nodes of {graph}: {quoted(absent)}.")
        self.findings.note("read", len(rows), f"Rows of {self.name} are joined by the column {key.name!r}.")
        return rows

    def _rows_by_order(self, count: int) -> np.ndarray:
        graph, in_order = self.graph.name, np.arange(count)
        if count != len(self.nodes):
            raise GsslError(f"{self.name} has {count:,} rows, and {graph} needs {len(self.nodes):,}.")
        by_number = np.argsort(natural_order(self.nodes))
        ids = Column("", self.nodes)
        if self.row_order == "number" and not ids.is_whole:
            raise GsslError(f"The nodes of {graph} ({quoted(self.nodes[:3])}) have no numbers to order rows by.")
        if not self.row_order and (by_number != in_order).any() and ids.is_whole and np.ptp(ids.numbers) == count - 1:
            row = int(np.argmax(by_number != in_order))
            self.findings.doubt(
                f"Row {row} of {self.name}, counted from 0, may be node {ids.numbers.min() + row:.0f}, by its number, "
                f"or node {self.nodes[row]}, in the order of {graph}. "
                "Give --row-order number or --row-order graph."
            )
        order = "the nodes' numbers" if self.row_order == "number" else graph
        self.findings.note("read", count, f"Rows of {self.name} are taken in the order of {order}.")
        return by_number if self.row_order == "number" else in_order

    def _leaks(self, columns: list[Column], rows: np.ndarray, has_others: bool) -> list[Column]:
        """The columns that repeat the classes, unless nothing else varies: two classes may well be embedded so."""
        classes = Column.of("", pa.array(self.graph.items.labels[np.argsort(rows)]))
        leaks = [column for column in columns if labels.repeats_classes(column, classes)]
        if not has_others and not any(column.distinct > 1 for column in columns if column not in leaks):
            leaks = [column for column in leaks if not column.is_numeric]
        text = f"Columns of {self.name} that repeat the classes are no dimensions."
        self.findings.note("ignored", len(leaks), text, names_of(leaks))
        return leaks


def _checked_array(rows: Any) -> np.ndarray:
    try:
        matrix = np.ascontiguousarray(rows, np.float32)
    except (TypeError, ValueError, RuntimeError):
        raise GsslError("The embedding must be a file, a data frame or an array of numbers.") from None
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise GsslError("The embedding must have rows and columns of finite numbers.")
    return matrix


def _whole_columns(matrix: np.ndarray) -> dict[Column, int]:
    """Gives the columns whose first rows hold only whole numbers, with their places."""
    places = np.flatnonzero(~(matrix[:TELLING_ROWS] % 1).any(axis=0))
    return {Column.of(str(place + 1), pa.array(matrix[:, place])): place for place in places.tolist()}


def _is_extra(column: Column, table: Table) -> bool:
    """Row numbers, labels and splits that were saved alongside would leak into the scores."""
    if names.is_named(column.name, f"{names.ROW_NUMBER}|{names.ID}") or labels.could_be_split(column):
        return True
    if column.is_fractional:
        return False
    if labels.has_label_name(column, table) or names.is_named(column.name, names.SPLIT):
        return True
    numbers_rows = column.is_whole and column.distinct == len(table) == np.ptp(column.numbers) + 1
    return bool(numbers_rows) and len(table) > 3 and any(other.is_fractional for other in table.columns)


def _unguarded(column: Column, nodes: pa.Array, guarded: pa.Array) -> Column:
    if not column.is_text or not pc.any(pc.starts_with(column.text, "'")).as_py():
        return column
    original = nodes.take(pc.index_in(column.text, guarded))
    return replace(column, cells=pc.coalesce(original, column.text))
