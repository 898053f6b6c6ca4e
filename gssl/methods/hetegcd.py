"""HeteGCD: "Statistics-Aware Dual-Prototype Learning for Generalized Category Discovery on Heterophilous Graphs".

Only a summary without equations was available, so this is a reconstruction on SimGCD's losses.
"""

from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from gssl.analysis import panels
from gssl.analysis.discovery import constrained_kmeans, matching
from gssl.data.hops import two_hop_adjacency
from gssl.errors import GsslError
from gssl.methods import fields
from gssl.methods.base import Method
from gssl.methods.card import About, Formula, Paper, Rule
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.dense import glorot, start_small
from gssl.nn.edges import Edges, some
from gssl.nn.encoders import H2GCNEncoder, Stack, relu_between
from gssl.nn.layers import Linear
from gssl.nn.losses import unit
from gssl.nn.optimiser import Adam
from gssl.nn.sparse import Pattern, normalised, row_means, spmm
from gssl.settings import Record

STUDENT_TEMPERATURE = 0.1
WARM_UP, CHECK_EVERY, NEAR_BEST = 20, 5, 0.97
BATCH = 128


class DiscoverySettings(Record):
    """What HeteGCD shares with SimGCD."""

    epochs: fields.Epochs = 200
    balance_weight: float = Field(
        1.0, ge=0, le=10, description="ε: pressure towards clusters of equal size. Try 0.3 for unequal classes."
    )
    supervised_weight: float = Field(
        0.35, ge=0, le=1, description="λ: weight of the labelled losses against the unlabelled ones."
    )
    width: fields.Width = 64
    feature_drop: fields.FeatureDrop = 0.3
    edge_drop: fields.EdgeDrop = 0.3
    learning_rate: fields.LearningRate = 0.005
    weight_decay: fields.WeightDecay = 5e-4
    scaling: fields.Scaling = "unit-length"


class HeteGCDSettings(DiscoverySettings):
    distribution_weight: float = Field(
        2.0, ge=0, le=20, description="γ: weight of the neighbourhood prototypes; 0 switches them off."
    )
    feature_stream: bool = Field(True, description="Encode a node's own features.")
    difference_stream: bool = Field(True, description="Encode its difference from its neighbours' mean.")
    start: Literal["k-means", "random"] = Field("k-means", description="Where the feature prototypes start.")


def supervised_contrast(projections: Tensor, groups: Tensor, temperature: float) -> Tensor:
    """Each row's positives are the other rows of its group."""
    itself = torch.eye(len(groups), dtype=torch.bool, device=groups.device)
    log_chances = (projections @ projections.T / temperature).masked_fill(itself, -1e4).log_softmax(dim=1)
    positives = (groups[:, None] == groups) & ~itself
    return -((log_chances * positives).sum(dim=1) / positives.sum(dim=1)).mean()


def distribution_scores(hops: list[Pattern], assignments: Tensor) -> tuple[Tensor, list[Tensor]]:
    """How well each node's mix of classes at each distance fits each class's typical mix; and those typical mixes."""
    total, counted, prototypes = torch.zeros_like(assignments), torch.zeros_like(assignments), []
    for pattern in hops:
        mixes, present = spmm(pattern, row_means(pattern), assignments), (pattern.starts.diff() > 0)[:, None]
        weight = (assignments * present).sum(dim=0)
        prototypes.append(assignments.T @ mixes / weight.clamp(min=1e-8)[:, None])
        available = present & (weight > 1e-8)
        total += (1 - torch.cdist(mixes, prototypes[-1], p=1) / 2) * available
        counted += available
    return total / counted.clamp(min=1), prototypes


class DualStream(nn.Module):
    """A node's features and its difference from its neighbours' mean, each encoded, then mixed by a gate."""

    def __init__(self, inputs: int, width: int, own: bool, difference: bool, edges: Edges) -> None:
        super().__init__()
        self.edges, self.is_difference = edges, [False] * own + [True] * difference
        self.first = nn.ParameterList(glorot(inputs, width) for _ in self.is_difference)
        self.biases = nn.ParameterList(nn.Parameter(torch.zeros(width)) for _ in self.first)
        self.rest = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.ReLU(), Linear(width, width)) for _ in self.first
        )
        self.gate, self.mean_gate = Linear(2 * width, 1), torch.zeros(())

    def forward(self, x: features.Features, visible: Tensor) -> Tensor:
        streams = []
        for difference, weight, bias, rest in zip(self.is_difference, self.first, self.biases, self.rest, strict=True):
            rows, pattern = features.linear(x, weight), self.edges.pattern
            if difference:  # (X - P X) W, without forming X - P X
                rows = rows - spmm(pattern, row_means(pattern, self.edges.spread(visible, loop=0)), rows)
            streams.append(rest(rows + bias))
        if len(streams) == 1:
            return streams[0]
        gate = self.gate(torch.cat(streams, dim=1)).sigmoid()
        self.mean_gate = gate.detach().mean()
        return torch.lerp(streams[0], streams[1], gate)


