"""This form brings in a graph: drop the files, correct the guessed columns, and import."""

import io
import re
import zipfile
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import streamlit as st

from gssl.errors import GsslError
from gssl.importing.log import OPTION
from gssl.importing.option_values import DecimalMark, Ends, FeatureLists, LabelLists, Layout, Separator
from gssl.importing.request import LIST_OPTIONS, ImportRequest, Preview
from gssl.library.records import Item
from gssl.server import limits, visitors
from gssl.server.visitors import shared
from gssl.store import paths
from gssl.ui.selection import selection
from gssl.ui.text import escape
from gssl.ui.waiting import obtain
from gssl.ui.widgets import bound
from gssl.views.library.jobs import GuessFileRoles, ImportGraph, PreviewImport
from gssl.views.library.uploads import (
    ROLES,
    ask_about,
    finished_import,
    in_page_words,
    name_and_button,
    option_title,
    show_notes,
    stage_files,
    uploader,
)

MOST_FEATURE_CHOICES = 200  # a wider table gets no list of its columns
FILE_ROLES = {"file": "Edges", "nodes": "Node table", "features": "Feature file"}
# The options under Details, with their values. An option without any takes text.
DETAILS: dict[str, tuple[Any, ...]] = {
    "layout": get_args(Layout),
    "ends": get_args(Ends),
    "separator": get_args(Separator),
    "decimal": get_args(DecimalMark),
    "label_lists": get_args(LabelLists),
    "feature_lists": get_args(FeatureLists),
    **dict.fromkeys(("header", "nodes_header", "directed", "bipartite", "scale"), (True, False)),
    **dict.fromkeys(("sheet", "nodes_sheet", "unlabelled"), ()),
}


