"""These controls download runs as a pack, and add the runs in one.

A shared server has neither: a pack holds its whole graph, and an uploaded run would answer other visitors' requests.
"""

import io

import streamlit as st

from gssl.library import eviction
from gssl.runs.packing import write_pack
from gssl.runs.run import Run
from gssl.server.visitors import shared
from gssl.store.entry import Entry
from gssl.ui.text import refusals_shown
from gssl.ui.waiting import obtain
from gssl.views.library.jobs import Unpack
from gssl.views.library.uploads import stage_files, uploader

LARGEST_DOWNLOAD = 100_000_000  # bytes; the server builds it in memory


def pack_button(runs: list[Run]) -> None:
    """Shows a button that downloads these runs as a pack."""
    if shared():
        return

    def pack() -> bytes:
        file = io.BytesIO()
        write_pack(runs, file)
        return file.getvalue()

    folders = {entry.folder for run in runs for entry in (run.entry, run.spec.graph.entry)}
    too_large = sum(map(eviction.size, folders)) > LARGEST_DOWNLOAD
    st.download_button(
        "Pack",
        pack,
        f"gssl-{runs[0].id}.zip" if len(runs) == 1 else "gssl-runs.zip",
        help="This is too much for the browser. Use `gssl pack`."
        if too_large
        else "One file with these runs, their weights and their graphs, to open on another machine.",
        icon=":material/download:",
        disabled=too_large or not runs,
        on_click="ignore",
    )


def unpack_form() -> None:
    """Shows an uploader that adds the runs in a pack as soon as it has the file."""
    if shared():
        return
    with st.expander("Add runs from a pack", icon=":material/upload:"), refusals_shown():
        if file := uploader(
            "A .zip from `gssl pack`, or from Pack on this page. Nothing is overwritten.", several=False
        ):
            upload, (path,) = stage_files([file])
            st.session_state["unpacked"] = obtain(Unpack(upload=upload, file=path))
            Entry.at("uploads", upload).remove()
            st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1  # which empties the uploader
            st.rerun()


def outcome(added: dict[str, bool]) -> str:
    """Says how many of a pack's runs were new to the store."""
    new, known = sum(added.values()), len(added) - sum(added.values())
    already = f" {known} {'was' if known == 1 else 'were'} here already." if known else ""
    return f"Added {new} run{'s' * (new != 1)} from the pack.{already}"
