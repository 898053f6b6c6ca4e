"""Pages get a run's measurements by epoch from `track`, which keeps up with training without slowing it."""

import secrets
import threading
import time
from dataclasses import dataclass

import streamlit as st

from gssl.jobs.lane import Ticket
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.tracking import TrackingJob, Trajectory
from gssl.server.workers import jobs
from gssl.store.entry import Entry
from gssl.ui.text import escape
from gssl.ui.waiting import PATIENCE_SECONDS, fetch

CORE_SHARE = 0.05  # of one core, for all live measurements together, which also run at a low priority
LEAST_PAUSE_SECONDS = 2  # a job also costs its reading, storing and drawing, which are not timed
WATCHED_SECONDS = 6  # a series counts as watched for this long after a page has asked for it
KEPT_SECONDS = 600
SUBSCRIBER = "tracking"  # all visitors share a series


@dataclass
class _Series:
    """A series of live jobs, of which at most one is queued or running."""

    job: TrackingJob  # the next to send
    ticket: Ticket | None = None
    latest: Trajectory | None = None
    failure: str = ""
    sent_epoch: int = -1  # where the run was when the last job was sent
    sent_at: float = 0
    watched_at: float = 0

    def collect(self) -> None:
        """Takes over the outcome of the last job, if that has ended."""
        if not self.ticket or self.ticket.active:
            return
        self.failure = self.ticket.failure
        if self.ticket.job.done:
            self.latest = self.ticket.job.result()
            self.job = self.job.model_copy(update={"step": self.job.step + 1})
        else:
            self.sent_epoch = -1
        self.ticket = None

    def drop_queued(self) -> None:
        if self.ticket and self.ticket.state == "queued":
            jobs.cancel(self.ticket, SUBSCRIBER)


_series: dict[Entry, _Series] = {}
_lock = threading.Lock()


def track(job: TrackingJob, embedding: EmbeddingRef, patience: float = PATIENCE_SECONDS) -> Trajectory | None:
    """Returns what has been measured of the embedding's run so far, or None if nothing has.

    For a finished run it shows a progress bar until all snapshots are measured, and the live measurements stand in.
    """
    with _lock:
        if embedding.live:
            return _advance(job, embedding.epoch)
        if series := _series.get(job.entry):
            series.drop_queued()
    return fetch(job, patience) or (series.latest if series else None)


def _advance(job: TrackingJob, epoch: int) -> Trajectory | None:
    """Sends the series' next job if the last has ended, the run has moved on, and the share of a core allows it."""
    now = time.monotonic()
    series = _series.get(job.entry)
    if series is None or epoch < series.sent_epoch:  # the run was cancelled and started again
        series = _series[job.entry] = _Series(job.model_copy(update={"series": secrets.token_hex(8)}))
    series.watched_at = now
    series.collect()
    pause = WATCHED_SECONDS if series.failure else max(_watched_seconds(now) / CORE_SHARE, LEAST_PAUSE_SECONDS)
    if series.ticket is None and epoch != series.sent_epoch and now >= series.sent_at + pause:
        series.ticket = jobs.submit(series.job, SUBSCRIBER)
        series.sent_epoch = epoch
        series.sent_at = now
        series.collect()
    if series.failure:
        st.caption(escape(series.failure))
    return series.latest


def _watched_seconds(now: float) -> float:
    """Returns the processor time for one measurement of each watched series, and winds up the others."""
    seconds = 0.0
    for entry, series in list(_series.items()):
        if now - series.watched_at > WATCHED_SECONDS:
            series.drop_queued()
        elif series.latest:
            seconds += series.latest.seconds
        if now - series.watched_at > KEPT_SECONDS:
            del _series[entry]
    return seconds
