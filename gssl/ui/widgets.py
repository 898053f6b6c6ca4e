"""Widgets that show a value kept elsewhere, and report changes to it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from gssl.settings import Setting, Value


def bound(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments for any widget, so that it shows `value` and reports only what the visitor does.

    A widget in a closed popover never hears of a new value, and would later report its old one as
    a change. So when the value has moved without it, the widget is replaced by one with a new key.
    """
    generations = st.session_state.setdefault("widget_generations", {})
    if st.session_state.get(f"{key}-{generations.setdefault(key, 0)}", value) != value:
        generations[key] += 1
    key = f"{key}-{generations[key]}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def setting_widget(
    setting: Setting, value: Value, key: str, on_change: Callable[[Value], None], sliders: bool = False
) -> None:
    label = setting.name.replace("_", " ").capitalize()
    common: dict[str, Any] = bound(f"{key}-{setting.name}", value, on_change) | {"help": setting.help}
    if setting.kind == "boolean":
        st.toggle(label, **common)
    elif setting.kind == "string":
        st.selectbox(label, setting.choices, **common)
    elif sliders and setting.kind == "number" and setting.maximum == 1:
        st.slider(label, 0.0, 1.0, step=0.1, format="%g", **common)
    elif setting.kind == "integer":
        low, high = int(setting.minimum or 0), int(setting.maximum or 10**9)
        st.number_input(label, low, high, step=1, **common)
    else:
        step = 1.0 if float(setting.default) >= 2 else 0.05 if float(setting.default) >= 0.05 else 1e-4
        st.number_input(label, setting.minimum, setting.maximum, step=step, format="%g", **common)