@dataclass
class Form:
    """A form remembers the visitor's corrections to one upload, and the last preview that succeeded."""

    corrections: dict[str, Any] = field(default_factory=dict)  # fields of `ImportRequest`
    preview: Preview = field(default_factory=Preview)

    def correct(self, name: str, value: Any) -> None:
        if name in LIST_OPTIONS and isinstance(value, str):
            value = tuple(filter(None, value.split(",")))
        if name in ("file", "layout", "separator", "header"):  # the edges' columns get other names
            for role in ("source", "target", "weight"):
                self.corrections.pop(role, None)
        if name in ("source", "target") and self.corrections.get("weight") == value:
            del self.corrections["weight"]
        if name == "feature_columns" and self.corrections.get("text_columns"):  # a text is one of the features
            self.corrections["text_columns"] = tuple(text for text in self.corrections["text_columns"] if text in value)
        self.corrections[name] = value

    def control(self, name: str, value: Any, convert: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
        """Returns the arguments for a widget that shows `value` and corrects the option `name` when it changes."""
        return bound(f"import-{name}", value, lambda new: self.correct(name, convert(new)))


def add_graph() -> None:
    """Shows the uploader and, once it has files, their preview with the controls to correct and import them."""
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    with left:
        label = "An edge table with an optional node table and feature file, or one file that holds a whole graph"
        files = uploader(label, several=True)
    right.download_button("Sample files", _sample_zip, "gssl-sample.zip", icon=":material/download:", on_click="ignore")
    if not files:
        if item := st.session_state.get("imported"):
            _show_imported(item)
        st.caption(
            "Edge lists, adjacency matrices and adjacency lists as CSV, other text, Excel or Parquet; GraphML, GEXF, "
            "GML, JSON and Pajek; Matrix Market, MATLAB and NumPy; the files of LINQS, OGB and Neo4j. Any of them may "
            "be gzipped. Edge weights are kept, and free text becomes features."
            + (" Other visitors will not see your upload." if shared() else "")
        )
        return

    upload, staged = stage_files(files)
    if item := finished_import(upload):
        _finish(item)
    form: Form = st.session_state.setdefault(f"choices-{upload}", Form())
    request = obtain(GuessFileRoles(upload=upload, files=staged)).model_copy(update=form.corrections)
    fault = ""
    try:
        form.preview = obtain(PreviewImport(upload=upload, options=request))
    except GsslError as error:  # the controls stay, since one of them may mend it
        fault = str(error)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        _column_boxes(form)
        _columns_box(form, "feature_columns", "From the file" if request.features else "None")
        with st.popover("Details", icon=":material/tune:"), st.grid(3, width=560):
            if len(staged) > 1:
                _file_boxes(form, request, staged)
            _columns_box(form, "text_columns", "None")
            _detail_boxes(form)
    with st.container():  # one place for any number of messages, so that the button below keeps its own
        if fault:
            st.error(in_page_words(fault))
        else:
            ask_about(form.preview.ambiguities, _possible_answers(form.preview), form.correct)

    blocked = bool(fault or form.preview.ambiguities)
    name, replace, pressed = name_and_button(visitors.library().name_for(request), upload, "Import", blocked)
    _show_tables(form.preview)
    if pressed:
        allowed = limits.current_limits()
        most = (allowed.nodes, limits.EDGES_PER_NODE * allowed.nodes) if allowed else None
        owner = visitors.owner()
        job = ImportGraph(upload=upload, options=request, name=name, owner=owner, replace=replace, limits=most)
        if item := finished_import(upload, job):
            _finish(item)


def _sample_zip() -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for path in sorted((paths.ASSETS / "sample").glob("*.csv")):
            archive.write(path, path.name)
    return file.getvalue()


def _finish(item: Item) -> None:
    st.session_state["imported"] = item
    selection().choose_graph(item.name)
    st.rerun()


def _possible_answers(preview: Preview) -> dict[str, Collection[Any]]:
    """Returns the values that the button under an ambiguity may give each option."""
    columns = {role: (*names, "") for role, names in preview.choices.items()}
    return {**DETAILS, **columns, "unlabelled": ("-1", "")}


def _column_boxes(form: Form) -> None:
    """Shows a box for the column in each role. It starts empty where the guess is ambiguous."""
    preview = form.preview
    ambiguous = {option["name"] for text in preview.ambiguities for option in re.finditer(OPTION, text)}
    for role, label in ROLES.items():
        if role not in preview.choices:
            continue
        value = getattr(preview, role) if form.corrections.get(role) is None else form.corrections[role]
        columns = [*preview.choices[role], value]
        if role in ("weight", "label", "split"):
            columns.append("")
        is_open = role in ambiguous and role not in form.corrections
        st.selectbox(
            label,
            list(dict.fromkeys(columns)),
            index=None if is_open else 0,
            format_func=lambda name: name or "None",
            width=125,
            placeholder="Choose",
            **form.control(role, None if is_open else value),
        )


def _columns_box(form: Form, role: str, placeholder: str) -> None:
    """Shows a box for a role that several columns can have."""
    columns = list(dict.fromkeys(form.preview.choices.get(role, ())))
    if not 0 < len(columns) <= MOST_FEATURE_CHOICES:
        return
    chosen = form.corrections.get(role, getattr(form.preview, role))
    st.multiselect(
        option_title(role.replace("_", "-")),
        columns,
        width=240 if role == "feature_columns" else "stretch",
        wrap=False,
        placeholder=placeholder,
        **form.control(role, [name for name in chosen if name in columns], tuple),
    )


def _file_boxes(form: Form, request: ImportRequest, staged: list[str]) -> None:
    """Shows a box for the file in each role. Only the upload's own paths are accepted."""
    for role, label in FILE_ROLES.items():
        options: list[str | None] = [*staged] if role == "file" else [*staged, None]
        st.selectbox(
            label,
            options,
            format_func=lambda path: Path(path).name if path else "None",
            **form.control(role, getattr(request, role), lambda path: path if path in staged else None),
        )


def _detail_boxes(form: Form) -> None:
    for name, values in DETAILS.items():
        label = option_title(name)
        value = form.corrections.get(name)
        if values:
            st.selectbox(label, values, None, _value_label, placeholder="Guess", **form.control(name, value))
        elif name == "unlabelled":
            control = form.control(name, ",".join(value or ()), lambda text: text or None)
            st.text_input(label, placeholder="Guess", help="The labels that mean none, with commas.", **control)
        else:
            st.text_input(label, placeholder="Guess", **form.control(name, value or "", lambda text: text or None))


def _value_label(value: str | bool) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return value


def _show_tables(preview: Preview) -> None:
    widths = [min(len(table.columns), 6) + 1 for table in preview.tables]
    for table, column in zip(preview.tables, st.columns(widths or 1), strict=False):
        column.caption(escape(f"{table.role.capitalize()}: {table.file}, {table.row_count:,} rows"))
        column.dataframe(pd.DataFrame(table.rows, columns=table.columns), hide_index=True, row_height=28, height=260)


def _show_imported(item: Item) -> None:
    graph = item.graph
    st.success(
        escape(
            f"Imported {item.name}: {graph.nodes:,} nodes, {graph.edges:,} edges, "
            f"{graph.features:,} features and {graph.classes} classes."
        ),
        icon=":material/check:",
    )
    with st.container(horizontal=True):
        inspect = st.button("See what kind of graph it is", type="primary")
        train = st.button("Train on it")
    if inspect or train:
        selection().choose_graph(item.name)
        st.switch_page("pages/graph.py" if inspect else "pages/train.py")
    if item.report:
        show_notes(item.report.notes)
