"""Excel workbooks and Parquet files are read as tables."""

import warnings
from dataclasses import replace
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing.files import File, check_limit, reading_as
from gssl.importing.tables.table import Table

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet",)


def read_sheets(file: File) -> dict[str, Table]:
    """Returns the visible sheets that hold anything, by title, with any title rows and header still in them."""
    import openpyxl

    sheets = {}
    with reading_as(file.name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        # Streamed: other readers make room for the whole rectangle up to one far-off cell.
        for sheet in openpyxl.load_workbook(file.archive(), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            if sheet.sheet_state != "visible":
                continue
            rows = []
            width = 1
            for row in sheet.iter_rows(values_only=True):
                rows.append([_as_shown(cell) for cell in row])
                width = max(width, len(row))
                check_limit(file.name, "cells in a sheet", width * len(rows))
            if any(cell is not None for row in rows for cell in row):
                table = Table.of(file.name, enumerate(zip_longest(*rows), 1), len(rows))
                sheets[sheet.title] = replace(table, named=False)
    if not sheets:
        raise GsslError(f"{file.name} is empty.")
    return sheets


def _as_shown(cell: object) -> object:
    """Excel keeps 15 digits of a number, so a longer one must not pass for an exact id."""
    return float(cell) if isinstance(cell, int) and abs(cell) >= 1e15 else cell


def read_parquet(file: File) -> Table:
    """Returns a Parquet file as a table with any pandas index first. Its size is checked before it is unpacked."""
    from pyarrow import parquet

    with reading_as(file.name, "Parquet"):
        content = pa.BufferReader(file.read())
        layout = parquet.read_metadata(content)
        check_limit(file.name, "rows", layout.num_rows)
        check_limit(file.name, "columns", layout.num_columns)
        groups = map(layout.row_group, range(layout.num_row_groups))
        chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
        check_limit(file.name, "cells", sum(chunk.num_values for chunk in chunks))
        file.check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks))
        # Text stays coded until its full size is known: one long value may be repeated in every row.
        paths = list({chunk.path_in_schema for chunk in chunks})
        table = parquet.ParquetFile(content, read_dictionary=paths).read()
        table.validate(full=True)
        file.check_unpacked(sum(_text_size(chunk) for column in table.columns for chunk in column.chunks))
        names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        columns = [column.combine_chunks() for column in table.columns]
        # pandas stores an index that counts up as three numbers. A named one is a column to its user.
        stored_indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
        for index in stored_indexes:
            if isinstance(index, dict) and index["name"]:
                names.append(index["name"])
                columns.append(pa.array(range(index["start"], index["stop"], index["step"])[: len(table)]))
                if len(columns[-1]) != len(table):
                    raise ValueError("its index is shorter than its columns")
        # The index comes first, as in a CSV file.
        indexes = [index["name"] if isinstance(index, dict) else index for index in stored_indexes]
        pairs = sorted(zip(names, columns, strict=True), key=lambda pair: pair[0] not in ("", *indexes))
        return Table.of(file.name, pairs, len(table))


def _text_size(array: pa.Array) -> int:
    """Returns the bytes that an array's dictionary-coded text takes once it is decoded."""
    if pa.types.is_struct(array.type):
        return sum(map(_text_size, array.flatten()))
    if pa.types.is_nested(array.type):
        return _text_size(array.values)
    if not pa.types.is_dictionary(array.type) or pa.types.is_primitive(array.type.value_type):
        return 0
    return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
