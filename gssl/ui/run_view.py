"""Showing a run: live while it trains, and with an epoch slider afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.run import History, Run
from gssl.runs.train import Train
from gssl.server import hosting
from gssl.server.runtime import jobs, poll_seconds, visitor
from gssl.training.pictures import Picture
from gssl.ui.options import linked
from gssl.ui.text import escape, refusals_shown
from gssl.ui.waiting import progress_bar
from gssl.views.train.reproduce import reproduce_button

LIVE_BADGE = ":red-badge[:material/sensors: Live]"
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
    def is_checkpoint(self) -> bool:
        return self.shown_epoch != self.picture.epoch

    @property
    def caption(self) -> str:
        return f"epoch {self.shown_epoch}, its checkpoint" if self.is_checkpoint else f"epoch {self.shown_epoch}"


def result_badge(run_ids: list[str]) -> str:
    """Nobody should take a stored result for one that was computed before their eyes."""
    if st.session_state.get("trained_here", set()).isdisjoint(run_ids):
        return ":blue-badge[:material/database: Stored]"
    return ":green-badge[:material/check: Just trained]"


def is_training(run: Run) -> bool:
    """Here or, as with a run started from the command line, in another process."""
    ticket = jobs.ticket(run.entry)
    if ticket and not ticket.ended.is_set():
        return ticket.active
    return not run.entry.complete and run.entry.being_made


def show_runs(runs: Sequence[Run | None], draw: Callable[[list[Moment | None]], None]) -> None:
    """A status line, then `draw`: again and again while a run trains. A run with nothing to show gives None."""

    def training() -> list[Run]:
        return [run for run in runs if run and is_training(run)]

    live, interval = training(), poll_seconds(LIVE_SECONDS)
    if notice := st.session_state.pop("notice", None):
        st.toast(notice, icon=":material/info:", duration="long")

    @st.fragment(run_every=interval if live else None)
    def view() -> None:
        if live != training():
            st.rerun()  # the whole page, which also stops the polling
        with refusals_shown():
            share = 1.0
            if any(runs):
                with st.container(horizontal=True, vertical_alignment="center", key="status"):
                    finished = [run for run in runs if run and run not in live and _has_result(run)]
                    if live:
                        _live_status(live)
                    elif finished:
                        share = _replay(finished)
                        reproduce_button(finished)
            draw(
                [
                    None if run is None else _live_moment(run) if run in live else _stored_moment(run, share)
                    for run in runs
                ]
            )

    view()


def _live_status(live: list[Run]) -> None:
    """Of the run whose turn it is."""
    run = min(live, key=lambda run: (ticket := jobs.ticket(run.entry)) is not None and ticket.state == "queued")
    ticket = jobs.ticket(run.entry)
    queued = ticket is not None and ticket.state == "queued"
    badge = ":gray-badge[:material/schedule: Queued]" if queued else LIVE_BADGE
    st.markdown(f"{badge} **{escape(run.label)}**" + f" and {len(live) - 1} more" * (len(live) > 1), width="content")
    progress_bar(Train(spec=run.spec), ticket)
    ahead = jobs.lane(Train.lane).current
    if (
        queued
        and ahead
        and isinstance(ahead.job, Train)
        and visitor() in ahead.subscribers
        and ahead.job.spec.run_id not in [run.id for run in live]
    ):
        spec = ahead.job.result().named(hosting.library().names()).spec
        earlier = escape(f"{spec.title} on {spec.graph.name}")
        st.button(f"Stop my {earlier}", icon=":material/skip_next:", on_click=jobs.cancel, args=(ahead, visitor()))
    if ticket and ticket.active and visitor() in ticket.subscribers and st.button("Cancel", icon=":material/stop:"):
        tickets = [ticket for run in live if (ticket := jobs.ticket(run.entry))]
        for ticket in tickets:
            jobs.cancel(ticket, visitor())
        if any(ticket.active for ticket in tickets):
            st.session_state["notice"] = "Others are waiting for this run too, so it goes on."
        st.rerun()


def _live_moment(run: Run) -> Moment | None:
    latest = run.latest()
    if latest is None and run.entry.complete:  # it ended just now
        st.rerun()
    return Moment(run, *latest, live=True, extent=LIVE_EXTENT) if latest else None


def _has_result(run: Run) -> bool:
    """If not, says why."""
    if run.entry.complete:
        return True
    ticket = jobs.ticket(run.entry)
    if ticket and ticket.state == "failed":
        st.error(escape(f"{run.label} failed. {ticket.failure}"), icon=":material/error:")
    else:
        ending = "cancelled" if ticket and ticket.state == "cancelled" else "interrupted or damaged"
        st.warning(escape(f"{run.label} was {ending}, so there is no result. Press Train to start again."))
    return False


def _replay(runs: list[Run]) -> float:
    """The epoch slider of the first run that has epochs. Gives the share of its training, which the others follow."""
    lead = next((run for run in runs if len(run.outcome.frames) > 1), runs[0])
    frames, took = lead.outcome.frames, f"{lead.outcome.seconds:.1f} s on {lead.spec.device.upper()}"
    what = (
        f"**{escape(lead.label)}**" + f" · {took}" * (not lead.spec.added_embedding)
        if len(runs) == 1
        else f"**{len(runs)} runs**"
    )
    st.markdown(f"{result_badge([run.id for run in runs])} {what}", width="content")
    if len(frames) == 1:
        return 1.0
    st.markdown(
        ":gray[Replay epoch]",
        width="content",
        help="Other runs keep to the same share of their training." if len(runs) > 1 else None,
    )
    stops = {frame: str(frame) for frame in frames}
    if lead.outcome.chosen_epoch not in (None, frames[-1]):
        stops[frames[-1]] = "checkpoint"
    state = linked("epoch", frames, frames[-1])
    epoch = st.select_slider("Epoch", frames, format_func=stops.__getitem__, label_visibility="collapsed", **state)
    return epoch / frames[-1]


def _stored_moment(run: Run, share: float) -> Moment | None:
    if not run.entry.complete:
        return None
    run.entry.touch()
    extent = max(float(abs(run.picture(run.frame_at(1)).points).max()), 1.5)
    return Moment(run, run.picture(run.frame_at(share)), run.history(), live=False, extent=extent)


def sample_note(graph: GraphRef, backdrop: Backdrop) -> str:
    shown = len(backdrop.labels)
    if graph.graphs:
        return " · one point per graph"
    return f" · {shown:,} of {graph.nodes:,} nodes" if shown < graph.nodes else ""
