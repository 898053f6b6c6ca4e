"""Graph classification: learn without labels, pool each graph's nodes, and classify the graphs with an SVM."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.analysis import metrics
from gssl.analysis.score import Score
from gssl.analysis.scoring import Metric, Scoring
from gssl.data.matrices import dense
from gssl.data.stored import GraphRef
from gssl.store.files import Matrix
from gssl.tasks.base import Protocol, Task
from gssl.tasks.spec import TaskSpec

if TYPE_CHECKING:
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

FOLDS = 10
SVM_C = (0.001, 0.01, 0.1, 1, 10)
LIVE_GRAPHS = 500  # the most that the live validation curve fits on


class GraphClassification(Task):
    name = "graphs"
    title = "Graph classification"
    score_titles: ClassVar = {"accuracy": "Accuracy", "ap": "Average precision", "macro_f1": "Macro-F1"}
    table_note = f"Graphs are classified by an SVM under {FOLDS}-fold cross-validation."
    order = 3
    on_collections = True
    named_in_run_labels = False
    slow_validation = True
    predicts_classes = True

    @classmethod
    def metric(cls, graph: GraphRef) -> Metric:
        return Metric("accuracy", "accuracy") if graph.rare is None else Scoring(graph.classes, graph.rare).metric

    @classmethod
    def protocol_note(cls, spec: TaskSpec, protocol: Protocol) -> str:
        return f"An RBF SVM classifies each graph's pooled embedding, under {FOLDS}-fold cross-validation."

    @cached_property
    def scoring(self) -> Scoring:
        return Scoring.of(self.graph.items.labels)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        """Returns the best score of the first fold's inner search, on an even sample of its training graphs."""
        labels = self.graph.items.labels
        folds = _stratified_folds(labels)
        if not folds:
            return np.nan
        train, _ = folds[0]
        by_class = train[np.argsort(labels[train], kind="stable")]
        sample = by_class[:: 1 + len(train) // LIVE_GRAPHS]
        if self.scoring.imbalanced:  # every inner fold needs the rare class
            sample = np.union1d(sample, train[labels[train] == self.scoring.rare][:FOLDS])
        return _fit_svm(_rbf_kernel(embedding[sample]), labels[sample], self.scoring).best_score_

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        labels = self.graph.items.labels
        folds = _stratified_folds(labels)
        if not folds:
            return {}
        kernel = _rbf_kernel(embedding)
        results, validation = [], []
        for train, test in folds:
            protocol.check_cancelled()
            svm = _fit_svm(kernel[np.ix_(train, train)], labels[train], self.scoring)
            if self.scoring.imbalanced and self.scoring.classes == 2:
                logits = self._thresholded(svm.best_estimator_, kernel, train, test)
            else:
                logits = _logits(svm.best_estimator_, kernel[np.ix_(test, train)])
            results.append((labels[test], logits))
            validation.append(svm.best_score_)
        return self._test_scores(results) | {"validation": Score.of(validation, "inner searches")}

    def score_majority(self, protocol: Protocol) -> dict[str, Score]:
        labels = self.graph.items.labels
        folds = _stratified_folds(labels)
        results = [(labels[test], np.tile(np.bincount(labels[train]), (len(test), 1))) for train, test in folds]
        return self._test_scores(results) if folds else {}

    def _thresholded(self, svm: "SVC", kernel: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Averages the test logits of the inner folds' SVMs, each under the threshold that its held-out graphs choose.

        One threshold would not carry over to a refitted SVM, whose intercept is arbitrary at a small C.
        """
        from sklearn.model_selection import StratifiedKFold

        labels, logits = self.graph.items.labels, []
        for inner in StratifiedKFold().split(train, labels[train]):
            fitted, held_out = (train[part] for part in inner)
            svm.fit(kernel[np.ix_(fitted, fitted)], labels[fitted])
            validated, tested = (_logits(svm, kernel[np.ix_(part, fitted)]) for part in (held_out, test))
            logits.append(tested + self.scoring.offsets(labels[held_out], validated))
        return np.mean(logits, axis=0)

    def _test_scores(self, results: list[tuple[np.ndarray, np.ndarray]]) -> dict[str, Score]:
        """Scores each fold's labels and logits."""
        values = {"accuracy": [metrics.accuracy(truth, logits.argmax(axis=1)) for truth, logits in results]}
        if self.scoring.imbalanced:
            values = {self.scoring.metric.key: [self.scoring.score(*result) for result in results]} | values
        return {key: Score.of(own, "cross-validation folds", test_share=1 / FOLDS) for key, own in values.items()}

    def validation_score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol, rough: bool) -> float:
        labels = self.graph.items.labels
        folds = _stratified_folds(labels)
        if rough or not folds:
            return self.validate(embedding, outputs[0])
        kernel, validation = _rbf_kernel(embedding), []
        for train, _ in folds:
            protocol.check_cancelled()
            validation.append(_fit_svm(kernel[np.ix_(train, train)], labels[train], self.scoring).best_score_)
        return float(np.mean(validation))


def _stratified_folds(labels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Returns each fold's training and test graphs, or no fold unless all are labelled, with ten in each class."""
    from sklearn.model_selection import StratifiedKFold

    if labels.min() < 0 or labels.max() < 1 or np.bincount(labels).min() < FOLDS:
        return []
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(labels, labels))


def _rbf_kernel(embedding: Matrix) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    x = dense(embedding).astype(np.float64)
    return rbf_kernel(x, gamma=1 / max(x.shape[1] * x.var(), 1e-12))  # scikit-learn's gamma="scale"


def _logits(svm: "SVC", kernel: np.ndarray) -> np.ndarray:
    """Returns (graphs, classes) scores whose largest is the SVM's prediction: its margin, or else one-hot."""
    if len(svm.classes_) == 2:
        return np.outer(svm.decision_function(kernel), [0, 1])
    return np.eye(svm.classes_.max() + 1)[svm.predict(kernel)]


def _fit_svm(kernel: np.ndarray, labels: np.ndarray, scoring: Scoring) -> "GridSearchCV":
    """Fits an SVM whose C comes from a 5-fold search. Its `best_score_` is the validation score."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    def score(svm: SVC, rows: np.ndarray, truth: np.ndarray) -> float:
        return float(np.nan_to_num(scoring.score(truth, _logits(svm, rows))))

    svm = SVC(kernel="precomputed", class_weight="balanced" if scoring.imbalanced else None)
    return GridSearchCV(svm, {"C": SVM_C}, scoring=score if scoring.imbalanced else None).fit(kernel, labels)


TASK = GraphClassification
