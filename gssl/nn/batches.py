"""A loader yields what each training step sees: the whole graph, a subgraph, or some graphs of a collection."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gssl.data.graph import Graph
from gssl.data.weights import scaled
from gssl.nn.features import Features
from gssl.nn.kernels.sparse import Pattern
from gssl.nn.subgraphs import Subgraph, random_walk_nodes

Pooling = Literal["sum", "mean", "max"]
Direction = Literal["to-targets", "to-sources", "both"]  # where a node aggregates from in a directed graph


def directed_adjacency(graph: Graph, direction: Direction) -> sparse.csr_array:
    """Returns the scaled adjacency whose row i lists the nodes that i aggregates from. PyG's way is `to-sources`."""
    if direction == "both":
        return graph.scaled_adjacency
    adjacency = scaled(graph.directed_weighted_adjacency)
    return adjacency if direction == "to-targets" else adjacency.T.tocsr()


class Batch(NamedTuple):
    x: Features  # (nodes, features)
    edges: Pattern  # with self-loops

    @classmethod
    def of(cls, subgraph: Subgraph) -> "Batch":
        return cls(subgraph.x, Pattern.with_loops(subgraph.adjacency, subgraph.device))


class Loader:
    """Yields one epoch's batches each time that it is iterated.

    A collection comes in shuffled batches of about `graphs_per_step` graphs. Any other graph comes as one batch:
    a new random-walk subgraph of `sample_nodes` nodes or, if that is 0, the whole graph.
    """

    def __init__(
        self,
        graph: Graph,
        x: Features,
        direction: Direction,
        sample_nodes: int,
        graphs_per_step: int,
        device: torch.device,
    ) -> None:
        self.membership = graph.collection.membership if graph.collection else None
        self.undirected = graph.adjacency
        self.sample_nodes = sample_nodes
        self.graphs_per_step = graphs_per_step
        adjacency = directed_adjacency(graph, direction)
        self.whole = Batch(x, Pattern.with_loops(adjacency, device))
        self.source = Subgraph.whole(x, graph.scaled_adjacency if graph.collection else adjacency, device)
        self.nodes = self.source.nodes  # those of the latest subgraph

    def __iter__(self) -> Iterator[Batch]:
        if self.membership is not None:
            yield from shuffled_batches(self.source, self.membership, self.graphs_per_step)
        elif self.source.is_sampled(self.sample_nodes):
            self.nodes = random_walk_nodes(self.undirected, self.sample_nodes)  # walks ignore the direction
            yield Batch.of(self.source.induced(self.nodes))
        else:
            yield self.whole


def shuffled_batches(whole: Subgraph, membership: np.ndarray, size: int) -> Iterator[Batch]:
    """Yields each graph of a collection once, about `size` at a time. `membership` holds each node's graph."""
    graph_count = int(membership[-1]) + 1
    batch_count = max(round(graph_count / size), 1)
    batch_of_graph = torch.randperm(graph_count, device="cpu").numpy() % batch_count
    batch_of_node = batch_of_graph[membership]
    for batch in range(batch_count):
        yield Batch.of(whole.induced(np.flatnonzero(batch_of_node == batch)))


def mean_over_batches(losses: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    """Returns the mean of each named loss over an epoch's batches."""
    return {name: torch.stack([batch[name].detach() for batch in losses]).mean() for name in losses[0]}


def global_pool(h: Tensor, membership: np.ndarray, pooling: Pooling) -> Tensor:
    """Pools (nodes, hidden) embeddings into (graphs, hidden). Each graph's nodes must be consecutive."""
    sizes = torch.from_numpy(np.bincount(membership)).to(h.device)
    return torch.segment_reduce(h, pooling, lengths=sizes)
