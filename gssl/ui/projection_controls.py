"""How the Embeddings page projects and colours its points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import streamlit as st

from gssl.data.stored import GraphRef
from gssl.figures import colourings
from gssl.figures.marks import Colouring
from gssl.runs.embedding_jobs import PROJECTIONS, Clusters, Projection
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.portrait_jobs import NodeTable
from gssl.settings import describe
from gssl.ui.mistake_views import prediction_job
from gssl.ui.options import linked, linked_setting, option, pick, switch
from gssl.ui.representations import Representation
from gssl.ui.waiting import fetch

Project = Callable[[Representation], Projection]
ATTRIBUTE = "attribute:"
_BY_PROBE = {"prediction": "Prediction", "error": "Error", "split": "Split"}


def projection_controls() -> Project:
    kind, dimensions = PROJECTIONS[option("projection", PROJECTIONS)], option("dimensions", (2, 3))
    with (
        st.popover(f"{kind.title} {dimensions}D", icon=":material/scatter_plot:", key="projection"),
        st.container(width=300),
    ):
        explanation = (
            "PCA keeps the directions of greatest spread. UMAP and t-SNE keep nearest neighbours, but not distances."
        )
        titles = {key: other.title for key, other in PROJECTIONS.items()}
        st.segmented_control(
            "Projection",
            list(titles),
            format_func=titles.__getitem__,
            required=True,
            help=explanation,
            **linked("projection", titles),
        )
        st.segmented_control(
            "Dimensions", (2, 3), format_func="{}D".format, required=True, **linked("dimensions", (2, 3))
        )
        values = {setting.name: linked_setting(setting) for setting in describe(kind.Settings)}
    return lambda shown: kind(**shown.request, dimensions=dimensions, settings=values)


@dataclass(frozen=True)
class Looks:
    colour: str
    edges: bool
    highlighted: int  # a class, or -1

    def colouring(self, shown: Representation, backdrop: Backdrop, table: NodeTable) -> Colouring | None:
        """None while it is being computed, or if it needs the run to finish."""
        nodes, names = backdrop.sample.nodes[backdrop.sample.shown], backdrop.class_names
        if self.colour.startswith(ATTRIBUTE):
            name = self.colour.removeprefix(ATTRIBUTE)
            return colourings.by_attribute(shown.graph.attribute(name)[nodes], name)
        if self.colour == "degree":
            return Colouring(table.degrees[nodes].astype(float), title="degree")
        if self.colour == "homophily":
            return Colouring(table.homophily[nodes], title="local homophily")
        if self.colour == "class" or shown.live:
            return None
        if self.colour == "cluster":
            clusters = fetch(Clusters(**shown.request))
            return None if clusters is None else colourings.by_cluster(clusters)
        if (predicted := fetch(prediction_job(shown))) is None:
            return None
        if self.colour == "split":
            return colourings.by_split(predicted, nodes)
        if self.colour == "error":
            return colourings.by_error(predicted, nodes, backdrop.labels)
        return colourings.by_prediction(predicted, nodes, names)

    def lit(self, labels: np.ndarray) -> np.ndarray:
        return (labels == self.highlighted) | (self.highlighted < 0)


def looks_controls(graph: GraphRef) -> Looks:
    titles = {"class": "Class"} | (_BY_PROBE if graph.classes > 1 else {}) | {"cluster": "Cluster"}
    if not graph.graphs:
        titles |= {"degree": "Degree"} | ({"homophily": "Local homophily"} if graph.classes > 1 else {})
        titles |= {ATTRIBUTE + name: name for name in graph.attribute_names()}
    colour = pick("Colour", "colour", titles, width=150)
    with st.popover("Overlay", icon=":material/layers:", key="overlay"), st.container(width=260):
        edges = switch("Show edges", "edges", disabled=bool(graph.graphs))
        highlighted = pick("Highlight a class", "highlight", {-1: "None"} | dict(enumerate(graph.class_names())))
    return Looks(colour, edges, highlighted)
