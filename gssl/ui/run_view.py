"""Pages show runs through `show_runs`: live while they train, and with an epoch slider afterwards."""

from collections.abc import Callable, Sequence

import streamlit as st

from gssl.runs.embedding import EmbeddingRef
from gssl.runs.run import Run
from gssl.runs.train import Train
from gssl.server import visitors
from gssl.server.visitors import poll_seconds, visitor
from gssl.server.workers import jobs
from gssl.ui.options import linked
from gssl.ui.predictions import predictions_button
from gssl.ui.reproduce import reproduce_button
from gssl.ui.text import escape, refusals_shown
from gssl.ui.waiting import progress_bar

LIVE_BADGE = ":red-badge[:material/sensors: Live]"
LIVE_SECONDS = 1.0  # between redraws, each of which takes processor time from training on a laptop


def result_badge(run_ids: list[str]) -> str:
    """Returns a badge that says whether this visitor has just trained these runs, or they were stored."""
    if st.session_state.get("trained_here", set()).isdisjoint(run_ids):
        return ":blue-badge[:material/database: Stored]"
    return ":green-badge[:material/check: Just trained]"


def is_training(run: Run) -> bool:
    """Tells whether the run is queued or training, on this server or in another process."""
    ticket = jobs.ticket(run.entry)
    if ticket and not ticket.ended.is_set():
        return ticket.active
    return not run.entry.complete and run.entry.being_made


def show_runs(
    runs: Sequence[Run | None], draw: Callable[[list[EmbeddingRef | None]], None], predict: bool = False
) -> None:
    """Shows a status line and calls `draw`, again and again while a run trains.

    `draw` gets each run's embedding at the epoch on view, or None where there is no run or it has nothing to show.
    With `predict`, the status line offers the first finished run's predictions.
    """

    def runs_in_training() -> list[Run]:
        return [run for run in runs if run and is_training(run)]

    live = runs_in_training()
    if notice := st.session_state.pop("notice", None):
        st.toast(notice, icon=":material/info:", duration="long")

    @st.fragment(run_every=poll_seconds(LIVE_SECONDS) if live else None)
    def view() -> None:
        if live != runs_in_training():
            st.rerun()  # the whole page, which also stops the polling
        with refusals_shown():
            fraction = _status_line([run for run in runs if run], live, predict) if any(runs) else 1.0
            draw([_embedding_on_view(run, run in live, fraction) if run else None for run in runs])

    view()


def _embedding_on_view(run: Run, live: bool, fraction: float) -> EmbeddingRef | None:
    if live:
        embedding = EmbeddingRef.during_training(run)
        if embedding is None and run.entry.complete:  # it ended just now
            st.rerun()
        return embedding
    if not run.entry.complete:
        return None
    run.entry.touch()
    return EmbeddingRef(run.spec.graph, run, run.epoch_near(fraction))


def _status_line(runs: list[Run], live: list[Run], predict: bool) -> float:
    """Shows the progress or the epoch slider, and returns the fraction of training at which to show finished runs."""
    fraction = 1.0
    with st.container(horizontal=True, vertical_alignment="center", key="status"):
        finished = [run for run in runs if run not in live and _has_result(run)]
        if live:
            _live_status(live)
        elif finished:
            fraction = _epoch_slider(finished)
            reproduce_button(finished)
            if predict:
                predictions_button(finished[0].spec)
    return fraction


def _is_queued(run: Run) -> bool:
    ticket = jobs.ticket(run.entry)
    return ticket is not None and ticket.state == "queued"


def _live_status(live: list[Run]) -> None:
    """Shows the progress of the run whose turn it is, and a button that cancels all of them."""
    run = min(live, key=_is_queued)
    ticket = jobs.ticket(run.entry)
    queued = _is_queued(run)
    badge = ":gray-badge[:material/schedule: Queued]" if queued else LIVE_BADGE
    others = f" and {len(live) - 1} more" if len(live) > 1 else ""
    st.markdown(f"{badge} **{escape(run.label)}**{others}", width="content")
    progress_bar(Train(spec=run.spec), ticket)
    if queued:
        _offer_to_stop_earlier_run(live)
    if ticket and ticket.active and visitor() in ticket.subscribers and st.button("Cancel", icon=":material/stop:"):
        _cancel(live)


def _offer_to_stop_earlier_run(live: list[Run]) -> None:
    """Shows a button if these runs wait behind another run of the same visitor."""
    ahead = jobs.lane(Train.lane).current
    if not ahead or not isinstance(ahead.job, Train) or visitor() not in ahead.subscribers:
        return
    if ahead.job.spec.run_id not in [run.id for run in live]:
        spec = ahead.job.result().named(visitors.library().names()).spec
        label = f"Stop my {escape(f'{spec.title} on {spec.graph.name}')}"
        st.button(label, icon=":material/skip_next:", on_click=jobs.cancel, args=(ahead, visitor()))


def _cancel(runs: list[Run]) -> None:
    tickets = [ticket for run in runs if (ticket := jobs.ticket(run.entry))]
    for ticket in tickets:
        jobs.cancel(ticket, visitor())
    if any(ticket.active for ticket in tickets):
        st.session_state["notice"] = "Others are waiting for this run too, so it goes on."
    st.rerun()


def _has_result(run: Run) -> bool:
    """Tells whether the run has a result, and shows the reason if it has none."""
    if run.entry.complete:
        return True
    ticket = jobs.ticket(run.entry)
    if ticket and ticket.state == "failed":
        st.error(escape(f"{run.label} failed. {ticket.failure}"), icon=":material/error:")
    else:
        ending = "cancelled" if ticket and ticket.state == "cancelled" else "interrupted or damaged"
        st.warning(escape(f"{run.label} was {ending}, so there is no result. Press Train to start again."))
    return False


def _epoch_slider(runs: list[Run]) -> float:
    """Shows the slider of the first run that has epochs, and returns the chosen fraction of its training."""
    lead = next((run for run in runs if len(run.snapshot_epochs) > 1), runs[0])
    if len(runs) > 1:
        description = f"**{len(runs)} runs**"
    elif lead.spec.added_embedding:
        description = f"**{escape(lead.label)}**"
    else:
        description = f"**{escape(lead.label)}** · {lead.outcome.seconds:.1f} s on {lead.spec.device.upper()}"
    st.markdown(f"{result_badge([run.id for run in runs])} {description}", width="content")

    epochs = lead.snapshot_epochs
    if len(epochs) == 1:
        return 1.0
    explanation = "Other runs keep to the same share of their training." if len(runs) > 1 else None
    st.markdown(":gray[Replay epoch]", width="content", help=explanation)
    labels = {epoch: str(epoch) for epoch in epochs}
    if lead.outcome.chosen_epoch not in (None, lead.last_epoch):
        labels[lead.last_epoch] = "checkpoint"
    state = linked("epoch", epochs, lead.last_epoch)
    epoch = st.select_slider("Epoch", epochs, format_func=labels.__getitem__, label_visibility="collapsed", **state)
    return epoch / lead.last_epoch
