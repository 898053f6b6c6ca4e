"""Graph augmentations turn a graph into the views that contrastive methods encode."""

from typing import NamedTuple

import torch
from torch import Tensor

from gssl.nn import features
from gssl.nn.edges import Edges
from gssl.nn.features import Features
from gssl.nn.kernels.sparse import Pattern


class GraphView(NamedTuple):
    """A view holds the arguments of a GCN encoder: call `encoder(*view)`."""

    x: Features  # (nodes, features)
    pattern: Pattern  # the entries of A + I
    weights: Tensor  # the values of Â at those entries, 0 for a dropped edge


def clean_view(x: Features, edges: Edges) -> GraphView:
    """Returns the graph without any augmentation."""
    return GraphView(x, edges.pattern, edges.weights)


def augment(x: Features, edges: Edges, edge_drop: float, feature_drop: float) -> GraphView:
    """Returns a view that masks each feature column and drops each direction of each edge, with these probabilities."""
    masked = features.drop_columns(x, feature_drop)
    weights = edges.drop_edges(edge_drop)
    return GraphView(masked, edges.pattern, weights)


def augment_undirected(x: Features, edges: Edges, edge_drop: float, feature_drop: float) -> GraphView:
    """Returns a view as `augment` does, but drops both directions of an edge together."""
    weights = edges.drop_edges(edge_drop, both_directions=True)
    masked = features.drop_columns(x, feature_drop)
    return GraphView(masked, edges.pattern, weights)


def shuffle_nodes(x: Features, edges: Edges) -> GraphView:
    """Returns DGI's corrupted graph, which has the same edges and the feature rows in random order."""
    order = torch.randperm(edges.nodes, device=edges.device)
    return clean_view(features.substitute(x, order), edges)
