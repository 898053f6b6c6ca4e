"""Graph layers on the sparse kernels. `edges` includes self-loops unless a layer says otherwise."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.nn.features import Features, affine, dropout, linear
from gssl.nn.kernels.dense import PReLU, glorot, matmul
from gssl.nn.kernels.sparse import Pattern, row_softmax, spmm

_SPARSE_COST = 10  # of a multiplication in a sparse product, in dense ones


def _normal(shape: tuple[int, ...], fans: int) -> nn.Parameter:
    """Glorot-normal with gain √2, as DGL starts its GAT layers."""
    return nn.Parameter(torch.randn(shape) * (2 / math.sqrt(fans)))


def _attention(edges: Pattern, ends: Tensor, rate: float, training: bool) -> Tensor:
    """Each entry's weight, from every node's score as a sender (`ends[0]`) and as a receiver (`ends[1]`)."""
    scores = ends[0].index_select(0, edges.columns) + ends[1].index_select(0, edges.rows)
    return dropout(row_softmax(edges, functional.leaky_relu(scores, 0.2)), rate, training)


class Linear(nn.Module):
    """On dense or sparse features, with Glorot weights and a zero bias."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight, self.bias = glorot(inputs, outputs), nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Features) -> Tensor:
        return affine(x, self.weight, self.bias)


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Features) -> Features:
        return dropout(x, self.rate, self.training)


class GCNLayer(nn.Module):
    """Â X W + b, where `weights` holds Â's values (see `sparse.normalised`).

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


class SAGELayer(nn.Module):
    """GraphSAGE: the mean of the neighbours and the node itself, each with its own weights.

    `weights` holds the values of a row-normalised adjacency with zeros on its self-loops.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.neighbours, self.own = GCNLayer(inputs, outputs), glorot(inputs, outputs)

    def forward(self, x: Features, edges: Pattern, weights: Tensor) -> Tensor:
        return self.neighbours(x, edges, weights) + linear(x, self.own)


class GINLayer(nn.Module):
    """A node plus its neighbourhood's sum, through linear, batch norm and PReLU. The caller adds a linear map."""

    def __init__(self, inputs: int, outputs: int, rate: float) -> None:
        super().__init__()
        self.dropout, self.mlp = Dropout(rate), nn.Sequential(Linear(inputs, outputs), nn.BatchNorm1d(outputs), PReLU())

    def forward(self, x: Tensor, edges: Pattern) -> Tensor:
        return self.mlp(spmm(edges, 1 + (edges.rows == edges.columns).float(), self.dropout(x)))


