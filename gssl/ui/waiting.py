"""Pages compute nothing heavy: they ask a worker, and show its progress until the result is stored."""

import time
from collections.abc import Mapping

import streamlit as st

from gssl.errors import GsslError
from gssl.jobs.job import Job, Result
from gssl.jobs.lane import Ticket
from gssl.server.limits import admit_jobs
from gssl.server.visitors import poll_seconds, visitor
from gssl.server.workers import jobs, waiting_jobs
from gssl.store.entry import Entry
from gssl.ui.text import escape, refusals_shown

PATIENCE_SECONDS = 0.25  # a job this quick is simply waited for, with no bar
POLL_SECONDS = 0.4
FAILURE_SECONDS = 20  # for this long, `request` repeats a failure instead of trying again


def start(job: Job[Result]) -> None:
    """Queues a job without waiting for it."""
    with refusals_shown():  # also as a button's callback, which no page's own handler covers
        _submit(job)


def _submit(job: Job[Result]) -> Ticket:
    admit_jobs([job], waiting_jobs(job.lane))
    return jobs.submit(job, visitor())


def ready(job: Job[Result], patience: float = PATIENCE_SECONDS) -> bool:
    """Tells whether a job is done. If not, it starts the job, shows its progress and reruns the page when it ends."""
    if job.done:
        _rerun_if_missed(job)
        return True
    ticket = jobs.ticket(job.entry)
    if ticket is None or ticket.state != "failed":
        ticket = _submit(job)
        if patience and ticket.ended.wait(patience) and ticket.state == "done":
            _rerun_if_missed(job)
            return True
    if ticket.state == "failed":
        st.error(escape(ticket.failure), icon=":material/error:")
        st.button("Try again", key=f"retry-{job.entry.folder.name}", on_click=start, args=(job,))
    else:
        _follow(ticket)
    return False


def peek(job: Job[Result]) -> Result | None:
    """Returns a job's result if it is done, without starting it or showing anything. `ready` must follow on the page.

    If the job ends between the two calls, `ready` reruns the page, which would otherwise stay without the result.
    """
    if job.done:
        _missed().discard(job.entry)
        return job.result()
    _missed().add(job.entry)
    return None


def _missed() -> set[Entry]:
    return st.session_state.setdefault("missed_results", set())


def _rerun_if_missed(job: Job[Result]) -> None:
    if _missed() and job.entry in _missed():
        _missed().remove(job.entry)
        st.rerun()


def fetch(job: Job[Result], patience: float = PATIENCE_SECONDS) -> Result | None:
    """Returns a job's result. Until that is there, it shows a progress bar and returns None, and the page goes on."""
    return job.result() if ready(job, patience) else None


def fetch_all(wanted: Mapping[str, Job[Result]], patience: float = PATIENCE_SECONDS) -> dict[str, Result] | None:
    """Returns the results of several jobs by name, or None until all are there. It shows one progress bar at a time."""
    if all(ready(job, patience) for job in wanted.values()):
        return {name: job.result() for name, job in wanted.items()}
    return None


def need(job: Job[Result]) -> Result:
    """Returns a job's result. Until that is there, the page ends here with a progress bar."""
    if not ready(job):
        st.stop()
    return job.result()


def request(job: Job[Result], patience: float = PATIENCE_SECONDS) -> Ticket | None:
    """Starts a job and shows nothing. Returns its ticket, or None once it is done, and raises its failure."""
    ticket = jobs.ticket(job.entry)
    just_failed = ticket and ticket.state == "failed" and time.monotonic() - ticket.ended_at < FAILURE_SECONDS
    if not job.done and not just_failed:
        ticket = _submit(job)
        ticket.ended.wait(patience)
    if ticket and ticket.state == "failed" and not job.done:
        raise GsslError(ticket.failure)
    return None if job.done else ticket


def obtain(job: Job[Result]) -> Result:
    """Returns a job's result as `need` does, but raises a failure as a GsslError instead of showing it."""
    if ticket := request(job):
        _follow(ticket)
        st.stop()
    return job.result()


def progress_bar(job: Job[Result], ticket: Ticket | None) -> None:
    """Draws a job's progress, or its place in the queue. A job of another process has no ticket."""
    ahead = jobs.lane(job.lane).ahead_of(ticket) if ticket else 0
    if ahead:
        st.progress(0.0, text=f"Waiting behind {ahead} other {'job' if ahead == 1 else 'jobs'}")
        return
    progress = job.progress()
    text = " · ".join(filter(None, [progress.message, progress.time_left]))
    st.progress(progress.fraction or 0.0, text=escape(text))


def _follow(ticket: Ticket) -> None:
    @st.fragment(run_every=poll_seconds(POLL_SECONDS))
    def bar() -> None:
        if not ticket.active:
            st.rerun()
        progress_bar(ticket.job, ticket)

    bar()
