"""Decoders map embeddings back to features or to the logits of node pairs.

Features are much wider than embeddings, so the feature decoders leave their last product undone, as a `LowRank`.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.nn.features import dropout
from gssl.nn.kernels import cross_correlation
from gssl.nn.kernels.attention import single_head_attention
from gssl.nn.kernels.dense import PReLU, glorot, glorot_normal, matmul
from gssl.nn.kernels.lazy import LowRank
from gssl.nn.kernels.sparse import Pattern, spmm
from gssl.nn.layers import Dropout, GINLayer, Linear


def _affine(hidden: Tensor, weight: Tensor) -> LowRank:
    """Applies an (outputs, inputs + 1) weight whose last column is the bias."""
    return LowRank(functional.pad(hidden, (0, 1), value=1.0), weight)


class GATDecoder(nn.Module):
    """Maps (nodes, hidden) to (nodes, features) with a one-head GAT layer, which aggregates before it transforms.

    The bias is learned from zero, unless a `fixed_bias` is given. That gives a cosine loss a scale, without which
    weight decay shrinks the model at no cost.
    """

    def __init__(self, inputs: int, outputs: int, dropouts: tuple[float, float], fixed_bias: float = 0) -> None:
        super().__init__()
        self.input_dropout, self.attention_dropout = dropouts
        self.fixed_bias = fixed_bias
        self.weight_and_bias = glorot_normal((outputs, inputs + 1), fans=inputs + outputs)
        nn.init.zeros_(self.weight_and_bias[:, -1])
        self.attention_vectors = glorot_normal((2, outputs), fans=2 * outputs)

    @property
    def weight(self) -> Tensor:
        """Returns the (outputs, inputs + 1) weight in use, whose last column is the bias."""
        if self.fixed_bias:
            return functional.pad(self.weight_and_bias[:, :-1], (0, 1), value=self.fixed_bias)
        return self.weight_and_bias

    def forward(self, h: Tensor, edges: Pattern) -> LowRank:
        h = dropout(h, self.input_dropout, self.training)
        to_scores = matmul(self.attention_vectors, self.weight_and_bias)[:, :-1].T  # (hidden, 2)
        scores = matmul(h, to_scores).T.contiguous()
        attention = single_head_attention(edges, scores, self.attention_dropout, self.training)
        self.last_attention = attention.detach()  # for the walkthrough
        return _affine(spmm(edges, attention, h), self.weight)


class GINDecoder(nn.Module):
    """Maps (nodes, hidden) to (nodes, features) with one GIN layer."""

    def __init__(self, inputs: int, outputs: int, dropout_rate: float) -> None:
        super().__init__()
        self.layer = GINLayer(inputs, inputs, dropout_rate)
        self.weight_and_bias = glorot(outputs, inputs + 1)

    def forward(self, h: Tensor, edges: Pattern) -> LowRank:
        return _affine(self.layer(h, edges), self.weight_and_bias)


class MLPDecoder(nn.Module):
    """Maps (nodes, hidden) to (nodes, features) through linear, PReLU, dropout and linear, without biases."""

    def __init__(self, inputs: int, outputs: int, dropout_rate: float) -> None:
        super().__init__()
        self.first = glorot(inputs, inputs)
        self.activation = PReLU()
        self.dropout = Dropout(dropout_rate)
        self.last = glorot(outputs, inputs)

    def forward(self, h: Tensor) -> LowRank:
        return LowRank(self.dropout(self.activation(matmul(h, self.first))), self.last)


def inner_product(z: Tensor, pairs: Tensor) -> Tensor:
    """Returns z_i · z_j for each of the (2, count) pairs."""
    return torch.linalg.vecdot(z.index_select(0, pairs[0]), z.index_select(0, pairs[1]))


class CrossCorrelationDecoder(nn.Module):
    """Scores a node pair by an MLP on the products of every layer of one node with every layer of the other.

    This is S2GAE's decoder. Its methods take `h` as (nodes, layers, width) and pairs as (2, count).
    """

    def __init__(self, layers: int, width: int, hidden: int, dropout_rate: float) -> None:
        super().__init__()
        self.first = Linear(layers**2 * width, hidden)
        self.dropout = Dropout(dropout_rate)
        self.last = Linear(hidden, 1)

    def forward(self, products: Tensor) -> Tensor:
        """Maps (pairs, layers² x width) products to (pairs,) logits."""
        return self.last(self.dropout(self.first(products).relu_()))[:, 0]

    def loss(self, h: Tensor, positives: Tensor, negatives: Tensor, weights: Tensor) -> Tensor:
        """Returns the binary cross-entropy of equally many edges and non-edges, both summed with the `weights`."""
        pairs = torch.cat([positives, negatives], dim=1)
        signs = torch.cat([torch.ones_like(weights), -torch.ones_like(weights)])
        return cross_correlation.cross_entropy(self, h, pairs, signs, weights.repeat(2))

    def score(self, h: Tensor, pairs: Tensor) -> Tensor:
        """Returns each pair's mean logit over (u, v) and (v, u), without dropout or a gradient."""
        return cross_correlation.symmetric_logits(self.first, self.last, h, pairs)
