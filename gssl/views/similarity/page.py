"""The Similarity page has two views: histograms of pairs of nodes, and a matrix of pairs of classes."""

from collections.abc import Iterable

import numpy as np
import streamlit as st

from gssl.analysis.pairs import KIND_TITLES, RELATIONS, UNKNOWN_CLASS, whole_bins
from gssl.data.stored import GraphRef
from gssl.figures.similarity import Brush, Rug, histograms_by_kind, mean_cosines_sentence, present_kinds
from gssl.figures.theme import RAW
from gssl.figures.words import counted
from gssl.runs.node_table import NodeTable
from gssl.runs.spec import plan
from gssl.training.snapshot import GraphSample
from gssl.ui.chart import chart
from gssl.ui.embeddings import (
    Embeddings,
    chart_subject,
    classes_note,
    download_name,
    epochs_note,
    item_noun,
    with_epoch,
)
from gssl.ui.nodes import inspecting, node_rows, save_and_clear
from gssl.ui.options import set_option
from gssl.ui.selection import selection
from gssl.ui.text import escape, say
from gssl.ui.training import start_runs
from gssl.ui.waiting import fetch_all, need
from gssl.views.similarity import figures
from gssl.views.similarity.jobs import MeasurePairs, PairCosines, RelationCosines

HEIGHT = 350
PAPER_METHODS = ("dgmae", "graphmae")


def pairs_view(
    embeddings: Embeddings, relation: str, centred: bool, sample: GraphSample, table: NodeTable, node: int | None
) -> None:
    """Shows each embedding's histograms for one relation. Beside them are the AUCs, or the pairs under the brush."""
    graph = embeddings[RAW].graph
    top = st.container()
    left, right = st.columns([4, 3] if inspecting() else [2, 1], gap="medium")
    with right:
        all_relations = _measure(embeddings)
    measured = {name: cosines.relations[relation] for name, cosines in all_relations.items()}
    counts, means = _histograms(embeddings, measured, relation, centred)
    if not counts:
        return
    with top:
        say(mean_cosines_sentence(relation, means, centred))
    kinds = present_kinds(counts[RAW])
    if not kinds:
        return

    main = _first_run(measured)
    key = f"brushed-{graph.digest}-{relation}-{centred}"
    brush = st.session_state.get(key)

    def on_brush(drag: tuple[int, float, float]) -> None:
        panel, *ends = drag
        st.session_state[key] = Brush(kinds[panel], *whole_bins(min(ends), max(ends)))

    rug = None
    if node is not None and measured:
        own = (measured[main].related.pairs == node).any(axis=0)
        cosines = measured[main].cosines[int(centred), own]
        rug = Rug(f"{table.ids[node]} under {main}", measured[main].kinds[own], cosines)
    with left:
        figure = histograms_by_kind(counts, kinds, centred, brush, rug)
        alt = f"Cosine similarity of {relation} pairs"
        chart(figure, "histograms", alt, HEIGHT, key, on_brush=on_brush, subject=[*chart_subject(embeddings), relation])
    if not measured:
        return

    with right:
        if brush:
            row = st.container(horizontal=True, vertical_alignment="center")
            name = row.selectbox("Under", list(measured), list(measured).index(main), label_visibility="collapsed")
            rows = figures.brushed_pairs(measured[name], brush, centred, item_noun(graph), sample.class_names, table)
            with row:
                save_and_clear(rows, download_name(name, embeddings[name], f"{relation} pairs"), key)
            say(f"{counted(len(rows), 'pair')} ({KIND_TITLES[brush.kind]}) from {brush.low:z.2f} to {brush.high:z.2f}:")
            node_rows(rows, "pairs", [] if graph.graphs else ["Node", "Other"], HEIGHT - 100)
        else:
            _separation_table(all_relations, centred, by_class=len(kinds) == 2)
            _paper_figure_button(graph)
    undrawn = 0 if UNKNOWN_CLASS in kinds else counts[RAW][UNKNOWN_CLASS].sum()
    _caption(
        epochs_note({name: embeddings[name] for name in counts}),
        figures.sampling_sentence(measured[RAW].related, len(table.ids)),
        f"Those with an unlabelled end ({undrawn:,}) are not drawn." if undrawn else "",
        "Each outline sums to 100%. Select a range to list its pairs.",
        "A run joins these pairs once it has finished." if len(counts) < len(embeddings) else "",
    )


