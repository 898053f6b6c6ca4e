"""Bringing in a graph: drop the files, correct the guesses, import."""

import io
import re
import zipfile
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import streamlit as st

from gssl.errors import GsslError
from gssl.importing.findings import OPTION
from gssl.importing.request import ImportRequest, Preview
from gssl.library.records import Item
from gssl.server import hosting
from gssl.server.runtime import shared
from gssl.store import paths
from gssl.ui.selection import selection
from gssl.ui.text import escape
from gssl.ui.waiting import obtain
from gssl.ui.widgets import bound
from gssl.views.library.jobs import GuessFileRoles, ImportGraph, PreviewImport
from gssl.views.library.uploads import (
    ROLES,
    ask,
    finished_import,
    name_and_button,
    on_page,
    option_title,
    report_lines,
    stage_files,
    uploader,
)

_YES_NO = {True: "Yes", False: "No"}
# The options that settle rarer doubts, with their choices; None is free text.
DETAILS: dict[str, dict[Any, str] | None] = {
    **{
        name: {value: value for value in get_args(get_args(ImportRequest.model_fields[name].annotation)[0])}
        for name in ("layout", "ends", "separator", "decimal", "label_lists", "feature_lists")
    },
    **dict.fromkeys(("header", "nodes_header", "directed", "bipartite", "scale"), _YES_NO),
    "sheet": None,
    "nodes_sheet": None,
    "unlabelled": None,
}


def _sample() -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for path in sorted((paths.ASSETS / "sample").glob("*.csv")):
            archive.write(path, path.name)
    return file.getvalue()


def add_graph() -> None:
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    with left:
        files = uploader(
            "An edge table with an optional node table and feature file, or one file that holds a whole graph", True
        )
    right.download_button("Sample files", _sample, "gssl-sample.zip", icon=":material/download:", on_click="ignore")
    if not files:
        if item := st.session_state.get("imported"):
            _welcome(item)
        st.caption(
            "Edge lists, adjacency matrices and adjacency lists as CSV, other text, Excel or Parquet; LINQS .cites "
            "with .content; GraphML, GEXF, GML and node-link JSON; .npz. Any of them may be gzipped. Ids stay text, "
            "and rows are joined by id." + (" Other visitors will not see your upload." if shared() else "")
        )
        return
    upload, staged = stage_files(files)
    if item := finished_import(upload):
        _imported(item)
    state = st.session_state.setdefault(f"choices-{upload}", {"corrections": {}, "preview": Preview()})
    request, fault = obtain(GuessFileRoles(upload=upload, files=staged)), ""
    request = request.model_copy(update=state["corrections"])
    try:
        state["preview"] = obtain(PreviewImport(upload=upload, options=request))
    except GsslError as error:  # the controls stay, since one of them may mend it
        fault = str(error)
    _corrections(state["preview"], state["corrections"], staged, request)
    with st.container():  # one place for any number of them, so that the button below keeps its own
        if fault:
            st.error(on_page(fault))
        else:
            ask(state["preview"].ambiguities, _readings(state["preview"]), partial(_correct, state["corrections"]))
    default = Path(request.file).name.partition(".")[0]
    default = re.sub(r"[ _-]*edge(s|list)?$", "", default, flags=re.IGNORECASE)[:50] or "my graph"
    default = f"my {default}" if hosting.library().reserved(default) else default
    name, replace, pressed = name_and_button(default, upload, "Import", bool(fault or state["preview"].ambiguities))
    _tables(state["preview"])
    if pressed:
        allowed = hosting.limits()
        most = (allowed.nodes, hosting.EDGES_PER_NODE * allowed.nodes) if allowed else None
        if item := finished_import(
            upload,
            ImportGraph(upload=upload, options=request, name=name, owner=hosting.owner(), replace=replace, most=most),
        ):
            _imported(item)


def _imported(item: Item) -> None:
    st.session_state["imported"] = item
    selection().choose_graph(item.name)
    st.rerun()


