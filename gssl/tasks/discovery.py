"""Category discovery: some classes have labels, and the others must be found."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gssl.analysis import discovery, panels, scoring
from gssl.analysis.class_signals import Observations
from gssl.analysis.score import TITLES, Score
from gssl.data.graph import Graph
from gssl.data.matrices import rows_summing_to_one, unit_rows
from gssl.data.splits import MANY_CLASSES, Split, folds
from gssl.errors import GsslError
from gssl.methods.given import Given, Supervision, Truth
from gssl.store.files import Matrix
from gssl.tasks.base import Protocol, Task
from gssl.tasks.nodes import supervision

if TYPE_CHECKING:
    from gssl.methods.base import Method


class DiscoveryTask(Task):
    """Each trial pairs a choice of known classes with a fold, and numbers the classes with the known ones first."""

    def __init__(self, graph: Graph, split: str, known: tuple[int, ...], levels: tuple[int, ...]) -> None:
        super().__init__(graph)
        usable, classes = folds(graph, split), graph.class_count
        ranked = [] if known else discovery.ranked_partitions(graph)
        wanted = (
            [(known, fold) for fold in usable[:5]]
            if known
            else [(ranked[i], usable[i % len(usable)]) for i in levels if usable]
        )
        self.settings: list[tuple[np.ndarray, Split, Supervision]] = []
        for old, fold in wanted:
            order = [*old, *(label for label in range(classes) if label not in old)]
            labels = np.where(graph.labels >= 0, np.argsort(order)[graph.labels], -1)
            seen = supervision(labels, fold, classes, len(old))
            if len(set(seen.train.labels)) < len(old) or not len(seen.validation.nodes):
                continue
            if not self.settings:
                names = (f"{graph.class_names[label]} ({'known' if label in old else 'novel'})" for label in order)
                self.truth, self.known_classes, self.novel_classes = Truth(labels, tuple(names)), old, order[len(old) :]
            self.settings.append((labels, fold, seen))
        if not self.settings:
            raise GsslError(
                f"In the {split} split of {graph.name}, a known class has no training node, "
                "or none has a validation node."
            )
        self.trials = [Given(self.trials[0].graph, seen) for *_, seen in self.settings]

    def output(self, method: "Method", embedding: Matrix) -> np.ndarray:
        return method.predict().argmax(dim=1).numpy(force=True)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        return _known_accuracy(output, self.settings[0][2])

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        trials = list(zip(outputs, self.settings, strict=True))
        outcomes = [
            (np.column_stack([labels, labels < seen.known])[fold.test], slots[fold.test])
            for slots, (labels, fold, seen) in trials
        ]
        scores = scoring.category_discovery(outcomes, self.graph.class_count)
        return scores | {
            "validation": Score.of([_known_accuracy(slots, seen) for slots, (*_, seen) in trials], "settings")
        }

    def predictions(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> list[tuple[Split, np.ndarray]]:
        found = []
        for slots, (labels, fold, _) in zip(outputs, self.settings, strict=True):
            matched = discovery.matching(slots[fold.test], labels[fold.test], self.graph.class_count)
            original = np.zeros(self.graph.class_count, np.int64)  # each trial numbers the classes its own way
            original[labels[labels >= 0]] = self.graph.labels[labels >= 0]
            found.append((fold, original[matched[slots]]))
        return found

    def score_raw(self, protocol: Protocol) -> dict[str, Score]:
        rows, outputs = unit_rows(self.graph.inputs), []
        for *_, seen in self.settings:
            protocol.tick()
            outputs.append(
                discovery.constrained_kmeans(
                    rows, seen.train.spread(rows.shape[0]), seen.classes, np.random.default_rng(0)
                )[1]
            )
        return self.score(rows, np.array(outputs), protocol)

    def diagnostics(self, output: np.ndarray) -> list[panels.Panel]:
        (labels, fold, seen), names = self.settings[0], self.truth.class_names
        slots, truth = output[fold.test], labels[fold.test]
        scores = discovery.all_old_new(slots, truth, truth < seen.known, seen.classes)
        accuracies = panels.curve(
            "All, Old and New",
            {TITLES[key]: value for key, value in scores.items()},
            "On the first setting's test nodes. Shown only; never used to choose.",
            "Accuracy",
        )
        if seen.classes > MANY_CLASSES:  # the others grow with the classes, and could not be read
            return [accuracies]
        matched = discovery.matching(slots, truth, seen.classes)
        confusion = np.bincount(truth * seen.classes + matched[slots], minlength=seen.classes**2).reshape(
            seen.classes, -1
        )
        sizes = {
            "found": np.bincount(matched[output[labels >= 0]], minlength=seen.classes),
            "true": np.bincount(labels[labels >= 0]),
        }
        return [
            accuracies,
            panels.by_category(
                "heatmap",
                "Where each class ends up",
                names,
                dict(zip(names, rows_summing_to_one(confusion), strict=True)),
                "Rows are true classes; columns are their matched clusters.",
            ),
            panels.by_category("bars", "Cluster sizes", names, sizes, y_title="Nodes"),
            *self.forecast,
        ]

    @cached_property
    def forecast(self) -> list[panels.Panel]:
        return Observations(self.graph).panels(self.known_classes, self.settings[0][2].train.nodes)


def _known_accuracy(slots: np.ndarray, seen: Supervision) -> float:
    """Plain accuracy on known-class validation nodes, with no matching."""
    return float(np.mean(slots[seen.validation.nodes] == seen.validation.labels))
