"""These kernels do graph attention without a tensor of size edges x hidden.

`scores` is (nodes, 2 x heads): a node's term of the attention logit as a sender in each head, then as a receiver.
"""

import torch
from torch import Tensor
from torch.nn import functional

from gssl.nn.features import dropout
from gssl.nn.kernels.dense import matmul
from gssl.nn.kernels.sparse import Pattern, row_softmax, spmm

_SPARSE_COST = 10  # one multiplication in a sparse product takes about as long as this many in a dense one


def single_head_attention(edges: Pattern, scores: Tensor, dropout_rate: float, training: bool) -> Tensor:
    """Returns each entry's attention weight, from the nodes' (2, nodes) scores as senders and as receivers.

    Edge weights multiply the terms of the softmax, so an edge of weight 2 counts as two parallel edges do.
    """
    logits = scores[0].index_select(0, edges.columns) + scores[1].index_select(0, edges.rows)
    logits = functional.leaky_relu(logits, 0.2)
    if edges.edge_weights is not None:
        logits = logits + edges.edge_weights.log()
    return dropout(row_softmax(edges, logits), dropout_rate, training)


def multi_head_attention(edges: Pattern, scores: Tensor, dropout_rate: float, training: bool) -> tuple[Tensor, Tensor]:
    """Returns the attention weights at the entries of `edges.per_head`, and their detached mean over the heads."""
    heads = scores.shape[1] // 2
    copies, original = edges.per_head(heads)
    scores = scores.view(-1, 2, heads).transpose(0, 1).reshape(2, -1)
    weights = single_head_attention(copies, scores, dropout_rate, training)
    return weights, weights.new_zeros(len(edges.rows)).index_add_(0, original, weights.detach()) / heads


def aggregate(edges: Pattern, weights: Tensor, messages: Tensor, heads: int) -> Tensor:
    """Sums each head's columns of the (nodes, hidden) messages with that head's weights, in one sparse product."""
    copies, _ = edges.per_head(heads)
    return spmm(copies, weights, messages.view(copies.shape[1], -1)).view_as(messages)


def attend_head_by_head(edges: Pattern, scores: Tensor, messages: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the aggregated messages and the mean attention, without dropout.

    It makes no copy of the edges for each head, so it can embed a graph of any size.
    """
    heads = scores.shape[1] // 2
    output = torch.empty_like(messages)
    total = messages.new_zeros(len(edges.rows))
    for head, block in enumerate(messages.chunk(heads, dim=1)):
        weights = single_head_attention(edges, scores[:, head::heads].T.contiguous(), 0, training=False)
        output.narrow(1, head * block.shape[1], block.shape[1]).copy_(spmm(edges, weights, block))
        total += weights.detach()
    return output, total / heads


def aggregating_first_pays(x: Tensor, edges: Pattern, rows: Tensor, heads: int, outputs: int) -> bool:
    """Tells whether `aggregate_first` is faster: it skips the other rows, but each head sums whole inputs."""
    if not x.is_cpu:  # selecting rows of a pattern would make the host wait for a GPU
        return False
    entries = len(edges.rows) * len(rows) / len(x)
    return _SPARSE_COST * entries * (heads - 1) < (len(x) - len(rows)) * outputs


def aggregate_first(
    edges: Pattern, weights: Tensor, x: Tensor, rows: Tensor, heads: int, weight: Tensor, bias: Tensor
) -> Tensor:
    """Returns the given rows of `aggregate(edges, weights, x @ weight, heads) + bias`, transforming only those."""
    head = torch.arange(heads, device=x.device)[:, None]
    copies, _ = edges.per_head(heads)
    selected, positions = copies.select_rows((rows * heads + head).flatten())
    senders = Pattern(selected.rows, selected.columns // heads, (selected.shape[0], len(x)), selected.canonical)
    sums = spmm(senders, weights.index_select(0, positions), x)
    per_head = zip(sums.chunk(heads), weight.chunk(heads, dim=1), bias.chunk(heads), strict=True)
    return torch.cat([matmul(*operands) for operands in per_head], dim=1)
