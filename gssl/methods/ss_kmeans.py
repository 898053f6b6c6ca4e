"""Semi-supervised k-means on the features: the simplest way to discover classes."""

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
        self.rows, self.classes = unit_rows(given.graph.inputs), given.supervision.classes
        rng = np.random.default_rng(torch.initial_seed())
        self.slots = constrained_kmeans(
            self.rows, given.supervision.train.spread(given.graph.node_count), self.classes, rng
        )[1]

    def embed(self) -> Matrix:
        return self.rows

    def predict(self) -> Tensor:
        return self.tensor(np.eye(self.classes)[self.slots])
