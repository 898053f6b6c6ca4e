"""CaliGCL (NeurIPS 2025): contrastive learning with partitioned similarity and a pair discriminator.

Its full text, settings and code were not found. Views and encoder follow GRACE's code; the defaults are inferred.
"""

import math
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from gssl.analysis import panels
from gssl.analysis.spectrum import structure_code
from gssl.errors import GsslError
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.edges import FreePairs, among, pair_keys, some
from gssl.nn.encoders import Stack
from gssl.nn.kernels.dense import PReLU, block_rows, product
from gssl.nn.kernels.info_nce import partitioned_contrast
from gssl.nn.layers import Linear
from gssl.nn.losses import unit
from gssl.nn.neighbours import nearest
from gssl.nn.optimiser import Adam
from gssl.nn.subgraphs import Subgraph
from gssl.settings import Record

LARGEST_EXPONENT = 60  # K / τ; single precision overflows near 88
ROUNDS = 5  # of encoder steps in the calibrated phase, with discriminator steps before each
FIRST_LESSON, LATER_LESSONS = 50, 10  # discriminator steps
MOST_POSITIVES, NEGATIVES_EACH, DISCRIMINATOR_RATE = 512, 5, 5e-3
WATCHED_NODES = 200


class ContrastSettings(Record):
    """What CaliGCL shares with GRACE."""

    epochs: fields.Epochs = 200
    width: fields.Width = 128
    activation: Literal["relu", "prelu"] = Field("relu", description="After each encoder layer.")
    temperature: fields.Temperature = 0.4
    batch_size: fields.BatchSize = 512
    edge_drop_1: fields.EdgeDrop = 0.2
    feature_drop_1: fields.FeatureDrop = 0.3
    edge_drop_2: fields.EdgeDrop = 0.4
    feature_drop_2: fields.FeatureDrop = 0.4
    learning_rate: fields.LearningRate = 1e-3
    weight_decay: fields.WeightDecay = 1e-5
    scaling: fields.Scaling = "row-sum"
    sample_nodes: fields.SampleNodes = 0


class CaliGCLSettings(ContrastSettings):
    blocks: int = Field(2, ge=1, le=16, description="K: parts that similarity is taken over; 1 is plain cosine.")
    shuffle: bool = Field(True, description="Deal the coordinates into blocks afresh in each step.")
    discriminator: bool = Field(True, description="Let a discriminator overrule which pairs are positive.")
    calibrated_share: float = Field(0.25, ge=0, le=1, description="Share of the epochs, at the end, that it does so.")
    threshold: float = Field(0.5, ge=0, le=1, description="η: the score from which a pair counts as positive.")
    balanced: bool = Field(
        True, description="Correct the discriminator's loss for seeing more negatives than positives."
    )
    neighbours: int = Field(10, ge=1, le=200, description="k: it learns from edges whose ends are this near.")
    shortlist: int = Field(32, ge=0, le=256, description="Nearest other nodes that it judges for each anchor.")
    structure_size: int = Field(32, ge=0, le=256, description="t: eigenvectors that tell it where a node sits.")


def balanced_loss(positive: Tensor, negative: Tensor, balanced: bool = True) -> Tensor:
    """Balanced softmax, which for two classes is cross-entropy on logits shifted by the log of their ratio."""
    shift = math.log(len(positive) / len(negative)) if balanced else 0.0
    return torch.cat([functional.softplus(-positive - shift), functional.softplus(negative + shift)]).mean()


