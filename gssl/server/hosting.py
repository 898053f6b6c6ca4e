"""Who a visitor is, and what a server that is open to others lets each of them do."""

import hashlib
import os
from functools import cache
from typing import Any

from pydantic import Field

from gssl.data import catalogue
from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.jobs.worker import trains
from gssl.jobs.worker_process import Bounds
from gssl.library.imports import Library
from gssl.runs.estimate import Estimate, refuse_over_memory
from gssl.runs.loading import Download, ReadGraph
from gssl.runs.spec import RunSpec
from gssl.server.runtime import jobs, shared, visitor
from gssl.settings import Record, describe, resolve
from gssl.store.claims import HOST, Claims
from gssl.store.entry import Entry
from gssl.training.memory import machine_memory

EDGES_PER_NODE, VALUES_PER_NODE = 30, 1000
UPLOAD_MB, MOST_IMPORTS, MOST_KEPT = 50, 20, 20
OVERRUN = 2  # a run is stopped at this multiple of the time for which it could be admitted
IDLE_WORKER_BYTES = 600_000_000  # torch and the other imports


class Limits(Record):
    """Each is set by a variable such as GSSL_MAX_EPOCHS."""

    epochs: int = Field(1000, ge=0, description="Epochs in a run.")
    minutes: float = Field(5, ge=0, description="A run's estimated time.")
    seconds: float = Field(120, ge=1, description="The time of any job but training.")
    memory: float = Field(4, ge=1, description="The memory of any job, in GB.")
    nodes: int = Field(25_000, ge=1, description="Nodes in a graph that has yet to be read.")
    queued: int = Field(60, ge=1, description="Jobs that one visitor has waiting.")


@cache
def _limits(given: tuple[tuple[str, str], ...]) -> Limits:
    return Limits.model_validate(resolve(describe(Limits), dict(given), "limit"))


def limits() -> Limits | None:
    given = ((name, value) for name in Limits.model_fields if (value := os.environ.get(f"GSSL_MAX_{name.upper()}")))
    return _limits(tuple(given)) if shared() else None


def _job_memory(allowed: Limits) -> int:
    return int(min(allowed.memory * 1e9, machine_memory() / 2))


def bounds(lane: str) -> Bounds | None:
    """Gives the time and memory at which a job is stopped, whatever was estimated for it."""
    if not (allowed := limits()):
        return None
    long = trains(lane) or lane == Download.lane
    return Bounds(allowed.seconds + (OVERRUN * 60 * allowed.minutes if long else 0), _job_memory(allowed))


jobs.bounds = bounds


def owner() -> str:
    """Names the visitor's things in the store, without giving their cookie away."""
    return hashlib.sha256(visitor().encode()).hexdigest()[:24] if shared() else HOST


def library() -> Library:
    return Library(owner())


def claim(spec: RunSpec) -> None:
    claims = Claims(spec.run_id)
    if not claims.owners() and Entry.at("runs", spec.run_id).complete:  # it was here before any visitor asked
        claims.add(HOST)
    claims.add(owner())


def _refuse_over(what: str, value: float, most: float) -> None:
    if value > most:
        raise GsslError(f"This server is shared, so it allows at most {most:,.0f} {what}, not {value:,.0f}.")


def admit_run(spec: RunSpec, cost: Estimate) -> None:
    if allowed := limits():
        _refuse_over("epochs", spec.epochs, allowed.epochs)
        _refuse_over("seconds of estimated training", cost.seconds, 60 * allowed.minutes)
        if spec.device == "cpu":
            room = _job_memory(allowed) - IDLE_WORKER_BYTES
            refuse_over_memory(spec, Job.get, room, f"this server is shared, so it allows {room / 1e9:.1f} GB")


def _waiting(lane: str) -> set[Entry]:
    """Each lane is counted apart, so that a long sweep does not lock its owner out of the other pages."""
    mine = (ticket for ticket in jobs.active() if any(name.startswith(visitor()) for name in ticket.subscribers))
    return {ticket.job.entry for ticket in mine if ticket.job.lane == lane}


def room(lane: str) -> int | None:
    """How many more jobs this visitor may queue; None for any number."""
    return max(allowed.queued - len(_waiting(lane)), 0) if (allowed := limits()) else None


def admit_jobs(new: list[Any]) -> None:
    if not (allowed := limits()) or not new:
        return
    _refuse_over(
        "waiting jobs for each visitor", len(_waiting(new[0].lane) | {job.entry for job in new}), allowed.queued
    )
    for recipe in (catalogue.recipe(job.name) for job in new if isinstance(job, ReadGraph)):
        nodes = float(recipe.options.get("nodes", recipe.listing.nodes))
        _refuse_over("nodes", nodes, allowed.nodes)
        _refuse_over("edges", nodes * float(recipe.options.get("degree", 0)) / 2, EDGES_PER_NODE * allowed.nodes)
        _refuse_over(
            "feature values", nodes * float(recipe.options.get("features", 0)), VALUES_PER_NODE * allowed.nodes
        )
