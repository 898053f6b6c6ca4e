"""A search tries a method's settings on one graph, and picks those with the best validation score."""

import time
from collections.abc import Collection, Mapping

from pydantic import Field

from gssl.errors import Cancelled, GsslError
from gssl.experiments import MOST_TRIALS, USUAL_TRIALS
from gssl.experiments.evaluation import Evaluate, scoring_seconds
from gssl.experiments.space import Space, default_space, nearest, own_space
from gssl.experiments.trial import Leader, Trial, leader, run_trial
from gssl.jobs.job import Getter, Job, Progress, Watcher
from gssl.methods import plugins, registry
from gssl.runs.cards import described
from gssl.runs.estimate import estimate
from gssl.runs.scores import Scores
from gssl.runs.spec import RunSpec
from gssl.settings import Record, Setting, Value
from gssl.store.entry import Entry
from gssl.store.files import fingerprint
from gssl.tasks.base import Protocol

TRIALS = Setting(
    name="trials",
    kind="integer",
    default=USUAL_TRIALS,
    minimum=1,
    maximum=MOST_TRIALS,
    help="How many times to train in the search.",
)
MINUTES = Setting(name="minutes", kind="number", default=5.0, minimum=0.001, help="How long to search at most.")
TRIAL_SEED_OFFSET = 2**31  # so that trials train with seeds that no one scores with
OVERLAP = (
    "Over several splits the mean validation score decides, as is usual in the field, "
    "although one split's test data is training or validation data in others."
)


class Study(Record):
    """The trials of a search, and how much each setting mattered."""

    trials: tuple[Trial, ...]
    importances: dict[str, float] = Field(default_factory=dict)

    @property
    def best(self) -> Leader | None:
        return leader(self.trials)

    @property
    def winner(self) -> dict[str, Value]:
        return self.best.settings if self.best else {}


class _OutOfTime(Cancelled):
    """The search's minutes ran out during a trial."""


