"""The Embeddings page's picture, with the lassoed region or the selected node beside it."""

import io
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from gssl.analysis.projection import aligned
from gssl.data.stored import GraphRef
from gssl.figures.marks import Colouring
from gssl.figures.mistakes import usual_share
from gssl.figures.projection import Cloud, Focus, projection_sentence, projections
from gssl.figures.theme import plain
from gssl.runs import export
from gssl.runs.embedding_jobs import FEWEST_POINTS, Locate, Pca
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.portrait_jobs import NodeTable
from gssl.ui.chart import chart
from gssl.ui.nodes import choose_position, node_rows, save_and_clear
from gssl.ui.projection_controls import Looks, Project
from gssl.ui.representations import Representation
from gssl.ui.run_view import sample_note
from gssl.ui.text import escape, say
from gssl.ui.waiting import fetch, fetch_all

HEIGHT = 385
DOWNLOAD_UP_TO = 50_000_000  # values
FORMATS = {".csv": "CSV", ".parquet": "Parquet", ".zip": "Projector TSV"}


def picture(
    shown: dict[str, Representation],
    project: Project,
    looks: Looks,
    backdrop: Backdrop,
    table: NodeTable,
    node: int | None,
) -> None:
    (name, first), nodes = next(iter(shown.items())), backdrop.sample.nodes[backdrop.sample.shown]
    graph, wanted, top = first.graph, {name: project(one) for name, one in shown.items()}, st.container()
    left, right = st.columns([5, 2], gap="medium")
    key = f"lassoed-{graph.digest}"
    lassoed = np.isin(nodes, st.session_state.get(key, []))
    flat, live = wanted[name] == Pca(**first.request), any(one.live for one in shown.values())
    with right:
        projected = None if live or len(nodes) < FEWEST_POINTS else fetch_all(wanted, 0 if flat else 0.25)
        if not projected and not flat:
            reason = (
                "waits for training to end"
                if live
                else f"needs {FEWEST_POINTS} nodes"
                if len(nodes) < FEWEST_POINTS
                else "is on its way"
            )
            st.caption(f"This is PCA in 2D: {wanted[name].title} in {wanted[name].dimensions}D {reason}.")
        kind = wanted[name].title if projected else Pca.title
        clouds: list[Cloud] = []
        for title, one in shown.items():
            points = projected[title].points if projected and not flat else one.picture.points
            details = [kind, *([one.moment.caption] if one.moment and not one.moment.final else [])]
            if projected:
                details.append(f"keeps {usual_share(projected[title].preserved)[1]:.0%} of neighbours")
            by_class = Colouring.by_class(
                backdrop.labels, backdrop.class_names, one.moment.run.novel_classes() if one.moment else ()
            )
            clouds.append(Cloud(
                " · ".join([f"<b>{plain(title)}</b>", *details]) + sample_note(graph, backdrop) * (not clouds),
                aligned(points, clouds[0].points) if clouds else points,
                looks.colouring(one, backdrop, table) or by_class,
                backdrop.node_ids,
                one.moment.extent if one.moment and not one.moment.final and (flat or not projected) else None,
                nodes,
                looks.lit(backdrop.labels) & (lassoed | (not lassoed.any())),
                (table.shown_edges, backdrop.labels) if looks.edges else None,
                None if node is None else _focus(one, table, node, nodes),
            ))  # fmt: skip
    with top:
        say(projection_sentence(name, clouds[0].points, backdrop.labels))
    with left:
        chart(
            projections(clouds, len(clouds), None, linked=True),
            "projections",
            f"The nodes, by {kind}",
            HEIGHT,
            f"{graph.digest} {kind} {clouds[0].points.shape}",
            on_click=None if graph.graphs else partial(choose_position, table),
            on_lasso=lambda positions: st.session_state.update({key: positions}),
        )
    with right:
        if lassoed.any():
            _region(graph, table, nodes[lassoed], key)
        else:
            _node_card(graph, table, node, nodes, clouds[0].points.shape[1] == 3)
            if not live:
                _downloads(first, clouds[0].points, backdrop, table)


