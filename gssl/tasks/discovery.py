"""Generalised category discovery: the known classes have training labels, and the novel ones must be found."""

from functools import cached_property, partial
from typing import ClassVar, NamedTuple

import numpy as np

from gssl.analysis import discovery, panels
from gssl.analysis.class_signals import ClassSignals
from gssl.analysis.score import Score, score_over_splits
from gssl.analysis.scoring import Metric
from gssl.data.graph import Graph
from gssl.data.matrices import rows_summing_to_one, unit_rows
from gssl.data.splits import MANY_CLASSES, RANDOM_SPLITS, STRATIFIED, Split, load_splits
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose, spelling
from gssl.methods.card import Card
from gssl.methods.contract import BaseMethod, on_host
from gssl.methods.given import Given, Supervision, Truth
from gssl.store.files import Matrix
from gssl.tasks.base import Known, Protocol, Task
from gssl.tasks.spec import DIFFICULTIES, TaskSpec

FEWEST_CLASSES = 4
SPLITS_FOR_PICKED_CLASSES = 5


class Setting(NamedTuple):
    """A choice of known classes on one split. It numbers the classes anew, with the known ones first."""

    order: list[int]  # the graph's number for each class
    labels: np.ndarray  # (nodes,) in the new numbers
    split: Split
    supervision: Supervision

    @classmethod
    def of(cls, graph: Graph, known: tuple[int, ...], split: Split) -> "Setting":
        order = [*known, *(label for label in range(graph.class_count) if label not in known)]
        labels = np.where(graph.labels >= 0, np.argsort(order)[graph.labels], -1)
        return cls(order, labels, split, Supervision.of(labels, split, graph.class_count, len(known)))

    @property
    def usable(self) -> bool:
        """Tells whether every known class has a training node, and some have validation nodes."""
        given = self.supervision
        return len(set(given.train.labels)) == given.known and len(given.validation.nodes) > 0

    def validation_score(self, clusters: np.ndarray) -> float:
        """Returns plain accuracy on the validation nodes of known classes, which needs no matching."""
        validation = self.supervision.validation
        return float(np.mean(clusters[validation.nodes] == validation.labels))


