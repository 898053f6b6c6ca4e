"""Lists the methods for a page, and reports the plugins that fail to load."""

from collections.abc import Sequence

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.methods import registry
from gssl.methods.card import Card
from gssl.runs.cards import cards_and_faults
from gssl.runs.run import finished_runs
from gssl.runs.spec import RunSpec
from gssl.ui.text import escape
from gssl.ui.waiting import obtain


def working_cards() -> dict[str, Card]:
    """Returns the cards of the methods that load, and notes the others for `plugin_faults`."""
    cards, faults = cards_and_faults(obtain)
    st.session_state["plugin_faults"] = faults
    return cards


def trained_elsewhere(graphs: Sequence[GraphRef]) -> dict[str, list[RunSpec]]:
    """Finds the methods that this server lacks, such as a notebook's, among the classification runs on these graphs.

    Each has its newest run on every graph or, where it has none, the run that it would have. The newest comes first.
    """
    offered, digests = {*registry.names(), registry.ADDED}, {graph.digest for graph in graphs}
    newest: dict[str, dict[str, RunSpec]] = {}
    for spec in (run.spec for run in finished_runs()):
        if spec.method not in offered and spec.graph.digest in digests and spec.task.name in ("nodes", "graphs"):
            newest.setdefault(spec.method, {}).setdefault(spec.graph.digest, spec)
    return {
        method: [
            (specs.get(graph.digest) or next(iter(specs.values()))).model_copy(update={"graph": graph})
            for graph in graphs
        ]
        for method, specs in newest.items()
    }


def plugin_faults() -> None:
    """Shows a warning for each plugin that `working_cards` left out."""
    for name, fault in st.session_state.get("plugin_faults", {}).items():
        st.warning(escape(f"The plugin {name} is left out. {fault}"), icon=":material/extension_off:")
