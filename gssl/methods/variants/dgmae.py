"""These are DGMAE's ablations, and the equations that its paper prints where they differ from its authors' code."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from gssl.data.graph import Graph
from gssl.data.hops import two_hop_adjacency
from gssl.errors import GsslError
from gssl.methods.variants.graphmae import require_whole_graph
from gssl.nn.edges import random_indices
from gssl.nn.features import Features
from gssl.nn.filters import graph_filter, high_pass, sample_edges
from gssl.nn.kernels.lazy import FilteredFeatures, LowRank
from gssl.nn.kernels.sparse import Pattern, SparseMatrix, normalised
from gssl.nn.losses import scaled_cosine_error
from gssl.nn.masking import mask_features, split_nodes

if TYPE_CHECKING:
    from gssl.methods.dgmae import DGMAE, DGMAESettings

MAX_PAIRS = 20_000  # edges in one step's pair discrepancy


def choose_variant(settings: "DGMAESettings", graph: Graph, device: torch.device) -> "Variant | None":
    """Returns the variant that the settings ask for, or None where `DGMAE.loss` computes what they say."""
    is_standard = (
        settings.formulation == "code"
        and settings.discrepancy == "neighbourhood"
        and settings.selection == "attention"
        and settings.distance == 1
        and settings.encoder == "gat"  # the others have no attention to select by
        and settings.discrepancy_weight > 0  # at 0, the second pass is skipped
    )
    return None if is_standard else Variant(settings, graph, device)


class Variant:
    """Computes the steps of `DGMAE.loss`, each in the form that the settings choose."""

    def __init__(self, settings: "DGMAESettings", graph: Graph, device: torch.device) -> None:
        self.settings = settings
        self.printed = settings.formulation == "printed"
        self.two_hop_edges: Pattern | None = None
        if settings.distance == 2:
            require_whole_graph("distance=2", settings, graph)
            self.two_hop_edges = Pattern.with_loops(two_hop_adjacency(graph), device)
        if settings.discrepancy == "pair" and not graph.adjacency.nnz:
            raise GsslError("discrepancy=pair needs at least one edge.")

    def loss(self, model: "DGMAE", x: Features, edges: Pattern) -> dict[str, Tensor]:
        """Returns the model's loss on one batch and, unless λ is 0, its two terms."""
        settings = self.settings
        masked, visible = split_nodes(x.shape[0], settings.mask_rate, model.device, bernoulli=self.printed)
        if self.printed:  # zeros for a token, and no replacement or re-masking
            x_masked = mask_features(x, masked, torch.zeros_like(model.mask_token))
            h_masked, attention = model.encoder(x_masked, edges)
            z_hat = model.decoder(h_masked, edges)
        else:
            x_masked = mask_features(x, masked, model.mask_token, settings.replace_rate)
            h_masked, attention = model.encoder(x_masked, edges, rows=visible)
            z_hat = model.decode(h_masked, edges, visible)
        reconstruction = scaled_cosine_error(
            z_hat[masked], x[masked], settings.reconstruction_power, model.ignore_zeros
        )
        if settings.discrepancy_weight == 0:
            return {"loss": reconstruction}

        h, _ = model.encoder(x, edges, rows=None if settings.discrepancy == "pair" else visible)
        z = model.projector(h)
        if settings.discrepancy == "pair":
            discrepancy = pair_discrepancy(z, x, edges, settings.discrepancy_power)
        else:
            selected = model.monitor.selected = self.select_edges(edges, attention)
            target = printed_high_pass(x, selected) if self.printed else high_pass(x, selected, settings.hops)
            discrepancy = scaled_cosine_error(z - z_hat[visible], target[visible], settings.discrepancy_power)
            if self.printed:  # Eq. 12 sums over the visible nodes, but divides by the number of masked ones
                discrepancy = discrepancy * (len(visible) / len(masked))
        loss = torch.lerp(reconstruction, discrepancy, settings.discrepancy_weight)
        return {"loss": loss, "reconstruction": reconstruction, "discrepancy": discrepancy}

    def select_edges(self, edges: Pattern, attention: Tensor | None) -> SparseMatrix:
        """Returns the 0/1 adjacency of the selected edges. Without attention, the attention rules select at random."""
        settings = self.settings
        if self.two_hop_edges:
            edges, attention = self.two_hop_edges, None
        ones = torch.ones(len(edges.rows), device=edges.rows.device)
        if settings.selection == "none":
            return SparseMatrix(edges, ones)
        if settings.selection == "degree":
            log_degree = edges.starts.diff().float().log()  # ln(1 + degree), the self-loop being the 1
            preference = (log_degree[edges.rows] + log_degree[edges.columns]) / 2 + 1e-6
        elif settings.selection == "random" or attention is None:
            preference = ones
        else:
            weight = attention if self.printed else attention.sigmoid()
            preference = weight if settings.selection == "reversed" else 1 - weight
        if settings.selection == "degree" or not self.printed:
            preference = preference / preference.mean()
        return sample_edges(edges, (settings.edge_rate * preference).clamp(max=settings.edge_cap))


def printed_high_pass(x: Features, selected: SparseMatrix) -> FilteredFeatures:
    """Returns Eq. 9: for each node i, the sum of (x_i - x_j) / √(d_i d_j) over its selected neighbours j."""
    edges = selected.pattern
    weights = normalised(edges) * selected.values * ~edges.is_loop
    diagonal = edges.is_loop * edges.reduce_rows(weights)[edges.rows]
    return graph_filter(x, SparseMatrix(edges, diagonal - weights))


def pair_discrepancy(z: LowRank, x: Features, edges: Pattern, power: float) -> Tensor:
    """Returns the scaled cosine error between z_i - z_j and x_i - x_j over a sample of the edges (Table 12)."""
    pairs = edges.indices().T[~edges.is_loop].sort(dim=1).values  # (edges, 2)
    if not len(pairs):  # a subgraph or a batch may have no edge
        return z.hidden.new_zeros(())
    pairs = pairs[random_indices(len(pairs), MAX_PAIRS, pairs.device)]
    signs = z.hidden.new_tensor([1.0, -1.0]).repeat(len(pairs))
    incidence = SparseMatrix(Pattern.of_lists(pairs, edges.shape[0]), signs)  # (edges, nodes)
    x_differences = graph_filter(x, incidence)
    z_differences = LowRank(x_differences.apply(z.hidden), z.weight)
    return scaled_cosine_error(z_differences, x_differences, power)
