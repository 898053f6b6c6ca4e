"""BGRL: "Large-Scale Representation Learning on Graphs via Bootstrapping" (ICLR 2022)."""

from functools import partial

import torch
from pydantic import Field
from torch import Tensor, nn

from gssl.errors import GsslError
from gssl.methods import fields
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.nn import features
from gssl.nn.edges import Edges
from gssl.nn.encoders import Stack
from gssl.nn.kernels.dense import PReLU
from gssl.nn.layers import GCNLayer, Linear
from gssl.nn.losses import unit
from gssl.nn.optimiser import Adam, cosine_decay, follow
from gssl.settings import Record

WARM_UP_SHARE = 0.1


class BGRLSettings(Record):
    epochs: fields.Epochs = 200
    width: fields.Width = 128
    edge_drop_1: fields.EdgeDrop = 0.2
    feature_drop_1: fields.FeatureDrop = 0.3
    edge_drop_2: fields.EdgeDrop = 0.4
    feature_drop_2: fields.FeatureDrop = 0.4
    momentum: float = Field(0.99, ge=0, le=1, description="How slowly the copy follows at first; it rises to 1.")
    predictor_width: int = Field(512, ge=2, le=8192, description="Hidden size of the predictor.")
    learning_rate: fields.LearningRate = 5e-4
    weight_decay: fields.WeightDecay = 1e-5
    scaling: fields.Scaling = "row-sum"


class BGRL(Method):
    Settings = BGRLSettings
    about = read_about("bgrl.toml")

    def __init__(self, settings: BGRLSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        if given.graph.node_count < 2:
            raise GsslError("BGRL normalises over the nodes, so it needs at least two.")
        self.settings, self.edges = settings, Edges(given.graph, device)
        self.x = features.on_device(given.graph.inputs, settings.scaling, device)
        width, hidden = settings.width, settings.predictor_width
        self.online, self.target = (
            Stack(
                [self.x.shape[1], 2 * width, width],
                lambda size, last: nn.Sequential(nn.BatchNorm1d(size), PReLU()),
                layer=partial(GCNLayer, bias=False),
            )
            for _ in range(2)
        )
        self.predictor = nn.Sequential(Linear(width, hidden), PReLU(), Linear(hidden, width))
        self.to(device)
        self.optimiser = Adam(
            [*self.online.parameters(), *self.predictor.parameters()], settings.weight_decay, decoupled=True
        )

    def embed(self) -> Tensor:
        return self.online(self.x, self.edges.pattern, self.edges.weights)

    def step(self, epoch: int) -> dict[str, Tensor]:
        settings, edges = self.settings, self.edges
        rates = (settings.edge_drop_1, settings.feature_drop_1), (settings.edge_drop_2, settings.feature_drop_2)
        views = [
            (features.drop_columns(self.x, columns), edges.pattern, edges.dropped(links)) for links, columns in rates
        ]
        with torch.no_grad():
            wanted = torch.cat([self.target(*view) for view in reversed(views)])
        predicted = self.predictor(torch.cat([self.online(*view) for view in views]))
        loss = 2 - 2 * torch.linalg.vecdot(unit(predicted), unit(wanted)).mean()
        warm_up = int(WARM_UP_SHARE * settings.epochs)
        rate = cosine_decay(settings.learning_rate, max(epoch - warm_up, 0), settings.epochs - warm_up)
        self.optimiser.minimise(loss, rate * min((epoch + 1) / max(warm_up, 1), 1))
        follow(self.target, self.online, 1 - cosine_decay(1 - settings.momentum, epoch, settings.epochs))
        return {"loss": loss}
