"""The Start page's figure and sentence."""

import numpy as np
import plotly.graph_objects as go

from gssl.data.catalogue import recipe
from gssl.figures.comparisons import standing
from gssl.figures.marks import Colouring
from gssl.figures.projection import ScatterPlot, scatter_plots
from gssl.views.start.example import HETEROPHILIC, HOMOPHILIC, METHODS, Contrast

_ROWS = {HOMOPHILIC: "Homophilic", HETEROPHILIC: "Heterophilic"}
_AGAINST_RAW = ("improves on the raw features", "preserves the classes", "blurs the classes")  # by standing


def contrast_figure(contrast: Contrast) -> go.Figure:
    colouring = Colouring.by_class(np.array(contrast.labels), contrast.class_names)
    ids = [str(node) for node in range(len(contrast.labels))]
    corners = [contrast.corners[graph][method] for graph in _ROWS for method in METHODS]
    clouds = [
        ScatterPlot(f"<b>{c.title}</b> · accuracy {c.accuracy}%", np.array(c.points), colouring, ids) for c in corners
    ]
    headings = [
        f"<b>{kind}</b><br>{recipe(graph).options['homophily']:.0%} of links<br>stay within<br>a class"
        for graph, kind in _ROWS.items()
    ]
    return scatter_plots(clouds, len(METHODS), headings=headings, upright=True)


def contrast_sentence(contrast: Contrast) -> str:
    scores = {method: corner.accuracy.mean for method, corner in contrast.corners[HETEROPHILIC].items()}
    graphmae, dgmae = (
        f"{_AGAINST_RAW[standing(scores[method], scores['raw'])]} ({scores[method]:.1%})"
        for method in ("graphmae", "dgmae")
    )
    return (
        f"Where neighbours belong to other classes, the raw features give an accuracy of {scores['raw']:.1%}. "
        f"GraphMAE, which rebuilds each node from its neighbours, {graphmae}. "
        f"DGMAE, which keeps the node itself and how it differs from them, {dgmae}."
    )
