"""These layers aggregate over each node's most similar nodes, wherever they lie in the graph."""

import torch
from scipy import sparse
from torch import Tensor, nn

from gssl.nn.kernels.sparse import Pattern, row_means, spmm


class TopK(nn.Module):
    """Multiplies (nodes, size) by S_k, the sparse matrix of each node's largest similarity `scores`.

    If `normalised`, S_k has no diagonal and its rows sum to 1. `seconds` records how long the scores took to find.
    """

    def __init__(self, scores: sparse.csr_array, normalised: bool, device: torch.device, seconds: float) -> None:
        super().__init__()
        self.pattern = Pattern.of(scores, device)
        self.weights = torch.tensor(scores.data, device=device)
        if normalised:
            off_diagonal = self.pattern.rows != self.pattern.columns
            self.weights = row_means(self.pattern, self.weights * off_diagonal)
        self.seconds = seconds

    def forward(self, h: Tensor) -> Tensor:
        return spmm(self.pattern, self.weights, h)


class GlobalAggregation(nn.Module):
    """Computes (1 − α) S_k H + α H."""

    def __init__(self, top_k: TopK, alpha: float) -> None:
        super().__init__()
        self.top_k = top_k
        self.alpha = alpha

    def forward(self, h: Tensor) -> Tensor:
        return torch.lerp(self.top_k(h), h, self.alpha)
