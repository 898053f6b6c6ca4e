"""SIGMA: "An Efficient Heterophilous Graph Neural Network with Fast Global Aggregation" (ICDE 2025).

The network follows its authors' code; top-k and the mixing rule follow their description of the paper.
"""

import time
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from gssl.analysis import panels
from gssl.methods.about_file import read_about
from gssl.methods.base import once_per_snapshot
from gssl.methods.given import Truth
from gssl.methods.mlp import MLP, ClassifierSettings
from gssl.nn import features
from gssl.nn.kernels.sparse import Pattern, row_means, spmm
from gssl.nn.layers import Linear
from gssl.nn.neighbours import top_pagerank, top_simrank


class SIGMASettings(ClassifierSettings):
    own_share: float = Field(0.5, ge=0, le=1, description="α: weight of a node's own scores; 1 switches SimRank off.")
    feature_share: float = Field(
        0.5, ge=0, le=1, description="δ: weight of a node's features against its list of neighbours."
    )
    top: int = Field(32, ge=1, le=1024, description="k: similar nodes kept for each node, itself included.")
    similarity: Literal["simrank", "ppr"] = Field(
        "simrank", description="SimRank, or personalised PageRank for contrast."
    )
    decay: float = Field(0.6, ge=0.01, le=0.95, description="SimRank's c: higher values look further.")
    normalised: bool = Field(False, description="Leave the node itself out and scale the others' weights to sum to 1.")
    variant: Literal["after", "before", "iterative"] = Field(
        "after", description="Aggregate after the network, before it, or in every layer like a GCN."
    )
    layers: int = Field(2, ge=1, le=8, description="For the iterative variant: rounds of aggregation.")


class SIGMA(MLP):
    Settings = SIGMASettings
    settings: SIGMASettings
    about = read_about("sigma.toml")

    def build(self, inputs: int, width: int, classes: int) -> None:
        settings, shared = self.settings, self.given.shared
        if "similar" not in shared:
            started = time.perf_counter()
            shared["similar"] = *self.find_similar(), time.perf_counter() - started
        self.similar, self.weights, self.seconds = shared["similar"]
        if "links" not in shared:
            shared["links"] = features.on_device(self.given.graph.adjacency, "none", self.device)
        self.links = shared["links"]
        self.from_features, self.from_links = Linear(inputs, width), Linear(self.links.shape[1], width)
        extra = max(settings.layers - 2, 0) if settings.variant == "iterative" else 1
        self.middle, self.head = nn.ModuleList(Linear(width, width) for _ in range(extra)), Linear(width, classes)
        self.skip = nn.Parameter(torch.tensor(0.5))  # β

    def find_similar(self) -> tuple[Pattern, Tensor]:
        settings, graph = self.settings, self.given.graph
        if settings.similarity == "ppr":
            pattern, weights = top_pagerank(graph, settings.top, self.device)
        else:
            assert self.given.simrank_diagonal
            pattern, weights = top_simrank(
                graph, self.given.simrank_diagonal(settings.decay), settings.decay, settings.top, self.device
            )
        return pattern, row_means(
            pattern, weights * (pattern.rows != pattern.columns)
        ) if settings.normalised else weights

    def mixed(self, rows: Tensor) -> Tensor:
        return torch.lerp(spmm(self.similar, self.weights, rows), rows, self.settings.own_share)

    @once_per_snapshot
    def own_rows(self) -> Tensor:
        """V: each node's representation before the last aggregation."""
        settings = self.settings
        inputs = self.from_links(self.drop(self.links)), self.from_features(self.drop(self.x))
        if settings.variant == "iterative":
            rows = torch.lerp(*inputs, settings.feature_share)
            for layer in [nn.Identity(), *self.middle][: settings.layers - 1]:
                rows = self.drop(spmm(self.similar, self.weights, layer(rows)).relu())
            return rows
        links, own = ((self.mixed(part) if settings.variant == "before" else part).relu() for part in inputs)
        rows = self.drop(torch.lerp(links, own, settings.feature_share))
        return torch.lerp(self.drop(self.middle[0](rows).relu()), rows, self.skip)

    def aggregated(self, rows: Tensor) -> Tensor:
        if self.settings.variant == "iterative":
            return spmm(self.similar, self.weights, rows)
        return self.mixed(rows) if self.settings.variant == "after" else rows

    def embed(self) -> Tensor:
        return self.aggregated(self.own_rows())

    def predict(self) -> Tensor:
        return self.aggregated(self.head(self.own_rows()))

    def step(self, epoch: int) -> dict[str, Tensor]:
        return super().step(epoch) | {"Learned weight of the skip connection/β": self.skip.detach().clone()}

    def diagnostics(self, truth: Truth) -> list[panels.Panel]:
        if "similarity panels" not in self.given.shared:
            self.given.shared["similarity panels"] = self.similarity_panels(truth)
        found = self.given.shared["similarity panels"]
        if self.settings.variant == "before":
            return found
        nodes, own = self.supervision.validation.nodes, self.head(self.own_rows())
        before, after = (
            scores.argmax(dim=1).numpy(force=True)[nodes] == truth.labels[nodes]
            for scores in (own, self.aggregated(own))
        )
        counts = {"fixed": (after & ~before).sum(), "broken": (before & ~after).sum()}
        note = f"Of {len(nodes):,} validation nodes: wrong alone and right after aggregation, and the reverse."
        return [panels.curve("What aggregation fixes and breaks", counts, note, "Nodes"), *found]

    def similarity_panels(self, truth: Truth) -> list[panels.Panel]:
        def entries(pattern: Pattern, weights: Tensor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """Rows, weights, and whether both ends share a class, for pairs of distinct labelled nodes."""
            rows, columns, values = (part.numpy(force=True) for part in (pattern.rows, pattern.columns, weights))
            kept = (rows != columns) & (labels[rows] >= 0) & (labels[columns] >= 0) & (values > 0)
            return rows[kept], values[kept], labels[rows[kept]] == labels[columns[kept]]

        def share(rows: np.ndarray, weights: np.ndarray, same: np.ndarray) -> float:
            totals = np.bincount(rows, weights)
            return (
                float(np.mean(np.bincount(rows, weights * same)[totals > 0] / totals[totals > 0]))
                if len(rows)
                else np.nan
            )

        labels, graph = truth.labels, self.given.graph
        name, edges = (
            f"top {self.settings.top} by {'SimRank' if self.settings.similarity == 'simrank' else 'PPR'}",
            Pattern.of(graph.adjacency, self.device),
        )
        rows, weights, same = entries(self.similar, self.weights)
        sizes = np.bincount(labels[labels >= 0])
        shares = [
            np.square(sizes / sizes.sum()).sum(),
            share(*entries(edges, row_means(edges))),
            share(rows, weights, same),
        ]
        groups, largest = (
            {"same class": weights[same], "different class": weights[~same]},
            float(weights.max(initial=0.01)),
        )
        note = (
            f"Other nodes' weights sum to {weights.sum() / graph.node_count:.2f} on average. "
            f"Finding them took {self.seconds:.1f} s."
        )
        return [
            panels.by_category(
                "bars",
                "Does it find classmates?",
                ("chance", "neighbours", name),
                {"nodes": shares},
                "Weighted by similarity, averaged over nodes.",
                y_title="Same-class share",
            ),
            panels.histogram("Weights of the kept pairs", groups, (0, largest), note, x_title="Weight"),
        ]
