"""DGMAE: "Discrepancy-Aware Graph Mask Auto-Encoder" (KDD 2025).

Where the paper and its authors' code differ, this follows the code; docs/methods.md lists the differences.
"""

from typing import ClassVar, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from gssl.data.graph import Graph, simple_adjacency
from gssl.errors import GsslError
from gssl.methods.base import Method
from gssl.methods.card import About, Rule, table
from gssl.nn import features
from gssl.nn.dense import PReLU, glorot, matmul
from gssl.nn.layers import GATDecoder, GATEncoder, Norm
from gssl.nn.losses import Target, cosine_error
from gssl.nn.optimiser import Adam, cosine_decay
from gssl.nn.sparse import Pattern, normalised
from gssl.settings import Record, Value

PROJECTOR_DROPOUT = 0.2


class MaskingSettings(Record):
    """The masked auto-encoder that DGMAE shares with GraphMAE."""

    epochs: int = Field(150, ge=0, le=100_000, description="Full-graph training steps; 0 is the untrained encoder.")
    width: int = Field(256, ge=2, le=8192, description="Size of the embedding.")
    layers: int = Field(2, ge=1, le=8, description="Attention layers in the encoder.")
    heads: int = Field(4, ge=1, le=64, description="Attention heads; must divide the width.")
    residual: bool = Field(False, description="Add each node's own input to what it hears from its neighbours.")
    norm: Norm = Field("none", description="Normalisation after each encoder layer.")
    mask_rate: float = Field(0.7, ge=0, le=1, description="Share of nodes whose features are hidden in each step.")
    replace_rate: float = Field(0.05, ge=0, le=1, description="Share of hidden nodes given a random node's features.")
    reconstruction_power: float = Field(3.0, ge=1, le=20, description="γ₁: higher values focus on badly rebuilt nodes.")
    learning_rate: float = Field(0.001, ge=0, le=1, description="Adam's first step size; it falls to 0 on a cosine.")
    weight_decay: float = Field(2e-4, ge=0, le=1, description="L2 penalty on all weights.")
    dropout: float = Field(0.2, ge=0, le=0.95, description="Dropout on each layer's input.")
    attention_dropout: float = Field(0.1, ge=0, le=0.95, description="Dropout on attention weights.")
    scaling: features.Scaling = Field("none", description="How features are scaled before training.")
    direction: Literal["to-targets", "to-sources", "both"] = Field(
        "to-targets",
        description="Whom a node listens to in a directed graph: nodes it links to, those linking to it, or both.",
    )


class DGMAESettings(MaskingSettings):
    discrepancy_weight: float = Field(
        0.1, ge=0, le=1, description="λ: 0 only rebuilds features, 1 only keeps differences."
    )
    discrepancy_power: float = Field(3.0, ge=1, le=20, description="γ₂: higher values focus on badly kept differences.")
    hops: int = Field(1, ge=1, le=2, description="How often the high-pass filter is applied.")
    edge_rate: float = Field(0.3, ge=0, le=1, description="p_c: mean chance that an edge enters the high-pass filter.")
    edge_cap: float = Field(0.7, ge=0, le=1, description="p_τ: highest chance for any one edge.")


# The quick preset and the defaults above were settled on validation scores (see docs/methods.md).
SMOOTH = 0.2
_LARGE: dict[str, Value] = {"width": 128, "epochs": 100, "learning_rate": 0.002}
BY_SIZE = (
    Rule(note="With this many nodes, the model is kept small.", when={"nodes": (5000, None)}, settings=_LARGE),
    Rule(
        note="With this many edges, the model is kept small.",
        when={"nodes": (None, 5000), "edges": (50_000, None)},
        settings=_LARGE,
    ),
    Rule(
        note="Large feature values are standardised.",
        when={"largest_value": (20, None)},
        settings={"scaling": "standard"},
    ),
)
_COLUMNS = """width heads layers epochs learning_rate weight_decay mask_rate replace_rate reconstruction_power hops
              discrepancy_weight discrepancy_power edge_rate edge_cap scaling residual norm"""
