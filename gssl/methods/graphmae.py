"""GraphMAE comes from "GraphMAE: Self-Supervised Masked Graph Autoencoders" (Hou et al., KDD 2022).

It masks some nodes' features and reconstructs them from their neighbours. Its presets are in graphmae.toml.
"""

from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from gssl.analysis.panels import Panel
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.diagnostics.graphmae import unit_circle
from gssl.methods.given import Given, Truth
from gssl.methods.variants.graphmae import build_decoder, build_encoder, check_settings
from gssl.nn import features
from gssl.nn.batches import Loader, Pooling, global_pool, mean_over_batches
from gssl.nn.encoders import Norm
from gssl.nn.kernels.dense import matmul
from gssl.nn.kernels.lazy import LowRank
from gssl.nn.kernels.sparse import Pattern
from gssl.nn.losses import scaled_cosine_error
from gssl.nn.masking import mask_features, remask, split_nodes
from gssl.nn.optimiser import Adam, cosine_decay
from gssl.settings import Record, labelled


class GraphMAESettings(Record):
    epochs: fields.Epochs = 150
    width: fields.Width = 256
    layers: fields.Layers = 2
    encoder: Literal["gat", "gcn", "h2gcn", "gin"] = labelled(
        "Encoder", default="gat", description="Kind of encoder; gin also decodes with GIN."
    )
    heads: int = labelled("Attention heads", default=4, ge=1, le=64, description="Must divide the hidden size.")
    residual: bool = labelled(
        "Residual connection", default=False, description="Add each node's own input to its aggregated messages."
    )
    norm: Norm = labelled("Normalisation", default="none", description="Normalisation after each encoder layer.")
    mask_rate: float = labelled(
        "Mask rate", default=0.7, ge=0, le=1, description="Share of nodes whose features are masked in each step."
    )
    replace_rate: float = labelled(
        "Replace rate", default=0.05, ge=0, le=1, description="Share of masked nodes given a random node's features."
    )
    reconstruction_power: float = labelled(
        "Reconstruction exponent", "γ₁", default=3.0, ge=1, le=20, description="Higher values focus on large errors."
    )
    learning_rate: fields.LearningRate = 0.001
    schedule: Literal["cosine", "constant"] = labelled(
        "Learning rate schedule", default="cosine", description="How the learning rate changes over training."
    )
    weight_decay: fields.WeightDecay = 2e-4
    decoder_bias: Literal["learned", "fixed", "authors"] = labelled(
        "Decoder bias",
        default="learned",
        description="Long runs with weight decay need it held still: fixed from the start, or frozen by the huge "
        "gradient of a zero prediction, as in the authors' code.",
    )
    dropout: fields.DropoutRate = 0.2
    attention_dropout: float = labelled(
        "Attention dropout", default=0.1, ge=0, le=0.95, description="Dropout on the attention weights."
    )
    scaling: fields.Scaling = "none"
    sample_nodes: fields.SampleNodes = 0
    graphs_per_step: int = labelled(
        "Batch size", default=32, ge=2, le=10_000, description="For a collection: graphs in one batch."
    )
    pooling: Pooling = labelled(
        "Pooling",
        default="sum",
        description="For a collection: the readout that turns a graph's nodes into one vector.",
    )
    direction: fields.EdgeDirection = "to-targets"


class GraphMAE(Method):
    Settings: ClassVar[type[Record]] = GraphMAESettings
    about = read_about("graphmae.toml")

    def __init__(self, settings: GraphMAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        graph = given.graph
        check_settings(settings, graph)
        needs_dense = bool(graph.collection) or settings.encoder == "gin"
        x = self.scaled_features(settings.scaling, dense=needs_dense)
        self.loader = Loader(graph, x, settings.direction, settings.sample_nodes, settings.graphs_per_step, device)
        self.ignore_zeros = settings.decoder_bias != "authors"  # whether a zero prediction gets no gradient

        self.mask_token = nn.Parameter(torch.zeros(1, x.shape[1]))
        self.encoder = build_encoder(settings, graph, device)  # a GAT by default
        self.encoder_to_decoder = nn.Linear(settings.width, settings.width, bias=False)
        self.decoder = build_decoder(settings, graph)  # one GAT layer by default
        self.build_head(settings.width, x.shape[1])
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)

    def build_head(self, hidden: int, outputs: int) -> None:
        """Lets a subclass add a two-layer head. GraphMAE has none."""
        # Skipping a head's random numbers gives one seed the same masks with and without it, for paired comparisons.
        torch.rand(hidden * (hidden + outputs), device="cpu")

    def step(self, epoch: int) -> dict[str, Tensor]:
        batch_losses = []
        for x, edges in self.loader:  # the whole graph, one subgraph, or the batches of a collection
            losses = self.loss(x, edges)  # steps 1 to 3
            batch_losses.append(losses)

            # 4. Update the weights with Adam.
            self.optimiser.minimise(losses["loss"], self.learning_rate(epoch))
            self.stage("update")
        return mean_over_batches(batch_losses)

    def loss(self, x: features.Features, edges: Pattern) -> dict[str, Tensor]:
        """Returns the reconstruction loss for features X and edges with self-loops."""
        settings = self.settings

        # 1. Mask: most masked nodes get the learned token, and a few get a random node's features.
        masked, visible = split_nodes(x.shape[0], settings.mask_rate, self.device)
        x_masked = mask_features(x, masked, self.mask_token, settings.replace_rate)  # (nodes, features)
        self.stage("mask", masked=masked, visible=visible, x_masked=x_masked)

        # 2. Encode, re-mask and decode.
        h_masked, attention = self.encoder(x_masked, edges, rows=visible)  # (visible, hidden), (edges,)
        x_hat = self.decode(h_masked, edges, visible)  # (nodes, features)
        self.stage("encode", edges=edges, attention=attention, h_masked=h_masked, z_hat=x_hat)

        # 3. Scaled cosine error: on the masked nodes, the reconstruction should point along the features.
        loss = scaled_cosine_error(x_hat[masked], x[masked], settings.reconstruction_power, self.ignore_zeros)
        self.stage("reconstruct", reconstruction=loss)
        return {"loss": loss}

    def decode(self, h_visible: Tensor, edges: Pattern, visible: Tensor) -> LowRank:
        """Reconstructs every node's features from the visible nodes' embeddings, with zeros for the masked nodes."""
        h_visible = matmul(h_visible, self.encoder_to_decoder.weight.T)
        h = remask(h_visible, visible, nodes=edges.shape[0])  # (nodes, hidden)
        reconstruction = self.decoder(h, edges)
        self.stage("decode", h=h, aggregated=reconstruction.hidden)
        return reconstruction

    def learning_rate(self, epoch: int) -> float:
        if self.settings.schedule == "constant":
            return self.settings.learning_rate
        return cosine_decay(self.settings.learning_rate, epoch, self.settings.epochs)

    @once_per_snapshot
    def embed(self) -> Tensor:
        h, _ = self.encoder(*self.loader.whole)
        collection = self.given.graph.collection
        return global_pool(h, collection.membership, self.settings.pooling) if collection else h

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return [unit_circle(self.embed())]
