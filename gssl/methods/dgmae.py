"""DGMAE comes from "Discrepancy-Aware Graph Mask Auto-Encoder" (Zheng et al., KDD 2025).

GraphMAE reconstructs masked nodes from their neighbours, which makes linked nodes alike. DGMAE adds a second loss
that makes each visible node keep how it differs from its neighbours. `DGMAE.loss` is the algorithm.
The calls of `stage` name its parts for the page How it works, and do nothing in training.

Where the paper and its authors' code differ, this follows the code; docs/methods.md lists the differences.
The presets are in dgmae.toml, and the ablations and the paper's printed equations in variants/dgmae.py.
"""

from typing import Literal

import torch
from torch import Tensor

from gssl.analysis.panels import Panel
from gssl.methods.about_file import read_about
from gssl.methods.diagnostics.dgmae import SelectionMonitor
from gssl.methods.given import Given, Truth
from gssl.methods.graphmae import GraphMAE, GraphMAESettings
from gssl.methods.variants.dgmae import choose_variant
from gssl.nn.batches import mean_over_batches
from gssl.nn.decoders import MLPDecoder
from gssl.nn.features import Features
from gssl.nn.filters import high_pass, sample_edges
from gssl.nn.kernels.sparse import Pattern
from gssl.nn.losses import scaled_cosine_error
from gssl.nn.masking import mask_features, split_nodes
from gssl.settings import labelled

PROJECTOR_DROPOUT = 0.2  # as in the authors' code


class DGMAESettings(GraphMAESettings):
    discrepancy_weight: float = labelled(
        "Discrepancy weight", "λ", default=0.1, ge=0, le=1, description="0 is only reconstruction, 1 only discrepancy."
    )
    discrepancy_power: float = labelled(
        "Discrepancy exponent", "γ₂", default=3.0, ge=1, le=20, description="Higher values focus on large errors."
    )
    hops: int = labelled("Hops", "k", default=1, ge=1, le=2, description="How often the high-pass filter is applied.")
    edge_rate: float = labelled(
        "Edge selection rate", "p_c", default=0.3, ge=0, le=1, description="Mean probability of selecting an edge."
    )
    edge_cap: float = labelled(
        "Edge selection cap", "p_τ", default=0.7, ge=0, le=1, description="Highest probability for any one edge."
    )

    # Changing any of these four chooses an ablation.
    formulation: Literal["code", "printed"] = labelled(
        "Formulation", default="code", description="The authors' code, or the paper's printed equations."
    )
    discrepancy: Literal["neighbourhood", "pair"] = labelled(
        "Discrepancy target",
        default="neighbourhood",
        description="Keep a node's difference from its neighbourhood, or from each neighbour.",
    )
    selection: Literal["attention", "reversed", "random", "degree", "none"] = labelled(
        "Edge selection",
        default="attention",
        description="Edges to prefer: those of low attention, of high attention, any, those at hubs; none takes all.",
    )
    distance: int = labelled(
        "Neighbour distance", default=1, ge=1, le=2, description="Differences from one-hop or only two-hop neighbours."
    )


class DGMAE(GraphMAE):
    """Inherits GraphMAE's mask token, GAT encoder, decoder and embedding, and adds a projector and a second loss."""

    Settings = DGMAESettings
    settings: DGMAESettings
    about = read_about("dgmae.toml")

    def __init__(self, settings: DGMAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.variant = choose_variant(settings, given.graph, device)  # None, unless the settings ask for an ablation
        self.monitor = SelectionMonitor()

    def build_head(self, hidden: int, outputs: int) -> None:
        self.projector = MLPDecoder(hidden, outputs, PROJECTOR_DROPOUT)

    def step(self, epoch: int) -> dict[str, Tensor]:
        batch_losses = []
        for x, edges in self.loader:  # the whole graph, one subgraph, or the batches of a collection
            losses = self.variant.loss(self, x, edges) if self.variant else self.loss(x, edges)  # steps 1 to 8
            batch_losses.append(losses)

            # 9. Update the weights with Adam.
            self.optimiser.minimise(losses["loss"], self.learning_rate(epoch))
            self.stage("update")
        return mean_over_batches(batch_losses)

    def loss(self, x: Features, edges: Pattern) -> dict[str, Tensor]:
        """Returns L = (1 - λ) L_f + λ L_d and its two terms, for features X and edges with self-loops."""
        settings = self.settings
        gamma_1, gamma_2 = settings.reconstruction_power, settings.discrepancy_power

        # 1. Mask: most masked nodes get the learned token, and a few get a random node's features.
        masked, visible = split_nodes(x.shape[0], settings.mask_rate, self.device)
        x_masked = mask_features(x, masked, self.mask_token, settings.replace_rate)  # (nodes, features)
        self.stage("mask", masked=masked, visible=visible, x_masked=x_masked)  # only How it works reads stages

        # 2. Encode, re-mask and decode: ẑ is what a node's context predicts.
        h_masked, attention = self.encoder(x_masked, edges, rows=visible)  # (visible, hidden), weights (edges,)
        z_hat = self.decode(h_masked, edges, visible)  # (nodes, features), as a lazy LowRank
        self.stage("encode", edges=edges, attention=attention, h_masked=h_masked, z_hat=z_hat)

        # 3. Reconstruction loss L_f: on the masked nodes, ẑ should point along the features.
        reconstruction = scaled_cosine_error(z_hat[masked], x[masked], gamma_1, self.ignore_zeros)
        self.stage("reconstruct", reconstruction=reconstruction)

        # 4. Encode the unmasked graph and project it: z is what a node's own embedding predicts.
        h, _ = self.encoder(x, edges, rows=visible)  # (visible, hidden)
        z = self.projector(h)  # (visible, features)
        self.stage("project", h=h, z=z)

        # 5. Select edges, preferring those of low attention, whose ends are likely to differ.
        probability = selection_probability(attention, settings.edge_rate, settings.edge_cap)  # (edges,)
        selected = sample_edges(edges, probability)  # (nodes, nodes), sparse
        self.stage("select", probability=probability, selected=selected)

        # 6. High-pass target T = (I - Ŝ)^k X: each node minus its selected neighbours (the code's form of Eq. 9).
        target = high_pass(x, selected, settings.hops)  # (nodes, features), computed lazily
        self.stage("high-pass", target=target)

        # 7. Discrepancy loss L_d: on the visible nodes, z - ẑ should point along T (Eq. 12).
        discrepancy = scaled_cosine_error(z - z_hat[visible], target[visible], gamma_2)
        self.stage("compare", discrepancy=discrepancy)

        # 8. Mix the two: (1 - λ) L_f + λ L_d.
        loss = torch.lerp(reconstruction, discrepancy, settings.discrepancy_weight)
        self.stage("mix", loss=loss)

        self.monitor.selected = selected  # for the diagnostics
        return {"loss": loss, "reconstruction": reconstruction, "discrepancy": discrepancy}

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return self.monitor.draw(self.given.graph, self.loader.nodes) + super().diagnostics(truth)


def selection_probability(attention: Tensor, rate: float, cap: float) -> Tensor:
    """Returns each edge's probability min(p_c q / mean(q), p_τ), where q = 1 - σ(attention).

    `attention` holds the softmax weights of the encoder's last layer, averaged over heads and without gradient.
    """
    q = 1 - attention.sigmoid()
    return (rate * (q / q.mean())).clamp(max=cap)
