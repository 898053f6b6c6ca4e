"""CSV, TSV and whitespace-separated text as cells, with any title and header still in them."""

import io
import re
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing.column import ANY_NUMBER, TEXT, Column, flags
from gssl.importing.files import File, check_limit, refusing
from gssl.importing.findings import Findings
from gssl.importing.grid import Rows
from gssl.importing.headers import trimmed
from gssl.importing.names import ID, is_named
from gssl.importing.separators import SEPARATORS, TOP_LINES, cells, guess_separator, usual_width
from gssl.importing.table import Table

# Enough lines for some ids to recur, even among millions of nodes.
SAMPLE_LINES, SAMPLE_CHARACTERS = 5000, 2_000_000
CHUNK_CELLS, FEWEST_CHUNK_ROWS = 60_000, 500  # small enough to stay in the processor's cache
LINE = r'(?:[^\n"]+|(?<![^\s,;|])"[^"]*"(?![^\s,;|])|")+'  # a quoted cell may hold line ends
# A tuple or list such as `(0, 1)` that is not quoted. While the text is cut, noncharacters stand in for its separators.
_INNER = r'[^()\[\]"\t\n]'
GROUP = rf"(?<![^\s,;|])[(\[](?:{_INNER}|[(\[]{_INNER}*[)\]])*[)\]](?![^\s,;|])"
STAND_INS = {mark: chr(0xFDD0 + place) for place, mark in enumerate(" ,;|")}


class Delimited:
    """The grid of a text file. `nodes` are ids that it is about; an edge table has none yet."""

    def __init__(self, file: File, separator: str | None, nodes: pa.Array | None, findings: Findings) -> None:
        self.name, self.findings = file.name, findings
        self.may_be_short = False  # whether rows may lack their last cells
        text = "\n" + file.text()  # now every line follows a line end, and its position is its number
        self.is_bipartite = text.startswith("\n% bip ")  # KONECT's mark
        self.lines = text.count("\n")
        check_limit(file.name, "rows", self.lines - 1)
        with refusing(file.name, "a table"):
            text = _without_edge_syntax(text, file.name, findings) if nodes is None else text
            self.has_groups = _most(text, rf".*?(?=[(\[]){GROUP}")
            if self.has_groups:
                hidden = str.maketrans(STAND_INS)
                text = re.sub(GROUP, lambda group: group[0].translate(hidden), text)
            lines = _sample(text, SAMPLE_LINES)
            self.mark = mark = (
                SEPARATORS[separator] if separator else guess_separator(file.name, lines, nodes, findings)
            )
            self.usual = usual_width([cells(line, mark) for line in lines[:TOP_LINES]])
            text = _without_comments(text, mark, self.usual, file.name, findings)
            self.text = _with_row_names_headed(text, mark, self.usual)
            self.first_rows = [cells(line, mark) for line in _sample(self.text, comments=True)]

    @cached_property
    def top(self) -> list[list[str]]:
        filled = (list(filter(None, self._restored(pa.array(row, TEXT)).to_pylist())) for row in self.first_rows)
        return list(filter(None, filled))

    @cached_property
    def rows(self) -> Rows:
        with refusing(self.name, "a table"):
            lines = pc.split_pattern(pa.array([self.text], TEXT), "\n").flatten()
            if '"' in self.text:
                split = pa.array([cells(line, self.mark) for line in lines.to_pylist()], pa.list_(TEXT))
            else:
                split = pc.ascii_split_whitespace(lines) if self.mark == " " else pc.split_pattern(lines, self.mark)
        check_limit(self.name, "cells", len(split.flatten()))
        return Rows.of(self._restored(split.flatten()), flags(split.value_parent_indices()))

    @cached_property
    def table(self) -> Table:
        width, usual = max(map(len, self.first_rows), default=1), self.usual
        check_limit(self.name, "columns", width)
        check_limit(self.name, "cells", width * self.lines)
        with refusing(self.name, "a table"):
            parsed = _parse(self.text, self.mark, width + 1, self.name)
        *columns, beyond = (Column(str(place), self._restored(part)) for place, part in enumerate(parsed, 1))
        table = Table(self.name, columns, np.arange(len(beyond.cells)), named=False, semicolons=self.mark == ";")
        table.refuse(beyond, ~beyond.among([""]), "lies beyond the table's last column.")
        if self.mark == " " and 2 < usual <= width and not self.may_be_short:  # here a gap shifts the cells after it
            short = columns[usual - 1].among([""]) & ~columns[0].among([""])
            short[: np.argmin(columns[usual - 1].among([""]))] = False
            table.refuse(columns[0], short, f"starts a row with fewer than the {usual} cells of the others.")
        return trimmed(table, self.findings)

    def _restored(self, texts: pa.Array) -> pa.Array:
        for mark, stand_in in STAND_INS.items() if self.has_groups else ():
            texts = pc.replace_substring(texts, stand_in, mark)
        return Column.of("", texts).text


