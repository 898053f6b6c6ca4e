"""The verdict ends with advice: what to use, the score to expect, and how to get those predictions."""

from dataclasses import dataclass
from typing import Any

from gssl.experiments.choice import highest
from gssl.experiments.paired import difference
from gssl.experiments.summary import grouped
from gssl.experiments.verdict import ADDED, TRAINED, UNTRAINED, WITHOUT_GRAPH, Candidate, Verdict
from gssl.library.imports import Library
from gssl.runs import reproduce
from gssl.runs.predict import Predict
from gssl.runs.predictions import Expectation
from gssl.runs.spec import RunSpec
from gssl.runs.unused import unused, unused_sentence

COMPLEXITY = {WITHOUT_GRAPH: 0, UNTRAINED: 1, TRAINED: 2, ADDED: 2}


@dataclass(frozen=True)
class Advice:
    """The candidate to use, and why."""

    title: str
    reason: str
    spec: RunSpec
    unused: list[str]
    command: str  # empty if the graph or the method exists only in Python
    python: str

    @property
    def finding(self) -> str:
        return f"Use {self.title}."

    @property
    def job(self) -> Predict:
        """The job that gives the predictions, and so the score to expect."""
        return Predict.of(self.spec.graph, self.spec)

    def lines(self, expected: Expectation | None) -> list[str]:
        """Returns the advice in sentences. The last line is the command."""
        lines = [unused_sentence(self.unused), f"{self.finding} {self.reason}", expected.sentence if expected else ""]
        return [*filter(None, lines), "For the predictions:", self.command or self.python]

    def as_dict(self, expected: Expectation) -> dict[str, Any]:
        return {
            "use": self.title,
            "method": self.spec.method,
            "sentence": f"{self.finding} {self.reason} {expected.sentence}",
            **expected.as_dict(),
            "unused": self.unused,
            "command": self.command or None,
            "python": self.python,
        }


def advice_of(verdict: Verdict, library: Library) -> Advice | None:
    """Picks the simplest candidate that the best does not measurably beat on validation. It needs a verdict."""
    usable = [one for one in verdict.candidates if one.spec]
    if verdict.obstacle or not usable:
        return None
    by_complexity = sorted(grouped(usable, lambda one: COMPLEXITY[one.group]).items())
    leaders = [_best(members) for _, members in by_complexity]
    best = _best(leaders)
    chosen = next(one for one in leaders if one is best or not _measurably_better(best, one))
    reason = f"It has the best validation score, {best.validation:.1%}."
    if chosen is not best:
        reason = (
            f"It is simpler than {best.title}, whose gain on validation nodes is not measurable: "
            f"{best.validation:.1%} against {chosen.validation:.1%}."
        )
    spec = chosen.spec
    assert spec
    imported = library.graphs().get(spec.graph.name.partition(":")[0])
    named = spec.graph.listed or bool(imported and imported.digest in spec.graph.digests)
    command = reproduce.predict_command(spec) if named else ""
    return Advice(chosen.title, reason, spec, unused(spec, library), command, reproduce.predict_python(spec, named))


def _best(candidates: list[Candidate]) -> Candidate:
    return highest({one: one.validation for one in candidates})[0]


def _measurably_better(first: Candidate, second: Candidate) -> bool:
    if gap := difference(first.validation_seeds, second.validation_seeds):
        return gap.low > 0
    # One split's validation score has no spread, so it borrows the width of the test interval, but not its centre.
    gap = difference(first.seeds, second.seeds)
    return gap is not None and first.validation - second.validation > gap.high - gap.mean
