"""These controls choose a graph and its options, and download or load it."""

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
    """Returns the visitor's imported graphs by name, with any graph from Python whose run a link has opened."""
    library = visitors.library()
    imported = library.graphs()
    seen = st.session_state.setdefault("own_graphs", {})
    linked = {}
    run = find_run(selection().run)
    if run and not run.spec.graph.listed:
        name = library.name_of(run.spec.graph)
        base = name.partition(":")[0]
        if base not in imported:
            linked[name] = run.spec.graph
            if spelling(base) not in catalogue.listings() and not run.spec.graph.origin:
                seen |= linked
    return {name: graph for name, graph in (seen | linked).items() if graph.entry.complete} | imported


@lru_cache(maxsize=1)
def _catalogue_titles(*_cache_key: object) -> dict[str, str]:
    """Returns the catalogue's titles. They are cached, as looking for every graph's files is slow."""
    recipes = (catalogue.recipe(name) for name in catalogue.listings())
    return {
        recipe.name: recipe.listing.title + (" (download)" if download.missing(recipe) else "") for recipe in recipes
    }


def graph_titles() -> dict[str, str]:
    """Maps each selectable graph's name to its title. A synthetic graph is named with its default options."""
    own = {name: name for name, graph in own_graphs().items() if not graph.origin}
    return own | _catalogue_titles(paths.home(), paths.data_folder(), int(time.monotonic() / RECHECK_SECONDS))


def _listed_name(name: str, titles: dict[str, str]) -> str | None:
    """Returns the key of `titles` that names this graph apart from its options, if there is one."""
    if name in titles:
        return name
    try:
        base = rewiring.parse_name(name)[0]
        return base if base in titles else catalogue.recipe(catalogue.recipe(base).listing.name).name
    except GsslError:
        return None


def graph_box(label: str, key: str, name: str, choose: Callable[[str], None], **more: Any) -> None:
    """Draws a select box that shows the graph `name`, and calls `choose` with the next one picked."""
    titles = graph_titles()
    value = _listed_name(name, titles)
    state = bound(key, value, lambda new: choose(new or ""))
    index = None if value is None or "placeholder" in more else 0
    options: dict[str, Any] = {"placeholder": "Choose a graph", "width": 190} | more
    st.selectbox(label, list(titles), index, titles.__getitem__, **state, **options)


def graph_options_popover(key: str, name: str, choose: Callable[[str], None]) -> None:
    """Draws a popover with a synthetic graph's options, or with the rewiring of any other graph that has classes.

    Values that make no graph go into the name too. The page refuses that name, and the popover stays to correct it.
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
            st.caption("Keeps the nodes, features, classes and edge count, and draws the edges anew from the classes.")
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
    """Draws the controls for the selected graph. Call `chosen_graph` afterwards, outside their row."""
    chosen = selection()
    graph_box("Graph", "graph", chosen.graph, chosen.choose_graph)
    graph_options_popover("dial", chosen.graph, chosen.choose_graph)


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
    """Returns a job's result, but first ends the page with a Download button if it is a new download."""
    if isinstance(job, Download) and not job.done and jobs.ticket(job.entry) is None:
        _offer_download(job)
    return need(job) if isinstance(job, Download) else obtain(job)


def named_graph(name: str) -> GraphRef:
    """Returns the graph with this name. Until it has been downloaded and read, the page ends here."""
    if graph := graph_if_loaded(name):
        return graph
    visitors.library().check_record(name.partition(":")[0])
    find_graph(name, loading_getter, own_graphs())
    st.rerun()  # controls that depend on the graph were drawn without it


def chosen_graph() -> GraphRef:
    return named_graph(selection().graph)
