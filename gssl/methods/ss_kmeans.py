"""Semi-supervised k-means, from "Generalized Category Discovery" (Vaze et al., CVPR 2022).

The paper clusters contrastively trained embeddings. This baseline clusters the features, scaled to unit length.
"""

import numpy as np
import torch
from torch import Tensor

from gssl.analysis.discovery import constrained_kmeans
from gssl.data.matrices import unit_rows
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.settings import Record
from gssl.store.files import Matrix


class SemiSupervisedKMeans(Method):
    about = read_about("ss_kmeans.toml")

    def __init__(self, settings: Record, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        assert given.supervision
        self.classes = given.supervision.classes
        self.x = unit_rows(given.graph.inputs)  # (nodes, features)
        labels = given.supervision.train.spread(given.graph.node_count)  # negative for the unlabelled nodes
        rng = np.random.default_rng(torch.initial_seed())
        _, self.clusters = constrained_kmeans(self.x, labels, self.classes, rng)

    def embed(self) -> Matrix:
        return self.x

    def predict(self) -> Tensor:
        return self.tensor(np.eye(self.classes)[self.clusters])  # one-hot: (nodes, classes)
