"""These scores choose a checkpoint. They equal those of `analysis.metrics`, but never leave the device."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def auc_between(positive: Tensor, negative: Tensor) -> Tensor:
    """Returns the ROC AUC: the probability that a positive scores above a negative, with ties counting half."""
    ordered = negative.sort().values
    below = torch.searchsorted(ordered, positive)
    below_or_tied = torch.searchsorted(ordered, positive, right=True)
    return (below + below_or_tied).sum() / (2 * len(positive) * len(negative))


class LabelledNodes:
    """Holds some nodes and their labels on the device. Its methods take the logits of all nodes, (nodes, classes)."""

    def __init__(self, nodes: np.ndarray, labels: np.ndarray, device: torch.device) -> None:
        self.nodes = torch.tensor(nodes, device=device)
        self.labels = torch.tensor(labels, device=device)
        self.positives = torch.tensor(nodes[labels == 1], device=device)
        self.negatives = torch.tensor(nodes[labels == 0], device=device)

    def cross_entropy(self, logits: Tensor) -> Tensor:
        return functional.cross_entropy(logits.index_select(0, self.nodes), self.labels)

    def accuracy(self, logits: Tensor) -> Tensor:
        predicted = logits.index_select(0, self.nodes).argmax(dim=1)
        return (predicted == self.labels).sum() / len(self.nodes)

    def selection_score(self, logits: Tensor) -> Tensor:
        """Returns the accuracy or, for two classes that both occur, the mean of accuracy and ROC AUC."""
        accuracy = self.accuracy(logits)
        if logits.shape[1] != 2 or not len(self.positives) or not len(self.negatives):
            return accuracy
        margins = logits[:, 1] - logits[:, 0]
        return (accuracy + auc_between(margins[self.positives], margins[self.negatives])) / 2
