"""The Embeddings page's picture, with the lassoed region or the selected node beside it."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from gssl.analysis.projection import aligned
from gssl.figures.projection import Cloud, Focus, projections
from gssl.figures.theme import plain
from gssl.figures.words import counted, listed
from gssl.runs.export import class_column, file_stem
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.node_table import NodeTable
from gssl.ui.chart import chart
from gssl.ui.nodes import choose_position, node_rows, save_and_clear
from gssl.ui.representations import Representation, subject
from gssl.ui.run_view import sample_note
from gssl.ui.text import escape, say
from gssl.ui.waiting import fetch, fetch_all
from gssl.views.embeddings.controls import Looks, Project
from gssl.views.embeddings.downloads import downloads
from gssl.views.embeddings.figures import picture_sentence, usual_share
from gssl.views.embeddings.jobs import FEWEST_POINTS, Locate, Pca, Projection, ShownNeighbours

HEIGHT = 385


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
                else f"needs {FEWEST_POINTS} {first.noun}s"
                if len(nodes) < FEWEST_POINTS
                else "is on its way"
            )
            st.caption(f"This is PCA in 2D: {wanted[name].title} in {wanted[name].dimensions}D {reason}.")
        kind = type(wanted[name]) if projected else Pca
        clouds: list[Cloud] = []
        for title, one in shown.items():
            points = projected[title].points if projected and not flat else one.picture.points
            points = aligned(points, clouds[0].points) if clouds else points
            details = [f"<b>{plain(title)}</b>", kind.title, one.when]
            if projected:
                details.append(f"keeps {usual_share(projected[title].preserved)[1]:.0%} of neighbours")
            clouds.append(Cloud(
                " · ".join(filter(None, details)) + ("" if clouds else sample_note(graph, backdrop)),
                points,
                looks.colouring(title, shown, backdrop, table),
                backdrop.node_ids,
                one.moment.extent if one.moment and not one.moment.final and (flat or not projected) else None,
                nodes,
                looks.lit(backdrop.labels) & (lassoed | (not lassoed.any())),
                (table.shown_edges, backdrop.labels) if looks.edges else None,
                None if node is None else _focus(one, table, node, nodes, points, kind),
            ))  # fmt: skip
    with top:
        say(picture_sentence(first.dated(name), clouds[0].points, backdrop.labels, first.noun))
    with left:
        chart(
            projections(clouds, len(clouds), None, linked=True),
            "projections",
            f"The {first.noun}s, by {kind.title}",
            HEIGHT,
            f"{graph.digest} {kind.title} {clouds[0].points.shape}",
            on_click=None if graph.graphs else partial(choose_position, table),
            on_lasso=lambda positions: st.session_state.update({key: positions}),
            subject=subject(shown),
        )
    with right:
        if lassoed.any():
            return _region(first, backdrop, table, nodes[lassoed], key)
        if node is None:
            solid = clouds[0].points.shape[1] == 3
            drag = "**Drag** to turn the picture." if solid else "**Lasso** some points to see what they are."
            st.caption(drag if graph.graphs else f"{drag} **Click** a point to see its edges.")
        else:
            _node_card(backdrop, table, node)
            if node not in nodes:
                st.caption(escape(_undrawn_note(shown, kind)))
        if not live:
            downloads(shown, [cloud.points for cloud in clouds], kind.title, backdrop, table)


def _placeable(shown: Representation) -> bool:
    return not shown.live and Pca(**shown.request).has_all_rows


def _focus(
    shown: Representation, table: NodeTable, node: int, nodes: np.ndarray, points: np.ndarray, kind: type[Projection]
) -> Focus | None:
    if (neighbours := fetch(ShownNeighbours(graph=shown.graph, node=node))) is None:
        return None
    if node in nodes:
        return Focus(str(table.ids[node]), int(np.searchsorted(nodes, node)), neighbours)
    found = fetch(Locate(**shown.request, node=node)) if _placeable(shown) else None
    return Focus(str(table.ids[node]), found.place(points, kind.linear), neighbours) if found else None


def _undrawn_note(shown: dict[str, Representation], kind: type[Projection]) -> str:
    notes = ["It is not among the drawn nodes."]
    unplaced = [name for name, one in shown.items() if not _placeable(one)]
    if len(unplaced) < len(shown):
        where = "where PCA puts it" if kind.linear else "the median of the drawn nodes that are most like it"
        notes.append(f"The ring marks {where}.")
    if unplaced:
        notes.append(f"Under {listed(unplaced)} its place at this epoch is not recorded.")
    return " ".join(notes)


def _node_card(backdrop: Backdrop, table: NodeTable, node: int) -> None:
    (name,), share = class_column(backdrop.class_names, table.labels[[node]]), table.homophily[node]
    st.markdown(f"**Node {escape(table.ids[node])}** · {escape(name or 'unlabelled')}")
    homophily = "" if np.isnan(share) else f", and a local homophily of {share:.2f}"
    say(f"It has {counted(table.degrees[node], 'neighbour')}{homophily}.")


def _region(shown: Representation, backdrop: Backdrop, table: NodeTable, nodes: np.ndarray, key: str) -> None:
    graph = shown.graph
    rows = pd.DataFrame({
        shown.noun.capitalize(): table.ids[nodes],
        "Class": class_column(backdrop.class_names, table.labels[nodes]),
    })  # fmt: skip
    if not graph.graphs:
        rows = rows.assign(Degree=table.degrees[nodes], Homophily=table.homophily[nodes])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(nodes), shown.noun)} selected**", width="stretch")
        save_and_clear(rows, file_stem(graph.name, "region"), key)
    mix = rows["Class"].replace("", "unlabelled").value_counts(normalize=True)
    shares = [f"{share:.0%} {name}" for name, share in mix.head(4).items()]
    sentence = listed([*shares, "others"] if len(mix) > 4 else shares) + "."
    if not np.isnan(table.homophily[nodes]).all():
        here, overall = np.nanmean(table.homophily[nodes]), np.nanmean(table.homophily)
        sentence += f" Local homophily is {here:.2f} here, and {overall:.2f} overall."
    say(sentence)
    node_rows(rows, "region", [] if graph.graphs else ["Node"], HEIGHT - 150)
