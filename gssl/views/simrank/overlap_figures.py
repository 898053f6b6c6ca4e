"""The figures and the sentence of the view that compares a run's embedding with SimRank over training."""

import numpy as np
import plotly.graph_objects as go

from gssl.figures.curves import DASHED, epoch_axis, epoch_line, epoch_marker
from gssl.figures.theme import ACCENT, NEUTRAL, class_marker, titled, translucent
from gssl.figures.words import counted
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.node_table import NodeTable
from gssl.runs.tracking import Trajectory


def rank_curves(node: Trajectory, embedding: EmbeddingRef, table: NodeTable, top: int, candidates: int) -> go.Figure:
    """Draws where the embedding ranks each of the node's top SimRank nodes, among `candidates`, by epoch."""
    lines = []
    for rank, other in enumerate(node.values["simrank"][0, :top].tolist()):
        if other >= 0:
            colour = translucent(class_marker(table.labels[other])["color"], 0.75)
            line = epoch_line(f"node {table.ids[other]}", node.curve("ranks", rank), colour, "d")
            lines.append(line | {"showlegend": False})
    band = {"type": "rect", "xref": "x domain", "x0": 0, "x1": 1, "y0": 0.8, "y1": top + 0.5, "layer": "below"}
    band |= {"fillcolor": translucent(ACCENT, 0.13), "line": {"width": 0}}
    y = {
        "type": "log",
        "range": np.log10([max(candidates, top + 1), 0.8]).tolist(),
        "tickvals": [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000],
        "title": {"text": "Rank by cosine"},
    }
    title = f"<b>Its SimRank nodes in the embedding</b> · shaded: top {top}"
    return titled(title, lines, epoch_axis(embedding.epochs), y, shapes=[band, epoch_marker(embedding.weights_epoch)])


def overlap_curves(
    node_id: str, node: Trajectory | None, mean: Trajectory | None, embedding: EmbeddingRef, top: int
) -> go.Figure:
    """Draws the overlap of the two top lists by epoch, for the node and on average."""
    lines = []
    if node:
        lines.append(epoch_line(f"node {node_id}", node.curve("overlap", top - 1), ACCENT, ".0%"))
    if mean:
        name = f"mean of {counted(mean.values['sources'][0], 'node')}"
        lines.append(epoch_line(name, mean.curve("overlap", top - 1), NEUTRAL, ".1%", DASHED))
    y = {"range": [-0.02, 1.02], "tickformat": ".0%", "title": {"text": "Share of the top k"}}
    marker = epoch_marker(embedding.weights_epoch)
    return titled(f"<b>Overlap of the top {top}</b>", lines, epoch_axis(embedding.epochs), y, shapes=[marker])


def overlap_sentence(
    node_id: str, node: Trajectory | None, mean: Trajectory | None, embedding: EmbeddingRef, top: int
) -> str:
    """Says how many of the top SimRank nodes are nearest neighbours in the embedding, and how many were at first."""
    sentences = []
    if node:
        epoch, measurement = node.at(embedding)
        listed = int((measurement["simrank"][:top] >= 0).sum())
        if listed:
            before, shared = (
                round(share[top - 1] * listed) for share in (node.values["overlap"][0], measurement["overlap"])
            )
            earlier = f" ({before} before training)" if epoch else ""
            sentences.append(
                f"{_when(epoch, embedding)}node {node_id}'s top {top} in the embedding holds {shared} of its "
                f"{counted(listed, 'top SimRank node')}, ties included{earlier}."
            )
        else:
            sentences.append(f"Node {node_id} has a SimRank of 0 with every other node.")
    if mean:
        epoch, measurement = mean.at(embedding)
        before, share = mean.values["overlap"][0, top - 1], measurement["overlap"][top - 1]
        if np.isnan(share):
            sentences.append("No sampled node has a SimRank above 0 with another.")
        elif epoch:
            sentences.append(f"The mean overlap went from {before:.0%} to {share:.0%} by epoch {epoch}.")
        else:
            sentences.append(f"The mean overlap is {share:.0%}.")
    return " ".join(sentences)


def _when(epoch: int, embedding: EmbeddingRef) -> str:
    if not embedding.epochs:
        return "Here, "
    return f"At epoch {epoch}, " if epoch else "Before training, "
