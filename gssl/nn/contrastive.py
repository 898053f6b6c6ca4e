"""Contrastive losses compare two views of a batch of B nodes.

Both views are stacked into one pool of 2B rows, view 1 above view 2. Every row is an anchor, and its counterpart is the
same node in the other view.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.nn.edges import Edges, NegativeSampler, isin_sorted, pair_keys
from gssl.nn.kernels.dense import block_rows, product
from gssl.nn.kernels.info_nce import fused_info_nce
from gssl.nn.losses import normalise_rows


class Similarity(NamedTuple):
    """This stands for the (2B, 2B) matrix S = mean over K blocks of exp(K ⟨z_k, z'_k⟩ / τ), without forming it.

    With one block, S is exp(cos / τ).
    """

    z: Tensor  # (2B, d), rows of length 1
    temperature: float
    blocks: int = 1


class PairLabels(NamedTuple):
    """These say which pairs of a pool are positive. A pair that is not among the candidates is negative."""

    candidates: Tensor  # (2B, 1 + m) rows of the pool, each anchor's counterpart first
    positive: Tensor  # (2B, 1 + m) boolean


def partitioned_similarity(z: Tensor, temperature: float, blocks: int, shuffle: bool) -> Similarity:
    """Returns the similarity of `z` (2B, d) over `blocks` equal blocks of its columns, permuted first if `shuffle`."""
    if shuffle and blocks > 1:
        z = z.index_select(1, torch.randperm(z.shape[1], device=z.device))
    return Similarity(z, temperature, blocks)


def counterparts(pool: Tensor) -> Tensor:
    """Returns the row of each anchor's counterpart, as (2B, 1)."""
    return torch.arange(len(pool), device=pool.device).roll(len(pool) // 2)[:, None]


def info_nce(similarity: Similarity) -> Tensor:
    """Returns the mean over anchors a of -ln[S(a, a⁺) / Σ_{b ≠ a} S(a, b)], where a⁺ is the counterpart."""
    candidates = counterparts(similarity.z)
    return calibrated_info_nce(similarity, PairLabels(candidates, torch.ones_like(candidates, dtype=torch.bool)))


def calibrated_info_nce(similarity: Similarity, labels: PairLabels) -> Tensor:
    """Returns the mean over anchors of -ln[Σ_positives S / (S(a, a⁺) + Σ_{other negatives} S)], CaliGCL's Eq. 13.

    Anchors without a positive are left out, and the loss is 0 if none remains.
    """
    z, temperature, blocks = similarity
    return fused_info_nce(z, blocks, temperature, labels.candidates, labels.positive)


def balanced_softmax_loss(positive: Tensor, negative: Tensor, balanced: bool = True) -> Tensor:
    """Returns the binary cross-entropy of the two classes' logits, each shifted by ln(n₊ / n₋) if `balanced`."""
    shift = math.log(len(positive) / len(negative)) if balanced else 0.0
    return torch.cat([functional.softplus(-positive - shift), functional.softplus(negative + shift)]).mean()


def consistent_pairs(edges: Edges, neighbours: Tensor) -> tuple[Tensor, NegativeSampler] | None:
    """Returns the pairs (2, count) that are both linked and nearest neighbours, and the pairs that are neither.

    `neighbours` (nodes, k) lists each node's nearest neighbours. Returns None if either kind of pair is missing.
    """
    nodes = torch.arange(edges.nodes, device=edges.device)[:, None].expand_as(neighbours)
    near = pair_keys(torch.stack([nodes, neighbours]), edges.nodes).unique()
    linked_and_near = edges.pairs[:, isin_sorted(edges.keys, near)]
    linked_or_near = torch.cat([near, edges.keys]).unique()
    if not linked_and_near.numel() or len(linked_or_near) == math.comb(edges.nodes, 2):
        return None
    return linked_and_near, NegativeSampler(edges.nodes, linked_or_near)


@torch.no_grad()
def shortlist(pool: Tensor, count: int) -> Tensor:
    """Returns each anchor's counterpart and then its `count` nearest other rows by cosine, as (2B, 1 + count)."""
    directions = normalise_rows(pool)
    own = counterparts(pool)
    count = min(count, len(pool) - 2)
    size = block_rows(len(pool), pool)
    nearest = []
    for start in range(0, len(pool), size):
        rows = slice(start, start + size)
        cosines = product(directions[rows], directions.T)
        cosines.scatter_(1, own[rows], -2).diagonal(start).fill_(-2)  # below any cosine, so neither is chosen
        nearest.append(cosines.topk(count, sorted=False).indices)
    return torch.cat([own, torch.cat(nearest)], dim=1)


@torch.no_grad()
def candidate_logits(mlp: nn.Module, f: Tensor, candidates: Tensor) -> Tensor:
    """Returns MLP(f_a ⊙ f_b) for each anchor a and each b in its row of `candidates`, in the shape of `candidates`."""
    size = block_rows(candidates.shape[1] * f.shape[1], f)
    logits = []
    for anchors, listed in zip(f.split(size), candidates.split(size), strict=True):
        products = f.index_select(0, listed.flatten()).unflatten(0, listed.shape).mul_(anchors[:, None])
        logits.append(mlp(products.flatten(0, 1)).view_as(listed))
    return torch.cat(logits)
