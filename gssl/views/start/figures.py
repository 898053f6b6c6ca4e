"""The Start page's figure and sentence are made from its shipped results."""

import numpy as np
import plotly.graph_objects as go

from gssl.data.catalogue import recipe
from gssl.figures.comparisons import standing
from gssl.figures.marks import Colouring
from gssl.figures.projection import ScatterPlot, scatter_plots
from gssl.views.start.example import HETEROPHILIC, HOMOPHILIC, METHODS, StartExample

_ROWS = {HOMOPHILIC: "Homophilic", HETEROPHILIC: "Heterophilic"}
_AGAINST_RAW = ("improves on the raw features", "preserves the classes", "blurs the classes")  # above, level, below


def example_figure(example: StartExample) -> go.Figure:
    """Draws each method's projection, with a row for each graph."""
    colouring = Colouring.by_class(np.array(example.labels), example.class_names)
    ids = [str(node) for node in range(len(example.labels))]
    results = [example.results[graph][method] for graph in _ROWS for method in METHODS]
    plots = [
        ScatterPlot(f"<b>{result.title}</b> · accuracy {result.accuracy}%", np.array(result.points), colouring, ids)
        for result in results
    ]
    headings = [
        f"<b>{kind}</b><br>{recipe(graph).options['homophily']:.0%} of links<br>stay within<br>a class"
        for graph, kind in _ROWS.items()
    ]
    return scatter_plots(plots, len(METHODS), headings=headings, upright=True)


def example_sentence(example: StartExample) -> str:
    """Compares GraphMAE and DGMAE with the raw features on the heterophilic graph."""
    accuracy = {method: result.accuracy.mean for method, result in example.results[HETEROPHILIC].items()}

    def effect(method: str) -> str:
        return f"{_AGAINST_RAW[standing(accuracy[method], accuracy['raw'])]} ({accuracy[method]:.1%})"

    return (
        f"Where neighbours belong to other classes, the raw features give an accuracy of {accuracy['raw']:.1%}. "
        f"GraphMAE, which reconstructs each node from its neighbours, {effect('graphmae')}. "
        f"DGMAE, which keeps the node itself and how it differs from them, {effect('dgmae')}."
    )
