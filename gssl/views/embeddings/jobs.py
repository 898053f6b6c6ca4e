"""What the Embeddings page shows."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from gssl.analysis import projection, projection_quality
from gssl.analysis.neighbourhood import neighbours
from gssl.analysis.pairs import shown_nodes
from gssl.data.matrices import unit_rows
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.array_job import ArrayJob
from gssl.jobs.job import Progress, Watcher
from gssl.runs.representation import RepresentationJob
from gssl.runs.run import Run
from gssl.settings import Record, Value
from gssl.store.files import Matrix
from gssl.tasks.choice import TaskSpec
from gssl.views.embeddings.predictions import Predicted

FEWEST_POINTS = 5
CLUSTERS_WITHOUT_CLASSES = 5


@dataclass(frozen=True)
class Projected:
    points: np.ndarray  # (shown nodes, dimensions)
    preserved: np.ndarray  # (sizes, 2): k, and the share of the k nearest neighbours that the picture keeps


class Projection(RepresentationJob[Projected]):
    gives: ClassVar = Projected
    title: ClassVar[str]
    linear: ClassVar[bool] = False
    Settings: ClassVar[type[Record]] = Record
    dimensions: int = 2
    settings: dict[str, Value] = Field(default_factory=dict)

    @property
    def activity(self) -> str:
        return f"Computing {self.title}"

    def points(self, unit: Matrix) -> np.ndarray:
        raise NotImplementedError

    def compute(self, report: Watcher) -> Projected:
        backdrop, rows = self.shown(report)
        if rows.shape[0] < FEWEST_POINTS:
            raise GsslError(f"{self.title} needs at least {FEWEST_POINTS} nodes.")
        reference = Run(self.run).picture(self.epoch) if self.run else backdrop.raw
        # UMAP and t-SNE would spread rows that are all the same into a cloud.
        points = self.points(unit_rows(rows)) if reference.points.any() else np.zeros((rows.shape[0], self.dimensions))
        points = projection.aligned(points, reference.points)
        return Projected(points, projection_quality.neighbours_preserved(rows, points))


class Pca(Projection):
    title: ClassVar[str] = "PCA"
    linear: ClassVar[bool] = True

    def points(self, unit: Matrix) -> np.ndarray:
        return projection.principal_components(unit, self.dimensions)[0]


class UmapSettings(Record):
    neighbours: int = Field(15, ge=3, le=100, description="Higher values favour the overall shape over local detail.")
    spacing: float = Field(0.1, ge=0, le=1, description="The least distance between points (min_dist).")


class Umap(Projection):
    title: ClassVar[str] = "UMAP"
    lane: ClassVar[str] = "projection"
    Settings: ClassVar[type[Record]] = UmapSettings

    def points(self, unit: Matrix) -> np.ndarray:
        return projection.umap_points(unit, self.dimensions, **UmapSettings.model_validate(self.settings).model_dump())


class TsneSettings(Record):
    perplexity: int = Field(30, ge=2, le=100, description="About how many neighbours each point attends to.")


class Tsne(Projection):
    title: ClassVar[str] = "t-SNE"
    lane: ClassVar[str] = "t-sne"  # not behind UMAP's compilation
    Settings: ClassVar[type[Record]] = TsneSettings

    def points(self, unit: Matrix) -> np.ndarray:
        return projection.tsne_points(unit, self.dimensions, TsneSettings.model_validate(self.settings).perplexity)


PROJECTIONS: dict[str, type[Projection]] = {"pca": Pca, "umap": Umap, "tsne": Tsne}


class SingularValues(RepresentationJob[np.ndarray]):
    gives: ClassVar = np.ndarray
    activity: ClassVar[str] = "Counting the dimensions in use"

    def compute(self, report: Watcher) -> np.ndarray:
        rows = self.shown(report)[1]
        return projection_quality.singular_values(rows)[: rows.shape[0] - 1]  # centring takes a dimension


class Clusters(RepresentationJob[np.ndarray]):
    """k-means on the shown nodes. A cluster has the number, and so the colour, of the class that it matches."""

    gives: ClassVar = np.ndarray
    activity: ClassVar[str] = "Clustering"

    def compute(self, report: Watcher) -> np.ndarray:
        from gssl.analysis.discovery import matching
        from gssl.analysis.scoring import kmeans

        backdrop, rows = self.shown(report)
        count = min(self.graph.classes if self.graph.classes > 1 else CLUSTERS_WITHOUT_CLASSES, rows.shape[0])
        clusters, known = kmeans(rows, count), (backdrop.labels >= 0) & (backdrop.labels < count)
        return matching(clusters[known], backdrop.labels[known], count)[clusters]


class Predict(RepresentationJob[Predicted]):
    """Empty if no fold can be scored."""

    gives: ClassVar = Predicted
    lane: ClassVar[str] = "scoring"
    activity: ClassVar[str] = "Predicting the classes"
    split: str | None

    @property
    def uses_labels(self) -> bool:
        """Such a method gives the classes itself. For all others a linear probe does."""
        return bool(self.run and self.run.task.split)

    @property
    def possible(self) -> bool:
        return self.at_an_end if self.uses_labels else self.has_all_rows

    def compute(self, report: Watcher) -> Predicted:
        from threadpoolctl import threadpool_limits

        from gssl.tasks.base import Protocol

        graph = self.graph.open()
        task = (self.run.task if self.run else TaskSpec()).make(graph)
        outputs = Run(self.run).outputs(trained=self.final) if self.run else np.zeros((1, 0))
        protocol = Protocol(self.split, "logistic", 0, lambda: report(Progress(message=self.activity)))
        with threadpool_limits(1, "blas"):
            return Predicted.of(task.predictions(self.all_rows(), outputs, protocol), graph.items.node_count)


class ShownNeighbours(ArrayJob[np.ndarray]):
    """The places of a node's neighbours among the shown nodes."""

    gives: ClassVar = np.ndarray
    activity: ClassVar[str] = "Finding the node's neighbours"
    graph: GraphRef
    node: int

    def compute(self, report: Watcher) -> np.ndarray:
        return np.flatnonzero(np.isin(shown_nodes(self.graph.nodes), neighbours(self.graph.open(), self.node)))


class Locate(RepresentationJob[projection.Newcomer]):
    """For a node that is not shown."""

    gives: ClassVar = projection.Newcomer
    activity: ClassVar[str] = "Placing the node"
    node: int

    def compute(self, report: Watcher) -> projection.Newcomer:
        rows = self.all_rows()
        return projection.Newcomer.among(rows[shown_nodes(self.graph.nodes)], rows[[self.node]])