def _readings(found: Preview) -> dict[str, Collection[Any]]:
    columns = {role: (*names, "") for role, names in found.choices.items()}
    return {name: choices for name, choices in DETAILS.items() if choices} | columns | {"unlabelled": ("-1", "")}


def _correct(corrections: dict[str, Any], name: str, value: Any) -> None:
    if name in ("feature_columns", "unlabelled") and isinstance(value, str):
        value = tuple(filter(None, value.split(",")))
    if name in ("file", "layout", "separator", "header"):  # the edges' columns get other names
        corrections.pop("source", None)
        corrections.pop("target", None)
    corrections[name] = value


def _corrections(found: Preview, corrections: dict[str, Any], staged: list[str], request: ImportRequest) -> None:
    def control(name: str, value: Any, convert: Any = lambda value: value) -> dict[str, Any]:
        return bound(f"import-{name}", value, lambda new: _correct(corrections, name, convert(new)))

    asked = {option["name"] for ambiguity in found.ambiguities for option in re.finditer(OPTION, ambiguity)}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        for role, label in ROLES.items():
            if role in found.choices:
                value = getattr(found, role) if corrections.get(role) is None else corrections[role]
                doubted = role not in corrections and role in asked
                columns = dict.fromkeys([*found.choices[role], value, *([""] if role in ("label", "split") else [])])
                st.selectbox(
                    label,
                    list(columns),
                    None if doubted else 0,
                    lambda name: name or "None",
                    width=140,
                    placeholder="Choose",
                    **control(role, None if doubted else value),
                )
        if 0 < len(columns := dict.fromkeys(found.choices.get("feature_columns", ()))) <= 200:
            chosen = [name for name in corrections.get("feature_columns", found.feature_columns) if name in columns]
            st.multiselect(
                "Features",
                list(columns),
                width=280,
                wrap=False,
                placeholder="From the file" if request.features else "None",
                **control("feature_columns", chosen, tuple),
            )
        with st.popover("Details", icon=":material/tune:"), st.grid(3, width=560):
            for role, label in (
                {"file": "Edges", "nodes": "Node table", "features": "Feature file"}.items() if len(staged) > 1 else ()
            ):
                options = [*staged, *([None] if role != "file" else [])]
                st.selectbox(
                    label,
                    options,
                    format_func=lambda path: Path(path).name if path else "None",
                    **control(role, getattr(request, role), lambda new: new if new in staged else None),
                )
            for name, choices in DETAILS.items():
                label, value = option_title(name), corrections.get(name)
                if choices:
                    st.selectbox(
                        label, list(choices), None, choices.__getitem__, placeholder="Guess", **control(name, value)
                    )
                elif name == "unlabelled":
                    st.text_input(
                        label,
                        placeholder="Guess",
                        help="The labels that mean none, with commas.",
                        **control(name, ",".join(value or ()), lambda text: text or None),
                    )
                else:
                    st.text_input(label, placeholder="Guess", **control(name, value or "", lambda text: text or None))


def _tables(found: Preview) -> None:
    for table, column in zip(
        found.tables, st.columns([min(len(table.columns), 6) + 1 for table in found.tables] or 1), strict=False
    ):
        column.caption(escape(f"{table.role.capitalize()}: {table.file}, {table.row_count:,} rows"))
        column.dataframe(pd.DataFrame(table.rows, columns=table.columns), hide_index=True, row_height=28, height=260)


def _welcome(item: Item) -> None:
    graph = item.graph
    st.success(
        escape(
            f"Imported {item.name}: {graph.nodes:,} nodes, {graph.edges:,} edges, "
            f"{graph.features:,} features and {graph.classes} classes."
        ),
        icon=":material/check:",
    )
    with st.container(horizontal=True):
        for label, page, kind in (
            ("See what kind of graph it is", "graph", "primary"),
            ("Train on it", "train", "secondary"),
        ):
            if st.button(label, type="primary" if kind == "primary" else "secondary"):
                selection().choose_graph(item.name)
                st.switch_page(f"pages/{page}.py")
    if item.report:
        report_lines(item.report)
