"""GCN: "Semi-Supervised Classification with Graph Convolutional Networks" (Kipf and Welling, ICLR 2017).

The logits are Â ReLU(Â X W₀) W₁, with Â = D^-½ (A + I) D^-½. It trains as the MLP does.
"""

from torch import Tensor

from gssl.methods.about_file import read_about
from gssl.methods.mlp import MLP
from gssl.nn.kernels.sparse import Pattern, normalised
from gssl.nn.layers import GCNLayer


class GCN(MLP):
    about = read_about("gcn.toml")

    def build(self, inputs: int, hidden: int, classes: int) -> None:
        self.edges = Pattern.with_loops(self.given.graph.scaled_adjacency, self.device)  # A + I
        self.edge_weights = normalised(self.edges)  # Â
        self.conv1 = GCNLayer(inputs, hidden)
        self.conv2 = GCNLayer(hidden, classes)

    def embed(self) -> Tensor:
        return self.conv1(self.dropout(self.x), self.edges, self.edge_weights).relu()  # (nodes, hidden)

    def predict(self) -> Tensor:
        return self.conv2(self.dropout(self.embed()), self.edges, self.edge_weights)  # (nodes, classes)