SHORTER = Rule(
    note="On a graph this large it trains for fewer epochs.", when={"nodes": (2000, None)}, settings={"epochs": 100}
)
LOSS = Formula(
    latex=r"L = \lambda\,(\text{CE} + \text{SupCon}) + (1 - \lambda)(\text{Distil} "
    r"+ \varepsilon\,\text{Balance} + \text{Con})"
)


class HeteGCD(Method):
    Settings: ClassVar[type[Record]] = HeteGCDSettings
    about = About(
        title="HeteGCD",
        idea=(
            "Only half of the classes have labels, and every node must join a known class or a newly found one. "
            "Classmates need not be linked, "
            "but they differ from their neighbours alike and see the same mix of classes around them. "
            "So each class gets two prototypes: an embedding, and a neighbourhood mix."
        ),
        formulas=(
            Formula(
                latex=r"\ell_{ik} = \cos(z_i, w_k) + \gamma \operatorname*{mean}_{r = 1, "
                r"2} \big(1 - \tfrac12 \lVert D_i^r - \Pi_k^r \rVert_1\big)"
            ),
            LOSS,
        ),
        paper=Paper(
            key="hetegcd",
            title="HeteGCD: Statistics-Aware Dual-Prototype Learning for Generalized "
            "Category Discovery on Heterophilous Graphs",
            venue="arXiv:2610.36696",
            year=2026,
            authors="Xi and others",
        ),
        fidelity="reconstructed from a summary",
        tasks=("discovery",),
        uses_labels=True,
        order=4,
        quick=(SHORTER,),
        published_note="Its authors tune each graph and their values are unknown. These are the defaults, "
        "with 200 epochs.",
    )

    def __init__(self, settings: HeteGCDSettings, given: Given, device: torch.device, encoder: str = "dual") -> None:
        super().__init__(settings, given, device)
        assert given.supervision
        if not (settings.feature_stream or settings.difference_stream):
            raise GsslError("At least one of feature_stream and difference_stream must be on.")
        graph, width, self.settings, self.supervision = given.graph, settings.width, settings, given.supervision
        self.x, self.edges = features.on_device(graph.inputs, settings.scaling, device), Edges(graph, device)
        inputs, classes = self.x.shape[1], self.supervision.classes
        self.encoder: nn.Module = {
            "dual": lambda: DualStream(inputs, width, settings.feature_stream, settings.difference_stream, self.edges),
            "gcn": lambda: Stack([inputs, width, width], relu_between),
            "h2gcn": lambda: H2GCNEncoder(graph, width, width, 0, device),
        }[encoder]()
        self.projector = nn.Sequential(Linear(width, width), nn.GELU(), Linear(width, width))
        started = [self.projector, self.encoder] if encoder == "dual" else [self.projector]
        start_small(*(p for part in started for p in part.parameters() if p.dim() == 2))
        self.prototypes = nn.Parameter(unit(torch.randn(classes, width)))
        self.extra = nn.Buffer(torch.zeros(graph.node_count, classes))  # γ_e s, which a checkpoint must hold too
        self.to(device)
        self.labelled, self.labels = (
            self.tensor(self.supervision.train.nodes),
            self.tensor(self.supervision.train.labels),
        )
        if settings.start == "k-means":
            fixed = self.supervision.train.spread(graph.node_count)
            rng = np.random.default_rng(int(torch.randint(2**31, (), device="cpu")))
            centres, _ = constrained_kmeans(unit(self.embed()).numpy(force=True), fixed, classes, rng)
            self.prototypes.data = unit(self.tensor(centres).float())
        self.optimiser = Adam(self.parameters(), settings.weight_decay)
        adjacencies = (graph.adjacency, two_hop_adjacency(graph)) if settings.distribution_weight else ()
        self.hops = [Pattern.of(adjacency, device) for adjacency in adjacencies]
        self.fit, self.mixes, self.best = torch.zeros_like(self.extra), list[Tensor](), 0.0

    def encode(self, feature_drop: float, edge_drop: float) -> Tensor:
        x = features.drop_columns(self.x, feature_drop) if feature_drop else self.x
        visible = self.edges.kept(edge_drop) if edge_drop else torch.ones_like(self.edges.keys)
        if isinstance(self.encoder, Stack):
            return self.encoder(x, self.edges.pattern, normalised(self.edges.pattern, self.edges.spread(visible)))
        return self.encoder(x, visible)

    def embed(self) -> Tensor:
        return self.encode(0, 0)

    def fused(self, z: Tensor) -> Tensor:
        return unit(z) @ unit(self.prototypes).T + self.extra

    def predict(self) -> Tensor:
        return self.fused(self.embed())

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings, done = self.settings, epoch + 1
        weight = settings.distribution_weight * min(max((done - WARM_UP) / WARM_UP, 0), 1)
        torch.mul(self.fit, weight, out=self.extra)
        terms = self.losses(teacher_temperature=0.07 - 0.03 * min(epoch / 30, 1))
        unlabelled = terms["distil"] + settings.balance_weight * terms["balance"] + terms["contrast"]
        loss = torch.lerp(unlabelled, terms["cross-entropy"] + terms["supervised contrast"], settings.supervised_weight)
        self.optimiser.minimise(loss, settings.learning_rate)
        if done >= WARM_UP and done % CHECK_EVERY == 0:
            self.check_and_refresh(done)
        schedule = {"Weight of the neighbourhood prototypes/γ": self.tensor(weight)} if self.hops else {}
        return {"loss": loss} | {f"The five loss terms/{name}": term for name, term in terms.items()} | schedule

    def losses(self, teacher_temperature: float) -> dict[str, Tensor]:
        views = [self.encode(self.settings.feature_drop, self.settings.edge_drop) for _ in range(2)]
        # Classes come first, (views, classes, nodes), since a softmax along a short last axis is slow.
        scores = torch.stack([self.fused(z).T for z in views])
        log_chances, teacher = (
            (scores / STUDENT_TEMPERATURE).log_softmax(dim=1),
            (scores.detach() / teacher_temperature).softmax(dim=1),
        )
        usage = log_chances.exp().mean(dim=(0, 2))

        def contrast(nodes: Tensor, groups: Tensor, temperature: float) -> Tensor:
            projections = unit(self.projector(torch.cat([z.index_select(0, nodes) for z in views])))
            return supervised_contrast(projections, groups.repeat(2), temperature)

        batch, chosen = some(self.edges.nodes, BATCH, self.device), some(len(self.labelled), BATCH, self.device)
        return {
            "cross-entropy": functional.nll_loss(log_chances.index_select(2, self.labelled), self.labels.expand(2, -1)),
            "supervised contrast": contrast(self.labelled[chosen], self.labels[chosen], 0.07),
            "distil": -(teacher.flip(0) * log_chances).sum(dim=1).mean(),
            "balance": (usage * (usage * len(usage)).clamp(min=1e-12).log()).sum(),
            "contrast": contrast(batch, batch, 1.0),
        }

    @torch.no_grad()
    def check_and_refresh(self, done: int) -> None:
        scores, validation = self.predict(), self.supervision.validation
        self.consider(
            done, float(np.mean(scores.argmax(dim=1).numpy(force=True)[validation.nodes] == validation.labels))
        )
        assignments = (scores / STUDENT_TEMPERATURE).softmax(dim=1)
        assignments[self.labelled] = functional.one_hot(self.labels, scores.shape[1]).float()
        self.fit, self.mixes = distribution_scores(self.hops, assignments)

    def consider(self, done: int, accuracy: float) -> None:
        """Keep the latest epoch that is near the best. A later best is itself later, so one pass is enough."""
        self.best = max(self.best, accuracy)
        if accuracy >= NEAR_BEST * self.best:
            self.keep(done)

    def diagnostics(self, truth: Truth) -> list[panels.Panel]:
        scores, names, shares = self.predict(), truth.class_names, {}
        slots, own = scores.argmax(dim=1), scores - self.extra
        if isinstance(self.encoder, DualStream) and len(self.encoder.first) == 2:
            shares["mean gate"] = self.encoder.mean_gate
        if self.hops:
            shares["predictions changed"] = (own.argmax(dim=1) != slots).float().mean()
        note = (
            "The gate is the weight of the difference stream. "
            "Changed predictions are those that the neighbourhood prototypes overturn."
        )
        found = [panels.curve("What the graph contributes", shares, note, "Share")] if shares else []
        if not self.mixes:
            return found
        known = truth.labels >= 0
        order = np.argsort(
            matching(slots.numpy(force=True)[known], truth.labels[known], len(names))
        )  # each class's slot
        true_mixes = distribution_scores(
            self.hops, functional.one_hot(self.tensor(truth.labels + 1), len(names) + 1)[:, 1:].float()
        )[1]
        for steps, learned, true in zip(("one step", "two steps"), self.mixes, true_mixes, strict=True):
            pairs = {"class pairs": (true.flatten(), learned[order][:, order].flatten())}
            note = "One point for each class and each class around it. On the diagonal, the prototype is right."
            found.append(
                panels.scatter(
                    "points", f"Class mix {steps} away", pairs, note, x_title="True share", y_title="Prototype's share"
                )
            )
        node = int((self.extra.gather(1, slots[:, None])[:, 0] - self.extra.mean(dim=1)).argmax())
        rows = {"features": own[node, order], "neighbourhood": self.extra[node, order], "sum": scores[node, order]}
        note = f"Node {self.given.graph.node_ids[node]}, whose neighbourhood speaks most clearly."
        return [*found, panels.by_category("bars", "One node's scores", names, rows, note)]
