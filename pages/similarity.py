"""Which pairs does a representation pull together, and which does it push apart?"""

import streamlit as st

from gssl.analysis.pairs import RELATIONS
from gssl.figures import sentences
from gssl.figures.similarity import KIND_TITLES, side_by_side
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.ui.chart import chart
from gssl.ui.run_view import Moment, graph_and_run_pickers, show_run
from gssl.ui.text import say, title
from gssl.ui.waiting import need

title("Which pairs are pulled together, and which pushed apart?")
row = st.container(horizontal=True, vertical_alignment="bottom")
graph, run = graph_and_run_pickers(row)
with row:
    explanation = "Subtract the mean embedding first. An offset that all nodes share can put every plain cosine near 1."
    centred = st.toggle("Centred cosine", key="centred", help=explanation, persist_state="session")
raw = need(GraphBackdrop(graph=graph)).raw.similarities.of(centred)


def draw(moment: Moment | None) -> None:
    name, learned = (moment.run.spec.title, moment.picture.similarities.of(centred)) if moment else ("", None)
    say(sentences.similarity(name, learned, raw))
    shown = {"Raw features": raw} | ({name: learned} if learned else {})
    chart(
        side_by_side(shown, centred), "histograms", "Cosine similarity of linked and of random pairs", 385, graph.digest
    )


show_run(run, draw)
counts = raw.counts.sum(axis=2)
items, unit = (graph.graphs, "graphs") if graph.graphs else (graph.nodes, "nodes")
wholes = (f"{graph.edges:,} edges", f"{items * (items - 1) // 2:,} pairs of {unit}")
for relation, kinds, whole in zip(RELATIONS, counts, wholes, strict=True):
    if not kinds.any():
        continue
    parts = ", ".join(f"{count:,} {kind}" for kind, count in zip(KIND_TITLES, kinds, strict=True) if count)
    st.caption(f"{relation.capitalize()} pairs: {kinds.sum():,} of the {whole}" + f" ({parts})" * bool(parts) + ".")
st.caption("Each colour sums to 100%. Where not all pairs are counted, they are a fixed uniform sample.")
