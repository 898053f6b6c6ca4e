"""For one graph: does the graph help, and does training help? Candidates are picked on validation data."""

from dataclasses import dataclass

import numpy as np

from gssl.analysis.paired import difference
from gssl.analysis.score import Score
from gssl.data.rewiring import shuffled_name
from gssl.sweeps.file import Sweep
from gssl.sweeps.summary import Pooled

WITHOUT_GRAPH, UNTRAINED, TRAINED = "Without the graph", "Graph, no training", "Graph and training"


def verdict_sweep(graph: str, methods: list[str], seeds: list[int] | None = None) -> Sweep:
    """Shuffled edges show what each method gets from the features alone."""
    using, common = ["propagated", *methods], {"task": "nodes", "seeds": seeds or [0]}
    control = Sweep.model_validate({"methods": using, "graphs": [shuffled_name(graph)]} | common)
    real = {
        "title": f"Does the graph help on {graph}?",
        "methods": ["raw", *using],
        "graphs": [graph],
        "also": [control],
    }
    return Sweep.model_validate(real | common)


@dataclass(frozen=True)
class Candidate:
    title: str
    group: str
    trained: bool
    validation: float
    scores: list[Score]
    score: Score
    run_id: str


def candidates(results: list[Pooled]) -> list[Candidate]:
    found = []
    for result in results:
        if not (spec := result.spec):
            continue
        shuffled = result.cell.graph != results[0].cell.graph
        # Without features, `raw` stands for structural ones, which come from the graph.
        blind = shuffled or (spec.method == "raw" and spec.graph.features > 0)
        title = (
            result.cell.title + ", shuffled edges" * shuffled + " (structural)" * (spec.method == "raw" and not blind)
        )
        trained = bool(spec.epochs or spec.added_embedding)
        for subject in (
            ("trained", "untrained") if spec.epochs and not shuffled and not spec.task.split else ("trained",)
        ):
            if (score := result.score(subject)) and (checks := result.scores(subject, "validation")):
                learned = trained and subject == "trained"
                group = WITHOUT_GRAPH if blind else TRAINED if learned else UNTRAINED
                validation = float(np.mean([check.mean for check in checks]))
                name = title + ", untrained" * (subject == "untrained")
                found.append(Candidate(name, group, learned, validation, result.scores(subject), score, spec.run_id))
    return sorted(found, key=lambda candidate: (WITHOUT_GRAPH, UNTRAINED, TRAINED).index(candidate.group))


@dataclass(frozen=True)
class Answer:
    helps: bool
    sentence: str
    picked: tuple[Candidate, Candidate]


def _answer(subject: str, with_it: list[Candidate], without: list[Candidate]) -> Answer | None:
    if not with_it or not without:
        return None
    first, second = (max(group, key=lambda candidate: candidate.validation) for group in (with_it, without))
    if (gap := difference(first.scores, second.scores)) is None:
        return None
    outcome = "helps" if gap.low > 0 else "does not help: it hurts" if gap.high < 0 else "does not help measurably"
    sentence = (
        f"{subject} {outcome}. {first.title} scores {first.score.mean:.1%} against "
        f"{second.score.mean:.1%} for {second.title}: {gap}."
    )
    return Answer(gap.low > 0, sentence, (first, second))


def answers(found: list[Candidate]) -> dict[str, Answer | None]:
    """None where there is too little to compare."""
    using, blind = ([one for one in found if (one.group == WITHOUT_GRAPH) == flag] for flag in (False, True))
    learned, given = ([one for one in found if one.trained == flag] for flag in (True, False))
    return {"graph": _answer("The graph", using, blind), "training": _answer("Training", learned, given)}
