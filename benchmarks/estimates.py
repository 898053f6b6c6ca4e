"""Whole `quick` runs on graphs that the estimates were not fitted to, and what their snapshots add."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import numpy as np
from scipy import optimize

from gssl.jobs.job import Job
from gssl.methods import registry
from gssl.runs import estimate
from gssl.runs.loading import find_graph
from gssl.runs.run import Outcome
from gssl.runs.spec import RunSpec, plan
from gssl.runs.train import Train
from gssl.runs.workload import workload
from gssl.store.files import write_json
from gssl.training.recorder import Recorder

HEADLINE = ("dgmae", "cur-mgae", "caligcl", "sigma", "hetegcd")
FITTED_ON = ("texas", "cora", "amazon-photo", "synthetic:nodes=9000,features=64,degree=6")
LARGE = "synthetic:nodes=50000,degree=10,features=64,degrees=heavy-tailed"
CHECKED_ON = {"citeseer": None, "cornell": HEADLINE, "squirrel-filtered": HEADLINE}  # None: every method
FEW_EPOCHS = 5
PULL = 0.15  # of a method's factors towards those of all methods


def request(method: str, graph: str, preset: str = "quick", **settings: object) -> RunSpec:
    return plan(method, find_graph(graph, Job.get), Job.get, preset=preset, settings=settings, device="cpu")


def outcome(spec: RunSpec) -> Outcome:
    job = Train(spec=spec)
    job.entry.remove()
    return job.get().outcome


def measure(spec: RunSpec) -> dict[str, Any]:
    """For an epoch, the rest of the run and its memory: the amounts of each kind of work, and what they came to."""
    kind, steps = registry.load(spec.method)[0], []
    step = kind.step

    def timed(method: Any, epoch: int) -> Any:
        started = time.perf_counter()
        scalars = step(method, epoch)
        steps.append(time.perf_counter() - started)
        return scalars

    with mock.patch.object(kind, "step", timed):
        found = outcome(spec)
    later = steps[1:]  # the first also builds what the others reuse
    epoch = float(np.mean(later)) if later else 0.0
    measured = {"epoch": epoch, "rest": found.seconds - epoch * len(steps), "memory": max(found.peak_bytes, 2e7)}
    load = workload(spec, Job.get)
    return {"method": spec.method} | {part: (getattr(load, part), value) for part, value in measured.items()}


def fitting_runs() -> Iterator[RunSpec]:
    for method in registry.names():
        short: dict[str, Any] = {"epochs": FEW_EPOCHS} if request(method, FITTED_ON[0]).epochs else {}
        yield from (request(method, graph, **short) for graph in FITTED_ON)
    for method in HEADLINE:
        yield request(method, "texas")
        yield request(method, "chameleon", "paper", epochs=FEW_EPOCHS)
        yield request(method, LARGE, epochs=FEW_EPOCHS)
    yield from (request(method, "mutag") for method in ("dgmae", "graphmae"))


def _factors(cases: list[tuple[dict[str, float], float]], prior: dict[str, float], pull: float) -> dict[str, float]:
    """Least squares on the logarithm of estimate over measurement."""
    amounts = np.array([list(amounts.values()) for amounts, value in cases if value > 0]).reshape(-1, len(prior))
    values, start = np.array([value for _, value in cases if value > 0]), np.log(list(prior.values()))

    def errors(logs: np.ndarray) -> np.ndarray:
        return np.concatenate([np.log(amounts @ np.exp(logs) / values), pull * (logs - start)])

    fitted = np.exp(optimize.least_squares(errors, start).x)
    return {kind: float(f"{factor:.2g}") for kind, factor in zip(prior, fitted, strict=True)}


def fit(measured: list[dict[str, Any]]) -> dict[str, dict[str, dict[str, float]]]:
    parts = ("epoch", "rest", "memory")
    common = {p: _factors([run[p] for run in measured], dict.fromkeys(measured[0][p][0], 1), 1) for p in parts}
    return {estimate.ANY_METHOD: common} | {
        method: {p: _factors([run[p] for run in measured if run["method"] == method], common[p], PULL) for p in parts}
        for method in registry.names()
    }


def row(spec: RunSpec) -> dict[str, Any]:
    recording, snapshots = Recorder.recording, []

    @contextmanager
    def timed(recorder: Recorder) -> Iterator[None]:
        started = time.perf_counter()
        with recording(recorder):
            yield
        snapshots.append(time.perf_counter() - started)

    with mock.patch.object(Recorder, "recording", timed):
        expected, found = estimate.on_reference_machine(spec, Job.get), outcome(spec)
    return {
        "Run": f"{spec.method} {spec.graph.name}",
        "Seconds, estimated / measured": f"{expected.seconds:.1f} / {found.seconds:.1f}",
        "MB, estimated / measured": f"{expected.memory / 1e6:.0f} / {found.peak_bytes / 1e6:.0f}",
        "Snapshots add": f"{sum(snapshots) / (found.seconds - sum(snapshots)):.0%}" if spec.epochs else "",
    }


def rows(device: str) -> Iterator[dict[str, Any]]:
    """Always on the CPU, which the factors describe."""
    outcome(request("dgmae", "karate"))  # a worker is warm
    for graph, methods in CHECKED_ON.items():
        yield from (row(request(method, graph)) for method in methods or registry.names())


if __name__ == "__main__":
    outcome(request("dgmae", "karate"))
    write_json(estimate.COSTS, fit([measure(spec) for spec in fitting_runs()]))
