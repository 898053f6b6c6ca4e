"""PolyGCL: "Graph Contrastive Learning via Learnable Spectral Polynomial Filters" (Chen et al., ICLR 2024).

1. Two polynomial filters are learned: a high-pass one whose response only rises, and a low-pass one that only falls.
2. One linear layer encodes the features behind each filter, which gives Z_H and Z_L.
3. The embedding is Z = α Z_H + β Z_L, and its mean is the summary of the graph.
4. As in DGI, a discriminator tells the rows of Z_H and Z_L from those of a copy with shuffled features.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.analysis.panels import Panel
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.diagnostics import polygcl as diagnostics
from gssl.methods.given import Given, Truth
from gssl.nn import features
from gssl.nn.features import Features
from gssl.nn.filters import chebyshev_coefficients
from gssl.nn.kernels.chebyshev import chebyshev_filter
from gssl.nn.kernels.sparse import Pattern, SparseMatrix, normalised
from gssl.nn.layers import Dropout, TorchLinear
from gssl.nn.losses import edge_loss
from gssl.nn.optimiser import Adam, EarlyStopping, minimise_groups
from gssl.settings import Record, labelled


class PolyGCLSettings(Record):
    epochs: fields.Epochs = 50
    patience: fields.Patience = 20
    order: int = labelled("Filter order", "K", default=4, ge=1, le=32, description="Hops that the filters reach.")
    width: fields.Width = 256
    dropout: fields.DropoutRate = 0.3
    filter_dropout: float = labelled(
        "Dropout after the filter", default=0, ge=0, le=0.95, description="Above 0, wide features train much slower."
    )
    batch_norm: bool = labelled(
        "Batch norm", default=False, description="Normalise the filtered features. Wide ones then train much slower."
    )
    activation: Literal["relu", "prelu"] = labelled(
        "Activation", default="prelu", description="PReLU's slope stays at 0.25, as in the authors' code."
    )
    learning_rate: fields.LearningRate = 5e-3
    weight_decay: fields.WeightDecay = 0
    filter_learning_rate: float = labelled(
        "Filter learning rate", default=1e-3, ge=0, le=1, description="Adam's step size for the filters, α and β."
    )
    filter_weight_decay: float = labelled(
        "Filter weight decay", default=0, ge=0, le=1, description="L2 penalty on the filters, α and β."
    )
    scaling: fields.Scaling = "unit-length"


class Filters(nn.Module):
    """Holds the two filters (step 1), and the weights α and β of their embeddings."""

    def __init__(self, order: int) -> None:
        super().__init__()
        self.rises = nn.Parameter(torch.full((order,), 2 / order))
        self.falls = nn.Parameter(torch.full((order,), 2 / order))
        self.alpha = nn.Parameter(torch.tensor(0.5))
        self.beta = nn.Parameter(torch.tensor(0.5))

    def forward(self) -> tuple[Tensor, Tensor]:
        """Returns the Chebyshev coefficients of the high-pass filter and of the low-pass one, each (K + 1,)."""
        high = functional.pad(self.rises.relu().cumsum(0), (1, 0))  # γ^H rises from 0 with the frequency
        low = 2 - functional.pad(self.falls.relu().cumsum(0), (1, 0))  # γ^L falls from 2
        return chebyshev_coefficients(high), chebyshev_coefficients(low)


class Encoder(nn.Module):
    """Applies dropout, a filter, dropout, batch norm, a linear layer and the activation (step 2)."""

    def __init__(self, inputs: int, settings: PolyGCLSettings) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        self.filter_dropout = Dropout(settings.filter_dropout)
        self.norm = nn.BatchNorm1d(inputs, momentum=0.01, affine=False) if settings.batch_norm else nn.Identity()
        self.linear = TorchLinear(inputs, settings.width)
        self.activation = nn.ReLU() if settings.activation == "relu" else nn.LeakyReLU(0.25)
        # With nothing between them, the filter and the linear layer commute, and the narrower side is filtered.
        self.linear_first = settings.width < inputs and not (settings.filter_dropout or settings.batch_norm)

    def forward(self, x: Features, laplacian: SparseMatrix, coefficients: Tensor) -> Tensor:
        x = self.dropout(x)
        if self.linear_first:
            h = chebyshev_filter(laplacian, coefficients, features.linear(x, self.linear.weight))
            return self.activation(h + self.linear.bias)
        assert isinstance(x, Tensor)
        h = chebyshev_filter(laplacian, coefficients, x)  # (nodes, features)
        return self.activation(self.linear(self.norm(self.filter_dropout(h))))


class PolyGCL(Method):
    Settings = PolyGCLSettings
    about = read_about("polygcl.toml")

    def __init__(self, settings: PolyGCLSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.settings = settings
        self.filters = Filters(settings.order)
        self.encoder = Encoder(given.graph.inputs.shape[1], settings)
        self.discriminator = nn.Bilinear(settings.width, settings.width, 1)
        self.x = self.scaled_features(settings.scaling, dense=not self.encoder.linear_first)
        edges = Pattern.of_graph(given.graph.scaled_adjacency, device)
        self.laplacian = SparseMatrix(edges, -normalised(edges))  # L - I, whose eigenvalues lie between -1 and 1

        self.to(device)
        weights = [*self.encoder.parameters(), *self.discriminator.parameters()]
        self.learning_rates = {
            Adam(weights, settings.weight_decay): settings.learning_rate,
            Adam(self.filters.parameters(), settings.filter_weight_decay): settings.filter_learning_rate,
        }
        self.early_stopping = EarlyStopping(device, settings.patience)

    def step(self, epoch: int) -> dict[str, Tensor]:
        z_high, z_low = self.encode(self.x)  # steps 1 and 2: (nodes, hidden) each
        self.stage("filter", z_high=z_high, z_low=z_low)

        permutation = torch.randperm(len(z_high), device=self.device)
        shuffled_high, shuffled_low = self.encode(features.substitute(self.x, permutation))
        self.stage("shuffle", shuffled_high=shuffled_high, shuffled_low=shuffled_low)

        z = self.mix(z_high, z_low)  # step 3
        summary = z.mean(dim=0).relu()  # c, (hidden,)
        self.stage("mix", z=z, alpha=self.filters.alpha, beta=self.filters.beta)

        weights = self.discriminator.weight[0] @ summary  # step 4: a row's logit is zᵀ W c + b
        real = torch.stack([z_high @ weights, z_low @ weights], dim=1) + self.discriminator.bias  # (nodes, 2)
        shuffled = torch.stack([shuffled_high @ weights, shuffled_low @ weights], dim=1) + self.discriminator.bias
        loss = edge_loss(real, shuffled) / 2  # binary cross-entropy
        self.stage("discriminate", real=real, shuffled=shuffled, loss=loss)

        self.keep(epoch, when=self.early_stopping.improved(loss))
        self.stopped = self.early_stopping.stopped
        minimise_groups(loss, self.learning_rates)
        self.stage("update", alpha=self.filters.alpha, beta=self.filters.beta)
        return {"loss": loss} | diagnostics.mixing_weights(self.filters)

    def encode(self, x: Features) -> tuple[Tensor, Tensor]:
        """Returns Z_H and Z_L. Each pass draws its own dropout."""
        high_pass, low_pass = self.filters()
        return self.encoder(x, self.laplacian, high_pass), self.encoder(x, self.laplacian, low_pass)

    def mix(self, z_high: Tensor, z_low: Tensor) -> Tensor:
        return self.filters.alpha * z_high + self.filters.beta * z_low

    def embed(self) -> Tensor:
        return self.mix(*self.encode(self.x))

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return [diagnostics.response_panel(self.filters)]