class GATLayer(nn.Module):
    """Multi-head attention with the heads concatenated, and an optional residual of the same dropped input."""

    def __init__(
        self, inputs: int, outputs: int, heads: int, residual: bool, input_dropout: float, attention_dropout: float
    ) -> None:
        super().__init__()
        self.heads, self.input_dropout, self.attention_dropout = heads, input_dropout, attention_dropout
        self.residual = residual
        self.weight = _normal((inputs, outputs), inputs + outputs)
        self.residual_weight = _normal((inputs, outputs), inputs + outputs) if residual and inputs != outputs else None
        self.ends = _normal((2, heads, outputs // heads), (heads + 1) * outputs // heads)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Features, edges: Pattern, rows: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The output, or its `rows`, and each edge's attention averaged over the heads (without a gradient)."""
        x = dropout(x, self.input_dropout, self.training)
        # One thin product gives both scores of every head: (nodes, outputs) x (outputs, 2 * heads).
        readers = torch.cat([torch.block_diag(*end[:, None]) for end in self.ends]).T
        if rows is not None and isinstance(x, Tensor) and self.gathering_first_pays(x, edges, rows):
            weights, attention = self.attend(matmul(x, matmul(self.weight, readers)), edges)
            return self.with_residual(self.gather_first(x, weights, edges, rows), x.index_select(0, rows)), attention
        messages = linear(x, self.weight)  # (nodes, outputs)
        if self.training:
            weights, attention = self.attend(matmul(messages, readers), edges)
            copies, _ = edges.per_head(self.heads)
            output = spmm(copies, weights, messages.view(copies.shape[1], -1)).view_as(messages) + self.bias
        else:
            output, attention = self.head_by_head(messages, matmul(messages, readers), edges)
        output = self.with_residual(output, x)
        return output if rows is None else output.index_select(0, rows), attention

    def with_residual(self, output: Tensor, x: Features) -> Tensor:
        if self.residual_weight is not None:
            return output + linear(x, self.residual_weight)
        if self.residual:
            return output + (x if isinstance(x, Tensor) else linear(x, torch.eye(x.shape[1], device=output.device)))
        return output

    def attend(self, ends: Tensor, edges: Pattern) -> tuple[Tensor, Tensor]:
        """The weights of `edges.per_head`, and their means."""
        copies, original = edges.per_head(self.heads)
        ends = ends.view(-1, 2, self.heads).transpose(0, 1).reshape(2, -1)
        weights = _attention(copies, ends, self.attention_dropout, self.training)
        return weights, weights.new_zeros(len(edges.rows)).index_add_(0, original, weights.detach()) / self.heads

    def gathering_first_pays(self, x: Tensor, edges: Pattern, rows: Tensor) -> bool:
        """It spares the other nodes' dense products, but each head sums whole inputs. A GPU would report sizes."""
        entries = len(edges.rows) * len(rows) / len(x)
        return x.is_cpu and _SPARSE_COST * entries * (self.heads - 1) < (len(x) - len(rows)) * len(self.bias)

    def gather_first(self, x: Tensor, weights: Tensor, edges: Pattern, rows: Tensor) -> Tensor:
        heads = torch.arange(self.heads, device=x.device)[:, None]
        wanted, places = edges.per_head(self.heads)[0].select_rows((rows * self.heads + heads).flatten())
        senders = Pattern(wanted.rows, wanted.columns // self.heads, (wanted.shape[0], len(x)), wanted.canonical)
        sums = spmm(senders, weights.index_select(0, places), x).chunk(self.heads)
        parts = zip(sums, self.weight.chunk(self.heads, dim=1), self.bias.chunk(self.heads), strict=True)
        return torch.cat([matmul(*part) for part in parts], dim=1)

    def head_by_head(self, messages: Tensor, ends: Tensor, edges: Pattern) -> tuple[Tensor, Tensor]:
        """In blocks of columns, for embedding a graph of any size: no copy of the edges for each head."""
        output, attention = torch.empty_like(messages), messages.new_zeros(len(edges.rows))
        for head, part in enumerate(messages.chunk(self.heads, dim=1)):
            weights = _attention(edges, ends[:, head :: self.heads].T.contiguous(), 0, False)
            output.narrow(1, head * part.shape[1], part.shape[1]).copy_(spmm(edges, weights, part))
            attention += weights.detach()
        return output.add_(self.bias), attention / self.heads


class GATDecoder(nn.Module):
    """A one-head GAT layer to a much wider output, left in two factors: its output is `forward(...) @ weight.T`.

    Aggregating first keeps the sparse product narrow, and a loss may never need the wide matrix at all.
    The bias is the last column of `weight`. It is learned from zero, unless a `fixed_bias` is given. That gives a
    cosine loss a scale, without which weight decay shrinks the model at no cost.
    """

    def __init__(self, inputs: int, outputs: int, dropouts: tuple[float, float], fixed_bias: float = 0) -> None:
        super().__init__()
        self.input_dropout, self.attention_dropout = dropouts
        self.fixed_bias = fixed_bias
        self.learned = _normal((outputs, inputs + 1), inputs + outputs)
        nn.init.zeros_(self.learned[:, -1])
        self.ends = _normal((2, outputs), 2 * outputs)

    @property
    def weight(self) -> Tensor:
        return functional.pad(self.learned[:, :-1], (0, 1), value=self.fixed_bias) if self.fixed_bias else self.learned

    def forward(self, x: Tensor, edges: Pattern) -> Tensor:
        x = dropout(x, self.input_dropout, self.training)
        ends = matmul(x, matmul(self.ends, self.learned)[:, :-1].T).T.contiguous()
        gathered = spmm(edges, _attention(edges, ends, self.attention_dropout, self.training), x)
        return functional.pad(gathered, (0, 1), value=1.0)


class GINDecoder(nn.Module):
    """A GIN layer in the two factors of `GATDecoder`."""

    def __init__(self, inputs: int, outputs: int, rate: float) -> None:
        super().__init__()
        self.layer, self.weight = GINLayer(inputs, inputs, rate), glorot(outputs, inputs + 1)

    def forward(self, x: Tensor, edges: Pattern) -> Tensor:
        return functional.pad(self.layer(x, edges), (0, 1), value=1.0)
