"""The Similarity page's views."""

import numpy as np
import pandas as pd
import streamlit as st

from gssl.analysis.pairs import BIN_EDGES, KIND_TITLES, RELATIONS, bins, shown_classes, whole_bins
from gssl.analysis.relations import Related
from gssl.data.stored import GraphRef
from gssl.figures import similarity as figures
from gssl.figures.matrix import class_matrices
from gssl.figures.theme import RAW, plain
from gssl.figures.words import counted
from gssl.runs.export import class_column
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.node_table import NodeTable
from gssl.runs.spec import plan
from gssl.ui.chart import chart
from gssl.ui.nodes import node_rows, save_and_clear
from gssl.ui.options import set_option
from gssl.ui.representations import Representation, classes_note, epochs_note, subject
from gssl.ui.selection import selection
from gssl.ui.text import escape, say
from gssl.ui.training import start_runs
from gssl.ui.waiting import fetch_all, need
from gssl.views.similarity.jobs import Measured, MeasurePairs, PairCosines

HEIGHT = 350
PAPER_METHODS = ("dgmae", "graphmae")
Shown = dict[str, Representation]
Brush = tuple[int, float, float]  # a kind of pair, and a range of whole bins


def _measured(shown: Shown) -> dict[str, PairCosines] | None:
    return fetch_all({name: MeasurePairs(**one.request) for name, one in shown.items() if not one.live})


def pairs(shown: Shown, relation: str, centred: bool, backdrop: Backdrop, table: NodeTable, node: int | None) -> None:
    graph, top = shown[RAW].graph, st.container()
    left, right = st.columns([2, 1], gap="medium")
    with right:
        found = _measured(shown) or {}
    measured = {name: cosines.relations[relation] for name, cosines in found.items()}
    counts, means = {}, {}
    for name, one in shown.items():
        if name in measured:
            counts[name], values, kinds = (
                figures.binned(measured[name], centred),
                measured[name].cosines[int(centred)],
                measured[name].kinds,
            )
            means[name] = np.array(
                [values[kinds == kind].mean() if counts[name][kind].any() else np.nan for kind in range(3)]
            )
        elif relation in RELATIONS:  # which training records as it goes
            recorded = one.picture.similarities.of(centred)
            counts[name], means[name] = (
                recorded.counts[RELATIONS.index(relation)],
                recorded.means[RELATIONS.index(relation)],
            )
    if not counts:
        return
    with top:
        say(figures.mean_cosines_sentence(relation, means, centred))
    if not (panels := figures.present_kinds(counts[RAW])):
        return
    main = next((name for name in measured if name != RAW), RAW)
    key = f"brushed-{graph.digest}-{relation}-{centred}"
    brushed, rug = st.session_state.get(key), None
    if node is not None and measured:
        own = (measured[main].related.pairs == node).any(axis=0)
        rug = f"{table.ids[node]} under {main}", measured[main].kinds[own], measured[main].cosines[int(centred), own]
    with left:
        figure = figures.compared(counts, panels, centred, brushed, rug)
        alt = f"Cosine similarity of {relation} pairs"
        chart(
            figure,
            "histograms",
            alt,
            HEIGHT,
            key,
            on_brush=lambda new: st.session_state.update({key: (panels[new[0]], *whole_bins(*sorted(new[1:])))}),
            subject=[*subject(shown), relation],
        )
    with right:
        if brushed and measured:
            row, names = st.container(horizontal=True, vertical_alignment="center"), list(measured)
            under = row.selectbox("Under", names, names.index(main), label_visibility="collapsed")
            rows = _brushed_pairs(measured[under], brushed, centred, shown[RAW].noun, backdrop, table)
            with row:
                save_and_clear(rows, shown[under].file_stem(under, f"{relation} pairs"), key)
            _list(rows, brushed, selectable=not graph.graphs)
        elif found:
            _separation(found, centred, len(panels) == 2)
            _paper_picture(graph)
    if measured:
        unknown = 0 if 2 in panels else counts[RAW][2].sum()
        notes = [
            epochs_note({name: shown[name] for name in counts}),
            _sample_note(measured[RAW].related, len(table.ids)),
            f"Those with an unlabelled end ({unknown:,}) are not drawn." if unknown else "",
            "Each outline sums to 100%. Select a range to list its pairs.",
            "A run joins these pairs once it has finished." if len(counts) < len(shown) else "",
        ]
        st.caption(escape(" ".join(filter(None, notes))))


