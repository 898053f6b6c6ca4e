"""What a run will cost, before it starts."""

from gssl.runs.job import Getter
from gssl.runs.spec import RunSpec
from gssl.settings import Record


class Estimate(Record):
    seconds: float
    memory: int  # bytes, beyond those of an idle worker


def estimate(spec: RunSpec, get: Getter) -> Estimate:
    values = (spec.graph.nodes + spec.graph.edges / 5) * int(spec.settings.get("width", 64))
    return Estimate(seconds=0.3 + spec.epochs * (0.003 + values * 1e-7), memory=int(200 * values))
