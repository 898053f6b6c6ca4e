"""Tunes one method on one graph: a search, and then the winner and the untuned preset on the same fresh seeds."""

from collections import Counter
from collections.abc import Collection, Mapping

from gssl.analysis.score import Score
from gssl.errors import Cancelled, FatalToProcess, GsslError, choose
from gssl.experiments import FRESH_SEEDS
from gssl.experiments.evaluation import Evaluate, Evaluation
from gssl.experiments.paired import SeedScores, difference
from gssl.experiments.planning import assignments, with_details
from gssl.experiments.search import MINUTES, OVERLAP, TRIALS, Search, Study, plan_search, space_for
from gssl.figures.words import counted, listed
from gssl.jobs.job import Getter, Job, Progress, Watcher
from gssl.runs.cards import described
from gssl.runs.scores import Subject, score_titles
from gssl.runs.spec import RunSpec
from gssl.settings import Record, Setting, Value
from gssl.store.entry import Entry
from gssl.store.files import fingerprint
from gssl.store.ownership import HOST, Ownership

SEEDS = Setting(name="seeds", kind="integer", default=FRESH_SEEDS, minimum=1, maximum=100, help="Seeds to score with.")


class Tuning(Record):
    """A finished search, with the scores of its winner and of the preset on each fresh seed."""

    study: Study
    tuned: list[Evaluation]
    untuned: list[Evaluation]  # empty if the preset failed
    deterministic: bool
    untuned_failure: str = ""

    def seed_scores(self, tuned: bool, name: str, subject: Subject = "trained") -> SeedScores:
        found = (one.scores.get(subject, {}).get(name) for one in (self.tuned if tuned else self.untuned))
        return SeedScores([score for score in found if score], self.deterministic)

    def scores(self, tuned: bool, subject: Subject = "trained") -> dict[str, Score]:
        """Returns the winner's or the preset's scores over the seeds, or those of one of the winner's baselines."""
        pooled = {name: self.seed_scores(tuned, name, subject).pooled for name in self.tuned[0].scores["trained"]}
        return {name: score for name, score in pooled.items() if score}

    @property
    def rows(self) -> dict[str, dict[str, Score]]:
        """The scores of a table's rows, by title."""
        rows = {
            "Tuned": self.scores(tuned=True),
            "Untuned preset": self.scores(tuned=False),
            "Raw features": self.scores(True, "raw"),
            "Untrained encoder": self.scores(True, "untrained"),
            "Commonest class": self.scores(True, "majority"),
        }
        return {title: scores for title, scores in rows.items() if scores}


class Tune(Job[Tuning]):
    """Searches, and then scores the winner and the preset. Those are ordinary runs, and the only ones it stores."""

    search: Search
    seeds: tuple[int, ...]
    deterministic: bool
    owner: str = HOST  # of what it stores

    @property
    def spec(self) -> RunSpec:
        return self.search.spec

    @property
    def lane(self) -> str:  # type: ignore[override]
        return self.search.lane

    @property
    def activity(self) -> str:
        return self.search.activity

    @property
    def entry(self) -> Entry:
        return Entry.at("derived", self.spec.graph.digest, fingerprint([self.search.entry.folder.name, self.seeds]))

    def runs(self, winner: Mapping[str, Value] | None = None) -> list[Evaluate]:
        """Returns the runs on the fresh seeds: the winner's with their baselines, or else the preset's."""
        preset = Evaluate(spec=self.spec, split=self.search.split, probe=self.search.probe, baselines=bool(winner))
        return [preset.with_settings(winner or {}).with_spec(seed=seed) for seed in self.seeds]

    def seconds_to_do(self, get: Getter) -> float:
        return self.search.seconds_to_do(get) + 2 * sum(job.seconds_to_do(get) for job in self.runs())

    def compute(self, report: Watcher) -> Tuning:
        Ownership(self.spec.run_id).add(self.owner)
        study = self.search.get(report)
        tuned, failure = self._scored(self.runs(study.winner), "winner", report)
        if failure:
            raise GsslError(f"The winner ({', '.join(assignments(study.winner))}) failed on a fresh seed. {failure}")
        untuned, failure = self._scored(self.runs(), "untuned preset", report)
        return Tuning(
            study=study, tuned=tuned, untuned=untuned, deterministic=self.deterministic, untuned_failure=failure
        )

    def _scored(self, jobs: list[Evaluate], subject: str, report: Watcher) -> tuple[list[Evaluation], str]:
        """Returns the runs' scores, or else none and why one of them failed."""
        found: list[Evaluation] = []

        def watch(_: Progress) -> None:
            message = f"Scoring the {subject} · seed {len(found) + 1} of {len(jobs)}"
            report(Progress(message=message, fraction=len(found) / len(jobs)))

        for job in jobs:
            Ownership(job.spec.run_id).add(self.owner)
            try:
                found.append(job.get(watch))
            except (Cancelled, FatalToProcess):
                raise
            except GsslError as error:
                return [], str(error)
        return found, ""


