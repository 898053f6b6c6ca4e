"""Classification metrics. Each takes the true labels first, and returns NaN where it is undefined."""

import numpy as np


def accuracy(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Returns the share of predicted classes that equal their label."""
    return float(np.mean(predicted == labels))


def auc_between(positive: np.ndarray, negative: np.ndarray) -> float:
    """Returns the chance that one of the positive scores lies above one of the negative, with ties counting half."""
    if not len(positive) or not len(negative):
        return float("nan")
    ordered = np.sort(negative)
    below = np.searchsorted(ordered, positive, "left") + np.searchsorted(ordered, positive, "right")
    return float(below.mean() / (2 * len(negative)))


def roc_auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Returns the ROC AUC of one score for each label of 0 or 1."""
    return auc_between(scores[labels == 1], scores[labels == 0])


def roc_auc_of_logits(labels: np.ndarray, logits: np.ndarray) -> float:
    """Returns the ROC AUC of (nodes, 2) logits."""
    return roc_auc(labels, logits[:, 1] - logits[:, 0])


def average_precision(labels: np.ndarray, scores: np.ndarray) -> float:
    """Returns the mean, over the labels of 1, of the precision at their score."""
    positive = np.sort(scores[labels == 1])
    if not len(positive):
        return float("nan")
    positives_above = len(positive) - np.searchsorted(positive, positive)
    all_above = len(scores) - np.searchsorted(np.sort(scores), positive)
    return float(np.mean(positives_above / all_above))


def macro_f1(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Returns the mean F1 of the classes that occur among the labels or the predictions."""
    occurrences = np.bincount(np.concatenate([labels, predicted]))
    right = np.bincount(labels[labels == predicted], minlength=len(occurrences))
    return float(np.mean(2 * right[occurrences > 0] / occurrences[occurrences > 0]))


def precision(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Returns the share of the predictions of 1 that are right, which is 0 if there are none."""
    return float(np.sum(labels & predicted) / max(predicted.sum(), 1)) if labels.any() else float("nan")


def recall(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Returns the share of the labels of 1 that are predicted."""
    return float(np.sum(labels & predicted) / labels.sum()) if labels.any() else float("nan")


def f1(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Returns the harmonic mean of `precision` and `recall`."""
    return float(2 * np.sum(labels & predicted) / (labels.sum() + predicted.sum())) if labels.any() else float("nan")


def ranking(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the distinct scores in falling order, how many scores reach each, and how many of those have label 1."""
    distinct, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return distinct[::-1], counts[::-1].cumsum(), np.bincount(places, labels)[::-1].cumsum()


def main_score(labels: np.ndarray, logits: np.ndarray) -> float:
    """Returns the ROC AUC of (nodes, classes) logits if there are two classes, and otherwise their accuracy."""
    auc = roc_auc_of_logits(labels, logits) if logits.shape[1] == 2 else np.nan
    return accuracy(labels, logits.argmax(axis=1)) if np.isnan(auc) else auc


def selection_score(labels: np.ndarray, logits: np.ndarray) -> float:
    """Returns the mean of the main score and accuracy, by which probes and checkpoints are chosen.

    ROC AUC alone would accept a model that ranks well but puts every node in one class.
    """
    return (main_score(labels, logits) + accuracy(labels, logits.argmax(axis=1))) / 2
