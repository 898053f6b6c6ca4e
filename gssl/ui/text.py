"""These functions put text on pages. Anything that may hold a user's words goes through `escape`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from gssl.errors import GsslError
from gssl.store.entry import disk_faults


def escape(text: object) -> str:
    """Escapes Markdown, which in a node id or a link's parameter could make the browser fetch an image."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def title(question: str) -> None:
    st.subheader(question, anchor=False)


def say(sentence: str) -> None:
    st.markdown(escape(sentence))


@contextmanager
def refusals_shown() -> Iterator[None]:
    """Shows a `GsslError` from the block as an error box, and lets the page go on."""
    try:
        with disk_faults("Using the store"):
            yield
    except GsslError as error:
        st.error(escape(error), icon=":material/error:")
