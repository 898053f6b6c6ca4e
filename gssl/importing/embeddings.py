"""This module reads embeddings that were trained elsewhere, and puts their rows in a graph's order."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gssl.data.graph import Graph
from gssl.errors import GsslError, choose
from gssl.importing.columns.features import ENOUGH_ROWS, checked_numbers
from gssl.importing.columns.labels import has_label_name, repeats_classes
from gssl.importing.columns.node_ids import CLOSE_FIT, could_be_id, id_column, rows_of
from gssl.importing.columns.number_lists import NumberLists
from gssl.importing.columns.split import could_be_split
from gssl.importing.files import File, reading_as
from gssl.importing.formats.matrices import read_matrix
from gssl.importing.formats.opening import open_rows_by_id
from gssl.importing.log import ImportLog, quoted
from gssl.importing.option_values import RowOrder
from gssl.importing.request import EmbeddingPreview
from gssl.importing.tables import column_names
from gssl.importing.tables.column import Column, index_in, names_of, natural_order, numbered_ids
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.table import Table

FRAME = "the data frame"
SPECIAL_TOKEN = r"(?i)^(</?s>|<(unk|pad|eos|bos)>|\[(unk|pad)\])$"


class _Vectors(File):
    """This is a file of vectors. If it starts with their shape, as word2vec's do, that line is left blank."""

    def text(self) -> str:
        text = super().text()
        shape = re.match(r"\s*([1-9]\d*)[ \t,;]+(\d+)[ \t,;]*(?=\n(.*))", text)
        if not shape:
            return text
        count, dimensions, width = int(shape[1]), int(shape[2]), len(re.findall(r"[^\s,;]+", shape[3]))
        is_shape = width > dimensions and (width > 2 or text.strip().count("\n") == count)
        return text[shape.end() :] if is_shape else text


def read_embedding(
    source: Any, graph: Graph, id: str | None = None, row_order: str | None = None, log: ImportLog | None = None
) -> np.ndarray:
    """Returns a float32 matrix with a row for each node of `graph.items`, from a file, a data frame or an array.

    Rows are joined by the column `id`, which is guessed if left out. Rows without ids go by `row_order`. Columns that
    hold ids, labels or a split are left out.
    """
    reader = _Reader(graph, id, row_order, log or ImportLog())
    return reader.read(reader.open(source))


def preview_embedding(path: str, graph: Graph, id: str | None, row_order: str | None) -> EmbeddingPreview:
    """Reports what `read_embedding` would do. An error counts as an ambiguity, since another id column may mend it."""
    reader = _Reader(graph, id, row_order, ImportLog())
    ambiguities = []
    opened = reader.open(path)
    try:
        reader.read(opened)
    except GsslError as error:
        ambiguities.append(str(error))
    columns = [c for c in opened.columns if could_be_id(c, opened)] if isinstance(opened, Table) else []
    return EmbeddingPreview(ids=names_of(columns), ambiguities=tuple(ambiguities), notes=tuple(reader.log.notes))


