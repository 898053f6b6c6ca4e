"""CSV, TSV and whitespace-separated text are cut into cells, with any title and header still in them."""

import io
import re
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing.files import File, check_limit, reading_as
from gssl.importing.formats.separators import SEPARATORS, guess_separator, split_line, usual_width
from gssl.importing.log import ImportLog
from gssl.importing.tables.column import ANY_NUMBER, TEXT, Column, to_numpy
from gssl.importing.tables.column_names import ID, is_named
from gssl.importing.tables.headers import trimmed
from gssl.importing.tables.raw_cells import TOP_LINES, RaggedRows
from gssl.importing.tables.table import Table

# Enough lines for some ids to recur, even among millions of nodes.
SAMPLE_LINES, SAMPLE_CHARACTERS = 5000, 2_000_000
CHUNK_CELLS, FEWEST_CHUNK_ROWS = 60_000, 500  # small enough to stay in the processor's cache
LINE = r'(?:[^\n"]+|(?<![^\s,;|])"[^"]*"(?![^\s,;|])|")+'  # a quoted cell may hold line ends
# A tuple or list such as `(0, 1)` that is not quoted. While the text is cut, noncharacters stand in for its separators.
_INNER = r'[^()\[\]"\t\n]'
TUPLE = rf"(?<![^\s,;|])[(\[](?:{_INNER}|[(\[]{_INNER}*[)\]])*[)\]](?![^\s,;|])"
STAND_INS = {mark: chr(0xFDD0 + place) for place, mark in enumerate(" ,;|")}


class TextCells:
    """This is the `RawCells` of a text file.

    `nodes` are the ids that the file is expected to hold, which help to find its separator. They are None for the file
    of edges.
    """

    def __init__(self, file: File, separator: str | None, nodes: pa.Array | None, log: ImportLog) -> None:
        self.name, self.log = file.name, log
        self.may_be_short = False  # whether rows may lack their last cells
        self.is_edge_list = False  # whether NetworkX's braces show that each row is an edge
        text = "\n" + file.text()  # now every line follows a line end, and its position is its number
        self.is_bipartite = text.startswith("\n% bip ")  # KONECT's mark
        self.line_count = text.count("\n")
        check_limit(file.name, "rows", self.line_count - 1)
        with reading_as(file.name, "a table"):
            if nodes is None:
                text = re.sub(r"\A\n#(?=.*\n# GMT )", "\n# ", text)  # NetworkX starts a list with its command line
                self.is_edge_list = _most_lines_match(text, r".*[\s,;|]\{('.*)?\}\s*$")
                text = _without_edge_syntax(_with_plain_weights(text, file.name, log) if self.is_edge_list else text)
            self.has_tuples = _most_lines_match(text, rf".*?(?=[(\[]){TUPLE}")
            if self.has_tuples:
                stand_ins = str.maketrans(STAND_INS)
                text = re.sub(TUPLE, lambda group: group[0].translate(stand_ins), text)
            lines = _first_lines(text, SAMPLE_LINES)
            mark = SEPARATORS[separator] if separator else guess_separator(file.name, lines, nodes, log)
            self.mark = mark
            self.usual_width = usual_width([split_line(line, mark) for line in lines[:TOP_LINES]])
            text = _without_comments(text, mark, self.usual_width, file.name, log)
            self.text = _with_row_names_headed(text, mark, self.usual_width)
            self.first_rows = [split_line(line, mark) for line in _first_lines(self.text, comments=True)]

    @cached_property
    def top(self) -> list[list[str]]:
        filled = (list(filter(None, self._restored(pa.array(row, TEXT)).to_pylist())) for row in self.first_rows)
        return list(filter(None, filled))

    @cached_property
    def rows(self) -> RaggedRows:
        with reading_as(self.name, "a table"):
            lines = pc.split_pattern(pa.array([self.text], TEXT), "\n").flatten()
            if '"' in self.text:
                split = pa.array([split_line(line, self.mark) for line in lines.to_pylist()], pa.list_(TEXT))
            else:
                split = pc.ascii_split_whitespace(lines) if self.mark == " " else pc.split_pattern(lines, self.mark)
        check_limit(self.name, "cells", len(split.flatten()))
        return RaggedRows.of(self._restored(split.flatten()), to_numpy(split.value_parent_indices()))

    @cached_property
    def table(self) -> Table:
        width = max(map(len, self.first_rows), default=1)
        check_limit(self.name, "columns", width)
        check_limit(self.name, "cells", width * self.line_count)
        with reading_as(self.name, "a table"):
            parsed = _parse(self.text, self.mark, width + 1, self.name)
        *columns, beyond = (Column(str(place), self._restored(part)) for place, part in enumerate(parsed, 1))
        table = Table(self.name, columns, np.arange(len(beyond.cells)), named=False, semicolons=self.mark == ";")
        table.refuse(beyond, ~beyond.is_any_of([""]), "lies beyond the table's last column.")
        if (
            self.mark == " " and 2 < self.usual_width <= width and not self.may_be_short
        ):  # a gap shifts the cells after it
            lacks_last = columns[self.usual_width - 1].is_any_of([""])
            short = lacks_last & ~columns[0].is_any_of([""])
            short[: np.argmin(lacks_last)] = False  # titles above the first full row
            table.refuse(columns[0], short, f"starts a row with fewer than the {self.usual_width} cells of the others.")
        return trimmed(table, self.log)

    def _restored(self, texts: pa.Array) -> pa.Array:
        """Returns the cells trimmed, and with the separators inside their tuples put back."""
        if self.has_tuples:
            for mark, stand_in in STAND_INS.items():
                texts = pc.replace_substring(texts, stand_in, mark)
        return Column.of("", texts).text


