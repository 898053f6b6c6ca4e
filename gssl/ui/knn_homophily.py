"""Shows the homophily of embeddings' kNN graphs by epoch, beside the real graph's and the raw features'."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gssl.figures.curves import homophily_curves
from gssl.figures.words import listed
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.knn_homophily import USUAL_K, MeasureReferences, ReferenceHomophily, TrackHomophily
from gssl.runs.tracking import Trajectory
from gssl.ui.chart import chart
from gssl.ui.embeddings import Embeddings, chart_subject
from gssl.ui.tracking import track
from gssl.ui.waiting import fetch


@dataclass(frozen=True)
class HomophilyCurves:
    """The kNN homophily of the runs on a page."""

    embeddings: Embeddings
    trajectories: dict[str, Trajectory]
    references: ReferenceHomophily

    @classmethod
    def measure(cls, embeddings: Embeddings) -> Self | None:
        """Returns the curves that are ready, or None if there is none. It may show progress bars."""
        runs = {name: own for name, own in embeddings.items() if cls.applies_to(own)}
        if not runs:
            return None
        references = fetch(MeasureReferences(graph=next(iter(runs.values())).graph), patience=0)
        tracked = {name: track(TrackHomophily.of(own), own, patience=0) for name, own in runs.items()}
        ready = {name: own for name, own in tracked.items() if own}
        return cls({name: runs[name] for name in ready}, ready, references) if references and ready else None

    @staticmethod
    def applies_to(embedding: EmbeddingRef) -> bool:
        """Tells whether the embedding is of a run with epochs, on a graph with classes to tell apart."""
        return embedding.epochs > 0 and embedding.graph.classes > 1

    def sentence(self) -> str:
        """Compares the first run's kNN homophily with its value before training and with the references."""
        name, trajectory = next(iter(self.trajectories.items()))
        epoch, measurement = trajectory.at(self.embeddings[name])
        before = trajectory.values["homophily"][0, USUAL_K - 1]
        value = measurement["homophily"][USUAL_K - 1]
        if np.isnan(value):
            return "Too few nearest neighbours have a label to measure kNN homophily."
        if epoch == 0:
            change = f"is {value:.2f} before training"
        elif f"{value:.2f}" == f"{before:.2f}":
            change = f"is {value:.2f} at epoch {epoch}, as before training"
        else:
            change = f"{'rose' if value > before else 'fell'} from {before:.2f} to {value:.2f} by epoch {epoch}"
        others = {"the graph's edges": self.references.graph, "the raw features": self.references.raw}
        parts = [f"{other:.2f} for {subject}" for subject, other in others.items() if not np.isnan(other)]
        against = f", against {listed(parts)}" if parts else ""
        return f"kNN homophily {change}{against}."

    def draw(self, height: int) -> None:
        first = next(iter(self.embeddings.values()))
        epochs = max(embedding.epochs for embedding in self.embeddings.values())
        figure = homophily_curves(self.embeddings, self.trajectories, self.references)
        alt = "Homophily of the nearest-neighbour graph by epoch"
        revision = f"{first.graph.digest} {epochs}"
        chart(figure, "knn-homophily", alt, height, revision, subject=chart_subject(self.embeddings))
