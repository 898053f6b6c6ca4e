"""The Similarity page's job measures an embedding's cosines for each relation between nodes."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from gssl.analysis import pairs
from gssl.analysis.metrics import auc_between
from gssl.analysis.pairs import BINS, DIFFERENT_CLASS, KIND_TITLES, SAME_CLASS
from gssl.analysis.related_pairs import PairSample
from gssl.jobs.job import Watcher
from gssl.runs.embedding import EmbeddingJob
from gssl.runs.related_pairs import RelatedPairs


@dataclass(frozen=True)
class RelationCosines:
    """The sampled pairs of one relation, such as linked or two hops apart, with their cosines."""

    related: PairSample
    kinds: np.ndarray  # (pairs,)
    cosines: np.ndarray  # (centring, pairs)

    def of_kind(self, kind: int, centred: bool) -> np.ndarray:
        return self.cosines[int(centred), self.kinds == kind]

    def counts(self, centred: bool) -> np.ndarray:
        """Returns the (kinds, bins) histogram."""
        cells = self.kinds * BINS + pairs.bins(self.cosines[int(centred)])
        return np.bincount(cells, minlength=len(KIND_TITLES) * BINS).reshape(-1, BINS)

    def means(self, centred: bool) -> np.ndarray:
        """Returns the mean cosine of each kind of pair, or NaN where there is no such pair."""
        by_kind = [self.of_kind(kind, centred) for kind in range(len(KIND_TITLES))]
        return np.array([values.mean() if len(values) else np.nan for values in by_kind])


@dataclass(frozen=True)
class PairCosines:
    relations: dict[str, RelationCosines]
    classes: np.ndarray  # (centring, shown classes, shown classes) mean cosines among the shown nodes

    def separation_auc(self, relation: str, centred: bool, by_class: bool) -> float:
        """Returns the AUC with which cosine tells a relation's same-class pairs from its different-class pairs.

        Without `by_class`, it tells the relation's pairs from random ones.
        """
        own = self.relations[relation]
        if by_class:
            return auc_between(own.of_kind(SAME_CLASS, centred), own.of_kind(DIFFERENT_CLASS, centred))
        if relation == "random":
            return np.nan
        return auc_between(own.cosines[int(centred)], self.relations["random"].cosines[int(centred)])


class MeasurePairs(EmbeddingJob[PairCosines]):
    activity: ClassVar[str] = "Measuring pairs"

    def compute(self, report: Watcher) -> PairCosines:
        sample, rows = self.embedding.sample_rows(report)
        items = self.graph.open().items
        count = items.node_count
        relations = {
            "linked": PairSample(sample.nodes[sample.linked], 0 if self.graph.graphs else self.graph.edges, count),
            **RelatedPairs(graph=self.graph).get(report),
            "random": PairSample(sample.nodes[sample.random], count * (count - 1) // 2, count),
        }
        relations = {name: _within(related, sample.nodes) for name, related in relations.items()}

        # All relations go through one call, which centres the rows once.
        all_pairs = np.hstack([related.pairs for related in relations.values()])
        all_cosines = pairs.both_cosines(rows, np.searchsorted(sample.nodes, all_pairs)).astype(np.float32)
        ends = np.cumsum([related.pairs.shape[1] for related in relations.values()])
        measured = {
            name: RelationCosines(related, pairs.pair_kinds(*items.labels[related.pairs]), cosines)
            for (name, related), cosines in zip(relations.items(), np.split(all_cosines, ends[:-1], 1), strict=True)
        }

        classes = pairs.shown_classes(sample.labels, self.graph.classes)
        labels = pairs.class_indices(sample.labels, classes)
        return PairCosines(measured, pairs.class_cosines(rows[sample.shown], labels, len(classes)))


def _within(related: PairSample, nodes: np.ndarray) -> PairSample:
    """Keeps the pairs with both ends among `nodes`. A run that other code recorded may lack some ends."""
    return replace(related, pairs=related.pairs[:, np.isin(related.pairs, nodes).all(axis=0)])
