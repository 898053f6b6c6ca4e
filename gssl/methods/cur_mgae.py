"""Cur-MGAE: "Self-supervised Masked Graph Autoencoder via Structure-aware Curriculum" (ICML 2025).

No code by its authors was found. The backbone follows S2GAE's code; the schedule and defaults are inferred.
"""

from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from gssl.analysis import panels
from gssl.analysis.neighbourhood import patch
from gssl.data.graph import Graph
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.encoders import Stack
from gssl.nn.kernels.cross_correlation import CrossDecoder
from gssl.nn.kernels.sparse import normalised, row_means
from gssl.nn.layers import Dropout, GCNLayer, SAGELayer
from gssl.nn.optimiser import Adam
from gssl.nn.scores import separation
from gssl.nn.subgraphs import Subgraph
from gssl.settings import Record

FLOOR = 0.1  # of the edges; an untrained model finds none easy, and would otherwise never start
CHECK_EVERY = 5
VISIBLE, EASY, RANDOM = range(3)  # an edge's role in a step


class CurMGAESettings(Record):
    epochs: fields.Epochs = 200
    curriculum: bool = Field(True, description="Off is the control: the full mask ratio from the start, all at random.")
    split_ratio: float = Field(0.5, ge=0, le=1, description="ρ: share of the mask taken from the easiest edges.")
    mask_ratio: float = Field(0.7, ge=0.1, le=1, description="Largest share of the edges that is hidden.")
    pace: float = Field(
        1.0, ge=0, le=1000, description="λ₀: the final threshold. Higher values admit hard edges sooner."
    )
    difficulty_weight: float = Field(
        1.0, ge=0.001, le=1000, description="β: how much an edge's error counts against it."
    )
    inertia: float = Field(1.0, ge=0, le=1000, description="γ: how slowly the selection may change; 0 is at once.")
    backbone: Literal["gcn", "sage"] = Field("gcn", description="Kind of encoder layer.")
    layers: fields.Layers = 2
    width: fields.Width = 128
    decoder_width: int = Field(64, ge=2, le=2048, description="Hidden size of the decoder.")
    dropout: fields.DropoutRate = 0.5
    learning_rate: fields.LearningRate = 0.01
    scaling: fields.Scaling = "none"
    refresh_every: int = Field(1, ge=1, le=1000, description="Epochs between measurements of each edge's difficulty.")
    most_pairs: int = Field(50_000, ge=1, le=1_000_000, description="Most hidden edges in one step's loss.")
    sample_nodes: fields.SampleNodes = 0


