"""Beside the projection stand the lassoed nodes and the downloads."""

import io
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from gssl.data.stored import GraphRef
from gssl.figures.words import counted, listed
from gssl.runs import export
from gssl.runs.export import class_column, file_stem
from gssl.runs.node_table import NodeTable
from gssl.store.files import Matrix
from gssl.training.snapshot import GraphSample
from gssl.ui.embeddings import Embeddings, download_name, item_noun
from gssl.ui.nodes import node_rows, save_and_clear
from gssl.ui.text import escape, say

TABLE_HEIGHT = 235
NAMED_CLASSES = 4
DOWNLOAD_UP_TO = 50_000_000  # values
FORMATS = {".csv": "CSV", ".parquet": "Parquet", ".zip": "Projector TSV"}


def lassoed_nodes(graph: GraphRef, sample: GraphSample, table: NodeTable, nodes: np.ndarray, key: str) -> None:
    """Sums up and lists the `nodes` of the lasso, which the session keeps under `key`."""
    noun = item_noun(graph)
    classes = class_column(sample.class_names, table.labels[nodes])
    rows = pd.DataFrame({noun.capitalize(): table.ids[nodes], "Class": classes})
    if not graph.graphs:
        rows = rows.assign(Degree=table.degrees[nodes], Homophily=table.homophily[nodes])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(nodes), noun)} selected**", width="stretch")
        save_and_clear(rows, file_stem(graph.name, "region"), key)

    shares = rows["Class"].replace("", "unlabelled").value_counts(normalize=True)
    parts = [f"{share:.0%} {name}" for name, share in shares.head(NAMED_CLASSES).items()]
    if len(shares) > NAMED_CLASSES:
        parts.append("others")
    sentence = f"{listed(parts)}."
    if not np.isnan(table.homophily[nodes]).all():
        here = np.nanmean(table.homophily[nodes])
        sentence += f" Local homophily is {here:.2f} here, and {np.nanmean(table.homophily):.2f} overall."
    say(sentence)
    node_rows(rows, "region", [] if graph.graphs else ["Node"], TABLE_HEIGHT)


def downloads(
    embeddings: Embeddings,
    points: Mapping[str, np.ndarray],
    projection_title: str,
    sample: GraphSample,
    table: NodeTable,
) -> None:
    """Offers each run's final embedding, and each embedding's drawn `points`. A file is written only on a click."""

    def write(suffix: str, ids: np.ndarray, labels: np.ndarray, rows: Callable[[], Matrix]) -> bytes:
        file = io.BytesIO()
        export.WRITERS[suffix](file, ids, rows(), class_column(sample.class_names, labels))
        return file.getvalue()

    def offer(description: str, stem: str, ids: np.ndarray, labels: np.ndarray, rows: Callable[[], Matrix]) -> None:
        st.caption(escape(description))
        with st.container(horizontal=True):
            for suffix, label in FORMATS.items():
                data = partial(write, suffix, ids, labels, rows)
                st.download_button(label, data, stem + suffix, key=description + suffix, on_click="ignore")

    with st.popover("Download", icon=":material/download:", key="download"):
        for name, embedding in embeddings.items():
            run = embedding.run
            noun = item_noun(embedding.graph)
            if run and len(table.ids) * run.sample_rows(0).shape[1] > DOWNLOAD_UP_TO:
                st.caption(f"{escape(name)}: the embedding is too large for the browser. `gssl train --out` writes it.")
            elif run:
                stem = file_stem(name, embedding.graph.name, "embedding")
                offer(f"{name}: the final embedding of every {noun}", stem, table.ids, table.labels, run.embedding)
            count, dimensions = points[name].shape
            description = f"{name}: the coordinates of the {counted(count, noun)} drawn"
            stem = download_name(name, embedding, f"{projection_title} {dimensions}D")
            offer(description, stem, sample.node_ids, sample.labels, points[name].copy)
