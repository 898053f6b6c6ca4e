"""The Embeddings page's numbers as files, for each picture on view."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from gssl.figures.words import counted
from gssl.runs import export
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.node_table import NodeTable
from gssl.store.files import Matrix
from gssl.ui.representations import Representation
from gssl.ui.text import escape

DOWNLOAD_UP_TO = 50_000_000  # values
FORMATS = {".csv": "CSV", ".parquet": "Parquet", ".zip": "Projector TSV"}


def downloads(
    shown: dict[str, Representation], points: list[np.ndarray], kind: str, backdrop: Backdrop, table: NodeTable
) -> None:
    """Files are written only on a click."""

    def written(suffix: str, ids: np.ndarray, labels: np.ndarray, rows: Callable[[], Matrix]) -> bytes:
        file = io.BytesIO()
        export.WRITERS[suffix](file, ids, rows(), export.class_column(backdrop.class_names, labels))
        return file.getvalue()

    def offer(description: str, stem: str, ids: np.ndarray, labels: np.ndarray, rows: Callable[[], Matrix]) -> None:
        st.caption(escape(description))
        with st.container(horizontal=True):
            for suffix, label in FORMATS.items():
                data = partial(written, suffix, ids, labels, rows)
                st.download_button(label, data, stem + suffix, key=description + suffix, on_click="ignore")

    with st.popover("Download", icon=":material/download:", key="download"):
        for (name, one), drawn in zip(shown.items(), points, strict=True):
            run = one.moment and one.moment.run
            if run and len(table.ids) * run.sample_rows(run.outcome.frames[0]).shape[1] > DOWNLOAD_UP_TO:
                st.caption(f"{escape(name)}: the embedding is too large for the browser. `gssl train --out` writes it.")
            elif run:
                stem = export.file_stem(name, one.graph.name, "embedding")
                offer(f"{name}: the final embedding of every {one.noun}", stem, table.ids, table.labels, run.embedding)
            description = f"{name}: the coordinates of the {counted(len(drawn), one.noun)} drawn"
            stem = one.file_stem(name, f"{kind} {drawn.shape[1]}D")
            offer(description, stem, backdrop.node_ids, backdrop.labels, drawn.copy)
