"""GRACE contrasts two augmented views of a graph, node against node.

The paper is "Deep Graph Contrastive Representation Learning" (Zhu et al., 2020). This follows its authors' code, but
contrasts a batch of B nodes and drops both directions of an edge together. In shapes, d is the hidden size.
"""

from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.given import Given
from gssl.nn.augmentations import GraphView, augment_undirected, clean_view
from gssl.nn.contrastive import Similarity, info_nce
from gssl.nn.edges import random_indices
from gssl.nn.encoders import GNN
from gssl.nn.kernels.dense import PReLU
from gssl.nn.layers import Linear
from gssl.nn.losses import normalise_rows
from gssl.nn.optimiser import Adam
from gssl.nn.subgraphs import Subgraph
from gssl.settings import Record, labelled


class GRACESettings(Record):
    epochs: fields.Epochs = 200
    width: fields.Width = 128
    activation: Literal["relu", "prelu"] = labelled(
        "Activation", default="relu", description="The activation after each encoder layer."
    )
    temperature: fields.Temperature = 0.4
    batch_size: fields.BatchSize = 512
    edge_drop_1: fields.EdgeDrop = labelled("Edge drop rate, view 1", default=0.2)
    feature_drop_1: fields.FeatureDrop = labelled("Feature mask rate, view 1", default=0.3)
    edge_drop_2: fields.EdgeDrop = labelled("Edge drop rate, view 2", default=0.4)
    feature_drop_2: fields.FeatureDrop = labelled("Feature mask rate, view 2", default=0.4)
    learning_rate: fields.LearningRate = 1e-3
    weight_decay: fields.WeightDecay = 1e-5
    scaling: fields.Scaling = "row-sum"
    sample_nodes: fields.SampleNodes = 0


class GRACE(Method):
    """A node's two augmented views are a positive pair, and all other nodes of both views are its negatives."""

    Settings: ClassVar[type[Record]] = GRACESettings
    about = read_about("grace.toml")

    def __init__(self, settings: GRACESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        x = self.scaled_features(settings.scaling)
        self.graph = Subgraph.whole(x, given.graph.scaled_adjacency, device)

        d = settings.width
        activation = nn.ReLU if settings.activation == "relu" else PReLU
        self.encoder = GNN([x.shape[1], 2 * d, d], lambda *_: activation())  # two GCN layers
        self.projector = nn.Sequential(Linear(d, d), nn.ELU(), Linear(d, d))
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings = self.settings
        graph = self.graph.sample(settings.sample_nodes)
        batch = random_indices(graph.node_count, settings.batch_size, self.device)  # (B,)
        views = self.augmented_views(graph)

        h = self.encode(views, batch)  # (2B, d)
        z = normalise_rows(self.projector(h))  # (2B, d)
        self.stage("encode", batch=batch, h=h, z=z)

        similarity = Similarity(z, settings.temperature)  # exp(cos / τ), (2B, 2B)
        self.stage("similarity", similarity=similarity)

        loss = info_nce(similarity)
        self.stage("loss", loss=loss)

        self.optimiser.minimise(loss, settings.learning_rate)
        self.stage("update")
        return {"contrastive": loss}

    def augmented_views(self, graph: Subgraph) -> tuple[GraphView, GraphView]:
        """Draws two views of the graph, each with some edges dropped and some feature columns masked."""
        settings = self.settings

        view_1 = augment_undirected(graph.x, graph.edges, settings.edge_drop_1, settings.feature_drop_1)
        view_2 = augment_undirected(graph.x, graph.edges, settings.edge_drop_2, settings.feature_drop_2)
        self.stage("augment", x=graph.x, views=(view_1, view_2))
        return view_1, view_2

    def encode(self, views: tuple[GraphView, GraphView], batch: Tensor) -> Tensor:
        """Returns the embeddings (2B, d) of the B nodes in `batch`: those of view 1, then those of view 2."""
        return torch.cat([self.encoder(*view).index_select(0, batch) for view in views])

    @once_per_snapshot
    def embed(self) -> Tensor:
        return self.encoder(*clean_view(self.graph.x, self.graph.edges))
