"""These functions draw the masks of masked autoencoders, over nodes and over edges."""

import torch
from torch import Tensor

from gssl.nn.edges import Edges, random_indices
from gssl.nn.features import Features, substitute


def split_nodes(nodes: int, mask_rate: float, device: torch.device, bernoulli: bool = False) -> tuple[Tensor, Tensor]:
    """Returns the indices of the masked nodes and of the visible ones, each in random order and neither empty.

    The share `mask_rate` is masked or, if `bernoulli`, each node with that probability.
    """
    count = int((torch.rand(nodes, device="cpu") < mask_rate).sum()) if bernoulli else int(mask_rate * nodes)
    count = min(max(count, 1), nodes - 1)
    order = torch.randperm(nodes, device=device)
    return order[:count], order[count:]


def mask_features(x: Features, masked: Tensor, token: Tensor, replace_rate: float = 0) -> Features:
    """Gives the masked nodes the (1, features) token, or the share `replace_rate` of them a random node's features.

    Both counts are rounded down, and a node that is left over keeps its own features.
    """
    nodes = x.shape[0]
    token_count = int((1 - replace_rate) * len(masked))
    replaced = masked[len(masked) - int(replace_rate * len(masked)) :]
    source = torch.arange(nodes, device=masked.device)
    source.index_fill_(0, masked[:token_count], nodes)
    source[replaced] = torch.randperm(nodes, device=masked.device)[: len(replaced)]
    return substitute(x, source, token)


def remask(h_visible: Tensor, visible: Tensor, nodes: int) -> Tensor:
    """Returns a (nodes, hidden) matrix that has `h_visible` in the rows `visible` and zeros in the masked ones."""
    return h_visible.new_zeros(nodes, h_visible.shape[1]).index_copy_(0, visible, h_visible)


def mask_edges(edges: Edges, rate: float) -> Tensor:
    """Masks each direction of each edge with probability `rate`. Returns a flag for each entry of the pattern."""
    return (torch.rand_like(edges.weights) < rate) & ~edges.loops


def mask_paths(edges: Edges, rate: float, length: int) -> Tensor:
    """Masks the edges of random walks from the share `rate` of the nodes. Returns flags as `mask_edges` does."""
    masked = torch.zeros_like(edges.loops)
    entry_keys = edges.pattern.rows * edges.nodes + edges.pattern.columns
    sources = random_indices(edges.nodes, max(round(rate * edges.nodes), 1), edges.device)
    for _ in range(length):
        targets = edges.walk(sources)
        masked[torch.searchsorted(entry_keys, targets * edges.nodes + sources)] = True
        sources = targets
    return masked & ~edges.loops


def sample_masked_edges(pairs: Tensor, masked: Tensor, most_masked: int, limit: int) -> tuple[Tensor, Tensor]:
    """Draws up to `limit` of the (2, edges) pairs that `masked` flags, each in a random orientation.

    Returns them with weights that sum to 1. Counting the flags would make the host wait for a GPU, so there the
    sample is padded with pairs of weight 0 as if `most_masked` were flagged.
    """
    device = pairs.device
    order = torch.randperm(len(masked), device=device)
    running_count = masked[order].cumsum(0)
    count = running_count[-1]
    size = min(int(count) if count.is_cpu else most_masked, limit)
    ranks = torch.arange(1, size + 1, device=device)
    sample = pairs[:, order[torch.searchsorted(running_count, ranks.minimum(count))]]
    oriented = torch.where(torch.rand(size, device=device) < 0.5, sample, sample.flip(0))
    is_real = ranks <= count
    return oriented, is_real / is_real.sum()
