"""Graph classification: learn without labels, pool each graph's nodes, and classify the graphs with an SVM."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.analysis.score import Score
from gssl.analysis.scoring import Metric
from gssl.data.matrices import dense
from gssl.data.stored import GraphRef
from gssl.store.files import Matrix
from gssl.tasks.base import Protocol, Task
from gssl.tasks.spec import TaskSpec

if TYPE_CHECKING:
    from sklearn.model_selection import GridSearchCV

FOLDS = 10
SVM_C = (0.001, 0.01, 0.1, 1, 10)
LIVE_GRAPHS = 500  # the most that the live validation curve fits on


class GraphClassification(Task):
    name = "graphs"
    title = "Graph classification"
    score_titles: ClassVar = {"accuracy": "Accuracy"}
    table_note = f"Graphs are classified by an SVM under {FOLDS}-fold cross-validation."
    order = 3
    on_collections = True
    named_in_run_labels = False
    slow_validation = True

    @classmethod
    def metric(cls, graph: GraphRef) -> Metric:
        return Metric("accuracy", "accuracy")

    @classmethod
    def protocol_note(cls, spec: TaskSpec, protocol: Protocol) -> str:
        return f"An RBF SVM classifies each graph's pooled embedding, under {FOLDS}-fold cross-validation."

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        """Returns the best score of the first fold's inner search, on an even sample of its training graphs."""
        labels = self.graph.items.labels
        folds = _stratified_folds(labels)
        if not folds:
            return np.nan
        train, _ = folds[0]
        by_class = train[np.argsort(labels[train], kind="stable")]
        sample = by_class[:: 1 + len(train) // LIVE_GRAPHS]
        return _fit_svm(_rbf_kernel(embedding[sample]), labels[sample]).best_score_

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        labels = self.graph.items.labels
        folds = _stratified_folds(labels)
        if not folds:
            return {}
        kernel = _rbf_kernel(embedding)
        accuracies, validation = [], []
        for train, test in folds:
            protocol.check_cancelled()
            svm = _fit_svm(kernel[np.ix_(train, train)], labels[train])
            accuracies.append(svm.score(kernel[np.ix_(test, train)], labels[test]))
            validation.append(svm.best_score_)
        return {
            "accuracy": Score.of(accuracies, "cross-validation folds", test_share=1 / FOLDS),
            "validation": Score.of(validation, "inner searches"),
        }

    def validation_score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol, rough: bool) -> float:
        labels = self.graph.items.labels
        folds = _stratified_folds(labels)
        if rough or not folds:
            return self.validate(embedding, outputs[0])
        kernel, validation = _rbf_kernel(embedding), []
        for train, _ in folds:
            protocol.check_cancelled()
            validation.append(_fit_svm(kernel[np.ix_(train, train)], labels[train]).best_score_)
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


def _fit_svm(kernel: np.ndarray, labels: np.ndarray) -> "GridSearchCV":
    """Fits an SVM whose C comes from a 5-fold search. Its `best_score_` is the validation score."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    return GridSearchCV(SVC(kernel="precomputed"), {"C": SVM_C}).fit(kernel, labels)


TASK = GraphClassification
