"""Defines the exceptions whose messages are written for users, and the lookup of a name that a user typed."""

import difflib
import unicodedata
from collections.abc import Iterable


class GsslError(Exception):
    """A request that cannot be met. The message names the cause in a line or two."""


class Cancelled(GsslError):
    """The job was stopped on request."""


class FatalToProcess(GsslError):
    """The failure has left this process unable to do further jobs, as a crashed GPU kernel does."""


def spelling(name: str) -> str:
    """Returns the form in which names are compared: lower case, with `-` for `_` and for spaces."""
    return unicodedata.normalize("NFC", name).strip().lower().replace("_", "-").replace(" ", "-")


def choose(kind: str, given: str, known: Iterable[str]) -> str:
    """Returns the name in `known` that `given` spells, or raises a GsslError with a hint."""
    names = {spelling(name): name for name in known}
    if spelling(given) in names:
        return names[spelling(given)]
    close = difflib.get_close_matches(spelling(given), names, n=1)
    if close:
        hint = f"Did you mean {names[close[0]]!r}?"
    else:
        hint = f"Choose from: {', '.join(names.values())}." if names else "There are none."
    raise GsslError(f"Unknown {kind} {given!r}. {hint}")
