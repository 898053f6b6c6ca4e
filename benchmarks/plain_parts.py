"""The plain PyG models share these parts. Each starts from a fast model's weights, so tests can compare the two."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

from gssl.nn import features
from gssl.nn.kernels.sparse import Pattern


def dense_features(x: features.Features, device: torch.device) -> Tensor:
    return features.linear(x, torch.eye(x.shape[1], device=device))


def _copy(weight: Tensor) -> nn.Parameter:
    return nn.Parameter(weight.detach().clone(memory_format=torch.contiguous_format))


def linear_of(weight: Tensor, bias: Tensor) -> nn.Linear:
    """Returns an `nn.Linear` with copies of an (inputs, outputs) weight and a bias."""
    layer = nn.Linear(*weight.shape)
    layer.weight, layer.bias = _copy(weight.T), _copy(bias)
    return layer


def linear_like(ours: Any) -> nn.Linear:
    """Returns an `nn.Linear` that equals a `gssl.nn.layers.Linear`."""
    return linear_of(ours.weight, ours.bias)


def gcn_like(ours: Any) -> GCNConv:
    """Returns a `GCNConv` that equals a `GCNLayer`. It takes an adjacency that is normalised once for all layers."""
    layer = GCNConv(*ours.weight.shape, normalize=False)
    layer.lin.weight, layer.bias = _copy(ours.weight.T), _copy(ours.bias)
    return layer


def both_ways(pairs: Tensor) -> Tensor:
    return torch.cat([pairs, pairs.flip(0)], dim=1)


def gcn_adjacency(pairs: Tensor, nodes: int, sparse: bool) -> tuple[Tensor, ...]:
    """Returns Â of these undirected edges, as a sparse adjacency or as an edge list with weights."""
    edges, weights = gcn_norm(both_ways(pairs), num_nodes=nodes)
    return (to_torch_csr_tensor(edges, weights, nodes),) if sparse else (edges, weights)


def adjacency_of(pattern: Pattern, weights: Tensor, sparse: bool) -> tuple[Tensor, ...]:
    """Returns a fixed matrix as a sparse adjacency or as an edge list with weights."""
    edges = pattern.indices()
    return (to_torch_csr_tensor(edges, weights, pattern.shape),) if sparse else (edges.flip(0), weights)
