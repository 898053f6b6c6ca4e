"""Scores of an embedding, each with its spread and what the spread is over."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gssl.analysis import probe
from gssl.analysis.discovery import all_old_new, matching
from gssl.analysis.score import RESAMPLED, Score
from gssl.data.splits import Split, repeats
from gssl.store.files import Matrix

if TYPE_CHECKING:
    from sklearn.model_selection import GridSearchCV

KMEANS_STARTS = 10
RESAMPLES = 200
SVM_FOLDS = 10
SVM_STRENGTHS = (0.001, 0.01, 0.1, 1, 10)


def classification(fitted: Sequence[probe.Fitted], labels: np.ndarray, folds: Sequence[Split]) -> dict[str, Score]:
    """Test accuracy and, for two classes, ROC AUC."""
    outcomes = [(labels[fold.test], fit.test_logits) for fold, fit in zip(folds, fitted, strict=True)]
    found = {
        "accuracy": tested(probe.agreement, [(truth, logits.argmax(axis=1)) for truth, logits in outcomes]),
        "auc": tested(probe.roc_auc, outcomes) if labels.max() == 1 else None,
    }
    share = {"test_share": len(folds[0].test) / sum(map(len, folds[0]))}
    scores = {name: score.model_copy(update=share) for name, score in found.items() if score}
    return scores | {"validation": Score.of([fit.validation for fit in fitted], "splits")}


def tested(
    metric: Callable[[np.ndarray, np.ndarray], float],
    outcomes: Sequence[tuple[np.ndarray, np.ndarray]],
    over: str = "splits",
) -> Score | None:
    """The metric over folds of (truth, prediction). A single fold gets its spread by resampling."""
    defined = [(value, *outcome) for outcome in outcomes if not np.isnan(value := metric(*outcome))]
    if len(defined) != 1:
        return Score.of([value for value, *_ in defined], over) if defined else None
    value, truth, predicted = defined[0]
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(truth), size=len(truth)) for _ in range(RESAMPLES))
    values = np.array([metric(truth[draw], predicted[draw]) for draw in draws])
    values = values[~np.isnan(values)].round(6)
    return Score(mean=value, spread=float(values.std(ddof=1)), over=RESAMPLED, values=tuple(values.tolist()))


def link_prediction(linked: np.ndarray, scores: np.ndarray) -> dict[str, Score]:
    metrics = {"auc": pair_auc, "ap": average_precision}
    return {name: score for name, metric in metrics.items() if (score := tested(metric, [(linked, scores)]))}


def pair_auc(linked: np.ndarray, scores: np.ndarray) -> float:
    return probe.separation(scores[linked == 1], scores[linked == 0])


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    """Mean over the positives of the precision at their score. NaN without a positive."""
    positive = np.sort(scores[truth == 1])
    at_least = [len(ordered) - np.searchsorted(ordered, positive) for ordered in (positive, np.sort(scores))]
    return float(np.mean(at_least[0] / at_least[1])) if len(positive) else np.nan


def category_discovery(outcomes: Sequence[tuple[np.ndarray, np.ndarray]], classes: int) -> dict[str, Score]:
    """Each outcome is the test nodes' (class, whether it is known) and their clusters."""

    def metric(name: str, truth: np.ndarray, slots: np.ndarray) -> float:
        return all_old_new(slots, truth[:, 0], truth[:, 1] > 0, classes)[name]

    return {
        name: score for name in ("all", "old", "new") if (score := tested(partial(metric, name), outcomes, "settings"))
    }


def svm_folds(labels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Stratified training and test graphs. There are none unless all are labelled, with ten in each of two classes."""
    from sklearn.model_selection import StratifiedKFold

    if labels.min() < 0 or labels.max() < 1 or np.bincount(labels).min() < SVM_FOLDS:
        return []
    return list(StratifiedKFold(SVM_FOLDS, shuffle=True, random_state=0).split(labels, labels))


def svm_kernel(embedding: np.ndarray) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    x = embedding.astype(np.float64)
    return rbf_kernel(x, gamma=1 / max(x.shape[1] * x.var(), 1e-12))  # scikit-learn's "scale"


def svm_search(kernel: np.ndarray, labels: np.ndarray) -> "GridSearchCV":
    """An SVM with C from a 5-fold search. Its `best_score_` is the validation score."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    return GridSearchCV(SVC(kernel="precomputed"), {"C": SVM_STRENGTHS}).fit(kernel, labels)


def svm_cross_validation(embedding: np.ndarray, labels: np.ndarray, tick: Callable[[], None]) -> dict[str, Score]:
    """An RBF SVM on each of `svm_folds`."""
    if not (outer := svm_folds(labels)):
        return {}
    kernel, scores, inner = svm_kernel(embedding), [], []
    for train, test in outer:
        tick()
        search = svm_search(kernel[np.ix_(train, train)], labels[train])
        scores.append(search.score(kernel[np.ix_(test, train)], labels[test]))
        inner.append(search.best_score_)
    accuracy = Score.of(scores, "cross-validation folds").model_copy(update={"test_share": 1 / SVM_FOLDS})
    return {"accuracy": accuracy, "validation": Score.of(inner, "inner searches")}


def kmeans(embedding: Matrix, count: int, start: int = 0) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct rows than k
        return KMeans(count, n_init=1, random_state=start).fit_predict(embedding)


def clustering(embedding: Matrix, labels: np.ndarray, tick: Callable[[], None]) -> dict[str, Score]:
    """k-means on all nodes with k the number of classes, scored on the labelled ones."""
    from sklearn import metrics

    labelled, classes = labels >= 0, int(labels.max()) + 1
    truth, rows = labels[labelled], []
    for start in range(repeats(KMEANS_STARTS, classes)):
        tick()
        clusters = kmeans(embedding, classes, start)[labelled]
        matched = matching(clusters, truth, classes)[clusters]
        rows.append({
            "cluster_accuracy": np.mean(matched == truth),
            "cluster_f1": metrics.f1_score(truth, matched, average="macro"),
            "nmi": metrics.normalized_mutual_info_score(truth, clusters),
            "ari": metrics.adjusted_rand_score(truth, clusters),
        })  # fmt: skip
    return {name: Score.of([row[name] for row in rows], "k-means starts") for name in rows[0]}
