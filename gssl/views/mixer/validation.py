"""Scores any mix on a graph's validation nodes, and places the nodes for its picture. No test label is read here."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import special

from gssl.analysis.mixer.mix import Mixer
from gssl.analysis.mixer.signals import Weights, components, side_by_side, signals_of
from gssl.analysis.pairs import shown_nodes
from gssl.analysis.projection import aligned, principal_components
from gssl.analysis.score import score_over_splits
from gssl.analysis.scoring import Scoring
from gssl.data.graph import Graph
from gssl.data.splits import Split, load_splits
from gssl.experiments.paired import Difference, SeedScores, difference
from gssl.runs.run import Run
from gssl.tasks.nodes import known_class_sizes

ENOUGH_NODES, MOST_SPLITS = 300, 5
JITTER = 0.045  # of the radius on which the corners lie


class Validation:
    """Holds a graph's signals, with a run's embedding among them if one is given.

    A small graph has few validation nodes, so those of its first splits are pooled. Each node counts once, with the
    prediction of the first split that validates on it.
    """

    def __init__(self, graph: Graph, run: Run | None = None) -> None:
        self.graph, self.scoring = graph, Scoring.of(graph.labels)
        self.signals = signals_of(graph, run.embedding() if run else None)
        self.splits = _usable_splits(graph, run)
        self.mixers: list[Mixer] = []
        listed = np.zeros(0, np.int64)
        for split in self.splits[:MOST_SPLITS]:
            if len(np.unique(listed)) < ENOUGH_NODES:
                self.mixers.append(self._new_mixer(split))
                listed = np.concatenate([listed, split.validation])
        self.nodes, self._firsts = np.unique(listed, return_index=True)
        self.truth = graph.labels[self.nodes]

    def mixer(self, index: int) -> Mixer:
        """Returns the mixer of one of `splits`."""
        return self.mixers[index] if index < len(self.mixers) else self._new_mixer(self.splits[index])

    def logits(self, weights: Weights) -> np.ndarray:
        """Returns a mix's logits for `nodes`, (nodes, classes)."""
        return self._pooled(lambda mixer: mixer.validation_logits(weights))

    def score(self, logits: np.ndarray) -> float:
        """Returns the score of logits for `nodes`, in the graph's metric."""
        return self.scoring.validation(self.truth, logits)

    @property
    def majority(self) -> float:
        """The score of always answering the first split's commonest class."""
        sizes = known_class_sizes(self.graph.labels, self.splits[0])
        return float(np.nan_to_num(self.scoring.score(self.truth, np.tile(sizes, (len(self.truth), 1)))))

    def alone(self, name: str) -> float:
        """Returns the score of one signal at weight 1."""
        return self.score(self.logits({name: 1.0}))

    @cached_property
    def baseline(self) -> float:
        """The score of the first signal, which reads no edges."""
        return self.alone(next(iter(self.signals)))

    @cached_property
    def cross_fitted(self) -> np.ndarray:
        """The logits for `nodes` under best mixes that were chosen on other nodes."""
        return self._pooled(Mixer.cross_fitted_logits)

    @property
    def best_score(self) -> float:
        return self.score(self.cross_fitted)

    def lost_without(self, name: str) -> Difference:
        """Returns how far the cross-fitted score falls when the others are mixed anew, with a bootstrap interval."""
        without = self._pooled(lambda mixer: mixer.cross_fitted_logits(without=name))
        scores = (
            score_over_splits(self.scoring.validation, [(self.truth, logits)])
            for logits in (self.cross_fitted, without)
        )
        lost = difference(*(SeedScores([score], deterministic=True) for score in scores if score))
        assert lost, "Both scores are resampled alike."
        return lost

    def principal_points(self, weights: Weights) -> np.ndarray:
        """Returns the PCA of a mix's embedding for the graph's `shown_nodes`. With no signal, they lie in one place."""
        if not any(weights.get(name) for name in self.signals):
            return np.zeros((len(shown_nodes(self.graph.node_count)), 2), np.float32)
        return aligned(principal_components(side_by_side(self._components, weights), 2)[0], None)

    @cached_property
    def _components(self) -> dict[str, np.ndarray]:
        return components(self.signals, shown_nodes(self.graph.node_count), width=24)

    def _new_mixer(self, split: Split) -> Mixer:
        graph, (classes, rare) = self.graph, self.scoring
        return Mixer(self.signals, graph.labels, split.train, split.validation, classes, graph.inputs, rare)

    def _pooled(self, logits_of: Callable[[Mixer], np.ndarray]) -> np.ndarray:
        return np.vstack([logits_of(mixer) for mixer in self.mixers])[self._firsts]


def _usable_splits(graph: Graph, run: Run | None) -> list[Split]:
    """Returns the default splits. An embedding that was trained on labels is fair only on the split that gave them."""
    if graph.collection or graph.class_count < 2:
        return []
    if not (run and run.spec.task.uses_labels):
        return load_splits(graph)
    splits = load_splits(graph, run.spec.task.split)
    return [splits[next(iter(run.spec.task.levels), 0) % len(splits)]]


def corners(classes: int) -> np.ndarray:
    """Returns each class's place on the unit circle, (classes, 2): two lie left and right, and more from the top."""
    angles = 2 * np.pi * np.arange(classes) / classes - (classes == 2) * np.pi / 2
    return np.column_stack([np.sin(angles), np.cos(angles)])


def between_corners(logits: np.ndarray) -> np.ndarray:
    """Places each row at the mean of the classes' corners under its probabilities, with a jitter that never changes."""
    count, classes = logits.shape
    jitter = np.random.default_rng(0).normal(0, (JITTER, 0.22 if classes == 2 else JITTER), (count, 2))
    return (special.softmax(logits, axis=1) @ corners(classes) + jitter).astype(np.float32)
