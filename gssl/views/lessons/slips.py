"""A slip is a mistake in a lesson's file. These functions find the line that it is on."""

import tomllib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gssl.errors import GsslError

Keys = tuple[str | int, ...]  # a path into a TOML document, such as ("steps", 0, "graph")


class Slip(GsslError):
    """A mistake in the value at `keys`. If that value spans several lines, `word` tells which of them."""

    def __init__(self, message: str, *keys: str | int, word: str = "") -> None:
        super().__init__(message)
        self.keys = keys
        self.word = word


@contextmanager
def under(*keys: str | int, word: str = "") -> Iterator[None]:
    """Turns any refusal in the block into a slip at these keys, or below them."""
    try:
        yield
    except Slip as slip:
        raise Slip(str(slip), *keys, *slip.keys, word=slip.word or word) from None
    except GsslError as error:
        raise Slip(str(error), *keys, word=word) from None


@contextmanager
def located(file: str, text: str) -> Iterator[None]:
    """Turns a slip in the block into a one-line refusal that begins with the file's name and the line."""
    try:
        yield
    except Slip as slip:
        message = " ".join(str(slip).split())
        raise GsslError(f"{file}, line {line_of(text, slip.keys, slip.word)}: {message}") from None


def line_of(text: str, keys: Keys, word: str = "") -> int:
    """Returns the line of valid TOML that sets `keys` or, if they are missing, opens the table that lacks them.

    tomllib records no positions, so this searches for the shortest beginning of the text that has the keys.
    """
    lines = text.split("\n")
    ends = statement_ends(lines)

    def depth(end: int) -> int:
        return _depth(tomllib.loads("\n".join(lines[:end])), keys)

    statement = bisect_left(ends, depth(len(lines)), lo=1, key=depth)
    start, end = ends[statement - 1], ends[statement]
    return 1 + next((index for index in range(start, end) if word in lines[index]), start)


def statement_ends(lines: list[str]) -> list[int]:
    """Returns 0 and the number of each line that ends a statement, since arrays and strings may span lines."""
    ends = [0]
    for end in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads("\n".join(lines[ends[-1] : end]))
            ends.append(end)
    return ends


def _depth(document: Any, keys: Keys) -> int:
    """Counts how many of the keys can be followed into the document."""
    for depth, key in enumerate(keys):
        try:
            document = document[key]
        except (LookupError, TypeError):
            return depth
    return len(keys)
