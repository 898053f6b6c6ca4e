"""What an import notices on its way: notes for the report, and doubts that only the user can settle."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import SupportsInt

from gssl.data.importing.request import Note, NoteKind
from gssl.errors import GsslError

EXAMPLES = 5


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


def shortened(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quoted(values: Iterable[object], joint: str = ", ", most: int = EXAMPLES) -> str:
    """The first few values, for a message."""
    first = [repr(shortened(str(value))) for value in islice(values, most + 1)]
    return joint.join(first[:most]) + (", …" if len(first) > most else "")
