"""DGMAE: "Discrepancy-Aware Graph Mask Auto-Encoder" (KDD 2025).

Where the paper and its authors' code differ, this follows the code; docs/methods.md lists the differences.
"""

from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from gssl.analysis import panels
from gssl.analysis.pairs import cosines
from gssl.analysis.projection import principal_components
from gssl.data.graph import simple_adjacency
from gssl.data.hops import two_hop_adjacency
from gssl.data.matrices import unit_rows
from gssl.errors import GsslError
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.given import Given, Truth
from gssl.nn import encoders, features
from gssl.nn.batches import Batch, Pooling, pool, shuffled_batches
from gssl.nn.kernels.dense import PReLU, glorot, matmul
from gssl.nn.kernels.sparse import Pattern, normalised
from gssl.nn.layers import GATDecoder, GINDecoder
from gssl.nn.losses import Target, cosine_error
from gssl.nn.optimiser import Adam, cosine_decay
from gssl.nn.subgraphs import Subgraph, walked_nodes
from gssl.settings import Record

PROJECTOR_DROPOUT = 0.2
BIAS_STEPS = 5  # about how many of Adam's steps the authors' decoder bias moves before it freezes
MOST_PAIRS = 20_000  # edges in one step's pair discrepancy, and in the diagnostics


class MaskingSettings(Record):
    """The masked auto-encoder that DGMAE shares with GraphMAE."""

    epochs: fields.Epochs = 150
    width: fields.Width = 256
    layers: fields.Layers = 2
    encoder: Literal["gat", "gcn", "h2gcn", "gin"] = Field(
        "gat", description="Kind of encoder; gin also decodes with GIN."
    )
    heads: int = Field(4, ge=1, le=64, description="Attention heads; must divide the width.")
    residual: bool = Field(False, description="Add each node's own input to what it hears from its neighbours.")
    norm: encoders.Norm = Field("none", description="Normalisation after each encoder layer.")
    mask_rate: float = Field(0.7, ge=0, le=1, description="Share of nodes whose features are hidden in each step.")
    replace_rate: float = Field(0.05, ge=0, le=1, description="Share of hidden nodes given a random node's features.")
    reconstruction_power: float = Field(3.0, ge=1, le=20, description="γ₁: higher values focus on badly rebuilt nodes.")
    learning_rate: fields.LearningRate = 0.001
    schedule: Literal["cosine", "constant"] = Field("cosine", description="How the step size changes over training.")
    weight_decay: fields.WeightDecay = 2e-4
    decoder_bias: Literal["learned", "fixed", "authors"] = Field(
        "learned",
        description="Long runs with weight decay need it held still: fixed from the start, or frozen by the huge "
        "gradient of a zero prediction, as in the authors' code.",
    )
    dropout: fields.DropoutRate = 0.2
    attention_dropout: float = Field(0.1, ge=0, le=0.95, description="Dropout on attention weights.")
    scaling: fields.Scaling = "none"
    sample_nodes: fields.SampleNodes = 0
    graphs_per_step: int = Field(32, ge=2, le=10_000, description="For a collection: graphs in one batch.")
    pooling: Pooling = Field("sum", description="For a collection: how a graph's nodes become one vector.")
    direction: Literal["to-targets", "to-sources", "both"] = Field(
        "to-targets",
        description="Whom a node listens to in a directed graph: nodes it links to, those linking to it, or both.",
    )


class DGMAESettings(MaskingSettings):
    discrepancy_weight: float = Field(
        0.1, ge=0, le=1, description="λ: 0 only rebuilds features, 1 only keeps differences."
    )
    discrepancy_power: float = Field(3.0, ge=1, le=20, description="γ₂: higher values focus on badly kept differences.")
    formulation: Literal["code", "printed"] = Field(
        "code", description="The authors' code, or the paper's printed equations."
    )
    discrepancy: Literal["neighbourhood", "pair"] = Field(
        "neighbourhood", description="Keep a node's difference from its neighbourhood, or from each neighbour."
    )
    selection: Literal["attention", "reversed", "random", "degree", "none"] = Field(
        "attention",
        description="Edges to prefer: those of low attention, of high attention, any, those at hubs; none takes all.",
    )
    distance: int = Field(
        1, ge=1, le=2, description="Take differences from neighbours (1) or only from nodes two steps away (2)."
    )
    hops: int = Field(1, ge=1, le=2, description="How often the high-pass filter is applied.")
    edge_rate: float = Field(0.3, ge=0, le=1, description="p_c: mean chance that an edge enters the high-pass filter.")
    edge_cap: float = Field(0.7, ge=0, le=1, description="p_τ: highest chance for any one edge.")


