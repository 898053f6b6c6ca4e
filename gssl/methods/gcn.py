"""A supervised two-layer graph convolutional network."""

from torch import Tensor

from gssl.methods.card import Paper
from gssl.methods.mlp import CLASSIFIER, MLP
from gssl.nn.layers import GCNLayer
from gssl.nn.sparse import Pattern, normalised


class GCN(MLP):
    about = CLASSIFIER.model_copy(
        update={
            "title": "GCN",
            "idea": (
                "Each layer averages a node with its neighbours before transforming it. It learns from labels. "
                "The averaging removes noise where neighbours are classmates, and signal where they are not."
            ),
            "paper": Paper(
                key="gcn",
                title="Semi-Supervised Classification with Graph Convolutional Networks",
                venue="ICLR",
                year=2017,
                authors="Kipf, Thomas N. and Welling, Max",
            ),
            "fidelity": "re-implemented from the paper",
        }
    )

    def build(self, inputs: int, width: int, classes: int) -> None:
        edges = Pattern.with_loops(self.given.graph.adjacency, self.device)
        self.smoothing = edges, normalised(edges)
        self.first, self.second = GCNLayer(inputs, width), GCNLayer(width, classes)

    def embed(self) -> Tensor:
        return self.first(self.drop(self.x), *self.smoothing).relu()

    def predict(self) -> Tensor:
        return self.second(self.drop(self.embed()), *self.smoothing)
