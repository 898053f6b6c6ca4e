"""Pages compute nothing heavy: they ask a worker, and show its progress until the result is stored."""

import time
from collections.abc import Mapping

import streamlit as st

from gssl.errors import GsslError
from gssl.jobs.job import Job, Result
from gssl.jobs.manager import Ticket
from gssl.server import hosting
from gssl.server.runtime import jobs, poll_seconds, visitor
from gssl.ui.text import escape, refusals_shown

PATIENCE_SECONDS = 0.25  # a job this quick is simply waited for, with no bar
POLL_SECONDS = 0.4
FAILURE_SECONDS = 20


def start(job: Job[Result]) -> None:
    with refusals_shown():  # also as a button's callback, which no page's own handler covers
        _submit(job)


def _submit(job: Job[Result]) -> Ticket:
    hosting.admit_jobs([job])
    return jobs.submit(job, visitor())


def ready(job: Job[Result], patience: float = PATIENCE_SECONDS) -> bool:
    """Is the result there? If not, start the job, show its progress here and rerun the page when it ends."""
    if job.done:
        return True
    ticket = jobs.ticket(job.entry)
    if ticket is None or ticket.state != "failed":
        ticket = _submit(job)
        if patience and ticket.ended.wait(patience) and ticket.state == "done":
            return True
    if ticket.state == "failed":
        st.error(escape(ticket.failure), icon=":material/error:")
        st.button("Try again", key=f"retry-{job.entry.folder.name}", on_click=start, args=(job,))
    else:
        _follow(ticket)
    return False


def fetch(job: Job[Result], patience: float = PATIENCE_SECONDS) -> Result | None:
    """The result; until it is there, None, and the page goes on."""
    return job.result() if ready(job, patience) else None


def fetch_all(wanted: Mapping[str, Job[Result]], patience: float = PATIENCE_SECONDS) -> dict[str, Result] | None:
    """With one progress bar at a time."""
    if all(ready(job, patience) for job in wanted.values()):
        return {name: job.result() for name, job in wanted.items()}
    return None


def need(job: Job[Result]) -> Result:
    """The result; until it is there, the page ends here."""
    if not ready(job):
        st.stop()
    return job.result()


def obtain(job: Job[Result]) -> Result:
    """As `need`, but a failure is raised for the caller to deal with. One that is no longer fresh is tried again."""
    ticket = jobs.ticket(job.entry)
    failed = ticket and ticket.state == "failed" and time.monotonic() - ticket.failed_at < FAILURE_SECONDS
    if not job.done and not failed:
        (ticket := _submit(job)).ended.wait(PATIENCE_SECONDS)
    if ticket and ticket.state == "failed" and not job.done:
        raise GsslError(ticket.failure)
    if ticket and not job.done:
        _follow(ticket)
        st.stop()
    return job.result()


def progress_bar(job: Job[Result], ticket: Ticket | None) -> None:
    ahead = jobs.lane(job.lane).ahead_of(ticket) if ticket else 0
    progress = job.progress()
    waiting = f"Waiting behind {ahead} other job{'s' * (ahead > 1)}"
    text = waiting if ahead else " · ".join(filter(None, [progress.message, progress.time_left]))
    st.progress(0.0 if ahead else progress.fraction or 0.0, text=escape(text))


def _follow(ticket: Ticket) -> None:
    @st.fragment(run_every=poll_seconds(POLL_SECONDS))
    def bar() -> None:
        if not ticket.active:
            st.rerun()
        progress_bar(ticket.job, ticket)

    bar()
