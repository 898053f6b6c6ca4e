"""GREET learns node embeddings while it learns which edges are heterophilic.

The paper is "Beyond Smoothing: Unsupervised Graph Representation Learning with Edge Heterophily Discriminating"
(Liu et al., AAAI 2023). This ends on its last epoch, whereas its authors let labels pick the best one.
"""

import torch
from torch import Tensor, nn

from gssl.analysis.panels import Panel
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.diagnostics.greet import edge_weight_panel
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.edges import Edges, random_indices
from gssl.nn.kernels.dense import init_like_linear, matmul
from gssl.nn.kernels.sparse import Pattern, edge_dots, normalised, spmm
from gssl.nn.layers import Linear
from gssl.nn.losses import normalise_rows
from gssl.nn.neighbours import nearest_neighbours
from gssl.nn.optimiser import Adam
from gssl.settings import Record, labelled

TEMPERATURE = 0.2
CONTRASTIVE_STEPS = 2  # for each step of the discriminator
DISCRIMINATOR_HIDDEN_SIZE = 128
WALKS_PER_NODE = 128
WALK_LENGTH = 16


class GREETSettings(Record):
    epochs: fields.Epochs = 200
    high_pass: float = labelled(
        "High-pass strength", "α", default=0.5, ge=0, le=1, description="How much of the neighbours is subtracted."
    )
    neighbours: int = labelled(
        "Nearest neighbours", "k", default=20, ge=0, le=200, description="Positives per node, by feature cosine."
    )
    width: fields.Width = 128
    projector_layers: int = labelled("Projector layers", default=1, ge=1, le=2, description="Layers in each projector.")
    feature_drop_low: fields.FeatureDrop = labelled("Feature mask rate, low-pass", default=0.8)
    feature_drop_high: fields.FeatureDrop = labelled("Feature mask rate, high-pass", default=0.1)
    edge_drop_low: fields.EdgeDrop = labelled("Edge drop rate, low-pass", default=0.8)
    edge_drop_high: fields.EdgeDrop = labelled("Edge drop rate, high-pass", default=0.8)
    margin_like: float = labelled(
        "Homophilic margin", "m₁", default=0.5, ge=0, le=2, description="Such an edge's cosine above a random pair's."
    )
    margin_unlike: float = labelled(
        "Heterophilic margin", "m₂", default=0.5, ge=0, le=2, description="Such an edge's cosine below a random pair's."
    )
    batch_size: fields.BatchSize = 1024
    learning_rate: fields.LearningRate = 1e-3
    scaling: fields.Scaling = "none"


