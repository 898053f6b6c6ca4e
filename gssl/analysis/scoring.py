"""Scores of an embedding, each with its spread and what the spread is over."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy import optimize

from gssl.analysis import probe
from gssl.analysis.score import Score
from gssl.data.splits import Fold
from gssl.store.files import Matrix

KMEANS_STARTS = 10
RESAMPLES = 200


def classification(fitted: Sequence[probe.Fitted], labels: np.ndarray, folds: Sequence[Fold]) -> dict[str, Score]:
    """Test accuracy and, for two classes, ROC AUC."""
    metrics = {"accuracy": probe.accuracy} | ({"auc": probe.roc_auc} if labels.max() == 1 else {})
    outcomes = [(labels[fold.test], fit.test_logits) for fold, fit in zip(folds, fitted, strict=True)]
    scores = {name: score for name, metric in metrics.items() if (score := tested(metric, outcomes))}
    return scores


def tested(
    metric: Callable[[np.ndarray, np.ndarray], float], outcomes: Sequence[tuple[np.ndarray, np.ndarray]]
) -> Score | None:
    """The metric over folds of (truth, prediction). A single fold gets its spread by resampling."""
    defined = [(value, *outcome) for outcome in outcomes if not np.isnan(value := metric(*outcome))]
    if len(defined) != 1:
        return Score.of([value for value, *_ in defined], "splits") if defined else None
    value, truth, predicted = defined[0]
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(truth), size=len(truth)) for _ in range(RESAMPLES))
    spread = np.nanstd([metric(truth[draw], predicted[draw]) for draw in draws])
    return Score(mean=value, spread=float(spread), over="resamples of the test set")


def match_clusters(clusters: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each node's class under the one-to-one matching of clusters to classes that gets most nodes right."""
    size = int(max(clusters.max(), labels.max())) + 1
    counts = np.bincount(clusters * size + labels, minlength=size * size).reshape(size, size)
    return optimize.linear_sum_assignment(counts, maximize=True)[1][clusters]


def clustering(embedding: Matrix, labels: np.ndarray, tick: Callable[[], None]) -> dict[str, Score]:
    """k-means on all nodes with k the number of classes, scored on the labelled ones."""
    from sklearn import metrics
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    labelled = labels >= 0
    truth, rows = labels[labelled], []
    for start in range(KMEANS_STARTS):
        tick()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct rows than k
            clusters = KMeans(int(labels.max()) + 1, n_init=1, random_state=start).fit_predict(embedding)[labelled]
        matched = match_clusters(clusters, truth)
        rows.append({
            "cluster_accuracy": np.mean(matched == truth),
            "cluster_f1": metrics.f1_score(truth, matched, average="macro"),
            "nmi": metrics.normalized_mutual_info_score(truth, clusters),
            "ari": metrics.adjusted_rand_score(truth, clusters),
        })  # fmt: skip
    return {name: Score.of([row[name] for row in rows], "k-means starts") for name in rows[0]}
