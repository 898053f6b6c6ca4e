"""These are the losses of generalised category discovery, which SimGCD and HeteGCD share.

Class probabilities have the shape (views, classes, nodes), because a softmax along a short last axis is slow.
"""

from torch import Tensor
from torch.nn import functional

from gssl.nn.kernels.dense import matmul


def cross_entropy(log_p: Tensor, nodes: Tensor, labels: Tensor) -> Tensor:
    """Returns the cross-entropy of the labelled `nodes`, averaged over the views."""
    return functional.nll_loss(log_p.index_select(2, nodes), labels.expand(len(log_p), -1))


def self_distillation(log_p: Tensor, q: Tensor) -> Tensor:
    """Returns the cross-entropy of each view's student `log_p` against the other view's teacher `q`."""
    return -(q.flip(0) * log_p).sum(dim=1).mean()


def mean_entropy_regulariser(log_p: Tensor) -> Tensor:
    """Returns ln K minus the entropy of the mean prediction, which is 0 when all K classes are used equally."""
    mean_p = log_p.exp().mean(dim=(0, 2))  # (classes,)
    return (mean_p * (mean_p * len(mean_p)).clamp(min=1e-12).log()).sum()


def supervised_contrastive(projections: Tensor, labels: Tensor, temperature: float) -> Tensor:
    """Returns the SupCon loss of unit-length `projections` (views, batch, size) with `labels` (batch,).

    Any two rows with one label are a positive pair. With a label of its own for each node, this is SimCLR's loss.
    """
    rows = projections.flatten(0, 1)
    labels = labels.repeat(len(projections))
    logits = matmul(rows / temperature, rows.T).fill_diagonal_(-1e4)
    positives = (labels[:, None] == labels).to(logits.dtype).fill_diagonal_(0)
    return functional.cross_entropy(logits, positives.div_(positives.sum(dim=1, keepdim=True)))
