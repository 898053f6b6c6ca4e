"""This module guesses which character separates the cells of a text table, whose cells may hold the others."""

import csv
import re
from collections import Counter

import pyarrow as pa

from gssl.importing.log import ImportLog, quoted
from gssl.importing.tables.column import ANY_NUMBER, TEXT, index_in
from gssl.importing.tables.raw_cells import TOP_LINES

SEPARATORS = {"tab": "\t", ";": ";", ",": ",", "|": "|", "space": " "}  # the earlier wins a tie
# Titles and headers aside, a separator cuts every line into equally many cells.
EVEN_SHARE = 0.8

csv.field_size_limit(2**31 - 1)  # a long line is one cell to every separator but its own


def split_line(line: str, mark: str) -> list[str]:
    """Cuts one line into cells at the separator `mark`, respecting quotes."""
    if '"' not in line:
        return line.split() if mark == " " else line.split(mark)
    line = " ".join(line.split()) if mark == " " else line.replace("\n", " ")
    return next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])


def usual_width(rows: list[list[str]]) -> int:
    """Returns the commonest number of cells among the rows that have several."""
    counts = Counter(len(row) for row in rows if len(row) > 1)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def guess_separator(name: str, lines: list[str], nodes: pa.Array | None, log: ImportLog) -> str:
    """Returns the separator that cuts the lines evenly and leaves the ids whole.

    Whole ids recur: among the known `nodes`, or in an edge table, which has none, between its first two columns.
    """
    top = {mark: [split_line(line, mark) for line in lines[:TOP_LINES]] for mark in SEPARATORS.values()}
    widths = {mark: max(usual_width(rows), 2) for mark, rows in top.items()}
    fitting = {mark: [row for row in rows if len(row) == widths[mark]] for mark, rows in top.items()}

    def merit(mark: str) -> tuple[bool, int]:
        """Ranks a separator by whether it gives mostly rows of numbers, then by the rows that it cuts evenly."""
        rows = fitting[mark]
        numeric = sum(all(re.match(ANY_NUMBER, cell.strip() or "0") for cell in row[:20]) for row in rows)
        tabbed = sum("\t" in line for line in lines[:TOP_LINES])
        unmarked = sum(not re.search("[,;|]", "".join(row)) for row in rows) - tabbed
        return 2 * numeric > len(top[mark]), unmarked if mark == " " else len(rows)

    def ids_recur(mark: str) -> bool:
        rows = [row for line in lines if len(row := split_line(line, mark)) > 1 and not row[0].endswith(tuple(",;|"))]
        first, second = (pa.array([row[place].strip() or None for row in rows], TEXT).drop_null() for place in (0, 1))
        if nodes is not None and merit(best)[0] and len(first.unique()) == 1 < len(first):  # the 0 of 0,13
            return False
        return bool((index_in(first, second if nodes is None else nodes) >= 0).any())

    def ends_are_alike(mark: str) -> bool:
        """Tests whether each row's first two cells hold the same other separators, as `db|7` and `db|9` do."""
        marks = [[re.findall(r"[\t;,| ]", cell.strip()) for cell in row[:2]] for row in top[mark]]
        return all(len(pair) == 2 and pair[0] == pair[1] for pair in marks)

    ranked = sorted(top, key=merit, reverse=True)
    best = ranked[0]
    even = [mark for mark in ranked if len(fitting[mark]) >= EVEN_SHARE * len(top[mark]) - 1 and fitting[mark]]
    if even != [best]:
        keep_ids_whole = [mark for mark in even if ids_recur(mark)]
        if keep_ids_whole:
            return min(keep_ids_whole, key=lambda mark: widths[mark])
    rival = next((mark for mark in even if widths[mark] < widths[best] and ends_are_alike(mark)), None)
    if rival and nodes is None and not ends_are_alike(best):
        option = {mark: word if word.isalpha() else f'"{word}"' for word, mark in SEPARATORS.items()}
        log.ambiguous(
            f"The first row of {name} may hold the cells {quoted(top[best][0])} or {quoted(top[rival][0])}. "
            f"Give --separator {option[best]} or --separator {option[rival]}."
        )
    return best