def threshold(epoch: int, epochs: int, final: float) -> float:
    """λ rises slowly, then fast, and reaches `final` after two thirds of training."""
    return final / max(2 * epochs // 3 + 1 - epoch, 1)


def paced(scores: Tensor, residuals: Tensor, pace: float, weight: float, inertia: float) -> Tensor:
    """The exact minimiser of β Σ s R + λ Σ (1 - s) + γ/2 Σ (s - s_old)² over s in [0, 1]."""
    margin = pace - weight * residuals
    return (scores + margin / inertia).clamp(0, 1) if inertia else (margin > 0).float()


def easiest_first(scores: Tensor, residuals: Tensor) -> Tensor:
    """By score, then by residual, then at random."""
    order = torch.randperm(len(scores), device=scores.device)
    # Floats that are not negative sort as their bits do, so one key holds both.
    keys = residuals.view(torch.int32) - (scores.abs().view(torch.int32).long() << 32)
    return order[keys[order].argsort(stable=True)]


def split_mask(order: Tensor, count: Tensor, ratio: float) -> Tensor:
    """Each edge's role in a mask of `count` edges. No shape depends on `count`, so it can stay on the device."""
    easy, places = (ratio * count.double()).long(), torch.randperm(len(order), device=order.device)
    rest = places >= easy
    roles = torch.where(rest, RANDOM * (rest.cumsum(0) <= count - easy), EASY)
    return torch.empty_like(order).index_copy_(0, order[places], roles)


class CurMGAE(Method):
    Settings = CurMGAESettings
    about = read_about("cur_mgae.toml")

    def __init__(self, settings: CurMGAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings, x = settings, features.on_device(given.graph.inputs, settings.scaling, device)
        self.whole = self.part = Subgraph.whole(x, given.graph.adjacency, device)  # `part` is what the last step saw
        self.encoder = Stack(
            [x.shape[1]] + [settings.width] * settings.layers,
            lambda width, last: nn.ReLU() if last else nn.Sequential(nn.ReLU(), Dropout(settings.dropout)),
            layer=GCNLayer if settings.backbone == "gcn" else SAGELayer,
        )
        self.decoder = CrossDecoder(settings.layers, settings.width, settings.decoder_width, settings.dropout)
        self.to(device)
        self.optimiser = Adam(self.parameters())
        # A checkpoint keeps its own mask, unless that is of a subgraph, whose size changes.
        zeros, kept = (
            torch.zeros(len(self.whole.edges), device=device),
            not self.whole.is_sampled(settings.sample_nodes),
        )
        self.scores: Tensor = nn.Buffer(zeros.clone(), persistent=kept)
        self.residuals: Tensor = nn.Buffer(zeros.clone(), persistent=kept)
        self.roles: Tensor = nn.Buffer(zeros.long(), persistent=kept)
        self.pace: Tensor = nn.Buffer(self.tensor(0.0))
        self.epoch: Tensor = nn.Buffer(self.tensor(0))
        self.last_epoch, self.best_auc = 0, self.tensor(-1.0)
        held_out = given.validation_links
        self.held_out = held_out and [self.tensor(held_out.ends[:, held_out.linked == side]) for side in (1, 0)]
        self.drawn: tuple[np.ndarray, np.ndarray] | None = None  # a small piece of `part`, for the diagnostics

    def encode(self, part: Subgraph, visible: Tensor | None = None) -> Tensor:
        """(nodes, layers, width), seeing only the visible edges."""
        edges = part.edges
        if self.settings.backbone == "gcn":
            weights = edges.weights if visible is None else normalised(edges.pattern, edges.spread(visible))
        else:
            weights = row_means(edges.pattern, (~edges.loops).float() if visible is None else edges.spread(visible, 0))
        return torch.stack(self.encoder.every_layer(part.x, edges.pattern, weights), dim=1)

    def clean(self, part: Subgraph) -> Tensor:
        training = self.training
        with torch.no_grad():
            layers = self.eval().encode(part)
        self.train(training)
        return layers

    @once_per_snapshot
    def layers(self) -> Tensor:
        return self.clean(self.whole)

    def embed(self) -> Tensor:
        return self.layers().flatten(1)

    def score_pairs(self, pairs: Tensor) -> Tensor:
        """The decoder is not symmetric, so this is the mean logit of both orders."""
        return self.decoder.both_orders(self.layers(), pairs)

    def refresh(self, pace: float) -> None:
        """Measure each edge's difficulty; in a sampled run, on a new subgraph."""
        settings, part = self.settings, self.whole.sample(self.settings.sample_nodes)
        if part is not self.whole:
            if not len(part.edges):  # it met only isolated nodes
                part = self.whole.sample(settings.sample_nodes, including=np.flatnonzero(self.given.graph.degrees))
            self.part, self.drawn = part, None
        if settings.curriculum:
            self.residuals = (-self.decoder.both_orders(self.clean(part), part.edges.pairs)).sigmoid().square()
            if part is not self.whole:  # its edges have no history, so they start where the threshold puts them
                self.scores = paced(self.scores, self.residuals, pace, settings.difficulty_weight, 0)

    def bounds(self) -> tuple[int, int]:
        """The fewest and the most edges to hide."""
        floor = max(int(FLOOR * len(self.part.edges)), 1)
        return floor, max(int(self.settings.mask_ratio * len(self.part.edges)), floor)

    def choose_mask(self, epoch: int) -> dict[str, Tensor]:
        settings, pace = self.settings, threshold(epoch, self.settings.epochs, self.settings.pace)
        self.pace, self.epoch, self.last_epoch = self.tensor(pace), self.tensor(epoch), epoch
        if epoch % settings.refresh_every == 0:
            self.refresh(pace)
        total, (floor, cap) = len(self.part.edges), self.bounds()
        if not settings.curriculum:
            self.roles = RANDOM * (torch.randperm(total, device=self.device) < cap)
            return {}
        self.scores = paced(self.scores, self.residuals, pace, settings.difficulty_weight, settings.inertia)
        admitted = (self.scores >= 0.5).sum()
        count = admitted.clamp(floor, cap)
        self.roles = split_mask(easiest_first(self.scores, self.residuals), count, settings.split_ratio)
        counts = {
            "admitted": admitted,
            "hidden": count,
            "hidden as easy": (self.roles == EASY).sum(),
            "floor": self.tensor(floor),
            "cap": self.tensor(cap),
        }
        lines = {name: value / total for name, value in counts.items()} | {"λ": self.pace}
        return {f"The pace, in shares of all edges/{name}": value for name, value in lines.items()}

    def draw_hidden(self) -> tuple[Tensor, Tensor]:
        """The hidden edges of this step's loss, each in either order, and their weights."""
        order = torch.randperm(len(self.roles), device=self.device)
        so_far = (self.roles[order] != VISIBLE).cumsum(0)
        # A GPU pads with weightless edges instead of telling the host how many there are.
        size = min(int(so_far[-1]) if so_far.is_cpu else self.bounds()[1], self.settings.most_pairs)
        numbers = torch.arange(1, size + 1, device=self.device)
        pairs = self.part.edges.pairs[:, order[torch.searchsorted(so_far, numbers.minimum(so_far[-1]))]]
        real = numbers <= so_far[-1]
        return torch.where(torch.rand(size, device=self.device) < 0.5, pairs, pairs.flip(0)), real / real.sum()

    def step(self, epoch: int) -> dict[str, Tensor]:
        pace = self.choose_mask(epoch)
        layers, (pairs, weights) = self.encode(self.part, self.roles == VISIBLE), self.draw_hidden()
        pairs, ones = torch.cat([pairs, self.part.edges.non_edges(len(weights))], dim=1), torch.ones_like(weights)
        loss = self.decoder.loss(layers, pairs, torch.cat([ones, -ones]), weights.repeat(2))
        self.optimiser.minimise(loss, self.settings.learning_rate, clip=(self.encoder, self.decoder))
        if self.held_out and (epoch + 1) % CHECK_EVERY == 0:
            layers = self.layers()
            auc = separation(*(self.decoder.both_orders(layers, pairs) for pairs in self.held_out))
            self.keep(epoch + 1, when=auc >= self.best_auc)
            self.best_auc = self.best_auc.maximum(auc)
        return {"loss": loss} | pace

    def diagnostics(self, truth: Truth) -> list[panels.Panel]:
        part, role = self.part, self.roles.numpy(force=True)
        if part is not self.whole and self.epoch != self.last_epoch:  # a checkpoint, whose subgraph is gone
            return []
        if not self.drawn:
            ends = part.edges.pairs.numpy(force=True)
            self.drawn = patch(self.given.graph if part is self.whole else Graph.build("", part.node_count, ends))
        drawn, segments = self.drawn
        groups = {
            name: segments[role[drawn] == number].reshape(-1, 2).T
            for number, name in enumerate(("visible", "hidden as easy", "hidden at random"))
        }
        found = [
            panels.scatter(
                "segments",
                "This epoch's mask",
                groups,
                "A small piece of the graph.",
            )
        ]
        if not self.settings.curriculum or not self.pace:
            return found
        marks = {"λ / β": min(float(self.pace) / self.settings.difficulty_weight, 1)}
        note = "Edges left of the line gain selection score, and those right of it lose some."
        found.append(
            panels.histogram(
                "How hard each edge is",
                {"edges": self.residuals},
                (0, 1),
                note,
                x_title="Residual (1 − p)²",
                marks=marks,
            )
        )
        if truth.class_names:
            ordered = part.positions[part.edges.pairs[:, easiest_first(self.scores, self.residuals)]]
            shares = [panels.same_class_share(truth.labels, pairs) for pairs in (*ordered.tensor_split(4, 1), ordered)]
            names, note = (
                ("easiest", "second", "third", "hardest", "all edges"),
                "Edges in quarters by difficulty. Falling bars mean yes.",
            )
            found.append(
                panels.by_category(
                    "bars",
                    "Are cross-class edges the hard ones?",
                    names,
                    {"edges": shares},
                    note,
                    y_title="Same-class share",
                )
            )
        return found