class GREET(Method):
    """An edge discriminator divides the graph between a low-pass and a high-pass channel, which are contrasted."""

    Settings = GREETSettings
    about = read_about("greet.toml")
    transductive = "its structural encodings are sampled by random walks, so the rows would depend on the node order"

    def __init__(self, settings: GREETSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        self.edges = Edges(given.graph, device)
        self.x = self.scaled_features(settings.scaling)
        itself = torch.arange(self.edges.nodes, device=device)[:, None]
        neighbours = nearest_neighbours(given.graph.inputs, settings.neighbours, device)
        self.positives = torch.cat([itself, neighbours], dim=1)  # P(i), (nodes, 1 + k)
        self.positive_pairs = Pattern.of_lists(self.positives, self.edges.nodes)
        structure = return_probabilities(self.edges)

        inputs, d = self.x.shape[1], settings.width
        self.low_linear = Linear(inputs, d)
        self.high_linear = Linear(inputs, d)
        self.low_projector = projector(d, settings.projector_layers)
        self.high_projector = projector(d, settings.projector_layers)
        init_like_linear(self.low_linear.weight, self.high_linear.weight)  # as its authors do
        self.optimiser = Adam(self.to(device).parameters())
        self.discriminator = EdgeDiscriminator(inputs, structure).to(device)
        self.discriminator_optimiser = Adam(self.discriminator.parameters())

    def step(self, epoch: int) -> dict[str, Tensor]:
        for _ in range(CONTRASTIVE_STEPS):
            with torch.no_grad():
                w = self.discriminator(self.x, self.edges.pairs)  # (edges,), the probability of being homophilic
            h_low, h_high = self.encode(w, augmented=True)  # (nodes, d) each
            z_low = normalise_rows(self.low_projector(h_low))
            z_high = normalise_rows(self.high_projector(h_high))
            contrastive_loss = self.contrastive_loss(z_low, z_high)
            self.optimiser.minimise(contrastive_loss, self.settings.learning_rate)

        w = self.discriminator(self.x, self.edges.pairs)
        with torch.no_grad():
            h = torch.cat(self.encode(w), dim=1)  # (nodes, 2d)
        ranking_loss = self.ranking_loss(w, h)
        self.discriminator_optimiser.minimise(ranking_loss, self.settings.learning_rate)
        return {"contrast": contrastive_loss, "discriminator": ranking_loss}

    def encode(self, w: Tensor, augmented: bool = False) -> tuple[Tensor, Tensor]:
        """Returns the low-pass and the high-pass channel (nodes, d) for the edge weights `w` (edges,)."""
        settings, edges = self.settings, self.edges

        def channel(linear: Linear, graph_filter: Tensor, feature_drop: float, edge_drop: float) -> Tensor:
            x = features.drop_columns(self.x, feature_drop) if augmented else self.x
            graph_filter = features.dropout(graph_filter, edge_drop, augmented)
            once = spmm(edges.pattern, graph_filter, linear(x).relu())
            return spmm(edges.pattern, graph_filter, once)  # F² ReLU(X Θ + b)

        low_pass = normalised(edges.pattern, edges.per_entry(w))  # N(W + I), N the symmetric normalisation
        heterophilic = normalised(edges.pattern, edges.per_entry(1 - w))  # N(W' + I)
        high_pass = (-settings.high_pass * heterophilic).masked_fill(edges.loops, 1)  # I - α (its off-diagonal part)
        h_low = channel(self.low_linear, low_pass, settings.feature_drop_low, settings.edge_drop_low)
        h_high = channel(self.high_linear, high_pass, settings.feature_drop_high, settings.edge_drop_high)
        return h_low, h_high

    def contrastive_loss(self, z_low: Tensor, z_high: Tensor) -> Tensor:
        """Returns InfoNCE between the channels, in both directions. A batch stands for all nodes in the denominator."""
        batch = random_indices(self.edges.nodes, self.settings.batch_size, self.device)  # (B,)
        negative = negative_mask(self.positives, batch)  # (B, B)
        similarity = matmul(z_low.index_select(0, batch) / TEMPERATURE, z_high.index_select(0, batch).T).exp()
        denominators = torch.stack([(similarity * negative).sum(dim=1), (similarity * negative.T).sum(dim=0)])
        pairs = self.positive_pairs
        positive_cosines = torch.cat([edge_dots(pairs, z_low, z_high), edge_dots(pairs, z_high, z_low)])
        return denominators.clamp(min=1e-8).log().mean() - positive_cosines.mean() / TEMPERATURE

    def ranking_loss(self, w: Tensor, h: Tensor) -> Tensor:
        """Returns the margin loss that ranks homophilic edges above random pairs in cosine, and the others below."""
        z = normalise_rows(h)
        random_pairs = torch.randint(len(z), self.edges.pairs.shape, device=self.device)
        random_pairs[0] = random_pairs[0].sort().values  # as a pattern's rows must be
        shape = len(z), len(z)
        edge_cosines = edge_dots(Pattern(self.edges.pairs[0], self.edges.pairs[1], shape), z, z)
        random_cosines = edge_dots(Pattern(random_pairs[0], random_pairs[1], shape), z, z)
        gap = edge_cosines - random_cosines[torch.randperm(len(w), device=self.device)]  # c - c', (edges,)
        homophilic = (w - 0.5).relu() * (self.settings.margin_like - gap).relu()
        heterophilic = (0.5 - w).relu() * (self.settings.margin_unlike + gap).relu()
        return (homophilic + heterophilic).mean() / 2

    def embed(self) -> Tensor:
        return torch.cat(self.encode(self.discriminator(self.x, self.edges.pairs)), dim=1)

    def diagnostics(self, truth: Truth) -> list[Panel]:
        w = self.discriminator(self.x, self.edges.pairs)
        return [edge_weight_panel(w.numpy(force=True), truth.labels[self.given.graph.undirected_edges])]


class EdgeDiscriminator(nn.Module):
    """The discriminator scores an edge from its ends' features and structural encodings."""

    def __init__(self, inputs: int, structure: Tensor) -> None:
        super().__init__()
        self.structure = structure  # (nodes, WALK_LENGTH)
        self.from_features = Linear(inputs, DISCRIMINATOR_HIDDEN_SIZE)
        self.from_structure = Linear(structure.shape[1], DISCRIMINATOR_HIDDEN_SIZE)
        self.head = Linear(DISCRIMINATOR_HIDDEN_SIZE, 1)

    def forward(self, x: features.Features, pairs: Tensor) -> Tensor:
        """Returns the probability that each of the `pairs` (2, edges) is homophilic, with Gumbel noise in training."""
        r = (self.from_features(x) + self.from_structure(self.structure)).relu()
        # A linear score of [r_i ‖ r_j], averaged over both orders, is the mean of one score for each end.
        scores = self.head(r)[:, 0]
        logits = (scores.index_select(0, pairs[0]) + scores.index_select(0, pairs[1])) / 2
        if self.training:
            logits = logits + torch.rand_like(logits).logit(1e-6)
        return logits.sigmoid()


def projector(size: int, layers: int) -> nn.Module:
    """Returns one linear layer, or two with a ReLU between them."""
    if layers == 1:
        return Linear(size, size)
    return nn.Sequential(Linear(size, size), nn.ReLU(), Linear(size, size))


def return_probabilities(edges: Edges) -> Tensor:
    """Estimates how often a random walk is back at its start after each step, as (nodes, WALK_LENGTH)."""
    start = torch.arange(edges.nodes, device=edges.device)[:, None]
    position = start.expand(-1, WALKS_PER_NODE)
    returned = []
    for _ in range(WALK_LENGTH):
        position = edges.walk(position)
        returned.append((position == start).float().mean(dim=1))
    return torch.stack(returned, dim=1)


def negative_mask(positives: Tensor, batch: Tensor) -> Tensor:
    """Returns a (B, B) matrix that is 0 where `batch[j]` is in the row of `positives` for `batch[i]`, and else 1."""
    size = len(batch)
    column = torch.full((len(positives),), size, device=batch.device)  # nodes outside the batch go to a spare column
    column[batch] = torch.arange(size, device=batch.device)
    return torch.ones(size, size + 1, device=batch.device).scatter_(1, column[positives[batch]], 0)[:, :-1]