def plan_tuning(
    preset: Evaluate,
    get: Getter,
    held: Collection[str],
    space: Mapping[str, object] | None = None,
    trials: object = None,
    minutes: object = None,
    seeds: object = FRESH_SEEDS,
) -> Tune:
    """Checks a request to tune the run of `preset`, whose seed is the first fresh one. Settings in `held` stay."""
    spec = preset.spec
    limit = None if minutes is None else float(MINUTES.parse(minutes))
    usual = TRIALS.maximum if limit else TRIALS.default
    count = int(TRIALS.parse(usual if trials is None else trials))
    held = {name if name in spec.settings else choose("setting", name, spec.settings) for name in held}
    if space and (both := held & space_for(spec, get, (), space).keys()):
        raise GsslError(f"{min(both)} is given a value and is in the space too. Leave it out of one.")
    searched = space_for(spec, get, held, space)
    if not searched:
        hint = "Name some in a space of your own." if spec.settings.keys() - held else ""
        raise GsslError(f"{spec.title} has no settings {'left ' if held else ''}to tune. {hint}".strip())
    deterministic = described(spec.method, get).deterministic
    repeats = int(SEEDS.parse(seeds))
    # Another seed would hold out other edges for testing, which the search has seen.
    repeats = 1 if deterministic or spec.task.kind.holds_out_edges else repeats
    fresh = tuple((spec.seed + step) % 2**32 for step in range(repeats))
    return Tune(search=plan_search(preset, searched, count, limit), seeds=fresh, deterministic=deterministic)


def search_sentences(study: Study) -> str:
    """Counts the trials, and names the best one and the settings that make up half of the importance."""
    states = Counter(str(trial.state) for trial in study.trials)
    words = {"pruned": "stopped early", "failed": "failed"}
    others = [f"{states[state]} {word}" for state, word in words.items() if states[state]]
    trials = with_details(counted(len(study.trials), "trial"), others)
    if not (best := study.best):
        return f"Of {trials}, none has finished."
    shares = list(study.importances.values())
    names = [name for index, name in enumerate(study.importances) if sum(shares[:index]) < 0.5]
    mattered = f" What mattered most was {listed(names)}." if len(shares) > 1 else ""
    numbers = listed([str(position + 1) for position in best.positions])
    winner = f"trial {numbers} has the best"
    if len(best.positions) > 1:
        winner = f"trials {numbers}, which differ only in their seed, have the best mean"
    return f"Of {trials}, {winner} validation score, {best.validation:.1%}.{mattered}"


def failure_sentence(study: Study) -> str:
    """Says why the first failed trial did, or is empty."""
    failed = ((number, trial) for number, trial in enumerate(study.trials, start=1) if trial.failure)
    return next((f"Trial {number} failed. {trial.failure}" for number, trial in failed), "")


def score_table(job: Tune, tuning: Tuning) -> list[list[str]]:
    """Returns the header and the rows of the scores on the fresh seeds."""
    key, metric = job.spec.metric
    header = ["", f"{score_titles(job.spec)['validation']}, %", f"Test {metric}, %"]
    cells = ([title, str(one.get("validation", "")), str(one.get(key, ""))] for title, one in tuning.rows.items())
    return [header, *cells]


def outcome_sentence(job: Tune, tuning: Tuning) -> str:
    """Says what tuning did to the validation and test scores on the fresh seeds."""
    key, metric = job.spec.metric
    tuned, untuned = tuning.scores(tuned=True), tuning.scores(tuned=False)
    opening = f"On {counted(len(job.seeds), 'fresh seed')},"
    if not untuned:
        return f"{opening} test {metric} is {tuned[key].mean:.1%}. The untuned preset failed. {tuning.untuned_failure}"
    if tuning.study.winner.items() <= job.spec.settings.items():
        return f"No trial beat the preset. {opening} its test {metric} is {tuned[key].mean:.1%}."
    gap = difference(tuning.seed_scores(True, key), tuning.seed_scores(False, key))
    return (
        f"{opening} tuning takes validation from {untuned['validation'].mean:.1%} to {tuned['validation'].mean:.1%}, "
        f"and test {metric} from {untuned[key].mean:.1%} to {tuned[key].mean:.1%}" + (f": {gap}." if gap else ".")
    )


def protocol_note(job: Tune, tuning: Tuning) -> str:
    """Says how the winner was picked and scored."""
    several = len(tuning.tuned[0].scores["trained"]["validation"].values) > 1
    key = job.spec.metric.key
    overs = sorted({row[key].over for row in tuning.rows.values()}, key=lambda over: "seeds" not in over)
    sentences = [
        f"Settings were picked by validation {job.spec.validation_metric}"
        + (f" on the {job.search.split} split." if job.search.split else "."),
        OVERLAP if several else "Test data had no part in that.",
        f"No trial used the {'seeds' if job.seeds[1:] else 'seed'} {listed([str(seed) for seed in job.seeds])}.",
        f"± is the standard deviation over {' or, where seeds give no spread, '.join(overs)}.",
    ]
    return " ".join(sentences)
