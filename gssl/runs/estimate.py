"""Estimates a run's time and memory before it starts, and refuses one that cannot fit."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import median

from pydantic import PositiveFloat

from gssl.errors import GsslError
from gssl.jobs.job import Getter, about
from gssl.runs.cost_model import CountSplitsAndPaths, typical_cost
from gssl.runs.spec import RunSpec
from gssl.settings import Record, Value
from gssl.store import paths
from gssl.store.entry import Entry
from gssl.store.files import read_as, write_json
from gssl.training.memory import machine_memory

COST_FACTORS = Path(__file__).with_name("cost_factors.toml")
BASE_MEMORY = 80_000_000  # bytes that a run takes however small its graph
PACE_RUNS = 9
PACE_FROM_SECONDS = 2.0  # shorter runs say little about a machine
SAMPLE_NODES = 10_000
SMALLEST_HIDDEN_SIZE = 16


class Estimate(Record):
    """The cost of a run's training, without the scoring that follows."""

    seconds: float
    memory: int  # bytes, beyond those of an idle worker


@cache
def _cost_factors() -> dict[str, dict[str, float]]:
    return tomllib.loads(COST_FACTORS.read_text("utf-8"))


def on_reference_machine(spec: RunSpec, get: Getter) -> Estimate:
    """Returns a typical method's cost for this run, times its own method's factors if it has any."""
    cost = typical_cost(spec, get)
    factors = _cost_factors().get(spec.method, {})
    seconds = factors.get("epoch", 1) * cost.epochs * cost.epoch_seconds + cost.other_seconds
    memory = int(factors.get("memory", 1) * cost.memory + BASE_MEMORY)
    if spec.mixes:  # a split takes up to about a second, whatever the graph's size
        splits = get(CountSplitsAndPaths(graph=spec.graph, split_name=spec.task.split))["splits"]
        seconds += splits * min(spec.graph.nodes / 3000, 1)
    if spec.joined and not Entry.at("runs", spec.joined.run_id).complete:
        joined = on_reference_machine(spec.joined, get)
        seconds, memory = seconds + joined.seconds, max(memory, joined.memory)
    return Estimate(seconds=seconds, memory=memory)


def _pace_file(spec: RunSpec) -> Path:
    return paths.home() / "derived" / f"pace-{spec.device.partition(':')[0]}.json"


def _paces(spec: RunSpec) -> list[float]:
    return read_as(_pace_file(spec), list[PositiveFloat]) or []


def estimate(spec: RunSpec, get: Getter) -> Estimate:
    """Returns a run's estimated cost here. Its time is scaled by how the last few runs on its device went."""
    usual = on_reference_machine(spec, get)
    return Estimate(seconds=usual.seconds * median([1.0, *_paces(spec)]), memory=usual.memory)


def learn_pace(spec: RunSpec, get: Getter, seconds: float) -> None:
    """Records how long a run took, for later estimates on its device."""
    usual = on_reference_machine(spec, get).seconds
    if usual >= PACE_FROM_SECONDS and not spec.mixes:  # the mixer's estimate is too rough to learn from
        write_json(_pace_file(spec), [*_paces(spec), seconds / usual][-PACE_RUNS:])


def refuse_if_too_large(spec: RunSpec, get: Getter, free: int | None = None) -> None:
    """Refuses a run that would not fit in memory, and names settings that would.

    When its turn comes, the worker passes the memory that is `free` on its device. Until then, runs ahead of it hold
    some, so only a CPU run that exceeds the whole machine is refused.
    """
    place = "this machine" if spec.device == "cpu" else "the GPU"
    if free is not None:
        refuse_over_memory(spec, get, free, f"{place} has {free / 1e9:.1f} GB free")
    elif spec.device == "cpu":
        total = machine_memory()
        refuse_over_memory(spec, get, total, f"{place} has {total / 1e9:.1f} GB")


def refuse_over_memory(spec: RunSpec, get: Getter, room: int, why: str) -> None:
    """Raises a GsslError if a run needs more than `room` bytes. `why` is the clause that tells users of that limit."""
    needed = on_reference_machine(spec, get).memory
    if needed > room:
        raise GsslError(
            f"{spec.title} on {spec.graph.name} would need about {needed / 1e9:.1f} GB of memory, and {why}. "
            + _remedy(spec, get, room, needed)
        )


def _remedy(spec: RunSpec, get: Getter, room: int, needed: int) -> str:
    for changes in _memory_savers(spec):
        smaller = on_reference_machine(spec.model_copy(update={"settings": spec.settings | changes}), get)
        if smaller.memory <= 0.8 * room:
            wording = " and ".join(f"{name}={value}" for name, value in changes.items())
            return f"With {wording} it would need about {smaller.memory / 1e9:.1f} GB."
    nodes = float(f"{0.7 * spec.graph.nodes * room / needed:.1g}")  # one significant digit
    return f"A graph of about {nodes:,.0f} nodes would fit."


def _memory_savers(spec: RunSpec) -> Iterator[dict[str, Value]]:
    """Yields changes of settings that save memory, the mildest first."""
    sampling: dict[str, Value] = {}
    if "sample_nodes" in spec.settings and spec.graph.nodes > SAMPLE_NODES and not spec.graph.graphs:
        sampling = {"sample_nodes": SAMPLE_NODES}
        yield sampling
    for hidden_size in (2**power for power in range(13, 0, -1)):
        if SMALLEST_HIDDEN_SIZE <= hidden_size < int(spec.settings.get("width", 0)):
            yield sampling | {"width": hidden_size}


def cost_in_words(cost: Estimate) -> str:
    """Words an estimate, as in "about 12 s and 300 MB"."""
    memory = f"{cost.memory / 1e9:.1f} GB" if cost.memory >= 1e9 else f"{max(round(cost.memory / 1e7), 1)}0 MB"
    return f"{about(cost.seconds)} and {memory}"
