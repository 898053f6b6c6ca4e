"""The Embeddings page's jobs project an embedding, cluster it, and predict the classes from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from gssl.analysis import projection, projection_quality
from gssl.analysis.neighbourhood import neighbours
from gssl.analysis.pairs import shown_nodes
from gssl.analysis.ranking import Ranking
from gssl.data.graph import TEST, TRAIN, UNUSED, VALIDATION
from gssl.data.imbalance import rarest_class
from gssl.data.matrices import unit_rows
from gssl.data.splits import Split
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Watcher
from gssl.runs.embedding import EmbeddingJob
from gssl.runs.tracking import Measure, Measurement, TrackingJob
from gssl.settings import Record, Value
from gssl.store.files import Matrix
from gssl.tasks.spec import TaskSpec
from gssl.training.snapshot import GraphSample

FEWEST_POINTS = 5
CLUSTERS_WITHOUT_CLASSES = 5


@dataclass(frozen=True)
class Projected:
    points: np.ndarray  # (shown nodes, dimensions)
    preserved: np.ndarray  # (sizes, 2): k, and the share of the k nearest neighbours that the projection preserves


class Projection(EmbeddingJob[Projected]):
    """Projects the shown nodes to two or three dimensions, rotated to match its `start` or the snapshot's PCA."""

    title: ClassVar[str]
    linear: ClassVar[bool] = False
    Settings: ClassVar[type[Record]] = Record
    dimensions: int = 2
    settings: dict[str, Value] = Field(default_factory=dict)

    @property
    def activity(self) -> str:
        return f"Computing {self.title}"

    def project(self, unit: Matrix, start: np.ndarray | None) -> np.ndarray:
        """Returns (rows, dimensions) coordinates for rows of unit length. `start` may hold another epoch's."""
        raise NotImplementedError

    def points(self, rows: Matrix, start: np.ndarray | None, pca: np.ndarray) -> np.ndarray:
        """Projects the shown nodes' rows, and aligns them to `start` or, without that, to their `pca`."""
        # UMAP and t-SNE would spread out rows that are all the same.
        if not pca.any():
            return np.zeros((rows.shape[0], self.dimensions), np.float32)
        if start is None or not start.any():
            return projection.aligned(self.project(unit_rows(rows), None), pca)
        return projection.aligned(self.project(unit_rows(rows), start), start)

    def start(self, report: Watcher) -> np.ndarray | None:
        """Returns the points that this epoch's projection starts from, if any."""
        return None

    def compute(self, report: Watcher) -> Projected:
        _, rows = self.embedding.shown_rows(report)
        if rows.shape[0] < FEWEST_POINTS:
            raise GsslError(f"{self.title} needs at least {FEWEST_POINTS} nodes.")
        points = self.points(rows, self.start(report), self.embedding.snapshot.points)
        return Projected(points, projection_quality.neighbours_preserved(rows, points))


class Pca(Projection):
    title: ClassVar[str] = "PCA"
    linear: ClassVar[bool] = True

    def project(self, unit: Matrix, start: np.ndarray | None) -> np.ndarray:
        return projection.principal_components(unit, self.dimensions)[0]


class UmapSettings(Record):
    neighbours: int = Field(15, ge=3, le=100, description="Higher values favour the overall shape over local detail.")
    spacing: float = Field(0.1, ge=0, le=1, description="The least distance between points (min_dist).")


class Umap(Projection):
    title: ClassVar[str] = "UMAP"
    lane: ClassVar[str] = "projection"
    Settings: ClassVar[type[Record]] = UmapSettings

    def project(self, unit: Matrix, start: np.ndarray | None) -> np.ndarray:
        settings = UmapSettings.model_validate(self.settings)
        return projection.umap_points(unit, self.dimensions, settings.neighbours, settings.spacing, start)

    def start(self, report: Watcher) -> np.ndarray | None:
        """Returns the next snapshot's points. A replay works back from the last, which thus waits for no other."""
        run = self.embedding.run
        later = [epoch for epoch in run.snapshot_epochs if epoch > self.epoch] if run else []
        points = None
        for index, epoch in enumerate(reversed(later)):
            report(Progress(message=f"{self.activity}, from the last epoch back", fraction=index / len(later)))
            points = UmapFrame.model_validate(dict(self) | {"epoch": epoch}).get()
        return points


