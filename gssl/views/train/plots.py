"""Gives Python the Train page's charts."""

import plotly.graph_objects as go

from gssl.analysis.panels import until
from gssl.errors import GsslError, choose
from gssl.figures.curves import homophily_curves
from gssl.figures.panels import panel_figure
from gssl.figures.similarity import histograms_by_relation
from gssl.runs.knn_homophily import MeasureReferences, TrackHomophily
from gssl.views.plots import Plot, Source
from gssl.views.train.figures import training_curves
from gssl.views.train.validation import validation_curve


def curves(source: Source) -> go.Figure:
    """Draws the losses and the validation score by epoch."""
    embedding, history = source.embedding, source.embedding.history
    validation = validation_curve(source.run, history.validation, source.split)
    figure = training_curves(source.run.spec, history.losses, validation, embedding.epochs, embedding.weights_epoch)
    figure.layout["xaxis2" if len(validation.points) else "xaxis"]["title"]["text"] = "Epoch"
    return figure.for_each_annotation(lambda note: note.update(text=note.text.replace("◆ table", "◆ final score")))


def pairs(source: Source, *, centred: bool = False) -> go.Figure:
    """Draws the cosines of linked and of random pairs, over those of the raw features."""
    learned, raw = source.embedding.snapshot.similarities, source.sample.raw.similarities
    return histograms_by_relation(learned.of(centred), raw.of(centred), centred)


def knn_homophily(source: Source) -> go.Figure:
    """Draws the homophily of the embedding's nearest-neighbour graph by epoch."""
    runs = {name: embedding for name, embedding in source.embeddings.items() if embedding.epochs}
    trajectories = {name: source.get(TrackHomophily.of(embedding)) for name, embedding in runs.items()}
    return homophily_curves(runs, trajectories, source.get(MeasureReferences(graph=source.graph)))


def diagnostics(source: Source, *, panel: str | None = None) -> go.Figure:
    """Draws the panel with this title from the view "Inside the method", by default the first."""
    embedding = source.embedding
    recorded = [*embedding.snapshot.panels, *embedding.history.panels()]
    panels = {one.title: one for one in recorded if one.kind != "table" and one.series}
    if not panels:
        raise GsslError(f"{source.run.spec.title} has recorded no diagnostics.")
    title = next(iter(panels)) if panel is None else choose("panel", str(panel), panels)
    return panel_figure(until(panels[title], embedding.weights_epoch), embedding.weights_epoch, titled=True)


PLOTS = {
    "curves": Plot(curves, 340, needs_epochs=True),
    "pairs": Plot(pairs, 340),
    "knn-homophily": Plot(knn_homophily, needs_classes=True, needs_epochs=True, compares=True),
    "diagnostics": Plot(diagnostics, 380),
}
