"""Shows a sweep on a page: its button and estimate, its results as they come, and its downloads."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.experiments import documents
from gssl.experiments.evaluation import Evaluate
from gssl.experiments.file import Sweep, checked
from gssl.experiments.planning import PlannedRun, jobs_to_do, plan_runs, seconds_to_do
from gssl.experiments.summary import AggregateResult, aggregate_seeds
from gssl.figures.words import counted
from gssl.jobs.job import about
from gssl.jobs.lane import Ticket
from gssl.runs.estimate import estimate
from gssl.runs.export import file_stem
from gssl.server import limits, visitors, workers
from gssl.server.visitors import poll_seconds, visitor
from gssl.server.workers import jobs
from gssl.ui.graph_picker import loading_getter, own_graphs
from gssl.ui.run_view import LIVE_BADGE
from gssl.ui.selection import find_run, selection
from gssl.ui.text import escape, refusals_shown
from gssl.ui.waiting import need

POLL_SECONDS = 2.0
AUTO_START_UP_TO = 5000  # nodes; on such graphs, what needs no training is scored without waiting for the button


def _subscriber() -> str:
    """Names the visitor's sweeps in the queue, so that their single runs take turns with them and do not wait."""
    return f"{visitor()} sweep"


def _tickets(wanted: list[Evaluate]) -> list[Ticket]:
    return [ticket for job in wanted if (ticket := jobs.ticket(job.entry)) and ticket.active]


def _failure(run: PlannedRun) -> str:
    ticket = jobs.ticket(run.job.entry) if run.job else None
    return run.refusal or (ticket.failure if ticket and ticket.state == "failed" else "")


def _start(wanted: list[Evaluate]) -> None:
    """Starts as many jobs as a shared server has room for. Another press starts the rest."""
    wanted = wanted[: workers.room(wanted[0].lane)] if wanted else []
    for job in wanted:
        if not job.training.done:
            limits.admit_run(job.spec, estimate(job.spec, need))
    for job in wanted:
        visitors.own_run(job.spec.run_id)
        jobs.submit(job, _subscriber())


def _starts_itself(job: Evaluate) -> bool:
    return not job.spec.epochs and job.spec.graph.nodes <= AUTO_START_UP_TO


def _stop(wanted: list[Evaluate]) -> None:
    for ticket in reversed(_tickets(wanted)):
        jobs.cancel(ticket, _subscriber())


def _under_way() -> list[Evaluate]:
    """Returns the jobs that the visitor started from any sweep, and that have yet to end."""
    mine = (ticket.job for ticket in jobs.active() if _subscriber() in ticket.subscribers)
    return [job for job in mine if isinstance(job, Evaluate)]


def _earlier(shown: Sequence[Evaluate]) -> list[Evaluate]:
    entries = {job.entry for job in shown}
    return [job for job in _under_way() if job.entry not in entries and not _starts_itself(job)]


def show_earlier_sweep(shown: Sequence[Evaluate] = ()) -> None:
    """Shows what is left of a sweep that the controls have moved away from, with a button that stops it."""

    @st.fragment(run_every=poll_seconds(POLL_SECONDS))
    def line() -> None:
        if not (left := _earlier(shown)):
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            graph = visitors.library().name_of(left[0].spec.graph)
            text = f"An earlier sweep has {counted(len(left), 'run')} left, the next on {escape(graph)}."
            st.markdown(f"{LIVE_BADGE} {text}", width="content")
            if st.button("Stop it", key="stop-earlier", icon=":material/stop:", type="tertiary"):
                _stop(left)
                st.rerun()

    if _earlier(shown):
        line()


def open_run(run_id: str) -> None:
    """Opens a run on the Train page."""
    if not (run := find_run(run_id)):
        st.toast("That run has left the store, though its scores remain.", icon=":material/info:")
        return
    selection().choose_graph(visitors.library().name_of(run.spec.graph))
    selection().choose_runs([run_id])
    st.session_state.pop("request", None)
    st.switch_page("pages/train.py")


