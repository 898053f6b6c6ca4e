"""Answers for one graph whether its edges help and whether training helps. Candidates are picked on validation data."""

from dataclasses import dataclass

from gssl.analysis.score import Score
from gssl.data.rewiring import shuffled_name
from gssl.experiments.choice import highest
from gssl.experiments.file import Sweep
from gssl.experiments.paired import Difference, SeedScores, difference
from gssl.experiments.summary import AggregateResult
from gssl.runs.scores import Subject
from gssl.runs.spec import RunSpec

GROUPS = WITHOUT_GRAPH, UNTRAINED, TRAINED, ADDED = (
    "Without the graph",
    "Graph, no training",
    "Graph and training",
    "Trained elsewhere",  # perhaps without the graph, so it says nothing about that
)


def verdict_sweep(graph: str, methods: list[str], seeds: list[int]) -> Sweep:
    """Returns the sweep behind a verdict. Shuffled edges show what a method gets from the features alone."""
    both = {"graphs": [graph, shuffled_name(graph)], "task": "nodes"}
    others = [
        Sweep.model_validate(both | {"methods": ["propagated", "mixer"]}),
        Sweep.model_validate(both | {"methods": methods, "seeds": seeds}),
    ]
    return Sweep(title=f"Does the graph help on {graph}?", methods=["raw"], graphs=[graph], task="nodes", also=others)


@dataclass(frozen=True, eq=False)
class Candidate:
    title: str
    group: str
    trained: bool
    validation: float
    seeds: SeedScores
    score: Score
    run_id: str
    validation_seeds: SeedScores
    spec: RunSpec | None  # None for a control, such as shuffled edges, which is never advised


def _candidates(results: list[AggregateResult]) -> list[Candidate]:
    found = []
    for result in results:
        if not (spec := result.spec):
            continue
        shuffled = result.run.graph != results[0].run.graph
        structural = spec.method == "raw" and not spec.graph.features  # its stand-in features come from the graph
        ignores_graph = shuffled or (spec.method == "raw" and not structural)
        detail = " (shuffled edges)" if shuffled else " (structural)" if structural else ""
        subjects: dict[Subject, str] = {"trained": detail}
        if spec.epochs and not shuffled and not spec.task.uses_labels:
            subjects["untrained"] = " (untrained)"
        for subject, detail in subjects.items():
            if (score := result.score(subject)) and (chosen_by := result.score(subject, "validation")):
                learned = subject == "trained" and bool(spec.epochs or spec.added_embedding)
                group = TRAINED if learned else UNTRAINED
                if ignores_graph or spec.added_embedding:
                    group = WITHOUT_GRAPH if ignores_graph else ADDED
                title = result.run.title + detail
                tested, validated = result.seed_scores(subject), result.seed_scores(subject, "validation")
                usable = None if shuffled or subject != "trained" else spec
                found.append(
                    Candidate(title, group, learned, chosen_by.mean, tested, score, spec.run_id, validated, usable)
                )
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


def finding_of(subject: str, gap: Difference) -> str:
    """Says whether something helps, from the difference between the scores with it and without."""
    outcome = "helps" if gap.low > 0 else "does not help: it hurts" if gap.high < 0 else "does not help measurably"
    return f"{subject.capitalize()} {outcome}."


def _answer(subject: str, with_it: list[Candidate], without: list[Candidate], metric: str) -> Answer | None:
    if not with_it or not without:
        return None
    first, second = (highest({one: one.validation for one in group})[0] for group in (with_it, without))
    pair = (first, second)
    scores = f"The test {metric} is " + " and ".join(f"{one.score.mean:.1%} for {one.title}" for one in pair)
    if not (first.seeds.enough and second.seeds.enough):
        return Answer(False, f"One seed cannot show whether {subject} helps.", f"{scores}. Use more seeds.", pair)
    if (gap := difference(first.seeds, second.seeds)) is None:
        return None
    return Answer(gap.low > 0, finding_of(subject, gap), f"{scores}: {gap}.", pair)


@dataclass(frozen=True)
class Verdict:
    candidates: list[Candidate]
    answers: dict[str, Answer]  # by question
    obstacle: str  # why there is no answer, if there is none
    majority: Score | None = None  # of always answering the commonest class


def verdict_of(results: list[AggregateResult]) -> Verdict:
    """Answers both questions from the results of `verdict_sweep`, once all its runs have finished."""
    found = _candidates(results)
    if failed := next((result for result in results if result.failure), None):
        return Verdict(found, {}, f"There is no verdict, as {failed.method_title} failed: {failed.failure}")
    if not all(result.ended for result in results):
        return Verdict(found, {}, "The verdict waits for every candidate, and for its control on shuffled edges.")
    with_graph = [one for one in found if one.group in (UNTRAINED, TRAINED)]
    no_graph = [one for one in found if one.group == WITHOUT_GRAPH]
    trained = [one for one in found if one.trained]
    untrained = [one for one in found if not one.trained]
    metric = results[0].metric[1]
    asked = {
        "graph": _answer("the graph", with_graph, no_graph, metric),
        "training": _answer("training", trained, untrained, metric),
    }
    answers = {question: answer for question, answer in asked.items() if answer}
    obstacle = "" if answers else f"{results[0].run.graph} has too few labels for a verdict."
    return Verdict(found, answers, obstacle, results[0].score("majority"))
