"""Gives Python the Graph page's charts. A `node` is marked in them."""

import plotly.graph_objects as go

from gssl.analysis.homophily import Statistics
from gssl.errors import GsslError
from gssl.figures.matrix import class_matrices
from gssl.runs.node_table import ListNodes, NodeTable
from gssl.views.graph import figures, map_figure
from gssl.views.graph.dataset_map import Place, shipped_places
from gssl.views.graph.homophily_figures import measures_against_chance
from gssl.views.graph.jobs import DrawGraph, ShownStatistics, Strengths, TwoHopHomophily
from gssl.views.plots import Plot, Source


def drawing(source: Source, *, node: object = None) -> go.Figure:
    """Draws a small graph whole, or the surroundings of one node of a large one."""
    graph, position = source.graph, source.position(node)
    job = DrawGraph.around(graph, _nodes(source).typical if position is None else position)
    return figures.graph_drawing(source.get(job), graph.class_names(), graph.nodes, position)


def homophily(source: Source, *, weighted: bool = False) -> go.Figure:
    """Draws each homophily measure beside its chance value. If `weighted`, edges count by their weights."""
    found = _statistics(source)
    if weighted and not found.weighted:
        raise GsslError(f"{source.graph.name} has no edge weights.")
    return measures_against_chance(found.weighted if weighted and found.weighted else found)


def local_homophily(source: Source, *, node: object = None) -> go.Figure:
    """Draws the histograms of local homophily at one hop and at two."""
    table, two_hops = _nodes(source), source.get(TwoHopHomophily(graph=source.graph))
    return figures.homophily_by_node(table.homophily, two_hops, source.position(node), table)


def degrees(source: Source, *, node: object = None) -> go.Figure:
    """Draws the degree distribution."""
    return figures.degree_distribution(_nodes(source), source.position(node))


def strengths(source: Source, *, node: object = None) -> go.Figure:
    """Draws the distribution of the nodes' sums of edge weights."""
    return figures.strength_distribution(
        source.get(Strengths(graph=source.graph)), source.position(node), _nodes(source)
    )


def compatibility(source: Source) -> go.Figure:
    """Draws the class compatibility matrix and, for a weighted graph, the one by weight beside it."""
    return figures.compatibility_matrices(_statistics(source))


def neighbourhoods(source: Source) -> go.Figure:
    """Draws the mean cosine between the neighbours' classes of every two classes."""
    found = _statistics(source)
    titled = {"<b>Cross-class neighbourhood similarity</b>": found.neighbourhood_similarity}
    return class_matrices(titled, found.class_names, "Class", "Class", "mean cosine")


def dataset_map(source: Source) -> go.Figure:
    """Draws the graph among the catalogue's, by adjusted homophily and label informativeness."""
    measures = _statistics(source).measures
    adjusted, informative = measures["adjusted"], measures["label_informativeness"]
    if adjusted.value is None or informative.value is None:
        raise GsslError(f"{source.graph.name} has no place on the map: {adjusted.note}.")
    own = Place(adjusted=adjusted.value, informativeness=informative.value)
    return map_figure.graph_map(shipped_places(), {source.graph.name: own})


def _nodes(source: Source) -> NodeTable:
    return source.get(ListNodes(graph=source.graph))


def _statistics(source: Source) -> Statistics:
    return source.get(ShownStatistics(graph=source.graph))


PLOTS = {
    "graph": Plot(drawing, 520),
    "homophily": Plot(homophily, 460),
    "local-homophily": Plot(local_homophily, needs_classes=True, needs_edges=True),
    "degrees": Plot(degrees, needs_edges=True),
    "strengths": Plot(strengths, needs_edges=True),
    "compatibility": Plot(compatibility, 460, needs_classes=True, needs_edges=True),
    "neighbourhoods": Plot(neighbourhoods, 460, needs_classes=True, needs_edges=True),
    "map": Plot(dataset_map, 480),
}
