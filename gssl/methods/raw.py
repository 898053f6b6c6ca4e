"""The raw features, with no graph and no training, are the baseline that every method has to beat."""

from gssl.methods.about_file import read_about
from gssl.methods.contract import BaseMethod
from gssl.methods.given import Given
from gssl.settings import Record
from gssl.store.files import Matrix


class Raw(BaseMethod):
    about = read_about("raw.toml")

    def __init__(self, settings: Record, given: Given, device: object) -> None:
        super().__init__(settings, given, device)
        self.features = given.graph.items.inputs  # one row for each node or, in a collection, for each graph

    def embed(self) -> Matrix:
        return self.features
