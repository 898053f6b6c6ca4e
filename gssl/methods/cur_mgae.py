"""Cur-MGAE comes from "Self-supervised Masked Graph Autoencoder via Structure-aware Curriculum" (ICML 2025).

It masks edges and tells them from non-edges, beginning with the edges that it already predicts well. `CurMGAE.step`
is the algorithm, and `curriculum_mask` its steps 1 to 5.

No code by its authors was found. The backbone follows S2GAE's code; the schedule and defaults are inferred.
"""

from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from gssl.analysis.panels import Panel
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.diagnostics.cur_mgae import CurriculumMonitor, pace_curves
from gssl.methods.given import Given, Truth
from gssl.nn.curriculum import VISIBLE, easiest_first, pace_threshold, random_mask, self_paced_update, split_mask
from gssl.nn.decoders import CrossCorrelationDecoder
from gssl.nn.encoders import LayerwiseEncoder
from gssl.nn.masking import sample_masked_edges
from gssl.nn.optimiser import Adam
from gssl.nn.scores import auc_between
from gssl.nn.subgraphs import Subgraph
from gssl.settings import Record, labelled

MIN_MASK_RATIO = 0.1  # an untrained model finds no edge easy, and would otherwise never start
VALIDATE_EVERY = 5  # epochs


class CurMGAESettings(Record):
    epochs: fields.Epochs = 200
    curriculum: bool = labelled(
        "Curriculum", default=True, description="Off is the control: the full mask ratio from the start, all at random."
    )
    split_ratio: float = labelled(
        "Split ratio", "ρ", default=0.5, ge=0, le=1, description="Share of the mask taken from the easiest edges."
    )
    mask_ratio: float = labelled(
        "Mask ratio", default=0.7, ge=0.1, le=1, description="Largest share of the edges that is masked."
    )
    pace: float = labelled(
        "Pace", "λ₀", default=1.0, ge=0, le=1000, description="The final threshold. Higher admits hard edges sooner."
    )
    difficulty_weight: float = labelled(
        "Difficulty weight", "β", default=1.0, ge=0.001, le=1000, description="How much an edge's residual counts."
    )
    inertia: float = labelled(
        "Inertia", "γ", default=1.0, ge=0, le=1000, description="How slowly the selection may change; 0 is at once."
    )
    backbone: Literal["gcn", "sage"] = labelled("Encoder", default="gcn", description="Kind of encoder layer.")
    layers: fields.Layers = 2
    width: fields.Width = 128
    decoder_width: int = labelled(
        "Decoder hidden size", default=64, ge=2, le=2048, description="Hidden size of the decoder's MLP."
    )
    dropout: fields.DropoutRate = 0.5
    learning_rate: fields.LearningRate = 0.01
    scaling: fields.Scaling = "none"
    refresh_every: int = labelled(
        "Difficulty interval", default=1, ge=1, le=1000, description="Epochs between measurements of edge difficulty."
    )
    most_pairs: int = labelled(
        "Edge batch size", default=50_000, ge=1, le=1_000_000, description="Most masked edges in one step's loss."
    )
    sample_nodes: fields.SampleNodes = 0


