"""What the two upload forms share. No path on the server is ever taken from a visitor."""

import re
import shutil
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gssl.data.importing.request import Report
from gssl.errors import GsslError
from gssl.runs.import_jobs import UploadJob
from gssl.runs.library import Item
from gssl.store import paths
from gssl.store.files import atomic, fingerprint
from gssl.ui import hosting
from gssl.ui.server import shared
from gssl.ui.text import escape
from gssl.ui.waiting import obtain, start

ROLES = {"source": "Source", "target": "Target", "id": "Node id", "label": "Label", "split": "Split"}


def uploader(label: str, several: bool) -> Any:
    key = f"files-{several}-{st.session_state.get('uploads', 0)}"
    return st.file_uploader(
        label, accept_multiple_files=several, key=key, max_upload_size=hosting.UPLOAD_MB if shared() else None
    )


def stage_files(files: list[UploadedFile]) -> tuple[str, list[str]]:
    """The upload's folder and its files' paths. Of a file's name only harmless characters are kept."""
    upload, found = fingerprint([file.file_id for file in files]), []
    for index, file in enumerate(files):
        name = re.sub(r"[^\w .()+-]", "_", file.name)[-80:].strip(". ") or "file"
        found.append(path := paths.home() / "uploads" / upload / f"file{index}" / name)
        try:
            if not path.exists():
                with atomic(path) as copy:
                    copy.write(file.getbuffer())
        except OSError as error:
            raise GsslError(f"{name} could not be saved: {error.strerror}.") from None
    if (earlier := st.session_state.get("upload", upload)) != upload:
        shutil.rmtree(paths.home() / "uploads" / earlier, ignore_errors=True)
    st.session_state["upload"] = upload
    return upload, list(map(str, found))


def on_page(message: object) -> str:
    """The command's options, as the page's controls."""
    titles, message = ROLES | {"nodes": "Node table"}, re.sub(r', or give --\S+ "" for none', "", str(message))
    return escape(
        re.sub(
            r"(?<= )--(?:no-)?([a-z-]+)",
            lambda flag: f'"{titles.get(flag[1], flag[1].replace("-", " ").capitalize())}"',
            str(message),
        )
    )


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
    shutil.rmtree(paths.home() / "uploads" / upload, ignore_errors=True)
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    return item


def report_lines(report: Report) -> None:
    st.markdown("\n".join(
        f"- **{note.kind.capitalize()} ({note.count:,}).** "
f"{on_page(note.text)}" + f" :gray[{escape(', '.join(note.examples))}]" * bool(note.examples)
        for note in report.notes
    ))  # fmt: skip
