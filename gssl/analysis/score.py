"""A score always comes with its spread."""

from collections.abc import Sequence

import numpy as np

from gssl.settings import Record

TITLES = {
    "accuracy": "Accuracy",
    "auc": "ROC AUC",
    "cluster_accuracy": "Cluster accuracy",
    "cluster_f1": "Cluster F1",
    "nmi": "NMI",
    "ari": "ARI",
}


class Score(Record):
    mean: float
    spread: float  # a standard deviation
    over: str

    @classmethod
    def of(cls, values: Sequence[float], over: str) -> "Score":
        return cls(mean=float(np.mean(values)), spread=float(np.std(values)), over=f"{len(values)} {over}")

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f} ± {100 * self.spread:.1f}"
