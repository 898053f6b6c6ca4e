"""Makes the Similarity page's matrices, tables and sentences. Its histograms are in `gssl.figures.similarity`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gssl.analysis.pairs import BIN_EDGES, UNKNOWN_CLASS, bins, shown_classes
from gssl.analysis.related_pairs import PairSample
from gssl.figures.matrix import class_matrices
from gssl.figures.similarity import Brush
from gssl.figures.theme import RAW, in_sentence, plain
from gssl.figures.words import counted, listed
from gssl.runs.export import class_column
from gssl.runs.node_table import NodeTable
from gssl.training.snapshot import GraphSample
from gssl.views.similarity.jobs import PairCosines, RelationCosines

RELATION_TITLES = {"linked": "Linked", "two-hop": "Two hops", "simrank": "SimRank top 10", "random": "Random"}


def separation_columns(measured: Mapping[str, PairCosines], centred: bool, by_class: bool) -> dict[str, list[str]]:
    """Returns a table's column of AUCs for each relation that has any, with a row for each embedding."""
    columns = {}
    for relation in measured[RAW].relations:
        values = [cosines.separation_auc(relation, centred, by_class) for cosines in measured.values()]
        if not np.isnan(values).all():
            columns[RELATION_TITLES[relation].removesuffix(" top 10")] = [f"{value:.2f}" for value in values]
    return columns


def brushed_pairs(
    measured: RelationCosines, brush: Brush, centred: bool, noun: str, class_names: Sequence[str], table: NodeTable
) -> pd.DataFrame:
    """Lists exactly the pairs in the bins under the brush, the most similar first."""
    cosines = measured.cosines[int(centred)]
    bin_starts = BIN_EDGES[bins(cosines)]
    inside = np.flatnonzero((measured.kinds == brush.kind) & (bin_starts >= brush.low) & (bin_starts < brush.high))
    inside = inside[np.argsort(-cosines[inside], kind="stable")]
    first, second = measured.related.pairs[:, inside]
    rows = pd.DataFrame({noun.capitalize(): table.ids[first], "Other": table.ids[second], "Cosine": cosines[inside]})
    if brush.kind != UNKNOWN_CLASS:
        rows["Class"] = class_column(class_names, table.labels[first])
        rows["Other's"] = class_column(class_names, table.labels[second])
    return rows


def sampling_sentence(related: PairSample, nodes: int) -> str:
    """Tells which of a relation's pairs were measured."""
    drawn = related.pairs.shape[1]
    if related.sources < nodes:
        return f"A seeded sample: {counted(drawn, 'pair')} around {related.sources:,} of {nodes:,} nodes."
    if drawn < related.total:
        return f"A seeded uniform sample: {drawn:,} of {related.total:,} such pairs."
    return f"All such pairs are counted: {drawn:,}."


def shown_class_names(sample: GraphSample) -> list[str]:
    """Returns the names of the classes that `PairCosines.classes` covers."""
    return [sample.class_names[label] for label in shown_classes(sample.labels, len(sample.class_names))]


def class_cosines(means: Mapping[str, np.ndarray], class_names: Sequence[str]) -> go.Figure:
    """Draws each embedding's (classes, classes) mean cosines."""
    titled = {f"<b>{plain(name)}</b>": values for name, values in means.items()}
    return class_matrices(titled, class_names, "Class", "Class", "mean cosine")


def classes_sentence(name: str, means: np.ndarray, class_names: Sequence[str]) -> str:
    """Sums up the (classes, classes) mean cosines of the embedding called `name`."""
    within = np.diag(means)
    between = np.where(np.tri(len(means), dtype=bool), np.nan, means)
    if np.isnan(between).all() or np.isnan(within).all():
        return "It takes two classes, and two members in one of them, to compare classes."
    sentence = (
        f"Under {in_sentence(name)}, the mean cosine is on average {np.nanmean(within):z.2f} within a class and "
        f"{np.nanmean(between):z.2f} between two classes."
    )
    closest = np.argwhere(between.round(2) == np.nanmax(between).round(2))  # as the matrix prints them
    if len(closest) > 1 or np.isfinite(between).sum() == 1:  # a tie, or the only pair
        return sentence
    return f"{sentence} The most alike are {listed([class_names[label] for label in closest[0]])}."
