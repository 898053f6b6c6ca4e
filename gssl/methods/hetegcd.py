"""HeteGCD: "Statistics-Aware Dual-Prototype Learning for Generalized Category Discovery on Heterophilous Graphs".

Xi et al., arXiv:2610.36696. Only a summary without equations was available, so this is a reconstruction on SimGCD:

1. A dual-stream encoder embeds a node's features and their difference from its neighbours' mean.
2. Each class has a feature prototype, initialised by semi-supervised k-means.
3. It also has distribution prototypes: the typical class distribution 1 and 2 hops from its nodes.
4. A node's logits fuse its similarity to both kinds of prototype.
5. SimGCD's loss trains on those logits.
"""

from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from gssl.analysis.discovery import constrained_kmeans
from gssl.analysis.panels import Panel
from gssl.data.hops import two_hop_adjacency
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.diagnostics import hetegcd as diagnostics
from gssl.methods.given import Given, Truth
from gssl.methods.simgcd import STUDENT_TEMPERATURE, WARM_UP, DiscoverySettings, SimGCD, is_validated
from gssl.methods.variants.hetegcd import single_stream
from gssl.nn.discovery_encoders import Encoder, middle_size, output_layers
from gssl.nn.edges import Edges
from gssl.nn.features import Features
from gssl.nn.heterophily import DifferenceLinear, distribution_scores
from gssl.nn.kernels.sparse import Pattern
from gssl.nn.layers import Linear
from gssl.nn.losses import normalise_rows
from gssl.nn.scores import LabelledNodes
from gssl.nn.subgraphs import Subgraph, host_generator
from gssl.settings import labelled


class HeteGCDSettings(DiscoverySettings):
    distribution_weight: float = labelled(
        "Distribution weight",
        "γ",
        default=2.0,
        ge=0,
        le=20,
        description="Weight of the distribution prototypes in the logits; 0 switches them off.",
    )
    feature_stream: bool = labelled("Feature stream", default=True, description="Encode a node's own features.")
    difference_stream: bool = labelled(
        "Difference stream", default=True, description="Encode a node's difference from its neighbours' mean."
    )
    start: Literal["k-means", "random"] = labelled(
        "Prototype initialisation", default="k-means", description="Where the feature prototypes start."
    )
    sample_nodes: fields.SampleNodes = 0


