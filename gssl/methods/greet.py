"""GREET (AAAI 2023). It ends on its last epoch, where its authors let labels pick the best one."""

import torch
from pydantic import Field
from torch import Tensor, nn

from gssl.analysis import panels
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.edges import Edges, some
from gssl.nn.kernels.dense import matmul, start_small
from gssl.nn.kernels.sparse import Pattern, edge_dots, normalised, spmm
from gssl.nn.layers import Linear
from gssl.nn.losses import unit
from gssl.nn.neighbours import nearest
from gssl.nn.optimiser import Adam
from gssl.settings import Record

TEMPERATURE = 0.2
WALKS, WALK_STEPS = 128, 16
JUDGE_WIDTH = 128


class GREETSettings(Record):
    epochs: fields.Epochs = 200
    high_pass: float = Field(0.5, ge=0, le=1, description="α: how strongly the high-pass channel subtracts neighbours.")
    neighbours: int = Field(20, ge=0, le=200, description="k: nodes of most similar features that count as positives.")
    width: fields.Width = 128
    projector_layers: int = Field(1, ge=1, le=2, description="Layers in each channel's projector.")
    feature_drop_low: fields.FeatureDrop = 0.8
    feature_drop_high: fields.FeatureDrop = 0.1
    edge_drop_low: fields.EdgeDrop = 0.8
    edge_drop_high: fields.EdgeDrop = 0.8
    margin_like: float = Field(0.5, ge=0, le=2, description="m₁: by how much a like edge should beat a random pair.")
    margin_unlike: float = Field(0.5, ge=0, le=2, description="m₂: by how much an unlike edge should trail one.")
    batch_size: fields.BatchSize = 1024
    learning_rate: fields.LearningRate = 1e-3
    scaling: fields.Scaling = "none"


class GREET(Method):
    Settings = GREETSettings
    about = read_about("greet.toml")

    def __init__(self, settings: GREETSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings, self.edges, width = settings, Edges(given.graph, device), settings.width
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        everyone = torch.arange(self.edges.nodes, device=device)[:, None]
        self.positives = torch.cat([everyone, nearest(given.graph.inputs, settings.neighbours, device)], dim=1)
        self.positive_pairs = Pattern.of_lists(self.positives, self.edges.nodes)
        at, returns = everyone.expand(-1, WALKS), []
        for _ in range(WALK_STEPS):  # the chance of being back after each step, estimated from walks
            at = self.edges.walk(at)
            returns.append((at == everyone).float().mean(dim=1))
        self.returns = torch.stack(returns, dim=1)

        channels = [Linear(self.x.shape[1], width) for _ in range(2)]
        self.channels = nn.ModuleList(channels)
        self.projectors = nn.ModuleList(
            nn.Sequential(
                Linear(width, width), *([nn.ReLU(), Linear(width, width)] if settings.projector_layers == 2 else [])
            )
            for _ in range(2)
        )
        start_small(*(channel.weight for channel in channels))  # as its authors do
        self.optimiser = Adam(self.to(device).parameters())
        self.judge = nn.ModuleList(
            [Linear(self.x.shape[1], JUDGE_WIDTH), Linear(WALK_STEPS, JUDGE_WIDTH), Linear(JUDGE_WIDTH, 1)]
        ).to(device)
        self.judge_optimiser = Adam(self.judge.parameters())

    def likeness(self) -> Tensor:
        """Each edge's chance of being a like one; noisy in training. Averaged over both orders, its score is a sum."""
        from_features, from_walks, head = self.judge
        logits = head((from_features(self.x) + from_walks(self.returns)).relu())[:, 0]
        logits = (logits.index_select(0, self.edges.pairs[0]) + logits.index_select(0, self.edges.pairs[1])) / 2
        return (logits + torch.rand_like(logits).logit(1e-6) if self.training else logits).sigmoid()

    def encode(self, likeness: Tensor, damaged: bool) -> list[Tensor]:
        """The low-pass and the high-pass channel."""
        settings, edges, outputs = self.settings, self.edges, []
        low = normalised(edges.pattern, edges.spread(likeness))
        high = (-settings.high_pass * normalised(edges.pattern, edges.spread(1 - likeness))).masked_fill(edges.loops, 1)
        rates = (
            (settings.feature_drop_low, settings.edge_drop_low),
            (settings.feature_drop_high, settings.edge_drop_high),
        )
        for channel, weights, (columns, links) in zip(self.channels, (low, high), rates, strict=True):
            rows = channel(features.drop_columns(self.x, columns) if damaged else self.x).relu()
            weights = features.dropout(weights, links, damaged)
            outputs.append(spmm(edges.pattern, weights, spmm(edges.pattern, weights, rows)))
        return outputs

    def embed(self) -> Tensor:
        return torch.cat(self.encode(self.likeness(), damaged=False), dim=1)

    def contrast(self, likeness: Tensor) -> Tensor:
        """A batch of nodes are the anchors, and stand for all nodes in the denominators."""
        low, high = (
            unit(project(rows))
            for project, rows in zip(self.projectors, self.encode(likeness, damaged=True), strict=True)
        )
        nodes = some(self.edges.nodes, self.settings.batch_size, self.device)
        place = torch.full((self.edges.nodes,), len(nodes), device=self.device)
        place[nodes] = torch.arange(len(nodes), device=self.device)
        negative = low.new_ones(len(nodes), len(nodes) + 1).scatter_(1, place[self.positives[nodes]], 0)[:, :-1]
        similarity = matmul(low.index_select(0, nodes) / TEMPERATURE, high.index_select(0, nodes).T).exp()
        crowds = torch.stack([(similarity * negative).sum(dim=1), (similarity * negative.T).sum(dim=0)])
        pulls = torch.cat([edge_dots(self.positive_pairs, low, high), edge_dots(self.positive_pairs, high, low)])
        return crowds.clamp(min=1e-8).log().mean() - pulls.mean() / TEMPERATURE

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings = self.settings
        for _ in range(2):
            with torch.no_grad():
                likeness = self.likeness()
            contrast = self.contrast(likeness)
            self.optimiser.minimise(contrast, settings.learning_rate)
        likeness = self.likeness()
        with torch.no_grad():
            z = unit(torch.cat(self.encode(likeness, damaged=False), dim=1))
            random = torch.randint(len(z), self.edges.pairs.shape, device=self.device)
            linked, other = (
                edge_dots(Pattern(first.sort().values, second, (len(z), len(z))), z, z)
                for first, second in (self.edges.pairs, random)
            )
        lead = linked - other[torch.randperm(len(other), device=self.device)]
        ranking = (likeness - 0.5).relu() * (settings.margin_like - lead).relu() + (0.5 - likeness).relu() * (
            settings.margin_unlike + lead
        ).relu()
        self.judge_optimiser.minimise(ranking.mean() / 2, settings.learning_rate)
        return {"contrast": contrast, "discriminator": ranking.mean() / 2}

    def diagnostics(self, truth: Truth) -> list[panels.Panel]:
        likeness, (first, second) = self.likeness().numpy(force=True), truth.labels[self.given.graph.undirected_edges]
        known = (first >= 0) & (second >= 0)
        groups = {
            "same class": likeness[known & (first == second)],
            "different class": likeness[known & (first != second)],
            "class unknown": likeness[~known],
        }
        return [
            panels.histogram(
                "How it sorts the edges",
                groups,
                (0, 1),
                "Edges on the right are averaged over.",
                x_title="Chance of being a like edge",
            )
        ]
