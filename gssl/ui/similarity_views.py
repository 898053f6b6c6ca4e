"""The Similarity page's views."""

import numpy as np
import pandas as pd
import streamlit as st

from gssl.analysis.pairs import KIND_TITLES, RELATIONS
from gssl.data.stored import GraphRef
from gssl.figures import similarity
from gssl.figures.matrix import class_matrices
from gssl.figures.theme import RAW, plain
from gssl.runs.export import class_column
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.pair_jobs import Measured, MeasurePairs, PairCosines
from gssl.runs.portrait_jobs import NodeTable
from gssl.runs.spec import plan
from gssl.ui.chart import chart
from gssl.ui.nodes import node_rows, save_and_clear
from gssl.ui.options import set_option
from gssl.ui.representations import Representation
from gssl.ui.selection import selection
from gssl.ui.text import escape, say
from gssl.ui.training import start_runs
from gssl.ui.waiting import fetch_all, need

HEIGHT = 350
PAPER_METHODS = ("dgmae", "graphmae")
Shown = dict[str, Representation]


def _measured(shown: Shown) -> dict[str, PairCosines] | None:
    return fetch_all({name: MeasurePairs(**one.request) for name, one in shown.items() if not one.live})


def pairs(shown: Shown, relation: str, centred: bool, table: NodeTable, node: int | None) -> None:
    graph, top = shown[RAW].graph, st.container()
    left, right = st.columns([2, 1], gap="medium")
    with right:
        found = _measured(shown) or {}
    measured = {name: cosines.relations[relation] for name, cosines in found.items()}
    counts, means = {}, {}
    for name, one in shown.items():
        if name in measured:
            counts[name], values, kinds = (
                similarity.binned(measured[name], centred),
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
        say(similarity.mean_cosines_sentence(relation, means))
    if not (panels := similarity.present_kinds(counts[RAW])):
        return
    main = next((name for name in measured if name != RAW), RAW)
    key = f"brushed-{graph.digest}-{relation}-{centred}"
    brushed, rug = st.session_state.get(key), None
    if node is not None and measured:
        own = (measured[main].related.pairs == node).any(axis=0)
        rug = f"{table.ids[node]} under {main}", measured[main].kinds[own], measured[main].cosines[int(centred), own]
    with left:
        figure = similarity.compared(counts, panels, centred, brushed, rug)
        alt = f"Cosine similarity of {relation} pairs"
        chart(
            figure,
            "histograms",
            alt,
            HEIGHT,
            key,
            on_brush=lambda new: st.session_state.update({key: (panels[new[0]], *sorted(new[1:]))}),
        )
    with right:
        if brushed and measured:
            _listed(measured, main, brushed, centred, graph, table, key)
        elif found:
            _separation(found, centred, len(panels) == 2)
            _paper_picture(graph)
    if measured:
        related = measured[RAW].related
        whole = f"{'about ' * related.estimated}{related.total:,}"
        counted = (
            f"All {whole} such pairs are counted"
            if related.pairs.shape[1] == related.total
            else f"A seeded uniform sample: {related.pairs.shape[1]:,} of {whole} such pairs"
        )
        unknown = counts[RAW][2].sum() if 2 not in panels else 0
        waiting = len(counts) < len(shown)
        st.caption(
            f"{counted}{f', of which {unknown:,} lack a label' * bool(unknown)}. Each outline sums to 100%. "
            "Drag across a range to list its pairs." + " A run joins these pairs once it has finished." * waiting
        )


def _separation(found: dict[str, PairCosines], centred: bool, by_class: bool) -> None:
    explanation = (
        "The chance that a same-class pair is more similar than a different-class pair of the same relation."
        if by_class
        else "The chance that such a pair is more similar than a random one."
    )
    st.markdown(
        f"**Separation (AUC):** {'same from different class' if by_class else 'from random pairs'}",
        help=f"{explanation} 0.5 is no separation, and 1 is perfect.",
    )
    columns = {"": [escape(name) for name in found]}
    for relation in found[RAW].relations:
        values = [similarity.separation_auc(cosines, relation, centred, by_class) for cosines in found.values()]
        if not np.isnan(values).all():
            columns[similarity.RELATION_TITLES[relation].removesuffix(" top 10")] = [f"{value:.2f}" for value in values]
    st.table(columns, border="horizontal", hide_index=True)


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


def _listed(
    measured: dict[str, Measured],
    main: str,
    brushed: tuple[int, float, float],
    centred: bool,
    graph: GraphRef,
    table: NodeTable,
    key: str,
) -> None:
    kind, low, high = brushed
    row, names = st.container(horizontal=True, vertical_alignment="center"), list(measured)
    found = measured[row.selectbox("Under", names, names.index(main), label_visibility="collapsed")]
    values = found.cosines[int(centred)]
    inside = np.flatnonzero((found.kinds == kind) & (values >= low) & (values <= high))
    inside = inside[np.argsort(-values[inside], kind="stable")]
    first, second = found.related.pairs[:, inside]
    say(f"{len(inside):,} pairs ({KIND_TITLES[kind]}) from {max(low, -1):.2f} to {min(high, 1):.2f}:")
    rows = {"Node": table.ids[first], "Other": table.ids[second], "Cosine": values[inside]}
    if kind < 2:
        rows |= {
            "Class": class_column(graph.class_names(), table.labels[first]),
            "Other's": class_column(graph.class_names(), table.labels[second]),
        }
    with row:
        save_and_clear(pd.DataFrame(rows), "pairs", key)
    node_rows(pd.DataFrame(rows), "pairs", ["Node", "Other"], HEIGHT - 100)


def classes(shown: Shown, centred: bool, backdrop: Backdrop) -> None:
    if len(backdrop.class_names) < 2:
        return say("It takes at least two classes to compare classes. The Pairs view needs none.")
    if found := _measured(shown):
        means = {name: cosines.classes[int(centred)] for name, cosines in found.items()}
        main = next((name for name in means if name != RAW), RAW)
        say(similarity.classes_sentence(main, means[main], backdrop.class_names))
        titled = {f"<b>{plain(name)}</b>": values for name, values in means.items()}
        figure = class_matrices(titled, backdrop.class_names, "Class", "Class", "mean cosine")
        chart(figure, "classes", "Mean cosine between the nodes of two classes", HEIGHT)
        graph = shown[RAW].graph
        waiting = " A run joins once it has finished." * (len(found) < len(shown))
        st.caption(
            f"The mean cosine over all pairs among {len(backdrop.labels):,} of {graph.graphs or graph.nodes:,} "
            f"{'graphs' if graph.graphs else 'nodes'}.{waiting}"
        )
