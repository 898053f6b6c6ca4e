"""`Scoring` says how a graph's classes are scored, and makes the choices on validation nodes that follow from that."""

from typing import NamedTuple

import numpy as np

from gssl.analysis import metrics
from gssl.data.imbalance import balancing_weights, rare_class

# The multiples of the log class frequencies that may be added to the logits of more than two imbalanced classes.
PRIOR_FACTORS = (0.0, 0.25, -0.25, 0.5, -0.5, 1.0, -1.0)


class Metric(NamedTuple):
    """A metric names the score by which runs of a task are compared."""

    key: str  # in the result of `Task.score`
    name: str  # as it reads within a sentence


class Scoring(NamedTuple):
    """Holds the number of classes and, if they are imbalanced, the rarest. Logits are (nodes, classes) throughout."""

    classes: int
    rare: int | None = None

    @classmethod
    def of(cls, labels: np.ndarray) -> "Scoring":
        """Returns the scoring for all of a graph's labels, with those of its unlabelled nodes."""
        return cls(int(labels.max()) + 1, rare_class(labels))

    @property
    def imbalanced(self) -> bool:
        return self.rare is not None

    @property
    def metric(self) -> Metric:
        if self.classes == 2:
            return Metric("ap", "average precision") if self.imbalanced else Metric("auc", "ROC AUC")
        return Metric("macro_f1", "macro-F1") if self.imbalanced else Metric("accuracy", "accuracy")

    def weights(self, labels: np.ndarray) -> np.ndarray | None:
        """Returns the weight of each training label in a loss, or None if all count alike."""
        return balancing_weights(labels) if self.imbalanced else None

    def score(self, labels: np.ndarray, logits: np.ndarray) -> float:
        """Returns the `metric` of logits that have their `offsets`. Average precision is NaN without a rare node."""
        if self.rare is None:
            return metrics.main_score(labels, logits)
        if self.classes == 2:
            return metrics.average_precision(labels == self.rare, margins(logits, self.rare))
        return metrics.macro_f1(labels, logits.argmax(axis=1))

    def validation(self, labels: np.ndarray, logits: np.ndarray) -> float:
        """Returns the `score` of validation nodes under the `offsets` that they choose, or 0 where it is undefined."""
        if self.classes > 2:  # a threshold does not change a ranking
            logits = logits + self.offsets(labels, logits)
        return float(np.nan_to_num(self.score(labels, logits)))

    def selection(self, labels: np.ndarray, logits: np.ndarray) -> float:
        """Returns the score by which validation nodes choose among models."""
        if self.imbalanced and (self.classes > 2 or self.rare in labels):
            return self.validation(labels, logits)
        return metrics.selection_score(labels, logits)

    def offsets(self, labels: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """Chooses on validation nodes what to add to each class's logit before the largest is taken, (classes,).

        For two imbalanced classes that sets the threshold with the best F1 of the rare one. For more, it is the
        multiple of the log class frequencies with the best macro-F1. Otherwise it is zero.
        """
        offsets = np.zeros(logits.shape[1], logits.dtype)
        if self.rare is not None and self.classes > 2:
            log_prior = np.log(np.bincount(labels, minlength=self.classes) + 0.5)
            return max((one * log_prior for one in PRIOR_FACTORS), key=lambda one: self.score(labels, logits + one))
        if self.rare is not None and self.rare in labels:
            offsets[self.rare] = -_best_threshold(labels == self.rare, margins(logits, self.rare))
        return offsets


def margins(logits: np.ndarray, label: int) -> np.ndarray:
    """Returns the log odds of one class against all the others, (nodes,)."""
    return logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, axis=1), axis=1)


def _best_threshold(positive: np.ndarray, scores: np.ndarray) -> float:
    """Returns the cut with the best F1, halfway between the lowest score that it accepts and the next."""
    distinct, accepted, right = metrics.ranking(positive, scores)
    best = int(np.argmax(right / (accepted + right[-1])))
    return float(np.append(distinct, distinct[-1] - 1)[best : best + 2].mean())