_PUBLISHED = {
    "texas":            (512,  4, 1, 1000, 5e-4, 1e-3, .75, .05, 3, 2, .8, 3, .3, .7, "none",     True,  "none"),
    "cornell":          (512,  8, 1, 1000, 5e-4, 2e-4, .8,  .1,  2, 2, .8, 3, .5, .6, "none",     True,  "none"),
    "wisconsin":        (1024, 8, 1, 1000, 5e-4, 5e-4, .75, .05, 3, 2, .4, 5, .3, .7, "none",     True,  "none"),
    "chameleon":        (512,  4, 2, 3000, 1e-3, 1e-4, .75, 0,   3, 1, .5, 3, .3, .7, "standard", False, "none"),
    "squirrel":         (1024, 4, 2, 3000, 1e-3, 2e-4, .5,  0,   3, 1, .5, 3, .3, .7, "standard", False, "none"),
    "actor":            (128,  4, 1, 1000, 1e-3, 2e-4, .75, .1,  4, 1, .7, 3, .3, .7, "standard", True,  "batch"),
    "roman-empire":     (1024, 8, 2, 3000, 1e-3, 2e-4, .75, .05, 3, 2, .4, 3, .3, .7, "length-10", False, "layer"),
    "cora":             (512,  4, 2, 2000, 1e-3, 2e-4, .5,  .05, 3, 1, .1, 6, .3, .7, "row-sum",  False, "none"),
    "citeseer":         (1024, 2, 2, 1000, 5e-5, 5e-7, .5,  .1,  3, 1, .1, 4, .3, .7, "row-sum",  False, "none"),
    "pubmed":           (1024, 4, 2, 2000, 1e-3, 1e-5, .75, 0,   3, 2, .1, 1, .1, .9, "row-sum",  False, "none"),
    "amazon-computers": (1024, 4, 2, 1000, 1e-3, 2e-4, .5,  .05, 3, 2, .1, 3, .1, .9, "row-sum",  False, "none"),
    "amazon-photo":     (512,  4, 2, 1500, 1e-3, 2e-4, .5,  .05, 3, 2, .1, 5, .3, .7, "row-sum",  False, "none"),
    "coauthor-cs":      (512,  4, 2, 1000, 1e-3, 5e-5, .7,  .05, 3, 2, .4, 1, .1, .9, "row-sum",  False, "none"),
    "coauthor-physics": (1024, 4, 2, 1000, 5e-4, 5e-5, .75, 0,   3, 2, .4, 1, .1, .9, "row-sum",  False, "none"),
    "wikics":           (512,  4, 2, 1000, 1e-4, 1e-3, .5,  .05, 3, 2, .4, 1, .1, .9, "none",     False, "none"),
}  # fmt: skip


