"""Gives Python the Similarity page's charts. As there, the raw features come first."""

import plotly.graph_objects as go

from gssl.errors import GsslError, choose
from gssl.figures.similarity import histograms_by_kind, present_kinds
from gssl.figures.theme import RAW
from gssl.runs.embedding import EmbeddingRef
from gssl.views.plots import Plot, Source
from gssl.views.similarity import figures
from gssl.views.similarity.jobs import MeasurePairs, PairCosines


def similarity(source: Source, *, pairs: str | None = None, centred: bool = False) -> go.Figure:
    """Draws the cosines of pairs within and across classes. By default the pairs are the linked ones."""
    usual = "linked" if source.graph.edges and not source.graph.graphs else "random"
    relation = choose("kind of pairs", str(pairs or usual), figures.RELATION_TITLES)
    counts = {name: own.relations[relation].counts(bool(centred)) for name, own in _measured(source).items()}
    if not (kinds := present_kinds(counts[RAW])):
        raise GsslError(f"{source.graph.name} has no {relation} pairs.")
    return histograms_by_kind(counts, kinds, centred)


def class_similarity(source: Source, *, centred: bool = False) -> go.Figure:
    """Draws the mean cosine between the nodes of every two classes."""
    means = {name: own.classes[int(bool(centred))] for name, own in _measured(source).items()}
    return figures.class_cosines(means, figures.shown_class_names(source.sample))


def _measured(source: Source) -> dict[str, PairCosines]:
    embeddings = {RAW: EmbeddingRef(source.graph), **source.embeddings}
    return {name: source.get(MeasurePairs.of(embedding)) for name, embedding in embeddings.items()}


PLOTS = {
    "similarity": Plot(similarity, 380, compares=True),
    "class-similarity": Plot(class_similarity, needs_classes=True, compares=True),
}