class Search(Job[Study]):
    """Runs trials until a limit is reached or the space is used up. Each is stored, and serves a longer search too."""

    spec: RunSpec  # what each trial trains, but for the settings in the space
    space: Space
    split: str | None
    probe: str
    trials: int
    minutes: float | None = None

    @property
    def lane(self) -> str:  # type: ignore[override]
        return self.spec.lane

    @property
    def activity(self) -> str:
        return f"Tuning {self.spec.title} on {self.spec.graph.name}"

    @property
    def _identity(self) -> list[object]:
        """All that decides the trials, which is everything but the limits."""
        return [self.spec.run_id, self.model_dump(include={"space", "split", "probe", "code"})]

    @property
    def entry(self) -> Entry:
        graph, key = self.spec.graph, fingerprint([self._identity, self.trials, self.minutes])
        return Entry.at("results", graph.origin or graph.digest, self.spec.run_id, key)

    def trial_entry(self, number: int) -> Entry:
        return Entry.at("derived", self.spec.graph.digest, fingerprint([self._identity, number]))

    @property
    def entries(self) -> list[Entry]:
        """The entries that this job may write."""
        return [*map(self.trial_entry, range(self.trials)), self.entry]

    def on_device(self, device: str) -> "Search":
        return self.model_copy(update={"spec": self.spec.model_copy(update={"device": device})})

    def so_far(self) -> Study:
        """Returns the stored trials that lie within the limits."""
        trials: list[Trial] = []
        while self._share_used(trials) < 1 and (entry := self.trial_entry(len(trials))).complete:
            trials.append(entry.read("trial", Trial))
        return Study(trials=tuple(trials))

    def seconds_to_do(self, get: Getter) -> float:
        """Estimates the time of the remaining trials. Pruning saves about what wider and longer trials cost."""
        done = self.so_far().trials
        seconds = (self.trials - len(done)) * (estimate(self.spec, get).seconds + scoring_seconds(self.spec.graph))
        return min(seconds, max(60 * self.minutes - _seconds(done), 0)) if self.minutes else seconds

    def _share_used(self, trials: list[Trial], seconds_since: float = 0) -> float:
        of_time = (_seconds(trials) + seconds_since) / (60 * self.minutes) if self.minutes else 0
        return max(len(trials) / self.trials, of_time if any(trial.state == "complete" for trial in trials) else 0)

    def compute(self, report: Watcher) -> Study:
        from gssl.experiments import sampler

        spec = self.spec
        _, card = registry.load(spec.method, wanted=spec.code)
        if sorted(card.sources.values()) != sorted(spec.code.values()):
            raise GsslError(f"The code of {spec.method} was edited while this search waited. Ask for it again.")
        task = spec.task.make(spec.graph.open())
        trials: list[Trial] = []

        def keep_going() -> None:
            used = self._share_used(trials, time.monotonic() - started)
            if used >= 1:
                raise _OutOfTime
            report(self._progress(trials, used))

        decay = Scores(graph=spec.graph, task=spec.task, run=None, split=self.split, probe=self.probe).probe_decay
        protocol = Protocol(self.split, self.probe, decay, keep_going)
        while self._share_used(trials) < 1:
            entry = self.trial_entry(len(trials))
            if not entry.complete:
                first = {name: nearest(values, spec.settings[name]) for name, values in self.space.items()}
                settings = sampler.propose(self.space, trials, spec.seed, card.deterministic) if trials else first
                if not settings:
                    break
                started = time.monotonic()
                try:
                    trial = run_trial(spec, settings, task, protocol, trials, report)
                except _OutOfTime:
                    break
                entry.create(lambda entry: entry.write_json("trial", trial.model_dump()))  # noqa: B023
            trials.append(entry.read("trial", Trial))
        study = Study(trials=tuple(trials), importances=sampler.importances(self.space, trials))
        if not study.best:
            for number in range(len(trials)):  # the cause may pass, as a lack of memory does
                self.trial_entry(number).remove()
            raise GsslError(f"No trial of {spec.title} could finish. The first: {trials[0].failure}")
        return study

    def _progress(self, trials: list[Trial], used: float) -> Progress:
        best = Study(trials=tuple(trials)).best
        message = f"Trial {len(trials) + 1}" + ("" if self.minutes else f" of {self.trials}")
        message += f" · best validation {best.validation:.1%}" if best else ""
        return Progress(
            message=message, fraction=used, seconds_left=_seconds(trials) * (1 / used - 1) if used else None
        )

    def explain(self, error: Exception) -> GsslError | None:
        return plugins.blame(error)


def _seconds(trials: Collection[Trial]) -> float:
    return sum(trial.seconds for trial in trials)


def space_for(spec: RunSpec, get: Getter, held: Collection[str], own: Mapping[str, object] | None = None) -> Space:
    """Returns the user's `own` space for a run, or else its method's, without the settings that are `held`."""
    card = described(spec.method, get)
    space = default_space(card, spec.settings) if own is None else own_space(card, own)
    if own is None and not spec.direction:  # the graph is undirected
        held = [*held, "direction", "edge_direction"]
    return {name: values for name, values in space.items() if name not in held}


def plan_search(scoring: Evaluate, space: Space, trials: int, minutes: float | None = None) -> Search:
    """Returns the search for better settings than those of a run. It trains with other seeds than the run's."""
    spec = scoring.spec
    if reason := spec.task.kind.tuning_refusal(spec.task):
        raise GsslError(reason)
    if spec.mixes:
        raise GsslError(f"{spec.title} weighs its signals on validation labels by itself, so it is not tuned.")
    if spec.graph.classes < 2 and not spec.task.kind.holds_out_edges:
        raise GsslError(f"Tuning needs validation labels of 2 classes; {spec.graph.name} has {spec.graph.classes}.")
    unscored = spec.model_copy(update={"seed": (spec.seed + TRIAL_SEED_OFFSET) % 2**32})
    return Search(spec=unscored, space=space, split=scoring.split, probe=scoring.probe, trials=trials, minutes=minutes)
