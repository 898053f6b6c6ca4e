"""A click on a point of the Side by side view selects its node, together with its graph and its run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gssl.data.stored import GraphRef
from gssl.figures.projection import ScatterPlot, SelectedNode
from gssl.ui.chart import Handler
from gssl.ui.graph_picker import graph_if_loaded
from gssl.ui.nodes import choose_node
from gssl.ui.selection import find_run, selection
from gssl.views.inspector.panel import inspector


def inspect_selected() -> None:
    """Shows the inspector for the selected graph, which need not be on this page."""
    if graph := graph_if_loaded(selection().graph):
        inspector(graph)


def selectable(
    plots: Sequence[ScatterPlot], graphs: Sequence[GraphRef], run_ids: Sequence[str]
) -> tuple[list[ScatterPlot], Handler]:
    """Returns the plots with the selected node ringed, and the handler of their clicks.

    `plots` and `run_ids` go row by row, and each row is of one of the `graphs`.
    """
    chosen, current = selection(), graph_if_loaded(selection().graph)
    graph_of = [graph for graph in graphs for _ in range(len(plots) // len(graphs))]

    def choose(value: int) -> None:
        point, panel = divmod(value, len(plots))
        chosen.graph, chosen.run = graph_of[panel].name, run_ids[panel] if find_run(run_ids[panel]) else ""
        choose_node(str(plots[panel].node_ids[point]))

    marked = []
    for panel, (plot, graph) in enumerate(zip(plots, graph_of, strict=True)):
        if not graph.graphs:  # whose points are whole graphs
            plot = replace(plot, click_values=np.arange(len(plot.points)) * len(plots) + panel)
            matches = np.flatnonzero(np.asarray(plot.node_ids) == chosen.node)
            if current and current.digest == graph.digest and len(matches):
                plot = replace(plot, selected=SelectedNode(chosen.node, int(matches[0])))
        marked.append(plot)
    return marked, choose
