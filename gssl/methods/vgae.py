"""VGAE comes from "Variational Graph Auto-Encoders" (Kipf and Welling, 2016).

It encodes each node as a Gaussian and reconstructs the edges from inner products. The paper scores all pairs of
nodes; this samples as many non-edges as there are edges, which estimates the same loss.
"""

import torch
from torch import Tensor

from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn.decoders import inner_product
from gssl.nn.edges import Edges
from gssl.nn.encoders import GNN, relu_between
from gssl.nn.kernels.sparse import edge_dots
from gssl.nn.losses import edge_loss, gaussian_kl
from gssl.nn.optimiser import Adam
from gssl.settings import Record, labelled

MAX_LOG_STD = 10  # keeps exp() finite


class VGAESettings(Record):
    epochs: fields.Epochs = 200
    width: fields.Width = labelled("Latent size", default=16)
    hidden_width: int = labelled("Hidden size", default=32, ge=2, le=8192, description="Size of the first layer.")
    learning_rate: fields.LearningRate = 0.01
    scaling: fields.Scaling = "none"


class VGAE(Method):
    Settings = VGAESettings
    about = read_about("vgae.toml")

    def __init__(self, settings: VGAESettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        self.x = self.scaled_features(settings.scaling)
        self.edges = Edges(given.graph, device)
        # The last GCN layer holds both heads, μ and log σ, side by side.
        self.encoder = GNN([self.x.shape[1], settings.hidden_width, 2 * settings.width], relu_between)
        self.optimiser = Adam(self.to(device).parameters())

    def step(self, epoch: int) -> dict[str, Tensor]:
        mean, log_std = self.encode()  # (nodes, latent) each
        z = mean + log_std.exp() * torch.randn_like(mean)  # the reparameterisation trick
        negative_logits = inner_product(z, self.edges.non_edges(len(self.edges.weights)))  # z_i · z_j for non-edges
        positive_logits = edge_dots(self.edges.pattern, z, z)  # and for each entry of A + I
        reconstruction = edge_loss(positive_logits, negative_logits) / 2
        kl = gaussian_kl(mean, log_std)
        loss = reconstruction + kl / len(z)
        self.optimiser.minimise(loss, self.settings.learning_rate)
        return {"loss": loss}

    def encode(self) -> tuple[Tensor, Tensor]:
        """Returns the mean and the log standard deviation of each node's Gaussian."""
        mean, log_std = self.encoder(self.x, self.edges.pattern, self.edges.weights).chunk(2, dim=1)
        return mean, log_std.clamp(max=MAX_LOG_STD)

    def embed(self) -> Tensor:
        mean, _ = self.encode()
        return mean

    def score_pairs(self, pairs: Tensor) -> Tensor:
        return inner_product(self.embed(), pairs)
