"""These are PolyGCL, GCN-MLP and residual GraphSAGE on stock PyG layers, with dense features and fused Adam.

Each starts from the weights of `fast`. If `sparse`, PyG gets sparse matrices, and otherwise edge lists.
"""

import math
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import SAGEConv, SimpleConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

from benchmarks.plain_parts import both_ways, dense_features, gcn_like, linear_like, linear_of
from gssl.methods.gcn_mlp import GCNMLP
from gssl.methods.polygcl import PolyGCL
from gssl.methods.sage import SAGE


class _Plain(nn.Module):
    lowest = math.inf

    def descend(self, loss: Tensor, optimiser: torch.optim.Optimizer) -> Tensor:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss

    def keep_if_lowest(self, loss: Tensor) -> None:
        if loss.item() < self.lowest:
            self.lowest, self.checkpoint = loss.item(), deepcopy(self.state_dict())


def _adjacency(edges: Tensor, weights: Tensor, nodes: int, sparse: bool) -> tuple[Tensor, ...]:
    return (to_torch_csr_tensor(edges.flip(0), weights, nodes),) if sparse else (edges, weights)


class PlainPolyGCL(_Plain):
    def __init__(self, fast: PolyGCL, sparse: bool) -> None:
        super().__init__()
        self.settings = settings = fast.settings
        self.x = dense_features(fast.x, fast.device)
        edges = both_ways(fast.tensor(fast.given.graph.undirected_edges))
        edges, weights = gcn_norm(edges, num_nodes=len(self.x), add_self_loops=False)
        self.laplacian = _adjacency(edges, -weights, len(self.x), sparse)
        self.propagate = SimpleConv()
        self.filters, self.discriminator = deepcopy(fast.filters), deepcopy(fast.discriminator)
        self.norm, self.linear = deepcopy(fast.encoder.norm), linear_like(fast.encoder.linear)
        count = settings.order + 1
        angles = [(count - j - 0.5) * math.pi / count for j in range(count)]
        self.interpolation = fast.tensor([[2 / count * math.cos(k * angle) for angle in angles] for k in range(count)])
        layers = {"params": [*self.linear.parameters(), *self.discriminator.parameters()]}
        filters = {"params": self.filters.parameters(), "weight_decay": settings.filter_weight_decay}
        groups: list[dict[str, Any]] = [layers, filters | {"lr": settings.filter_learning_rate}]
        self.optimiser = torch.optim.Adam(
            groups, settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )

    def encode(self, x: Tensor, high: bool) -> Tensor:
        steps = self.filters.rises.relu() if high else -self.filters.falls.relu()
        w = self.interpolation @ torch.cat([steps.new_full((1,), 0 if high else 2), steps]).cumsum(0)
        previous = functional.dropout(x, self.settings.dropout, self.training)
        current = self.propagate(previous, *self.laplacian)
        h = w[0] / 2 * previous + w[1] * current
        for coefficient in w[2:]:
            previous, current = current, 2 * self.propagate(current, *self.laplacian) - previous
            h = h + coefficient * current
        h = self.linear(self.norm(functional.dropout(h, self.settings.filter_dropout, self.training)))
        return functional.leaky_relu(h, 0.25 if self.settings.activation == "prelu" else 0)

    def embed(self) -> Tensor:
        return self.filters.alpha * self.encode(self.x, True) + self.filters.beta * self.encode(self.x, False)

    def step(self, epoch: int) -> Tensor:
        shuffled = self.x[torch.randperm(len(self.x), device=self.x.device)]
        views = [self.encode(x, high) for x in (self.x, shuffled) for high in (True, False)]
        summary = (self.filters.alpha * views[0] + self.filters.beta * views[1]).mean(dim=0).relu()
        logits = torch.cat(views) @ (self.discriminator.weight[0] @ summary) + self.discriminator.bias
        is_real = torch.arange(len(logits), device=logits.device) < 2 * len(self.x)
        loss = functional.binary_cross_entropy_with_logits(logits, is_real.float())
        self.keep_if_lowest(loss)
        return self.descend(loss, self.optimiser)


