"""These layers take dense or sparse features, and `edges` as a `Pattern` that includes the self-loops."""

import torch
from torch import Tensor, nn

from gssl.nn.features import Features, affine, dropout, linear
from gssl.nn.kernels import attention as kernels
from gssl.nn.kernels.dense import PReLU, glorot, glorot_normal, init_like_linear, matmul
from gssl.nn.kernels.sparse import Pattern, spmm


class Linear(nn.Module):
    """Computes X W + b. The (inputs, outputs) weight starts Glorot-uniform and the bias at zero."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = glorot(inputs, outputs)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Features) -> Tensor:
        return affine(x, self.weight, self.bias)


class TorchLinear(Linear):
    """Starts as `nn.Linear` does, with the weight and the bias uniform within ±1/√inputs."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        init_like_linear(self.weight)
        nn.init.uniform_(self.bias, -(inputs**-0.5), inputs**-0.5)


class Dropout(nn.Module):
    """Works as `nn.Dropout` does, and on sparse features too."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Features) -> Features:
        return dropout(x, self.rate, self.training)


class GCNLayer(nn.Module):
    """Computes Â X W + b, where `weights` holds Â's values (see `kernels.sparse.normalised`).

    Before a batch norm, pass `bias=False`: its gradient there is rounding noise, which Adam would turn into steps.
    """

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = glorot(inputs, outputs)
        self.bias: Tensor = nn.Parameter(torch.zeros(outputs)) if bias else nn.Buffer(torch.zeros(outputs))

    def forward(self, x: Features, edges: Pattern, weights: Tensor) -> Tensor:
        if isinstance(x, Tensor) and x.shape[1] < len(self.bias):  # aggregate on the narrower side
            return matmul(spmm(edges, weights, x), self.weight, self.bias)
        return spmm(edges, weights, linear(x, self.weight)) + self.bias


class ResidualGCNLayer(nn.Module):
    """Adds a linear map of the input to a GCN layer's output."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layer = GCNLayer(inputs, outputs)
        self.residual = Linear(inputs, outputs)

    def forward(self, x: Features, edges: Pattern, weights: Tensor) -> Tensor:
        return self.layer(x, edges, weights) + self.residual(x)


class SAGELayer(nn.Module):
    """Computes GraphSAGE's layer: the neighbours' mean and the node itself, each through its own weights.

    `weights` holds the values of a row-normalised adjacency with zeros on its self-loops.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.neighbours = GCNLayer(inputs, outputs)
        self.root_weight = glorot(inputs, outputs)

    def forward(self, x: Features, edges: Pattern, weights: Tensor) -> Tensor:
        return self.neighbours(x, edges, weights) + linear(x, self.root_weight)


class GINLayer(nn.Module):
    """Passes a node plus its neighbourhood's sum through linear, batch norm and PReLU. The caller adds a linear map."""

    def __init__(self, inputs: int, outputs: int, dropout_rate: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout_rate)
        self.mlp = nn.Sequential(Linear(inputs, outputs), nn.BatchNorm1d(outputs), PReLU())

    def forward(self, x: Tensor, edges: Pattern) -> Tensor:
        return self.mlp(spmm(edges, edges.weighted(1 + edges.is_loop.float()), self.dropout(x)))


class GATLayer(nn.Module):
    """Computes multi-head graph attention with concatenated heads, and an optional residual of the dropped input."""

    def __init__(
        self, inputs: int, outputs: int, heads: int, residual: bool, input_dropout: float, attention_dropout: float
    ) -> None:
        super().__init__()
        self.heads = heads
        self.residual = residual
        self.input_dropout = input_dropout
        self.attention_dropout = attention_dropout
        self.weight = glorot_normal((inputs, outputs), fans=inputs + outputs)
        needs_projection = residual and inputs != outputs
        self.residual_weight = glorot_normal((inputs, outputs), fans=inputs + outputs) if needs_projection else None
        # These are PyG's `att_src` and `att_dst`, stacked.
        self.attention_vectors = glorot_normal((2, heads, outputs // heads), fans=(heads + 1) * outputs // heads)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Features, edges: Pattern, rows: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Returns the (nodes, outputs) output or only its `rows`, and each entry's mean attention over the heads."""
        x = dropout(x, self.input_dropout, self.training)
        # With this (outputs, 2 x heads) matrix, one thin product gives both scores of every head.
        to_scores = torch.cat([torch.block_diag(*vectors[:, None]) for vectors in self.attention_vectors]).T

        if (
            rows is not None
            and isinstance(x, Tensor)
            and kernels.aggregating_first_pays(x, edges, rows, self.heads, len(self.bias))
        ):
            scores = matmul(x, matmul(self.weight, to_scores))
            weights, attention = kernels.multi_head_attention(edges, scores, self.attention_dropout, self.training)
            output = kernels.aggregate_first(edges, weights, x, rows, self.heads, self.weight, self.bias)
            return self._add_residual(output, x.index_select(0, rows)), attention

        messages = linear(x, self.weight)  # (nodes, outputs)
        scores = matmul(messages, to_scores)  # (nodes, 2 x heads)
        if self.training:
            weights, attention = kernels.multi_head_attention(edges, scores, self.attention_dropout, training=True)
            output = kernels.aggregate(edges, weights, messages, self.heads) + self.bias
        else:
            output, attention = kernels.attend_head_by_head(edges, scores, messages)
            output += self.bias
        output = self._add_residual(output, x)
        return (output if rows is None else output.index_select(0, rows)), attention

    def _add_residual(self, output: Tensor, x: Features) -> Tensor:
        if not self.residual:
            return output
        if self.residual_weight is not None:
            return output + linear(x, self.residual_weight)
        if isinstance(x, Tensor):
            return output + x
        return output + linear(x, torch.eye(x.shape[1], device=output.device))
