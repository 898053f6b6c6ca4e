"""An example plugin: `gssl train neighbour-guess karate --plugin neighbour_guess.py`."""

import torch
from pydantic import Field
from torch import Tensor, nn

from gssl.data.matrices import dense
from gssl.methods import fields
from gssl.methods.base import Method
from gssl.methods.card import About
from gssl.methods.given import Given
from gssl.settings import Record


class GuessSettings(Record):  # each field becomes a widget, and a key for --set and sweeps
    epochs: fields.Epochs = 100
    width: fields.Width = 64
    learning_rate: fields.LearningRate = 0.01
    own_weight: float = Field(0.5, ge=0, le=1, description="Share of the loss on the node's own features.")


class NeighbourGuess(Method):
    Settings = GuessSettings
    about = About(
        title="Neighbour guess",
        idea="Encode a node with its neighbours' mean. From that, guess its own features and those of its neighbours.",
    )

    def __init__(self, settings: GuessSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        graph = given.graph  # it has no labels
        own = dense(graph.inputs)
        around = graph.adjacency @ own / graph.degrees.clip(1)[:, None]
        self.parts = [nn.functional.normalize(self.tensor(rows).float()) for rows in (own, around)]
        self.encoder = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * own.shape[1], settings.width), nn.Tanh())
        self.decoder = nn.Linear(settings.width, 2 * own.shape[1])
        self.optimiser = torch.optim.Adam(self.to(device).parameters(), settings.learning_rate)
        self.own_weight = settings.own_weight

    def embed(self) -> Tensor:
        return self.encoder(torch.cat(self.parts, dim=1))

    def step(self, epoch: int) -> dict[str, Tensor]:
        embedding = self.embed()
        self.stage("encode", embedding=embedding)  # optional: the page How it works shows the lines above each stage
        guesses = self.decoder(embedding).chunk(2, dim=1)
        self.stage("guess", own=guesses[0], neighbours=guesses[1])
        own, around = (1 - torch.cosine_similarity(*pair).mean() for pair in zip(guesses, self.parts, strict=True))
        loss = self.own_weight * own + (1 - self.own_weight) * around
        self.stage("compare", own=own, neighbours=around, loss=loss)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        self.stage("update")
        return {"loss": loss, "own": own, "neighbours": around}  # each becomes a curve
