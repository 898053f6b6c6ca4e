"""Draws Plotly figures on pages, through a component that updates them in place (`chart.js`)."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from plotly.io.json import to_json_plotly

from gssl.runs.export import file_stem
from gssl.server.plotly_js import PLOTLY_ROUTE

_FILES = ("chart_export.js", "chart_layout.js", "chart.js")
SCRIPT = "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in _FILES)
Handler = Callable[[Any], None] | None


def chart(
    figure: go.Figure,
    key: str,
    alt: str,
    height: int,
    revision: str = "",
    on_click: Handler = None,
    on_lasso: Handler = None,
    on_brush: Handler = None,
    subject: Sequence[str] = (),
) -> None:
    """Draws a figure `height` pixels high, described by `alt`. Its zoom survives redraws until `revision` changes.

    `on_click` gets a point's `customdata`, `on_lasso` a list of them, and `on_brush` a panel's index and two x values.
    Saved files are named after the `subject`, such as the methods and the graph, and then after `alt`.
    """

    def report(event: str, handler: Handler) -> None:
        if handler and (value := st.session_state[key][event]) is not None:
            handler(value)

    data = {
        "figure": to_json_plotly(figure.to_dict()),
        "plotly": PLOTLY_ROUTE.path,
        "alt": alt,
        "file": file_stem(*subject, alt),
        "height": height,
        "revision": revision or key,
        "clickable": on_click is not None,
        "tool": "lasso" if on_lasso else "select" if on_brush else "zoom",
    }
    st.components.v2.component("gssl_chart", js=SCRIPT, isolate_styles=False)(
        key=key,
        data=data,
        on_clicked_change=partial(report, "clicked", on_click),
        on_selected_change=partial(report, "selected", on_lasso or on_brush),
    )
