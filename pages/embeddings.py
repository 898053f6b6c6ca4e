"""What does the learned space look like?"""

import numpy as np
import streamlit as st

from gssl.figures import sentences
from gssl.figures.projection import Cloud, projections
from gssl.figures.theme import plain
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.runs.result_jobs import Umap
from gssl.ui.chart import chart
from gssl.ui.run_view import Moment, graph_and_run_pickers, sample_note, show_run
from gssl.ui.text import say, title
from gssl.ui.waiting import need, ready

title("What does the learned space look like?")
row = st.container(horizontal=True, vertical_alignment="bottom")
graph, run = graph_and_run_pickers(row)
with row:
    explanation = (
        "PCA keeps the directions of greatest spread. UMAP keeps each node's nearest neighbours, but not distances."
    )
    kind = st.segmented_control(
        "Projection",
        ["PCA", "UMAP"],
        default="PCA",
        required=True,
        size="large",
        key="kind",
        help=explanation,
        persist_state="session",
    )
backdrop = need(GraphBackdrop(graph=graph))


def draw(moment: Moment | None) -> None:
    panels = [("Raw features", backdrop.raw, Umap(graph=graph))]
    if moment:
        panels.append(
            (moment.run.spec.title, moment.picture, Umap(graph=graph, run=moment.run.spec, epoch=moment.picture.epoch))
        )
    with st.container():
        umap = kind == "UMAP" and not (moment and moment.live) and all(ready(job, patience=0) for *_, job in panels)
        clouds = []
        for name, picture, job in panels:
            points: np.ndarray = job.result() if umap else picture.points
            detail = "" if umap else f" · {picture.explained:.0%} of the variance"
            extent = moment.extent if moment and picture is moment.picture and not umap else None
            heading = f"<b>{plain(name)}</b>{detail}{sample_note(graph, backdrop)}"
            clouds.append(Cloud(heading, points, backdrop.labels, backdrop.node_ids, extent))
        if kind == "UMAP" and not umap:
            st.caption("This is PCA until UMAP is ready. UMAP waits for training to end; its first use takes a minute.")
        else:
            say(sentences.projection(name if moment else "the raw features", points, backdrop.labels))
    shown = "UMAP" if umap else "PCA"
    chart(
        projections(
            clouds, backdrop.class_names, len(clouds), shown, novel=moment.run.novel_classes() if moment else ()
        ),
        "projections",
        f"The nodes, by {shown}",
        385,
        graph.digest + shown,
    )


show_run(run, draw)
