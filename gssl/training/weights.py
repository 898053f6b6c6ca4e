"""These functions take a trained method's weights as arrays, and embed another graph with them."""

from dataclasses import replace
from typing import get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn.parameter import is_lazy

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.methods.base import COLUMN_MOMENTS, FittedScaling, Method
from gssl.methods.given import Given
from gssl.settings import Value
from gssl.store.files import Matrix
from gssl.training.randomness import fork_rng, seed_everything

FITTED = "fitted/"  # begins the names of the arrays from `Given.fit`


def weights_of(method: Method) -> dict[str, np.ndarray]:
    """Returns a method's `state_dict` without the buffers that describe its graph, and its fitted preprocessing."""
    skipped = _graph_buffers(method)
    weights = {
        name: (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
        for name, value in _tensors(method).items()
        if name not in skipped and not is_lazy(value)
    }
    return weights | {FITTED + name: np.asarray(value) for name, value in method.given.fitted.items()}


def embed_with(
    weights: dict[str, np.ndarray],
    method_class: type[Method],
    settings: dict[str, Value],
    given: Given,
    seed: int,
    device: torch.device,
) -> Matrix:
    """Builds a method on the given graph, loads stored weights into it, and returns its embedding."""
    fitted = {name.removeprefix(FITTED): value for name, value in weights.items() if name.startswith(FITTED)}
    if settings.get("scaling") in get_args(FittedScaling) and COLUMN_MOMENTS not in fitted:
        raise GsslError("Its feature scaling was not stored. The method must get its features from `scaled_features`.")
    with fork_rng(device):
        seed_everything(seed)  # so that random tensors outside the `state_dict` are drawn as in training
        method = method_class(method_class.Settings(**settings), replace(given, fitted=fitted), device)
        method.load_state_dict(_fitting(weights, method), strict=False)
        with torch.no_grad():
            embedding = method.eval().embed()
    return embedding.numpy(force=True) if isinstance(embedding, Tensor) else embedding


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


def _fitting(weights: dict[str, np.ndarray], method: Method) -> dict[str, Tensor]:
    """Returns the weights that the method has a place for. It raises if a parameter is left without a value."""
    parameters = dict(method.named_parameters(remove_duplicate=False))
    state = {}
    for name, value in _tensors(method).items():
        if name in weights and (is_lazy(value) or value.shape == weights[name].shape):
            state[name] = torch.tensor(weights[name])
        elif name in parameters and not is_lazy(value):
            raise GsslError(f"The parameter {name} has no stored value of the shape {tuple(value.shape)}.")
    return state
