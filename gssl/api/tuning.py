"""`gssl.tune` searches a method's settings on validation data, and scores the winner on fresh seeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gssl.api.display import Report, Reported
from gssl.api.graphs import GraphLike, reference
from gssl.api.progress import watching
from gssl.errors import GsslError, choose
from gssl.experiments import FRESH_SEEDS
from gssl.experiments import tuning as words
from gssl.experiments.evaluation import Evaluate
from gssl.experiments.file import read_toml
from gssl.experiments.planning import assignments
from gssl.experiments.space import Range
from gssl.experiments.tuning import Tune, Tuning, plan_tuning
from gssl.jobs.job import Job, Progress, Watcher, about
from gssl.library.job_entries import holding_inputs
from gssl.runs import reproduce
from gssl.runs.own_class import MethodLike, name_and_settings
from gssl.runs.spec import plan
from gssl.settings import Value
from gssl.tasks.base import Known

if TYPE_CHECKING:
    from pandas import DataFrame

    from gssl.figures.standalone import Figure


@dataclass(frozen=True, repr=False)
class TuningResult(Reported):
    """A finished search, with the winner's scores on fresh seeds beside those of the untuned preset."""

    job: Tune
    tuning: Tuning

    @property
    def settings(self) -> dict[str, Value]:
        """All of the winner's settings, so that `gssl.train(method, graph, **settings)` trains it."""
        return self.job.spec.settings | self.tuning.study.winner

    @property
    def trials(self) -> int:
        """How many trials ran, with those that were stopped early or failed."""
        return len(self.tuning.study.trials)

    @property
    def scores(self) -> dict[str, float]:
        """The winner's mean scores over the fresh seeds."""
        return {name: score.mean for name, score in self.tuning.scores(tuned=True).items()}

    @property
    def validation(self) -> float:
        """The validation score that won the search. Being the best of many, it flatters; `scores` has a fresh one."""
        best = self.tuning.study.best
        return best.validation if best else 0

    @property
    def untuned(self) -> dict[str, float]:
        """The preset's mean scores over the same seeds."""
        return {name: score.mean for name, score in self.tuning.scores(tuned=False).items()}

    @property
    def importances(self) -> dict[str, float]:
        """Each searched setting's share in the variance of the trials' scores. It is empty after too few trials."""
        return self.tuning.study.importances

    def plot(self, setting: str | None = None) -> "Figure":
        """Draws the trials, which settings mattered, and the validation score along `setting` or the first of those."""
        from gssl.experiments.tuning_figure import search_figure
        from gssl.figures.standalone import standalone

        search = self.job.search
        along = setting and choose("searched setting", setting, search.space)
        return standalone(search_figure(search, self.tuning.study, along))

    def to_pandas(self) -> "DataFrame":
        """Returns a row for each trial, with its state, its validation score and its settings."""
        from pandas import DataFrame, RangeIndex

        trials = self.tuning.study.trials
        rows = [trial.settings | trial.model_dump(exclude={"settings", "checks"}) for trial in trials]
        return DataFrame(rows, RangeIndex(1, len(rows) + 1, name="trial"))

    @property
    def _runs(self) -> list[Evaluate]:
        return self.job.runs(self.tuning.study.winner)

    def as_dict(self) -> dict[str, Any]:
        """Returns the result in the form that `gssl tune --json` prints."""
        spec, search, tuning = self.job.spec, self.job.search, self.tuning
        baselines = {
            subject: tuning.scores(True, subject) for subject in tuning.tuned[0].scores if subject != "trained"
        }
        return {
            "method": spec.method,
            "graph": spec.graph.name,
            "task": spec.task.name,
            "split": search.split,
            "settings": self.settings,
            "validation": self.validation,
            "scores": self.scores,
            "spreads": {name: {"std": one.spread, "over": one.over} for name, one in tuning.scores(True).items()},
            "untuned": self.untuned,
            "baselines": {key: {name: one.mean for name, one in scores.items()} for key, scores in baselines.items()},
            "seeds": self.job.seeds,
            "run_ids": [run.spec.run_id for run in self._runs],
            "command": reproduce.command(self._runs[0].spec, search.split),
            "protocol": words.protocol_note(self.job, tuning),
            "space": {name: one.model_dump() if isinstance(one, Range) else one for name, one in search.space.items()},
            "importances": self.importances,
            "trials": self.trials,
            "history": [trial.model_dump() for trial in tuning.study.trials],
        }

    def report(self) -> Report:
        spec, study = self.job.spec, self.tuning.study
        header, *rows = words.score_table(self.job, self.tuning)
        above = [
            f"{spec.title} on {spec.graph.name}. {words.search_sentences(study)}",
            f"The winner: {', '.join(assignments(study.winner))}",
            words.failure_sentence(study),
        ]
        below = [words.outcome_sentence(self.job, self.tuning), words.protocol_note(self.job, self.tuning)]
        return Report(header, rows, list(filter(None, above)), below)

    def __repr__(self) -> str:
        spec, winner = self.job.spec, ", ".join(assignments(self.tuning.study.winner))
        return f"TuningResult({spec.title} on {spec.graph.name}, trials={self.trials}, {winner})"


def tune(
    method: MethodLike,
    graph: GraphLike,
    *,
    trials: int | None = None,
    minutes: float | None = None,
    space: Mapping[str, object] | str | Path | None = None,
    seed: int = 0,
    seeds: int = FRESH_SEEDS,
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    task: str | None = None,
    split: str | None = None,
    known: Known = None,
    probe: str = "logistic",
    device: str = "auto",
    progress: Watcher | None = None,
    **more_settings: object,
) -> TuningResult:
    """Searches a method's settings by validation score, and returns a `TuningResult`.

    The search ends after `trials` (30 by default) or `minutes`, and goes on from any stored trials. `space` is a TOML
    file or a dict such as `{"hidden": [64, 128], "learning_rate": {"low": 1e-4, "high": 1e-2, "log": True}}`.
    The winner and the preset are then scored on `seeds` seeds from `seed` on, which no trial used.
    The other options are those of `gssl.train`, and a setting that is given is not searched.
    """
    if isinstance(space, str | Path):
        space = read_toml(Path(space))
    elif space is not None and not isinstance(space, Mapping):
        raise GsslError(f"A space is a dict or the path of a TOML file, not {type(space).__name__}.")
    name, held = name_and_settings(method, {**(settings or {}), **more_settings})
    with watching(progress) as watch:
        get = partial(Job.get, watch=watch)
        request = partial(plan, preset=preset, task=task, split=split, known=known, seed=seed, device=device)
        spec = request(name, reference(graph, watch), get, settings=held)
        job = plan_tuning(Evaluate.of(spec, split, probe, baselines=False), get, held, space, trials, minutes, seeds)
        if not job.done:
            seconds = job.seconds_to_do(get)
            watch(Progress(message=f"Tuning {spec.title} needs {about(seconds)}.", seconds_left=seconds, forecast=True))
        with holding_inputs([job]):
            return TuningResult(job, job.get(watch))
