"""Is one score really above another? A 95% interval for their difference, paired over the same test data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from gssl.analysis.score import RESAMPLED, Score


class Difference(NamedTuple):
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.mean:+.1f} points (95% interval {100 * self.low:+.1f} to {100 * self.high:+.1f})"


def difference(first: Sequence[Score], second: Sequence[Score]) -> Difference | None:
    """Each has a score for each seed. None if they were not tested alike.

    Folds overlap, so their variance gets Nadeau and Bengio's correction. The variance between seeds is added to it.
    """
    if len({(score.over, len(score.values)) for score in (*first, *second)}) > 1 or len(first[0].values) < 2:
        return None
    gaps = np.mean([score.values for score in first], axis=0) - np.mean([score.values for score in second], axis=0)
    resampled, share = first[0].over == RESAMPLED, first[0].test_share
    variance = gaps.var(ddof=1) * (1 if resampled else 1 / len(gaps) + min(share / (1 - share), 1))
    means = [np.array([score.mean for score in scores]) for scores in (first, second)]
    variance += sum(seeds.var(ddof=1) / len(seeds) for seeds in means if len(seeds) > 1)
    mean, half = float(means[0].mean() - means[1].mean()), float(special.stdtrit(len(gaps) - 1, 0.975) * variance**0.5)
    return Difference(mean, mean - half, mean + half)
