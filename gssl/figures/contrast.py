"""The Start page's figure and sentence."""

import numpy as np
import plotly.graph_objects as go

from gssl.data.catalogue import recipe
from gssl.figures.marks import Colouring
from gssl.figures.projection import Cloud, projections
from gssl.runs.contrast import HETEROPHILIC, HOMOPHILIC, METHODS, Contrast

_ROWS = {HOMOPHILIC: ("Homophilic", 0.775), HETEROPHILIC: ("Heterophilic", 0.225)}  # with their heights


def contrast_figure(contrast: Contrast) -> go.Figure:
    colouring = Colouring.by_class(np.array(contrast.labels), contrast.class_names)
    ids = [str(node) for node in range(len(contrast.labels))]
    corners = [contrast.corners[graph][method] for graph in _ROWS for method in METHODS]
    clouds = [Cloud(f"<b>{c.title}</b> · accuracy {c.accuracy}%", np.array(c.points), colouring, ids) for c in corners]
    headings = [
        {
            "text": f"<b>{kind}</b><br>{recipe(graph).options['homophily']:.0%} of links<br>stay within<br>a class",
            **{
                "x": 0,
                "xref": "paper",
                "xanchor": "right",
                "xshift": -12,
                "y": height,
                "yref": "paper",
                "yanchor": "middle",
            },
            **{"align": "right", "showarrow": False, "font": {"size": 16}},
        }
        for graph, (kind, height) in _ROWS.items()
    ]
    figure = projections(clouds, len(METHODS), axis=None, notes=headings, left_margin=112)
    figure.layout["meta"] = {"narrowest": 920}
    return figure


def contrast_sentence(contrast: Contrast) -> str:
    corners = contrast.corners[HETEROPHILIC]
    return (
        "GraphMAE rebuilds each node from its neighbours, so when they belong to other classes it blurs the "
        f"classes away (accuracy {corners['graphmae'].accuracy.mean:.1%}); "
        "DGMAE keeps a node itself and how it differs "
        f"from its neighbours ({corners['dgmae'].accuracy.mean:.1%}), and so preserves what the raw features "
        f"knew ({corners['raw'].accuracy.mean:.1%})."
    )
