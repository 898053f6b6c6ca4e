"""How the Embeddings page projects and colours its points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import streamlit as st

from gssl.data.stored import GraphRef
from gssl.figures.marks import Colouring
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.node_table import NodeTable
from gssl.settings import describe
from gssl.ui.options import linked, linked_setting, option, pick, switch
from gssl.ui.representations import Representation
from gssl.ui.text import escape
from gssl.ui.waiting import fetch
from gssl.views.embeddings import colourings
from gssl.views.embeddings.errors_page import prediction_jobs, unrecorded
from gssl.views.embeddings.jobs import PROJECTIONS, Clusters, Predict, Projection
from gssl.views.embeddings.predictions import Predicted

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

    def colouring(self, name: str, every: dict[str, Representation], backdrop: Backdrop, table: NodeTable) -> Colouring:
        """Points are grey while their colours are not known, so that none are taken for others."""
        shown, nodes = every[name], backdrop.sample.nodes[backdrop.sample.shown]
        if self.colour == "class":
            novel = shown.moment.run.novel_classes() if shown.moment else ()
            return Colouring.by_class(backdrop.labels, backdrop.class_names, novel)
        if self.colour.startswith(ATTRIBUTE):
            attribute = self.colour.removeprefix(ATTRIBUTE)
            return colourings.by_attribute(shown.graph.attribute(attribute)[nodes], attribute)
        if self.colour == "degree":
            return Colouring(table.degrees[nodes].astype(float), title="degree")
        if self.colour == "homophily":
            return Colouring(table.homophily[nodes], title="local homophily")
        if shown.live:
            st.caption(escape(f"{name} gets these colours once it has finished."))
            return colourings.unknown(len(nodes))
        if self.colour == "cluster":
            clusters = fetch(Clusters(**shown.request))
            return colourings.unknown(len(nodes)) if clusters is None else colourings.by_cluster(clusters)
        if (predicted := self._predicted(name, prediction_jobs(every)[name])) is None:
            return colourings.unknown(len(nodes))
        if self.colour == "split":
            return colourings.by_split(predicted, nodes)
        if self.colour == "error":
            return colourings.by_error(predicted, nodes, backdrop.labels)
        return colourings.by_prediction(predicted, nodes, backdrop.class_names)

    def _predicted(self, name: str, job: Predict) -> Predicted | None:
        if self.colour == "split":  # the same at every epoch
            job = job.model_copy(update={"epoch": 0})
        if not job.possible:
            st.caption(escape(unrecorded(name)))
            return None
        predicted = fetch(job)
        if predicted and not predicted.tests.size:
            st.caption("There are too few labels to train a classifier and test it.")
            return None
        return predicted

    def lit(self, labels: np.ndarray) -> np.ndarray:
        return (labels == self.highlighted) | (self.highlighted < 0)


def looks_controls(graph: GraphRef, class_names: Sequence[str]) -> Looks:
    titles = {"class": "Class"} | (_BY_PROBE if graph.classes > 1 else {}) | {"cluster": "Cluster"}
    if not graph.graphs:
        titles |= {"degree": "Degree"} | ({"homophily": "Local homophily"} if graph.classes > 1 else {})
        titles |= {ATTRIBUTE + name: name for name in graph.attribute_names()}
    colour = pick("Colour", "colour", titles, width=150)
    with st.popover("Overlay", icon=":material/layers:", key="overlay"), st.container(width=260):
        edges = switch("Show edges", "edges", disabled=bool(graph.graphs))
        highlighted = pick("Highlight a class", "highlight", {-1: "None"} | dict(enumerate(class_names)))
    return Looks(colour, edges, highlighted)