def classes_view(embeddings: Embeddings, centred: bool, sample: GraphSample) -> None:
    """Shows each embedding's mean cosine between every two classes."""
    if len(sample.class_names) < 2:
        say("It takes at least two classes to compare classes. The Pairs view needs none.")
        return
    means = {name: cosines.classes[int(centred)] for name, cosines in _measure(embeddings).items()}
    if not means:
        return
    graph = embeddings[RAW].graph
    main = _first_run(means)
    class_names = figures.shown_class_names(sample)
    say(figures.classes_sentence(with_epoch(main, embeddings[main]), means[main], class_names))
    figure = figures.class_cosines(means, class_names)
    chart(figure, "classes", "Mean cosine between the nodes of two classes", HEIGHT, subject=chart_subject(embeddings))
    total = graph.graphs or graph.nodes
    _caption(
        epochs_note({name: embeddings[name] for name in means}),
        f"The mean cosine over all pairs among {len(sample.labels):,} of {total:,} {item_noun(graph)}s.",
        classes_note(len(class_names), len(sample.class_names)),
        "A run joins once it has finished." if len(means) < len(embeddings) else "",
    )


def start_paper_figure(graph: GraphRef) -> None:
    """Trains and selects the runs of the DGMAE paper's figure, if its button was pressed."""
    if "paper_figure" in st.session_state:
        specs = [plan(method, graph, need) for method in PAPER_METHODS]
        del st.session_state["paper_figure"]  # only now, since planning may rerun the page
        start_runs(specs)
        selection().choose_runs([spec.run_id for spec in specs])
        set_option("pairs", "")


def _measure(embeddings: Embeddings) -> dict[str, PairCosines]:
    """Returns the cosines of all embeddings that are not live, or none while any is being measured."""
    jobs = {name: MeasurePairs.of(embedding) for name, embedding in embeddings.items() if not embedding.live}
    return fetch_all(jobs) or {}


def _histograms(
    embeddings: Embeddings, measured: dict[str, RelationCosines], relation: str, centred: bool
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Returns each embedding's counts and means. Until it is measured, its snapshot has linked and random pairs."""
    counts, means = {}, {}
    for name, embedding in embeddings.items():
        if name in measured:
            counts[name] = measured[name].counts(centred)
            means[name] = measured[name].means(centred)
        elif relation in RELATIONS:
            recorded = embedding.snapshot.similarities.of(centred)
            counts[name] = recorded.counts[RELATIONS.index(relation)]
            means[name] = recorded.means[RELATIONS.index(relation)]
    return counts, means


def _first_run(names: Iterable[str]) -> str:
    return next((name for name in names if name != RAW), RAW)


def _caption(*sentences: str) -> None:
    st.caption(escape(" ".join(filter(None, sentences))))


def _separation_table(measured: dict[str, PairCosines], centred: bool, by_class: bool) -> None:
    columns = figures.separation_columns(measured, centred, by_class)
    if not columns:
        return
    if by_class:
        title = "same from different class"
        meaning = "The chance that a same-class pair is more similar than a different-class pair of the same relation."
    else:
        title = "from random pairs"
        meaning = "The chance that such a pair is more similar than a random one."
    st.markdown(f"**Separation (AUC):** {title}", help=f"{meaning} 0.5 is no separation, and 1 is perfect.")
    st.table({"": [escape(name) for name in measured]} | columns, border="horizontal", hide_index=True)


def _paper_figure_button(graph: GraphRef) -> None:
    if graph.graphs or not graph.edges:
        return
    explanation = "Linked nodes of different classes under raw features, GraphMAE and DGMAE. Trains the two if need be."
    if st.button("Show the DGMAE paper's figure", icon=":material/auto_awesome:", help=explanation):
        st.session_state["paper_figure"] = True
        st.rerun()
