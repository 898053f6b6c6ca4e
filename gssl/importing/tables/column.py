"""A `Column` holds one column of cells in Arrow, and reads them as text or as numbers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.importing.tables.column_names import CODE, is_named

TEXT = pa.large_string()
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "–", "—", "\\n", "#div/0!", "#num!")
TRUE, FALSE = ("true", "yes"), ("false", "no")
_GROUPING = " \u00a0\u202f'"
# A number as written with each decimal mark; the other mark may group thousands.
NUMBER = {
    mark: rf"^[-+−]?(([1-9][0-9]{{0,2}}([{other}{_GROUPING}][0-9]{{3}})+|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
    r"([eE][-+]?[0-9]+)?$"
    for mark, other in (".,", ",.")
}
ANY_NUMBER = "|".join(NUMBER.values())
INFINITY = r"^[-+−]?((?i:inf|infinity)|∞)$"
_ITEM = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity|nan))"
# Numbers in brackets, or several of them without.
NUMBER_LIST = rf"^[\[({{][\s,;]*({_ITEM}[\s,;]*)*[\])}}]$|^{_ITEM}([\s,;|]+{_ITEM})+$"
# As `numpy.savetxt` and `%e` write every number, ids too.
SAVETXT = r"^-?[0-9]\.[0-9]+[eE][-+][0-9]{2,3}$"


@dataclass(eq=False)
class Column:
    """A column has a name and cells. Columns are compared by identity, so they can be keys of a dictionary."""

    name: str
    cells: pa.Array  # numbers where the format has them; otherwise trimmed text, with "" for an empty cell
    decimal: str = "."

    @classmethod
    def of(cls, name: str, values: Any) -> "Column":
        """Makes a column from an Arrow array or from Python values of any types, with text trimmed and normalised."""
        if not isinstance(values, pa.Array):
            values = pa.array([cell_text(value) for value in values], TEXT)
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            return cls(name, values)
        if values.type not in (TEXT, pa.string(), pa.binary()):
            return cls.of(name, values.to_pylist())
        text = pc.utf8_trim(values.cast(TEXT).fill_null(""), " \t\r\n\0\u00a0\u200b\ufeff")
        if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():  # é and the space have several encodings
            coded = text.dictionary_encode()
            composed = [
                unicodedata.normalize("NFC", value).replace("\u00a0", " ") for value in coded.dictionary.to_pylist()
            ]
            text = pa.array(composed, TEXT).take(coded.indices)
        return cls(name, _with_plain_whole_numbers(text))

    @property
    def is_text(self) -> bool:
        return self.cells.type == TEXT

    @cached_property
    def text(self) -> pa.Array:
        """Returns the cells as text, with "" for a missing number."""
        if self.is_text:
            return self.cells
        cells = pc.if_else(self.missing, None, self.cells)
        with suppress(pa.ArrowInvalid):
            cells = cells.cast(pa.int64())
        return cells.cast(TEXT).fill_null("")

    def cell(self, row: int) -> str:
        return cell_text(self.cells[int(row)].as_py())

    def is_any_of(self, words: Iterable[str]) -> np.ndarray:
        """Returns a mask of the cells that are one of these lower-case words, in any case."""
        return to_numpy(pc.is_in(pc.utf8_lower(self.text), pa.array(words, TEXT)))

    def matches(self, pattern: str) -> np.ndarray:
        """Returns a mask of the cells in which the regular expression finds a match."""
        return to_numpy(pc.match_substring_regex(self.text, pattern))

    @cached_property
    def missing(self) -> np.ndarray:
        """Returns a mask of the cells that are empty or hold a word such as NA."""
        return self.is_any_of(MISSING) if self.is_text else to_numpy(self.cells.is_null(nan_is_null=True))

    @property
    def filled(self) -> int:
        """Counts the cells that are not missing."""
        return int(np.sum(~self.missing))

    @cached_property
    def distinct(self) -> int:
        """Counts the different values that are not missing."""
        return len(self.cells.filter(~self.missing).unique())

    @cached_property
    def numbers(self) -> np.ndarray:
        """Returns the cells as floats, with NaN where a cell is not a number."""
        if self.decimal == "." or not self.is_text:
            with suppress(pa.ArrowInvalid):
                return to_numpy(self.cells.cast(pa.float64(), safe=False))
        text = pc.if_else(self.matches(NUMBER[self.decimal]), self.cells, None)
        text = pc.replace_substring_regex(text, f"[{_GROUPING}{',.'.replace(self.decimal, '')}]", "")
        values = to_numpy(pc.replace_substring(pc.replace_substring(text, ",", "."), "−", "-").cast(pa.float64()))
        infinite = self.matches(INFINITY)
        if infinite.any():
            values = np.where(infinite, np.where(self.matches("^[-−]"), -np.inf, np.inf), values)
        return values

    @cached_property
    def is_numeric(self) -> bool:
        """Returns whether it holds numbers, and nothing else but missing cells."""
        gaps = np.isnan(self.numbers)
        return not gaps.any() or bool(not gaps.all() and self.missing[gaps].all())

    @cached_property
    def is_fractional(self) -> bool:
        """Returns whether it looks like a measurement: mostly numbers, and not all of them whole."""
        known = self.numbers[np.isfinite(self.numbers)]
        return bool((known % 1).any()) and (self.is_numeric or 2 * len(known) > self.filled)

    @cached_property
    def is_whole(self) -> bool:
        """Returns whether every cell is a whole number."""
        return bool(np.isfinite(self.numbers).all() and not (self.numbers % 1).any())

    @cached_property
    def holds_lists(self) -> bool:
        """Returns whether the cells are lists of numbers, such as `[0.1, 0.2]` or `0,0,1`.

        `1,234` is one number, and `555 0123` is a code.
        """
        if not self.is_text or self.is_numeric:
            return False
        lists = self.matches(NUMBER_LIST)
        if not lists.any() or is_named(self.name, CODE) or self.matches(r"^\+|(^|[\s(])0[0-9]+( |$)").any():
            return False
        single = self.matches(ANY_NUMBER)
        sure_lists = np.sum(lists & ~single)
        return 2 * sure_lists > self.filled - np.sum(single) and 4 * sure_lists > self.filled


def _with_plain_whole_numbers(text: pa.Array) -> pa.Array:
    """Rewrites the whole numbers that `numpy.savetxt` wrote, such as 1.000000e+00, as 1, if no digit was lost."""
    if not any(re.match(SAVETXT, cell) for cell in text[len(text) // 2 :][:2].to_pylist()):
        return text
    numbers = pc.if_else(pc.match_substring_regex(text, SAVETXT), text, None).cast(pa.float64())
    digits = to_numpy(pc.find_substring_regex(text, "[eE]")) - to_numpy(pc.find_substring(text, "."))
    whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 10.0 ** digits.clip(0, 15)))
    return pc.coalesce(pc.if_else(whole, numbers, None).cast(pa.int64()).cast(TEXT), text)


def to_numpy(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def cell_text(value: Any) -> str:
    """Returns a Python value as a cell's text: "" for None and NaN, and a whole float without its point."""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return ""
        return str(int(value)) if float(value).is_integer() and abs(float(value)) < 1e15 else str(value)
    return "" if value is None else str(value)


