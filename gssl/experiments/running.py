"""Carries out a sweep for the command and for Python: in worker processes here, or on a cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gssl.experiments.file import Sweep
from gssl.experiments.planning import PlannedRun, SweepJob, jobs_to_do, plan_runs, searches_to_do, seconds_to_do
from gssl.experiments.search import Search
from gssl.jobs.job import Getter, Progress, Watcher
from gssl.jobs.manager import JobManager
from gssl.library.imports import Library
from gssl.library.job_entries import holding_graphs, holding_inputs
from gssl.runs.run import Run
from gssl.store.entry import Entry
from gssl.store.ownership import HOST, Ownership

POLL_SECONDS = 0.1
JobOutcome = tuple[SweepJob, str]  # a job, and why it failed if it did


@dataclass(frozen=True)
class SweepOutcome:
    """Holds a finished sweep's runs, and which of them failed or were trained anew."""

    runs: list[PlannedRun]
    failures: dict[Entry, str]
    trained: set[str]  # the ids of runs that were not in the store before

    def failure(self, run: PlannedRun) -> str:
        """Returns why a run has no result, or an empty string if it has one."""
        return self.failures.get(run.job.entry, "") if run.job else run.refusal

    def rows(self) -> list[dict[str, Any]]:
        """Returns one row for each run, as `gssl sweep --json` prints them."""
        return [self._row(run) for run in self.runs]

    def _row(self, run: PlannedRun) -> dict[str, Any]:
        job = run.job
        failure = self.failure(run)
        evaluation = job.result() if job and not failure else None
        means = {
            subject: {name: score.mean for name, score in scores.items()}
            for subject, scores in (evaluation.scores if evaluation else {}).items()
        }
        return {
            "method": run.method,
            "graph": run.graph,
            "seed": run.seed,
            "run_id": job.spec.run_id if job else None,
            "status": "failed" if failure else "done",
            "cached": bool(job and evaluation and job.spec.run_id not in self.trained),
            "unpacked": bool(job and Run(job.spec).unpacked),
            "metric": job.spec.metric.key if job else None,
            "scores": means.pop("trained", {}),
            "baselines": means,
            "settings": job.spec.settings if job else run.settings,
            "direction": (job.spec.direction if job else "") or None,
            "edge_weights": (job.spec.edge_weights if job else "") or None,
            "tuned": run.chosen if run.search else None,
            "task": job.spec.task.name if job else None,
            "split": job.split if job else None,
            "seconds": round(evaluation.seconds, 3) if evaluation else None,
            "peak_bytes": evaluation.peak_bytes if evaluation else None,
            "error": failure or None,
        }


def _locally(jobs: Sequence[SweepJob], at_work: Callable[[SweepJob], None]) -> Iterator[JobOutcome]:
    """Runs jobs in one worker for each device, so that a run which kills its process takes no other run with it."""
    manager = JobManager()
    try:
        waiting = [(job, manager.submit(job, "sweep")) for job in jobs]
        while waiting:
            time.sleep(POLL_SECONDS)
            for job, ticket in [pair for pair in waiting if pair[1].ended.is_set()]:
                waiting.remove((job, ticket))
                yield job, ticket.failure
            if running := next((job for job, ticket in waiting if ticket.state == "running"), None):
                at_work(running)
    finally:
        manager.stop()


def _on_cluster_then_locally(jobs: Sequence[SweepJob], scheduler: str) -> Iterator[JobOutcome]:
    from gssl.experiments.cluster import on_cluster

    remote = [job for job in jobs if isinstance(job, Search) or not job.training.done]
    with holding_inputs(jobs):
        yield from on_cluster(remote, scheduler)
        yield from _locally([job for job in jobs if job not in remote], lambda job: None)


def plan_sweep(sweep: Sweep, get: Getter, scheduler: str | None) -> list[PlannedRun]:
    """Returns a sweep's runs. On a cluster, `cuda` is taken on trust and any other device means the CPU."""
    with holding_graphs(get) as get:  # or a long sweep could evict its first graphs
        runs = plan_runs(sweep, get, Library(), "cpu" if scheduler else None)
    device = "cuda:0" if sweep.device.lower().startswith("cuda") else "cpu"
    return [(run.on_device(device) if scheduler else run).tuned() for run in runs]


def run_sweep(runs: list[PlannedRun], get: Getter, watch: Watcher, scheduler: str | None = None) -> SweepOutcome:
    """Searches, trains and scores whatever has no result yet, on the Dask cluster at `scheduler` if one is given."""
    with holding_inputs(run.job for run in {run.graph: run for run in runs if run.job}.values() if run.job):
        untunable = _carry_out(searches_to_do(runs), "searches", get, watch, scheduler)
        runs = [
            replace(run, job=None, refusal=failure)
            if run.search and (failure := untunable.get(run.search.entry))
            else run.tuned()
            for run in runs
        ]
    for run in runs:
        if run.job:  # the host owns them from the start, so that no visitor can delete a run in mid-sweep
            Ownership(run.job.spec.run_id).add(HOST)
    jobs = jobs_to_do(runs)
    trained = {job.spec.run_id for job in jobs if not job.training.done}
    return SweepOutcome(runs, _carry_out(jobs, "runs", get, watch, scheduler), trained)


def _carry_out(
    jobs: Sequence[SweepJob], noun: str, get: Getter, watch: Watcher, scheduler: str | None
) -> dict[Entry, str]:
    """Does the jobs and reports progress. Returns why some failed, by their entries."""
    if not jobs:
        return {}
    started = time.monotonic()
    costs = {job.entry: max(job.seconds_to_do(get), POLL_SECONDS) for job in jobs}
    total_cost = sum(costs.values())
    failures: dict[Entry, str] = {}

    def report(detail: str = "", cost_done: float = 0) -> None:
        fraction = 1 - (sum(costs.values()) - cost_done) / total_cost
        seconds_left = (time.monotonic() - started) * (1 - fraction) / fraction if fraction > 0 else expected
        failed = f", {len(failures)} failed" if failures else ""
        message = f"{len(jobs) - len(costs)} of {len(jobs)} {noun}{failed}{detail}"
        watch(Progress(message=message, fraction=fraction, seconds_left=seconds_left))

    def at_work(job: SweepJob) -> None:
        if isinstance(job, Search) and (own := job.progress()).fraction:
            report(f" · {job.spec.title} on {job.spec.graph.name} · {own.message}", own.fraction * costs[job.entry])

    expected = seconds_to_do(jobs, get)
    report()
    for job, failure in _on_cluster_then_locally(jobs, scheduler) if scheduler else _locally(jobs, at_work):
        if failure:
            failures[job.entry] = failure
        del costs[job.entry]
        report()
    return failures
