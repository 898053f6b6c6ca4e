"""A score always comes with its spread, and says what the spread is over."""

from collections.abc import Callable, Sequence

import numpy as np

from gssl.settings import Record

RESAMPLED, RESAMPLES = "resamples of the test set", 200
USUAL_TEST_SHARE = 0.2


class Score(Record):
    """A metric's mean and standard deviation, as fractions. It prints in percent."""

    mean: float
    spread: float  # a sample standard deviation, which divides by n - 1
    over: str  # such as "10 splits"
    values: tuple[float, ...] = ()  # what the spread is over, in an order that pairs them with other methods'
    test_share: float = USUAL_TEST_SHARE  # of the labelled nodes in each split, which says how much the splits overlap

    @classmethod
    def of(cls, values: Sequence[float], over: str, test_share: float = USUAL_TEST_SHARE) -> "Score":
        """Summarises one value for each of what `over` names in the plural, such as "splits"."""
        return cls(
            mean=float(np.mean(values)),
            spread=float(np.std(values, ddof=1)) if len(values) > 1 else 0.0,
            over=f"{len(values)} {over.removesuffix('s') if len(values) == 1 else over}",
            values=tuple(values),
            test_share=test_share,
        )

    def __str__(self) -> str:
        mean = f"{100 * self.mean:z.1f}"
        return mean if self.over.startswith("1 ") else f"{mean} ± {100 * self.spread:.1f}"


def score_over_splits(
    metric: Callable[[np.ndarray, np.ndarray], float],
    results: Sequence[tuple[np.ndarray, np.ndarray]],
    over: str = "splits",
    test_share: float = USUAL_TEST_SHARE,
) -> Score | None:
    """Applies a metric to each split's (truth, prediction), or returns None if it is undefined on all of them.

    A single split gets its spread from a bootstrap of its test set.
    """
    every = ((metric(truth, predicted), truth, predicted) for truth, predicted in results)
    defined = [result for result in every if not np.isnan(result[0])]
    if not defined:
        return None
    if len(defined) > 1:
        return Score.of([value for value, _, _ in defined], over, test_share)
    value, truth, predicted = defined[0]
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(truth), size=len(truth)) for _ in range(RESAMPLES))
    values = np.array([metric(truth[draw], predicted[draw]) for draw in draws])
    values = values[~np.isnan(values)].round(6)
    spread = float(values.std(ddof=1))
    return Score(mean=value, spread=spread, over=RESAMPLED, values=tuple(values.tolist()), test_share=test_share)
