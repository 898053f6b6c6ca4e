"""The baseline that every method has to beat: the features as they are."""

import torch

from gssl.methods.base import Method
from gssl.methods.card import About
from gssl.methods.given import Given
from gssl.settings import Record
from gssl.store.files import Matrix


class Raw(Method):
    about = About(
        title="Raw features",
        idea="No graph and no training: each node is its own feature vector. A useful method must beat this.",
        tasks=("nodes", "links", "graphs"),
        order=900,
        deterministic=True,
    )

    def __init__(self, settings: Record, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.features = given.graph.items.inputs

    def embed(self) -> Matrix:
        return self.features
