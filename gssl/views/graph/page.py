"""The Graph page's views. Each gives a sentence and its charts, which are laid out for one graph or for two."""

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
from gssl.views.graph.dataset_map import Place, shipped_atlas
from gssl.views.graph.homophily_figures import measures_against_chance, verdict
from gssl.views.graph.jobs import CheckHealth, DrawGraph, ObserveSignals, TwoHopHomophily
from gssl.views.graph.shown_statistics import ShownStatistics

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
    """One graph's charts stand two to a row; two graphs get a column each. The selected node is the first graph's."""
    tables = [need(ListNodes(graph=graph)) for graph in graphs]
    shown = [
        view(graph, table, None if index else selected_node(table))
        for index, (graph, table) in enumerate(zip(graphs, tables, strict=True))
    ]
    if len(graphs) == 1:
        ((sentence, charts),) = shown
        say(sentence)
        for one, column in zip(charts, cycle(st.columns(2, gap="large"))):
            with column:
                _draw(one, graphs[0])
        return
    # A phone stacks the columns, so whatever belongs to a graph shares a cell with that graph's name.
    keys = list(dict.fromkeys(item.key for _, charts in sorted(shown, key=lambda one: -len(one[1])) for item in charts))
    for row, key in enumerate(keys or [""]):
        columns = st.columns(2, gap="large", vertical_alignment="bottom")
        for index, (graph, (sentence, charts)) in enumerate(zip(graphs, shown, strict=True)):
            item = next((item for item in charts if item.key == key), None)
            with columns[index]:
                if item or not row:
                    st.markdown(_named(graph, "" if row else sentence))
                if item:
                    _draw(replace(item, key=f"{key}-beside", on_click=None) if index else item, graph)


def _named(graph: GraphRef, sentence: str = "") -> str:
    return " · ".join(filter(None, [f"**{escape(graph.name)}**", escape(sentence)]))


def _draw(item: Chart, graph: GraphRef) -> None:
    chart(item.figure, item.key, item.alt, HEIGHT, graph.digest + item.alt, item.on_click, subject=[graph.name])
    if item.note:
        st.caption(escape(item.note))


def overview(graph: GraphRef, table: NodeTable, node: int | None) -> tuple[str, list[Chart]]:
    statistics, job = (
        need(ShownStatistics(graph=graph)),
        DrawGraph.around(graph, table.typical if node is None else node),
    )
    drawing = figures.graph_drawing(need(job), graph.class_names(), graph.nodes, node)
    alt = "The graph" if job.centre is None else f"The graph around node {table.ids[job.centre]}"
    return verdict(statistics), [
        Chart(drawing, "drawing", alt, partial(choose_position, table)),
        Chart(measures_against_chance(statistics), "measures", "Each homophily measure beside its chance value"),
    ]


def neighbours(graph: GraphRef, table: NodeTable, node: int | None) -> tuple[str, list[Chart]]:
    if not graph.edges:
        return "This graph has no edges.", []
    statistics, two_hops = need(ShownStatistics(graph=graph)), need(TwoHopHomophily(graph=graph))
    charts = [Chart(figures.degree_distribution(table, node), "degrees", "The degree distribution")]
    if not np.isnan(table.homophily).all():
        names, whole = statistics.class_names, len(statistics.class_names) == graph.classes
        cut = "" if whole else f"The {len(names)} largest of {graph.classes:,} classes."
        links = class_matrices(
            {"<b>Who links to whom</b>" + (" · rows sum to 1" if whole else ""): statistics.compatibility},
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
                figures.homophily_by_node(table.homophily, two_hops, node, table), "by-node", "Homophily node by node"
            ),
            Chart(links, "compatibility", "The compatibility matrix", note=cut),
            *charts,
            Chart(alike, "neighbourhoods", "Mean cosine between the neighbour mixes of two classes", note=cut),
        ]
    return figures.hops_sentence(table.homophily, two_hops), charts


def signals(graph: GraphRef, table: NodeTable, node: int | None) -> tuple[str, list[Chart]]:
    if graph.classes < 2 or graph.graphs:
        cause = "here classes belong to whole graphs" if graph.graphs else "that takes at least two classes"
        return f"Signals are judged by how well they tell the nodes' classes apart, and {cause}.", []
    found, names = need(ObserveSignals(graph=graph)), graph.class_names()
    if found.classes < 2:
        return figures.signals_sentence(found), []
    measured = (
        f"Each of {found.nodes:,} of {found.labelled:,} labelled nodes is given the class with the nearest mean, "
        "itself left out. "
        "Excess is distance between classes over distance within them, less that of shuffled labels; "
        "it does not compare across signals."
    )
    if found.classes < graph.classes:
        measured += f" Accuracy and chance are over {found.classes} of the {graph.classes:,} classes, the largest."
    if not graph.features:
        measured += " This graph has no features, so degrees and links stand in for them."
    known = ", ".join(names[label] for label in found.known[:6]) + (", …" if len(found.known) > 6 else "")
    noise = (
        f"As in HeteGCD, only training nodes of the known classes ({known}) count as labelled. On the second line, "
        "novel nodes are mistaken only for known classes."
    )
    return figures.signals_sentence(found), [
        Chart(
            figures.signal_bars(found.table, found.classes),
            "signals",
            "How well each signal tells the classes apart",
            note=measured,
        ),
        Chart(
            figures.noise_lines(found.noise, found.classes), "noise", "The fused signal under label noise", note=noise
        ),
    ]


def on_the_map(graphs: list[GraphRef], choose: Callable[[str], None]) -> None:
    own, known = {}, shipped_atlas()
    for graph in graphs:
        measures = need(ShownStatistics(graph=graph)).measures
        adjusted, informative = measures["adjusted"], measures["label_informativeness"]
        if adjusted.value is None or informative.value is None:
            say(f"{graph.name} has no place on the map: {adjusted.note}.")
            continue
        own[graph.name] = Place(adjusted=adjusted.value, informativeness=informative.value)
        if graph is graphs[0]:
            say(map_figure.map_sentence(known, graph.name, own[graph.name]))
    chart(
        map_figure.graph_map(known, own),
        "map",
        "Graphs by adjusted homophily and label informativeness",
        HEIGHT,
        on_click=choose,
        subject=list(own),
    )


def notes(graph: GraphRef, named: bool) -> None:
    """Say where the graph comes from, and how healthy it is."""
    if named:
        st.markdown(_named(graph))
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


def definitions(graphs: list[GraphRef]) -> None:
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
        )
        for graph, statistics in found.items():
            share = statistics.labelled_edge_share
            kept = "" if share is None else f" Edges between labelled nodes: {percent(share)}."
            counts = f"Isolated nodes: {statistics.isolated_nodes:,}. Without a label: {statistics.unlabelled_nodes:,}."
            st.caption(f"**{escape(graph)}** · {counts}{kept}")
