"""Shows the inspector beside a page's charts. Each section fills in as its job ends, and the page waits for none."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.figures.marks import shortened
from gssl.runs.node_table import ListNodes
from gssl.runs.run import Run
from gssl.server.visitors import poll_seconds, visitor
from gssl.server.workers import jobs
from gssl.ui.nodes import choose_node, inspecting
from gssl.ui.options import set_option
from gssl.ui.run_picker import current_run
from gssl.ui.run_view import is_training
from gssl.ui.selection import selection
from gssl.ui.text import escape
from gssl.ui.waiting import POLL_SECONDS, fetch, request
from gssl.views.inspector.parts import Part, Pending, parts_of
from gssl.views.inspector.sections import Node, Section

_FOLDER = Path(__file__).with_name("browser")
_HTML, _CSS, _JS = ((_FOLDER / f"panel.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
_KEY = "inspector-panel"
PATIENCE_SECONDS = 0.15  # for all of a new node's jobs together
TRAINING_POLL_SECONDS = 3.0  # while only the end of a run is awaited


def inspector(graph: GraphRef) -> None:
    """Shows the selected node, if there is one. Call it below a page's controls: all that follows makes room for it."""
    with st.container(key="inspector"):  # also when it is empty, so that the charts keep their places and their zoom
        if not selection().node or (table := fetch(ListNodes(graph=graph))) is None:
            return
        try:
            position = table.position(selection().node)
        except GsslError as error:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(escape(error), icon=":material/search_off:")
                st.button("Deselect", on_click=setattr, args=(selection(), "node", ""))
            return
        _show(Node(graph, table, graph.class_names(), position), current_run(graph))


def _show(node: Node, run: Run | None) -> None:
    """Draws the panel, and draws it again from time to time while it is incomplete."""
    folded = not inspecting()
    training = bool(run and not folded and is_training(run))
    parts = [] if folded else list(_advanced(list(parts_of(node, run, training))))
    _withdraw_earlier_jobs(parts)
    parts = _after_a_moment(parts)
    waiting = bool(_pending(parts))
    pause = POLL_SECONDS if waiting else TRAINING_POLL_SECONDS if training else None
    drawn = False

    @st.fragment(run_every=pause and poll_seconds(pause))
    def panel() -> None:
        nonlocal drawn
        if drawn:
            parts[:] = list(_advanced(parts))
            if (waiting and not _pending(parts)) or (run and training and not is_training(run)):
                st.rerun()  # the whole page, which alone can stop the polling
        drawn = True
        data = {
            "id": str(node.table.ids[node.position]),
            "class": asdict(node.class_row(node.label, shortened(node.graph.name, 20))),
            "folded": folded,
            "sections": [asdict(_section(part)) for part in parts],
        }
        # As text, since Streamlit would import pandas to see whether the lists are tables.
        st.components.v2.component("gssl_inspector", html=_HTML, css=_CSS, js=_JS)(
            key=_KEY, data={"json": json.dumps(data)}, on_node_change=_select, on_fold_change=_fold
        )

    panel()


def _pending(parts: list[Part]) -> list[Pending]:
    return [part for part in parts if isinstance(part, Pending)]


def _advanced(parts: list[Part]) -> Iterator[Part]:
    """Starts the parts' jobs, and puts their sections or their failures in the place of those that have ended."""
    for part in parts:
        try:
            if isinstance(part, Section) or request(part.job, patience=0):
                yield part
            else:
                yield from part.word(part.job.result())
        except GsslError as error:
            yield Section(part.title, str(error))


def _after_a_moment(parts: list[Part]) -> list[Part]:
    """Gives the jobs a moment, in which most end on a small graph. That spares the panel a flicker."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    for ticket in filter(None, (jobs.ticket(part.job.entry) for part in _pending(parts))):
        ticket.ended.wait(max(deadline - time.monotonic(), 0))
    return list(_advanced(parts))


def _section(part: Part) -> Section:
    if isinstance(part, Section):
        return part
    progress = part.job.progress()
    done = f" {progress.fraction:.0%}" if progress.fraction else ""
    return Section(part.title, f"{progress.message}…{done}", busy=True)


def _withdraw_earlier_jobs(parts: list[Part]) -> None:
    """Takes the node before out of the queues, so that a visitor who clicks on quickly does not wait for it."""
    wanted = {part.job.entry for part in _pending(parts)}
    earlier = st.session_state.get("inspector_jobs", set())
    for ticket in filter(None, map(jobs.ticket, earlier - wanted)):
        if ticket.state == "queued":
            jobs.cancel(ticket, visitor())
    st.session_state["inspector_jobs"] = wanted


def _select() -> None:
    if isinstance(node_id := st.session_state[_KEY]["node"], str):
        choose_node(node_id)


def _fold() -> None:
    if wanted := st.session_state[_KEY]["fold"]:
        set_option("inspector", "folded" if wanted == "folded" else "")
        st.rerun()
