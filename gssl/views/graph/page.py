"""Each view of the Graph page gives a sentence and its charts, which are laid out for one graph or for two."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from gssl.analysis.homophily import MEASURES, NOTATION
from gssl.data.catalogue import listings
from gssl.data.stored import GraphRef
from gssl.figures.comparisons import percent
from gssl.figures.matrix import class_matrices
from gssl.runs.node_table import ListNodes, NodeTable
from gssl.ui.chart import Handler, chart
from gssl.ui.nodes import choose_position, selected_node
from gssl.ui.text import escape, say
from gssl.ui.waiting import fetch, need
from gssl.views.graph import figures, map_figure
from gssl.views.graph.dataset_map import Place, shipped_places
from gssl.views.graph.health import HealthCheck
from gssl.views.graph.homophily_figures import homophily_sentence, measures_against_chance
from gssl.views.graph.jobs import CheckHealth, DrawGraph, ShownStatistics, Strengths, TwoHopHomophily

HEIGHT = 420


@dataclass(frozen=True)
class Chart:
    figure: go.Figure
    key: str
    alt: str
    on_click: Handler = None
    note: str = ""


# A view takes a graph, its nodes and the selected node's position, and returns a sentence and charts.
Content = tuple[str, list[Chart]]
View = Callable[[GraphRef, NodeTable, int | None], Content]


def show(view: View, graphs: list[GraphRef]) -> None:
    """Shows a view of one graph, or of two side by side. The selected node belongs to the first graph."""
    tables = [need(ListNodes(graph=graph)) for graph in graphs]
    first = view(graphs[0], tables[0], selected_node(tables[0]))
    if len(graphs) == 1:
        _show_one(graphs[0], first)
    else:
        _show_two(graphs, [first, view(graphs[1], tables[1], None)])


def _show_one(graph: GraphRef, content: Content) -> None:
    sentence, charts = content
    say(sentence)
    for item, column in zip(charts, cycle(st.columns(2, gap="large"))):
        with column:
            _draw(item, graph)


def _show_two(graphs: list[GraphRef], contents: list[Content]) -> None:
    """Gives each graph a column. A phone stacks the cells, so each cell repeats its graph's name."""
    longest_first = sorted((charts for _, charts in contents), key=len, reverse=True)
    keys = list(dict.fromkeys(item.key for charts in longest_first for item in charts))
    for row, key in enumerate(keys or [""]):
        columns = st.columns(2, gap="large", vertical_alignment="bottom")
        for column, graph, (sentence, charts) in zip(columns, graphs, contents, strict=True):
            item = next((item for item in charts if item.key == key), None)
            with column:
                if row == 0:
                    st.markdown(_named(graph, sentence))
                elif item:
                    st.markdown(_named(graph))
                if item:
                    _draw(item if graph is graphs[0] else replace(item, key=f"{key}-beside", on_click=None), graph)


def _named(graph: GraphRef, sentence: str = "") -> str:
    return " · ".join(filter(None, [f"**{escape(graph.name)}**", escape(sentence)]))


def _draw(item: Chart, graph: GraphRef) -> None:
    chart(item.figure, item.key, item.alt, HEIGHT, graph.digest + item.alt, item.on_click, subject=[graph.name])
    if item.note:
        st.caption(escape(item.note))


def overview(graph: GraphRef, table: NodeTable, node: int | None) -> Content:
    """Gives the drawing of the graph and its homophily measures, and for a weighted graph their weighted forms."""
    statistics = need(ShownStatistics(graph=graph))
    job = DrawGraph.around(graph, table.typical if node is None else node)
    drawing = figures.graph_drawing(need(job), graph.class_names(), graph.nodes, node)
    alt = "The graph" if job.centre is None else f"The graph around node {table.ids[job.centre]}"
    note = "A wider line is a heavier edge." if statistics.weighted else ""
    charts = [
        Chart(drawing, "drawing", alt, partial(choose_position, table), note),
        Chart(measures_against_chance(statistics), "measures", "Each homophily measure beside its chance value"),
    ]
    if statistics.weighted:
        strengths = figures.strength_distribution(need(Strengths(graph=graph)), node, table)
        charts += [
            Chart(strengths, "strengths", "The distribution of the nodes' strengths"),
            Chart(
                measures_against_chance(statistics.weighted), "weighted", "The measures with edges counted by weight"
            ),
        ]
    return homophily_sentence(statistics), charts


