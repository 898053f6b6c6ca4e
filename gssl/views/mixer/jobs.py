"""These jobs compute what the Mixer page shows. A worker keeps the signals in memory, so a new mix is one solve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Literal

import numpy as np
import psutil

from gssl.analysis.mixer.signals import Weights, shares
from gssl.analysis.pairs import shown_nodes
from gssl.analysis.probe import Prediction
from gssl.analysis.score import Score
from gssl.data import rewiring
from gssl.data.stored import GraphRef
from gssl.data.synthetic import EdgeOptions
from gssl.errors import GsslError
from gssl.experiments.paired import Difference
from gssl.jobs.job import Job, Progress, Result, Watcher
from gssl.library import eviction
from gssl.runs.run import Run
from gssl.runs.scores import majority_phrase
from gssl.runs.spec import RunSpec
from gssl.settings import Record
from gssl.store.entry import Entry
from gssl.store.files import fingerprint
from gssl.tasks.nodes import NodeClassification, classification_scores, majority_scores
from gssl.views.mixer.validation import Validation, between_corners

HELD_BYTES = 800_000_000  # a worker that has grown past this forgets graphs, but for the pair that it used last
KEPT_PICTURES = 300  # in the store, for each graph and run
DIAL = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)

Projection = Literal["classes", "pca"]
PROJECTIONS: dict[Projection, str] = {"classes": "Classes", "pca": "PCA"}
_held: dict[tuple[str, str], Validation] = {}  # the last used comes last


@dataclass(frozen=True)
class Side:
    """A graph with the run whose embedding joins its signals."""

    graph: GraphRef
    run: Run | None = None

    @property
    def job_fields(self) -> dict[str, Any]:
        return {"graph": self.graph, "run": self.run.spec if self.run else None}


class MixerJob(Job[Result], Generic[Result]):
    """A job on a graph's signals, which the embedding of `run` joins."""

    lane: ClassVar[str] = "mixer"
    graph: GraphRef
    run: RunSpec | None = None

    def validation(self) -> Validation:
        """Returns the signals and their mixers, from this process's memory if it has them."""
        key = self.graph.digest, self.run.run_id if self.run else ""
        found = _held.pop(key, None)
        while not found and len(_held) > 1 and psutil.Process().memory_info().rss > HELD_BYTES:
            del _held[next(iter(_held))]
        _held[key] = found or Validation(self.graph.open(), Run(self.run) if self.run else None)
        return _held[key]


def _with_labels(validation: Validation) -> Validation:
    if not validation.splits:
        raise GsslError(f"{validation.graph.name} has too few labelled nodes to choose a mix on.")
    return validation


@dataclass(frozen=True)
class Picture:
    """A mix's projection and its validation score."""

    signals: np.ndarray  # the names of those that the graph has
    points: np.ndarray  # (drawn nodes, 2)
    ids: np.ndarray
    labels: np.ndarray  # in a collection, those of the nodes' graphs
    class_names: np.ndarray
    corners: int  # the classes that the points lie between, or 0 for PCA
    validated: int  # the nodes that the scores are over; with none, they are NaN
    splits: int  # that those nodes come from
    score: float
    baseline: float
    majority: float  # the score of always answering the commonest class


class DrawMix(MixerJob[Picture]):
    """Scores and projects one mix. Where nodes have no classes, the projection is always PCA."""

    lane: ClassVar[str] = "sliders"
    activity: ClassVar[str] = "Computing the signals"
    weights: dict[str, float]
    projection: Projection = "classes"

    def compute(self, report: Watcher) -> Picture:
        validation = self.validation()
        graph = validation.graph
        logits = validation.logits(self.weights) if validation.splits else None
        if logits is not None and self.projection == "classes":
            drawn = shown_nodes(len(logits))
            nodes, points, corners = validation.nodes[drawn], between_corners(logits[drawn]), graph.class_count
        else:
            nodes, points, corners = shown_nodes(graph.node_count), validation.principal_points(self.weights), 0
        labels = graph.collection.labels[graph.collection.membership] if graph.collection else graph.labels
        return Picture(
            signals=np.array(list(validation.signals)),
            points=points,
            ids=graph.node_ids[nodes].astype(str),
            labels=labels[nodes],
            class_names=np.array(graph.items.class_names, str),
            corners=corners,
            validated=len(validation.nodes),
            splits=len(validation.mixers),
            score=np.nan if logits is None else validation.score(logits),
            baseline=np.nan if logits is None else validation.baseline,
            majority=np.nan if logits is None else validation.majority,
        )

    @property
    def entry(self) -> Entry:
        usual = super().entry.folder
        return Entry(usual.parent / fingerprint("mixes") / usual.name)

    def make(self, entry: Entry, report: Watcher) -> None:
        super().make(entry, report)
        eviction.keep_latest(entry.folder.parent, KEPT_PICTURES)

    def result(self) -> Picture:
        self.entry.touch()  # so that a mix which is in use stays
        return super().result()