class PlainGCNMLP(_Plain):
    """Takes the edges as they were given, which is the direction `to-sources`."""

    def __init__(self, fast: GCNMLP, sparse: bool) -> None:
        super().__init__()
        self.settings = settings = fast.settings
        self.x = dense_features(fast.x, fast.device)
        edges, weights = gcn_norm(fast.tensor(fast.given.graph.edges).unique(dim=1), num_nodes=len(self.x))
        self.adjacency = _adjacency(edges, weights, len(self.x), sparse)
        self.layers = nn.ModuleList(map(gcn_like, fast.gcn.layers))
        self.skip_weight = deepcopy(fast.gcn.skip_weight) if settings.layers > 1 else None
        self.mlp = nn.Sequential(linear_like(fast.mlp[0]), deepcopy(fast.mlp[1]), nn.ReLU())
        self.optimiser = torch.optim.Adam(
            self.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )

    def gcn(self) -> Tensor:
        h = self.layers[0](self.x, *self.adjacency).relu()
        skip = 0 if self.skip_weight is None else self.x @ self.skip_weight
        for layer in self.layers[1:]:
            h = (layer(h, *self.adjacency) + skip).relu()
        return h

    def embed(self) -> Tensor:
        return self.settings.graph_share * self.gcn() + (1 - self.settings.graph_share) * self.mlp(self.x)

    def step(self, epoch: int) -> Tensor:
        errors = 1 - functional.cosine_similarity(self.gcn(), self.mlp(self.x))
        loss = self.descend(errors.sum() if self.settings.reduction == "sum" else errors.mean(), self.optimiser)
        self.keep_if_lowest(loss)
        return loss


class PlainSAGE(_Plain):
    def __init__(self, fast: SAGE, sparse: bool) -> None:
        super().__init__()
        settings, width = fast.settings, fast.settings.width
        self.train_set, self.validation_set = fast.train_set, fast.validation_set
        self.x = dense_features(fast.x, fast.device)
        edges = both_ways(fast.tensor(fast.given.graph.undirected_edges))
        self.edges = to_torch_csr_tensor(edges, size=len(self.x)) if sparse else edges
        self.dropout = nn.Dropout(settings.dropout)
        self.input_layer, self.output_layer = linear_like(fast.input_layer[0]), linear_like(fast.output_layer)
        self.output_norm = nn.LayerNorm(width)
        self.norms, self.convs, self.linears = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for block in fast.blocks:
            mlp: Any = block.mlp
            first, second = mlp[0], mlp[3]
            conv = SAGEConv(width, width)
            conv.lin_r.weight = linear_of(first.weight[:width], first.bias).weight
            conv.lin_l = linear_of(first.weight[width:], first.bias)
            self.norms.append(nn.LayerNorm(width))
            self.convs.append(conv)
            self.linears.append(linear_like(second))
        self.optimiser = torch.optim.Adam(
            self.to(fast.device).parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )

    def embed(self) -> Tensor:
        h = functional.gelu(self.dropout(self.input_layer(self.x)))
        for norm, conv, linear in zip(self.norms, self.convs, self.linears, strict=True):
            h = h + self.dropout(linear(functional.gelu(self.dropout(conv(norm(h), self.edges)))))
        return self.output_norm(h)

    def step(self, epoch: int) -> Tensor:
        logits, labels = self.output_layer(self.embed())[self.train_set.nodes], self.train_set.labels
        if logits.shape[1] == 1:
            loss = functional.binary_cross_entropy_with_logits(logits[:, 0], labels.float())
        else:
            loss = functional.cross_entropy(logits, labels)
        self.descend(loss, self.optimiser)
        with torch.no_grad():
            self.keep_if_lowest(-self.validation_set.accuracy(self.output_layer(self.eval().embed())))
        self.train()
        return loss
