"""Link prediction."""

from typing import TYPE_CHECKING

import numpy as np

from gssl.analysis import scoring
from gssl.analysis.pairs import cosines
from gssl.analysis.score import Score
from gssl.data.graph import Graph
from gssl.data.links import split_links
from gssl.methods.given import Given
from gssl.store.files import Matrix
from gssl.tasks.base import Protocol, Task

if TYPE_CHECKING:
    from gssl.methods.base import Method


class LinkTask(Task):
    """Held-out edges never reach the method. One with a decoder scores pairs itself; others by centred cosine."""

    def __init__(self, graph: Graph, seed: int) -> None:
        super().__init__(graph)
        self.split = split_links(graph, seed)
        self.trials = [Given(self.split.visible, validation_links=self.split.validation)]
        self.pairs = np.hstack([self.split.validation.ends, self.split.test.ends])

    def output(self, method: "Method", embedding: Matrix) -> np.ndarray:
        decoded = method.score_pairs(method.tensor(self.pairs))
        return cosines(embedding, self.pairs, centred=True) if decoded is None else decoded.numpy(force=True)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        linked = self.split.validation.linked
        return scoring.pair_auc(linked, output[: len(linked)])

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        linked, validation = self.split.test.linked, Score.of([self.validate(embedding, outputs[0])], "splits")
        return scoring.link_prediction(linked, outputs[0, -len(linked) :]) | {"validation": validation}

    def score_raw(self, protocol: Protocol) -> dict[str, Score]:
        features = self.split.visible.inputs
        return self.score(features, cosines(features, self.pairs, centred=True)[None], protocol)
