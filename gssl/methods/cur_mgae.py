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
from gssl.analysis.scoring import pair_auc
from gssl.methods import fields
from gssl.methods.base import Method
from gssl.methods.card import About, Formula, Paper, Rule
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.edges import Edges, some
from gssl.nn.encoders import Stack
from gssl.nn.layers import Dropout, GCNLayer, Linear, SAGELayer
from gssl.nn.losses import edge_loss
from gssl.nn.optimiser import Adam
from gssl.nn.sparse import normalised, row_means
from gssl.settings import Record

FLOOR = 0.1  # of the edges; an untrained model finds none easy, and would otherwise never start
CHECK_EVERY = 5
CHUNK = 4096  # pairs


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
    order = order[residuals[order].argsort(stable=True)]
    return order[scores[order].argsort(descending=True, stable=True)]


def split_mask(order: Tensor, count: int, ratio: float) -> tuple[Tensor, Tensor]:
    """The easy part of a mask of `count` edges, and the random part."""
    easy, rest = order[: int(ratio * count)], order[int(ratio * count) :]
    return easy, rest[some(len(rest), count - len(easy), order.device)]


class CurMGAE(Method):
    Settings = CurMGAESettings
    about = About(
        title="Cur-MGAE",
        idea=(
            "Hide some edges, and learn to tell them from non-edges. The model's own error says how hard each edge is, "
            "so training hides a few easy edges first and admits harder ones as a threshold rises. "
            "Part of each mask stays random, or the model would rehearse the same few edges for ever."
        ),
        formulas=(
            Formula(
                latex=r"L = -\operatorname*{mean}_{uv \text{ hidden}} \ln p_{uv} "
                r"- \operatorname*{mean}_{uv \text{ non-edge}} \ln(1 - p_{uv})"
            ),
            Formula(
                latex=r"s_e \leftarrow \operatorname{clip}\big(s_e + (\lambda_t - "
                r"\beta\,(1 - p_e)^2) / \gamma,\, 0,\, 1\big)",
                when={"curriculum": True},
            ),
        ),
        paper=Paper(
            key="curmgae",
            title="Self-supervised Masked Graph Autoencoder via Structure-aware Curriculum",
            venue="ICML",
            year=2025,
        ),
        fidelity="re-implemented from the paper",
        reading="Losses with and without the curriculum do not compare, because their tasks differ.",
        fewest_edges=2,
        order=1,
        quick=(
            Rule(
                note="With this many edges, difficulty is measured every fifth epoch and the loss uses a sample.",
                when={"edges": (10_000, None)},
                settings={"refresh_every": 5, "most_pairs": 5000},
            ),
            fields.LARGE_VALUES,
        ),
        published={"any": {"decoder_width": 256}},
        published_note="Its own settings could not be had. These are those of its backbone, S2GAE, "
        "with an inferred schedule.",
    )

    def __init__(self, settings: CurMGAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings, self.edges = settings, Edges(given.graph, device)
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        self.encoder = Stack(
            [self.x.shape[1]] + [settings.width] * settings.layers,
            lambda width, last: nn.ReLU() if last else nn.Sequential(nn.ReLU(), Dropout(settings.dropout)),
            layer=GCNLayer if settings.backbone == "gcn" else SAGELayer,
        )
        hidden = settings.decoder_width
        self.decoder = nn.Sequential(
            Linear(settings.layers**2 * settings.width, hidden), nn.ReLU(), Dropout(settings.dropout), Linear(hidden, 1)
        )
        self.to(device)
        self.optimiser = Adam(self.parameters())
        self.scores = self.residuals = torch.zeros(len(self.edges), device=device)
        self.mask = self.edges.keys[:0], self.edges.keys[:0]
        self.pace, self.best_auc = 0.0, -1.0
        self.patch = patch(given.graph)

    def encode(self, visible: Tensor | None = None) -> Tensor:
        """(nodes, layers, width), seeing only the visible edges."""
        edges = self.edges
        visible = torch.ones_like(self.scores) if visible is None else visible
        if self.settings.backbone == "gcn":
            weights = normalised(edges.pattern, edges.spread(visible))
        else:
            weights = row_means(edges.pattern, edges.spread(visible, loop=0))
        return torch.stack(self.encoder.every_layer(self.x, edges.pattern, weights), dim=1)

    def decode(self, layers: Tensor, pairs: Tensor) -> Tensor:
        """Cross-correlation: every layer of one end times every layer of the other."""
        first, second = (layers.index_select(0, ends) for ends in pairs)
        return self.decoder((first[:, :, None] * second[:, None]).flatten(1))[:, 0]

    def score_pairs(self, pairs: Tensor) -> Tensor:
        """The decoder is not symmetric, so this is the mean logit of both orders."""
        training = self.training
        with torch.no_grad():
            layers = self.eval().encode()
            logits = [
                self.decode(layers, part) + self.decode(layers, part.flip(0)) for part in pairs.split(CHUNK, dim=1)
            ]
        self.train(training)
        return torch.cat(logits) / 2

    def choose_mask(self, epoch: int) -> dict[str, Tensor]:
        settings, total = self.settings, len(self.edges)
        floor = max(int(FLOOR * total), 1)
        cap = max(int(settings.mask_ratio * total), floor)
        if not settings.curriculum:
            self.mask = self.edges.keys[:0], some(total, cap, self.device)
            return {}
        if epoch % settings.refresh_every == 0:
            self.residuals = (-self.score_pairs(self.edges.pairs)).sigmoid().square()
        self.pace = threshold(epoch, settings.epochs, settings.pace)
        self.scores = paced(self.scores, self.residuals, self.pace, settings.difficulty_weight, settings.inertia)
        admitted = int((self.scores >= 0.5).sum())
        count = min(max(admitted, floor), cap)
        self.mask = split_mask(easiest_first(self.scores, self.residuals), count, settings.split_ratio)
        shares = {
            "admitted": admitted,
            "hidden": count,
            "hidden as easy": len(self.mask[0]),
            "floor": floor,
            "cap": cap,
        }
        lines = {name: value / total for name, value in shares.items()} | {"λ": self.pace}
        return {f"The pace, in shares of all edges/{name}": self.tensor(value) for name, value in lines.items()}

    def step(self, epoch: int) -> dict[str, Tensor]:
        pace = self.choose_mask(epoch)
        hidden = torch.cat(self.mask)
        layers = self.encode(torch.ones_like(self.scores).index_fill(0, hidden, 0))
        pairs = self.edges.pairs[:, hidden[some(len(hidden), self.settings.most_pairs, self.device)]]
        pairs = torch.where(torch.rand(pairs.shape[1], device=self.device) < 0.5, pairs, pairs.flip(0))
        loss = edge_loss(*self.decode(layers, torch.cat([pairs, self.edges.non_edges(pairs.shape[1])], dim=1)).chunk(2))
        self.optimiser.minimise(loss, self.settings.learning_rate, clip=(self.encoder, self.decoder))
        held_out = self.given.validation_links
        if held_out and (epoch + 1) % CHECK_EVERY == 0:
            scores = self.score_pairs(self.tensor(held_out.ends)).numpy(force=True)
            if (auc := pair_auc(held_out.linked, scores)) >= self.best_auc:
                self.best_auc = auc
                self.keep(epoch + 1)
        return {"loss": loss} | pace

    def embed(self) -> Tensor:
        return self.encode().flatten(1)

    def diagnostics(self, truth: Truth) -> list[panels.Panel]:
        role = np.zeros(len(self.edges), int)
        for number, part in enumerate(self.mask, start=1):
            role[part.numpy(force=True)] = number
        drawn, segments = self.patch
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
        marks = {"λ / β": min(self.pace / self.settings.difficulty_weight, 1)}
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
            quarters = self.edges.pairs[:, easiest_first(self.scores, self.residuals)].tensor_split(4, dim=1)
            shares = [panels.same_class_share(truth.labels, pairs) for pairs in (*quarters, self.edges.pairs)]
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
