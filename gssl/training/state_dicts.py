"""Turns a network's `state_dict` into arrays that fit any graph, and back."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.parameter import is_lazy

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.methods.base import Method


def state_as_arrays(method: Method) -> dict[str, np.ndarray]:
    """Returns a method's `state_dict` without the buffers that describe its graph."""
    skipped = _graph_buffers(method)
    return {
        name: (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
        for name, value in _tensors(method).items()
        if name not in skipped and not is_lazy(value)
    }


def _tensors(method: Method) -> dict[str, Tensor]:
    state = method.state_dict().items()
    return {name: value for name, value in state if isinstance(value, Tensor) and value.layout == torch.strided}


def _graph_buffers(method: Method) -> set[str]:
    """Names the buffers that have an entry for each node or edge. The constructor makes them anew for each graph."""
    sizes = _graph_sizes(method.given.graph)
    feature_vector = (method.given.graph.inputs.shape[1],)
    return {
        name
        for name, buffer in method.named_buffers(remove_duplicate=False)
        if not is_lazy(buffer) and sizes.intersection(buffer.shape)
        # These may be of such a size by chance: a batch norm's statistics, and a value for each feature.
        if not name.endswith(("running_mean", "running_var")) and buffer.squeeze().shape != feature_vector
    }


def _graph_sizes(graph: Graph) -> set[int]:
    """Returns the number of nodes, and the number of edges in each way of counting them."""
    edges = {graph.edges.shape[1], graph.adjacency.nnz, graph.adjacency.nnz // 2}
    return {graph.node_count, *edges, *(count + graph.node_count for count in edges)} - {0, 1}


def load_arrays(method: Method, weights: dict[str, np.ndarray]) -> None:
    """Loads the weights that the method has a place for. It raises if a parameter is left without a value."""
    parameters = dict(method.named_parameters(remove_duplicate=False))
    state = {}
    for name, value in _tensors(method).items():
        if name in weights and (is_lazy(value) or value.shape == weights[name].shape):
            state[name] = torch.tensor(weights[name])
        elif name in parameters and not is_lazy(value):
            raise GsslError(f"The parameter {name} has no stored value of the shape {tuple(value.shape)}.")
    method.load_state_dict(state, strict=False)
