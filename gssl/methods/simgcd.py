"""SimGCD: "Parametric Classification for Generalized Category Discovery: A Baseline Study" (Wen et al., ICCV 2023).

Every class, known or novel, has a learned prototype. Labelled nodes train the known ones, and self-distillation
between two augmented views trains the rest. The paper is about images, so graph encoders replace its backbone.
"""

from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method, once_per_snapshot
from gssl.methods.given import Given
from gssl.nn import discovery_losses as losses
from gssl.nn import features
from gssl.nn.discovery_encoders import ENCODERS, Encoder, weight_matrices
from gssl.nn.edges import Edges, random_indices
from gssl.nn.kernels.dense import init_like_linear, matmul
from gssl.nn.layers import Linear
from gssl.nn.losses import normalise_rows
from gssl.nn.optimiser import Adam
from gssl.nn.scores import LabelledNodes
from gssl.nn.subgraphs import Subgraph
from gssl.settings import Record, labelled

STUDENT_TEMPERATURE = 0.1
BATCH_SIZE = 128  # nodes in each contrastive loss
WARM_UP, VALIDATE_EVERY = 20, 5  # epochs
NEAR_BEST = 0.97  # a checkpoint needs this share of the best validation accuracy


class DiscoverySettings(Record):
    """Holds the settings that do not depend on the encoder."""

    epochs: fields.Epochs = 200
    balance_weight: float = labelled(
        "Entropy weight",
        "ε",
        default=1.0,
        ge=0,
        le=10,
        description="Weight of the mean-entropy regulariser, which favours equal classes. Try 0.3 for unequal ones.",
    )
    supervised_weight: float = labelled(
        "Supervised weight",
        "λ",
        default=0.35,
        ge=0,
        le=1,
        description="Weight of the supervised losses; the unsupervised ones get 1 − λ.",
    )
    width: fields.Width = 64
    feature_drop: fields.FeatureDrop = 0.3
    edge_drop: fields.EdgeDrop = 0.3
    learning_rate: fields.LearningRate = 0.005
    weight_decay: fields.WeightDecay = 5e-4
    scaling: fields.Scaling = "unit-length"


class SimGCDSettings(DiscoverySettings):
    encoder: Literal["mlp", "gcn", "h2gcn"] = labelled(
        "Encoder", default="mlp", description="The MLP ignores the graph. Only the GCN is affected by dropped edges."
    )


def teacher_temperature(epoch: int) -> float:
    """Returns τ_e, which falls from 0.07 to 0.04 over the first 30 epochs."""
    return 0.07 - 0.03 * min(epoch / 30, 1)


def is_validated(epochs_done: int) -> bool:
    """Tells whether this epoch is scored on the validation nodes, and so may become the checkpoint."""
    return epochs_done >= WARM_UP and epochs_done % VALIDATE_EVERY == 0