def _focus(shown: Representation, table: NodeTable, node: int, nodes: np.ndarray) -> Focus | None:
    """While a run trains, a node outside the sample cannot be placed."""
    if node not in nodes and shown.live:
        return None
    found = fetch(Locate(graph=shown.graph, run=None if node in nodes else shown.spec, node=node))
    return Focus(str(table.ids[node]), found.place, found.neighbours) if found else None


def _node_card(graph: GraphRef, table: NodeTable, node: int | None, nodes: np.ndarray, solid: bool) -> None:
    if node is None:
        drag = "**Drag** to turn the picture." if solid else "**Draw around some points** to see what they are."
        st.caption(drag + " **Click** a point to see its edges." * (not graph.graphs))
        return
    (name,), share = export.class_column(graph.class_names(), table.labels[[node]]), table.homophily[node]
    st.markdown(f"**Node {escape(table.ids[node])}** · {escape(name or 'unlabelled')}")
    say(
        f"It has {table.degrees[node]:,} neighbours"
        + f", {share:.0%} of them in its class" * (not np.isnan(share))
        + "."
    )
    if node not in nodes:
        st.caption("It is not among the drawn nodes, so the ring marks the drawn one that is most like it.")


def _region(graph: GraphRef, table: NodeTable, nodes: np.ndarray, key: str) -> None:
    rows = pd.DataFrame({
        "Node": table.ids[nodes],
        "Class": export.class_column(graph.class_names(), table.labels[nodes]),
        "Degree": table.degrees[nodes],
        "Homophily": table.homophily[nodes],
    })  # fmt: skip
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{len(nodes):,} {'graphs' if graph.graphs else 'nodes'} selected**", width="stretch")
        save_and_clear(rows, "region", key)
    mix = rows["Class"].replace("", "unlabelled").value_counts(normalize=True)
    sentence = (
        ", ".join(f"{share:.0%} {name}" for name, share in mix.head(4).items()) + " and others" * (len(mix) > 4) + "."
    )
    if rows["Homophily"].notna().any():
        sentence += (
            f" Local homophily is {rows['Homophily'].mean():.2f} here, and {np.nanmean(table.homophily):.2f} overall."
        )
    say(sentence)
    if graph.graphs:
        st.dataframe(rows[["Node", "Class"]].rename(columns={"Node": "Graph"}), height=HEIGHT - 150, hide_index=True)
    else:
        node_rows(rows, "region", ["Node"], HEIGHT - 150)


def _downloads(shown: Representation, points: np.ndarray, backdrop: Backdrop, table: NodeTable) -> None:
    """Files are written only on a click."""
    graph, run = shown.graph, shown.moment and shown.moment.run

    def written(suffix: str, embedding: bool) -> bytes:
        ids, labels = (table.ids, table.labels) if embedding else (backdrop.node_ids, backdrop.labels)
        file = io.BytesIO()
        export.WRITERS[suffix](
            file,
            ids,
            run.embedding() if run and embedding else points,
            export.class_column(graph.class_names(), labels),
        )
        return file.getvalue()

    with st.popover("Download", icon=":material/download:", key="download"):
        parts = {"coordinates": f"These coordinates, for {len(points):,} of {len(table.ids):,} nodes"}
        if run and len(table.ids) * run.sample_rows(run.outcome.frames[0]).shape[1] > DOWNLOAD_UP_TO:
            st.caption("The embedding is too large for the browser. `gssl train ... --out FILE` writes it.")
        elif run:
            parts = {"embedding": f"The final embedding of {run.spec.title}, for every node"} | parts
        for part, description in parts.items():
            st.caption(escape(description))
            with st.container(horizontal=True):
                for suffix, label in FORMATS.items():
                    data = partial(written, suffix, part == "embedding")
                    st.download_button(label, data, part + suffix, key=part + suffix, on_click="ignore")
