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
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.edges import Edges, some
from gssl.nn.encoders import H2GCNEncoder, Stack, relu_between
from gssl.nn.kernels.dense import glorot, matmul, start_small
from gssl.nn.kernels.sparse import Pattern, normalised, row_means, spmm
from gssl.nn.layers import Linear
from gssl.nn.losses import unit
from gssl.nn.optimiser import Adam
from gssl.nn.scores import Marking
from gssl.nn.subgraphs import Subgraph, host_generator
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
    sample_nodes: fields.SampleNodes = 0


def supervised_contrast(projections: Tensor, groups: Tensor, temperature: float) -> Tensor:
    """Each row's positives are the other rows of its group."""
    logits = matmul(projections / temperature, projections.T)
    wanted = (groups[:, None] == groups).to(logits.dtype).fill_diagonal_(0)
    return functional.cross_entropy(logits.fill_diagonal_(-1e4), wanted.div_(wanted.sum(dim=1, keepdim=True)))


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

    def __init__(self, inputs: int, width: int, own: bool, difference: bool) -> None:
        super().__init__()
        self.is_difference = [False] * own + [True] * difference
        self.first = nn.ParameterList(glorot(inputs, width) for _ in self.is_difference)
        self.biases = nn.ParameterList(nn.Parameter(torch.zeros(width)) for _ in self.first)
        self.rest = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.ReLU(), Linear(width, width)) for _ in self.first
        )
        self.gate, self.mean_gate = Linear(2 * width, 1), torch.zeros(())

    def forward(self, x: features.Features, edges: Edges, visible: Tensor) -> Tensor:
        streams = []
        for difference, weight, bias, rest in zip(self.is_difference, self.first, self.biases, self.rest, strict=True):
            rows, pattern = features.linear(x, weight), edges.pattern
            if difference:  # (X - P X) W, without forming X - P X
                rows = rows - spmm(pattern, row_means(pattern, edges.spread(visible, loop=0)), rows)
            streams.append(rest(rows + bias))
        if len(streams) == 1:
            return streams[0]
        gate = self.gate(torch.cat(streams, dim=1)).sigmoid()
        self.mean_gate = gate.detach().mean()
        return torch.lerp(streams[0], streams[1], gate)


