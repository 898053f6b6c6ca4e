"""The exceptions whose messages are written for users."""

import difflib
from collections.abc import Iterable


class GsslError(Exception):
    """A request that cannot be met. The message names the cause in a line or two."""


class Cancelled(GsslError):
    """The job was stopped on request."""


def choose(kind: str, given: str, known: Iterable[str]) -> str:
    """Find `given` among `known`, ignoring case and `_` against `-`, or refuse with a hint."""

    def plain(name: str) -> str:
        return name.strip().lower().replace("_", "-").replace(" ", "-")

    names = {plain(name): name for name in known}
    if plain(given) in names:
        return names[plain(given)]
    close = difflib.get_close_matches(plain(given), names, n=1)
    if close:
        hint = f"Did you mean {names[close[0]]!r}?"
    else:
        hint = f"Choose from: {', '.join(names.values())}." if names else "There are none."
    raise GsslError(f"Unknown {kind} {given!r}. {hint}")
