"""The one way that pages draw a figure."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import plotly
import plotly.graph_objects as go
import streamlit as st
from plotly.io.json import to_json_plotly

PLOTLY_ROUTE = f"/gssl/plotly-{plotly.__version__}.min.js"
PLOTLY_FILE = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def chart(
    figure: go.Figure,
    key: str,
    alt: str,
    height: int,
    revision: str = "",
    on_click: Callable[[Any], None] | None = None,
) -> None:
    """Zoom survives redraws until `revision` changes. `on_click` gets the clicked point's `customdata`."""

    def clicked() -> None:
        if on_click and (value := st.session_state[key].clicked) is not None:
            on_click(value)

    data = {
        "figure": to_json_plotly(figure.to_dict()),
        "plotly": PLOTLY_ROUTE,
        "alt": alt,
        "height": height,
        "revision": revision or key,
        "clickable": on_click is not None,
    }
    component = st.components.v2.component("gssl_chart", js=_SCRIPT, isolate_styles=False)
    component(key=key, data=data, height=height, on_clicked_change=clicked)
