"""Node classification: by a linear probe on a label-free embedding, or by a method that trains on labels."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from gssl.analysis import metrics, probe
from gssl.analysis.clustering import clustering_scores
from gssl.analysis.score import Score, score_over_splits
from gssl.analysis.scoring import Metric, Scoring
from gssl.data.graph import Graph
from gssl.data.splits import MANY_CLASSES, Split, load_splits
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.methods.contract import BaseMethod, on_host
from gssl.methods.given import Given, Supervision
from gssl.store.files import Matrix
from gssl.tasks.base import Protocol, Task
from gssl.tasks.spec import TaskSpec

# The live probe takes splits until it has this many validation nodes, and at most so many nodes of each part.
LIVE_VALIDATION_NODES, LIVE_NODES = 3000, 12_000
ROUGH_SPLITS = 3


class NodeClassification(Task):
    """One embedding is learned without labels. A linear probe and k-means score it afterwards, on any split."""

    name = "nodes"
    title = "Node classification"
    score_titles: ClassVar = {
        "accuracy": "Accuracy",
        "auc": "ROC AUC",
        "ap": "Average precision",
        "macro_f1": "Macro-F1",
        "precision": "Precision",
        "recall": "Recall",
        "f1": "F1",
        "cluster_accuracy": "Cluster accuracy",
        "cluster_f1": "Cluster F1",
        "nmi": "NMI",
        "ari": "ARI",
    }
    order = 0
    named_in_run_labels = False
    slow_validation = True
    predicts_classes = True

    @classmethod
    def split_names(cls, graph: GraphRef) -> tuple[str, ...]:
        return graph.splits

    @classmethod
    def metric(cls, graph: GraphRef) -> Metric:
        return Scoring(graph.classes, graph.rare).metric

    @classmethod
    def protocol_note(cls, spec: TaskSpec, protocol: Protocol) -> str:
        if spec.uses_labels:
            return (
                f"The method uses labels. It is trained anew on each {protocol.split} split, "
                "and scored on that split's test nodes. Raw features are scored by a linear probe."
            )
        return (
            f"A linear probe ({protocol.probe}), chosen on validation nodes, is scored on the test nodes of the "
            f"{protocol.split} split. The cluster scores, NMI and ARI compare k-means with the classes."
        )

    @classmethod
    def raw_baseline(cls, spec: TaskSpec) -> TaskSpec:
        return TaskSpec(name=cls.name)  # a linear probe, whether or not the method saw labels

    @classmethod
    def on(cls, graph: Graph, spec: TaskSpec) -> Task:
        return SupervisedNodeClassification(graph, spec) if spec.uses_labels else NodeClassification(graph, spec)

    @cached_property
    def scoring(self) -> Scoring:
        return Scoring.of(self.graph.labels)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        nodes, splits = self._live_splits
        if not splits:
            return np.nan
        return probe.live_validation(embedding[nodes], self.graph.labels[nodes], splits, self.scoring)

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        labels = self.graph.labels
        scores = {}
        if splits := load_splits(self.graph, protocol.split):
            scores = classification_scores(self._probes(embedding, splits, protocol), labels, splits)
        if protocol.clusters and self.graph.class_count > 1:
            scores |= clustering_scores(embedding, labels, protocol.check_cancelled)
        return scores

    def validation_score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol, rough: bool) -> float:
        splits = [split._replace(test=split.test[:0]) for split in load_splits(self.graph, protocol.split)]
        if not splits:
            return np.nan
        if rough:
            return probe.live_validation(embedding, self.graph.labels, splits[:ROUGH_SPLITS], self.scoring)
        return float(np.mean([found.validation for found in self._probes(embedding, splits, protocol)]))

    def score_majority(self, protocol: Protocol) -> dict[str, Score]:
        splits = load_splits(self.graph, protocol.split)
        return majority_scores(self.graph.labels, splits) if splits else {}

    def _probes(self, embedding: Matrix, splits: list[Split], protocol: Protocol) -> list[probe.Prediction]:
        labels = self.graph.labels
        if protocol.probe == "adam":
            return probe.adam_probe(embedding, labels, splits, protocol.check_cancelled, protocol.probe_decay)
        return probe.logistic_probe(embedding, labels, splits, protocol.check_cancelled)

    @cached_property
    def _live_splits(self) -> tuple[np.ndarray, list[Split]]:
        """The nodes that the live probe needs, and its splits as positions among them. They have no test nodes."""
        rng, no_nodes = np.random.default_rng(0), np.zeros(0, np.int64)
        taken: list[Split] = []
        for split in load_splits(self.graph) if self.graph.class_count <= MANY_CLASSES else ():
            if sum(len(other.validation) for other in taken) < LIVE_VALIDATION_NODES:
                train = rng.permutation(split.train)[:LIVE_NODES]
                taken.append(Split(train, rng.permutation(split.validation)[:LIVE_NODES], no_nodes))
        nodes = np.unique(np.concatenate([no_nodes, *(part for split in taken for part in split)]))
        return nodes, [Split(*map(nodes.searchsorted, split)) for split in taken]


class SupervisedNodeClassification(NodeClassification):
    """A method that uses labels is trained on each split, and its own predictions are scored."""

    slow_validation = False

    def __init__(self, graph: Graph, spec: TaskSpec) -> None:
        super().__init__(graph, spec)
        self.splits = load_splits(graph, spec.split)
        if not self.splits:
            raise GsslError(
                f"No {spec.split} split of {graph.name} has two classes to train on and nodes to validate and test."
            )
        unlabelled, classes = self.trials[0].graph, graph.class_count
        supervisions = (Supervision.of(graph.labels, one, classes, classes, self.scoring.rare) for one in self.splits)
        self.trials = [Given(unlabelled, supervision) for supervision in supervisions]

    def output(self, method: BaseMethod, embedding: Matrix) -> np.ndarray:
        return on_host(method.predict())  # (nodes, classes)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        return self._validation_score(output, self.splits[0])

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        predictions = [
            self._prediction(logits, split, split.test) for logits, split in zip(outputs, self.splits, strict=True)
        ]
        return classification_scores(predictions, self.graph.labels, self.splits)

    def validation_score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol, rough: bool) -> float:
        return float(np.mean(list(map(self._validation_score, outputs, self.splits))))

    def logits(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> list[tuple[Split, np.ndarray]]:
        pairs = zip(self.splits, outputs, strict=True)
        return [(split, self._prediction(logits, split, slice(None)).logits) for split, logits in pairs]

    def _prediction(self, logits: np.ndarray, split: Split, nodes: np.ndarray | slice) -> probe.Prediction:
        truth = self.graph.labels[split.validation]
        return probe.Prediction.of(self.scoring, truth, logits[split.validation], logits[nodes])

    def _validation_score(self, logits: np.ndarray, split: Split) -> float:
        return self.scoring.validation(self.graph.labels[split.validation], logits[split.validation])


def classification_scores(
    predictions: Sequence[probe.Prediction], labels: np.ndarray, splits: Sequence[Split]
) -> dict[str, Score]:
    """Returns the test scores and the validation score, from each split's logits.

    With imbalanced classes, their metric comes first. Precision, recall and F1 are those of the rare one of two.
    """
    scoring = Scoring.of(labels)
    results = [(labels[split.test], found.logits) for split, found in zip(splits, predictions, strict=True)]
    classes = [(truth, logits.argmax(axis=1)) for truth, logits in results]
    over_splits = partial(score_over_splits, test_share=len(splits[0].test) / sum(map(len, splits[0])))
    scores: dict[str, Score | None] = {}
    if scoring.imbalanced:
        scores[scoring.metric.key] = over_splits(scoring.score, results)
    if scoring.imbalanced and scoring.classes == 2:
        rare = [(truth == scoring.rare, predicted == scoring.rare) for truth, predicted in classes]
        scores |= {one.__name__: over_splits(one, rare) for one in (metrics.precision, metrics.recall, metrics.f1)}
    scores["accuracy"] = over_splits(metrics.accuracy, classes)
    if scoring.classes == 2:
        scores["auc"] = over_splits(metrics.roc_auc_of_logits, results)
    scores["validation"] = Score.of([found.validation for found in predictions], "splits")
    return {key: score for key, score in scores.items() if score}


def known_class_sizes(labels: np.ndarray, split: Split) -> np.ndarray:
    """Counts each class's training and validation nodes. Training nodes alone may be drawn equally from each class."""
    return np.bincount(labels[np.concatenate([split.train, split.validation])], minlength=labels.max() + 1)


def majority_scores(labels: np.ndarray, splits: Sequence[Split]) -> dict[str, Score]:
    """Scores always answering each split's commonest known class. It ranks all nodes alike, and so by chance."""
    scoring, predictions = Scoring.of(labels), []
    for split in splits:
        sizes = known_class_sizes(labels, split)
        validated, tested = (np.broadcast_to(sizes, (len(part), len(sizes))) for part in (split.validation, split.test))
        validation = np.nan_to_num(scoring.score(labels[split.validation], validated))
        predictions.append(probe.Prediction(float(validation), tested))
    return classification_scores(predictions, labels, splits)


TASK = NodeClassification
