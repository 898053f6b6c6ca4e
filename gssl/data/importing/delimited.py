"""CSV, TSV and whitespace-separated text as a table of text cells, with any title and header still in it."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from gssl.data.importing.column import ANY_NUMBER, TEXT, Column
from gssl.data.importing.files import File, check_limit, refusing
from gssl.data.importing.findings import Findings
from gssl.data.importing.names import ID, is_named
from gssl.data.importing.table import Table
from gssl.errors import GsslError

SEPARATORS = {"tab": "\t", ";": ";", ",": ",", "|": "|", "space": " "}  # the earlier wins a tie
SAMPLE_LINES, SAMPLE_CHARACTERS = 60, 2_000_000
CHUNK_CELLS, FEWEST_CHUNK_ROWS = 60_000, 500  # small enough to stay in the processor's cache


def read_delimited(file: File, separator: str | None, findings: Findings) -> Table:
    text = "\n" + file.text()  # now every line follows a line end, and its position is its number
    lines = text.count("\n")
    check_limit(file.name, "rows", lines - 1)
    with refusing(file.name, "a table"):
        if re.match(r"\n.* \{('.*)?\}\n", text):  # NetworkX ends each edge with its attributes
            text, count = re.subn(r" \{.*\}(?=\n|\Z)", "", text)
            findings.note("ignored", count, f"Edge attributes in braces in {file.name} are not used.")
        mark = SEPARATORS[separator] if separator else _separator(_sample(text))
        usual = _usual_width([_cells(line, mark) for line in _sample(text)])
        text = _without_comments(text, mark, usual, file.name, findings)
        text = _with_row_names_headed(text, mark, usual)
        width = max((len(_cells(line, mark)) for line in _sample(text, comments=True)), default=1)
        check_limit(file.name, "columns", width)
        check_limit(file.name, "cells", width * lines)
        *columns, beyond = _parse(text, mark, width + 1, file.name)
    table = Table(file.name, columns, np.arange(len(beyond.cells)), named=False, semicolons=mark == ";")
    table.refuse(beyond, ~beyond.among([""]), "lies beyond the table's last column.")
    if mark == " " and 2 < usual <= width:  # here a gap shifts the cells after it
        short = columns[usual - 1].among([""]) & ~columns[0].among([""])
        short[: np.argmin(columns[usual - 1].among([""]))] = False
        table.refuse(columns[0], short, f"starts a row with fewer than the {usual} cells of the others.")
    return table


def _sample(text: str, comments: bool = False) -> list[str]:
    lines = [line for line in text[:SAMPLE_CHARACTERS].split("\n") if line.strip()]
    plain = list(islice((line for line in lines if not line.lstrip().startswith(("#", "%"))), SAMPLE_LINES))
    return lines[:SAMPLE_LINES] if comments or len(plain) < 2 else plain


def _cells(line: str, mark: str) -> list[str]:
    line = " ".join(line.split()) if mark == " " else line
    return next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(len(row) for row in rows if len(row) > 1)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _separator(lines: list[str]) -> str:
    """The one that cuts lines into numbers, or else the most lines into equally many cells."""

    def merit(mark: str) -> tuple[bool, int]:
        rows = [_cells(line, mark) for line in lines]
        width = max(_usual_width(rows), 2)
        fitting = [(line, row) for line, row in zip(lines, rows, strict=True) if len(row) == width]
        numeric = sum(all(re.match(ANY_NUMBER, cell.strip() or "0") for cell in row[:20]) for _, row in fitting)
        return 2 * numeric > len(lines), sum(mark != " " or not re.search(r"\t|[,;|]", line) for line, _ in fitting)

    return max(SEPARATORS.values(), key=merit)


def _without_comments(text: str, mark: str, width: int, name: str, findings: Findings) -> str:
    """Empty the lines that start with # or %, except rows such as `#python,#java` and a header such as `# id,label`."""
    comments = []

    def replacement(match: re.Match[str]) -> str:
        line = match[0].strip()
        bare = _cells(line.lstrip("#% "), mark)
        if match.start() == 0 and len(bare) == width > 1 and is_named(bare[0], ID):
            return "\n" + line.lstrip("#% ")
        is_row = not re.match(r"[#%]( |[#%]|$)", line) and len(_cells(line, mark)) == width > 1
        if is_row or line.count('"') % 2:  # an odd quote ends a cell of several lines
            return match[0]
        comments.append(line)
        return "\n"

    text = re.sub(r"\n *(?:[#%]|```).*", replacement, text)
    findings.note("ignored", len(comments), f"Comment lines in {name} were skipped.", comments)
    return text


def _with_row_names_headed(text: str, mark: str, width: int) -> str:
    """R's `write.table` gives its first column, the row names, no cell in the header."""
    lines = _sample(text)[:3]
    rows = [_cells(line, mark) for line in lines]
    if width < 3 or [len(row) for row in rows] != [width - 1, width, width] or is_named(rows[0][0], ID):
        return text
    counted = [row[0] for row in rows[1:]] == ["1", "2"] and not re.match(ANY_NUMBER, rows[0][0])
    quoted = all(line.startswith('"') for line in lines)
    return text.replace(f"\n{lines[0]}", f'\n""{mark}{lines[0]}', 1) if counted or quoted else text


def _parse(text: str, mark: str, width: int, name: str) -> list[Column]:
    """In chunks, so that only a part is ever held as Python strings."""
    parts: list[list[pa.Array]] = [[] for _ in range(width)]
    try:
        for chunk in pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if mark == " " else mark,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=max(CHUNK_CELLS // width, FEWEST_CHUNK_ROWS),
        ):
            for part, cells in zip(parts, chunk.to_numpy().T, strict=True):
                part.append(pa.array(cells, TEXT))
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise GsslError(f"{name}, row {int(found[1]) - 1}: {found[2]} cells, more than the rows above.") from None
        if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise GsslError(f"{name}, row {found[1]}: a quote opens here and never closes.") from None
        raise
    return [Column.of(str(place), pa.concat_arrays(part)) for place, part in enumerate(parts, 1)]
