"""These controls choose how the Embeddings page projects, colours and classifies its points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.figures.marks import Colouring
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.node_table import NodeTable
from gssl.settings import describe
from gssl.training.snapshot import GraphSample
from gssl.ui.embeddings import Embeddings
from gssl.ui.options import linked, linked_setting, option, pick, switch
from gssl.ui.run_picker import chosen_split
from gssl.ui.text import escape
from gssl.ui.waiting import fetch
from gssl.views.embeddings import figures
from gssl.views.embeddings.jobs import PROJECTIONS, Clusters, Predict, Projection

ProjectionJob = Callable[[EmbeddingRef], Projection]
ATTRIBUTE = "attribute:"  # before an attribute's name, in the URL


@dataclass(frozen=True)
class PointStyle:
    colour_by: str
    show_edges: bool
    highlighted_class: int  # or -1


def projection_controls() -> ProjectionJob:
    """Shows the choice of projection, and returns a function that makes its job for an embedding."""
    projection = PROJECTIONS[option("projection", PROJECTIONS)]
    dimensions = option("dimensions", (2, 3))
    label = f"{projection.title} {dimensions}D"
    with st.popover(label, icon=":material/scatter_plot:", key="projection"), st.container(width=300):
        st.segmented_control(
            "Projection",
            list(PROJECTIONS),
            format_func=lambda key: PROJECTIONS[key].title,
            required=True,
            help="PCA keeps the directions of greatest variance. "
            "UMAP and t-SNE keep nearest neighbours, but not distances.",
            **linked("projection", PROJECTIONS),
        )
        st.segmented_control(
            "Dimensions", (2, 3), format_func="{}D".format, required=True, **linked("dimensions", (2, 3))
        )
        settings = {setting.name: linked_setting(setting) for setting in describe(projection.Settings)}
    return partial(projection.of, dimensions=dimensions, settings=settings)


def style_controls(graph: GraphRef, class_names: Sequence[str]) -> PointStyle:
    """Shows the colours and overlays that this graph allows, and returns the choice."""
    titles = {"class": "Class"}
    if graph.classes > 1:
        titles |= {"prediction": "Prediction", "error": "Error", "split": "Split"}
    titles["cluster"] = "Cluster"
    if not graph.graphs:
        titles["degree"] = "Degree"
        if graph.classes > 1:
            titles["homophily"] = "Local homophily"
        titles |= {ATTRIBUTE + name: name for name in graph.attribute_names()}
    colour_by = pick("Colour", "colour", titles, width=150)
    with st.popover("Overlay", icon=":material/layers:", key="overlay"), st.container(width=260):
        show_edges = switch("Show edges", "edges", disabled=bool(graph.graphs))
        highlighted_class = pick("Highlight a class", "highlight", {-1: "None"} | dict(enumerate(class_names)))
    return PointStyle(colour_by, show_edges, highlighted_class)


def prediction_jobs(embeddings: Embeddings) -> dict[str, Predict]:
    """Returns each embedding's job on the chosen split. The raw features take the split of the run beside them."""
    split_names = {name: chosen_split(embedding.run.spec) for name, embedding in embeddings.items() if embedding.run}
    beside = next(iter(split_names.values()), None)
    return {name: Predict.of(embedding, split=split_names.get(name, beside)) for name, embedding in embeddings.items()}


def no_predictions_note(name: str) -> str:
    return f"{name} has predictions only for its first and last epoch."


def colouring(colour_by: str, name: str, embeddings: Embeddings, sample: GraphSample, table: NodeTable) -> Colouring:
    """Colours the shown nodes of the embedding called `name`. They are grey while their colours are not known."""
    embedding = embeddings[name]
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
    return _colouring_from_job(colour_by, name, embeddings, sample) or figures.colour_unknown(len(nodes))


def _colouring_from_job(colour_by: str, name: str, embeddings: Embeddings, sample: GraphSample) -> Colouring | None:
    """Colours by cluster, prediction, error or split. Until that is possible, it shows why not and returns None."""
    if embeddings[name].live:
        st.caption(escape(f"{name} gets these colours once it has finished."))
        return None
    if colour_by == "cluster":
        clusters = fetch(Clusters.of(embeddings[name]))
        return None if clusters is None else figures.colour_by_cluster(clusters)

    job = prediction_jobs(embeddings)[name]
    if colour_by == "split":  # which is the same at every epoch
        job = job.model_copy(update={"epoch": 0})
    if not job.possible:
        st.caption(escape(no_predictions_note(name)))
        return None
    predictions = fetch(job)
    if predictions is None:
        return None
    if not predictions.tests.size:
        st.caption("There are too few labels to train a classifier and test it.")
        return None
    if colour_by == "split":
        return figures.colour_by_split(predictions, sample.shown_nodes)
    if colour_by == "error":
        return figures.colour_by_error(predictions, sample.shown_nodes, sample.labels)
    return Colouring.by_class(predictions.classes[sample.shown_nodes], sample.class_names)
