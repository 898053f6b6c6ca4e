"""Choosing a graph, and getting it."""

from functools import partial

import streamlit as st

from gssl.data import catalogue, download
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.runs.graph_jobs import Download, ReadGraph
from gssl.settings import Value, show
from gssl.store import paths
from gssl.ui.selection import find_run, selection
from gssl.ui.server import jobs
from gssl.ui.text import escape
from gssl.ui.waiting import need, start
from gssl.ui.widgets import bound, setting_widget


def _own_graph() -> GraphRef | None:
    """A graph from Python has no catalogue name; a link to one of its runs opens it all the same."""
    run = find_run(selection().run)
    named = run and run.spec.graph.name == selection().graph and not run.spec.graph.listed
    return run.spec.graph if run and named and run.spec.graph.entry.complete else None


def graph_picker() -> None:
    """The controls. Call `chosen_graph` afterwards, outside their row."""
    chosen, listings = selection(), catalogue.listings()
    try:
        recipe = catalogue.recipe(chosen.graph)
    except GsslError:
        recipe = None

    def label(name: str) -> str:
        return listings[name].title + (" (download)" if download.missing(catalogue.recipe(name)) else "")

    def choose(name: str | None) -> None:
        if name:
            chosen.choose_graph(catalogue.recipe(name).name)

    st.selectbox(
        "Graph",
        list(listings),
        index=None if recipe is None else 0,
        format_func=label,
        placeholder=chosen.graph if _own_graph() else "Choose a graph",
        width=200,
        **bound(
            "graph",
            recipe and recipe.listing.name,
            choose,
        ),
    )
    if recipe is None or not recipe.options:
        return

    def change(option: str, value: Value) -> None:
        chosen.choose_graph(catalogue.Recipe(recipe.listing, recipe.options | {option: value}).name)

    with (
        st.popover(f"Homophily {show(recipe.options['homophily'])}", icon=":material/tune:", key="dial"),
        st.grid(2, width=420),
    ):
        for option in recipe.listing.options:
            setting_widget(option, recipe.options[option.name], "dial", partial(change, option.name), sliders=True)


def graph_if_loaded() -> GraphRef | None:
    try:
        job = ReadGraph.of(catalogue.recipe(selection().graph))
    except GsslError:
        return _own_graph()
    return _own_graph() or (job.result() if job.done else None)


def chosen_graph() -> GraphRef:
    """The selected graph. Until it has been downloaded and read, the page ends here."""
    if own := _own_graph():
        return own
    recipe = catalogue.recipe(selection().graph)
    if wanted := download.missing(recipe):
        job, listing = Download(name=recipe.name), recipe.listing
        if jobs.ticket(job.entry) is None:
            st.markdown(escape(f"{listing.title} is not on this machine yet. {listing.about}"))
            size = sum(source.size or 0 for source in wanted)
            label = f"Download {listing.title}" + (f" ({max(size / 1e6, 0.1):.1f} MB)" if size else "")
            button = partial(st.button, label, type="primary", icon=":material/download:")
            button(on_click=start, args=(job,), disabled=paths.offline())
            if paths.offline():
                st.caption("Downloads are switched off by `GSSL_OFFLINE`. The first five graphs in the list need none.")
            st.stop()
        need(job)
    return need(ReadGraph.of(recipe))
