"""The exceptions whose messages are written for users."""

import difflib
import unicodedata
from collections.abc import Iterable


class GsslError(Exception):
    """A request that cannot be met. The message names the cause in a line or two."""


class Cancelled(GsslError):
    """The job was stopped on request."""


def spelling(name: str) -> str:
    """Names match whatever their case, and whether words are joined by `-`, `_` or a space."""
    return unicodedata.normalize("NFC", name).strip().lower().replace("_", "-").replace(" ", "-")


def choose(kind: str, given: str, known: Iterable[str]) -> str:
    """Find `given` among `known`, or refuse with a hint."""
    names = {spelling(name): name for name in known}
    if spelling(given) in names:
        return names[spelling(given)]
    close = difflib.get_close_matches(spelling(given), names, n=1)
    if close:
        hint = f"Did you mean {names[close[0]]!r}?"
    else:
        hint = f"Choose from: {', '.join(names.values())}." if names else "There are none."
    raise GsslError(f"Unknown {kind} {given!r}. {hint}")
