"""Where a classifier goes wrong: each node's prediction, and test accuracy by kind of node."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gssl.data.graph import TEST, TRAIN, UNUSED, VALIDATION
from gssl.data.splits import Split

HOMOPHILY_BANDS = ("<20", "20–40", "40–60", "60–80", "≥80")
MOST_DEGREE_BANDS = 6


@dataclass(frozen=True)
class Predicted:
    classes: np.ndarray  # (nodes,) from the first fold that tests the node, or else from the first fold
    held_out: np.ndarray  # (nodes,) whether that fold neither trained nor validated on it
    roles: np.ndarray  # (nodes,) in the first fold
    tests: np.ndarray  # (2, tests) the node and its predicted class, for every test of every fold

    @classmethod
    def of(cls, outcomes: Sequence[tuple[Split, np.ndarray]], count: int) -> "Predicted":
        """Each outcome is a fold and its prediction for all `count` nodes."""
        if not outcomes:
            return cls(np.full(count, -1), np.zeros(count, bool), np.full(count, UNUSED), np.zeros((2, 0), np.int64))
        classes, roles = outcomes[0][1].copy(), np.full(count, UNUSED)
        for role, nodes in zip((TRAIN, VALIDATION, TEST), outcomes[0][0], strict=True):
            roles[nodes] = role
        held_out = roles == UNUSED
        for fold, predicted in reversed(outcomes):
            classes[fold.test], held_out[fold.test] = predicted[fold.test], True
        return cls(classes, held_out, roles, np.hstack([[fold.test, found[fold.test]] for fold, found in outcomes]))

    def accuracy_by(self, labels: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each group its accuracy (NaN if untested) and its distinct test nodes. Negative groups are skipped."""
        nodes, predicted = self.tests[:, groups[self.tests[0]] >= 0]
        with np.errstate(invalid="ignore"):
            shares = np.bincount(groups[nodes], predicted == labels[nodes], count) / np.bincount(
                groups[nodes], None, count
            )
        return shares, np.bincount(groups[np.unique(nodes)], minlength=count)

    def confusion(self, labels: np.ndarray, classes: int) -> np.ndarray:
        """Row k: what the test nodes of class k were taken for, as shares. NaN for an untested class."""
        counts = np.bincount(labels[self.tests[0]] * classes + self.tests[1], minlength=classes**2).reshape(classes, -1)
        with np.errstate(invalid="ignore"):
            return counts / counts.sum(axis=1, keepdims=True)


def homophily_bands(shares: np.ndarray) -> np.ndarray:
    bands = np.searchsorted(np.linspace(0, 1, len(HOMOPHILY_BANDS) + 1)[1:-1], shares + 1e-9)
    return np.where(np.isnan(shares), -1, bands)


def degree_bands(degrees: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Bands with about equally many nodes, and their names."""
    starts = np.unique(np.quantile(degrees, np.arange(MOST_DEGREE_BANDS) / MOST_DEGREE_BANDS, method="lower"))
    ends = [*(starts[1:] - 1), degrees.max()]
    names = [f"{start}" if start == end else f"{start}–{end}" for start, end in zip(starts, ends, strict=True)]
    return np.searchsorted(starts, degrees, side="right") - 1, names
