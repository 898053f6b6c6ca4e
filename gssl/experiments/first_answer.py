"""The mixer tells within seconds whether a graph's edges help, which the verdict shows while its candidates train."""

from typing import ClassVar

import numpy as np

from gssl.analysis.mixer.mix import Mixer
from gssl.analysis.mixer.signals import signals_of
from gssl.analysis.probe import Prediction
from gssl.analysis.score import RESAMPLED, Score
from gssl.analysis.scoring import Scoring
from gssl.data.graph import Graph
from gssl.data.splits import Split, load_splits
from gssl.data.stored import GraphRef
from gssl.data.threads import one_blas_thread
from gssl.experiments.paired import SeedScores, difference
from gssl.experiments.verdict import finding_of
from gssl.jobs.job import Job, Progress, Watcher
from gssl.tasks.nodes import NodeClassification, classification_scores, majority_scores

MOST_NODES = 5000  # labelled ones, summed over the splits
FEWEST_SPLITS = 5  # fewer give a wider interval than resampling one split's test nodes


class FirstAnswer(Job[str]):
    """Compares the mixer on a graph with the mixer on its nodes alone. The answer is empty if it cannot tell."""

    activity: ClassVar[str] = "Mixing signals for a first answer"
    graph: GraphRef

    @one_blas_thread()
    def compute(self, report: Watcher) -> str:
        graph = self.graph.open()
        splits = [] if graph.collection else load_splits(graph)
        if not splits:
            return ""
        affordable = MOST_NODES // sum(map(len, splits[0]))
        splits = splits[: affordable if affordable >= FEWEST_SPLITS else 1]
        with_edges = self._test_score(graph, splits, report)
        without = self._test_score(graph.edge_subgraph(np.zeros(graph.edges.shape[1], bool)), splits, report)
        if not with_edges or not without:
            return ""
        gap = difference(*(SeedScores([score], deterministic=True) for score in (with_edges, without)))
        if gap is None:
            return ""
        majority = majority_scores(graph.labels, splits)[NodeClassification.metric(self.graph).key]
        where = "on one split" if with_edges.over == RESAMPLED else f"over {with_edges.over}"
        return (
            f"{finding_of('the graph', gap)} The mixer's test {NodeClassification.metric(self.graph).name} {where} is "
            f"{with_edges.mean:.1%} with the edges and {without.mean:.1%} without: {gap}. "
            f"Always answering the commonest class gives {majority.mean:.1%}."
        )

    def _test_score(self, graph: Graph, splits: list[Split], report: Watcher) -> Score | None:
        signals, labels, scoring, results = signals_of(graph), graph.labels, Scoring.of(graph.labels), []
        for split in splits:
            report(Progress(message=self.activity))
            mixer = Mixer(signals, labels, split.train, split.validation, scoring.classes, graph.inputs, scoring.rare)
            logits = mixer.predict(mixer.choose(), split.test)
            if scoring.imbalanced:
                logits = logits + scoring.offsets(labels[split.validation], mixer.cross_fitted_logits())
            results.append(Prediction(np.nan, logits))
        return classification_scores(results, labels, splits).get(scoring.metric.key)