class DualStreamEncoder(Encoder):
    """Encodes X and R = X − PX with an MLP each, and mixes the two with a gate for each node (step 1)."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.feature_input = Linear(inputs, middle_size(hidden))
        self.difference_input = DifferenceLinear(inputs, middle_size(hidden))
        self.feature_output = output_layers(hidden)
        self.difference_output = output_layers(hidden)
        self.gate = Linear(2 * hidden, 1)

    def forward(self, x: Features, edges: Edges, kept: Tensor) -> Tensor:
        a = self.feature_output(self.feature_input(x))  # f_X(X): (nodes, hidden)
        b = self.difference_output(self.difference_input(x, edges, kept))  # f_R(R): (nodes, hidden)
        g = self.gate(torch.cat([a, b], dim=1)).sigmoid()  # (nodes, 1)
        z = torch.lerp(a, b, g)  # (1 − g) a + g b
        Method.stage("encode", a=a, b=b, g=g, z=z)
        self.last_gate = g.detach()  # for the diagnostics
        return z


class HeteGCD(SimGCD):
    Settings = HeteGCDSettings
    settings: HeteGCDSettings
    about = read_about("hetegcd.toml")

    def __init__(self, settings: HeteGCDSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        graph = given.graph
        self.train_labels = self.supervision.train.spread(graph.node_count)  # negative for the other nodes
        if settings.start == "k-means" and given.trains:
            self.initialise_prototypes()
        if "hops" not in given.shared:
            adjacencies = (graph.scaled_adjacency, two_hop_adjacency(graph)) if settings.distribution_weight else ()
            given.shared["hops"] = [Pattern.of_graph(adjacency, device) for adjacency in adjacencies]
        self.hops: list[Pattern] = given.shared["hops"]
        self.distribution_prototypes: list[Tensor] = []  # Π: (classes, classes) for each hop
        self.scores = torch.zeros(graph.node_count, self.supervision.classes, device=device)  # s
        self.weighted_scores = nn.Buffer(torch.zeros_like(self.scores))  # γ_e s; a buffer, so checkpoints hold it

    def build_encoder(self, settings: HeteGCDSettings) -> Encoder:
        if settings.feature_stream and settings.difference_stream:
            return DualStreamEncoder(self.whole.x.shape[1], settings.width)
        return single_stream(settings, self.given.graph, self.device)

    def initialise_prototypes(self) -> None:
        """Moves the feature prototypes to the semi-supervised k-means centres of the untrained embedding (step 2)."""
        graph, _ = self.sample()
        z = normalise_rows(self.encode(graph)).numpy(force=True)
        centres, _ = constrained_kmeans(z, self.train_labels[graph.nodes], len(self.prototypes), host_generator())
        self.prototypes.detach().copy_(normalise_rows(self.tensor(centres).float()))

    def step(self, epoch: int) -> dict[str, Tensor]:
        done = epoch + 1
        gamma = self.fusion_weight(done)
        torch.mul(self.scores, gamma, out=self.weighted_scores)  # step 4: `logits` adds γ_e s
        graph, train = self.sample()

        loss, terms = self.loss(graph, train, epoch)  # step 5
        self.optimiser.minimise(loss, self.settings.learning_rate)
        self.stage("update", gamma=gamma)

        if is_validated(done):
            with torch.no_grad():
                logits = self.predict()  # (nodes, classes)
            self.select_checkpoint(done, logits)

            assignments = self.soft_assignments(logits)  # Q: (nodes, classes)
            self.scores, self.distribution_prototypes = distribution_scores(self.hops, assignments)  # step 3
            self.stage("prototypes", hops=self.hops, scores=self.scores, prototypes=self.distribution_prototypes)
        return {"loss": loss} | terms | diagnostics.schedule(self, gamma)

    def logits(self, z: Tensor, graph: Subgraph) -> Tensor:
        """Returns the fused logits cos(z_i, w_k) + γ_e s_ik (step 4)."""
        scores = self.weighted_scores if graph is self.whole else self.weighted_scores[graph.positions]
        cosines = super().logits(z, graph)
        logits = cosines + scores
        self.stage("fuse", cosines=cosines, logits=logits)
        return logits

    def fusion_weight(self, epochs_done: int) -> float:
        """Returns γ_e, which is 0 during the warm-up and then takes as many epochs again to reach γ."""
        progress = (epochs_done - WARM_UP) / WARM_UP
        return self.settings.distribution_weight * min(max(progress, 0), 1)

    def soft_assignments(self, logits: Tensor) -> Tensor:
        """Returns each node's class probabilities, which are one-hot for the labelled nodes."""
        assignments = (logits / STUDENT_TEMPERATURE).softmax(dim=1)
        assignments[self.train_set.nodes] = nn.functional.one_hot(self.train_set.labels, logits.shape[1]).float()
        self.stage("assign", logits=logits, assignments=assignments)
        return assignments

    def sample(self) -> tuple[Subgraph, LabelledNodes]:
        """Returns the graph of one step, which is the whole unless `sample_nodes` is set, and its labelled nodes."""
        graph = self.whole.sample(self.settings.sample_nodes, including=self.supervision.train.nodes)
        if graph is self.whole:
            return graph, self.train_set
        labels = self.train_labels[graph.nodes]
        return graph, LabelledNodes(np.flatnonzero(labels >= 0), labels[labels >= 0], self.device)

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return diagnostics.all_panels(self, truth)
