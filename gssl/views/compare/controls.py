"""Compare's views share these controls."""

from collections.abc import Mapping, Sequence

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

MOST_SEEDS = 30
BASELINES = ("raw", "ss-kmeans")
GRAPH_OPTIONS = ("first", "second", "on", "graphs")  # where the views keep their graphs


def downloaded(*names: str) -> bool:
    return not any(download.missing(catalogue.recipe(name)) for name in names)


def default_graphs() -> tuple[str, str]:
    """Names a homophilic and a heterophilic graph that need no download."""
    return ("cora", "texas") if downloaded("cora", "texas") else ("words:homophily=0.9", "words:homophily=0.1")


def methods_picker(
    default: list[str],
    graphs: Sequence[GraphRef] = (),
    most: int = 30,
    without: Sequence[str] = (),
    key: str = "methods",
    task: str | None = None,
    one_task: bool = False,
    more: Mapping[str, str] | None = None,
) -> list[str]:
    """Offers the methods that fit all of `graphs`, the embeddings that were added to them, and `more` titles."""
    library = visitors.library()
    titles = {
        name: card.label
        for name, card in working_cards().items()
        if all(fitting_tasks(card, graph) for graph in graphs) and task in (None, *card.tasks)
    }
    added = (name for name in library.embedding_names() if all(name in library.embeddings(graph) for graph in graphs))
    titles |= {name: name for name in added} | dict(more or {})
    titles = {name: title for name, title in titles.items() if name not in without}
    default = [name for name in default if name in titles] or list(titles)[:1]
    if not one_task:
        return pick_many("Methods", key, titles, default, most, width=370)

    def comparable(names: list[str]) -> list[str]:
        return [name for name in names if baseline_of(name) == baseline_of(names[-1])]

    explanation = f"Up to {most}, for one task: a pick that discovers classes drops those that do not."
    return pick_many("Methods", key, titles, default, most, comparable, width=370, help=explanation)


def baseline_of(method: str) -> str:
    """Names the baseline that does a method's usual task. Methods share a chart only if they share their baseline."""
    cards = working_cards()
    fitting = (name for name in BASELINES if method in cards and cards[method].tasks[0] in cards[name].tasks)
    return next(fitting, BASELINES[0])


def seeds_picker(default: int = 1) -> list[int]:
    explanation = "How many times each run is repeated. It takes several to show that a trained method is ahead."
    counts = range(1, MOST_SEEDS + 1)
    return list(range(st.selectbox("Seeds", counts, width=85, help=explanation, **linked("seeds", counts, default))))


def drop_unknown_graphs() -> None:
    """Removes from the views' choices any graph that was deleted or mistyped, and says so until the choices change."""
    options = selection().options
    own = own_graphs()
    faults = []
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
