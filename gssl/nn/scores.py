"""The scores that choose a checkpoint, as in `analysis.probe` but without leaving the device."""

import numpy as np
import torch
from torch import Tensor


def separation(positive: Tensor, negative: Tensor) -> Tensor:
    """The chance that a positive scores above a negative, ties counting half."""
    ordered = negative.sort().values
    below = torch.searchsorted(ordered, positive) + torch.searchsorted(ordered, positive, right=True)
    return below.sum() / (2 * len(positive) * len(negative))


class Marking:
    """Some nodes with their classes."""

    def __init__(self, nodes: np.ndarray, labels: np.ndarray, device: torch.device) -> None:
        self.nodes, self.labels, *self.sides = (
            torch.tensor(part, device=device) for part in (nodes, labels, nodes[labels == 1], nodes[labels == 0])
        )

    def accuracy(self, logits: Tensor) -> Tensor:
        return (logits.index_select(0, self.nodes).argmax(dim=1) == self.labels).sum() / len(self.nodes)

    def selection_score(self, logits: Tensor) -> Tensor:
        """Accuracy or, for two classes, its mean with ROC AUC."""
        if logits.shape[1] != 2 or not all(map(len, self.sides)):
            return self.accuracy(logits)
        margins = logits[:, 1] - logits[:, 0]
        return (self.accuracy(logits) + separation(*(margins[side] for side in self.sides))) / 2