def _buttons(row: DeltaGenerator, runs: list[PlannedRun], wanted: list[Evaluate]) -> None:
    mine = {job.entry for job in _under_way()}
    rest = [job for job in wanted if job.entry not in mine]
    running = any(job.entry in mine and not _starts_itself(job) for job in wanted)
    if running and row.button("Stop", icon=":material/stop:"):
        _stop(wanted)
        st.rerun()
    if running and not rest:
        return
    idle = "Run" if wanted or _earlier(wanted) else "All done"
    label = f"Run {len(rest)} · {about(seconds_to_do(rest, need))}" if rest else idle
    disabled = not rest or workers.room(rest[0].lane) == 0
    if row.button(label, key="run-sweep", type="primary", icon=":material/play_arrow:", disabled=disabled):
        for run in runs:
            if run.job and run.job.training.done:
                visitors.own_run(run.job.spec.run_id)
        _start(rest)
        st.rerun()


def show_sweep(
    sweep: Sweep,
    row: DeltaGenerator,
    draw: Callable[[list[AggregateResult]], None],
    baselines: bool = False,
    with_published: bool = False,
    report: Callable[[list[AggregateResult]], bytes] | None = None,
) -> None:
    """Calls `draw` with the results so far, and adds the buttons to `row`. `report` replaces the usual HTML export."""
    runs = plan_runs(checked(sweep), loading_getter, visitors.library(), baselines=baselines, own=own_graphs())
    wanted = jobs_to_do(runs)
    costs = {job.entry: seconds_to_do([job], need) for job in wanted}
    with refusals_shown():
        _start([job for job in wanted if _starts_itself(job) and jobs.ticket(job.entry) is None])
        _buttons(row, runs, [job for job in wanted if not job.done])
    show_earlier_sweep(wanted)
    with row:
        _downloads(sweep, runs, with_published, report)
    live = bool(_tickets(wanted))

    @st.fragment(run_every=poll_seconds(POLL_SECONDS) if live else None)
    def view() -> None:
        active = _tickets(wanted)
        if live and not active:
            st.rerun()
        results = aggregate_seeds(runs, _failure)
        status = st.container()
        if active:
            ended = sum(result.ended_count for result in results)
            seconds_left = sum(costs[ticket.job.entry] for ticket in active)
            text = f"{ended} of {len(runs)} runs ended · {about(seconds_left)} left"
            if ahead := min(jobs.lane(ticket.job.lane).ahead_of(ticket) for ticket in active):
                text += f" · next turn after {ahead} other"
            status.progress(ended / len(runs), text)
        with refusals_shown():
            draw(results)
        if lines := documents.failure_lines(results):
            with st.expander(f"{len(lines)} failed", icon=":material/error:"):
                st.markdown("\n".join(f"- {escape(line)}" for line in lines))

    view()


def _downloads(
    sweep: Sweep, runs: list[PlannedRun], with_published: bool, report: Callable[[list[AggregateResult]], bytes] | None
) -> None:
    def written(suffix: str) -> bytes:
        results = aggregate_seeds(runs, _failure)
        if report and suffix == ".html":
            return report(results)
        return documents.DOCUMENTS[suffix](sweep, results, with_published)

    with st.popover("Export", icon=":material/download:", key="export"), st.container(width=300):
        for suffix, label in {".csv": "Table as CSV", ".tex": "Table as LaTeX", ".html": "Report as HTML"}.items():
            st.download_button(
                label, partial(written, suffix), file_stem(sweep.title) + suffix, on_click="ignore", width="stretch"
            )
        explanation = "`gssl sweep sweep.toml` runs the same thing, through the same store."
        st.download_button(
            "Sweep as TOML", sweep.toml(), "sweep.toml", help=explanation, on_click="ignore", width="stretch"
        )
        st.caption("Each chart saves itself as PDF or SVG, and its data as CSV, from the buttons at its top right.")
