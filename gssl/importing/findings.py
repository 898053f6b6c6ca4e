"""What an import notices on its way: notes for the report, and doubts that only the user can settle."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import SupportsInt

from gssl.errors import GsslError
from gssl.importing.request import Note, NoteKind

EXAMPLES = 5
# An option in a message, with its value if it has one.
OPTION = (
    r"(?<= )--(?P<no>no-)?(?P<name>[a-z-]+)"
    r"""(?:(?<!directed)[ =](?!or |and )(?P<value>"[^"]*"|[\w-]+|[.,](?= or |$)))?"""
)


@dataclass
class Findings:
    strict: bool = True  # a preview goes on with the likelier reading; an import stops
    notes: list[Note] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def note(self, kind: NoteKind, count: SupportsInt, text: str, examples: Iterable[object] = ()) -> None:
        if count:
            shown = tuple(shortened(str(example)) for example in islice(examples, EXAMPLES))
            self.notes.append(Note(kind=kind, text=text, count=int(count), examples=shown))

    def doubt(self, sentence: str) -> None:
        if self.strict:
            raise GsslError(sentence)
        self.doubts.append(sentence)


@contextmanager
def options_as_arguments() -> Iterator[None]:
    """Refusals name Python's arguments where they would name the command's options."""

    def argument(option: re.Match[str]) -> str:
        name, value = option["name"].replace("-", "_"), option_value(option)
        return f"{name}={'' if value is None else repr(value)}"

    try:
        yield
    except GsslError as error:
        message = re.sub(OPTION, argument, str(error))
        raise GsslError(re.sub(r"^(the|an?) ", lambda word: word[0].capitalize(), message)) from None


def option_value(option: re.Match[str]) -> str | bool | None:
    """What a match of `OPTION` sets its option to, if it says."""
    if option["name"] in ("header", "nodes-header", "bipartite", "directed"):
        return not option["no"]
    return option["value"] and option["value"].strip('"')


def shortened(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def either(option: str, values: Iterable[str]) -> str:
    """The option with each of these values, ready to be typed."""
    return " or ".join(f"--{option} " + (value if re.fullmatch(r"\w+", value) else f'"{value}"') for value in values)


def quoted(values: Iterable[object], joint: str = ", ", most: int = EXAMPLES) -> str:
    """The first few values, for a message."""
    first = [repr(shortened(str(value))) for value in islice(values, most + 1)]
    return joint.join(first[:most]) + (", …" if len(first) > most else "")