def _sample(text: str, count: int = TOP_LINES, comments: bool = False) -> list[str]:
    """The first lines, whole. Of very long ones, only a few."""
    lines: list[str] = []
    plain: list[str] = []
    for found in re.finditer(LINE, text):
        if len(lines if comments else plain) == count or (found.start() > SAMPLE_CHARACTERS and len(plain) > 5):
            break
        if found[0].strip():
            lines.append(found[0])
            plain += [] if found[0].lstrip().startswith(("#", "%")) else [found[0]]
    return lines[:count] if comments or len(plain) < 2 else plain


def _most(text: str, pattern: str) -> bool:
    """Whether most of the first lines start so."""
    lines = _sample(text)
    return 2 * sum(re.match(pattern, line) is not None for line in lines) > len(lines)


def _without_edge_syntax(text: str, name: str, findings: Findings) -> str:
    """Edges as Python prints them: `0 1 {'weight': 2}` from NetworkX, `(0, 1)`, or `0: [1, 2]`."""
    if _most(text, r".*[\s,;|]\{('.*)?\}\s*$"):
        text, count = re.subn(r"[ \t,;|]+\{.*\} *(?=\n|\Z)", "", text)
        findings.note("ignored", count, f"Edge attributes in braces in {name} are not used.")
    if _most(text, rf"\s*{GROUP},?\s*$"):
        text = re.sub(r"\n *[(\[](.*)[)\]],? *(?=\n|\Z)", r"\n\1", text)
    if _most(text, r"\s*[^\s,;|]+ ?:(\s|$)"):
        text = re.sub(r"\n *([^\s,;|]+) ?:(?=\s|\Z)(.*)", _node_and_neighbours, text)
    return text


def _node_and_neighbours(line: re.Match[str]) -> str:
    return "\n" + "\t".join([line[1], *re.findall(r"[^\s,;\[\]]+", line[2])])


def _without_comments(text: str, mark: str, width: int, name: str, findings: Findings) -> str:
    """Empty the lines that start with # or %, except rows such as `#python,#java` and a header such as `# id,label`."""
    comments = []

    def replacement(match: re.Match[str]) -> str:
        line = match[0].strip()
        bare = cells(line.lstrip("#% "), mark)
        if match.start() == 0 and len(bare) == width > 1 and is_named(bare[0], ID):
            return "\n" + line.lstrip("#% ")
        is_row = not re.match(r"[#%]( |[#%]|$)", line) and len(cells(line, mark)) == width > 1
        if is_row or line.count('"') % 2:  # an odd quote ends a cell of several lines
            return match[0]
        comments.append(line)
        return "\n"

    text = re.sub(r"\n *(?:[#%]|```).*", replacement, text)
    findings.note("ignored", len(comments), f"Comment lines in {name} were skipped.", comments)
    return text


def _with_row_names_headed(text: str, mark: str, width: int) -> str:
    """R's `write.table` gives its first column, the row names, no cell in the header."""
    lines = _sample(text, 3)
    rows = [cells(line, mark) for line in lines]
    if width < 3 or [len(row) for row in rows] != [width - 1, width, width] or is_named(rows[0][0], ID):
        return text
    counted = [row[0] for row in rows[1:]] == ["1", "2"] and not re.match(ANY_NUMBER, rows[0][0])
    quoted = all(line.startswith('"') for line in lines)
    square = [row[0] for row in rows[1:]] == rows[0][:2]  # a matrix, whose rows are named as its columns are
    return text.replace(f"\n{lines[0]}", f'\n""{mark}{lines[0].lstrip()}', 1) if counted or quoted or square else text


def _parse(text: str, mark: str, width: int, name: str) -> list[pa.Array]:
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
            for part, column in zip(parts, chunk.to_numpy().T, strict=True):
                part.append(pa.array(column, TEXT))
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise GsslError(f"{name}, row {int(found[1]) - 1}: {found[2]} cells, more than the rows above.") from None
        if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise GsslError(f"{name}, row {found[1]}: a quote opens here and never closes.") from None
        raise
    return [pa.concat_arrays(part) for part in parts]