class SimGCD(Method):
    Settings: ClassVar[type[Record]] = SimGCDSettings
    about = read_about("simgcd.toml")

    def __init__(self, settings: DiscoverySettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        assert given.supervision
        self.settings, self.supervision = settings, given.supervision
        train, validation = self.supervision.train, self.supervision.validation
        self.train_set = LabelledNodes(train.nodes, train.labels, device)
        self.validation_set = LabelledNodes(validation.nodes, validation.labels, device)
        if "whole" not in given.shared:
            x = self.scaled_features(settings.scaling)
            given.shared["whole"] = Subgraph.whole(x, given.graph.scaled_adjacency, device)
        self.whole: Subgraph = given.shared["whole"]

        hidden = settings.width
        self.encoder = self.build_encoder(settings)
        self.projector = nn.Sequential(Linear(hidden, hidden), nn.GELU(), Linear(hidden, hidden))
        init_like_linear(*weight_matrices(self.projector), *self.encoder.small_weights())
        self.prototypes = nn.Parameter(normalise_rows(torch.randn(self.supervision.classes, hidden)))
        self.optimiser = Adam(self.to(device).parameters(), settings.weight_decay)
        self.best_accuracy = self.tensor(0.0)

    def build_encoder(self, settings: Any) -> Encoder:
        """Returns the backbone. A subclass with other `Settings` chooses its own."""
        return ENCODERS[settings.encoder](self.given.graph, settings.width, self.device)

    def step(self, epoch: int) -> dict[str, Tensor]:
        loss, terms = self.loss(self.whole, self.train_set, epoch)
        self.optimiser.minimise(loss, self.settings.learning_rate)
        if is_validated(epoch + 1):
            with torch.no_grad():
                self.select_checkpoint(epoch + 1, self.predict())
        return {"loss": loss} | terms

    def loss(self, graph: Subgraph, train: LabelledNodes, epoch: int) -> tuple[Tensor, dict[str, Tensor]]:
        """Returns the loss on two augmented views of `graph`, and its five terms as curves."""
        lam, epsilon = self.settings.supervised_weight, self.settings.balance_weight

        views = [self.augment(graph) for _ in range(2)]
        z = torch.stack([self.encoder(*view) for view in views])  # (views, nodes, hidden)
        self.stage("augment", views=views)

        # Parametric classification
        logits = self.logits(z, graph).mT.contiguous()  # (views, classes, nodes)
        log_p = (logits / STUDENT_TEMPERATURE).log_softmax(dim=1)  # the student
        q = (logits.detach() / teacher_temperature(epoch)).softmax(dim=1)  # the teacher
        cross_entropy = losses.cross_entropy(log_p, train.nodes, train.labels)
        distillation = losses.self_distillation(log_p, q)
        balance = losses.mean_entropy_regulariser(log_p)
        self.stage("loss", log_p=log_p, q=q, nodes=train.nodes)

        # Representation learning
        batch = random_indices(graph.node_count, BATCH_SIZE, self.device)
        labelled_batch = random_indices(len(train.nodes), BATCH_SIZE, self.device)
        u_labelled, u = self.project(z, train.nodes[labelled_batch], batch)  # (views, batch, hidden) each
        sup_con = losses.supervised_contrastive(u_labelled, train.labels[labelled_batch], temperature=0.07)
        con = losses.supervised_contrastive(u, batch, temperature=1.0)  # a node's only positive is its other view

        loss = lam * (cross_entropy + sup_con) + (1 - lam) * (distillation + epsilon * balance + con)
        terms = {
            "cross-entropy": cross_entropy,
            "supervised contrastive": sup_con,
            "self-distillation": distillation,
            "mean-entropy regulariser": balance,
            "contrastive": con,
        }
        return loss, {f"The five loss terms/{name}": term for name, term in terms.items()}

    def augment(self, graph: Subgraph) -> tuple[features.Features, Edges, Tensor]:
        """Returns the encoder's arguments for one view: masked features, the edges, and which of those are kept."""
        feature_drop, edge_drop = self.settings.feature_drop, self.settings.edge_drop
        x = features.drop_columns(graph.x, feature_drop) if feature_drop else graph.x
        kept = graph.edges.keep_mask(edge_drop) if edge_drop else torch.ones_like(graph.edges.keys)
        return x, graph.edges, kept

    def logits(self, z: Tensor, graph: Subgraph) -> Tensor:
        """Returns the cosine of each embedding (..., nodes, hidden) with each prototype: (..., nodes, classes)."""
        cosines = matmul(normalise_rows(z.flatten(end_dim=-2)), normalise_rows(self.prototypes).T)
        return cosines.unflatten(0, z.shape[:-1])

    def project(self, z: Tensor, *batches: Tensor) -> tuple[Tensor, ...]:
        """Returns the unit-length projections of each batch of nodes, from one pass through the projection head."""
        rows = z.index_select(1, torch.cat(batches))
        projections = normalise_rows(self.projector(rows.flatten(0, 1))).view_as(rows)
        return projections.split([len(batch) for batch in batches], dim=1)

    def select_checkpoint(self, epochs_done: int, logits: Tensor) -> None:
        """Keeps the latest epoch whose accuracy on the known classes' validation nodes is near the best so far."""
        accuracy = self.validation_set.accuracy(logits)
        self.best_accuracy = self.best_accuracy.maximum(accuracy)
        self.keep(epochs_done, when=accuracy >= NEAR_BEST * self.best_accuracy)

    def encode(self, graph: Subgraph) -> Tensor:
        """Returns the embedding (nodes, hidden) of a graph without augmentation."""
        return self.encoder(graph.x, graph.edges, torch.ones_like(graph.edges.keys))

    @once_per_snapshot
    def embed(self) -> Tensor:
        return self.encode(self.whole)

    def predict(self) -> Tensor:
        return self.logits(self.embed(), self.whole)
