"""These functions build the encoder and decoder that GraphMAE's settings choose, and refuse those that cannot work."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.nn.decoders import GATDecoder, GINDecoder
from gssl.nn.encoders import GATEncoder, GCNEncoder, GINEncoder, H2GCNEncoder
from gssl.nn.features import Features
from gssl.nn.kernels.sparse import Pattern

if TYPE_CHECKING:
    from gssl.methods.graphmae import GraphMAESettings

BIAS_STEPS = 5  # about how many of Adam's steps the authors' decoder bias moves before it freezes


def check_settings(settings: "GraphMAESettings", graph: Graph) -> None:
    """Raises a `GsslError` if the settings cannot train on this graph."""
    if graph.node_count < 2:
        raise GsslError("Masking needs at least two nodes: one to mask and one to keep.")
    if settings.encoder == "gat" and settings.width % settings.heads:
        raise GsslError(f"heads ({settings.heads}) must divide width ({settings.width}).")
    if settings.encoder == "h2gcn":
        require_whole_graph("encoder=h2gcn", settings, graph)


def require_whole_graph(variant: str, settings: "GraphMAESettings", graph: Graph) -> None:
    """Raises a `GsslError` that names the variant if training would run on batches or subgraphs."""
    if graph.collection:
        raise GsslError(f"{variant} needs one whole graph, and a collection trains in batches.")
    if 0 < settings.sample_nodes < graph.node_count:
        raise GsslError(f"{variant} needs one whole graph, and sample_nodes is not 0.")


def build_encoder(settings: "GraphMAESettings", graph: Graph, device: torch.device) -> nn.Module:
    """Returns an encoder that is called as `GATEncoder` is. Its attention is None unless it is one."""
    inputs = graph.inputs.shape[1]
    width, layers, dropout = settings.width, settings.layers, settings.dropout
    match settings.encoder:
        case "gat":
            dropouts = dropout, settings.attention_dropout
            return GATEncoder(inputs, width, layers, settings.heads, settings.residual, settings.norm, dropouts)
        case "gcn":
            return _WithoutAttention(GCNEncoder(inputs, width, layers, settings.residual, settings.norm, dropout))
        case "h2gcn":
            return _WithoutAttention(H2GCNEncoder(graph, max(width // 4, 1), width, dropout, device))
        case "gin":
            return _WithoutAttention(GINEncoder(inputs, width, layers, dropout))


def build_decoder(settings: "GraphMAESettings", graph: Graph) -> nn.Module:
    """Returns a one-layer decoder of the graph's features: GIN for a GIN encoder, and GAT for the others."""
    outputs = graph.inputs.shape[1]
    if settings.encoder == "gin":
        return GINDecoder(settings.width, outputs, settings.dropout)
    fixed_bias = BIAS_STEPS * settings.learning_rate if settings.decoder_bias == "fixed" else 0
    return GATDecoder(settings.width, outputs, (settings.dropout, settings.attention_dropout), fixed_bias)


class _WithoutAttention(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, x: Features, edges: Pattern, rows: Tensor | None = None) -> tuple[Tensor, None]:
        h = self.encoder(x, edges)
        return (h if rows is None else h.index_select(0, rows)), None
