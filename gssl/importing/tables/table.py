"""Whatever its format, a file becomes a `Table`, which remembers its name and row numbers for messages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError, choose
from gssl.importing.files import check_limit
from gssl.importing.log import ImportLog, quoted
from gssl.importing.tables.column import INFINITY, NUMBER, Column, names_of, to_numpy
from gssl.importing.tables.column_names import DRAWING, LABEL, is_named

# Ids are stored at the width of the longest.
LONGEST_ID = 300


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: list[Column]
    rows: np.ndarray  # the number of each row, as the user's editor shows it
    named: bool = True  # otherwise the columns are "1", "2", ...
    semicolons: bool = False  # a sign of decimal commas

    @classmethod
    def of(cls, name: str, columns: Iterable[tuple[Any, Any]], length: int) -> "Table":
        """Makes a table from pairs of a name and values. A column of equally long lists becomes several columns."""
        flat = [part for title, values in columns for part in _flattened(name, str(title), values)]
        return cls(name, flat, np.arange(1, length + 1)).renamed(names_of(flat))

    @classmethod
    def of_records(cls, name: str, records: Sequence[Mapping[str, Any]]) -> "Table":
        """Makes a table from dictionaries. An inner value goes by its own key, or by its path if two share a key."""
        flat = [dict(_leaves(record)) for record in records]
        paths = dict.fromkeys(path for record in flat for path in record)
        check_limit(name, "columns", len(paths))
        check_limit(name, "cells", len(paths) * len(records))
        keys = Counter(path[-1] for path in paths if not is_named(path[0], DRAWING))
        titles = [
            path[-1] if keys[path[-1]] == 1 and not is_named(path[0], DRAWING) else ".".join(path) for path in paths
        ]
        values = ([record.get(path) for record in flat] for path in paths)
        return cls.of(name, zip(titles, values, strict=True), len(records))

    @classmethod
    def of_frame(cls, name: str, frame: pd.DataFrame) -> "Table":
        def cells(series: pd.Series) -> Any:
            if series.dtype == object or isinstance(series.dtype, pd.SparseDtype):
                return series.astype(object).where(series.notna(), None).tolist()
            return pa.table({"": series}).column(0).combine_chunks()

        return cls.of(name, ((title, cells(series)) for title, series in frame.items()), len(frame))

    def __len__(self) -> int:
        return len(self.rows)

    def renamed(self, names: Iterable[str]) -> Self:
        """Returns the table with these column names, made unique and non-empty."""
        seen: Counter[str] = Counter()
        columns = []
        for place, (name, column) in enumerate(zip(names, self.columns, strict=True), 1):
            name = " ".join(name.split()) or f"unnamed {place}"
            seen[name] += 1
            columns.append(replace(column, name=name if seen[name] == 1 else f"{name} ({seen[name]})"))
        return replace(self, columns=columns)

    def take(self, places: np.ndarray) -> Self:
        """Returns the rows at these positions."""
        columns = [replace(column, cells=column.cells.take(places)) for column in self.columns]
        return replace(self, columns=columns, rows=self.rows[places])

    def without(self, dropped: np.ndarray) -> Self:
        """Returns the table without the rows in the mask `dropped`."""
        return self.take(np.flatnonzero(~dropped)) if dropped.any() else self

    def row(self, place: int) -> list[str]:
        return [column.cell(place) for column in self.columns]

    def column(self, name: str) -> Column:
        """Returns the column of this name, ignoring case, or raises a `GsslError` that lists the columns."""
        by_name = {column.name: column for column in self.columns}
        try:
            return by_name.get(name) or by_name[choose("column", name, by_name)]
        except GsslError:
            raise GsslError(f"{self.name} has no column {name!r}. It has {quoted(by_name, most=12)}.") from None

    def refuse(self, column: Column, bad: np.ndarray, cause: str) -> None:
        """Raises a `GsslError` that names the first cell in the mask `bad`, if there is one, and ends with `cause`."""
        if bad.any():
            place = int(bad.argmax())
            others = int(bad.sum()) - 1
            cell = quoted([column.cell(place)]) if column.cell(place) else "an empty cell"
            where = f"{self.name}, row {self.rows[place]}" + (f" (and {others:,} more)" if others else "")
            raise GsslError(f"{where}: {cell} in column {column.name!r} {cause}")

    def ids(self, column: Column) -> pa.Array:
        """Returns a column as node ids, and refuses empty, overlong and rounded ones. `NA` is an id."""
        lengths = to_numpy(pc.utf8_length(column.text))
        self.refuse(column, lengths == 0, "is no node id. Fill it in, or remove the row.")
        self.refuse(column, lengths > LONGEST_ID, f"is longer than the {LONGEST_ID} characters an id may have.")
        if pa.types.is_floating(column.cells.type):
            rounded = np.abs(column.numbers) >= 2 ** (np.finfo(to_numpy(column.cells).dtype).nmant + 1)
        else:
            rounded = to_numpy(pc.match_substring(column.text, "+"))
            rounded = column.matches(r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}$") if rounded.any() else rounded
        self.refuse(column, rounded, "is a long id that was rounded as a number. Save the ids as text.")
        return column.text

    def with_decimal(self, given: str | None, log: ImportLog) -> Self:
        """Returns the table with one decimal mark: `given`, or that of the first column that allows only one."""
        mark = given
        unsure = None
        for column in self.columns:
            if mark or not column.is_text or not column.matches("[.,]").any():
                continue
            if column.holds_lists or (is_named(column.name, LABEL) and not self.semicolons):  # 1,3 may be two classes
                continue
            point, comma = (column.matches(pattern) for pattern in NUMBER.values())
            if 2 * np.sum(point | comma | column.matches(INFINITY)) <= column.filled:
                continue
            if (point != comma).any():
                mark = "." if point.sum() >= comma.sum() else ","
            elif not unsure:
                fits_both = point & column.matches("[.,]" if self.semicolons else ",")
                if fits_both.any():
                    row = int(fits_both.argmax())
                    unsure = f"row {self.rows[row]}: the mark in {column.cell(row)!r}"
        if unsure and not mark:
            log.ambiguous(f"{self.name}, {unsure} may be decimal or group thousands. Give --decimal . or --decimal ,")
        return replace(self, columns=[replace(column, decimal=",") for column in self.columns]) if mark == "," else self


def _leaves(record: Mapping[Any, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*path, str(key)))
        else:
            is_one_word = isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)
            yield (*path, str(key)), value[0] if is_one_word else value


def _flattened(file: str, name: str, values: Any) -> Iterator[Column]:
    """Yields the values as one column, or as a column for each place if they are equally long lists of numbers."""
    if isinstance(values, pa.Array) and pa.types.is_nested(values.type):
        values = to_numpy(values)
    first = None if isinstance(values, pa.Array) else next((value for value in values if value is not None), None)
    if isinstance(first, list | np.ndarray) and len(first) and not is_named(name, LABEL):
        try:
            matrix = np.array([[np.nan] * len(first) if row is None else row for row in values], np.float64)
        except (ValueError, TypeError, OverflowError):
            matrix = np.zeros(0)  # ragged or not numbers: kept as text
        if matrix.ndim == 2:
            check_limit(file, "columns", matrix.shape[1])
            yield from (Column.of(f"{name}[{place}]", pa.array(part)) for place, part in enumerate(matrix.T))
            return
    yield Column.of(name, values)
