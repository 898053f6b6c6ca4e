"""Residual GraphSAGE is a supervised yardstick for heterophilic graphs. It trains as the MLP does.

The paper is "A critical look at the evaluation of GNNs under heterophily" (Platonov et al., ICLR 2023). Each block
keeps a node's own vector apart from its neighbours' mean, so unlike a GCN it can learn to contrast or ignore them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import once_per_snapshot
from gssl.methods.mlp import MLP, ClassifierSettings
from gssl.nn.kernels.sparse import Pattern, SparseMatrix, row_means, spmm
from gssl.nn.layers import Dropout, TorchLinear


class SAGESettings(ClassifierSettings):
    layers: fields.Layers = 2


class Block(nn.Module):
    """Computes H + F([U ‖ the neighbours' mean of U]), where U = LayerNorm(H) and F is a two-layer MLP."""

    def __init__(self, width: int, rate: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.mlp = nn.Sequential(
            TorchLinear(2 * width, width), Dropout(rate), nn.GELU(), TorchLinear(width, width), Dropout(rate)
        )

    def forward(self, h: Tensor, neighbour_means: SparseMatrix) -> Tensor:
        u = self.norm(h)
        return h + self.mlp(torch.cat([u, spmm(*neighbour_means, u)], dim=1))


class SAGE(MLP):
    Settings = SAGESettings
    settings: SAGESettings
    about = read_about("sage.toml")

    def build(self, inputs: int, hidden: int, classes: int) -> None:
        edges = Pattern.of_graph(self.given.graph.scaled_adjacency, self.device)
        self.neighbour_means = SparseMatrix(edges, row_means(edges))  # D⁻¹ A, without self-loops
        self.input_layer = nn.Sequential(TorchLinear(inputs, hidden), self.dropout, nn.GELU())
        self.blocks = nn.ModuleList(Block(hidden, self.settings.dropout) for _ in range(self.settings.layers))
        self.output_norm = nn.LayerNorm(hidden)
        self.output_layer = TorchLinear(hidden, 1 if classes == 2 else classes)

    def step(self, epoch: int) -> dict[str, Tensor]:
        h = self.embed()  # the input layer and the residual blocks: (nodes, hidden)
        self.stage("encode", h=h)

        logits = self.classify(h)  # (nodes, classes)
        loss = self.train_set.cross_entropy(logits)
        self.stage("loss", logits=logits, training_nodes=self.train_set.nodes, loss=loss)

        self.optimiser.minimise(loss, self.settings.learning_rate)
        self.stage("update")
        return {"loss": loss} | self.validate(epoch + 1)

    @once_per_snapshot
    def embed(self) -> Tensor:
        h = self.input_layer(self.x)
        for block in self.blocks:
            h = block(h, self.neighbour_means)
        return self.output_norm(h)

    def classify(self, h: Tensor) -> Tensor:
        """Returns the logits. Of two classes, the first has the logit 0, which makes the loss binary cross-entropy."""
        logits = self.output_layer(h)
        return functional.pad(logits, (1, 0)) if self.supervision.classes == 2 else logits

    def predict(self) -> Tensor:
        return self.classify(self.embed())