class CaliGCL(Method):
    Settings: ClassVar[type[Record]] = CaliGCLSettings
    about = read_about("caligcl.toml")

    def __init__(self, settings: CaliGCLSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        graph, width, self.settings = given.graph, settings.width, settings
        if width % settings.blocks:
            raise GsslError(f"blocks ({settings.blocks}) must divide width ({width}).")
        if settings.blocks / settings.temperature > LARGEST_EXPONENT:
            raise GsslError(f"blocks / temperature may be at most {LARGEST_EXPONENT}, or the similarity overflows.")
        x = features.on_device(graph.inputs, settings.scaling, device)
        self.whole = self.part = Subgraph.whole(x, graph.adjacency, device)  # `part` is what the last step saw
        self.encoder = Stack(
            [x.shape[1], 2 * width, width], lambda *_: nn.ReLU() if settings.activation == "relu" else PReLU()
        )
        self.projector = nn.Sequential(Linear(width, width), nn.ELU(), Linear(width, width))
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)

        self.calibrated_from = settings.epochs - round(
            settings.epochs * settings.calibrated_share * settings.discriminator
        )
        self.positives: Tensor | None = None  # the pairs that the discriminator last learnt from
        self.judged: tuple[Tensor, Tensor, Tensor] | None = None  # the last step's pool, candidates and verdicts
        if settings.discriminator:
            self.code = self.tensor(structure_code(graph.adjacency, settings.structure_size))
            sizes = (width + self.code.shape[1], 64, 32, 16, 1)
            self.judge = nn.Sequential(
                *[part for pair in pairwise(sizes) for part in (Linear(*pair), nn.ReLU())][:-1]
            ).to(device)
            self.judge_optimiser = Adam(self.judge.parameters())

    @once_per_snapshot
    def embed(self) -> Tensor:
        return self.clean(self.whole)

    def clean(self, part: Subgraph) -> Tensor:
        return self.encoder(part.x, part.edges.pattern, part.edges.weights)

    def pool(self, nodes: Tensor) -> Tensor:
        """Their encodings in one fresh view, then in another."""
        settings, x, edges, views = self.settings, self.part.x, self.part.edges, []
        for edge_drop, feature_drop in (
            (settings.edge_drop_1, settings.feature_drop_1),
            (settings.edge_drop_2, settings.feature_drop_2),
        ):
            weights = edges.dropped(edge_drop, both_directions=True)
            encoded = self.encoder(features.drop_columns(x, feature_drop), edges.pattern, weights)
            views.append(encoded.index_select(0, nodes))
        return torch.cat(views)

    def described(self, encoded: Tensor, nodes: Tensor) -> Tensor:
        """What the discriminator sees of each node. No gradient passes between it and the encoder."""
        code = self.code[self.part.positions[nodes]]
        return torch.cat([unit(encoded.detach()) * math.sqrt(encoded.shape[1]), code], dim=1)

    def logits(self, described: Tensor, pairs: Tensor) -> Tensor:
        return self.judge(described.index_select(0, pairs[0]) * described.index_select(0, pairs[1]))[:, 0]

    def teach_discriminator(self, first: bool) -> dict[str, Tensor]:
        """On the clean graph. Positives are linked and near; negatives are neither."""
        part, edges = self.part, self.part.edges
        with torch.no_grad():
            encoded = self.clean(part)
        count, everyone = edges.nodes, torch.arange(edges.nodes, device=self.device)
        rows = self.given.graph.inputs[part.nodes] if first else encoded.numpy(force=True)
        near = nearest(rows, self.settings.neighbours, self.device)
        near = pair_keys(torch.stack([everyone[:, None].expand_as(near), near]), count).unique()
        positives, excluded = edges.pairs[:, among(edges.keys, near)], torch.cat([near, edges.keys]).unique()
        if not positives.numel() or len(excluded) == count * (count - 1) // 2:
            return {}
        self.positives, described = part.positions[positives], self.described(encoded, everyone)
        neither = FreePairs(count, excluded)
        for _ in range(FIRST_LESSON if first else LATER_LESSONS):
            chosen = positives[:, some(positives.shape[1], MOST_POSITIVES, self.device)]
            others = neither.draw(NEGATIVES_EACH * chosen.shape[1])
            loss = balanced_loss(self.logits(described, chosen), self.logits(described, others), self.settings.balanced)
            self.judge_optimiser.minimise(loss, DISCRIMINATOR_RATE)
        return {"discriminator": loss}

    @torch.no_grad()
    def verdicts(self, encoded: Tensor, nodes: Tensor, counterparts: Tensor) -> tuple[Tensor, Tensor]:
        """Each anchor's counterpart and shortlist, and which of them the discriminator accepts."""
        directions, described, listed, logits = unit(encoded), self.described(encoded, nodes), [], []
        shortlist = min(self.settings.shortlist, len(encoded) - 2)
        size = block_rows(max(len(encoded), (shortlist + 1) * described.shape[1]), encoded)
        for start in range(0, len(encoded), size):
            rows = slice(start, start + size)
            cosines = product(directions[rows], directions.T).scatter_(1, counterparts[rows], -2)
            cosines.diagonal(start).fill_(-2)
            listed.append(torch.cat([counterparts[rows], cosines.topk(shortlist, sorted=False).indices], dim=1))
            others = described.index_select(0, listed[-1].flatten()).unflatten(0, listed[-1].shape)
            logits.append(self.judge(others.mul_(described[rows, None]).flatten(0, 1)).view_as(listed[-1]))
        return torch.cat(listed), torch.cat(logits).sigmoid() >= self.settings.threshold

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings, since = self.settings, epoch - self.calibrated_from
        curves: dict[str, Tensor] = {}
        self.part = self.whole.sample(settings.sample_nodes)
        if since >= 0 and since % max((settings.epochs - self.calibrated_from) // ROUNDS, 1) == 0:
            curves |= self.teach_discriminator(first=self.positives is None)
        nodes = some(self.part.node_count, settings.batch_size, self.device)
        encoded = self.pool(nodes)
        candidates = torch.arange(len(encoded), device=self.device).roll(len(nodes))[:, None]
        accepted, name = torch.ones_like(candidates, dtype=torch.bool), "contrastive"
        if self.positives is not None:
            (candidates, accepted), name = self.verdicts(encoded, nodes.repeat(2), candidates), "calibrated"
            self.judged = self.part.positions[nodes].repeat(2), candidates, accepted
            shares = {
                "counterparts rejected": ~accepted[:, 0],
                "anchors left out": ~accepted.any(dim=1),
            }
            curves |= {
                f"The discriminator's verdicts, as shares/{key}": part.float().mean() for key, part in shares.items()
            }
            curves["Positives gained per anchor/promoted pairs"] = accepted[:, 1:].sum(dim=1).float().mean()
        z = unit(self.projector(encoded))
        if settings.shuffle and settings.blocks > 1:
            z = z.index_select(1, torch.randperm(z.shape[1], device=self.device))
        loss = partitioned_contrast(z, settings.blocks, settings.temperature, candidates, accepted)
        self.optimiser.minimise(loss, settings.learning_rate, skip=~accepted.any())
        return {name: loss} | curves

    def diagnostics(self, truth: Truth) -> list[panels.Panel]:
        settings = self.settings
        nodes = self.tensor(np.random.default_rng(0).permutation(self.part.node_count)[:WATCHED_NODES])
        encoded, count = self.pool(nodes), len(nodes)
        first, second = unit(self.projector(encoded)).chunk(2)
        products = {  # (pairs, blocks)
            name: (first * other).view(count, settings.blocks, -1).sum(dim=2)
            for name, other in (("counterparts", second), ("other pairs", second.roll(1, dims=0)))
        }
        scale = settings.blocks / settings.temperature
        groups = {
            name: (a.sum(dim=1), settings.temperature * (a * scale).exp().mean(dim=1).log())
            for name, a in products.items()
        }
        note = "Points lie on the diagonal when all blocks agree, and above it otherwise."
        found = [
            panels.scatter(
                "points", "Partitioned against plain similarity", groups, note, x_title="Cosine", y_title="τ ln S"
            )
        ]
        if settings.blocks > 1:
            pair = products["other pairs"][0]
            bars = {"product a": pair, "share of S": (pair * scale).softmax(dim=0)}
            note = "Two different nodes. A negative product cancels in a cosine, but only adds little to S."
            found.append(
                panels.by_category(
                    "bars", "One pair, block by block", [f"block {k + 1}" for k in range(len(pair))], bars, note
                )
            )
        return found + self.discriminator_panels(truth, nodes, encoded) if settings.discriminator else found

    def discriminator_panels(self, truth: Truth, nodes: Tensor, encoded: Tensor) -> list[panels.Panel]:
        if self.positives is None or self.judged is None:
            note = (
                f"It starts after epoch {self.calibrated_from}, "
                "provided that some linked nodes are also near and some others are neither."
            )
            return [panels.scatter("histogram", "The discriminator's scores", {}, note)]
        count, device = len(nodes), self.device
        pairs = torch.stack(
            [torch.arange(count, device=device).repeat(10), count + torch.arange(10 * count, device=device) // 10]
        )
        pairs = torch.cat(
            [torch.arange(2 * count, device=device).view(2, -1), pairs[:, pairs[0] + count != pairs[1]]], dim=1
        )
        watched = self.part.positions[nodes]
        ends = truth.labels[watched.repeat(2)[pairs].numpy(force=True)][:, count:]
        known, same = (ends >= 0).all(axis=0), ends[0] == ends[1]
        scores, evidence, threshold = {}, {}, self.settings.threshold
        for view, rows in (("clean", self.embed()[watched].repeat(2, 1)), ("damaged", encoded)):
            scores[view] = self.logits(self.described(rows, nodes.repeat(2)), pairs).sigmoid().numpy(force=True)
            products = self.projector(rows)[pairs[:, count:]].prod(dim=0).unflatten(1, (self.settings.blocks, -1))
            blocks, chances = products.sum(dim=2).numpy(force=True), scores[view][count:]
            parts = (
                (chances >= threshold) == same,
                (blocks.sum(axis=1) > 0) == same,
                blocks > 0,
                1 - abs(chances - threshold),
            )
            evidence[view] = [part[known].mean() if known.any() else np.nan for part in parts]
        own, others = scores["damaged"][:count], scores["damaged"][count:]
        groups = {
            "same class": others[known & same],
            "different class": others[known & ~same],
            "class unknown": others[~known],
            "counterparts": own,
        }
        note = "Pairs right of the line count as positive."
        found = [
            panels.histogram(
                "The discriminator's scores",
                groups,
                (0, 1),
                note,
                x_title="Score p",
                marks={"η": self.settings.threshold},
            )
        ]
        if not truth.class_names:
            return found
        pool, candidates, accepted = self.judged
        listed = torch.stack([pool[:, None].expand_as(candidates), pool[candidates]])[:, :, 1:]
        kinds = {
            "edges": self.whole.edges.pairs,
            "taught": self.positives,
            "shortlist": listed.flatten(1),
            "promoted": listed[:, accepted[:, 1:]],
        }
        shares = {"pairs": [panels.same_class_share(truth.labels, part) for part in kinds.values()]}
        note = (
            f"It was taught on {self.positives.shape[1]:,} edges between near nodes. "
            "Under heterophily those are mostly wrong."
        )
        return [
            *found,
            panels.by_category(
                "bars", "Are its positives classmates?", list(kinds), shares, note, y_title="Same-class share"
            ),
            panels.by_category(
                "bars",
                "Random pairs, clean and damaged",
                ("discriminator", "sign of z·z′", "aligned blocks", "hardness"),
                evidence,
                "How often each of the first two tells classmates rightly; the share of positive blocks; "
                "and 1 − |p − η|.",
            ),
        ]
