"""Turns a classifier into calibrated predictions for every node, and cross-validates the whole procedure.

Each fold of the labelled nodes is held out in turn. The classifier makes its choices on the other folds, is refitted on
them, and predicts the held-out one. The final model averages the folds' choices, and is fitted on all labels.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from gssl.analysis.mixer.calibration import Calibration, log_frequencies, log_losses
from gssl.analysis.mixer.mix import Choice, Mixer, Nodes, probe_path
from gssl.analysis.mixer.signals import signals_of
from gssl.analysis.probe import C_VALUES
from gssl.analysis.scoring import Scoring
from gssl.data.graph import Graph
from gssl.data.threads import one_blas_thread
from gssl.store.files import Matrix

FOLDS = 5
FEWEST_LABELS = 10  # with fewer, none is held out
ENOUGH_HELD_OUT = 5000  # nodes outside the commonest class; further folds are then skipped
Chosen = TypeVar("Chosen")


class Classifier(Generic[Chosen]):
    """A way to predict a graph's classes. It reads labels only at the nodes that it is given."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.scoring = graph, Scoring.of(graph.labels)

    def choose(self, train: np.ndarray, validation: np.ndarray) -> Chosen:
        """Makes its choices, such as a penalty and a temperature. `validation` may be empty."""
        raise NotImplementedError

    def logits(self, choices: Sequence[Chosen], train: np.ndarray, nodes: Nodes) -> np.ndarray:
        """Fits the average of some choices on `train`, and returns the logits of `nodes`, (nodes, classes)."""
        raise NotImplementedError

    def log_prior(self, train: np.ndarray) -> np.ndarray:
        return log_frequencies(self.graph.labels[train], self.graph.class_count)


