"""Semi-supervised k-means on the features: the simplest way to discover classes."""

import numpy as np
import torch
from torch import Tensor

from gssl.analysis.discovery import constrained_kmeans
from gssl.data.matrices import unit_rows
from gssl.methods.base import Method
from gssl.methods.card import About, Formula, Paper
from gssl.methods.given import Given
from gssl.settings import Record
from gssl.store.files import Matrix


class SemiSupervisedKMeans(Method):
    about = About(
        title="Semi-supervised k-means",
        idea=(
            "Cluster the features with one centre for each class. Labelled nodes stay in their own class's cluster, "
            "which anchors the known classes. The other centres are free to find new ones."
        ),
        formulas=(
            Formula(
                latex=r"\min_{c,\, \mu} \sum_i \lVert x_i - \mu_{c_i} \rVert^2, \quad c_i = y_i \text{ where labelled}"
            ),
        ),
        paper=Paper(
            key="gcd",
            title="Generalized Category Discovery",
            venue="CVPR",
            year=2022,
            authors="Vaze, Sagar and others",
            code="sgvaze/generalized-category-discovery",
        ),
        fidelity="follows the authors' code",
        tasks=("discovery",),
        uses_labels=True,
        order=301,
    )

    def __init__(self, settings: Record, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        assert given.supervision
        self.rows, self.classes = unit_rows(given.graph.inputs), given.supervision.classes
        rng = np.random.default_rng(torch.initial_seed())
        self.slots = constrained_kmeans(
            self.rows, given.supervision.train.spread(given.graph.node_count), self.classes, rng
        )[1]

    def embed(self) -> Matrix:
        return self.rows

    def predict(self) -> Tensor:
        return self.tensor(np.eye(self.classes)[self.slots])
