"""Bringing in an embedding that was trained elsewhere."""

from pathlib import Path

import streamlit as st

from gssl.errors import GsslError
from gssl.runs.import_jobs import AddEmbedding
from gssl.runs.library import Item
from gssl.runs.spec import plan
from gssl.ui import hosting
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.selection import selection
from gssl.ui.text import say
from gssl.ui.training import start_runs
from gssl.ui.uploads import finished_import, name_and_button, stage_files, uploader
from gssl.ui.waiting import obtain


def open_embedding(item: Item) -> None:
    try:
        start_runs([spec := plan(item.name, item.graph, obtain, library=hosting.library())])
    except GsslError:
        del st.session_state["opening"]
        raise
    selection().choose_graph(hosting.library().name_of(item.graph))
    selection().choose_runs([spec.run_id])
    st.session_state.pop("opening", None)
    st.switch_page("pages/embeddings.py")


def add_embedding() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        graph_picker()
    graph = chosen_graph()
    say(
        f"It needs a row for each of this graph's {graph.graphs or graph.nodes:,} "
        f"{'graphs' if graph.graphs else 'nodes'}. It is then scored, viewed and compared like any run."
    )
    file = uploader("CSV or Parquet with a column of node ids, or .npy with the rows in the graph's order", False)
    if not file:
        return
    upload, (path,) = stage_files([file])
    name, replace, pressed = name_and_button(
        Path(path).name.partition(".")[0][:50] or "my embedding", upload, "Add", graph=graph
    )
    job = AddEmbedding(upload=upload, file=path, graph=graph, name=name, owner=hosting.owner(), replace=replace)
    if item := finished_import(upload, job if pressed else None):
        st.session_state["opening"] = item
        st.rerun()
