"""Lists the methods for a page, and reports the plugins that fail to load."""

import streamlit as st

from gssl.methods.card import Card
from gssl.runs.cards import cards_and_faults
from gssl.ui.text import escape
from gssl.ui.waiting import obtain


def working_cards() -> dict[str, Card]:
    """Returns the cards of the methods that load, and notes the others for `plugin_faults`."""
    cards, faults = cards_and_faults(obtain)
    st.session_state["plugin_faults"] = faults
    return cards


def plugin_faults() -> None:
    """Shows a warning for each plugin that `working_cards` left out."""
    for name, fault in st.session_state.get("plugin_faults", {}).items():
        st.warning(escape(f"The plugin {name} is left out. {fault}"), icon=":material/extension_off:")
