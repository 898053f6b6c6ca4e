"""The Graph page's views. Each gives a sentence and its charts, which are laid out for one graph or for two."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from gssl.analysis.homophily import MEASURES, NOTATION
from gssl.data.catalogue import listings
from gssl.data.stored import GraphRef
from gssl.figures import atlas, portrait
from gssl.figures.homophily import measures_against_chance, verdict
from gssl.figures.matrix import class_matrices
from gssl.runs.atlas import Place, shipped_atlas
from gssl.runs.graph_jobs import GraphStatistics
from gssl.runs.portrait_jobs import CheckHealth, DrawGraph, ListNodes, NodeTable, ObserveSignals, TwoHopHomophily
from gssl.ui.chart import Handler, chart
from gssl.ui.nodes import choose_position, selected_node
from gssl.ui.text import escape, say
from gssl.ui.waiting import fetch, need

HEIGHT = 420


@dataclass(frozen=True)
class Chart:
    figure: go.Figure
    key: str
    alt: str
    on_click: Handler = None
    note: str = ""


# From a graph, its nodes and the selected one, to a sentence and charts.
View = Callable[[GraphRef, NodeTable, int | None], tuple[str, list[Chart]]]


def side_by_side(graphs: list[GraphRef], view: View) -> None:
    """One graph's charts stand in two columns; two graphs get a column each. The selected node is the first graph's."""
    tables = [need(ListNodes(graph=graph)) for graph in graphs]
    shown = [
        view(graph, table, None if index else selected_node(table))
        for index, (graph, table) in enumerate(zip(graphs, tables, strict=True))
    ]
    for graph, (sentence, _), column in zip(graphs, shown, st.columns(len(graphs), gap="large"), strict=True):
        column.markdown(f"**{escape(graph.name)}** · " * (len(graphs) > 1) + escape(sentence))
    columns = st.columns(2, gap="large")
    for index, (graph, (_, charts)) in enumerate(zip(graphs, shown, strict=True)):
        for place, item in enumerate(charts):
            with columns[index if len(graphs) > 1 else place % 2]:
                on_click = None if index else item.on_click
                chart(item.figure, item.key + "-beside" * index, item.alt, HEIGHT, graph.digest + item.alt, on_click)
                if item.note:
                    st.caption(escape(item.note))


def overview(graph: GraphRef, table: NodeTable, node: int | None) -> tuple[str, list[Chart]]:
    statistics, job = (
        need(GraphStatistics(graph=graph)),
        DrawGraph.around(graph, table.typical if node is None else node),
    )
    drawing = portrait.graph_drawing(need(job), statistics.class_names, graph.nodes, node)
    alt = "The graph" if job.centre is None else f"The graph around node {table.ids[job.centre]}"
    return verdict(statistics), [
        Chart(drawing, "drawing", alt, partial(choose_position, table)),
        Chart(measures_against_chance(statistics), "measures", "Each homophily measure beside its chance value"),
    ]


def neighbours(graph: GraphRef, table: NodeTable, node: int | None) -> tuple[str, list[Chart]]:
    statistics, two_hops = need(GraphStatistics(graph=graph)), need(TwoHopHomophily(graph=graph))
    charts = [Chart(portrait.degree_distribution(table, node), "degrees", "The degree distribution")] * bool(
        graph.edges
    )
    if not np.isnan(table.homophily).all():
        names = statistics.class_names
        links = class_matrices(
            {"<b>Who links to whom</b> · rows sum to 1": statistics.compatibility},
            names,
            "Node's class",
            "Neighbour's class",
            "share",
        )
        alike = class_matrices(
            {"<b>Whose neighbourhoods look alike</b>": statistics.neighbourhood_similarity},
            names,
            "Class",
            "Class",
            "mean cosine",
        )
        charts = [
            Chart(
                portrait.homophily_by_node(table.homophily, two_hops, node, table), "by-node", "Homophily node by node"
            ),
            Chart(links, "compatibility", "The compatibility matrix"),
            *charts,
            Chart(alike, "neighbourhoods", "Mean cosine between the neighbour mixes of two classes"),
        ]
    return portrait.hops_sentence(table.homophily, two_hops) if graph.edges else "This graph has no edges.", charts


def signals(graph: GraphRef, table: NodeTable, node: int | None) -> tuple[str, list[Chart]]:
    if graph.classes < 2 or graph.graphs:
        return "Signals are judged by how well they tell node classes apart, which takes at least two classes.", []
    found, names = need(ObserveSignals(graph=graph)), graph.class_names()
    measured = (
        f"Each of {found.nodes:,} of {found.labelled:,} labelled nodes is given the class with the nearest mean, "
        "itself left out. "
        "Excess is distance between classes over distance within them, less that of shuffled labels; "
        "it does not compare across signals."
    )
    known = ", ".join(names[label] for label in found.known[:6]) + ", …" * (len(found.known) > 6)
    noise = (
        f"As in HeteGCD: training nodes of the known classes ({known}) keep their labels. Under bias, "
        "novel nodes are mistaken only for known classes."
    )
    return portrait.signals_sentence(found, graph.classes), [
        Chart(
            portrait.signal_bars(found.table, graph.classes),
            "signals",
            "How well each signal tells the classes apart",
            note=measured,
        ),
        Chart(
            portrait.noise_lines(found.noise, graph.classes), "noise", "The fused signal under label noise", note=noise
        ),
    ]


def on_the_map(graphs: list[GraphRef], choose: Callable[[str], None]) -> None:
    own, known = {}, shipped_atlas()
    for graph in graphs:
        adjusted, informative = (
            need(GraphStatistics(graph=graph)).measures[name].value for name in ("adjusted", "label_informativeness")
        )
        if adjusted is not None and informative is not None:
            own[graph.name] = Place(adjusted=adjusted, informativeness=informative)
    name = graphs[0].name
    say(
        atlas.map_sentence(known, name, own[name])
        if name in own
        else "This graph has no place on the map: that takes edges between labelled nodes of two classes."
    )
    chart(
        atlas.graph_map(known, own),
        "map",
        "Graphs by adjusted homophily and label informativeness",
        HEIGHT,
        on_click=choose,
    )


def notes(graph: GraphRef) -> None:
    """Where it comes from, and its health."""
    listing = listings().get(graph.name.partition(":")[0]) if graph.listed else None
    if listing:
        st.caption(
            escape(f"{listing.about} {listing.credit}." + " Its edges here are not the real ones." * bool(graph.origin))
        )
    if graph.altered:
        st.warning(escape(f"These files differ from the published ones: {', '.join(graph.altered)}."))
    if (findings := fetch(CheckHealth(graph=graph))) is None:
        return
    found, caveat = [finding for finding in findings if finding.count], listing.caveat if listing else ""
    summary = ", ".join(["a known fault"] * bool(caveat) + [finding.name.lower() for finding in found]) or "nothing odd"
    with st.expander(f"Health: {summary}", icon=":material/warning:" if caveat else ":material/stethoscope:"):
        if caveat:
            st.warning(escape(caveat))
        for finding in found:
            st.markdown(f"**{finding.name}: {finding.count:,}.** {finding.meaning}")
        if clean := [finding.name.lower() for finding in findings if not finding.count]:
            st.caption(f"None found: {', '.join(clean)}.")


def definitions(graph: GraphRef) -> None:
    statistics = need(GraphStatistics(graph=graph))
    expander = st.expander(
        "What the measures mean, and how edges are counted", icon=":material/function:", on_change="rerun"
    )
    if not expander.open:
        return
    with expander:
        st.markdown(NOTATION)
        for name, (measure, meaning, formula) in MEASURES.items():
            note = statistics.measures[name].note
            st.markdown(f"**{measure}.** {meaning}" + f" :orange[Here: {note}.]" * bool(note) + f"  \n${formula}$")
        st.caption(
            "Edges count as undirected, without self-loops, repeats or weights. "
            f"Averages over neighbourhoods leave out isolated nodes ({statistics.isolated_nodes:,} here). "
            f"Measures of class use labelled nodes only ({statistics.unlabelled_nodes:,} have no label), "
            f"which keeps {statistics.labelled_edge_share or 0:.0%} of the edges."
        )
