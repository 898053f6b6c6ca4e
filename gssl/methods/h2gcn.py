"""H2GCN (NeurIPS 2020): a supervised network designed for heterophily."""

from torch import Tensor

from gssl.methods.card import Paper
from gssl.methods.mlp import CLASSIFIER, MLP
from gssl.nn.encoders import H2GCNEncoder


class H2GCN(MLP):
    about = CLASSIFIER.model_copy(
        update={
            "title": "H2GCN",
            "idea": (
                "Keep a node, its neighbours and the nodes two steps away in separate "
                "coordinates instead of averaging them. "
                "It learns from labels. The classifier can then weigh each distance as the graph deserves."
            ),
            "paper": Paper(
                key="h2gcn",
                title="Beyond Homophily in Graph Neural Networks: Current Limitations and Effective Designs",
                venue="NeurIPS",
                year=2020,
                authors="Zhu, Jiong and others",
                code="GemsLab/H2GCN",
            ),
            "fidelity": "re-implemented from the paper",
        }
    )

    def build(self, inputs: int, width: int, classes: int) -> None:
        self.network = H2GCNEncoder(self.given.graph, width, classes, self.settings.dropout, self.device)

    def embed(self) -> Tensor:
        return self.network.rounds(self.x)

    def predict(self) -> Tensor:
        return self.network(self.x)
