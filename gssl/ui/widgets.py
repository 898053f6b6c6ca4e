"""These widgets show a value that is kept elsewhere, and report changes to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from gssl.errors import GsslError
from gssl.settings import Setting, Value, show
from gssl.ui.text import escape


@dataclass
class _Widget:
    """Records a widget in the browser, with the value that it was given or last reported."""

    generation: int
    value: Any


def bound(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Returns the keyword arguments that make a widget show `value` and report only what the visitor does.

    A widget in a closed popover is never sent a new value, so when the value has moved without it,
    the widget is replaced by one with a new key. What each one holds is noted here, because Streamlit
    forgets that whenever a page ends early, and then takes the browser's old value for an edit.
    """
    widgets: dict[str, _Widget] = st.session_state.setdefault("bound_widgets", {})
    widget = widgets.setdefault(key, _Widget(0, value))
    if widget.value != value:
        widget = widgets[key] = _Widget(widget.generation + 1, value)
    state_key = f"{key}-{widget.generation}"

    def report() -> None:
        if (new := st.session_state[state_key]) != widget.value:
            widget.value = new
            on_change(new)

    st.session_state[state_key] = value
    return {"key": state_key, "on_change": report}


def setting_widget(
    setting: Setting, value: Value, key: str, on_change: Callable[[Value], None], sliders: bool = False
) -> None:
    """Draws a setting's widget. It reports any number that is typed, so the caller must check that before using it.

    A field with limits of its own would keep a wrong number from the server, which would go on with an earlier one.
    """
    label = setting.label
    key = f"{key}-{setting.name}"
    explanation = f"{setting.help}  \nIn commands it is `{setting.name}`: {setting.allowed}."
    if setting.kind == "boolean":
        st.toggle(label, help=explanation, **bound(key, value, on_change))
        return
    if setting.kind == "string" and not setting.choices:
        st.text_input(label, help=explanation, **bound(key, show(value), on_change))
        return
    if setting.kind == "string":
        st.selectbox(label, setting.choices, help=explanation, **bound(key, value, on_change))
        return
    whole = setting.kind == "integer"
    number, default = float(value), float(setting.default)
    state = bound(key, number, lambda new: on_change(int(new) if whole and new % 1 == 0 else new))
    with st.container(gap="xxsmall"):
        if sliders and not whole and setting.maximum == 1 and 0 <= number <= 1:
            st.slider(label, 0.0, 1.0, step=0.1, format="%g", help=explanation, **state)
        else:
            step = 1.0 if whole or default >= 2 else 0.05 if default >= 0.05 else 1e-4
            st.number_input(label, step=step, format="%g", help=explanation, **state)
        try:
            setting.parse(value)
        except GsslError as error:
            st.markdown(f":small[:red[{escape(error)}]]")