class UmapFrame(EmbeddingJob[np.ndarray]):
    """Gives the points of the `Umap` with the same fields, without measuring what they preserve."""

    dimensions: int
    settings: dict[str, Value]

    def compute(self, report: Watcher) -> np.ndarray:
        umap = Umap(**dict(self))
        _, rows = self.embedding.shown_rows(report)
        return umap.points(rows, umap.start(report), self.embedding.snapshot.points)


class TsneSettings(Record):
    perplexity: int = Field(30, ge=2, le=100, description="About how many neighbours each point attends to.")


class Tsne(Projection):
    title: ClassVar[str] = "t-SNE"
    lane: ClassVar[str] = "t-sne"  # so that it does not wait for UMAP's compilation
    Settings: ClassVar[type[Record]] = TsneSettings

    def project(self, unit: Matrix, start: np.ndarray | None) -> np.ndarray:
        return projection.tsne_points(unit, self.dimensions, TsneSettings.model_validate(self.settings).perplexity)


PROJECTIONS: dict[str, type[Projection]] = {"pca": Pca, "umap": Umap, "tsne": Tsne}


class TrackProjection(TrackingJob):
    """Projects the newest snapshot of a run in training to "points", starting from those of the one before."""

    lane: ClassVar[str] = Umap.lane
    keeps_history: ClassVar[bool] = False
    title: str  # of the projection
    dimensions: int
    settings: dict[str, Value]

    def prepare(self, sample: GraphSample, previous: Measurement | None, report: Watcher) -> Measure:
        kind = next(kind for kind in PROJECTIONS.values() if kind.title == self.title)
        job = kind(graph=self.graph, dimensions=self.dimensions, settings=self.settings)

        def measure(rows: Matrix) -> Measurement:
            shown = rows[sample.shown]
            pca, _ = projection.principal_components(unit_rows(shown), self.dimensions)
            return {"points": job.points(shown, previous["points"] if previous else pca, pca)}

        return measure


class SingularValues(EmbeddingJob[np.ndarray]):
    """Gives the singular values of the shown nodes' centred rows."""

    activity: ClassVar[str] = "Counting the dimensions in use"

    def compute(self, report: Watcher) -> np.ndarray:
        _, rows = self.embedding.shown_rows(report)
        return projection_quality.singular_values(rows)[: rows.shape[0] - 1]  # centring takes a dimension


class Clusters(EmbeddingJob[np.ndarray]):
    """Gives each shown node's k-means cluster. A cluster has the number, and so the colour, of its matching class."""

    activity: ClassVar[str] = "Clustering"

    def compute(self, report: Watcher) -> np.ndarray:
        from gssl.analysis.clustering import kmeans
        from gssl.analysis.discovery import matching

        sample, rows = self.embedding.shown_rows(report)
        count = min(self.graph.classes if self.graph.classes > 1 else CLUSTERS_WITHOUT_CLASSES, rows.shape[0])
        clusters = kmeans(rows, count)
        labelled = (sample.labels >= 0) & (sample.labels < count)
        return matching(clusters[labelled], sample.labels[labelled], count)[clusters]


