"""Link prediction: tell held-out edges from pairs of nodes that are not linked."""

from typing import ClassVar

import numpy as np

from gssl.analysis import metrics
from gssl.analysis.pairs import cosines
from gssl.analysis.score import Score, score_over_splits
from gssl.data.graph import Graph
from gssl.data.links import FEWEST_EDGES, TEST_SHARE, VALIDATION_SHARE, split_links
from gssl.data.stored import GraphRef
from gssl.methods.card import Card
from gssl.methods.contract import BaseMethod, is_network, on_host
from gssl.methods.given import Given
from gssl.store.files import Matrix
from gssl.tasks.base import Protocol, Task
from gssl.tasks.spec import TaskSpec


class LinkPrediction(Task):
    """Held-out edges never reach the method. Its decoder scores the pairs, or else their centred cosine does."""

    name = "links"
    title = "Link prediction"
    score_titles: ClassVar = {"auc": "ROC AUC", "ap": "Average precision"}
    table_note = "Link prediction holds out a tenth of the edges, and tests them against as many non-edges."
    order = 1
    holds_out_edges = True

    @classmethod
    def refusal(cls, card: Card, graph: GraphRef) -> str | None:
        if graph.edges < FEWEST_EDGES:
            return f"Link prediction needs {FEWEST_EDGES} edges; {graph.name} has {graph.edges}."
        training_edges = round(graph.edges * (1 - VALIDATION_SHARE - TEST_SHARE))
        if training_edges < card.fewest_edges:
            return f"{card.title} learns from edges and needs {card.fewest_edges}; {graph.name} has {training_edges}."
        return None

    @classmethod
    def protocol_note(cls, spec: TaskSpec, protocol: Protocol) -> str:
        return (
            "A tenth of the edges are held out and tested against as many non-edges. "
            "The method's decoder scores the pairs, or else their centred cosine does. Chance is 50% in both scores."
        )

    def __init__(self, graph: Graph, spec: TaskSpec) -> None:
        super().__init__(graph, spec)
        self.split = split_links(graph, spec.edge_seed)
        self.trials = [Given(self.split.visible, validation_links=self.split.validation)]
        self.pairs = np.hstack([self.split.validation.ends, self.split.test.ends])  # (2, validation + test pairs)

    def output(self, method: BaseMethod, embedding: Matrix) -> np.ndarray:
        decoded = method.score_pairs(method.tensor(self.pairs)) if is_network(method) else None
        return cosines(embedding, self.pairs, centred=True) if decoded is None else on_host(decoded)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        linked = self.split.validation.linked
        return metrics.roc_auc(linked, output[: len(linked)])

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        linked = self.split.test.linked
        results = [(linked, outputs[0, -len(linked) :])]
        scores = {
            "auc": score_over_splits(metrics.roc_auc, results),
            "ap": score_over_splits(metrics.average_precision, results),
            "validation": Score.of([self.validate(embedding, outputs[0])], "splits"),
        }
        return {key: score for key, score in scores.items() if score}

    def validation_score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol, rough: bool) -> float:
        return self.validate(embedding, outputs[0])

    def score_raw(self, protocol: Protocol) -> dict[str, Score]:
        features = self.split.visible.inputs
        return self.score(features, cosines(features, self.pairs, centred=True)[None], protocol)


TASK = LinkPrediction
