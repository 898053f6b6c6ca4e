"""A supervised two-layer graph convolutional network."""

from torch import Tensor

from gssl.methods.about_file import read_about
from gssl.methods.mlp import MLP
from gssl.nn.kernels.sparse import Pattern, normalised
from gssl.nn.layers import GCNLayer


class GCN(MLP):
    about = read_about("gcn.toml")

    def build(self, inputs: int, width: int, classes: int) -> None:
        edges = Pattern.with_loops(self.given.graph.adjacency, self.device)
        self.smoothing = edges, normalised(edges)
        self.first, self.second = GCNLayer(inputs, width), GCNLayer(width, classes)

    def embed(self) -> Tensor:
        return self.first(self.drop(self.x), *self.smoothing).relu()

    def predict(self) -> Tensor:
        return self.second(self.drop(self.embed()), *self.smoothing)
