"""Choosing a graph, and getting it."""

import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from gssl.data import catalogue, download, rewiring
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, spelling
from gssl.jobs.job import Job
from gssl.runs.loading import Download, find_graph
from gssl.server import visitors
from gssl.server.workers import jobs
from gssl.settings import Setting, Value, resolve, show, split_options
from gssl.store import paths
from gssl.ui.selection import find_run, selection
from gssl.ui.text import escape
from gssl.ui.waiting import need, obtain, start
from gssl.ui.widgets import bound, setting_widget

RECHECK_SECONDS = 5


def own_graphs() -> dict[str, GraphRef]:
    """The visitor's imports. A graph from Python has no name here, but a link to one of its runs opens it."""
    library, seen, run = visitors.library(), st.session_state.setdefault("own_graphs", {}), find_run(selection().run)
    imported, linked = library.graphs(), {}
    if (
        run
        and not run.spec.graph.listed
        and (name := library.name_of(run.spec.graph)).partition(":")[0] not in imported
    ):
        linked[name] = run.spec.graph
        if spelling(name.partition(":")[0]) not in catalogue.listings() and not run.spec.graph.origin:
            seen |= linked
    return {name: graph for name, graph in (seen | linked).items() if graph.entry.complete} | imported


@lru_cache(maxsize=1)
def _catalogue_titles(*while_these_hold: object) -> dict[str, str]:
    """Looking for every graph's files takes longer than drawing a page."""
    recipes = (catalogue.recipe(name) for name in catalogue.listings())
    return {
        recipe.name: recipe.listing.title + (" (download)" if download.missing(recipe) else "") for recipe in recipes
    }


def graph_titles() -> dict[str, str]:
    """By the name to select, which for a dial is that of its defaults."""
    own = {name: name for name, graph in own_graphs().items() if not graph.origin}
    return own | _catalogue_titles(paths.home(), paths.data_folder(), int(time.monotonic() / RECHECK_SECONDS))


def family(name: str, titles: dict[str, str]) -> str | None:
    """The entry of `titles` that this name is a valid form of."""
    if name in titles:
        return name
    try:
        base = rewiring.parse_name(name)[0]
        return base if base in titles else catalogue.recipe(catalogue.recipe(base).listing.name).name
    except GsslError:
        return None


def graph_box(label: str, key: str, name: str, choose: Callable[[str], None], **more: Any) -> None:
    titles = graph_titles()
    value = family(name, titles)
    chosen = bound(key, value, lambda new: choose(new or ""))
    options: dict[str, Any] = {"placeholder": "Choose a graph", "width": 190} | more
    st.selectbox(
        label,
        list(titles),
        None if value is None or "placeholder" in more else 0,
        titles.__getitem__,
        **chosen,
        **options,
    )


def dial(key: str, name: str, choose: Callable[[str], None]) -> None:
    """A synthetic graph's options, or the rewiring of any other graph that has classes.

    Values that make no graph go into the name too. The page refuses that name, and the dial stays to mend it.
    """
    try:
        base, given = split_options(name)
        generated = catalogue.has_options(base)
        options = catalogue.recipe(base).listing.options if generated else rewiring.OPTIONS
        given = {option.lower(): value for option, value in given.items() if option.lower() != "edges"}
        values = resolve(map(_without_limits, options), given)
    except GsslError:
        return
    if not (generated or given or ((graph := graph_if_loaded(base)) and graph.classes > 1 and not graph.graphs)):
        return

    def change(option: str, value: Value) -> None:
        choose(rewiring.with_options(base, catalogue.stated(options, values | {option: value})))

    homophily = show(values["homophily"])
    label = f"Homophily {homophily}" if generated else f"Rewired to {homophily}" if given else "Rewire"
    with st.popover(label, icon=":material/tune:", key=key), st.container(width=420):
        if not generated:
            st.caption(
                "Keeps the nodes, features, classes and number of edges, and draws the edges anew from the classes."
            )
        with st.grid(2):
            for option in options:
                setting_widget(option, values[option.name], key, partial(change, option.name), sliders=True)
        if generated:
            return
        if given:
            st.button("Back to the real edges", key=f"{key}-undo", on_click=choose, args=(base,))
        else:
            st.button("Rewire", key=f"{key}-do", type="primary", on_click=change, args=("seed", 0))


def _without_limits(option: Setting) -> Setting:
    kind = "number" if option.kind == "integer" else option.kind
    return option.model_copy(update={"kind": kind, "minimum": None, "maximum": None})


def graph_picker() -> None:
    """The controls. Call `chosen_graph` afterwards, outside their row."""
    chosen = selection()
    graph_box("Graph", "graph", chosen.graph, chosen.choose_graph)
    dial("dial", chosen.graph, chosen.choose_graph)


def graph_if_loaded(name: str) -> GraphRef | None:

    def stored(job: Job[Any]) -> Any:
        if not job.done:
            raise GsslError("Not loaded yet.")
        return job.result()

    try:
        return find_graph(name, stored, own_graphs())
    except GsslError:
        return None


def _offer_download(job: Download) -> None:
    recipe = catalogue.recipe(job.name)
    st.markdown(escape(f"{recipe.listing.title} is not on this machine yet. {recipe.listing.about}"))
    size = sum(source.size or 0 for source in download.missing(recipe))
    label = f"Download {recipe.listing.title}" + (f" ({max(size / 1e6, 0.1):.1f} MB)" if size else "")
    st.button(label, type="primary", icon=":material/download:", on_click=start, args=(job,), disabled=paths.offline())
    if paths.offline():
        st.caption("Downloads are switched off by `GSSL_OFFLINE`. Graphs not marked (download) need none.")
    st.stop()


def loading_getter(job: Job[Any]) -> Any:
    """Nothing is downloaded without a click."""
    if isinstance(job, Download) and not job.done and jobs.ticket(job.entry) is None:
        _offer_download(job)
    return need(job) if isinstance(job, Download) else obtain(job)


def named_graph(name: str) -> GraphRef:
    """Until it has been downloaded and read, the page ends here."""

    if graph := graph_if_loaded(name):
        return graph
    visitors.library().check_record(name.partition(":")[0])
    find_graph(name, loading_getter, own_graphs())
    st.rerun()  # controls that depend on the graph were drawn without it


def chosen_graph() -> GraphRef:
    return named_graph(selection().graph)