class DGMAE(Method):
    Settings: ClassVar[type[Record]] = DGMAESettings
    about = About(
        title="DGMAE",
        idea=(
            "A masked auto-encoder rebuilds hidden nodes from their neighbours, which makes linked nodes alike. "
            "DGMAE also asks each visible node to keep how it differs from its neighbours. "
            "One weight, λ, moves between the two tasks."
        ),
        paper="Discrepancy-Aware Graph Mask Auto-Encoder (KDD 2025)",
        fidelity="follows the authors' code",
        order=0,
        quick=(
            Rule(
                note="Neighbours have similar features, so it uses two layers and a small λ.",
                when={"smoothness": (SMOOTH, None)},
                settings={"discrepancy_weight": 0.1, "discrepancy_power": 6},
            ),
            Rule(
                note="Neighbours have unlike features, so it uses one layer with a residual and a large λ.",
                when={"smoothness": (None, SMOOTH)},
                settings={
                    "layers": 1,
                    "residual": True,
                    "mask_rate": 0.75,
                    "discrepancy_weight": 0.8,
                    "weight_decay": 5e-4,
                },
            ),
            Rule(
                note="The features are very sparse, so they are standardised.",
                when={"smoothness": (None, SMOOTH), "density": (None, 0.02)},
                settings={"scaling": "standard"},
            ),
            Rule(
                note="The graph is small enough for a wide embedding.",
                when={"smoothness": (None, SMOOTH), "nodes": (None, 500)},
                settings={"width": 512, "epochs": 100, "learning_rate": 0.002},
            ),
            *BY_SIZE,
        ),
        published=table(_COLUMNS, _PUBLISHED),
        published_note=(
            "λ, γ₂, p_c and p_τ come from the paper, the rest from its authors' code. Neither gives the feature "
            "scaling for Amazon, Coauthor and WikiCS, or WikiCS's width, heads, epochs, replacement and hops."
        ),
        fallback="cora",
    )

    def __init__(self, settings: DGMAESettings, graph: Graph, device: torch.device) -> None:
        super().__init__(settings, graph, device)
        if graph.node_count < 2:
            raise GsslError("Masking needs at least two nodes: one to hide and one to keep.")
        if settings.width % settings.heads:
            raise GsslError(f"heads ({settings.heads}) must divide width ({settings.width}).")
        self.settings = settings
        self.x = features.on_device(graph.inputs, settings.scaling, device)
        links = simple_adjacency(graph.edges, graph.node_count)
        heard = {"to-targets": links, "to-sources": links.T, "both": graph.adjacency}[settings.direction]
        self.edges = Pattern.with_loops(heard, device)

        inputs, width = self.x.shape[1], settings.width
        dropouts = settings.dropout, settings.attention_dropout
        self.token = nn.Parameter(torch.zeros(1, inputs))
        self.encoder = GATEncoder(
            inputs, width, settings.layers, settings.heads, settings.residual, settings.norm, dropouts
        )
        self.bridge = nn.Linear(width, width, bias=False)
        self.decoder = GATDecoder(width, inputs, dropouts)
        self.projector_in, self.projector_activation, self.projector_out = (
            glorot(width, width),
            PReLU(),
            glorot(inputs, width),
        )
        self.to(device)
        self.optimiser = Adam(self.parameters(), settings.weight_decay)

    def step(self, epoch: int) -> dict[str, Tensor]:
        losses = self.losses(*self.draw_mask())
        self.optimiser.minimise(losses["loss"], cosine_decay(self.settings.learning_rate, epoch, self.settings.epochs))
        return losses

    def embed(self) -> Tensor:
        return self.encoder(self.x, self.edges)[0]

    def draw_mask(self) -> tuple[Tensor, Tensor, Tensor]:
        """Hidden nodes, visible nodes, and whose features each node shows (the node count means the token)."""
        nodes, device, share = self.x.shape[0], self.token.device, self.settings.replace_rate
        count = min(max(int(self.settings.mask_rate * nodes), 1), nodes - 1)
        hidden, visible = torch.randperm(nodes, device=device).split([count, nodes - count])
        tokens, replaced = int((1 - share) * count), int(share * count)
        source = torch.arange(nodes, device=device)
        source[hidden[:tokens]] = nodes
        source[hidden[count - replaced :]] = torch.randperm(nodes, device=device)[:replaced]
        return hidden, visible, source

    def losses(self, hidden: Tensor, visible: Tensor, source: Tensor) -> dict[str, Tensor]:
        settings = self.settings
        encoded, attention = self.encoder(features.substitute(self.x, source, self.token), self.edges)
        bridged = matmul(encoded.index_select(0, visible), self.bridge.weight.T)
        remasked = torch.zeros_like(encoded).index_copy_(0, visible, bridged)
        context = self.decoder(remasked, self.edges)  # ẑ = context @ decoder.weight.T
        reconstruction = cosine_error(
            context.index_select(0, hidden), self.decoder.weight, Target(self.x, hidden), settings.reconstruction_power
        )
        if settings.discrepancy_weight == 0:
            return {"loss": reconstruction}

        own = self.encoder(self.x, self.edges)[0].index_select(0, visible)
        own = self.projector_activation(matmul(own, self.projector_in))
        own = features.dropout(own, PROJECTOR_DROPOUT, self.training)  # z = own @ projector_out.T
        discrepancy = cosine_error(  # of z - ẑ, written as one product
            torch.cat([own, -context.index_select(0, visible)], dim=1),
            torch.cat([self.projector_out, self.decoder.weight], dim=1),
            Target(self.x, visible, (self.high_pass(self.select_edges(attention)),) * settings.hops),
            settings.discrepancy_power,
        )
        loss = torch.lerp(reconstruction, discrepancy, settings.discrepancy_weight)
        return {"loss": loss, "reconstruction": reconstruction, "discrepancy": discrepancy}

    def select_edges(self, attention: Tensor) -> Tensor:
        """A 0 or 1 for each edge and self-loop; the less attention it got, the likelier a 1."""
        unlikeness = 1 - attention.sigmoid()
        chances = (self.settings.edge_rate * unlikeness / unlikeness.mean()).clamp(max=self.settings.edge_cap)
        return (torch.rand_like(chances) < chances).float()

    def high_pass(self, selected: Tensor) -> tuple[Pattern, Tensor]:
        """I - Ŝ, where row i of S lists the selected nodes that i sends to."""
        sends, order = self.edges.transposed
        return sends, (sends.rows == sends.columns).float() - normalised(sends, selected.index_select(0, order))
