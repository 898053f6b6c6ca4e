"""These controls choose how the Embeddings page projects, colours and classifies its points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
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
from gssl.views.embeddings import colours, figures
from gssl.views.embeddings.jobs import PROJECTIONS, Predict, Projection

ProjectionJob = Callable[[EmbeddingRef], Projection]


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
    colour_by = pick("Colour", "colour", colours.colour_titles(graph), width=150)
    with st.popover("Overlay", icon=":material/layers:", key="overlay"), st.container(width=260):
        show_edges = switch("Show edges", "edges", disabled=bool(graph.graphs))
        highlighted_class = pick("Highlight a class", "highlight", {-1: "None"} | dict(enumerate(class_names)))
    return PointStyle(colour_by, show_edges, highlighted_class)


def prediction_jobs(embeddings: Embeddings) -> dict[str, Predict]:
    """Returns each embedding's job on the chosen split. The raw features take the split of the run beside them."""
    split_names = {name: chosen_split(embedding.run.spec) for name, embedding in embeddings.items() if embedding.run}
    beside = next(iter(split_names.values()), None)
    return {name: Predict.of(embedding, split=split_names.get(name, beside)) for name, embedding in embeddings.items()}


def colouring(colour_by: str, name: str, embeddings: Embeddings, sample: GraphSample, table: NodeTable) -> Colouring:
    """Colours the shown nodes of the embedding called `name`. While that is not possible, it shows why not."""
    try:
        predict = prediction_jobs(embeddings)[name]
        return colours.colouring(colour_by, name, embeddings[name], predict, sample, table, fetch)
    except GsslError as reason:
        st.caption(escape(str(reason)))
        return figures.colour_unknown(len(sample.shown_nodes))
