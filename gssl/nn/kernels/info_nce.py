"""A contrastive loss over all pairs of a batch, worked out in blocks of rows that fit the processor's cache."""

import torch
from torch import Tensor

from gssl.nn.kernels.dense import block_rows, product, with_gradients


def partitioned_contrast(z: Tensor, blocks: int, temperature: float, candidates: Tensor, accepted: Tensor) -> Tensor:
    """CaliGCL's Eq. 13, with S the mean over blocks of exp(K a_k / τ).

    Row a of `candidates` starts with a's counterpart; `accepted` marks its positives among them. With one block and
    counterparts alone, all accepted, this is InfoNCE.
    """
    scale, counted = blocks / temperature, accepted.any(dim=1)
    shares, chosen = counted / counted.sum().clamp(min=1), accepted.to(z.dtype)
    in_below = 1 - chosen
    in_below[:, 0] = 1
    parts = [part.contiguous() for part in z.detach().chunk(blocks, dim=1)]
    as_anchor, as_other = [torch.empty_like(part) for part in parts], [z.new_zeros(part.T.shape) for part in parts]
    loss = z.new_zeros(())
    size = block_rows(len(z), z)
    for start in range(0, len(z), size):
        rows = slice(start, start + size)
        kernels = [product(scale * part[rows], part.T).exp_() for part in parts]
        listed = [kernel.gather(1, candidates[rows]) for kernel in kernels]
        for kernel, own in zip(kernels, listed, strict=True):
            kernel.scatter_(1, candidates[rows], own * in_below[rows]).diagonal(start).zero_()
        below = torch.stack([kernel.sum(dim=1) for kernel in kernels]).sum(dim=0).clamp(min=1e-30)
        above = (torch.stack(listed).sum(dim=0) * chosen[rows]).sum(dim=1) + ~counted[rows]
        loss += ((below.log() - above.log()) * shares[rows]).sum()
        weight = (scale * shares[rows])[:, None]
        for kernel, own, part, anchor, other in zip(kernels, listed, parts, as_anchor, as_other, strict=True):
            kernel.div_(below[:, None]).scatter_add_(1, candidates[rows], -own * chosen[rows] / above[:, None])
            anchor[rows] = weight * product(kernel, part)
            other += product((weight * part[rows]).T.contiguous(), kernel)
    return with_gradients(loss, [z], [torch.cat(as_anchor, dim=1) + torch.cat(as_other).T])
