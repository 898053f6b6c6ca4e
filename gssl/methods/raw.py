"""The raw features, with no graph and no training, are the baseline that every method has to beat."""

import torch

from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.settings import Record
from gssl.store.files import Matrix


class Raw(Method):
    about = read_about("raw.toml")

    def __init__(self, settings: Record, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.features = given.graph.items.inputs  # one row for each node or, in a collection, for each graph

    def embed(self) -> Matrix:
        return self.features
