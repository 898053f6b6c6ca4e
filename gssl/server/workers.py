"""Holds the server's one job manager, which all visitors share, and the options of its lanes."""

import os
from typing import Any

from gssl.jobs.job import Job
from gssl.jobs.lane import LaneOptions
from gssl.jobs.manager import JobManager
from gssl.jobs.worker_process import Bounds
from gssl.runs.loading import Download
from gssl.server import warm_ups
from gssl.server.limits import current_limits
from gssl.server.visitors import shared, visitor

SPARE_WORKERS = 2
OVERRUN = 2  # a run is stopped at this multiple of the time for which it could be admitted


def lane_options(lane: str) -> LaneOptions:
    """Returns how the server starts and limits the workers of a lane."""
    if lane.startswith("training"):  # there is one for each GPU; runs on one device would only slow each other
        return LaneOptions(warm_ups.training, _niceness(lane), _bounds(long=True))
    if lane.startswith("walkthrough"):  # its jobs take a second or two at most, and a spare would have to import torch
        return LaneOptions(warm_ups.walkthrough, _niceness(lane), _bounds(long=False))
    if lane in ("tracking", "sliders", "mixer"):  # they work beside others, which idle BLAS threads would spin against
        one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        return LaneOptions(None, _niceness(lane), _bounds(long=False), one_thread, SPARE_WORKERS)
    warm_up = {"scoring": warm_ups.scoring, "projection": warm_ups.projection}.get(lane)
    return LaneOptions(warm_up, _niceness(lane), _bounds(long=lane == Download.lane), spares=SPARE_WORKERS)


def _niceness(lane: str) -> int:
    if lane in ("projection", "tracking"):  # below training, but not so far that live views starve beside it
        return 19 if shared() else 10
    serves_pages = lane in ("analysis", "walkthrough", "sliders")  # with a class waiting, these come before training
    return 10 if shared() and not serves_pages else 0


def _bounds(long: bool) -> Bounds | None:
    allowed = current_limits()
    if not allowed:
        return None
    extra_seconds = OVERRUN * 60 * allowed.minutes if long else 0
    return Bounds(allowed.seconds + extra_seconds, allowed.worker_bytes)


jobs = JobManager(lane_options)


def waiting_jobs(lane: str) -> list[Job[Any]]:
    """Returns the current visitor's queued and running jobs in a lane.

    Each lane is counted apart, so that a long sweep does not lock its owner out of the other pages.
    """
    me = visitor()
    mine = (ticket for ticket in jobs.active() if any(name.startswith(me) for name in ticket.subscribers))
    return [ticket.job for ticket in mine if ticket.job.lane == lane]


def room(lane: str) -> int | None:
    """Returns how many more jobs the current visitor may queue in a lane, or None if there is no limit."""
    allowed = current_limits()
    return max(allowed.queued - len(waiting_jobs(lane)), 0) if allowed else None
