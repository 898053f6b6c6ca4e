"""This form brings in an embedding that was trained elsewhere."""

from functools import partial
from pathlib import Path
from typing import Any, get_args

import streamlit as st

from gssl.errors import GsslError
from gssl.importing.option_values import RowOrder
from gssl.library.records import Item
from gssl.runs.spec import plan
from gssl.server import visitors
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.selection import selection
from gssl.ui.text import say
from gssl.ui.training import start_runs
from gssl.ui.waiting import obtain
from gssl.ui.widgets import bound
from gssl.views.library.jobs import AddEmbedding, PreviewEmbedding
from gssl.views.library.uploads import (
    ROLES,
    ask_about,
    finished_import,
    name_and_button,
    option_title,
    show_notes,
    stage_files,
    uploader,
)

ROW_ORDER_HELP = "For rows without ids. By number, row 0 is node 0; by graph, it is the first node of the node table."


def open_embedding(item: Item) -> None:
    """Starts the run that scores an added embedding, and switches to the Embeddings page."""
    try:
        spec = plan(item.name, item.graph, obtain, library=visitors.library())
        start_runs([spec])
    except GsslError:
        del st.session_state["opening"]
        raise
    selection().choose_graph(visitors.library().name_of(item.graph))
    selection().choose_runs([spec.run_id])
    st.session_state.pop("opening", None)
    st.switch_page("pages/embeddings.py")


def add_embedding() -> None:
    """Shows the form: choose the graph, drop the file, settle how its rows match the nodes, and add it."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        graph_picker()
    graph = chosen_graph()
    say(
        f"It needs a row for each of this graph's {graph.graphs or graph.nodes:,} "
        f"{'graphs' if graph.graphs else 'nodes'}. It is then scored, viewed and compared like any run."
    )
    file = uploader("CSV or Parquet with a column of node ids, or .npy with a row for each node", several=False)
    if not file:
        return
    upload, (path,) = stage_files([file])
    if item := finished_import(upload):
        _open_next(item)
    chosen = st.session_state.setdefault(f"choices-{upload}-{graph.digest}", {"id": None, "row_order": None})
    preview = obtain(PreviewEmbedding(upload=upload, file=path, graph=graph, **chosen))
    with st.container(horizontal=True):
        if preview.ids:
            _option_box(ROLES["id"], "id", preview.ids, chosen)
        _option_box(option_title("row_order"), "row_order", get_args(RowOrder), chosen, ROW_ORDER_HELP)
    with st.container():  # one place for whatever is said, so that the button below keeps its own
        ask_about(preview.ambiguities, {"id": preview.ids, "row_order": get_args(RowOrder)}, chosen.__setitem__)
        if not preview.ambiguities:
            show_notes(preview.notes)
    default = Path(path).name.partition(".")[0][:50] or "my embedding"
    name, replace, pressed = name_and_button(default, upload, "Add", bool(preview.ambiguities), graph)
    job = AddEmbedding(
        upload=upload, file=path, graph=graph, name=name, owner=visitors.owner(), replace=replace, **chosen
    )
    if pressed and (item := finished_import(upload, job)):
        _open_next(item)


def _option_box(
    label: str, name: str, options: tuple[str, ...], chosen: dict[str, Any], help: str | None = None
) -> None:
    control = bound(f"embedding-{name}", chosen[name], partial(chosen.__setitem__, name))
    st.selectbox(label, options, None, help=help, placeholder="Guess", width=180, **control)


def _open_next(item: Item) -> None:
    st.session_state["opening"] = item
    st.rerun()