def neighbours(graph: GraphRef, table: NodeTable, node: int | None) -> Content:
    """Gives the degree distribution and, where there are labels, local homophily and two class matrices."""
    if not graph.edges:
        return "This graph has no edges.", []
    statistics = need(ShownStatistics(graph=graph))
    two_hops = need(TwoHopHomophily(graph=graph))
    sentence = figures.hops_sentence(table.homophily, two_hops)
    degrees = Chart(figures.degree_distribution(table, node), "degrees", "The degree distribution")
    if np.isnan(table.homophily).all():
        return sentence, [degrees]

    names = statistics.class_names
    has_all_classes = len(names) == graph.classes
    note = "" if has_all_classes else f"The {len(names)} largest of {graph.classes:,} classes."
    compatibility = figures.compatibility_matrices(statistics, " · rows sum to 1" if has_all_classes else "")
    title = "<b>Cross-class neighbourhood similarity</b>"
    similarity = class_matrices({title: statistics.neighbourhood_similarity}, names, "Class", "Class", "mean cosine")
    return sentence, [
        Chart(figures.homophily_by_node(table.homophily, two_hops, node, table), "by-node", "Local homophily"),
        Chart(compatibility, "compatibility", "The compatibility matrix", note=note),
        degrees,
        Chart(similarity, "neighbourhoods", "Mean cosine between the neighbour mixes of two classes", note=note),
    ]


def show_dataset_map(graphs: list[GraphRef], choose: Callable[[str], None]) -> None:
    """Shows the graphs on the dataset map. `choose` gets the name of a graph that is clicked."""
    catalogue = shipped_places()
    own = {}
    for graph in graphs:
        measures = need(ShownStatistics(graph=graph)).measures
        adjusted, informative = measures["adjusted"], measures["label_informativeness"]
        if adjusted.value is None or informative.value is None:
            say(f"{graph.name} has no place on the map: {adjusted.note}.")
            continue
        own[graph.name] = Place(adjusted=adjusted.value, informativeness=informative.value)
        if graph is graphs[0]:
            say(map_figure.map_sentence(catalogue, graph.name, own[graph.name]))
    chart(
        map_figure.graph_map(catalogue, own),
        "map",
        "Graphs by adjusted homophily and label informativeness",
        HEIGHT,
        on_click=choose,
        subject=list(own),
    )


def show_credit_and_health(graph: GraphRef, named: bool) -> None:
    """Shows where a graph comes from and what the health checks found, under its name if `named`."""
    if named:
        st.markdown(_named(graph))
    listing = listings().get(graph.name.partition(":")[0]) if graph.listed else None
    if listing:
        rewired = " Its edges here are not the real ones." if graph.origin else ""
        named_classes = graph.digests.intersection(listing.digests)
        source = f" Source of the class names: {listing.class_names_source}." if named_classes else ""
        st.caption(escape(f"{listing.about} {listing.credit}.{source}{rewired}"))
    if graph.altered:
        st.warning(escape(f"These files differ from the published ones: {', '.join(graph.altered)}."))
    checks = fetch(CheckHealth(graph=graph))
    if checks is not None:
        _show_health(checks, listing.caveat if listing else "")


def _show_health(checks: list[HealthCheck], caveat: str) -> None:
    found = [check for check in checks if check.count]
    oddities = [check.name.lower() for check in found]
    if caveat:
        oddities.insert(0, "a known fault")
    summary = ", ".join(oddities) or "nothing odd"
    with st.expander(f"Health: {summary}", icon=":material/warning:" if caveat else ":material/stethoscope:"):
        if caveat:
            st.warning(escape(caveat))
        for check in found:
            st.markdown(f"**{check.name}: {check.count:,}.** {check.meaning}")
        if clean := [check.name.lower() for check in checks if not check.count]:
            st.caption(f"None found: {', '.join(clean)}.")


def show_definitions(graphs: list[GraphRef]) -> None:
    """Shows each measure's meaning and formula in an expander, with any remarks on these graphs."""
    expander = st.expander(
        "What the measures mean, and how edges are counted", icon=":material/function:", on_change="rerun"
    )
    if not expander.open:
        return
    with expander:
        found = {graph.name: need(ShownStatistics(graph=graph)) for graph in graphs}
        st.markdown(NOTATION)
        for name, (measure, meaning, formula) in MEASURES.items():
            remarks = "".join(
                f" :orange[On {escape(graph)}: {note}.]"
                for graph, statistics in found.items()
                if (note := statistics.measures[name].note)
            )
            st.markdown(f"**{measure}.** {meaning}{remarks}  \n${formula}$")
        st.caption(
            "Edges count as undirected, without self-loops, repeats or weights. Averages over neighbourhoods leave out "
            "isolated nodes, and measures of class use labelled nodes only."
            + (" A weighted measure counts each edge by its weight." if any(one.weighted for one in graphs) else "")
        )
        for graph, statistics in found.items():
            share = statistics.labelled_edge_share
            kept = "" if share is None else f" Edges between labelled nodes: {percent(share)}."
            counts = f"Isolated nodes: {statistics.isolated_nodes:,}. Without a label: {statistics.unlabelled_nodes:,}."
            st.caption(f"**{escape(graph)}** · {counts}{kept}")
