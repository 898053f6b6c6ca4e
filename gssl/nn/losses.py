"""These are the reconstruction losses: tensors go in and a scalar comes out."""

from torch import Tensor
from torch.nn import functional

from gssl.nn.kernels.cosine import NormaliseRows, dots_and_squared_norms
from gssl.nn.kernels.lazy import FilteredFeatures, LowRank

_TINY = 1e-24  # a squared norm below this is that of a zero vector


def scaled_cosine_error(
    prediction: LowRank, target: Tensor | FilteredFeatures, power: float, ignore_zeros: bool = True
) -> Tensor:
    """Returns the mean of (1 - cos)^power between the rows of two (rows, features) matrices.

    The cosine with a zero vector is 0. A zero prediction has no gradient, or with `ignore_zeros=False` the huge one
    that `functional.normalize` gives it.
    """
    dots, prediction_squares, target_squares = dots_and_squared_norms(prediction, target)
    counted = target_squares > _TINY
    if ignore_zeros:
        counted &= prediction_squares > _TINY
    cosines = dots * prediction_squares.clamp(min=_TINY).rsqrt() * target_squares.clamp(min=_TINY).rsqrt() * counted
    return (1 - cosines.clamp(-1, 1)).pow(power).mean()


def edge_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """Returns the mean binary cross-entropy of the positive pairs' logits plus that of the negative pairs'."""
    return functional.softplus(-positive).mean() + functional.softplus(negative).mean()


def gaussian_kl(mean: Tensor, log_std: Tensor) -> Tensor:
    """Returns the mean over rows of KL(N(mean, std²) ‖ N(0, I)), for two (rows, hidden) tensors."""
    return (mean.square() + (2 * log_std).exp() - 1 - 2 * log_std).sum(dim=1).mean() / 2


def normalise_rows(x: Tensor) -> Tensor:
    """Scales each row to length 1. Zero rows stay zero."""
    return NormaliseRows.apply(x)
