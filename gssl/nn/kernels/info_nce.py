"""InfoNCE and its gradient are computed together, a few anchors at a time, so the similarity matrix is never whole."""

import torch
from torch import Tensor

from gssl.nn.kernels.dense import block_rows, product, with_gradients


def fused_info_nce(z: Tensor, blocks: int, temperature: float, candidates: Tensor, positive: Tensor) -> Tensor:
    """Returns `gssl.nn.contrastive.calibrated_info_nce` for the fields of its `Similarity` and `PairLabels`."""
    scale = blocks / temperature
    has_positive = positive.any(dim=1)
    anchor_weights = has_positive / has_positive.sum().clamp(min=1)
    in_numerator = positive.to(z.dtype)
    in_denominator = 1 - in_numerator
    in_denominator[:, 0] = 1  # the counterpart, whatever its label

    z_blocks = [block.contiguous() for block in z.detach().chunk(blocks, dim=1)]
    # A row of z has one gradient as an anchor, and one as the other end of the other anchors' pairs.
    anchor_gradients = [torch.empty_like(block) for block in z_blocks]
    other_gradients = [z.new_zeros(block.T.shape) for block in z_blocks]
    loss = z.new_zeros(())
    size = block_rows(len(z), z)
    for start in range(0, len(z), size):
        rows = slice(start, start + size)
        terms = [product(scale * block[rows], block.T).exp_() for block in z_blocks]  # K of (anchors, 2B)
        candidate_terms = [term.gather(1, candidates[rows]) for term in terms]  # K of (anchors, 1 + m)
        for term, listed in zip(terms, candidate_terms, strict=True):
            term.scatter_(1, candidates[rows], listed * in_denominator[rows])
            term.diagonal(start).zero_()
        denominator = torch.stack([term.sum(dim=1) for term in terms]).sum(dim=0).clamp(min=1e-30)
        numerator = (torch.stack(candidate_terms).sum(dim=0) * in_numerator[rows]).sum(dim=1)
        numerator += ~has_positive[rows]  # keeps the logarithm finite for anchors that are left out
        loss += ((denominator.log() - numerator.log()) * anchor_weights[rows]).sum()

        weight = (scale * anchor_weights[rows])[:, None]
        for k, block in enumerate(z_blocks):
            by_exponent = terms[k].div_(denominator[:, None])  # the derivative of each anchor's loss
            by_exponent.scatter_add_(1, candidates[rows], -candidate_terms[k] * in_numerator[rows] / numerator[:, None])
            anchor_gradients[k][rows] = weight * product(by_exponent, block)
            other_gradients[k] += product((weight * block[rows]).T.contiguous(), by_exponent)
    return with_gradients(loss, [z], [torch.cat(anchor_gradients, dim=1) + torch.cat(other_gradients).T])
