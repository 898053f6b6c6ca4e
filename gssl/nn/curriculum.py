"""These functions schedule a self-paced curriculum, which admits easy examples first and harder ones later."""

import torch
from torch import Tensor

VISIBLE, MASKED_AS_EASY, MASKED_AT_RANDOM = range(3)  # an edge's role in a step


def pace_threshold(epoch: int, epochs: int, final: float) -> float:
    """Returns the threshold λ, which rises slowly, then fast, and reaches `final` after two thirds of training."""
    return final / max(2 * epochs // 3 + 1 - epoch, 1)


def self_paced_update(scores: Tensor, residuals: Tensor, threshold: float, beta: float, gamma: float) -> Tensor:
    """Returns the s in [0, 1] that minimises β Σ s R + λ Σ (1 - s) + γ/2 Σ (s - scores)², in closed form."""
    margin = threshold - beta * residuals
    if gamma == 0:
        return (margin > 0).float()
    return (scores + margin / gamma).clamp(0, 1)


def easiest_first(scores: Tensor, residuals: Tensor) -> Tensor:
    """Returns the indices in order of falling score, then of rising residual, with ties broken at random."""
    order = torch.randperm(len(scores), device=scores.device)
    # Floats that are not negative sort as their bits do, so one key holds both.
    keys = residuals.view(torch.int32) - (scores.abs().view(torch.int32).long() << 32)
    return order[keys[order].argsort(stable=True)]


def split_mask(order: Tensor, count: Tensor, split_ratio: float) -> Tensor:
    """Returns each edge's role in a mask of `count` edges: the share `split_ratio` heads `order`, the rest is random.

    No shape depends on `count`, so it can stay on the device.
    """
    easy_count = (split_ratio * count.double()).long()
    ranks = torch.randperm(len(order), device=order.device)
    is_easy = ranks < easy_count
    is_drawn = (~is_easy).cumsum(0) <= count - easy_count
    roles = torch.where(is_easy, MASKED_AS_EASY, torch.where(is_drawn, MASKED_AT_RANDOM, VISIBLE))
    return torch.empty_like(order).index_copy_(0, order[ranks], roles)


def random_mask(edges: int, count: int, device: torch.device) -> Tensor:
    """Returns each edge's role in a mask of `count` edges that are all drawn at random."""
    return torch.where(torch.randperm(edges, device=device) < count, MASKED_AT_RANDOM, VISIBLE)
