"""Compares estimated and measured costs of runs that the factors were not fitted to, and times their snapshots.

`python -m benchmarks.estimates` fits the factors.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from unittest import mock

from gssl.jobs.job import Job
from gssl.methods import registry
from gssl.runs import estimate
from gssl.runs.cost_model import typical_cost
from gssl.runs.loading import find_graph
from gssl.runs.run import Outcome
from gssl.runs.spec import RunSpec, plan
from gssl.runs.train import Train
from gssl.training.recorder import Recorder

MAIN_METHODS = ("dgmae", "cur-mgae", "caligcl", "sigma", "hetegcd")
FITTED_ON = ("citeseer", "squirrel-filtered", "synthetic:nodes=20000,degree=10,features=64,degrees=heavy-tailed")
FITTED_WHOLE_ON = ("cornell", "citeseer")
CHECKED_ON = ("texas", "cora")
FEW_EPOCHS = 3
LEAST_MEMORY_FACTOR = 0.5
HEADER = """\
# Each method's time for an epoch and its memory, as multiples of a typical method's in cost_model.py.
# As the figures show, a factor shared by all methods would admit runs that need several times their estimate.
# A method that is not listed counts as typical. `python -m benchmarks.estimates` writes this file.
"""


class Measured(NamedTuple):
    spec: RunSpec
    step_seconds: list[float]
    peak_bytes: int


def request(method: str, graph: str, preset: str = "quick", **settings: object) -> RunSpec:
    return plan(method, find_graph(graph, Job.get), Job.get, preset=preset, settings=settings, device="cpu")


def outcome(spec: RunSpec) -> Outcome:
    job = Train(spec=spec)
    job.entry.remove()
    return job.get().outcome


def measure(spec: RunSpec) -> Measured:
    """Trains a run, and times each of its steps but the first, which also builds what the others reuse."""
    if not spec.epochs:
        return Measured(spec, [], outcome(spec).peak_bytes)
    method_class = registry.network(spec.method)
    step = method_class.step
    seconds = []

    def timed_step(method: Any, epoch: int) -> Any:
        started = time.perf_counter()
        scalars = step(method, epoch)
        seconds.append(time.perf_counter() - started)
        return scalars

    with mock.patch.object(method_class, "step", timed_step):
        peak_bytes = outcome(spec).peak_bytes
    return Measured(spec, seconds[1:], peak_bytes)


def fitting_runs(method: str) -> Iterator[RunSpec]:
    settings = request(method, "karate").settings
    short: dict[str, Any] = {"epochs": FEW_EPOCHS} if settings.get("epochs") else {}
    for graph in FITTED_ON:
        yield request(method, graph, **short)
    if "batch_size" in settings:  # a paper's larger batches take most of its memory
        yield request(method, "cora", "paper", **short)
    if method in MAIN_METHODS:
        yield from (request(method, graph) for graph in FITTED_WHOLE_ON)


def fit(method: str, runs: list[Measured]) -> str:
    """Returns a method's line of factors: the overall ratio for time, and the worse of its largest runs' for memory."""
    costs = [(run, typical_cost(run.spec, Job.get)) for run in runs]
    measured_seconds = sum(sum(run.step_seconds) for run in runs)
    typical_seconds = sum(len(run.step_seconds) * cost.epoch_seconds for run, cost in costs)
    epoch = measured_seconds / typical_seconds if typical_seconds else 1
    largest = sorted(costs, key=lambda pair: pair[1].memory)[-2:]  # in small runs, the allocator's slack dominates
    memory = max(LEAST_MEMORY_FACTOR, *((run.peak_bytes - estimate.BASE_MEMORY) / cost.memory for run, cost in largest))
    return f"{method} = {{ epoch = {epoch:.2f}, memory = {memory:.2f} }}\n"


def row(spec: RunSpec) -> dict[str, Any]:
    recording = Recorder.recording
    snapshots = []

    @contextmanager
    def timed(recorder: Recorder) -> Iterator[None]:
        started = time.perf_counter()
        with recording(recorder):
            yield
        snapshots.append(time.perf_counter() - started)

    with mock.patch.object(Recorder, "recording", timed):
        found = outcome(spec)
    expected = estimate.on_reference_machine(spec, Job.get)
    return {
        "Run": f"{spec.method} {spec.graph.name}",
        "Seconds, estimated / measured": f"{expected.seconds:.1f} / {found.seconds:.1f}",
        "MB, estimated / measured": f"{expected.memory / 1e6:.0f} / {found.peak_bytes / 1e6:.0f}",
        "Snapshots add": f"{sum(snapshots) / (found.seconds - sum(snapshots)):.0%}" if spec.epochs else "",
    }


def rows(device: str) -> Iterator[dict[str, Any]]:
    """Yields a row for each run. It always uses the CPU, which the factors describe."""
    outcome(request("dgmae", "karate"))  # a worker is warm
    for graph in CHECKED_ON:
        yield from (row(request(method, graph)) for method in MAIN_METHODS)


if __name__ == "__main__":
    outcome(request("dgmae", "karate"))
    lines = [fit(method, [measure(spec) for spec in fitting_runs(method)]) for method in registry.names()]
    estimate.COST_FACTORS.write_text(HEADER + "".join(lines))
