"""Controls that Compare's views share."""

from collections.abc import Sequence

import streamlit as st

from gssl.data import catalogue, download
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.runs.loading import check_name
from gssl.server import visitors
from gssl.tasks.choice import fitting_tasks
from gssl.ui.graph_picker import own_graphs
from gssl.ui.methods import working_cards
from gssl.ui.options import linked, pick_many, set_option
from gssl.ui.selection import selection
from gssl.ui.text import escape
from gssl.views.start.example import HETEROPHILIC, HOMOPHILIC

MOST_SEEDS = 30
GRAPH_OPTIONS = ("first", "second", "on", "graphs")  # where the views keep their graphs


def at_hand(*names: str) -> bool:
    return not any(download.missing(catalogue.recipe(name)) for name in names)


def good_graphs() -> tuple[str, str]:
    """A homophilic and a heterophilic one."""
    return ("cora", "texas") if at_hand("cora", "texas") else (HOMOPHILIC, HETEROPHILIC)


def methods_picker(
    default: list[str],
    graphs: Sequence[GraphRef] = (),
    most: int = 30,
    without: Sequence[str] = (),
    key: str = "methods",
    task: str | None = None,
    one_task: bool = False,
) -> list[str]:
    """Offers the methods that fit all of `graphs`, and the embeddings that were added to them."""
    library, cards = visitors.library(), working_cards()
    fitting = {
        name: card
        for name, card in cards.items()
        if all(fitting_tasks(card, graph) for graph in graphs) and task in (None, *card.tasks)
    }
    titles = {
        name: card.title + " (labels)" * card.uses_labels for name, card in fitting.items() if name not in without
    }
    added = (name for name in library.embedding_names() if all(name in library.embeddings(graph) for graph in graphs))
    titles |= {name: name for name in added if name not in without}
    default = [name for name in default if name in titles] or list(titles)[:1]
    explanation = (
        f"Up to {most}, for one task: a pick that discovers classes drops those that do not." if one_task else None
    )

    def narrowed(names: list[str]) -> list[str]:
        return [name for name in names if not one_task or discovers(name) == discovers(names[-1])]

    return pick_many("Methods", key, titles, default, most, narrowed, width=370, help=explanation)


def discovers(method: str) -> bool:
    """Its scores are of another task, so they share no axis with a classifier's."""
    card = working_cards().get(method)
    return bool(card and card.tasks[0] == "discovery")


def seeds_picker(default: int = 1) -> list[int]:
    explanation = "How many times each run is repeated. It takes several to show that a trained method is ahead."
    counts = range(1, MOST_SEEDS + 1)
    return list(range(st.selectbox("Seeds", counts, width=85, help=explanation, **linked("seeds", counts, default))))


def drop_unknown_graphs() -> None:
    """Take out of the views' choices any graph that was deleted or mistyped, and say so until the choices change."""
    options, own, faults = selection().options, own_graphs(), []
    for key in GRAPH_OPTIONS:
        kept = []
        for name in filter(None, options.get(key, "").split("|")):
            try:
                check_name(name if name in own else name.partition(":")[0], own)
                kept.append(name)
            except GsslError as error:
                faults.append(f"{name} is left out. {str(error).partition(' Choose from:')[0]}")
        set_option(key, "|".join(kept))
    if faults:
        st.session_state["dropped_graphs"] = (dict(options), list(dict.fromkeys(faults)))
    chosen, faults = st.session_state.get("dropped_graphs", (None, []))
    if chosen == options:
        st.warning(escape(" ".join(faults)), icon=":material/info:")
