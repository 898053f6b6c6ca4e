"""A visitor selects a node by typing its id, or by clicking it in any chart or table."""

from functools import partial

import pandas as pd
import streamlit as st

from gssl.errors import GsslError
from gssl.runs.export import csv_bytes
from gssl.runs.node_table import NodeTable
from gssl.ui.selection import selection
from gssl.ui.widgets import bound


def choose_node(node_id: str) -> None:
    selection().node = node_id
    st.rerun()  # the whole page, also from within a live fragment


def choose_position(table: NodeTable, position: int) -> None:
    choose_node(str(table.ids[position]))


def selected_node(table: NodeTable) -> int | None:
    """Returns the selected node's position, or None. The inspector warns of an id that the graph lacks."""
    try:
        return table.position(selection().node) if selection().node else None
    except GsslError:
        return None


def inspecting() -> bool:
    """Tells whether the inspector is open, which leaves a page three quarters of its width."""
    return bool(selection().node) and selection().options.get("inspector") != "folded"


def node_box(placeholder: str = "Type an id") -> None:
    typed = bound("node", selection().node, lambda text: setattr(selection(), "node", text.strip()))
    explanation = "Type an id, or click a node in any chart, to inspect it. It stays selected on every page."
    st.text_input("Node", width=115, placeholder=placeholder, help=explanation, **typed)


def _cell_clicked(key: str, rows: pd.DataFrame, id_columns: list[str]) -> None:
    for row, column in st.session_state[key].selection.cells:
        choose_node(rows[column if column in id_columns else id_columns[0]].iloc[row])


def node_rows(rows: pd.DataFrame, key: str, id_columns: list[str], height: int) -> None:
    """Shows a table in which a click selects a node, unless no column holds nodes."""
    numbers = {name: st.column_config.NumberColumn(format="%.2f") for name in rows.select_dtypes(float)}
    on_select = partial(_cell_clicked, key, rows, id_columns)
    st.dataframe(
        rows,
        height=height,
        hide_index=True,
        row_height=28,
        column_config=numbers,
        key=key,
        on_select=on_select if id_columns else "ignore",
        selection_mode="single-cell",
        placeholder="",
    )


def save_and_clear(rows: pd.DataFrame, name: str, key: str) -> None:
    """Shows buttons that download and clear a selection that is kept in the session under `key`."""
    st.download_button(
        "CSV",
        lambda: csv_bytes([rows.columns, *rows.itertuples(index=False)]),
        f"{name}.csv",
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
    )
    st.button("Clear", icon=":material/close:", type="tertiary", on_click=st.session_state.pop, args=(key, None))
