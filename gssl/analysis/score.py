"""A score always comes with its spread."""

from collections.abc import Sequence

import numpy as np

from gssl.settings import Record

TITLES = {
    "accuracy": "Accuracy",
    "auc": "ROC AUC",
    "ap": "Average precision",
    "all": "All",
    "old": "Old",
    "new": "New",
    "cluster_accuracy": "Cluster accuracy",
    "cluster_f1": "Cluster F1",
    "nmi": "NMI",
    "ari": "ARI",
    "validation": "Validation",
}


RESAMPLED = "resamples of the test set"


class Score(Record):
    mean: float
    spread: float  # a sample standard deviation, which divides by n - 1
    over: str
    values: tuple[float, ...] = ()  # what the spread is over, in an order that pairs them with other methods'
    test_share: float = 0.2  # of the labelled nodes in each fold, which says how much the folds overlap

    @classmethod
    def of(cls, values: Sequence[float], over: str) -> "Score":
        return cls(
            mean=float(np.mean(values)),
            spread=float(np.std(values, ddof=1)) if len(values) > 1 else 0.0,
            over=f"{len(values)} {over}",
            values=tuple(values),
        )

    def __str__(self) -> str:
        mean = f"{100 * self.mean:.1f}"
        return mean if self.over.startswith("1 ") else f"{mean} ± {100 * self.spread:.1f}"
