"""The `Predict` job classifies every node by the mixer, a probe on an embedding or a supervised method."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gssl.analysis import metrics
from gssl.analysis.mixer.calibration import calibration_error, log_losses, log_softmax
from gssl.analysis.prediction import FOLDS, Classifier, CrossValidation, MixClassifier, ProbeClassifier, cross_validate
from gssl.analysis.score import score_over_splits
from gssl.analysis.scoring import Scoring
from gssl.data.graph import Graph
from gssl.data.imbalance import class_sizes
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Getter, Job, Progress, Watcher
from gssl.methods import plugins
from gssl.runs.cost_model import CountSplitsAndPaths
from gssl.runs.estimate import Estimate, estimate, refuse_if_too_large
from gssl.runs.predictions import Expectation, HeldOutScore, NodePredictions, Predictions
from gssl.runs.spec import RunSpec
from gssl.runs.train import Train
from gssl.store.entry import Entry
from gssl.store.values import read_value, write_value
from gssl.tasks.nodes import NodeClassification


def refusal(graph: GraphRef, spec: RunSpec | None = None) -> str | None:
    """Says why there are no predictions for a graph or for a run on it, or returns None if there are."""
    if graph.graphs:
        return f"Predictions are for the nodes of one graph, and {graph.name} is a collection of graphs."
    if graph.classes < 2:
        remedy = "" if graph.listed else " Import it with --label and the column that holds them."
        return f"Predictions need labels of at least 2 classes; {graph.name} has {graph.classes}.{remedy}"
    if spec and spec.task.uses_labels and spec.task.name != NodeClassification.name:
        return f"{spec.title} learns from labels for the task {spec.task.name}, so it does not predict the classes."
    return None


class Predict(Job[Predictions]):
    """Predicts with the method and settings of `spec` or, without one, with the mixer. `of` makes the job."""

    graph: GraphRef
    spec: RunSpec | None = None

    @classmethod
    def of(cls, graph: GraphRef, spec: RunSpec | None = None) -> "Predict":
        """Checks a request. All runs of the plain mixer share one job with the graph itself."""
        if reason := refusal(graph, spec):
            raise GsslError(reason)
        return cls(graph=graph, spec=None if spec and spec.mixes and not spec.joined else spec)

    @property
    def trains(self) -> bool:
        """Whether it trains a network on labels, once for each step of the cross-validation."""
        return bool(self.spec and self.spec.task.uses_labels and not self.spec.mixes)

    @property
    def training(self) -> Train | None:
        """The job of the run whose embedding it needs, if any."""
        return Train(spec=self.spec.joined or self.spec) if self.spec and not self.trains else None

    @property
    def lane(self) -> str:  # type: ignore[override]
        return self.spec.lane if self.spec and self.trains else "scoring"

    @property
    def activity(self) -> str:
        return "Predicting the classes"

    def cost(self, get: Getter) -> Estimate:
        """Estimates a job that `trains`: twice for each fold and once more, where its run trains once a split."""
        assert self.spec
        run, task = estimate(self.spec, get), self.spec.task
        splits = len(task.levels) or get(CountSplitsAndPaths(graph=self.graph, split_name=task.split))["splits"]
        return Estimate(seconds=run.seconds * (2 * FOLDS + 1) / max(splits, 1), memory=run.memory)

    def make(self, entry: Entry, report: Watcher) -> None:
        graph, progress = self.graph.open(), Progress(message=self.activity)

        def on_step(fraction: float | None = None) -> None:
            nonlocal progress
            progress = progress if fraction is None else Progress(message=self.activity, fraction=fraction)
            report(progress)

        classifier = self._classifier(graph, report, on_step)
        found = cross_validate(classifier, on_step)
        predicted = (found.logits + found.offsets).argmax(axis=1)
        held_out = np.full(graph.node_count, -1)
        held_out[found.held_out] = (found.held_out_logits + found.held_out_offsets).argmax(axis=1)
        runner_up = np.where(predicted[:, None] == np.arange(graph.class_count), -np.inf, found.logits).argmax(axis=1)
        parts = {}
        if isinstance(classifier, MixClassifier):
            parts = classifier.contributions(found.choices, predicted, runner_up)
            parts = {name: part * found.calibration.of_evidence for name, part in parts.items()}
        probabilities = np.exp(log_softmax(found.logits))
        nodes = NodePredictions(graph.node_ids, graph.labels, probabilities, predicted, runner_up, held_out, parts)
        write_value(entry, "nodes", nodes, NodePredictions)
        write_value(entry, "expected", _expectation(graph, classifier.scoring, found), Expectation)

    def result(self) -> Predictions:
        return Predictions(read_value(self.entry, "nodes", NodePredictions), self.graph.class_names(), self.expected())

    def expected(self) -> Expectation:
        """Reads only the held-out scores of a job that is done."""
        return read_value(self.entry, "expected", Expectation)

    def _classifier(self, graph: Graph, report: Watcher, check_cancelled: Callable[[], None]) -> Classifier[Any]:
        if self.spec is None:
            return MixClassifier(graph)
        if self.training:
            embedding = self.training.get(report).embedding()
            return (MixClassifier if self.spec.mixes else ProbeClassifier)(graph, embedding)

        from gssl.runs.network_classifier import NetworkClassifier

        refuse_if_too_large(self.spec, partial(Job.get, watch=report))
        return NetworkClassifier(graph, self.spec, check_cancelled)

    def explain(self, error: Exception) -> GsslError | None:
        return plugins.blame(error)


def _expectation(graph: Graph, scoring: Scoring, found: CrossValidation) -> Expectation:
    commonest, rare = int(class_sizes(graph.labels).argmax()), scoring.rare
    truth, logits = graph.labels[found.held_out], found.held_out_logits
    if not len(truth):
        return Expectation(commonest_class=graph.class_names[commonest])
    decided, constant = (
        logits + found.held_out_offsets,
        np.broadcast_to(np.eye(1, scoring.classes, commonest), logits.shape),
    )
    predicted, always = decided.argmax(axis=1), constant.argmax(axis=1)
    scores: dict[str, HeldOutScore] = {}

    def add(
        key: str, name: str, metric: Callable[..., float], labels: np.ndarray, ours: np.ndarray, theirs: np.ndarray
    ) -> None:
        if key not in scores and (score := score_over_splits(metric, [(labels, ours)])):
            scores[key] = HeldOutScore(key=key, name=name, score=score, commonest=metric(labels, theirs))

    # Two classes are scored by their ranking, which the folds' own thresholds would disturb.
    add(*scoring.metric, scoring.score, truth, logits if scoring.classes == 2 else decided, constant)
    threshold, judged = None, logits.argmax(axis=1)
    if rare is not None and scoring.classes == 2:
        threshold, judged = float(1 / (1 + np.exp(found.offsets[rare]))), np.full_like(truth, rare)
        for metric in (metrics.precision, metrics.recall):
            name = f"{metric.__name__} of {graph.class_names[rare]!r}"
            add(metric.__name__, name, metric, truth == rare, predicted == rare, always == rare)
    add("accuracy", "accuracy", metrics.accuracy, truth, predicted, always)
    return Expectation(
        commonest_class=graph.class_names[commonest],
        held_out=len(truth),
        scores=tuple(scores.values()),
        calibration_error=calibration_error(np.exp(-log_losses(logits, judged)), truth == judged),
        rare_class=graph.class_names[rare] if rare is not None and found.offsets.any() else None,
        threshold=threshold,
    )
