"""Clusters an embedding with k-means, and compares the clusters with the classes."""

import warnings
from collections.abc import Callable

import numpy as np

from gssl.analysis.discovery import matching
from gssl.analysis.score import Score
from gssl.data.splits import repeats
from gssl.store.files import Matrix

KMEANS_STARTS = 10


def kmeans(embedding: Matrix, count: int, seed: int = 0) -> np.ndarray:
    """Returns each row's cluster among `count`, from one k-means++ start."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct rows than k
        return KMeans(count, n_init=1, random_state=seed).fit_predict(embedding)


def clustering_scores(embedding: Matrix, labels: np.ndarray, check_cancelled: Callable[[], None]) -> dict[str, Score]:
    """Runs k-means on all nodes from several starts, with k the number of classes, and scores the labelled nodes."""
    from sklearn import metrics

    labelled = labels >= 0
    truth, classes = labels[labelled], int(labels.max()) + 1
    starts = []
    for seed in range(repeats(KMEANS_STARTS, classes)):
        check_cancelled()
        clusters = kmeans(embedding, classes, seed)[labelled]
        matched = matching(clusters, truth, classes)[clusters]
        starts.append({
            "cluster_accuracy": np.mean(matched == truth),
            "cluster_f1": metrics.f1_score(truth, matched, average="macro"),
            "nmi": metrics.normalized_mutual_info_score(truth, clusters),
            "ari": metrics.adjusted_rand_score(truth, clusters),
        })  # fmt: skip
    return {key: Score.of([start[key] for start in starts], "k-means starts") for key in starts[0]}