class CurMGAE(Method):
    Settings = CurMGAESettings
    about = read_about("cur_mgae.toml")

    def __init__(self, settings: CurMGAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        x = self.scaled_features(settings.scaling)
        self.whole = self.subgraph = Subgraph.whole(x, given.graph.scaled_adjacency, device)
        self.sampled = self.whole.is_sampled(settings.sample_nodes)
        self.encoder = LayerwiseEncoder(
            settings.backbone, x.shape[1], settings.width, settings.layers, settings.dropout
        )
        self.decoder = CrossCorrelationDecoder(
            settings.layers, settings.width, settings.decoder_width, settings.dropout
        )
        self.optimiser = Adam(self.to(device).parameters())

        # Each edge has a residual R, a selection score s and a role in the mask. A checkpoint keeps them, unless
        # they are a subgraph's, whose size changes.
        zeros = torch.zeros(len(self.whole.edges), device=device)
        self.residuals: Tensor = nn.Buffer(zeros.clone(), persistent=not self.sampled)
        self.scores: Tensor = nn.Buffer(zeros.clone(), persistent=not self.sampled)
        self.roles: Tensor = nn.Buffer(zeros.long(), persistent=not self.sampled)
        self.monitor = CurriculumMonitor(device)

        links = given.validation_links
        self.validation_pairs = [self.tensor(links.ends[:, links.linked == side]) for side in (1, 0)] if links else []
        self.best_auc = self.tensor(-1.0)

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings = self.settings
        self.resample(epoch)
        x, edges = self.subgraph.x, self.subgraph.edges
        floor = max(int(MIN_MASK_RATIO * len(edges)), 1)
        cap = max(int(settings.mask_ratio * len(edges)), floor)

        if settings.curriculum:
            curves = self.curriculum_mask(epoch, floor, cap)  # steps 1 to 5
        else:
            self.roles = random_mask(len(edges), cap, self.device)
            curves = {}

        # 6. Encode the visible edges, then learn to tell the masked ones from non-edges.
        visible = self.roles == VISIBLE  # (edges,)
        h = self.encoder(x, edges, visible)  # (nodes, layers, hidden)
        self.stage("encode", x=x, visible=visible, h=h)

        positives, weights = sample_masked_edges(edges.pairs, ~visible, cap, settings.most_pairs)  # (2, K), (K,)
        negatives = edges.non_edges(len(weights))  # (2, K)

        loss = self.decoder.loss(h, positives, negatives, weights)
        self.stage("reconstruct", positives=positives, negatives=negatives, loss=loss)

        self.optimiser.minimise(loss, settings.learning_rate, clip=[self.encoder, self.decoder])
        self.stage("update")

        self.monitor.record(epoch)
        self.keep_if_best(epoch + 1)
        return {"loss": loss} | curves

    def curriculum_mask(self, epoch: int, floor: int, cap: int) -> dict[str, Tensor]:
        """Updates `residuals`, `scores` and `roles` to mask from `floor` to `cap` edges. Returns the pace's curves."""
        settings = self.settings
        beta = settings.difficulty_weight
        refresh = epoch % settings.refresh_every == 0

        # 1. Difficulty: an edge's residual is R = (1 - p)², where p is its probability on the unmasked graph.
        if refresh:
            logits = self.decoder.score(self.encode_unmasked(self.subgraph), self.subgraph.edges.pairs)  # (edges,)
            self.residuals = (-logits).sigmoid().square()
            self.stage("difficulty", logits=logits, residuals=self.residuals)

        # 2. Pace: the threshold λ rises during training.
        threshold = pace_threshold(epoch, settings.epochs, settings.pace)
        self.stage("pace", threshold=threshold)

        if refresh and self.sampled:  # a new subgraph's edges have no history, so they start where λ puts them
            self.scores = self_paced_update(self.scores, self.residuals, threshold, beta, gamma=0)

        # 3. Self-paced selection: s ← clip(s + (λ - βR) / γ, 0, 1).
        self.scores = self_paced_update(self.scores, self.residuals, threshold, beta, settings.inertia)
        self.stage("select", scores=self.scores)

        # 4. Mask size: K is the number of admitted edges.
        admitted = (self.scores >= 0.5).sum()
        mask_size = admitted.clamp(floor, cap)
        # 5. Mask: the ρK easiest edges, and the other (1 - ρ)K at random.
        self.roles = split_mask(easiest_first(self.scores, self.residuals), mask_size, settings.split_ratio)
        self.stage("mask", admitted=admitted, floor=floor, cap=cap, size=mask_size, roles=self.roles)

        return pace_curves(self.roles, admitted, floor, cap, threshold)

    def resample(self, epoch: int) -> None:
        """Moves a sampled run to a new subgraph that has edges, whenever difficulty is due to be measured."""
        if self.sampled and epoch % self.settings.refresh_every == 0:
            size = self.settings.sample_nodes
            self.subgraph = self.whole.sample(size)
            if not len(self.subgraph.edges):
                self.subgraph = self.whole.sample(size, including=np.flatnonzero(self.given.graph.degrees))

    def keep_if_best(self, epochs_done: int) -> None:
        """Keeps the checkpoint with the best ROC AUC on the validation edges, where the task has any."""
        if self.validation_pairs and epochs_done % VALIDATE_EVERY == 0:
            h = self.encode_whole_graph()
            positives, negatives = self.validation_pairs
            auc = auc_between(self.decoder.score(h, positives), self.decoder.score(h, negatives))
            self.keep(epochs_done, when=auc >= self.best_auc)
            self.best_auc = self.best_auc.maximum(auc)

    @torch.no_grad()
    def encode_unmasked(self, subgraph: Subgraph) -> Tensor:
        """Returns every layer's output without masking or dropout, shape (nodes, layers, hidden)."""
        h = self.encoder.eval()(subgraph.x, subgraph.edges)
        self.encoder.train(self.training)
        return h

    @once_per_snapshot
    def encode_whole_graph(self) -> Tensor:
        return self.encode_unmasked(self.whole)

    def embed(self) -> Tensor:
        return self.encode_whole_graph().flatten(1)

    def score_pairs(self, pairs: Tensor) -> Tensor:
        return self.decoder.score(self.encode_whole_graph(), pairs)

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return self.monitor.draw(self, truth)
