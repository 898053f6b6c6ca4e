"""Sets what each visitor of a shared server may ask for. A server that is not shared has no limits."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from pydantic import Field

from gssl.data import catalogue
from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.runs.estimate import Estimate, refuse_over_memory
from gssl.runs.loading import ReadGraph
from gssl.runs.spec import RunSpec
from gssl.server.visitors import shared
from gssl.settings import Record, describe, resolve
from gssl.training.memory import machine_memory

EDGES_PER_NODE = 30
VALUES_PER_NODE = 1000
UPLOAD_MB = 50
MOST_IMPORTS = 20
MOST_KEPT = 20
IDLE_WORKER_BYTES = 600_000_000  # torch and the other imports


class Limits(Record):
    """The limits that the host can set, each by a variable such as GSSL_MAX_EPOCHS."""

    epochs: int = Field(1000, ge=0, description="Epochs in a run.")
    minutes: float = Field(5, ge=0, description="A run's estimated time.")
    seconds: float = Field(120, ge=1, description="The time of any job but training.")
    memory: float = Field(4, ge=1, description="The memory of any job, in GB.")
    nodes: int = Field(25_000, ge=1, description="Nodes in a graph that has yet to be read.")
    queued: int = Field(60, ge=1, description="Jobs that one visitor has waiting.")

    @property
    def worker_bytes(self) -> int:
        """The memory that one worker may use, which is at most half of the machine's."""
        return int(min(self.memory * 1e9, machine_memory() / 2))


@cache
def _parse(given: tuple[tuple[str, str], ...]) -> Limits:
    return Limits.model_validate(resolve(describe(Limits), dict(given), "limit"))


def current_limits() -> Limits | None:
    """Returns this server's limits, or None if it is not shared."""
    given = ((name, value) for name in Limits.model_fields if (value := os.environ.get(f"GSSL_MAX_{name.upper()}")))
    return _parse(tuple(given)) if shared() else None


def _refuse_over(what: str, value: float, most: float) -> None:
    if value > most:
        raise GsslError(f"This server is shared, so it allows at most {most:,.0f} {what}, not {value:,.0f}.")


def admit_run(spec: RunSpec, cost: Estimate) -> None:
    """Refuses a run that has too many epochs, or is estimated to take too much time or memory."""
    allowed = current_limits()
    if not allowed:
        return
    _refuse_over("epochs", spec.epochs, allowed.epochs)
    _refuse_over("seconds of estimated training", cost.seconds, 60 * allowed.minutes)
    if spec.device == "cpu":
        room = allowed.worker_bytes - IDLE_WORKER_BYTES
        refuse_over_memory(spec, Job.get, room, f"this server is shared, so it allows {room / 1e9:.1f} GB")


def admit_jobs(new: Sequence[Job[Any]], waiting: Iterable[Job[Any]]) -> None:
    """Refuses jobs that would make a visitor's queue too long, or would read or generate too large a graph."""
    allowed = current_limits()
    if not allowed:
        return
    _refuse_over("waiting jobs for each visitor", len({job.entry for job in (*new, *waiting)}), allowed.queued)
    for recipe in (catalogue.recipe(job.name) for job in new if isinstance(job, ReadGraph)):
        nodes = float(recipe.options.get("nodes", recipe.listing.nodes))
        edges = nodes * float(recipe.options.get("degree", 0)) / 2
        feature_values = nodes * float(recipe.options.get("features", 0))
        _refuse_over("nodes", nodes, allowed.nodes)
        _refuse_over("edges", edges, EDGES_PER_NODE * allowed.nodes)
        _refuse_over("feature values", feature_values, VALUES_PER_NODE * allowed.nodes)