class DGMAE(Method):
    Settings: ClassVar[type[Record]] = DGMAESettings
    about = read_about("dgmae.toml")

    def __init__(self, settings: DGMAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        graph, self.settings = given.graph, settings
        if graph.node_count < 2:
            raise GsslError("Masking needs at least two nodes: one to hide and one to keep.")
        if settings.encoder == "gat" and settings.width % settings.heads:
            raise GsslError(f"heads ({settings.heads}) must divide width ({settings.width}).")
        self.sampled = 0 < settings.sample_nodes < graph.node_count and not graph.collection
        if (graph.collection or self.sampled) and (settings.encoder == "h2gcn" or settings.distance == 2):
            cause = "a collection trains in batches" if graph.collection else "sample_nodes is not 0"
            raise GsslError(f"encoder=h2gcn and distance=2 need one whole graph, and {cause}.")
        if settings.discrepancy == "pair" and not graph.adjacency.nnz:
            raise GsslError("discrepancy=pair needs at least one edge.")
        links = simple_adjacency(graph.edges, graph.node_count)
        heard = {"to-targets": links, "to-sources": links.T.tocsr(), "both": graph.adjacency}[settings.direction]
        x = features.on_device(
            graph.inputs, settings.scaling, device, dense=bool(graph.collection) or settings.encoder == "gin"
        )
        self.source = self.part = Subgraph.whole(x, graph.adjacency if graph.collection else heard, device)
        self.whole = Batch(x, Pattern.with_loops(heard, device))
        self.two_steps = Pattern.with_loops(two_hop_adjacency(graph), device) if settings.distance == 2 else None
        self.selected: tuple[Pattern, Tensor] | None = None  # in the last step, for the diagnostics
        self.watched: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

        inputs, width, dropouts = x.shape[1], settings.width, (settings.dropout, settings.attention_dropout)
        self.token = nn.Parameter(torch.zeros(1, inputs))
        shape = width, settings.layers
        self.encoder: nn.Module = {
            "gat": lambda: encoders.GATEncoder(
                inputs, *shape, settings.heads, settings.residual, settings.norm, dropouts
            ),
            "gcn": lambda: encoders.GCNEncoder(inputs, *shape, settings.residual, settings.norm, settings.dropout),
            "h2gcn": lambda: encoders.H2GCNEncoder(graph, max(width // 4, 1), width, settings.dropout, device),
            "gin": lambda: encoders.GINEncoder(inputs, *shape, settings.dropout),
        }[settings.encoder]()
        self.bridge = nn.Linear(width, width, bias=False)
        fixed_bias = BIAS_STEPS * settings.learning_rate if settings.decoder_bias == "fixed" else 0
        self.decoder = (
            GINDecoder(width, inputs, settings.dropout)
            if settings.encoder == "gin"
            else GATDecoder(width, inputs, dropouts, fixed_bias)
        )
        self.projector_in, self.projector_out = glorot(width, width), glorot(inputs, width)
        self.projector_activation = PReLU()
        self.to(device)
        self.optimiser = Adam(self.parameters(), settings.weight_decay)

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings, graph, found = self.settings, self.given.graph, []
        rate = cosine_decay(settings.learning_rate, epoch if settings.schedule == "cosine" else 0, settings.epochs)
        batches = iter([self.whole])
        if graph.collection:
            batches = shuffled_batches(self.source, graph.collection.membership, settings.graphs_per_step)
        elif self.sampled:  # walks ignore the edges' direction
            self.part, self.watched = self.source.among(walked_nodes(graph.adjacency, settings.sample_nodes)), None
            batches = iter([Batch.of(self.part)])
        for batch in batches:
            losses = self.losses(batch, *self.draw_mask(batch.x.shape[0]))
            self.optimiser.minimise(losses["loss"], rate)
            found.append(torch.stack(list(losses.values())).detach())
        return dict(zip(losses, torch.stack(found).mean(dim=0), strict=True))

    @once_per_snapshot
    def embed(self) -> Tensor:
        embedding, collection = self.encode(*self.whole)[0], self.given.graph.collection
        return pool(embedding, collection.membership, self.settings.pooling) if collection else embedding

    def encode(self, x: features.Features, edges: Pattern, rows: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """All nodes or the given `rows`, with the last layer's attention where the encoder has any."""
        if self.settings.encoder == "gat":
            return self.encoder(x, edges, rows)
        encoded = self.encoder(x, edges)
        return encoded if rows is None else encoded.index_select(0, rows), None

    def draw_mask(self, nodes: int) -> tuple[Tensor, Tensor, Tensor]:
        """Hidden nodes, visible nodes, and whose features each node shows (the node count means the token)."""
        settings, device = self.settings, self.device
        count, share = int(settings.mask_rate * nodes), settings.replace_rate
        if settings.formulation == "printed":  # a coin flip per node, and no replacement
            count, share = int((torch.rand(nodes, device="cpu") < settings.mask_rate).sum()), 0
        count = min(max(count, 1), nodes - 1)
        hidden, visible = torch.randperm(nodes, device=device).split([count, nodes - count])
        tokens, replaced = int((1 - share) * count), int(share * count)
        source = torch.arange(nodes, device=device)
        source.index_fill_(0, hidden[:tokens], nodes)
        source[hidden[count - replaced :]] = torch.randperm(nodes, device=device)[:replaced]
        return hidden, visible, source

    def losses(self, batch: Batch, hidden: Tensor, visible: Tensor, source: Tensor) -> dict[str, Tensor]:
        settings, (x, edges), printed = self.settings, batch, self.settings.formulation == "printed"
        token = self.token.detach() if printed else self.token  # untrained, it stays zero
        encoded, attention = self.encode(features.substitute(x, source, token), edges, None if printed else visible)
        if not printed:  # the bridge, then hiding the same nodes again
            bridged = matmul(encoded, self.bridge.weight.T)
            encoded = bridged.new_zeros(x.shape[0], settings.width).index_copy_(0, visible, bridged)
        context, weight = self.decoder(encoded, edges), self.decoder.weight  # ẑ = context @ weight.T
        reconstruction = cosine_error(
            context.index_select(0, hidden),
            weight,
            Target(x, hidden),
            settings.reconstruction_power,
            mask_zeros=settings.decoder_bias != "authors",
        )
        if settings.discrepancy_weight == 0:
            return {"loss": reconstruction}

        if settings.discrepancy == "pair":
            discrepancy = self.pair_discrepancy(batch, self.project(self.encode(x, edges)[0]))
        else:
            projected = self.project(self.encode(x, edges, visible)[0])
            edges, attention = (self.two_steps, None) if self.two_steps else (edges, attention)
            self.selected = edges, self.select_edges(edges, attention)
            discrepancy = cosine_error(  # of z - ẑ, written as one product
                torch.cat([projected, -context.index_select(0, visible)], dim=1),
                torch.cat([self.projector_out, weight], dim=1),
                Target(x, visible, (self.high_pass(*self.selected),) * (1 if printed else settings.hops)),
                settings.discrepancy_power,
            ) * (len(visible) / len(hidden) if printed else 1)
        loss = torch.lerp(reconstruction, discrepancy, settings.discrepancy_weight)
        return {"loss": loss, "reconstruction": reconstruction, "discrepancy": discrepancy}

    def project(self, encoded: Tensor) -> Tensor:
        """z is this times `projector_out.T`."""
        hidden = self.projector_activation(matmul(encoded, self.projector_in))
        return features.dropout(hidden, PROJECTOR_DROPOUT, self.training)

    def select_edges(self, edges: Pattern, attention: Tensor | None) -> Tensor:
        """A 0 or 1 for each edge and self-loop. Without attention to go by, all edges are equally likely."""
        settings, preference = self.settings, torch.ones(len(edges.rows), device=self.device)
        if settings.selection == "none":
            return preference
        if settings.selection == "degree":
            size = edges.starts.diff().float().log()  # ln(1 + degree), the self-loop being the 1
            preference = (size[edges.rows] + size[edges.columns]) / 2 + 1e-6
        elif attention is not None and settings.selection != "random":
            weight = attention if settings.formulation == "printed" else attention.sigmoid()
            preference = weight if settings.selection == "reversed" else 1 - weight
        if settings.formulation == "code" or settings.selection == "degree":
            preference = preference / preference.mean()
        return (torch.rand_like(preference) < (settings.edge_rate * preference).clamp(max=settings.edge_cap)).float()

    def high_pass(self, edges: Pattern, selected: Tensor) -> tuple[Pattern, Tensor]:
        if self.settings.formulation == "printed":  # Eq. 9: the sum of (x_i - x_j) / √(d_i d_j) over selected j → i
            weights = normalised(edges) * selected * (edges.rows != edges.columns)
            return edges, (edges.rows == edges.columns) * edges.reduce_rows(weights)[edges.rows] - weights
        sends, order = edges.transposed  # I - Ŝ, where row i of S lists the selected nodes that i sends to
        return sends, (sends.rows == sends.columns).float() - normalised(sends, selected.index_select(0, order))

    def pair_discrepancy(self, batch: Batch, projected: Tensor) -> Tensor:
        ends = torch.stack([batch.edges.rows, batch.edges.columns], dim=1)
        ends = ends[ends[:, 0] != ends[:, 1]].sort(dim=1).values
        if not len(ends):  # a subgraph or a batch may have no edge
            return self.tensor(0.0)
        ends = ends[torch.randperm(len(ends), device=self.device)[:MOST_PAIRS]]
        differences = Pattern.of_lists(ends, len(projected)), self.tensor([1.0, -1.0]).repeat(len(ends))
        target = Target(batch.x, torch.arange(len(ends), device=self.device), (differences,))
        return cosine_error(target.apply(projected), self.projector_out, target, self.settings.discrepancy_power)

    def watch_edges(self, edges: Pattern) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A sample of the entries that can be selected: their positions, receivers and feature cosines."""
        ends = torch.stack([edges.rows, edges.columns]).numpy(force=True)
        places = np.random.default_rng(0).permutation(np.flatnonzero(ends[0] != ends[1]))[:MOST_PAIRS]
        return places, ends[0, places], cosines(self.given.graph.inputs[self.part.nodes], ends[:, places])

    def diagnostics(self, truth: Truth) -> list[panels.Panel]:
        found = []
        if self.selected and not self.given.graph.collection:
            places, receivers, alike = self.watched = self.watched or self.watch_edges(self.selected[0])
            chosen = self.selected[1].numpy(force=True)[places] > 0
            means = {
                "all edges": _mean_per_node(receivers, alike),
                "selected edges": _mean_per_node(receivers[chosen], alike[chosen]),
            }
            note = (
                "The paper expects selected edges to join less alike nodes. If the lines overlap, "
                "selection is as good as random."
            )
            found.append(panels.curve("Feature homophily of edges", means, note, "Mean cosine"))
        embedding = self.embed()
        rows = unit_rows(embedding[:: 1 + len(embedding) // 1500].numpy(force=True))
        across, up = principal_components(rows, 2)[0].T
        note = "Directions of the embeddings in their two principal axes. A ring is even spread; a spike is a crowd."
        return [
            *found,
            panels.histogram(
                "Spread on the unit circle", {"nodes": np.degrees(np.arctan2(up, across))}, (-180, 180), note, "circle"
            ),
        ]


def _mean_per_node(nodes: np.ndarray, values: np.ndarray) -> float:
    counts = np.bincount(nodes)
    return float(np.mean(np.bincount(nodes, values)[counts > 0] / counts[counts > 0])) if len(nodes) else np.nan
