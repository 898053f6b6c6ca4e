"""Showing a run: live while it trains, and with an epoch slider afterwards."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.data.stored import GraphRef
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.run import History, Run, finished_runs
from gssl.runs.train_job import Train
from gssl.training.pictures import Picture
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.selection import find_run, selection, training_runs, write_url
from gssl.ui.server import jobs, visitor
from gssl.ui.text import escape, refusals_shown
from gssl.ui.waiting import progress_bar
from gssl.ui.widgets import bound

LIVE_SECONDS = 0.6
LIVE_EXTENT = 2.4  # points have a root-mean-square radius of 1


@dataclass(frozen=True)
class Moment:
    """A run at one epoch."""

    run: Run
    picture: Picture
    history: History
    live: bool
    extent: float  # of the projection's axes, the same at every epoch

    @property
    def final(self) -> bool:
        return not self.live and self.picture.epoch == self.run.outcome.frames[-1]

    @property
    def shown_epoch(self) -> int:
        """The last frame of a method that keeps a checkpoint shows that checkpoint."""
        chosen = self.run.outcome.chosen_epoch if self.final else None
        return self.picture.epoch if chosen is None else chosen

    @property
    def caption(self) -> str:
        return f"epoch {self.shown_epoch}" + ", its checkpoint" * (self.shown_epoch != self.picture.epoch)


def is_training(run: Run) -> bool:
    """Here or, as with a run started from the command line, in another process."""
    ticket = jobs.ticket(run.entry)
    if ticket and not ticket.ended.is_set():
        return ticket.active
    return not run.entry.complete and run.entry.being_made


def chosen_run(graph: GraphRef) -> Run | None:
    """The selected run, or else this graph's newest."""
    chosen = selection()
    run = find_run(chosen.run)
    if chosen.run and run is None:
        st.toast("The run in this link is not in this server's store.", icon=":material/info:")
    if run is None or run.spec.graph.digest != graph.digest:
        mine = [run for run in training_runs(visitor()) if run.spec.graph.digest == graph.digest]
        run = next(iter(mine or finished_runs(graph.digest)), None)
    chosen.run = run.id if run else ""
    write_url()
    return run


def graph_and_run_pickers(row: DeltaGenerator) -> tuple[GraphRef, Run | None]:
    with row:
        graph_picker()
    graph = chosen_graph()
    run = chosen_run(graph)
    with row:
        _run_picker(graph, run)
    return graph, run


def _run_picker(graph: GraphRef, run: Run | None) -> None:
    if run is None:
        st.page_link("pages/train.py", label="Train a method to compare with", icon=":material/play_arrow:")
        return
    others = [other for other in training_runs() if other.spec.graph.digest == graph.digest] + finished_runs(
        graph.digest
    )
    labels = {other.id: other.label + " (outdated)" * other.outdated for other in [*others, run]}
    names = list(labels.values())
    labels = {key: name if names.count(name) == 1 else f"{name} · {key[:6]}" for key, name in labels.items()}
    st.selectbox(
        "Run",
        list(labels),
        format_func=labels.__getitem__,
        width=340,
        **bound("run", run.id, lambda key: setattr(selection(), "run", key)),
    )


def show_run(run: Run | None, draw: Callable[[Moment | None], None]) -> None:
    """A status line, then `draw`: again and again while the run trains, and with None when it has nothing to show."""
    live = run is not None and is_training(run)
    if notice := st.session_state.pop("notice", None):
        st.toast(notice, icon=":material/info:", duration="long")

    @st.fragment(run_every=LIVE_SECONDS if live else None)
    def view() -> None:
        if run and live and not is_training(run):
            st.rerun()  # the whole page, which also stops the polling
        with refusals_shown():
            with st.container(horizontal=True, vertical_alignment="center", key="status"):
                moment = None if run is None else _live_moment(run) if live else _stored_moment(run)
            draw(moment)

    view()


def _live_moment(run: Run) -> Moment | None:
    ticket = jobs.ticket(run.entry)
    queued = ticket is not None and ticket.state == "queued"
    badge = ":gray-badge[:material/schedule: Queued]" if queued else ":red-badge[:material/sensors: Live]"
    st.markdown(f"{badge} **{escape(run.label)}**", width="content")
    progress_bar(Train(spec=run.spec), ticket)
    ahead = jobs.lane(Train.lane).current
    if queued and ahead and isinstance(ahead.job, Train) and visitor() in ahead.subscribers:
        earlier = escape(f"{ahead.job.spec.title} on {ahead.job.spec.graph.name}")
        st.button(f"Stop my {earlier}", icon=":material/skip_next:", on_click=jobs.cancel, args=(ahead, visitor()))
    if ticket and ticket.active and visitor() in ticket.subscribers and st.button("Cancel", icon=":material/stop:"):
        jobs.cancel(ticket, visitor())
        if ticket.active:
            st.session_state["notice"] = "Others are waiting for this run too, so it goes on."
        st.rerun()
    latest = run.latest()
    if latest is None and run.entry.complete:  # it ended just now
        st.rerun()
    return Moment(run, *latest, live=True, extent=LIVE_EXTENT) if latest else None


def _stored_moment(run: Run) -> Moment | None:
    if not run.entry.complete:
        ticket = jobs.ticket(run.entry)
        if ticket and ticket.state == "failed":
            st.error(escape(f"{run.label} failed. {ticket.failure}"), icon=":material/error:")
        else:
            ending = "cancelled" if ticket and ticket.state == "cancelled" else "interrupted or damaged"
            st.warning(escape(f"{run.label} was {ending}, so there is no result. Press Train to start again."))
        return None
    frames = run.outcome.frames
    took = f"{run.outcome.seconds:.1f} s on {run.spec.device.upper()}"
    st.markdown(f":green-badge[:material/check: Finished] **{escape(run.label)}** · {took}", width="content")
    epoch = frames[-1]
    if len(frames) > 1:
        st.markdown(":gray[Replay epoch]", width="content")
        epoch = st.select_slider("Epoch", frames, epoch, key=f"epoch-{run.id}", label_visibility="collapsed")
    extent = max(float(abs(run.picture(frames[-1]).points).max()), 1.5)
    return Moment(run, run.picture(epoch), run.history(), live=False, extent=extent)


def sample_note(graph: GraphRef, backdrop: Backdrop) -> str:
    shown = len(backdrop.labels)
    if graph.graphs:
        return " · one point per graph"
    return f" · {shown:,} of {graph.nodes:,} nodes" if shown < graph.nodes else ""
