"""These sentences stand under a run's scores. They say how rare classes are scored, and where a split lacks one."""

from contextlib import suppress
from typing import ClassVar

import numpy as np

from gssl.analysis.scoring import Scoring
from gssl.data.graph import Graph
from gssl.data.imbalance import FEWEST_LABELS, RATIO, class_sizes, is_benchmark, rare_class
from gssl.data.splits import STRATIFIED, load_splits
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Job, Watcher
from gssl.runs.spec import RunSpec
from gssl.tasks.nodes import NodeClassification

MOST_NAMED = 3  # classes in one sentence


class ClassNotes(Job[list[str]]):
    """Looks at the classes of a graph, and at those in each part of its splits of one name."""

    lane: ClassVar[str] = "scoring"
    activity: ClassVar[str] = "Counting the classes"
    graph: GraphRef
    split: str | None

    @classmethod
    def of(cls, spec: RunSpec, split: str | None) -> "ClassNotes | None":
        """Returns the job for a run, if its task is node classification."""
        return cls(graph=spec.graph, split=split) if spec.task.kind is NodeClassification else None

    def compute(self, report: Watcher) -> list[str]:
        graph = self.graph.open()
        if graph.class_count < 2 or is_benchmark(graph.labels):
            return []
        notes = []
        if (rare := rare_class(graph.labels)) is not None:
            notes += [_rule(graph, rare), _missing(graph, self.split or self.graph.splits[0])]
        if len(tiny := np.flatnonzero(class_sizes(graph.labels) < FEWEST_LABELS)):
            notes.append(
                f"{_named(graph, tiny)} {'has' if len(tiny) == 1 else 'have'} fewer than {FEWEST_LABELS} labels, "
                "too few for one each in training, validation and testing."
            )
        return list(filter(None, notes))


def class_notes(spec: RunSpec, split: str | None) -> list[str]:
    """Returns a run's notes, which are none once its graph has been deleted."""
    with suppress(GsslError):
        if job := ClassNotes.of(spec, split):
            return job.get()
    return []


def _named(graph: Graph, classes: np.ndarray) -> str:
    others = len(classes) - MOST_NAMED
    names = [f"“{graph.class_names[label]}”" for label in classes[:MOST_NAMED]]
    return ", ".join(names) + f" and {others} more" * (others > 0)


def _rule(graph: Graph, rare: int) -> str:
    sizes, metric = class_sizes(graph.labels), Scoring(graph.class_count, rare).metric.name
    opening = (
        f"The classes are imbalanced: the class “{graph.class_names[rare]}” has {sizes[rare]:,} of "
        f"{sizes.sum():,} labels, and the commonest more than {RATIO} times as many."
    )
    if graph.class_count > 2:
        return f"{opening} So the main score is {metric}, which counts every class alike."
    return (
        f"{opening} So the main score is its {metric}. Precision, recall and F1 are its own, "
        "at the threshold with the best F1 on validation nodes."
    )


def _missing(graph: Graph, split_name: str) -> str:
    """Says which classes a part of these splits lacks, of those that are large enough to be in every part."""
    splits, remedy = load_splits(graph, split_name), f"The split {STRATIFIED} has each class in every part."
    if not splits:
        return f"No {split_name} split has two classes to train on and nodes to validate and test. {remedy}"
    large, clauses = np.flatnonzero(class_sizes(graph.labels) >= FEWEST_LABELS), []
    for role, parts in zip(("training", "validation", "test"), zip(*splits, strict=True), strict=True):
        absent = [lacked for part in parts if len(lacked := np.setdiff1d(large, graph.labels[part]))]
        if absent:
            where = f" in {len(absent)} of {len(splits)} splits" * (len(splits) > 1)
            clauses.append(f"its {role} nodes lack {_named(graph, np.unique(np.concatenate(absent)))}{where}")
    return f"Scores on the split {split_name} are unreliable: {'; '.join(clauses)}. {remedy}" if clauses else ""
