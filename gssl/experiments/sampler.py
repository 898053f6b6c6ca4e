"""Optuna proposes each trial's settings, and judges which settings mattered. Only workers import this module."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from gssl.experiments.space import Range, Space, Values, nearest
from gssl.experiments.trial import Trial
from gssl.settings import Value

RANDOM_TRIALS = 6  # the first ones, with the preset's
VARIED = 4  # settings in one trial
ATTEMPTS = 10  # at finding settings that have not been tried
FEWEST_FOR_IMPORTANCE = 8
BEST_SHARE = 0.25


def _distribution(values: Values) -> BaseDistribution:
    if not isinstance(values, Range):
        return CategoricalDistribution(values)
    if isinstance(values.low, int) and isinstance(values.high, int):
        return IntDistribution(values.low, values.high, log=values.log)
    return FloatDistribution(values.low, values.high, log=values.log)


def _merit(trial: Trial) -> tuple[int, float, float]:
    """Orders trials from the failed, through the pruned by how far they came, to the complete."""
    if trial.validation is not None:
        return 2, trial.validation, 0
    return (1, len(trial.checks), trial.checks[-1]) if trial.state == "pruned" else (0, 0, 0)


@contextmanager
def _study(space: Space, trials: Sequence[Trial], seed: int = 0) -> Iterator[optuna.Study]:
    """Yields a study in which each trial's value is its rank, so that pruned and failed ones teach something too."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, multivariate=True, seed=seed)
            study = optuna.create_study(direction="maximize", sampler=sampler)
            distributions = {name: _distribution(values) for name, values in space.items()}
            merits = sorted(map(_merit, trials))
            for trial in trials:
                rank = merits.index(_merit(trial))
                study.add_trial(optuna.create_trial(params=trial.settings, distributions=distributions, value=rank))
            yield study
    finally:
        optuna.logging.set_verbosity(verbosity)


def propose(space: Space, trials: Sequence[Trial], seed: int) -> dict[str, Value]:
    """Returns the next settings to try. They follow from the arguments alone, so a resumed search goes the same way.

    A few are drawn by TPE, and the others are the best trial's: among a dozen new values, one is nearly always poor.
    """
    rng = np.random.default_rng([seed, len(trials)])
    best, tried = max(trials, key=_merit), [trial.settings for trial in trials]
    distributions = {name: _distribution(values) for name, values in space.items()}
    for _ in range(ATTEMPTS):
        with _study(space, trials, int(rng.integers(2**32))) as study:
            drawn = study.ask(distributions).params
        varied = rng.permutation(list(space))[: len(space) if best.state == "failed" else VARIED].tolist()
        settings = best.settings | {name: _rounded(space[name], drawn[name]) for name in varied}
        if settings not in tried:
            break
    return settings


def _rounded(values: Values, value: Value) -> Value:
    """Rounds a number to a hundredth of its range or so, which is short enough to print in a paper."""
    if not isinstance(values, Range) or isinstance(value, int):
        return value
    scale = min(float(value), values.high - values.low) if values.log else values.high - values.low
    return nearest(values, round(float(value), 1 - int(np.floor(np.log10(scale)))))


def importances(space: Space, trials: Sequence[Trial]) -> dict[str, float]:
    """Returns each setting's share, largest first, in what sets the best quarter of the trials apart, by PED-ANOVA.

    It is empty if the trials are too few, or all alike.
    """
    if len(trials) < FEWEST_FOR_IMPORTANCE or len(set(map(_merit, trials))) < 2:
        return {}
    with _study(space, trials) as study:
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=BEST_SHARE)
        found = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {name: float(share) for name, share in found.items()}
