"""The loss and scores for imbalanced classes. They equal those of `analysis.metrics`, but never leave the device."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gssl.data.imbalance import balancing_weights
from gssl.nn.scores import LabelledNodes


class ImbalancedNodes(LabelledNodes):
    """Holds labelled nodes whose classes count equally in the loss, and which are scored with regard to a rare one."""

    def __init__(self, nodes: np.ndarray, labels: np.ndarray, device: torch.device, rare: int) -> None:
        super().__init__(nodes, labels, device)
        self.rare = rare
        self.rare_nodes = torch.tensor(nodes[labels == rare], device=device)
        self.weights = torch.tensor(balancing_weights(labels), dtype=torch.float32, device=device)

    def cross_entropy(self, logits: Tensor) -> Tensor:
        losses = functional.cross_entropy(logits.index_select(0, self.nodes), self.labels, reduction="none")
        return (self.weights * losses).mean()

    def selection_score(self, logits: Tensor) -> Tensor:
        """Returns the rare class's average precision if there are two classes, and otherwise macro-F1."""
        if logits.shape[1] > 2:
            return self.macro_f1(logits)
        return self.average_precision(logits) if len(self.rare_nodes) else self.accuracy(logits)

    def average_precision(self, logits: Tensor) -> Tensor:
        margins = logits[:, 1 - self.rare] - logits[:, self.rare]  # the likeliest rare node has the lowest
        rare, every = margins[self.rare_nodes].sort().values, margins[self.nodes].sort().values
        return (torch.searchsorted(rare, rare, right=True) / torch.searchsorted(every, rare, right=True)).mean()

    def macro_f1(self, logits: Tensor) -> Tensor:
        predicted = logits.index_select(0, self.nodes).argmax(dim=1)
        zeros, both = logits.new_zeros(logits.shape[1]), torch.cat([self.labels, predicted])
        right = zeros.index_add(0, self.labels, (predicted == self.labels).to(zeros.dtype))
        occurrences = zeros.index_add(0, both, zeros.new_ones(len(both)))
        return (2 * right / occurrences.clamp(min=1)).sum() / occurrences.count_nonzero()
