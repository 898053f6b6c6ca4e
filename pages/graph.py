"""What kind of graph is this?"""

import streamlit as st

from gssl.analysis.homophily import MEASURES
from gssl.data.catalogue import listings
from gssl.figures import sentences
from gssl.figures.homophily import class_matrix, measures_against_chance
from gssl.runs.graph_jobs import GraphStatistics
from gssl.ui.chart import chart
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.text import escape, say, title
from gssl.ui.waiting import need

title("What kind of graph is this?")
row = st.container(horizontal=True, vertical_alignment="bottom")
with row:
    graph_picker()
graph = chosen_graph()
statistics = need(GraphStatistics(graph=graph))
row.space("stretch")
for name in ("graphs",) * bool(graph.graphs) + ("nodes", "edges", "features", "classes"):
    row.metric(name.capitalize(), f"{getattr(graph, name):,}", width=120)

say(sentences.homophily(statistics))
left, right = st.columns([6, 5], gap="large")
with left:
    chart(measures_against_chance(statistics), "measures", "Each homophily measure beside its chance value", 400)
if statistics.class_names:
    compatibility, similarity = right.tabs(["Who links to whom", "Whose neighbourhoods look alike"])
    with compatibility:
        figure = class_matrix(
            statistics.compatibility,
            statistics.class_names,
            "Node's class",
            "Neighbour's class (rows sum to 1)",
            "share",
        )
        chart(figure, "compatibility", "The compatibility matrix", 345)
    with similarity:
        figure = class_matrix(
            statistics.neighbourhood_similarity, statistics.class_names, "Class", "Class", "mean cosine"
        )
        chart(figure, "neighbourhoods", "Mean cosine between the neighbour mixes of two classes", 345)

if listing := listings().get(graph.name.partition(":")[0]):
    st.caption(escape(f"{listing.about} {listing.credit}. {listing.caveat}"))
if graph.altered:
    st.warning(escape(f"These files differ from the published ones: {', '.join(graph.altered)}."))
with st.expander("What the measures mean, and how edges are counted"):
    for name, (measure, meaning) in MEASURES.items():
        note = statistics.measures[name].note
        st.markdown(f"**{measure}.** {meaning}" + f" :orange[Here: {note}.]" * bool(note))
    st.caption(
        "Edges count as undirected, without self-loops, repeats or weights. "
        f"Averages over neighbourhoods leave out isolated nodes ({statistics.isolated_nodes:,} here). "
        f"Measures of class use labelled nodes only ({statistics.unlabelled_nodes:,} have no label), "
        f"which keeps {statistics.labelled_edge_share or 0:.0%} of the edges."
    )
