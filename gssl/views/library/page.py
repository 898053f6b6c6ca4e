"""These views list a visitor's runs and imports, with ways to open, keep and delete them."""

from datetime import UTC, datetime

import pandas as pd
import streamlit as st

from gssl.errors import GsslError
from gssl.library import eviction
from gssl.library.deleting import Deletion, delete_runs
from gssl.library.records import Item
from gssl.runs.run import Run, damaged_runs, finished_runs, run_lines
from gssl.server import limits, visitors
from gssl.server.visitors import shared
from gssl.store.entry import Entry
from gssl.store.ownership import Ownership
from gssl.ui.selection import selection
from gssl.ui.text import escape, refusals_shown, say
from gssl.views.compare.sweep_results import open_run
from gssl.views.library import packs
from gssl.views.library.uploads import show_notes


def _rerun_without_selection() -> None:
    """Reruns the page with a new key for the table of runs, whose rows have moved."""
    st.session_state["store-changes"] = st.session_state.get("store-changes", 0) + 1
    st.rerun()


def _delete(run: Run) -> None:
    """Deletes a run. On a shared server it stays for as long as another visitor owns it."""
    delete_runs([run.id], visitors.owner())
    if selection().run == run.id:
        selection().choose_runs([])


def _warn_about_runs(sentence: str, run_ids: list[str]) -> None:
    lines = [f"- {escape(line)}" for line in run_lines(run_ids, visitors.library())]
    st.warning("\n".join([sentence, *lines]), icon=":material/keep:")


def show_runs() -> None:
    """Shows the store's size, a table of the visitor's finished runs, and a way to add the runs in a pack."""
    with st.container():  # one place for the table, so that the uploader below keeps its own
        _show_stored_runs()
    packs.unpack_form()


def _show_stored_runs() -> None:
    me = visitors.owner()
    library = visitors.library()
    sizes = eviction.sizes()
    mine = [run for run in finished_runs(library=library) if not shared() or me in Ownership(run.id).owners()]
    kept = {run.id for run in mine if me in Ownership(run.id).keepers()}
    say(
        f"The store holds {sum(sizes.values()) / 1e9:.2f} of its {eviction.cap() / 1e9:g} GB. "
        "Past that, the runs that were used longest ago go first. Imports and kept runs never do."
    )
    if unpacked := st.session_state.pop("unpacked", None):
        st.toast(packs.outcome(unpacked), icon=":material/check:")
    if damaged := damaged_runs(me):
        _warn_about_runs("These kept runs are damaged. Train them again, or delete them.", damaged)
        if st.button("Delete the damaged runs", icon=":material/delete:"):
            delete_runs(damaged, me)
            _rerun_without_selection()
    if not mine:
        return say("You have no finished runs yet. The Train and Compare pages make them.")
    row = st.container(horizontal=True, vertical_alignment="center")
    if baselines := {run.id for run in mine if run.baseline} - kept:
        explanation = "Runs with nothing to train, such as raw features. Compare scores them without being asked."
        if not st.toggle(f"Show baselines ({len(baselines)})", key="show-baselines", help=explanation):
            mine = [run for run in mine if run.id not in baselines]
    if not mine:
        row.markdown("You have only baselines so far. The Train and Compare pages make other runs.")
        return
    rows = pd.DataFrame({
        "Method": [run.label for run in mine],
        "Graph": [run.spec.graph.name for run in mine],
        "Finished": [datetime.fromtimestamp(run.outcome.finished, UTC) for run in mine],
        "Seconds": [round(run.outcome.seconds, 1) for run in mine],
        "MB": [round(sizes.get(run.entry.folder, 0) / 1e6, 1) for run in mine],
        "Kept": [run.id in kept for run in mine],
        "Run": [f"{run.id} (outdated)" if run.outdated else run.id for run in mine],
    })  # fmt: skip
    key = f"runs-{st.session_state.get('store-changes', 0)}-{mine[0].id}-{len(mine)}"
    columns = {"Finished": st.column_config.DatetimeColumn(format="distance")}
    ticked = st.dataframe(rows, hide_index=True, key=key, on_select="rerun", column_config=columns).selection.rows
    with row:
        _run_buttons([mine[index] for index in ticked], kept, key)


