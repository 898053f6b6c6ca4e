"""Draws Plotly figures on pages, through a component that updates them in place (`chart.js`)."""

import base64
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from plotly.io.json import to_json_plotly
from pydantic import ValidationError

from gssl.figures.paper.job import SaveFigure, SaveRequest
from gssl.runs.export import file_stem
from gssl.server.plotly_js import PLOTLY_ROUTE
from gssl.ui.waiting import peek, ready

_FILES = ("chart_export.js", "chart_layout.js", "chart.js")
SCRIPT = "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in _FILES)
Handler = Callable[[Any], None] | None
OFFER_SECONDS = 3  # a file is sent again for this long, since a live page may skip a redraw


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

    drawn, stem, saving = to_json_plotly(figure.to_dict()), file_stem(*subject, alt), f"{key}-saving"

    def save(request: Any) -> None:
        with suppress(ValidationError):  # which only a forged request gives
            job = SaveFigure(figure=drawn, asked=SaveRequest.model_validate(request), token=secrets.token_hex(8))
            st.session_state[saving] = job, stem

    data = {
        "figure": drawn,
        "saved": _saved_file(key),
        "plotly": PLOTLY_ROUTE.path,
        "alt": alt,
        "file": stem,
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
        on_save_change=partial(report, "save", save),
    )
    if saving in st.session_state:
        ready(st.session_state[saving][0], patience=0)


def _saved_file(key: str) -> dict[str, str] | None:
    """Returns the file that a worker has just drawn for this chart, if there is one."""
    job, stem = st.session_state.get(f"{key}-saving", (None, ""))
    if job and (content := peek(job)) is not None:
        job.entry.remove()
        del st.session_state[f"{key}-saving"]
        file = {"token": job.token, "name": f"{stem}.{job.asked.kind}", "base64": base64.b64encode(content).decode()}
        st.session_state[f"{key}-saved"] = file, time.monotonic() + OFFER_SECONDS
    if st.session_state.get(f"{key}-saved", (None, 0))[1] > time.monotonic():
        return st.session_state[f"{key}-saved"][0]
    st.session_state.pop(f"{key}-saved", None)
    return None