class MixClassifier(Classifier[Choice]):
    """The mixer, perhaps with a run's embedding as one more signal."""

    def __init__(self, graph: Graph, embedding: Matrix | None = None) -> None:
        super().__init__(graph)
        self._signals = signals_of(graph, embedding)

    def choose(self, train: np.ndarray, validation: np.ndarray) -> Choice:
        return self._mixer(train, validation).choose()

    def logits(self, choices: Sequence[Choice], train: np.ndarray, nodes: Nodes) -> np.ndarray:
        self._last_fitted = self._mixer(train, train[:0])
        logits = np.array([self._last_fitted.predict(choice, nodes) for choice in choices], dtype=np.float64)
        return logits.sum(axis=0) / len(choices)

    @one_blas_thread()
    def contributions(self, choices: Sequence[Choice], first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
        """Returns what each signal adds to each node's log odds of its `first` class against its `second`.

        They are those of the last fit, and are measured from the signal's mean over all nodes.
        """
        nodes = np.arange(len(first))
        found = {name: np.zeros(len(nodes), np.float32) for name in self._signals}
        for choice in choices:
            for name, part in self._last_fitted.contributions(choice, slice(None)).items():
                part -= part.mean(axis=0, dtype=np.float64)
                found[name] += (part[nodes, first] - part[nodes, second]) / len(choices)
        return found

    def _mixer(self, train: np.ndarray, validation: np.ndarray) -> Mixer:
        graph, (classes, rare) = self.graph, self.scoring
        return Mixer(self._signals, graph.labels, train, validation, classes, graph.inputs, rare)


class ProbeClassifier(Classifier[tuple[int, Calibration]]):
    """Logistic regression on an embedding. It chooses a position in `C_VALUES` by the calibrated log-loss."""

    def __init__(self, graph: Graph, embedding: Matrix) -> None:
        super().__init__(graph)
        self._embedding = embedding

    def choose(self, train: np.ndarray, validation: np.ndarray) -> tuple[int, Calibration]:
        if not len(validation):
            return C_VALUES.index(1), Calibration()
        truth, log_prior = self.graph.labels[validation], self.log_prior(train)
        path = self._path(train, validation, range(len(C_VALUES)))
        fits = [Calibration.fit(logits, truth, log_prior) for logits in path]
        losses = [log_losses(fit(logits, log_prior), truth).sum() for fit, logits in zip(fits, path, strict=True)]
        best = int(np.argmin(losses))
        return best, fits[best]

    def logits(self, choices: Sequence[tuple[int, Calibration]], train: np.ndarray, nodes: Nodes) -> np.ndarray:
        positions, fits = zip(*choices, strict=True)
        path = self._path(train, nodes, positions)
        return np.mean([fit(logits, self.log_prior(train)) for fit, logits in zip(fits, path, strict=True)], axis=0)

    def _path(self, train: np.ndarray, nodes: Nodes, positions: Sequence[int]) -> list[np.ndarray]:
        weights, intercepts = probe_path(self._embedding, train, self.graph.labels[train], self.graph.class_count)
        rows = self._embedding[nodes]
        return [rows @ weights[position] + intercepts[position] for position in positions]


@dataclass(frozen=True)
class CrossValidation:
    """The final model, with the held-out predictions that say what to expect of it."""

    choices: list[Any]
    calibration: Calibration
    logits: np.ndarray  # (nodes, classes), calibrated
    offsets: np.ndarray  # (classes,), which are added to the logits before the largest is taken
    held_out: np.ndarray  # the labelled nodes that were held out; none if they were too few
    held_out_logits: np.ndarray  # each fold's are calibrated on the other folds
    held_out_offsets: np.ndarray  # (held-out nodes, classes), chosen likewise


@one_blas_thread()
def cross_validate(classifier: Classifier[Any], on_step: Callable[[float], None]) -> CrossValidation:
    """Holds out each fold and then fits the final model. `on_step` is told the share of the work that is done."""
    labels, classes = classifier.graph.labels, classifier.graph.class_count
    labelled = np.flatnonzero(labels >= 0)
    splits = _splits(labels, labelled)
    choices, found = [], [np.zeros((0, classes))]
    for done, (train, validation, test) in enumerate(splits):
        on_step(done / (len(splits) + 1))
        choices.append(classifier.choose(train, validation))
        found.append(classifier.logits(choices[-1:], np.union1d(train, validation), test))
    on_step(len(splits) / (len(splits) + 1))
    choices = choices or [classifier.choose(labelled, labelled[:0])]
    logits = classifier.logits(choices, labelled, slice(None))

    held_out = np.concatenate([labelled[:0], *(test for _, _, test in splits)])
    folds = np.repeat(np.arange(len(splits)), [len(test) for _, _, test in splits])
    raw, truth, log_prior = np.concatenate(found), labels[held_out], classifier.log_prior(labelled)

    def decide(on: np.ndarray) -> tuple[Calibration, np.ndarray]:
        if not on.any():
            return Calibration(), np.zeros(classes)
        calibration = Calibration.fit(raw[on], truth[on], log_prior)
        return calibration, classifier.scoring.offsets(truth[on], calibration(raw[on], log_prior))

    calibrated, fold_offsets = np.zeros_like(raw), np.zeros_like(raw)
    for fold in range(len(splits)):
        inside = folds == fold
        calibration, fold_offsets[inside] = decide(~inside)
        calibrated[inside] = calibration(raw[inside], log_prior)
    calibration, offsets = decide(np.ones(len(raw), bool))
    logits = calibration(logits, log_prior)
    return CrossValidation(choices, calibration, logits, offsets, held_out, calibrated, fold_offsets)


def _splits(labels: np.ndarray, labelled: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Returns the training, validation and held-out nodes for each stratified fold, or none if labels are too few."""
    sizes = np.bincount(labels[labelled])
    # With three members in two classes, every fold has two classes left to train on.
    if len(labelled) < FEWEST_LABELS or (sizes >= 3).sum() < 2:
        return []
    shuffled = np.random.default_rng(0).permutation(labelled)
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    folds = [np.sort(by_class[fold::FOLDS]) for fold in range(FOLDS)]
    needed = np.ceil(FOLDS * ENOUGH_HELD_OUT / (len(labelled) - sizes.max()))
    return [
        (np.setdiff1d(labelled, np.union1d(folds[fold], folds[fold - 1])), folds[fold - 1], folds[fold])
        for fold in range(int(np.clip(needed, 2, FOLDS)))
    ]
