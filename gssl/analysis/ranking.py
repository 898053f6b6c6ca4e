"""Measures how well a classifier ranks the members of one class above all other test nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gssl.analysis import metrics
from gssl.analysis.scoring import margins

RECALLS = np.arange(1, 201) / 200
MOST_TOP_SIZES = 80


@dataclass(frozen=True)
class Ranking:
    """Holds the means over the splits that test the class. Each split is ranked alone, as in the table of scores."""

    label: int
    splits: int
    precisions: np.ndarray  # at each of RECALLS, by the first threshold that reaches it
    sizes: np.ndarray  # rising values of k, among them `members`
    hits: np.ndarray  # for each k, how many of the top k are in the class; tied nodes count in proportion
    members: int  # test nodes of the class in a split, rounded
    chance: float  # their share of the test nodes
    average_precision: float
    precision: float  # of the predicted classes
    recall: float

    @classmethod
    def of(cls, label: int, results: Sequence[tuple[np.ndarray, np.ndarray]]) -> Self | None:
        """Summarises each split's test labels and logits, or returns None if no split tests the class."""
        tested = [(truth == label, logits) for truth, logits in results if label in truth]
        if not tested:
            return None
        most = min(len(truth) for truth, _ in tested)
        members = min(round(np.mean([truth.sum() for truth, _ in tested])), most)
        sizes = np.union1d(np.geomspace(1, most, MOST_TOP_SIZES).round().astype(np.int64), [members])
        precisions, hits, scores = [], [], []
        for truth, logits in tested:
            odds, named = margins(logits, label), logits.argmax(axis=1) == label
            _, accepted, right = metrics.ranking(truth, odds)
            precisions.append((right / accepted)[np.searchsorted(right / right[-1], RECALLS)])
            hits.append(np.interp(sizes, np.append(0, accepted), np.append(0, right)))
            decided = metrics.precision(truth, named), metrics.recall(truth, named)
            scores.append([truth.mean(), metrics.average_precision(truth, odds), *decided])
        means = np.mean(scores, axis=0).tolist()
        return cls(label, len(tested), np.mean(precisions, axis=0), sizes, np.mean(hits, axis=0), members, *means)

    @property
    def top_hits(self) -> float:
        """How many of the top `members` are right."""
        return float(self.hits[np.searchsorted(self.sizes, self.members)])
