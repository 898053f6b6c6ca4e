"""H2GCN (NeurIPS 2020): a supervised network designed for heterophily."""

from torch import Tensor

from gssl.methods.about_file import read_about
from gssl.methods.mlp import MLP
from gssl.nn.encoders import H2GCNEncoder


class H2GCN(MLP):
    about = read_about("h2gcn.toml")

    def build(self, inputs: int, width: int, classes: int) -> None:
        self.network = H2GCNEncoder(self.given.graph, width, classes, self.settings.dropout, self.device)

    def embed(self) -> Tensor:
        return self.network.rounds(self.x)

    def predict(self) -> Tensor:
        return self.network(self.x)
