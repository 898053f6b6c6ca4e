"""What the two upload forms share. No path on the server is ever taken from a visitor."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gssl.errors import GsslError
from gssl.importing.findings import OPTION, option_value
from gssl.importing.request import Note, Report
from gssl.library.records import Item
from gssl.server import hosting
from gssl.server.runtime import shared
from gssl.store.entry import Entry
from gssl.store.files import atomic, fingerprint
from gssl.ui.text import escape
from gssl.ui.waiting import obtain, start
from gssl.views.library.jobs import UploadJob

ROLES = {"source": "Source", "target": "Target", "id": "Node id", "label": "Label", "split": "Split"}


def uploader(label: str, several: bool) -> Any:
    key = f"files-{several}-{st.session_state.get('uploads', 0)}"
    return st.file_uploader(
        label, accept_multiple_files=several, key=key, max_upload_size=hosting.UPLOAD_MB if shared() else None
    )


def stage_files(files: list[UploadedFile]) -> tuple[str, list[str]]:
    """The upload's folder and its files' paths. Of a file's name only harmless characters are kept."""
    upload, found = fingerprint([file.file_id for file in files]), []
    entry = Entry.at("uploads", upload)
    if not entry.own:
        entry.write_json("owner", hosting.owner())
    for index, file in enumerate(files):
        name = re.sub(r"[^\w .()+-]", "_", file.name)[-80:].strip(". ") or "file"
        found.append(path := entry.folder / f"file{index}" / name)
        try:
            if not path.exists():
                with atomic(path) as copy:
                    copy.write(file.getbuffer())
        except OSError as error:
            raise GsslError(f"{name} could not be saved: {error.strerror}.") from None
    if (earlier := st.session_state.get("upload", upload)) != upload:
        Entry.at("uploads", earlier).remove()
    st.session_state["upload"] = upload
    return upload, list(map(str, found))


def option_title(name: str) -> str:
    """The label of the control for one of the command's options."""
    others = {"nodes": "Node table", "feature-columns": "Features"}
    return (ROLES | others).get(name, name.replace("-", " ").replace("_", " ").capitalize())


def _choice(option: re.Match[str]) -> str:
    title, value = option_title(option["name"]), option_value(option)
    if value is None:
        return title
    return f"{title}: {('Yes' if value else 'No') if isinstance(value, bool) else value or 'None'}"


def on_page(message: object) -> str:
    """The command's options, as the page's controls."""
    return escape(
        re.sub(OPTION, lambda option: f'"{_choice(option)}"', re.sub(r"\bGive(?= --)", "Choose", str(message)))
    )


def ask(ambiguities: Iterable[str], choices: Mapping[str, Collection[Any]], answer: Callable[[str, Any], None]) -> None:
    """Each doubt, with a button for each reading that it names. A doubt quotes the file, so only `choices` count."""
    for number, ambiguity in enumerate(ambiguities):
        st.warning(on_page(ambiguity))
        with st.container(horizontal=True):
            for place, option in enumerate(re.finditer(OPTION, ambiguity)):
                name, value = option["name"].replace("-", "_"), option_value(option)
                if value in choices.get(name, ()):
                    st.button(escape(_choice(option)), f"reading-{number}-{place}", on_click=answer, args=(name, value))


def name_and_button(
    default: str, upload: str, label: str, disabled: bool = False, graph: Any = None
) -> tuple[str, bool, bool]:
    """The name, whether it replaces an earlier import, and whether the button was pressed."""
    library = hosting.library()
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
    if pressed and shared() and not taken and len(library.own()) >= hosting.MOST_IMPORTS:
        raise GsslError(
            f"This server is shared, so each visitor may keep {hosting.MOST_IMPORTS} imports. Delete one first."
        )
    return name, replace, pressed


def finished_import(upload: str, job: UploadJob[Item] | None = None) -> Item | None:
    """Starts `job`, or follows the one that this upload started. At its end the upload is cleared away."""
    if job:
        st.session_state[f"job-{upload}"] = job
        start(job)
    if (job := st.session_state.get(f"job-{upload}")) is None:
        return None
    try:
        item = obtain(job)
    except GsslError as error:
        del st.session_state[f"job-{upload}"]
        st.error(on_page(error), icon=":material/error:")
        return None
    Entry.at("uploads", upload).remove()
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    return item


def report_lines(report: Report) -> None:
    note_lines(report.notes)


def note_lines(notes: Iterable[Note]) -> None:
    def line(note: Note) -> str:
        examples = f" :gray[{escape(', '.join(note.examples))}]" if note.examples else ""
        return f"- **{note.kind.capitalize()} ({note.count:,}).** {on_page(note.text)}{examples}"

    st.markdown("\n".join(map(line, notes)))