def mean_mix(mixes: Sequence[Weights]) -> dict[str, float]:
    """Returns the weights that have the mean shares and the mean total of several mixes."""
    total = np.mean([sum(mix.values()) for mix in mixes])
    return {name: float(total * np.mean([shares(mix)[name] for mix in mixes])) for name in mixes[0]}


class BestMix(Record):
    weights: dict[str, float]  # the mean over the splits, each of which chooses its own
    test: Score
    metric: str
    against: str  # what always answering the commonest class scores, in words


class FindBestMix(MixerJob[BestMix]):
    """Fits the mixer on every split, as the method does."""

    activity: ClassVar[str] = "Choosing the best mix"

    def compute(self, report: Watcher) -> BestMix:
        validation = _with_labels(self.validation())
        mixes, predictions = [], []
        for index, split in enumerate(validation.splits):
            report(Progress(message=self.activity, fraction=index / len(validation.splits)))
            fit = validation.mixer(index).fit()
            mixes.append(fit.weights)
            truth, held_out = validation.graph.labels[split.validation], fit.logits[split.validation]
            predictions.append(Prediction.of(validation.scoring, truth, held_out, fit.logits[split.test]))
        scores = classification_scores(predictions, validation.graph.labels, validation.splits)
        key, metric = NodeClassification.metric(self.graph)
        if key not in scores:  # test nodes of one class have no ROC AUC or average precision
            key = metric = "accuracy"
        against = majority_phrase(key, majority_scores(validation.graph.labels, validation.splits)[key].mean)
        return BestMix(weights=mean_mix(mixes), test=scores[key], metric=metric, against=against)


class Importance(Record):
    alone: float  # the signal's validation score
    mixed: float  # the cross-fitted score of the best mix of all signals
    lost: Difference  # of that score, without the signal


class LeaveOut(MixerJob[Importance]):
    """Scores one signal alone, and the best mix without it."""

    activity: ClassVar[str] = "Mixing with and without a signal"
    signal: str

    def compute(self, report: Watcher) -> Importance:
        validation = _with_labels(self.validation())
        mixed = validation.best_score
        return Importance(alone=validation.alone(self.signal), mixed=mixed, lost=validation.lost_without(self.signal))


class LeaveEachOut(MixerJob[dict[str, Importance]]):
    activity: ClassVar[str] = "Leaving out each signal"

    def compute(self, report: Watcher) -> dict[str, Importance]:
        names = list(self.validation().signals)
        found: dict[str, Importance] = {}
        for name in names:
            report(Progress(message=self.activity, fraction=len(found) / len(names)))
            found[name] = LeaveOut(graph=self.graph, run=self.run, signal=name).get()
        return found


class DialStop(Record):
    homophily: float
    shares: dict[str, float]  # in the best mix
    score: float  # cross-fitted
    without_edges: float  # the same score for the graph with no edges at all


class TurnDial(Job[list[DialStop]]):
    """Finds the best mix of a graph whose edges are drawn anew at each homophily."""

    lane: ClassVar[str] = MixerJob.lane
    activity: ClassVar[str] = "Mixing along the homophily dial"
    graph: GraphRef
    structure: float = 0

    def compute(self, report: Watcher) -> list[DialStop]:
        graph = self.graph.open()
        without_edges = _with_labels(Validation(replace(graph, edges=graph.edges[:, :0], weights=None))).best_score
        stops: list[DialStop] = []
        for homophily in DIAL:
            report(Progress(message=self.activity, fraction=len(stops) / len(DIAL)))
            wiring = EdgeOptions(homophily=homophily, structure=self.structure, seed=0)
            validation = Validation(rewiring.rewired(graph, wiring))
            stop = DialStop(
                homophily=homophily,
                shares=shares(mean_mix([mixer.best() for mixer in validation.mixers])),
                score=validation.best_score,
                without_edges=without_edges,
            )
            stops.append(stop)
        return stops