@dataclass(frozen=True)
class Predictions:
    """A classifier's predictions over all splits."""

    classes: np.ndarray  # (nodes,) from the first split that tests the node, or else from the first split
    held_out: np.ndarray  # (nodes,) whether that split neither trained nor validated on it
    roles: np.ndarray  # (nodes,) in the first split
    tests: np.ndarray  # (2, tests) the node and its predicted class, for every test node of every split
    majority: float = np.nan  # the accuracy on those of always answering the training nodes' commonest class
    rankings: dict[str, Ranking] = field(default_factory=dict)  # of the "rarest" class, if any split tests it

    @classmethod
    def of(cls, by_split: Sequence[tuple[Split, np.ndarray]], labels: np.ndarray) -> Self:
        """Joins the splits, each of which comes with its predicted class for every node."""
        nodes = len(labels)
        roles = np.full(nodes, UNUSED)
        if not by_split:
            return cls(np.full(nodes, -1), np.zeros(nodes, bool), roles, np.zeros((2, 0), np.int64))
        first_split, first_classes = by_split[0]
        for role, members in zip((TRAIN, VALIDATION, TEST), first_split, strict=True):
            roles[members] = role
        classes = first_classes.copy()
        held_out = roles == UNUSED
        for split, predicted in reversed(by_split):
            classes[split.test] = predicted[split.test]
            held_out[split.test] = True
        tests = np.hstack([[split.test, predicted[split.test]] for split, predicted in by_split])
        guessed = [labels[split.test] == np.bincount(labels[split.train]).argmax() for split, _ in by_split]
        return cls(classes, held_out, roles, tests, float(np.concatenate(guessed).mean()))

    @property
    def ranking(self) -> Ranking | None:
        return self.rankings.get("rarest")

    def accuracy_by(self, labels: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns each of `count` groups' test accuracy (NaN if untested), and its number of distinct test nodes.

        `groups` has each node's group. Nodes in a negative group are skipped.
        """
        nodes, predicted = self.tests[:, groups[self.tests[0]] >= 0]
        right = np.bincount(groups[nodes], weights=predicted == labels[nodes], minlength=count)
        with np.errstate(invalid="ignore"):
            accuracies = right / np.bincount(groups[nodes], minlength=count)
        return accuracies, np.bincount(groups[np.unique(nodes)], minlength=count)

    def confusion(self, labels: np.ndarray, classes: int) -> np.ndarray:
        """Returns the (true, predicted) confusion matrix, whose rows sum to 1. An untested class has NaN."""
        nodes, predicted = self.tests
        counts = np.bincount(labels[nodes] * classes + predicted, minlength=classes**2).reshape(classes, classes)
        with np.errstate(invalid="ignore"):
            return counts / counts.sum(axis=1, keepdims=True)


class Predict(EmbeddingJob[Predictions]):
    """Predicts every node's class. The result has no tests if no split can be scored."""

    lane: ClassVar[str] = "scoring"
    activity: ClassVar[str] = "Predicting the classes"
    split: str | None  # its name

    @property
    def uses_labels(self) -> bool:
        """Whether the method predicts the classes itself. For all others a linear probe does."""
        return self.run is not None and self.run.task.split is not None

    @property
    def possible(self) -> bool:
        """Whether the run has stored what this epoch's predictions need."""
        return self.embedding.first_or_last if self.uses_labels else self.embedding.has_all_rows

    def compute(self, report: Watcher) -> Predictions:
        from threadpoolctl import threadpool_limits

        from gssl.tasks.base import Protocol

        embedding = self.embedding
        graph = self.graph.open()
        labels = graph.items.labels
        task = (self.run.task if self.run else TaskSpec()).make(graph)
        outputs = embedding.run.outputs(trained=embedding.final) if embedding.run else np.zeros((1, 0))
        protocol = Protocol(self.split, "logistic", 0, lambda: report(Progress(message=self.activity)))
        with threadpool_limits(1, "blas"):
            if task.known_choices(self.graph):  # discovered clusters come without scores to rank by
                return Predictions.of(task.predictions(embedding.all_rows(), outputs, protocol), labels)
            by_split = task.logits(embedding.all_rows(), outputs, protocol)
        found = Predictions.of([(split, logits.argmax(axis=1)) for split, logits in by_split], labels)
        results = [(labels[split.test], logits[split.test]) for split, logits in by_split]
        ranking = Ranking.of(rarest_class(labels), results) if results else None
        return replace(found, rankings={"rarest": ranking} if ranking else {})


class ShownNeighbours(Job[np.ndarray]):
    """Gives the indices of a node's neighbours among the shown nodes."""

    activity: ClassVar[str] = "Finding the node's neighbours"
    graph: GraphRef
    node: int

    def compute(self, report: Watcher) -> np.ndarray:
        return np.flatnonzero(np.isin(shown_nodes(self.graph.nodes), neighbours(self.graph.open(), self.node)))


class LocateNode(EmbeddingJob[projection.OutOfSampleRow]):
    """Describes a node that is not shown by the shown nodes, so that it can be placed in their projection."""

    activity: ClassVar[str] = "Placing the node"
    node: int

    def compute(self, report: Watcher) -> projection.OutOfSampleRow:
        rows = self.embedding.all_rows()
        return projection.OutOfSampleRow.of(rows[shown_nodes(self.graph.nodes)], rows[[self.node]])
