"""Colours a projection's points by class, prediction, cluster or any other property of the nodes."""

from collections.abc import Callable
from typing import Any

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.figures.marks import Colouring
from gssl.jobs.job import Job
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.node_table import NodeTable
from gssl.training.snapshot import GraphSample
from gssl.views.embeddings import figures
from gssl.views.embeddings.jobs import Clusters, Predict

ATTRIBUTE = "attribute:"  # before an attribute's name
TOO_FEW_LABELS = "There are too few labels to train a classifier and test it."


def colour_titles(graph: GraphRef) -> dict[str, str]:
    """Returns the title of each colouring that this graph allows."""
    titles = {"class": "Class"}
    if graph.classes > 1:
        titles |= {"prediction": "Prediction", "error": "Error", "split": "Split"}
    titles["cluster"] = "Cluster"
    if not graph.graphs:
        titles["degree"] = "Degree"
        if graph.classes > 1:
            titles["homophily"] = "Local homophily"
        titles |= {ATTRIBUTE + name: name for name in graph.attribute_names()}
    return titles


def no_predictions_note(name: str) -> str:
    return f"{name} has predictions only for its first and last epoch."


def colouring(
    colour_by: str,
    name: str,
    embedding: EmbeddingRef,
    predict: Predict,
    sample: GraphSample,
    table: NodeTable,
    fetch: Callable[[Job[Any]], Any],
) -> Colouring:
    """Colours the shown nodes of the embedding called `name`. They are grey while `fetch` gives None."""
    nodes = sample.shown_nodes
    if colour_by == "class":
        novel_classes = embedding.run.novel_classes() if embedding.run else ()
        return Colouring.by_class(sample.labels, sample.class_names, novel_classes)
    if colour_by.startswith(ATTRIBUTE):
        attribute = colour_by.removeprefix(ATTRIBUTE)
        return figures.colour_by_attribute(embedding.graph.attribute(attribute)[nodes], attribute)
    if colour_by == "degree":
        return Colouring(table.degrees[nodes].astype(float), title="degree")
    if colour_by == "homophily":
        return Colouring(table.homophily[nodes], title="local homophily")
    if embedding.live:
        raise GsslError(f"{name} gets these colours once it has finished.")
    if colour_by == "cluster":
        clusters = fetch(Clusters.of(embedding))
        return figures.colour_unknown(len(nodes)) if clusters is None else figures.colour_by_cluster(clusters)

    if colour_by == "split":  # which is the same at every epoch
        predict = predict.model_copy(update={"epoch": 0})
    if not predict.possible:
        raise GsslError(no_predictions_note(name))
    predictions = fetch(predict)
    if predictions is None:
        return figures.colour_unknown(len(nodes))
    if not predictions.tests.size:
        raise GsslError(TOO_FEW_LABELS)
    if colour_by == "split":
        return figures.colour_by_split(predictions, nodes)
    if colour_by == "error":
        return figures.colour_by_error(predictions, nodes, sample.labels)
    return Colouring.by_class(predictions.classes[nodes], sample.class_names)
