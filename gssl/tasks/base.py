"""`Task` is the contract between a task and the rest of gssl."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gssl.analysis.panels import Panel
from gssl.analysis.probe import logistic_probe
from gssl.analysis.score import Score
from gssl.analysis.scoring import Metric
from gssl.data.graph import Graph
from gssl.data.splits import Split, load_splits
from gssl.data.stored import GraphRef
from gssl.methods.card import Card
from gssl.methods.contract import BaseMethod
from gssl.methods.given import Given, Truth
from gssl.store.files import Matrix
from gssl.tasks.spec import TaskSpec

# Difficulties or class names for category discovery, as a list or separated by commas.
Known = str | Sequence[object] | None


@dataclass(frozen=True)
class Protocol:
    """A protocol holds the choices that are made when a finished run is scored. Changing them never retrains."""

    split: str | None = None
    probe: str = "logistic"
    probe_decay: float = 0
    check_cancelled: Callable[[], None] = lambda: None  # call it between slow steps; it raises to stop them
    clusters: bool = True  # whether k-means scores an embedding too


class Task:
    """A task's class describes it, and an instance carries it out on one graph.

    A subclass sets `name`, `title` and `score_titles`, and implements `protocol_note` and `score`. The other defaults
    suit a task that scores one embedding, learned without labels on the whole graph.
    """

    name: ClassVar[str]  # for `--task`; the same as the file's
    title: ClassVar[str]
    score_titles: ClassVar[dict[str, str]]  # the column heading for each key of `score`, the main metric first
    table_note: ClassVar[str] = ""  # its protocol in one short sentence, for the caption of a table of many runs
    order: ClassVar[int] = 100  # its place in lists
    on_collections: ClassVar[bool] = False  # it needs a collection of graphs, and not one graph
    holds_out_edges: ClassVar[bool] = False
    named_in_run_labels: ClassVar[bool] = True  # false where the method and the graph already tell the task
    slow_validation: ClassVar[bool] = False  # `validate` fits a classifier, so only some snapshots call it
    predicts_classes: ClassVar[bool] = False  # it implements `score_majority`
    trial_name: ClassVar[str] = "split"  # what one of `trials` is called

    # What pages and commands ask before there is a run.

    @classmethod
    def suits(cls, card: Card) -> bool:
        """Tells whether a method that does not list this task in its `tasks` can do it all the same."""
        return False

    @classmethod
    def refusal(cls, card: Card, graph: GraphRef) -> str | None:
        """Says why this graph does not allow the task, or returns None if it does."""
        return None

    @classmethod
    def split_names(cls, graph: GraphRef) -> tuple[str, ...]:
        """Lists the node splits that a user may choose from, the default first. By default the task makes its own."""
        return ()

    @classmethod
    def known_choices(cls, graph: GraphRef) -> list[str]:
        """Lists what `--known` may name. It is empty unless the task has known and novel classes."""
        return []

    @classmethod
    def specify(cls, graph: GraphRef, split: str | None, known: Known, seed: int) -> TaskSpec:
        """Turns a request into its stored form. `split` is set only for a method that uses labels."""
        return TaskSpec(name=cls.name, split=split, edge_seed=seed if cls.holds_out_edges else 0)

    # How its scores are worded.

    @classmethod
    def metric(cls, graph: GraphRef) -> Metric:
        """Names the main score. By default it is the first of `score_titles`."""
        return Metric(*next(iter(cls.score_titles.items())))

    @classmethod
    def validation_metric(cls, graph: GraphRef) -> str:
        """Names what `validate` measures, as it reads within a sentence."""
        return cls.metric(graph).name

    @classmethod
    def protocol_note(cls, spec: TaskSpec, protocol: Protocol) -> str:
        """Says in a sentence or two how the scores are made. It stands under a run's scores."""
        raise NotImplementedError

    # What training asks.

    @classmethod
    def on(cls, graph: Graph, spec: TaskSpec) -> "Task":
        """Sets the task up on a graph. A task with several forms picks the subclass here."""
        return cls(graph, spec)

    def __init__(self, graph: Graph, spec: TaskSpec) -> None:
        self.graph = graph
        self.trials = [Given(graph.without_labels())]  # the method is trained once for each; pages follow the first
        self.truth = Truth(graph.labels, graph.class_names)
        self.novel_classes: list[int] = []

    def output(self, method: BaseMethod, embedding: Matrix) -> np.ndarray:
        """Takes from a method what is scored besides its embedding, such as its predictions."""
        return np.zeros(0)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        """Returns the first trial's validation score for the live curve, or NaN if there is none."""
        return np.nan

    def diagnostics(self, output: np.ndarray) -> list[Panel]:
        """Returns the panels that each snapshot shows beside the method's own. They may not read test nodes."""
        return []

    # What scoring asks.

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        """Scores the first trial's (nodes, dimensions) embedding, or `outputs`, which has a row for each trial.

        The keys are those of `score_titles`, and `validation`, by which sweeps choose among runs.
        """
        raise NotImplementedError

    def validation_score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol, rough: bool) -> float:
        """Returns the `validation` of `score` alone, for tuning, or NaN if there is none.

        A `rough` score only decides whether to train on. It may be an estimate, and `outputs` may lack later trials.
        """
        scores = self.score(embedding, outputs, protocol)
        return scores["validation"].mean if "validation" in scores else np.nan

    @classmethod
    def tuning_refusal(cls, spec: TaskSpec) -> str | None:
        """Says why test data would sway settings that are tuned for this form of the task, or returns None."""
        return None

    @classmethod
    def raw_baseline(cls, spec: TaskSpec) -> TaskSpec:
        """Returns the form of the task in which raw features are scored beside a run of `spec`."""
        return spec

    def score_raw(self, protocol: Protocol) -> dict[str, Score]:
        """Scores the raw features in place of an embedding."""
        return self.score(self.graph.items.inputs, np.zeros((1, 0)), protocol)

    def score_majority(self, protocol: Protocol) -> dict[str, Score]:
        """Scores always answering the commonest class, if the task `predicts_classes`."""
        raise NotImplementedError

    def predictions(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> list[tuple[Split, np.ndarray]]:
        """Returns each split with a predicted class for every node."""
        return [(split, logits.argmax(axis=1)) for split, logits in self.logits(embedding, outputs, protocol)]

    def logits(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> list[tuple[Split, np.ndarray]]:
        """Returns each split with the logits of every node, thresholds included. By default a probe gives them."""
        items = self.graph.items
        splits = load_splits(items, protocol.split)
        probes = logistic_probe(embedding, items.labels, splits, protocol.check_cancelled, all_nodes=True)
        return [(split, probe.logits) for split, probe in zip(splits, probes, strict=True)]
