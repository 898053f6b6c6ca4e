"""Computes a 95% confidence interval for the difference of two scores, paired over the same test data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from gssl.analysis.score import RESAMPLED, Score

FEWEST_AGREEING = 6  # fewer splits can show the very same gap by chance, which would pass for certainty


class SeedScores(NamedTuple):
    """Holds one method's test scores, one for each seed."""

    scores: Sequence[Score]
    deterministic: bool = False

    @property
    def enough(self) -> bool:
        """Whether there are enough seeds to show how much the score varies."""
        return len(self.scores) >= (1 if self.deterministic else 2)

    @property
    def pooled(self) -> Score | None:
        """The mean and spread over the seeds. If they all score alike, the spread is that of a single run."""
        if any(score != self.scores[0] for score in self.scores):
            return Score.of([score.mean for score in self.scores], "seeds")
        return next(iter(self.scores), None)


class Difference(NamedTuple):
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.mean:+.1f} points (95% interval {100 * self.low:+.1f} to {100 * self.high:+.1f})"


def difference(first: SeedScores, second: SeedScores) -> Difference | None:
    """Returns `first` minus `second`, or None with too few seeds or splits, or if they were not tested alike.

    The test data and each method's seeds are three sources of error. Each gets a t interval with its own degrees
    of freedom, and their half-widths add in squares, after Banerjee.
    """
    scores = [*first.scores, *second.scores]
    if not (first.enough and second.enough) or len({(score.over, len(score.values)) for score in scores}) > 1:
        return None
    gaps = np.subtract(*(np.mean([score.values for score in runs.scores], axis=0) for runs in (first, second)))
    if len(gaps) < FEWEST_AGREEING and not np.ptp(gaps.round(9)):
        return None
    # Splits overlap, which Nadeau and Bengio correct for. The variance of resamples is already that of the mean.
    share = scores[0].test_share
    half_widths = [_half_width(gaps, 1 if scores[0].over == RESAMPLED else 1 / len(gaps) + share / (1 - share))]
    means = [np.array([score.mean for score in runs.scores]) for runs in (first, second)]
    half_widths += [_half_width(seeds, 1 / len(seeds)) for seeds in means if len(seeds) > 1]
    mean = round(float(means[0].mean() - means[1].mean()), 9)
    half = float(np.linalg.norm(half_widths))
    return Difference(mean, mean - half, mean + half)


def _half_width(values: np.ndarray, variance_factor: float) -> float:
    return float(special.stdtrit(len(values) - 1, 0.975) * np.sqrt(values.var(ddof=1) * variance_factor))
