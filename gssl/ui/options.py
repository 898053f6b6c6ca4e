"""These controls keep their values in the URL, so that a link opens the same view."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st

from gssl.errors import GsslError
from gssl.settings import Setting, Value, show
from gssl.ui.selection import selection, write_url
from gssl.ui.text import escape, title
from gssl.ui.widgets import bound, setting_widget

Option = TypeVar("Option", bound=Value)


def _text(value: Value) -> str:
    return value if isinstance(value, str) else show(value)


def option(name: str, allowed: Iterable[Option], default: Option | None = None) -> Option:
    """Returns a URL option's value. A missing or wrong one gives `default`, or else the first allowed value."""
    known = {_text(value): value for value in allowed}
    return known.get(selection().options.get(name, ""), next(iter(known.values())) if default is None else default)


def set_option(name: str, value: Value, default: Value = "") -> None:
    """Writes an option to the URL, or removes it if it has its default value."""
    selection().options[name] = "" if value == default else _text(value)
    write_url()  # a fragment's rerun would not


def linked(name: str, allowed: Iterable[Option], default: Option | None = None) -> dict[str, Any]:
    """Returns the keyword arguments that make a widget show and set a URL option."""
    allowed = list(allowed)
    usual = allowed[0] if default is None else default
    return bound(f"option-{name}", option(name, allowed, usual), lambda value: set_option(name, value, usual))


def pick(label: str, name: str, titles: Mapping[Option, str], **more: Any) -> Option:
    """Draws a select box for the URL option `name`, and returns the chosen key of `titles`."""
    return st.selectbox(label, list(titles), format_func=titles.__getitem__, **linked(name, titles), **more)


def pick_many(
    label: str,
    name: str,
    titles: Mapping[str, str],
    default: list[str],
    most: int,
    restrict: Callable[[list[str]], list[str]] = list,
    **more: Any,
) -> list[str]:
    """Draws a multiselect for a URL option. A pick past `most` drops the oldest, and none gives `default`."""
    given = dict.fromkeys(filter(None, selection().options.get(name, "").split("|")))
    chosen = restrict([value for value in given if value in titles or more.get("accept_new_options")][:most]) or default

    def change(values: list[str]) -> None:
        set_option(name, "|".join(values[-most:]), "|".join(default))

    options = list(dict.fromkeys([*titles, *chosen]))
    more |= bound(f"option-{name}", chosen, change)
    st.multiselect(label, options, format_func=lambda key: titles.get(key, key), wrap=True, select_all=False, **more)
    return chosen


def switch(label: str, name: str, **more: Any) -> bool:
    return st.toggle(label, **linked(name, (False, True)), **more)


def linked_setting(setting: Setting) -> Value:
    """Draws a setting's widget, bound to the URL, and returns its value. A value that is not allowed is undone."""

    def change(new: Value) -> None:
        try:
            set_option(setting.name, setting.parse(new), setting.default)
        except GsslError as error:
            st.toast(escape(error), icon=":material/error:")

    try:
        value = setting.parse(selection().options.get(setting.name) or setting.default)
    except GsslError:
        value = setting.default
    setting_widget(setting, value, "option", change, sliders=True)
    return value


def views(questions: Mapping[str, str]) -> str:
    """Draws the title and the switch between views, and returns the chosen view. `questions` has their titles."""
    with st.container(horizontal=True, vertical_alignment="center"):
        title(questions[option("view", questions)])
        return st.segmented_control(
            "View", list(questions), required=True, wrap=True, label_visibility="collapsed", **linked("view", questions)
        )
