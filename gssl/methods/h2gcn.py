"""H2GCN: "Beyond Homophily in Graph Neural Networks" (Zhu et al., NeurIPS 2020).

With Ā₁ and Ā₂ the normalised adjacencies of the neighbours at exactly 1 and 2 hops, r⁰ = ReLU(X W), and two rounds of
message passing give rᵏ = [Ā₁ rᵏ⁻¹ ‖ Ā₂ rᵏ⁻¹]. A linear layer classifies [r⁰ ‖ r¹ ‖ r²]. It trains as the MLP does.
The network is in nn/encoders.py, because other methods use it as an encoder.
"""

from torch import Tensor

from gssl.methods.about_file import read_about
from gssl.methods.mlp import MLP
from gssl.nn.encoders import H2GCNEncoder


class H2GCN(MLP):
    about = read_about("h2gcn.toml")

    def build(self, inputs: int, hidden: int, classes: int) -> None:
        self.network = H2GCNEncoder(self.given.graph, hidden, classes, self.settings.dropout, self.device)

    def embed(self) -> Tensor:
        return self.network.rounds(self.x)  # [r⁰ ‖ r¹ ‖ r²]: (nodes, 7 × hidden)

    def predict(self) -> Tensor:
        return self.network(self.x)  # (nodes, classes)
