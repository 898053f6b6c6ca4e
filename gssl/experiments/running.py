"""Doing a sweep's runs for the command and for Python: in worker processes here, or on a cluster."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gssl.experiments.cells import Cell, jobs_to_do, plan_cells, seconds_to_do
from gssl.experiments.evaluation import Evaluate
from gssl.experiments.file import Sweep
from gssl.jobs.job import Getter, Progress, Watcher
from gssl.jobs.manager import JobManager
from gssl.library import eviction
from gssl.library.imports import Library
from gssl.store.claims import HOST, Claims
from gssl.store.entry import Entry

POLL_SECONDS = 0.1
Ending = tuple[Evaluate, str]  # a job, and why it failed if it did


@dataclass(frozen=True)
class Ran:
    cells: list[Cell]
    failures: dict[Entry, str]
    trained: set[str]  # the ids of runs that were not in the store before

    def failure(self, cell: Cell) -> str:
        return self.failures.get(cell.job.entry, "") if cell.job else cell.refusal

    def rows(self) -> list[dict[str, Any]]:
        """The form that `gssl sweep --json` gives."""
        rows = []
        for cell in self.cells:
            spec, failure = cell.job and cell.job.spec, self.failure(cell)
            found = cell.job.result() if cell.job and not failure else None
            means = {
                subject: {name: score.mean for name, score in own.items()}
                for subject, own in (found.scores if found else {}).items()
            }
            rows.append({
                "method": cell.method,
                "graph": cell.graph,
                "seed": cell.seed,
                "run_id": spec and spec.run_id,
                "status": "failed" if failure else "done",
                "cached": bool(spec and found and spec.run_id not in self.trained),
                "scores": means.pop("trained", {}),
                "baselines": means,
                "settings": spec.settings if spec else cell.grid,
                "task": spec and spec.task.name,
                "split": cell.job and cell.job.split,
                "seconds": found and round(found.seconds, 3),
                "peak_bytes": found and found.peak_bytes,
                "error": failure or None,
            })  # fmt: skip
        return rows


def _locally(jobs: list[Evaluate]) -> Iterator[Ending]:
    """In workers, one for each device, so that a run which kills its process takes no other run with it."""
    manager = JobManager()
    try:
        waiting = [(job, manager.submit(job, "sweep")) for job in jobs]
        while waiting:
            time.sleep(POLL_SECONDS)
            for job, ticket in [pair for pair in waiting if pair[1].ended.is_set()]:
                waiting.remove((job, ticket))
                yield job, ticket.failure
    finally:
        manager.stop()


def _on_cluster_then_locally(jobs: list[Evaluate], scheduler: str) -> Iterator[Ending]:
    from gssl.experiments.cluster import on_cluster

    remote = [job for job in jobs if not job.training.done]
    with eviction.queued(jobs):
        yield from on_cluster(remote, scheduler)
        yield from _locally([job for job in jobs if job not in remote])


def plan_sweep(sweep: Sweep, get: Getter, scheduler: str | None) -> list[Cell]:
    """A cluster's devices are not ours to see, so there `cuda` is taken on trust and all else is the CPU."""
    with eviction.holding_graphs(get) as get:  # or a long sweep could evict its first graphs
        cells = plan_cells(sweep, get, Library(), "cpu" if scheduler else None)
    device = "cuda:0" if sweep.device.lower().startswith("cuda") else "cpu"
    return [cell.on(device) for cell in cells] if scheduler else cells


def run_cells(cells: list[Cell], get: Getter, watch: Watcher, scheduler: str | None = None) -> Ran:
    for cell in cells:
        if cell.job:  # claimed first, so that no visitor can delete a run in mid-sweep
            Claims(cell.job.spec.run_id).add(HOST)
    jobs, failures, started = jobs_to_do(cells), dict[Entry, str](), time.monotonic()
    trained, costs = (
        {job.spec.run_id for job in jobs if not job.training.done},
        {job.entry: seconds_to_do([job], get) for job in jobs},
    )
    total = left = sum(costs.values())
    if jobs:
        watch(Progress(message=f"0 of {len(jobs)} runs", fraction=0, seconds_left=seconds_to_do(jobs, get)))
    for count, (job, failure) in enumerate(
        _on_cluster_then_locally(jobs, scheduler) if scheduler else _locally(jobs), 1
    ):
        failures |= {job.entry: failure} if failure else {}
        left -= costs[job.entry]
        message = f"{count} of {len(jobs)} runs" + f", {len(failures)} failed" * bool(failures)
        watch(
            Progress(
                message=message,
                fraction=1 - left / total,
                seconds_left=(time.monotonic() - started) * left / (total - left),
            )
        )
    return Ran(cells, failures, trained)
