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


class Score(Record):
    mean: float
    spread: float  # a standard deviation
    over: str

    @classmethod
    def of(cls, values: Sequence[float], over: str) -> "Score":
        return cls(mean=float(np.mean(values)), spread=float(np.std(values)), over=f"{len(values)} {over}")

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f}" + f" ± {100 * self.spread:.1f}" * (not self.over.startswith("1 "))
