"""CaliGCL calibrates GRACE's similarity and its choice of positive pairs.

The paper is "CaliGCL: Calibrated Graph Contrastive Learning via Partitioned Similarity and Consistency Discrimination"
(NeurIPS 2025). This is re-implemented from its two losses and its authors' rebuttal, with inferred defaults.
The augmented views, encoder and projector are GRACE's. Training has three phases:

1. Pre-train the encoder with InfoNCE on a partitioned similarity.
2. Pre-train a discriminator to recognise pairs of nodes that are both linked and nearest neighbours.
3. Alternate: train the encoder on the pairs that the discriminator labels positive, and fine-tune the discriminator.

In shapes, B is the batch size and d the hidden size. The other letters are the symbols of the settings.
"""

import math

import torch
from torch import Tensor, nn

from gssl.analysis.panels import Panel
from gssl.analysis.spectrum import spectral_encoding
from gssl.errors import GsslError
from gssl.methods.about_file import read_about
from gssl.methods.diagnostics import caligcl as diagnostics
from gssl.methods.given import Given, Truth
from gssl.methods.grace import GRACE, GRACESettings
from gssl.nn import contrastive
from gssl.nn.augmentations import clean_view
from gssl.nn.edges import random_indices
from gssl.nn.layers import Linear
from gssl.nn.losses import normalise_rows
from gssl.nn.neighbours import nearest_neighbours
from gssl.nn.optimiser import Adam
from gssl.nn.subgraphs import Subgraph
from gssl.settings import labelled

ROUNDS = 5  # in phase 3; each trains the discriminator and then the encoder
PRETRAINING_STEPS = 50  # of the discriminator, in the first round
FINE_TUNING_STEPS = 10  # of the discriminator, in each later round
POSITIVES_PER_STEP = 512
NEGATIVES_PER_POSITIVE = 5
DISCRIMINATOR_LEARNING_RATE = 5e-3
LARGEST_EXPONENT = 60  # of K / τ; single precision overflows near 88


class CaliGCLSettings(GRACESettings):
    blocks: int = labelled(
        "Partitions", "K", default=2, ge=1, le=16, description="Blocks in the similarity; 1 is plain cosine."
    )
    shuffle: bool = labelled("Shuffle partitions", default=True, description="Permute the dimensions in each step.")
    discriminator: bool = labelled("Discriminator", default=True, description="Let it label the positive pairs.")
    calibrated_share: float = labelled(
        "Calibrated share", default=0.25, ge=0, le=1, description="Final share of epochs with the discriminator."
    )
    threshold: float = labelled(
        "Threshold", "η", default=0.5, ge=0, le=1, description="A pair with this score or more is positive."
    )
    balanced: bool = labelled("Balanced softmax", default=True, description="Correct for the surplus of negatives.")
    neighbours: int = labelled(
        "Nearest neighbours", "k", default=10, ge=1, le=200, description="Edges to these train the discriminator."
    )
    shortlist: int = labelled(
        "Shortlist size", "m", default=32, ge=0, le=256, description="Nearest nodes that may become positives."
    )
    structure_size: int = labelled(
        "Eigenvectors", "t", default=32, ge=0, le=256, description="Size of the discriminator's positional encoding."
    )