def _run_buttons(chosen: list[Run], kept: set[str], key: str) -> None:
    """Shows the buttons that act on the ticked runs. `kept` has the ids of all runs that the visitor keeps."""
    if st.button("Open", icon=":material/open_in_new:", disabled=len(chosen) != 1):
        open_run(chosen[0].id)
    keep = not chosen or any(run.id not in kept for run in chosen)
    if st.button("Keep" if keep else "Stop keeping", icon=":material/keep:", disabled=not chosen):
        if keep and shared() and len(kept | {run.id for run in chosen}) > limits.MOST_KEPT:
            raise GsslError(f"This server is shared, so each visitor may keep {limits.MOST_KEPT} runs.")
        for run in chosen:
            Ownership(run.id).keep(visitors.owner(), keep)
        _rerun_without_selection()
    packs.pack_button(chosen)
    with st.popover("Delete", icon=":material/delete:", disabled=not chosen, key=f"delete-{key}"):
        label = "Delete it for good" if len(chosen) == 1 else f"Delete {len(chosen)} runs for good"
        if st.button(label, type="primary"):
            for run in chosen:
                _delete(run)
            _rerun_without_selection()
    st.caption("Tick rows to choose them.")


def show_imports() -> None:
    """Shows a card for each of the visitor's imported graphs and embeddings, the damaged ones first."""
    library = visitors.library()
    items = library.own()
    unreadable = library.unreadable()
    if not items and not unreadable:
        return say("You have imported nothing yet. Add a graph, or an embedding that you trained elsewhere.")
    for found in unreadable:
        with st.container(border=True), refusals_shown():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(escape(f"{found.fault} Its data is kept until you replace or delete it."), width="stretch")
                deletion = Deletion([library.owner], [found])
                confirmed = _confirm_deletion(deletion, found.path.stem)
            if confirmed:
                deletion.carry_out()
                st.rerun()
    for item in reversed(items):
        with st.container(border=True), refusals_shown():
            _show_import(item)


def _confirm_deletion(deletion: Deletion, key: str) -> bool:
    """Shows a Delete button and returns whether it was confirmed. The store is searched only once it is opened."""
    popover = st.popover("Delete", icon=":material/delete:", key=f"delete-{key}", on_change="rerun")
    if not popover.open:
        return False
    with popover:
        say("Its runs, and all else that was derived from it, go with it.")
        if kept := deletion.kept_runs:
            _warn_about_runs("These kept runs go too:", kept)
        return st.button("Delete it for good", type="primary", key=f"confirm-{key}")


def _show_import(item: Item) -> None:
    library = visitors.library()
    graph = item.graph
    key = f"{item.kind}-{item.added}"
    facts = (
        f"an embedding of {library.name_of(graph)}"
        if item.kind == "embedding"
        else f"{graph.nodes:,} nodes, {graph.edges:,} edges, {graph.classes} classes"
    )
    entry = Entry.at(f"{item.kind}s", item.content)
    size = eviction.size(entry.folder)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{escape(item.name)}** · {escape(facts)} · {size / 1e6:.1f} MB", width="stretch")
        explanation = "Lets visitors see it when you open this server to others."
        if not shared() and st.toggle("Share", item.shared, key=f"share-{key}", help=explanation) != item.shared:
            library.share(item, not item.shared)
        if item.report:
            with st.popover("Report", icon=":material/description:", key=f"report-{key}"):
                show_notes(item.report.notes)
        if st.button("Open", icon=":material/open_in_new:", key=f"open-{key}"):
            if item.kind == "embedding":
                st.session_state["opening"] = item
                st.rerun()
            selection().choose_graph(item.name)
            st.switch_page("pages/graph.py")
        deletion = library.deletion(item.name, item.parent)
        confirmed = _confirm_deletion(deletion, key)
    if not entry.complete:
        st.warning("Its stored copy is gone or damaged. Add it again under the same name.", icon=":material/error:")
    if confirmed:
        deletion.carry_out()
        st.session_state.pop("imported", None)
        if selection().graph.partition(":")[0] == item.name:
            selection().choose_graph("")
        st.rerun()