def without_point_zero(texts: pa.Array) -> pa.Array:
    """Turns `1.0` into `1` if all the texts are whole numbers, which may have passed through a float column."""
    zeros = "0+" if pc.index(texts, "0.000").as_py() >= 0 else "0{4,}"  # 1.000 may be a thousand
    if pc.all(pc.match_substring_regex(texts, rf"^(-?[0-9]+([.,]0{{1,2}}|\.{zeros})?)?$")).as_py():
        return pc.replace_substring_regex(texts, r"[.,]0+$", "")
    return texts


def numbered_ids(count: int, start: int = 0) -> pa.Array:
    """Returns `count` consecutive numbers as text."""
    return pa.array(np.arange(start, start + count)).cast(TEXT)


def are_row_numbers(texts: pa.Array) -> bool:
    """Returns whether the texts are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(
        texts[:1].equals(numbered_ids(1, start)) and texts.equals(numbered_ids(len(texts), start)) for start in (0, 1)
    )


def with_node_type(kind: str, ids: pa.Array) -> pa.Array:
    """Prefixes ids with a node type, as in `user:7`, for a graph in which each type numbers its own nodes."""
    return pc.utf8_replace_slice(without_point_zero(ids), 0, 0, f"{kind}:")


def natural_order(texts: pa.Array) -> np.ndarray:
    """Returns the positions that sort the texts: whole numbers first and by value, then the rest."""
    lengths = pc.if_else(pc.ascii_is_decimal(texts), pc.binary_length(texts), np.iinfo(np.int32).max)
    keys = pa.table({"length": lengths, "text": texts})
    return to_numpy(pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")])).astype(np.int64)


def index_in(texts: pa.Array, values: pa.Array) -> np.ndarray:
    """Returns the position at which each text first occurs in `values`, or -1."""
    return to_numpy(pc.index_in(texts, values).fill_null(-1))


def names_of(columns: Sequence[Column]) -> tuple[str, ...]:
    return tuple(column.name for column in columns)
