"""The `Predict` job classifies every node by the mixer, a probe on an embedding or a supervised method."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gssl.analysis import metrics
from gssl.analysis.mixer.calibration import log_softmax
from gssl.analysis.prediction import Classifier, CrossValidation, MixClassifier, ProbeClassifier, cross_validate
from gssl.analysis.score import score_over_splits
from gssl.data.graph import Graph
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Watcher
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
    def lane(self) -> str:  # type: ignore[override]
        return self.spec.lane if self.spec and self.trains else "scoring"

    @property
    def activity(self) -> str:
        return "Predicting the classes"

    def make(self, entry: Entry, report: Watcher) -> None:
        graph, progress = self.graph.open(), Progress(message=self.activity)

        def on_step(fraction: float | None = None) -> None:
            nonlocal progress
            progress = progress if fraction is None else Progress(message=self.activity, fraction=fraction)
            report(progress)

        classifier = self._classifier(graph, report, on_step)
        found = cross_validate(classifier, on_step)
        predicted = found.logits.argmax(axis=1)
        held_out = np.full(graph.node_count, -1)
        held_out[found.held_out] = found.held_out_logits.argmax(axis=1)
        runner_up = np.where(predicted[:, None] == np.arange(graph.class_count), -np.inf, found.logits).argmax(axis=1)
        parts = {}
        if isinstance(classifier, MixClassifier):
            parts = classifier.contributions(found.choices, predicted, runner_up)
            parts = {name: part * found.calibration.of_evidence for name, part in parts.items()}
        probabilities = np.exp(log_softmax(found.logits))
        nodes = NodePredictions(graph.node_ids, graph.labels, probabilities, predicted, runner_up, held_out, parts)
        write_value(entry, "nodes", nodes, NodePredictions)
        write_value(entry, "expected", _expectation(graph, found), Expectation)

    def result(self) -> Predictions:
        return Predictions(read_value(self.entry, "nodes", NodePredictions), self.graph.class_names(), self.expected())

    def expected(self) -> Expectation:
        """Reads only the held-out scores of a job that is done."""
        return read_value(self.entry, "expected", Expectation)

    def _classifier(self, graph: Graph, report: Watcher, check_cancelled: Callable[[], None]) -> Classifier[Any]:
        if self.spec is None:
            return MixClassifier(graph)
        if self.trains:
            from gssl.runs.network_classifier import NetworkClassifier

            return NetworkClassifier(graph, self.spec, check_cancelled)
        embedding = Train(spec=self.spec.joined or self.spec).get(report).embedding()
        return (MixClassifier if self.spec.mixes else ProbeClassifier)(graph, embedding)


def _expectation(graph: Graph, found: CrossValidation) -> Expectation:
    commonest = int(np.bincount(graph.labels[graph.labels >= 0]).argmax())
    truth, scores = graph.labels[found.held_out], []
    if len(truth) and (score := score_over_splits(metrics.accuracy, [(truth, found.held_out_logits.argmax(axis=1))])):
        scores.append(HeldOutScore(key="accuracy", name="accuracy", score=score, commonest=np.mean(truth == commonest)))
    return Expectation(commonest_class=graph.class_names[commonest], held_out=len(truth), scores=scores)
