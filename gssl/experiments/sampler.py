"""Proposes each trial's settings with Optuna, and judges which mattered. Only a running search imports this."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from math import prod

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from gssl.experiments import MOST_TRIALS, USUAL_TRIALS
from gssl.experiments.space import Range, Space, Values, groups, nearest
from gssl.experiments.trial import Trial, leader
from gssl.settings import Value

RANDOM_TRIALS = 6  # the first ones, with the preset's
VARIED = 3  # settings in one trial
ATTEMPTS = 4  # for each group, at finding settings that have not been tried
FEWEST_FOR_IMPORTANCE = 8


def _distribution(values: Values) -> BaseDistribution:
    if not isinstance(values, Range):
        return CategoricalDistribution(values)
    if values.whole:
        return IntDistribution(int(values.low), int(values.high), log=values.log)
    return FloatDistribution(values.low, values.high, log=values.log)


def _merit(trial: Trial) -> tuple[int, float, float]:
    """Orders trials from the failed, through the pruned by how far they came, to the complete."""
    if trial.validation is not None:
        return 2, trial.validation, 0
    return (1, len(trial.checks), trial.checks[-1]) if trial.state == "pruned" else (0, 0, 0)


@contextmanager
def _study(space: Space, trials: Sequence[Trial], seed: int) -> Iterator[optuna.Study]:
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


def propose(space: Space, trials: Sequence[Trial], seed: int, deterministic: bool) -> dict[str, Value] | None:
    """Returns the next settings to try, or None if all have been tried.

    A new leader is tried again, since its lead may be the luck of one seed. Otherwise TPE draws a few related settings
    and the others are the leader's: among a dozen new values, one is nearly always poor.
    They follow from the arguments alone, so a resumed search goes the same way.
    """
    rng = np.random.default_rng([seed, len(trials)])
    best, tried = leader(trials), [trial.settings for trial in trials]
    is_small = prod(len(_every(values)) for values in space.values()) <= USUAL_TRIALS  # and is tried in full instead
    if best and tried.count(best.settings) == 1 and len(trials) >= RANDOM_TRIALS and not (deterministic or is_small):
        return best.settings
    turns = groups(space) if len(space) > VARIED else [list(space)]
    turn = len({frozenset(settings.items()) for settings in tried}) - 1
    distributions = {name: _distribution(values) for name, values in space.items()}
    for attempt in range(ATTEMPTS * len(turns)):
        with _study(space, trials, int(rng.integers(2**32))) as study:
            drawn = study.ask(distributions).params
        settings = {name: _rounded(values, drawn[name]) for name, values in space.items()}
        if best:
            varied = rng.permutation(turns[(turn + attempt // ATTEMPTS) % len(turns)])[:VARIED].tolist()
            settings = best.settings | {name: settings[name] for name in varied}
        if settings not in tried:
            return settings
    grid = (dict(zip(space, point, strict=True)) for point in product(*map(_every, space.values())))
    return next((settings for settings in grid if settings not in tried), None)


def _every(values: Values) -> Sequence[Value]:
    """Returns the values of a list, or an even grid over a range."""
    if not isinstance(values, Range):
        return values
    grid = (np.geomspace if values.log else np.linspace)(values.low, values.high, MOST_TRIALS).tolist()
    return list(dict.fromkeys(round(value) if values.whole else _rounded(values, value) for value in grid))


def _rounded(values: Values, value: Value) -> Value:
    """Rounds a number to a hundredth of its range or so, which is short enough to print in a paper."""
    if not isinstance(values, Range) or values.whole:
        return value
    scale = min(float(value), values.high - values.low) if values.log else values.high - values.low
    return nearest(values, round(float(value), 2 - int(np.ceil(np.log10(scale)))))


def importances(space: Space, trials: Sequence[Trial]) -> dict[str, float]:
    """Returns each setting's share, largest first, in the variance of the trials' scores that a random forest explains.

    A pruned trial counts with its last check, and a failed one as the worst. It is empty if they are too few or alike.
    """
    from sklearn.ensemble import RandomForestRegressor

    scores = np.array([np.nan if trial.score is None else trial.score for trial in trials])
    if np.isfinite(scores).sum() < FEWEST_FOR_IMPORTANCE:
        return {}

    def number(values: Values, value: Value) -> Value:
        return value if isinstance(values, Range) else values.index(value)

    points = [[number(space[name], trial.settings[name]) for name in space] for trial in trials]
    forest = RandomForestRegressor(random_state=0).fit(points, np.nan_to_num(scores, nan=np.nanmin(scores)))
    shares = dict(zip(space, forest.feature_importances_.tolist(), strict=True))
    return dict(sorted(shares.items(), key=lambda pair: -pair[1])) if any(shares.values()) else {}
