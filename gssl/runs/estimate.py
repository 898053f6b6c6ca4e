"""What a run will cost, before it starts. `python -m benchmarks.estimates` fits the factors in costs.json."""

from functools import cache
from pathlib import Path
from statistics import median

from pydantic import PositiveFloat

from gssl.errors import GsslError
from gssl.jobs.job import Getter
from gssl.runs.spec import RunSpec
from gssl.runs.workload import workload
from gssl.settings import Record, Value
from gssl.store import paths
from gssl.store.files import read_as, read_json, write_json
from gssl.training.memory import machine_memory

COSTS = Path(__file__).with_name("costs.json")
ANY_METHOD = "any"
PACE_RUNS, PACE_FROM_SECONDS = 9, 2.0  # shorter runs say little about a machine
SAMPLE_NODES, NARROWEST = 10_000, 16


class Estimate(Record):
    seconds: float
    memory: int  # bytes, beyond those of an idle worker


@cache
def _costs() -> dict[str, dict[str, dict[str, float]]]:
    return read_json(COSTS)


def on_reference_machine(spec: RunSpec, get: Getter) -> Estimate:
    load, factors = workload(spec, get), _costs().get(spec.method, _costs()[ANY_METHOD])
    epoch, rest, memory = (
        sum(amount * factors[part][kind] for kind, amount in getattr(load, part).items())
        for part in ("epoch", "rest", "memory")
    )
    return Estimate(seconds=load.epochs * epoch + rest, memory=int(memory))


def _pace_file(spec: RunSpec) -> Path:
    return paths.home() / "derived" / f"pace-{spec.device.partition(':')[0]}.json"


def _paces(spec: RunSpec) -> list[float]:
    return read_as(_pace_file(spec), list[PositiveFloat]) or []


def estimate(spec: RunSpec, get: Getter) -> Estimate:
    """Of training, without the scoring that follows. Times follow how the last few runs on this device went."""
    usual = on_reference_machine(spec, get)
    return Estimate(seconds=usual.seconds * median([1.0, *_paces(spec)]), memory=usual.memory)


def learn_pace(spec: RunSpec, get: Getter, seconds: float) -> None:
    if (usual := on_reference_machine(spec, get).seconds) >= PACE_FROM_SECONDS:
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
        refuse_over_memory(spec, get, total := machine_memory(), f"{place} has {total / 1e9:.1f} GB")


def refuse_over_memory(spec: RunSpec, get: Getter, room: int, why: str) -> None:
    if (needed := estimate(spec, get).memory) <= room:
        return
    remedy = f"A graph of about {float(f'{0.7 * spec.graph.nodes * room / needed:.1g}'):,.0f} nodes would fit."
    for changes in _smaller(spec):
        less = estimate(spec.model_copy(update={"settings": spec.settings | changes}), get).memory
        if less <= 0.8 * room:
            wording = " and ".join(f"{name}={value}" for name, value in changes.items())
            remedy = f"With {wording} it would need about {less / 1e9:.1f} GB."
            break
    raise GsslError(
        f"{spec.title} on {spec.graph.name} would need about {needed / 1e9:.1f} GB of memory, and {why}. {remedy}"
    )


def _smaller(spec: RunSpec) -> list[dict[str, Value]]:
    """Changes that save memory, the mildest first."""
    can_sample = "sample_nodes" in spec.settings and spec.graph.nodes > SAMPLE_NODES and not spec.graph.graphs
    sampled: dict[str, Value] = {"sample_nodes": SAMPLE_NODES} if can_sample else {}
    width = int(spec.settings.get("width", 0))
    widths = [2**power for power in range(13, 0, -1) if NARROWEST <= 2**power < width]
    return [sampled] * can_sample + [sampled | {"width": narrower} for narrower in widths]