def _first_lines(text: str, count: int = TOP_LINES, comments: bool = False) -> list[str]:
    """Returns the first `count` lines that are not empty, or only a few if they are very long."""
    lines: list[str] = []
    plain: list[str] = []
    for found in re.finditer(LINE, text):
        if len(lines if comments else plain) == count or (found.start() > SAMPLE_CHARACTERS and len(plain) > 5):
            break
        if found[0].strip():
            lines.append(found[0])
            if not found[0].lstrip().startswith(("#", "%")):
                plain.append(found[0])
    return lines[:count] if comments or len(plain) < 2 else plain


def _most_lines_match(text: str, pattern: str) -> bool:
    """Returns whether the pattern matches the start of most of the first lines."""
    lines = _first_lines(text)
    return 2 * sum(re.match(pattern, line) is not None for line in lines) > len(lines)


def _with_plain_weights(text: str, name: str, log: ImportLog) -> str:
    """Rewrites NetworkX's `0 1 {'weight': 2}` as `0 1 2`. Of the attributes in the braces, it keeps only the weight."""
    keys = dict.fromkeys(re.findall(r"[{ ]'([^'\n]*)': ", text))
    log.leave_out(name, "edge attribute", "in braces, only 'weight' is read", [key for key in keys if key != "weight"])

    def plain(braces: re.Match[str]) -> str:
        weight = re.search(r"'weight': (?:np\.\w+\(|')?([-+.\w]+)", braces[2])
        return braces[1] + (weight[1] if weight else "1") if "weight" in keys else ""

    return re.sub(r"([ \t,;|]+)(\{.*\}) *(?=\n|\Z)", plain, text)


def _without_edge_syntax(text: str) -> str:
    """Rewrites edges that Python printed as plain rows: `(0, 1)` or `0: [1, 2]`."""
    if _most_lines_match(text, rf"\s*{TUPLE},?\s*$"):
        text = re.sub(r"\n *[(\[](.*)[)\]],? *(?=\n|\Z)", r"\n\1", text)
    if _most_lines_match(text, r"\s*[^\s,;|]+ ?:(\s|$)"):
        text = re.sub(r"\n *([^\s,;|]+) ?:(?=\s|\Z)(.*)", _node_and_neighbours, text)
    return text


def _node_and_neighbours(line: re.Match[str]) -> str:
    return "\n" + "\t".join([line[1], *re.findall(r"[^\s,;\[\]]+", line[2])])


def _without_comments(text: str, mark: str, width: int, name: str, log: ImportLog) -> str:
    """Blanks the lines that start with # or %, except rows such as `#python,#java` and a header like `# id,label`."""
    comments = []

    def replacement(match: re.Match[str]) -> str:
        line = match[0].strip()
        bare = split_line(line.lstrip("#% "), mark)
        if match.start() == 0 and len(bare) == width > 1 and is_named(bare[0], ID):
            return "\n" + line.lstrip("#% ")
        is_row = not re.match(r"[#%]( |[#%]|$)", line) and len(split_line(line, mark)) == width > 1
        if is_row or line.count('"') % 2:  # an odd quote ends a cell of several lines
            return match[0]
        comments.append(line)
        return "\n"

    text = re.sub(r"\n *(?:[#%]|```).*", replacement, text)
    log.note("ignored", len(comments), f"Comment lines in {name} were skipped.", comments)
    return text


def _with_row_names_headed(text: str, mark: str, width: int) -> str:
    """Adds the header cell that R's `write.table` leaves out above its first column, the row names."""
    lines = _first_lines(text, 3)
    rows = [split_line(line, mark) for line in lines]
    if width < 3 or [len(row) for row in rows] != [width - 1, width, width] or is_named(rows[0][0], ID):
        return text
    counted = [row[0] for row in rows[1:]] == ["1", "2"] and not re.match(ANY_NUMBER, rows[0][0])
    quoted = all(line.startswith('"') for line in lines)
    square = [row[0] for row in rows[1:]] == rows[0][:2]  # a matrix, whose rows are named as its columns are
    return text.replace(f"\n{lines[0]}", f'\n""{mark}{lines[0].lstrip()}', 1) if counted or quoted or square else text


def _parse(text: str, mark: str, width: int, name: str) -> list[pa.Array]:
    """Cuts the text into `width` columns, in chunks, so that only a part is ever held as Python strings."""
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
