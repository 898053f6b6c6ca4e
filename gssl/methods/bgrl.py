"""BGRL learns from two augmented views of a graph by bootstrapping, without negatives.

The paper is "Large-Scale Representation Learning on Graphs via Bootstrapping" (Thakoor et al., ICLR 2022).
"""

from functools import partial

import torch
from torch import Tensor, nn

from gssl.errors import GsslError
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn.augmentations import augment, clean_view
from gssl.nn.edges import Edges
from gssl.nn.encoders import GNN
from gssl.nn.kernels.dense import PReLU
from gssl.nn.layers import GCNLayer, Linear
from gssl.nn.losses import normalise_rows
from gssl.nn.optimiser import Adam, cosine_decay, ema_update
from gssl.settings import Record, labelled

WARM_UP_SHARE = 0.1  # of the epochs


class BGRLSettings(Record):
    epochs: fields.Epochs = 200
    width: fields.Width = 128
    edge_drop_1: fields.EdgeDrop = labelled("Edge drop rate, view 1", default=0.2)
    feature_drop_1: fields.FeatureDrop = labelled("Feature mask rate, view 1", default=0.3)
    edge_drop_2: fields.EdgeDrop = labelled("Edge drop rate, view 2", default=0.4)
    feature_drop_2: fields.FeatureDrop = labelled("Feature mask rate, view 2", default=0.4)
    momentum: float = labelled(
        "Target momentum",
        "m",
        default=0.99,
        ge=0,
        le=1,
        description="Initial decay of the moving average; it rises to 1.",
    )
    predictor_width: int = labelled(
        "Predictor hidden size", default=512, ge=2, le=8192, description="Size of the predictor's hidden layer."
    )
    learning_rate: fields.LearningRate = 5e-4
    weight_decay: fields.WeightDecay = 1e-5
    scaling: fields.Scaling = "row-sum"


class BGRL(Method):
    """From one view, the online encoder predicts the target encoder's embedding of another. There are no negatives."""

    Settings = BGRLSettings
    about = read_about("bgrl.toml")

    def __init__(self, settings: BGRLSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        if given.graph.node_count < 2:
            raise GsslError("BGRL normalises over the nodes, so it needs at least two.")
        self.settings = settings
        self.edges = Edges(given.graph, device)
        self.x = self.scaled_features(settings.scaling)

        d, hidden = settings.width, settings.predictor_width
        self.online = batch_norm_gcn(self.x.shape[1], d)
        self.target = batch_norm_gcn(self.x.shape[1], d)  # with its own initial weights
        self.predictor = nn.Sequential(Linear(d, hidden), PReLU(), Linear(hidden, d))
        self.to(device)
        trained = [*self.online.parameters(), *self.predictor.parameters()]
        self.optimiser = Adam(trained, settings.weight_decay, decoupled=True)

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings = self.settings
        view_1 = augment(self.x, self.edges, settings.edge_drop_1, settings.feature_drop_1)
        view_2 = augment(self.x, self.edges, settings.edge_drop_2, settings.feature_drop_2)
        with torch.no_grad():
            targets = torch.cat([self.target(*view_2), self.target(*view_1)])  # (2 nodes, d), the views swapped
        h = torch.cat([self.online(*view_1), self.online(*view_2)])  # (2 nodes, d)
        predictions = self.predictor(h)  # (2 nodes, d)
        loss = 2 - 2 * torch.linalg.vecdot(normalise_rows(predictions), normalise_rows(targets)).mean()
        self.optimiser.minimise(loss, self.learning_rate(epoch))

        momentum = 1 - cosine_decay(1 - settings.momentum, epoch, settings.epochs)
        ema_update(self.target, self.online, momentum)  # exponential moving average
        return {"loss": loss}

    def learning_rate(self, epoch: int) -> float:
        """Returns the epoch's learning rate, which warms up linearly and then falls to 0 on a cosine."""
        settings = self.settings
        warm_up = int(WARM_UP_SHARE * settings.epochs)
        if epoch < warm_up:
            return settings.learning_rate * ((epoch + 1) / warm_up)
        return cosine_decay(settings.learning_rate, epoch - warm_up, settings.epochs - warm_up)

    def embed(self) -> Tensor:
        return self.online(*clean_view(self.x, self.edges))


def batch_norm_gcn(inputs: int, outputs: int) -> GNN:
    """Returns two GCN layers, each followed by batch normalisation and a PReLU."""
    return GNN(
        [inputs, 2 * outputs, outputs],
        lambda size, last: nn.Sequential(nn.BatchNorm1d(size), PReLU()),
        layer=partial(GCNLayer, bias=False),
    )
