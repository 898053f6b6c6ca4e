"""An import logs notes for its report, and ambiguities that only the user can settle."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import SupportsInt

from gssl.errors import GsslError
from gssl.importing.request import Note, NoteKind, Unused

EXAMPLES = 5
UNUSED_NAMES = 12
# An option in a message, with its value if it has one.
OPTION = (
    r"(?<= )--(?P<no>no-)?(?P<name>[a-z-]+)"
    r"""(?:(?<!directed)[ =](?!or |and )(?P<value>"[^"]*"|[\w-]+|[.,](?= or |$)))?"""
)


@dataclass
class ImportLog:
    """An import log collects the notes and the ambiguities of one import or preview."""

    strict: bool = True  # a preview goes on with the likelier reading; an import stops
    notes: list[Note] = field(default_factory=list)
    ambiguities: list[str] = field(default_factory=list)
    unused: list[Unused] = field(default_factory=list)

    def note(self, kind: NoteKind, count: SupportsInt, text: str, examples: Iterable[object] = ()) -> None:
        """Adds a line to the report, with the first few examples, unless `count` is 0."""
        if count:
            shown = tuple(shortened(str(example)) for example in islice(examples, EXAMPLES))
            self.notes.append(Note(kind=kind, text=text, count=int(count), examples=shown))

    def leave_out(self, file: str, what: str, reason: str, names: Collection[object], count: int | None = None) -> None:
        """Reports data of a file that the graph does not use. `count` is needed if `names` are only examples."""
        count = len(names) if count is None else int(count)
        self.note("ignored", count, f"{what.capitalize()}s of {file} are not used: {reason}.", names)
        if count:
            shown = tuple(shortened(str(name)) for name in islice(names, UNUSED_NAMES))
            self.unused.append(Unused(file=file, what=what, count=count, names=shown, reason=reason))

    def leave_out_each(self, file: str, what: str, reasons: Mapping[str, str]) -> None:
        """Reports the things that are the keys of `reasons`, grouped by their reason."""
        for reason in dict.fromkeys(reasons.values()):
            self.leave_out(file, what, reason, [name for name, found in reasons.items() if found == reason])

    def ambiguous(self, sentence: str) -> None:
        """Records a sentence that names two readings and the option for each. A strict log raises it as an error."""
        if self.strict:
            raise GsslError(sentence)
        self.ambiguities.append(sentence)


@contextmanager
def options_as_arguments() -> Iterator[None]:
    """Rewrites errors raised inside it to name Python's arguments (`header=False`) for options (`--no-header`)."""

    def argument(option: re.Match[str]) -> str:
        name = option["name"].replace("-", "_")
        value = option_value(option)
        return f"{name}={'' if value is None else repr(value)}"

    try:
        yield
    except GsslError as error:
        message = re.sub(OPTION, argument, str(error))
        raise GsslError(re.sub(r"^(the|an?) ", lambda word: word[0].capitalize(), message)) from None


def option_value(option: re.Match[str]) -> str | bool | None:
    """Returns the value that a match of `OPTION` gives its option, or None if it gives none."""
    if option["name"] in ("header", "nodes-header", "bipartite", "directed"):
        return not option["no"]
    return option["value"].strip('"') if option["value"] else None


def shortened(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def option_with_each(option: str, values: Iterable[str]) -> str:
    """Returns `--option a or --option b` for these values, quoted so that they can be typed."""
    return " or ".join(f"--{option} " + (value if re.fullmatch(r"\w+", value) else f'"{value}"') for value in values)


def quoted(values: Iterable[object], joint: str = ", ", most: int = EXAMPLES) -> str:
    """Returns the first few values in quotes, for a message."""
    first = [repr(shortened(str(value))) for value in islice(values, most + 1)]
    return joint.join(first[:most]) + (", …" if len(first) > most else "")