class CategoryDiscovery(Task):
    """The method is trained once for each setting, and outputs a cluster for every node."""

    name = "discovery"
    title = "Category discovery"
    score_titles: ClassVar = {"all": "All", "old": "Old", "new": "New"}
    table_note = "Category discovery scores all test nodes, under one matching of clusters to classes."
    order = 2
    named_in_run_labels = False
    predicts_classes = True
    trial_name = "setting"

    @classmethod
    def refusal(cls, card: Card, graph: GraphRef) -> str | None:
        if not card.uses_labels:
            return f"Category discovery needs a method that uses labels, and {card.title} does not."
        if graph.classes < FEWEST_CLASSES:
            return f"Category discovery needs {FEWEST_CLASSES} classes; {graph.name} has {graph.classes}."
        return None

    @classmethod
    def split_names(cls, graph: GraphRef) -> tuple[str, ...]:
        """A graph without a split of its own defaults to 60% of its nodes for training, as in the papers."""
        default = "random-60" if graph.splits[0] in (*RANDOM_SPLITS, STRATIFIED) else graph.splits[0]
        return tuple(dict.fromkeys([default, *graph.splits]))

    @classmethod
    def known_choices(cls, graph: GraphRef) -> list[str]:
        return list(dict.fromkeys([*DIFFICULTIES, *graph.class_names()]))

    @classmethod
    def specify(cls, graph: GraphRef, split: str | None, known: Known, seed: int) -> TaskSpec:
        names = graph.class_names()
        words = _known_words(known, names) or list(DIFFICULTIES)
        if not set(words) <= set(names) and all(word.lower() in DIFFICULTIES for word in words):
            levels = sorted({DIFFICULTIES.index(word.lower()) for word in words})
            return TaskSpec(name=cls.name, split=split, levels=tuple(levels))
        return TaskSpec(name=cls.name, split=split, known=_known_classes(words, names))

    @classmethod
    def metric(cls, graph: GraphRef) -> Metric:
        return Metric("all", "accuracy")

    @classmethod
    def validation_metric(cls, graph: GraphRef) -> str:
        return "accuracy on known classes"

    @classmethod
    def protocol_note(cls, spec: TaskSpec, protocol: Protocol) -> str:
        return (
            "The method uses labels of the known classes. All is its accuracy on the test nodes of the "
            f"{protocol.split} split, under one Hungarian matching of clusters to classes. Old and New are the parts "
            "for known and novel classes. Raw features are clustered by semi-supervised k-means."
        )

    def __init__(self, graph: Graph, spec: TaskSpec) -> None:
        super().__init__(graph, spec)
        splits = load_splits(graph, spec.split)
        if spec.known:
            wanted = [(spec.known, split) for split in splits[:SPLITS_FOR_PICKED_CLASSES]]
        else:
            by_difficulty = discovery.ranked_partitions(graph)
            wanted = [(by_difficulty[level], splits[level % len(splits)]) for level in spec.levels if splits]
        settings = (Setting.of(graph, known, split) for known, split in wanted)
        self.settings = [setting for setting in settings if setting.usable]
        if not self.settings:
            raise GsslError(
                f"In the {spec.split} split of {graph.name}, a known class has no training node, "
                "or none has a validation node."
            )
        self.trials = [Given(self.trials[0].graph, setting.supervision) for setting in self.settings]
        first = self.settings[0]
        self.known_classes = first.order[: first.supervision.known]
        self.novel_classes = first.order[first.supervision.known :]
        kinds = {label: "known" if label in self.known_classes else "novel" for label in first.order}
        self.truth = Truth(first.labels, tuple(f"{graph.class_names[label]} ({kind})" for label, kind in kinds.items()))

    def output(self, method: BaseMethod, embedding: Matrix) -> np.ndarray:
        return on_host(method.predict()).argmax(axis=1)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        return self.settings[0].validation_score(output)

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        def accuracy(key: str, truth: np.ndarray, clusters: np.ndarray) -> float:
            return discovery.all_old_new(clusters, truth[:, 0], truth[:, 1] > 0, self.graph.class_count)[key]

        results, validation = [], []
        for clusters, setting in zip(outputs, self.settings, strict=True):
            labels = setting.labels[setting.split.test]
            truth = np.column_stack([labels, labels < setting.supervision.known])  # the class, and whether it is known
            results.append((truth, clusters[setting.split.test]))
            validation.append(setting.validation_score(clusters))
        scores = {key: score_over_splits(partial(accuracy, key), results, "settings") for key in self.score_titles}
        scores["validation"] = Score.of(validation, "settings")
        return {key: score for key, score in scores.items() if score}

    def score_majority(self, protocol: Protocol) -> dict[str, Score]:
        commonest = [np.bincount(setting.supervision.train.labels).argmax() for setting in self.settings]
        return self.score(np.zeros(0), np.outer(commonest, np.ones(self.graph.node_count, np.int64)), protocol)

    def validation_score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol, rough: bool) -> float:
        return float(np.mean(list(map(Setting.validation_score, self.settings, outputs))))

    @classmethod
    def tuning_refusal(cls, spec: TaskSpec) -> str | None:
        if spec.known:
            return None
        return (
            "To tune for category discovery, name the known classes. Difficulties are ranked with the test labels, "
            "and a class that is novel in one is known in another."
        )

    def score_raw(self, protocol: Protocol) -> dict[str, Score]:
        rows, outputs = unit_rows(self.graph.inputs), []
        for setting in self.settings:
            protocol.check_cancelled()
            labels = setting.supervision.train.spread(rows.shape[0])
            _, clusters = discovery.constrained_kmeans(rows, labels, self.graph.class_count, np.random.default_rng(0))
            outputs.append(clusters)
        return self.score(rows, np.array(outputs), protocol)

    def predictions(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> list[tuple[Split, np.ndarray]]:
        found = []
        for clusters, (order, labels, split, _) in zip(outputs, self.settings, strict=True):
            class_of_cluster = discovery.matching(clusters[split.test], labels[split.test], self.graph.class_count)
            found.append((split, np.array(order)[class_of_cluster[clusters]]))
        return found

    def diagnostics(self, output: np.ndarray) -> list[panels.Panel]:
        """These use the first setting's validation nodes, novel ones included, so that test nodes are scored once."""
        _, labels, split, supervision = self.settings[0]
        classes, names = supervision.classes, self.truth.class_names
        clusters, truth = output[split.validation], labels[split.validation]
        scores = discovery.all_old_new(clusters, truth, truth < supervision.known, classes)
        accuracies = panels.curve(
            "All, Old and New",
            {self.score_titles[key]: value for key, value in scores.items()},
            "On the first setting's validation nodes. The labels of the novel ones are only shown, and choose nothing.",
            "Accuracy",
        )
        if classes > MANY_CLASSES:  # the other panels grow with the classes, and could not be read
            return [accuracies]
        predicted = discovery.matching(clusters, truth, classes)[output]
        confusion = np.zeros((classes, classes))
        np.add.at(confusion, (truth, predicted[split.validation]), 1)
        sizes = {
            "found": np.bincount(predicted[labels >= 0], minlength=classes),
            "true": np.bincount(labels[labels >= 0]),
        }
        return [
            accuracies,
            panels.by_category(
                "heatmap",
                "Where each class ends up",
                names,
                dict(zip(names, rows_summing_to_one(confusion), strict=True)),
                "Rows are the true classes of the validation nodes; columns are their matched clusters.",
            ),
            panels.by_category("bars", "Cluster sizes", names, sizes, y_title="Nodes"),
            *self._signal_panels,
        ]

    @cached_property
    def _signal_panels(self) -> list[panels.Panel]:
        return ClassSignals(self.graph).panels(self.known_classes, self.settings[0].supervision.train.nodes)


def _known_words(known: Known, class_names: list[str]) -> list[str]:
    """Splits what was given for `--known` into difficulties or class names."""
    if not isinstance(known, str):
        return [text for word in known or () if (text := str(word).strip())]
    words = [word.strip() for word in known.split(",")]
    with_comma = [name for name in class_names if "," in name and name in known]
    if with_comma and not set(words) <= set(class_names):
        raise GsslError(
            f"The class {with_comma[0]!r} has a comma in its name. Give the classes one by one: "
            "repeat --known, or use a list in Python or a sweep."
        )
    return [word for word in words if word]


def _known_classes(words: list[str], names: list[str]) -> tuple[int, ...]:
    """Returns the numbers of the classes that `words` name.

    "3" is short for a name that ends in 3. Where no name ends in a number, "3" and "class 3" count from 0.
    """
    by_number = {name.rpartition(" ")[2]: name for name in names if name[-1:].isdecimal()}
    if not by_number:
        by_number = {f"{prefix}{label}": name for label, name in enumerate(names) for prefix in ("", "class-")}
    picked = set()
    for word in words:
        name = word if word in names else by_number.get(spelling(word)) or choose("class", word, names)
        picked.add(names.index(name))
    if not 2 <= len(picked) < len(names):
        raise GsslError(
            f"Pick from 2 to {len(names) - 1} known classes, not {len(picked)}: with one, "
            "calling everything known would win."
        )
    return tuple(sorted(picked))


TASK = CategoryDiscovery
