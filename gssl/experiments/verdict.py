"""For one graph: does the graph help, and does training help? Candidates are picked on validation data."""

from dataclasses import dataclass

from gssl.analysis.score import Score
from gssl.data.rewiring import shuffled_name
from gssl.experiments.choice import highest
from gssl.experiments.file import Sweep
from gssl.experiments.paired import Runs, difference
from gssl.experiments.summary import Pooled
from gssl.runs.scores import Subject

GROUPS = WITHOUT_GRAPH, UNTRAINED, TRAINED, ADDED = (
    "Without the graph",
    "Graph, no training",
    "Graph and training",
    "Trained elsewhere",  # perhaps without the graph, so it says nothing about that
)


def verdict_sweep(graph: str, methods: list[str], seeds: list[int]) -> Sweep:
    """Shuffled edges show what each method gets from the features alone. The baselines need only one seed."""
    both = {"graphs": [graph, shuffled_name(graph)], "task": "nodes"}
    others = [
        Sweep.model_validate(both | {"methods": ["propagated"]}),
        Sweep.model_validate(both | {"methods": methods, "seeds": seeds}),
    ]
    return Sweep(title=f"Does the graph help on {graph}?", methods=["raw"], graphs=[graph], task="nodes", also=others)


@dataclass(frozen=True, eq=False)
class Candidate:
    title: str
    group: str
    trained: bool
    validation: float
    runs: Runs
    score: Score
    run_id: str


def _candidates(results: list[Pooled]) -> list[Candidate]:
    found = []
    for result in results:
        if not (spec := result.spec):
            continue
        shuffled = result.cell.graph != results[0].cell.graph
        structural = spec.method == "raw" and not spec.graph.features  # its stand-in features come from the graph
        blind = shuffled or (spec.method == "raw" and not structural)
        detail = " (shuffled edges)" if shuffled else " (structural)" if structural else ""
        subjects: dict[Subject, str] = {"trained": detail}
        if spec.epochs and not shuffled and not spec.task.uses_labels:
            subjects["untrained"] = " (untrained)"
        for subject, detail in subjects.items():
            if (score := result.score(subject)) and (check := result.score(subject, "validation")):
                learned = subject == "trained" and bool(spec.epochs or spec.added_embedding)
                group = WITHOUT_GRAPH if blind else ADDED if spec.added_embedding else TRAINED if learned else UNTRAINED
                title = result.cell.title + detail
                found.append(Candidate(title, group, learned, check.mean, result.runs(subject), score, spec.run_id))
    return sorted(found, key=lambda candidate: GROUPS.index(candidate.group))


@dataclass(frozen=True)
class Answer:
    helps: bool
    finding: str
    evidence: str
    picked: tuple[Candidate, Candidate]

    @property
    def sentence(self) -> str:
        return f"{self.finding} {self.evidence}"


def _answer(subject: str, with_it: list[Candidate], without: list[Candidate]) -> Answer | None:
    if not with_it or not without:
        return None
    first, second = (highest({one: one.validation for one in group})[0] for group in (with_it, without))
    pair = (first, second)
    scores = (
        f"The test score is {first.score.mean:.1%} for {first.title} and {second.score.mean:.1%} for {second.title}"
    )
    if not (first.runs.enough and second.runs.enough):
        return Answer(False, f"One seed cannot show whether {subject} helps.", f"{scores}. Use more seeds.", pair)
    if (gap := difference(first.runs, second.runs)) is None:
        return None
    outcome = "helps" if gap.low > 0 else "does not help: it hurts" if gap.high < 0 else "does not help measurably"
    return Answer(gap.low > 0, f"{subject.capitalize()} {outcome}.", f"{scores}: {gap}.", pair)


@dataclass(frozen=True)
class Verdict:
    candidates: list[Candidate]
    answers: dict[str, Answer]  # by question
    obstacle: str  # why there is no answer, if there is none


def verdict_of(results: list[Pooled]) -> Verdict:
    """There is no answer until every candidate and every control has finished."""
    found = _candidates(results)
    if failed := next((result for result in results if result.failure), None):
        return Verdict(found, {}, f"There is no verdict, as {failed.method_title} failed: {failed.failure}")
    if not all(result.ended for result in results):
        return Verdict(found, {}, "The verdict waits for every candidate, and for its control on shuffled edges.")
    using, blind = ([one for one in found if one.group in own] for own in ((UNTRAINED, TRAINED), (WITHOUT_GRAPH,)))
    learned, given = ([one for one in found if one.trained == flag] for flag in (True, False))
    asked = {"graph": _answer("the graph", using, blind), "training": _answer("training", learned, given)}
    answers = {question: answer for question, answer in asked.items() if answer}
    return Verdict(found, answers, "" if answers else f"{results[0].cell.graph} has too few labels for a verdict.")