class _Reader:
    def __init__(self, graph: Graph, id: str | None, row_order: str | None, log: ImportLog) -> None:
        self.graph = graph
        self.id = id
        self.log = log
        self.name = "the embedding"  # for messages; `open` replaces it with the file's name
        self.row_order = choose("row order", row_order, get_args(RowOrder)) if row_order else None
        self.nodes = Column.of("", graph.items.node_ids.tolist()).text

    def open(self, source: Any) -> Table | np.ndarray:
        """Returns the source as a table if it may have ids, and otherwise as a matrix."""
        if isinstance(source, pd.DataFrame):
            self.name = FRAME
            with reading_as(FRAME, "a table"):
                index = source.index.to_frame(index=False).set_axis([name or "" for name in source.index.names], axis=1)
                return Table.of_frame(FRAME, pd.concat([index, source.reset_index(drop=True)], axis=1))
        if not isinstance(source, str | Path):
            return self._with_any_ids(_checked_array(source))
        file = File(Path(source))
        self.name = file.name
        if file.suffix == ".npy":
            matrix = read_matrix(file)
            if len(bad := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
                raise GsslError(f"{file.name} holds NaN or infinite values, first in row {bad[0]} (counted from 0).")
            return self._with_any_ids(matrix)
        # Exports put a ' before an id that a spreadsheet would take for a formula.
        escaped = pc.replace_substring_regex(self.nodes, "^([-+=@])", r"'\1")
        table = open_rows_by_id(_Vectors(file.path), pa.concat_arrays([self.nodes, escaped]), None, self.log)
        first = table.columns[0]
        is_token = first.matches(SPECIAL_TOKEN) & (index_in(first.text, self.nodes) < 0)
        self.log.leave_out(file.name, "row", "special tokens of word2vec", first.text.filter(is_token))
        table = table.without(is_token)
        return replace(table, columns=[_unescaped(column, self.nodes, escaped) for column in table.columns])

    def _with_any_ids(self, matrix: np.ndarray) -> Table | np.ndarray:
        """Turns an array into a table if a column of node ids stands beside its dimensions."""
        whole = _whole_columns(matrix)
        if len(whole) < matrix.shape[1] and len(matrix) > 3 and any(map(self._holds_nodes, whole)):
            return Table.of_frame(self.name, pd.DataFrame(matrix).rename(columns=lambda place: str(place + 1)))
        return matrix

    def read(self, opened: Table | np.ndarray) -> np.ndarray:
        """Returns the embedding (nodes, dimensions) in the graph's order."""
        if isinstance(opened, Table):
            matrix = self._of_table(opened)
        elif self.id:
            raise GsslError(f"There are no named columns in {self.name}, so it takes no --id.")
        else:
            matrix = opened[self._rows_by_order(len(opened))]
            columns = _whole_columns(matrix)
            leaks = self._label_leaks(list(columns), np.arange(len(matrix)), has_others=len(columns) < matrix.shape[1])
            matrix = np.delete(matrix, [columns[column] for column in leaks], axis=1)
        self.log.note("read", matrix.shape[1], f"Columns of numbers in {self.name} are the dimensions.")
        return np.ascontiguousarray(matrix)

    def _of_table(self, table: Table) -> np.ndarray:
        key = self._id_column(table)
        rows = self._rows_by_order(len(table)) if key is None else self._rows_by_id(table, key)
        others = [column for column in table.columns if column is not key]
        extras = [column for column in others if _is_extra(column, table)]
        text = f"Columns of {self.name} that hold ids, labels or a split are no dimensions."
        self.log.note("ignored", len(extras), text, names_of(extras))
        columns = [column for column in others if column not in extras]
        columns = [part for column in columns for part in _dimensions(table, column)]
        leaks = self._label_leaks(columns, rows, has_others=False)
        columns = [column for column in columns if column not in leaks]
        if not columns:
            raise GsslError(f"There is no column of numbers beside the ids in {self.name}.")
        matrix = np.empty((len(rows), len(columns)), np.float32)
        for place, column in enumerate(columns):
            values = checked_numbers(table, column, "An embedding holds only ids and numbers.")
            table.refuse(column, ~np.isfinite(values), "is not a number. An embedding can have no gaps.")
            matrix[:, place] = values[rows]
        return matrix

    def _id_column(self, table: Table) -> Column | None:
        """Returns the id column, or None if the rows are only numbered, as pandas numbers those of any frame."""
        first = table.columns[0]
        is_numbered = is_named(first.name, r"unnamed\d*") and first.text.equals(numbered_ids(len(table)))
        if is_numbered and not self.id:
            rest = replace(table, columns=table.columns[1:])
            ids = [c for c in rest.columns if is_named(c.name, column_names.ID) or self._holds_nodes(c)]
            if not ids and (self.row_order or table.name == FRAME or self._holds_nodes(first)):
                return None
            if ids and table.name == FRAME:  # a frame's default index was never chosen by anyone
                table = rest
        # With the wrong number of rows, the refusals that follow say more than an ambiguity would.
        return id_column(table, self.id, self.nodes, ImportLog(strict=len(table) == len(self.nodes)))

    def _holds_nodes(self, column: Column) -> bool:
        if column.is_fractional or column.distinct < len(column.cells):
            return False
        return bool(np.mean(rows_of(column.text, self.nodes) >= 0) >= CLOSE_FIT)

    def _rows_by_id(self, table: Table, key: Column) -> np.ndarray:
        """Returns each node's row in the table, which must list every node once and nothing else."""
        ids = table.ids(key)
        graph = self.graph.name
        table.refuse(key, rows_of(ids, self.nodes) < 0, f"is no node of {graph}.")
        table.refuse(key, index_in(ids, ids) != np.arange(len(ids)), "is listed a second time.")
        rows = rows_of(self.nodes, ids)
        if rows.min() < 0:
            absent = self.nodes.filter(rows < 0)
            raise GsslError(f"{self.name} lacks {len(absent):,} of the nodes of {graph}: {quoted(absent)}.")
        self.log.note("read", len(rows), f"Rows of {self.name} are joined by the column {key.name!r}.")
        return rows

    def _rows_by_order(self, count: int) -> np.ndarray:
        """Returns each node's row among `count` rows without ids."""
        graph = self.graph.name
        in_order = np.arange(count)
        if count != len(self.nodes):
            raise GsslError(f"{self.name} has {count:,} rows, and {graph} needs {len(self.nodes):,}.")
        by_number = np.argsort(natural_order(self.nodes))
        ids = Column("", self.nodes)
        if self.row_order == "number" and not ids.is_whole:
            raise GsslError(f"The nodes of {graph} ({quoted(self.nodes[:3])}) have no numbers to order rows by.")
        if not self.row_order and (by_number != in_order).any() and ids.is_whole and np.ptp(ids.numbers) == count - 1:
            row = int(np.argmax(by_number != in_order))
            self.log.ambiguous(
                f"Row {row} of {self.name}, counted from 0, may be node {ids.numbers.min() + row:.0f}, by its number, "
                f"or node {self.nodes[row]}, in the order of {graph}. "
                "Give --row-order number or --row-order graph."
            )
        order = "the nodes' numbers" if self.row_order == "number" else graph
        self.log.note("read", count, f"Rows of {self.name} are taken in the order of {order}.")
        return by_number if self.row_order == "number" else in_order

    def _label_leaks(self, columns: list[Column], rows: np.ndarray, has_others: bool) -> list[Column]:
        """Returns the columns that repeat the classes, unless nothing else varies: two classes may be embedded so."""
        classes = Column.of("", pa.array(self.graph.items.labels[np.argsort(rows)]))
        leaks = [column for column in columns if repeats_classes(column, classes)]
        if not has_others and not any(column.distinct > 1 for column in columns if column not in leaks):
            leaks = [column for column in leaks if not column.is_numeric]
        text = f"Columns of {self.name} that repeat the classes are no dimensions."
        self.log.note("ignored", len(leaks), text, names_of(leaks))
        return leaks


def _checked_array(rows: Any) -> np.ndarray:
    try:
        if hasattr(rows, "detach"):  # a tensor may be sparse, on a GPU, or part of a computation
            rows = rows.detach().to_dense().float().cpu()
        matrix = np.ascontiguousarray(rows.toarray() if hasattr(rows, "toarray") else rows, np.float32)
    except (TypeError, ValueError, RuntimeError):
        raise GsslError("The embedding must be a file, a data frame or an array of numbers.") from None
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise GsslError("The embedding must have rows and columns of finite numbers.")
    return matrix


def _whole_columns(matrix: np.ndarray) -> dict[Column, int]:
    """Returns the columns whose first rows hold only whole numbers, each with its position."""
    places = np.flatnonzero(~(matrix[:ENOUGH_ROWS] % 1).any(axis=0))
    return {Column.of(str(place + 1), pa.array(matrix[:, place])): place for place in places.tolist()}


def _dimensions(table: Table, column: Column) -> list[Column]:
    return NumberLists.of_cells(table, column).as_columns() if column.holds_lists else [column]


def _is_extra(column: Column, table: Table) -> bool:
    """Returns whether a column holds row numbers, labels or a split, which would leak into the scores."""
    if is_named(column.name, f"{column_names.ROW_NUMBER}|{column_names.ID}") or could_be_split(column):
        return True
    if column.is_fractional:
        return False
    if has_label_name(column, table) or is_named(column.name, column_names.SPLIT):
        return True
    numbers_rows = column.is_whole and column.distinct == len(table) == np.ptp(column.numbers) + 1
    return bool(numbers_rows) and len(table) > 3 and any(other.is_fractional for other in table.columns)


def _unescaped(column: Column, nodes: pa.Array, escaped: pa.Array) -> Column:
    """Removes the ' that an export put before an id that looks like a formula."""
    if not column.is_text or not pc.any(pc.starts_with(column.text, "'")).as_py():
        return column
    original = nodes.take(pc.index_in(column.text, escaped))
    return replace(column, cells=pc.coalesce(original, column.text))