def _sample_note(related: Related, nodes: int) -> str:
    drawn = related.pairs.shape[1]
    if related.sources < nodes:
        return f"A seeded sample: {counted(drawn, 'pair')} around {related.sources:,} of {nodes:,} nodes."
    if drawn < related.total:
        return f"A seeded uniform sample: {drawn:,} of {related.total:,} such pairs."
    return f"All such pairs are counted: {drawn:,}."


def _separation(found: dict[str, PairCosines], centred: bool, by_class: bool) -> None:
    columns = {}
    for relation in found[RAW].relations:
        values = [figures.separation_auc(cosines, relation, centred, by_class) for cosines in found.values()]
        if not np.isnan(values).all():
            columns[figures.RELATION_TITLES[relation].removesuffix(" top 10")] = [f"{value:.2f}" for value in values]
    if not columns:
        return
    explanation = (
        "The chance that a same-class pair is more similar than a different-class pair of the same relation."
        if by_class
        else "The chance that such a pair is more similar than a random one."
    )
    st.markdown(
        f"**Separation (AUC):** {'same from different class' if by_class else 'from random pairs'}",
        help=f"{explanation} 0.5 is no separation, and 1 is perfect.",
    )
    st.table({"": [escape(name) for name in found]} | columns, border="horizontal", hide_index=True)


def _paper_picture(graph: GraphRef) -> None:
    explanation = "Linked nodes of different classes under raw features, GraphMAE and DGMAE. Trains the two if need be."
    if (
        graph.edges
        and not graph.graphs
        and st.button("Show the DGMAE paper's picture", icon=":material/auto_awesome:", help=explanation)
    ):
        st.session_state["paper_picture"] = True
        st.rerun()


def start_paper_picture(graph: GraphRef) -> None:
    """If it was asked for. The request outlasts the reruns that planning may take."""
    if "paper_picture" in st.session_state:
        specs = [plan(method, graph, need) for method in PAPER_METHODS]
        del st.session_state["paper_picture"]
        start_runs(specs)
        selection().choose_runs([spec.run_id for spec in specs])
        set_option("pairs", "")


def _brushed_pairs(
    found: Measured, brushed: Brush, centred: bool, noun: str, backdrop: Backdrop, table: NodeTable
) -> pd.DataFrame:
    """Exactly the pairs in the bins under the brush, the most similar first."""
    kind, low, high = brushed
    values = found.cosines[int(centred)]
    starts = BIN_EDGES[bins(values)]
    inside = np.flatnonzero((found.kinds == kind) & (starts >= low) & (starts < high))
    inside = inside[np.argsort(-values[inside], kind="stable")]
    first, second = found.related.pairs[:, inside]
    rows = pd.DataFrame({noun.capitalize(): table.ids[first], "Other": table.ids[second], "Cosine": values[inside]})
    if kind < 2:
        rows["Class"], rows["Other's"] = (
            class_column(backdrop.class_names, table.labels[end]) for end in (first, second)
        )
    return rows


def _list(rows: pd.DataFrame, brushed: Brush, selectable: bool) -> None:
    kind, low, high = brushed
    say(f"{counted(len(rows), 'pair')} ({KIND_TITLES[kind]}) from {low:z.2f} to {high:z.2f}:")
    node_rows(rows, "pairs", ["Node", "Other"] if selectable else [], HEIGHT - 100)


def classes(shown: Shown, centred: bool, backdrop: Backdrop) -> None:
    if len(backdrop.class_names) < 2:
        return say("It takes at least two classes to compare classes. The Pairs view needs none.")
    if found := _measured(shown):
        means = {name: cosines.classes[int(centred)] for name, cosines in found.items()}
        main = next((name for name in means if name != RAW), RAW)
        names = [backdrop.class_names[label] for label in shown_classes(backdrop.labels, len(backdrop.class_names))]
        say(figures.classes_sentence(shown[main].dated(main), means[main], names))
        titled = {f"<b>{plain(name)}</b>": values for name, values in means.items()}
        figure = class_matrices(titled, names, "Class", "Class", "mean cosine")
        chart(figure, "classes", "Mean cosine between the nodes of two classes", HEIGHT, subject=subject(shown))
        raw = shown[RAW]
        notes = [
            epochs_note({name: shown[name] for name in found}),
            f"The mean cosine over all pairs among {len(backdrop.labels):,} of "
            f"{raw.graph.graphs or raw.graph.nodes:,} {raw.noun}s.",
            classes_note(len(names), len(backdrop.class_names)),
            "A run joins once it has finished." if len(found) < len(shown) else "",
        ]
        st.caption(escape(" ".join(filter(None, notes))))
