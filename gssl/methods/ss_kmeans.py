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
        self.x = unit_rows(given.graph.inputs)  # (nodes, features)
        self.seed = torch.initial_seed()

    def embed(self) -> Matrix:
        return self.x

    def predict(self) -> Tensor:
        supervision = self.given.supervision
        assert supervision
        labels = supervision.train.spread(self.given.graph.node_count)  # negative for the unlabelled nodes
        _, clusters = constrained_kmeans(self.x, labels, supervision.classes, np.random.default_rng(self.seed))
        return self.tensor(np.eye(supervision.classes)[clusters])  # one-hot: (nodes, classes)