class CaliGCL(GRACE):
    """GRACE gains a partitioned similarity, and a discriminator that decides which pairs are positive."""

    Settings = CaliGCLSettings
    about = read_about("caligcl.toml")
    settings: CaliGCLSettings

    def __init__(self, settings: CaliGCLSettings, given: Given, device: torch.device) -> None:
        check_partitions(settings)
        super().__init__(settings, given, device)
        calibrated_epochs = round(settings.epochs * settings.calibrated_share) if settings.discriminator else 0
        self.calibrated_from = settings.epochs - calibrated_epochs
        self.round_starts = range(self.calibrated_from, settings.epochs, max(calibrated_epochs // ROUNDS, 1))
        self.pretraining = True  # until the discriminator has been trained once
        self.trace = diagnostics.Trace(self.graph)
        if settings.discriminator and given.trains:
            eigenvectors = self.tensor(spectral_encoding(given.graph.scaled_adjacency, settings.structure_size))
            self.discriminator = PairDiscriminator(settings.width, eigenvectors).to(device)
            self.discriminator_optimiser = Adam(self.discriminator.parameters())

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings = self.settings
        graph = self.trace.graph = self.graph.sample(settings.sample_nodes)

        # Phase 2 in the first round, and the discriminator's half of phase 3 in the later ones.
        curves = self.train_discriminator(graph) if epoch in self.round_starts else {}

        batch = random_indices(graph.node_count, settings.batch_size, self.device)  # (B,)
        views = self.augmented_views(graph)  # two, with edges dropped and features masked

        h = self.encode(views, batch)  # (2B, d), view 1 above view 2
        z = normalise_rows(self.projector(h))  # (2B, d)
        self.stage("encode", batch=batch, h=h, z=z)

        # S = mean over K blocks of exp(K ⟨z_k, z'_k⟩ / τ), (2B, 2B). It is lazy: the loss computes it.
        similarity = contrastive.partitioned_similarity(z, settings.temperature, settings.blocks, settings.shuffle)
        self.stage("similarity", similarity=similarity)

        # Phase 1: a node's two views are the only positive pair.
        if self.pretraining:
            loss = contrastive.info_nce(similarity)
            self.stage("loss", loss=loss)
            self.optimiser.minimise(loss, settings.learning_rate)
            self.stage("update")
            return {"contrastive": loss}

        # Phase 3: the discriminator chooses the positive pairs.
        nodes = graph.positions[batch].repeat(2)  # (2B,), the node of each row of h
        labels = self.label_pairs(h, nodes)
        loss = contrastive.calibrated_info_nce(similarity, labels)  # Eq. 13
        self.stage("loss", loss=loss)

        self.optimiser.minimise(loss, settings.learning_rate, skip=~labels.positive.any())
        self.stage("update")
        return {"calibrated": loss} | curves | self.trace.record_labels(nodes, labels)

    def train_discriminator(self, graph: Subgraph) -> dict[str, Tensor]:
        """Pre-trains (phase 2) or fine-tunes (phase 3) the discriminator on the clean graph, and returns its loss."""
        with torch.no_grad():
            h = self.encoder(*clean_view(graph.x, graph.edges))  # (nodes, d)

        vectors = self.given.graph.inputs[graph.nodes] if self.pretraining else h.numpy(force=True)
        neighbours = nearest_neighbours(vectors, self.settings.neighbours, self.device)  # (nodes, k), by cosine
        pairs = contrastive.consistent_pairs(graph.edges, neighbours)
        self.stage("pairs", vectors=vectors, neighbours=neighbours, pairs=pairs)
        if pairs is None:  # nothing to learn from
            return {}
        linked_and_near, neither = pairs

        f = self.discriminator.node_features(h, graph.positions)  # (nodes, d + t)
        for _ in range(PRETRAINING_STEPS if self.pretraining else FINE_TUNING_STEPS):
            drawn = random_indices(linked_and_near.shape[1], POSITIVES_PER_STEP, self.device)
            positives = linked_and_near[:, drawn]  # (2, n₊)
            negatives = neither.draw(NEGATIVES_PER_POSITIVE * positives.shape[1])  # (2, n₋)

            logits = self.discriminator(f, positives), self.discriminator(f, negatives)
            loss = contrastive.balanced_softmax_loss(*logits, self.settings.balanced)
            self.discriminator_optimiser.minimise(loss, DISCRIMINATOR_LEARNING_RATE)
        self.stage("discriminator", f=f, positives=positives, negatives=negatives, logits=logits)

        self.pretraining = False
        self.trace.training_positives = graph.positions[linked_and_near]
        return {"discriminator": loss}

    def label_pairs(self, h: Tensor, nodes: Tensor) -> contrastive.PairLabels:
        """Labels the pairs among the augmented embeddings `h` (2B, d) of `nodes` (2B,) as positive or negative."""
        candidates = contrastive.shortlist(h, self.settings.shortlist)  # (2B, 1 + m): its other view, its m nearest
        f = self.discriminator.node_features(h, nodes)  # (2B, d + t)
        logits = contrastive.candidate_logits(self.discriminator.mlp, f, candidates)  # (2B, 1 + m)
        positive = logits.sigmoid() >= self.settings.threshold  # l = [p ≥ η]
        self.stage("label", candidates=candidates, logits=logits, positive=positive)
        return contrastive.PairLabels(candidates, positive)

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return diagnostics.all_panels(self, truth)


class PairDiscriminator(nn.Module):
    """The consistency discriminator gives a pair of nodes the logit MLP(f_i ⊙ f_j) of being positive."""

    def __init__(self, embedding_size: int, eigenvectors: Tensor) -> None:
        super().__init__()
        self.eigenvectors = eigenvectors  # c, (nodes, t), of the clean graph
        inputs = embedding_size + eigenvectors.shape[1]
        self.mlp = nn.Sequential(
            Linear(inputs, 64), nn.ReLU(), Linear(64, 32), nn.ReLU(), Linear(32, 16), nn.ReLU(), Linear(16, 1)
        )

    def node_features(self, h: Tensor, nodes: Tensor) -> Tensor:
        """Returns f = (√d h / ‖h‖, c) for the embeddings `h` of `nodes`. No gradient reaches the encoder."""
        return torch.cat([normalise_rows(h.detach()) * math.sqrt(h.shape[1]), self.eigenvectors[nodes]], dim=1)

    def forward(self, f: Tensor, pairs: Tensor) -> Tensor:
        """Returns a logit for each of the `pairs` (2, count) of rows of `f`."""
        return self.mlp(f.index_select(0, pairs[0]) * f.index_select(0, pairs[1]))[:, 0]


def check_partitions(settings: CaliGCLSettings) -> None:
    """Refuses blocks of unequal size, and a similarity that would overflow."""
    if settings.width % settings.blocks:
        raise GsslError(f"blocks ({settings.blocks}) must divide width ({settings.width}).")
    if settings.blocks / settings.temperature > LARGEST_EXPONENT:
        raise GsslError(f"blocks / temperature may be at most {LARGEST_EXPONENT}, or the similarity overflows.")
