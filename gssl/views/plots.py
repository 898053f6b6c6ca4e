"""Finds the charts that Python can ask for by name. Each view declares its own, as `PLOTS` in its `plots.py`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

import plotly.graph_objects as go

from gssl import views
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose
from gssl.figures.standalone import Figure, standalone
from gssl.jobs.job import Getter
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.graph_jobs import SampleGraph
from gssl.runs.node_table import ListNodes, NodeTable
from gssl.runs.run import Run
from gssl.training.snapshot import GraphSample
from gssl.ui.embeddings import Embeddings


@dataclass(frozen=True)
class Source:
    """What a chart is drawn from: finished embeddings of one graph by name, of which the first is the main one."""

    embeddings: Embeddings
    get: Getter
    split: str | None = None

    @property
    def embedding(self) -> EmbeddingRef:
        return next(iter(self.embeddings.values()))

    @property
    def graph(self) -> GraphRef:
        return self.embedding.graph

    @property
    def run(self) -> Run:
        assert self.embedding.run, "The main embedding is a run's."
        return self.embedding.run

    @property
    def sample(self) -> GraphSample:
        return self.get(SampleGraph(graph=self.graph))

    @property
    def table(self) -> NodeTable:
        """The nodes or, in a collection, the graphs."""
        return self.get(ListNodes(graph=self.graph, items=bool(self.graph.graphs)))

    def position(self, node: object) -> int | None:
        """Returns the position of the node with this id, or None for None."""
        return None if node is None else self.graph.open().position(node)


class Plot(NamedTuple):
    """A chart's function, which takes a `Source` and keyword options, and what it needs."""

    draw: Callable[..., go.Figure]
    height: int = 420  # pixels
    needs_classes: bool = False
    needs_edges: bool = False  # between the nodes of one graph
    needs_epochs: bool = False
    compares: bool = False  # whether it can show other embeddings beside the main one


def plots() -> dict[str, Plot]:
    """Returns every view's charts by name."""
    modules = (f"{views.__name__}.{view}.plots" for view in views.pages())
    return {name: plot for module in filter(find_spec, modules) for name, plot in import_module(module).PLOTS.items()}


def draw(name: str, source: Source, **options: object) -> Figure:
    """Draws the chart of this name, or says why that cannot be done."""
    known = plots()
    if name not in known:
        raise GsslError(f"Unknown plot {name!r}. Choose from: {', '.join(sorted(known))}.")
    plot, graph = known[name], source.graph
    if plot.needs_classes and graph.classes < 2:
        raise GsslError(f"The plot {name} needs two classes, and {graph.name} has {graph.classes}.")
    if plot.needs_edges and (graph.graphs or not graph.edges):
        raise GsslError(f"The plot {name} needs a single graph with edges, which {graph.name} is not.")
    if plot.needs_epochs and not source.embedding.epochs:
        raise GsslError(f"The plot {name} needs a method that trains, which {source.run.spec.title} does not.")
    if len(source.embeddings) > 1 and not plot.compares:
        raise GsslError(f"The plot {name} cannot show other runs beside this one.")
    allowed = list(inspect.signature(plot.draw).parameters)[1:]
    options = {choose(f"option of the plot {name}", option, allowed): value for option, value in options.items()}
    source.get(SampleGraph(graph=graph))  # which holds the raw features' snapshot
    return standalone(plot.draw(source, **options), plot.height)
