"""These are the parts that the two upload forms share. No path on the server is ever taken from a visitor."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gssl.errors import GsslError
from gssl.importing.log import OPTION, option_value
from gssl.importing.request import Note
from gssl.library.records import Item
from gssl.server import limits, visitors
from gssl.server.visitors import shared
from gssl.store.entry import Entry
from gssl.store.files import atomic, fingerprint
from gssl.ui.text import escape
from gssl.ui.waiting import obtain, start
from gssl.views.library.jobs import UploadJob

ROLES = {
    "source": "Source",
    "target": "Target",
    "weight": "Weight",
    "id": "Node id",
    "label": "Label",
    "split": "Split",
}


def uploader(label: str, several: bool) -> Any:
    """Shows a file uploader, which empties after each finished import."""
    key = f"files-{several}-{st.session_state.get('uploads', 0)}"
    return st.file_uploader(
        label, accept_multiple_files=several, key=key, max_upload_size=limits.UPLOAD_MB if shared() else None
    )


def stage_files(files: list[UploadedFile]) -> tuple[str, list[str]]:
    """Saves uploaded files in the store under harmless names, and returns their folder's name and their paths."""
    upload = fingerprint([file.file_id for file in files])
    paths = []
    entry = Entry.at("uploads", upload)
    if not entry.own:
        entry.write_json("owner", visitors.owner())
    for index, file in enumerate(files):
        name = re.sub(r"[^\w .()+-]", "_", file.name)[-80:].strip(". ") or "file"
        path = entry.folder / f"file{index}" / name
        paths.append(str(path))
        try:
            if not path.exists():
                with atomic(path) as copy:
                    copy.write(file.getbuffer())
        except OSError as error:
            raise GsslError(f"{name} could not be saved: {error.strerror}.") from None
    if (earlier := st.session_state.get("upload", upload)) != upload:
        Entry.at("uploads", earlier).remove()
    st.session_state["upload"] = upload
    return upload, paths


def option_title(name: str) -> str:
    """Returns the label of the control for one of `gssl import`'s options."""
    others = {"nodes": "Node table", "feature-columns": "Features"}
    return (ROLES | others).get(name, name.replace("-", " ").replace("_", " ").capitalize())


def _option_label(option: re.Match[str]) -> str:
    """Returns a match of `OPTION` in the page's words, such as "Header: No" for `--no-header`."""
    title = option_title(option["name"])
    value = option_value(option)
    if value is None:
        return title
    if isinstance(value, bool):
        value = "Yes" if value else "No"
    return f"{title}: {value or 'None'}"


def in_page_words(message: object) -> str:
    """Returns an importer's message as escaped Markdown that names the page's controls for the command's options."""
    text = re.sub(r"\bGive(?= --)", "Choose", str(message))
    return escape(re.sub(OPTION, lambda option: f'"{_option_label(option)}"', text))


def ask_about(
    ambiguities: Iterable[str], choices: Mapping[str, Collection[Any]], answer: Callable[[str, Any], None]
) -> None:
    """Shows each ambiguity with a button for each option that it names, which calls `answer(option, value)`.

    An ambiguity quotes the user's file, so only the values in `choices` get a button.
    """
    for number, ambiguity in enumerate(ambiguities):
        st.warning(in_page_words(ambiguity))
        with st.container(horizontal=True):
            for place, option in enumerate(re.finditer(OPTION, ambiguity)):
                name = option["name"].replace("-", "_")
                value = option_value(option)
                if value in choices.get(name, ()):
                    st.button(
                        escape(_option_label(option)), f"reading-{number}-{place}", on_click=answer, args=(name, value)
                    )


def name_and_button(
    default: str, upload: str, label: str, disabled: bool = False, graph: Any = None
) -> tuple[str, bool, bool]:
    """Shows the name box and the button, and returns the name, whether to replace, and whether it was pressed."""
    library = visitors.library()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = library.check_name(st.text_input("Name", default, key=f"name-{upload}", width=280), True, graph)
        taken = library.has(name, graph)
        replace = taken and st.checkbox("Replace the one that has this name", key=f"replace-{upload}")
        pressed = st.button(
            label,
            key="bring-in",
            type="primary",
            icon=":material/upload:",
            disabled=disabled or (taken and not replace),
        )
    if pressed and shared() and not taken and len(library.own()) >= limits.MOST_IMPORTS:
        raise GsslError(
            f"This server is shared, so each visitor may keep {limits.MOST_IMPORTS} imports. Delete one first."
        )
    return name, replace, pressed


def finished_import(upload: str, job: UploadJob[Item] | None = None) -> Item | None:
    """Starts `job` or waits for the one that this upload started, then clears the upload and returns the import.

    It returns None if there is no such job, or if it failed, in which case the error is shown.
    """
    if job:
        st.session_state[f"job-{upload}"] = job
        start(job)
    if (job := st.session_state.get(f"job-{upload}")) is None:
        return None
    try:
        item = obtain(job)
    except GsslError as error:
        del st.session_state[f"job-{upload}"]
        st.error(in_page_words(error), icon=":material/error:")
        return None
    Entry.at("uploads", upload).remove()
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    return item


def show_notes(notes: Iterable[Note]) -> None:
    """Shows the notes of an import's report as a list."""

    def line(note: Note) -> str:
        examples = f" :gray[{escape(', '.join(note.examples))}]" if note.examples else ""
        return f"- **{note.kind.capitalize()} ({note.count:,}).** {in_page_words(note.text)}{examples}"

    st.markdown("\n".join(map(line, notes)))