class HeteGCD(Method):
    Settings: ClassVar[type[Record]] = HeteGCDSettings
    about = read_about("hetegcd.toml")

    def __init__(self, settings: HeteGCDSettings, given: Given, device: torch.device, encoder: str = "dual") -> None:
        super().__init__(settings, given, device)
        assert given.supervision
        if not (settings.feature_stream or settings.difference_stream):
            raise GsslError("At least one of feature_stream and difference_stream must be on.")
        graph, width, self.settings, self.supervision = given.graph, settings.width, settings, given.supervision
        if "whole" not in given.shared:
            x = features.on_device(graph.inputs, settings.scaling, device)
            adjacencies = (graph.adjacency, two_hop_adjacency(graph)) if settings.distribution_weight else ()
            given.shared["whole"] = Subgraph.whole(x, graph.adjacency, device)
            given.shared["hops"] = [Pattern.of(adjacency, device) for adjacency in adjacencies]
        self.whole: Subgraph = given.shared["whole"]
        self.hops: list[Pattern] = given.shared["hops"]
        inputs, classes = self.whole.x.shape[1], self.supervision.classes
        self.encoder: nn.Module = {
            "dual": lambda: DualStream(inputs, width, settings.feature_stream, settings.difference_stream),
            "gcn": lambda: Stack([inputs, width, width], relu_between),
            "h2gcn": lambda: H2GCNEncoder(graph, width, width, 0, device),
        }[encoder]()
        self.projector = nn.Sequential(Linear(width, width), nn.GELU(), Linear(width, width))
        started = [self.projector, self.encoder] if encoder == "dual" else [self.projector]
        start_small(*(p for part in started for p in part.parameters() if p.dim() == 2))
        self.prototypes = nn.Parameter(unit(torch.randn(classes, width)))
        self.extra = nn.Buffer(torch.zeros(graph.node_count, classes))  # γ_e s, which a checkpoint must hold too
        self.to(device)
        self.taught, self.held_out = (
            Marking(part.nodes, part.labels, device) for part in (self.supervision.train, self.supervision.validation)
        )
        self.fixed = self.supervision.train.spread(graph.node_count)
        if settings.start == "k-means":
            part = self.draw()[0]
            rows = unit(self.encode(part, 0, 0)).numpy(force=True)
            centres, _ = constrained_kmeans(rows, self.fixed[part.nodes], classes, host_generator())
            self.prototypes.data = unit(self.tensor(centres).float())
        self.optimiser = Adam(self.parameters(), settings.weight_decay)
        self.fit, self.mixes, self.best = torch.zeros_like(self.extra), list[Tensor](), self.tensor(0.0)

    def draw(self) -> tuple[Subgraph, Marking]:
        """What one step sees, and the labelled nodes in it."""
        part = self.whole.sample(self.settings.sample_nodes, including=self.supervision.train.nodes)
        if part is self.whole:
            return part, self.taught
        labels = self.fixed[part.nodes]
        return part, Marking(np.flatnonzero(labels >= 0), labels[labels >= 0], self.device)

    def encode(self, part: Subgraph, feature_drop: float, edge_drop: float) -> Tensor:
        x, edges = features.drop_columns(part.x, feature_drop) if feature_drop else part.x, part.edges
        visible = edges.kept(edge_drop) if edge_drop else torch.ones_like(edges.keys)
        if isinstance(self.encoder, Stack):
            return self.encoder(x, edges.pattern, normalised(edges.pattern, edges.spread(visible)))
        return self.encoder(x, edges, visible) if isinstance(self.encoder, DualStream) else self.encoder(x)

    @once_per_snapshot
    def embed(self) -> Tensor:
        return self.encode(self.whole, 0, 0)

    def predict(self) -> Tensor:
        return unit(self.embed()) @ unit(self.prototypes).T + self.extra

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
        part, taught = self.draw()
        views = torch.cat([self.encode(part, self.settings.feature_drop, self.settings.edge_drop) for _ in range(2)])
        extra = self.extra if part is self.whole else self.extra[part.positions]
        # Classes come first, (views, classes, nodes), since a softmax along a short last axis is slow.
        cosines = matmul(unit(views), unit(self.prototypes).T).unflatten(0, (2, -1))
        scores = (cosines + extra).transpose(1, 2).contiguous()
        log_chances, teacher = (
            (scores / STUDENT_TEMPERATURE).log_softmax(dim=1),
            (scores.detach() / teacher_temperature).softmax(dim=1),
        )
        usage = log_chances.exp().mean(dim=(0, 2))

        batch, chosen = some(part.node_count, BATCH, self.device), some(len(taught.nodes), BATCH, self.device)
        nodes = torch.cat([ends + view * part.node_count for ends in (taught.nodes[chosen], batch) for view in (0, 1)])
        labelled, drawn = unit(self.projector(views.index_select(0, nodes))).split([2 * len(chosen), 2 * len(batch)])
        return {
            "cross-entropy": functional.nll_loss(
                log_chances.index_select(2, taught.nodes), taught.labels.expand(2, -1)
            ),
            "supervised contrast": supervised_contrast(labelled, taught.labels[chosen].repeat(2), 0.07),
            "distil": -(teacher.flip(0) * log_chances).sum(dim=1).mean(),
            "balance": (usage * (usage * len(usage)).clamp(min=1e-12).log()).sum(),
            "contrast": supervised_contrast(drawn, batch.repeat(2), 1.0),
        }

    @torch.no_grad()
    def check_and_refresh(self, done: int) -> None:
        scores = self.predict()
        self.consider(done, self.held_out.accuracy(scores))
        assignments = (scores / STUDENT_TEMPERATURE).softmax(dim=1)
        assignments[self.taught.nodes] = functional.one_hot(self.taught.labels, scores.shape[1]).float()
        self.fit, self.mixes = distribution_scores(self.hops, assignments)

    def consider(self, done: int, accuracy: Tensor) -> None:
        """Keep the latest epoch that is near the best. A later best is itself later, so one pass is enough."""
        self.best = self.best.maximum(accuracy)
        self.keep(done, when=accuracy >= NEAR_BEST * self.best)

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
        if "true mixes" not in self.given.shared:  # only the first trial is watched
            members = functional.one_hot(self.tensor(truth.labels + 1), len(names) + 1)[:, 1:].float()
            self.given.shared["true mixes"] = distribution_scores(self.hops, members)[1]
        true_mixes = self.given.shared["true mixes"]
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
