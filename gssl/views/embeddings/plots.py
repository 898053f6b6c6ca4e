"""Gives Python the Embeddings page's charts."""

from collections.abc import Mapping

import plotly.graph_objects as go

from gssl.analysis.pairs import shown_classes
from gssl.analysis.projection import aligned
from gssl.analysis.ranking import Ranking
from gssl.errors import GsslError, choose
from gssl.figures.projection import ScatterPlot, scatter_plots
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.scores import scoring_splits
from gssl.settings import describe, resolve
from gssl.ui.embeddings import epoch_unless_last, item_noun, sample_note
from gssl.views.embeddings import colours, figures, ranking
from gssl.views.embeddings.jobs import PROJECTIONS, Predict, Predictions, Projected, SingularValues
from gssl.views.plots import Plot, Source

Settings = Mapping[str, object] | None


def projection(
    source: Source,
    *,
    by: str = "pca",
    dimensions: int = 2,
    colour: str = "class",
    edges: bool = False,
    settings: Settings = None,
) -> go.Figure:
    """Draws each embedding `by` PCA, UMAP or t-SNE, whose own `settings` are those on the page."""
    sample, table = source.sample, source.table
    colour = choose("colour", str(colour), colours.colour_titles(source.graph))
    title, projected = _projected(source, by, dimensions, settings)
    plots: list[ScatterPlot] = []
    for name, embedding in source.embeddings.items():
        own = projected[name]
        heading = figures.projection_title(name, title, epoch_unless_last(embedding), own.preserved)
        plots.append(
            ScatterPlot(
                heading + ("" if plots else sample_note(source.graph, sample)),
                aligned(own.points, plots[0].points) if plots else own.points,
                colours.colouring(colour, name, embedding, _predict(source, embedding), sample, table, source.get),
                sample.node_ids,
                edges=(table.shown_edges, sample.labels) if edges and not source.graph.graphs else None,
            )
        )
    return scatter_plots(plots, len(plots), shared_axes=True)


def accuracy(source: Source) -> go.Figure:
    """Draws the test accuracy by local homophily, by degree and by class."""
    return figures.accuracy_bars(_predictions(source), source.table, source.sample.class_names, item_noun(source.graph))


def confusion(source: Source) -> go.Figure:
    """Draws the confusion matrix of the test nodes."""
    labels, names = source.table.labels, source.sample.class_names
    return figures.confusion_matrices(_predictions(source), labels, names, shown_classes(labels, len(names)))


def precision_recall(source: Source) -> go.Figure:
    """Draws the precision-recall curve of the rarest class."""
    return ranking.precision_recall(_rankings(source), source.sample.class_names)


def top_k(source: Source) -> go.Figure:
    """Draws how many of the k test nodes that rank highest are in the rarest class."""
    return ranking.top_k(_rankings(source), source.sample.class_names)


def preserved(source: Source, *, by: str = "pca", dimensions: int = 2, settings: Settings = None) -> go.Figure:
    """Draws how many of a node's nearest neighbours the projection preserves."""
    title, projected = _projected(source, by, dimensions, settings)
    return figures.preserved_curves({name: own.preserved for name, own in projected.items()}, title)


def spectrum(source: Source) -> go.Figure:
    """Draws the embedding's singular values."""
    return figures.spectra({name: source.get(SingularValues.of(own)) for name, own in source.embeddings.items()})


def _projected(source: Source, by: str, dimensions: int, settings: Settings) -> tuple[str, dict[str, Projected]]:
    kind = PROJECTIONS[choose("projection", str(by).replace("-", ""), PROJECTIONS)]
    if dimensions not in (2, 3):
        raise GsslError(f"dimensions must be 2 or 3, not {dimensions!r}.")
    fields = {"dimensions": dimensions, "settings": resolve(describe(kind.Settings), settings or {}, "setting")}
    return kind.title, {name: source.get(kind.of(own, **fields)) for name, own in source.embeddings.items()}


def _predict(source: Source, embedding: EmbeddingRef) -> Predict:
    """Returns the job on the main run's split, unless this run was trained on another."""
    splits = scoring_splits((embedding.run or source.run).spec)
    return Predict.of(embedding, split=source.split if source.split in splits else next(iter(splits), None))


def _predictions(source: Source) -> dict[str, Predictions]:
    found = {}
    for name, embedding in source.embeddings.items():
        job = _predict(source, embedding)
        if not job.possible:
            raise GsslError(colours.no_predictions_note(name))
        found[name] = source.get(job)
        if not found[name].tests.size:
            raise GsslError(colours.TOO_FEW_LABELS)
    return found


def _rankings(source: Source) -> dict[str, Ranking]:
    rankings = {name: own.ranking for name, own in _predictions(source).items() if own.ranking}
    if len(rankings) < len(source.embeddings):
        raise GsslError("This plot needs a classifier that ranks the nodes, and test nodes of the rarest class.")
    return rankings


PLOTS = {
    "projection": Plot(projection, 540, compares=True),
    "accuracy": Plot(accuracy, needs_classes=True, compares=True),
    "confusion": Plot(confusion, 460, needs_classes=True, compares=True),
    "precision-recall": Plot(precision_recall, needs_classes=True, compares=True),
    "top-k": Plot(top_k, needs_classes=True, compares=True),
    "preserved": Plot(preserved, compares=True),
    "spectrum": Plot(spectrum, compares=True),
}
