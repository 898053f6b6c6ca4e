"""Choosing runs of the selected graph."""

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.figures.theme import RAW as RAW_TITLE
from gssl.runs.run import Run, finished_runs
from gssl.server import hosting
from gssl.server.runtime import visitor
from gssl.ui.selection import RAW, find_run, selection, training_runs, write_url
from gssl.ui.widgets import bound

_HELP = "What has been trained on this graph. Train more on the Train page."


def _of_graph(runs: list[Run | None] | list[Run], graph: GraphRef) -> list[Run]:
    return [run for run in runs if run and run.spec.graph.digest == graph.digest]


def _visible(graph: GraphRef) -> list[Run]:
    """Other visitors' runs on this graph are on offer too, but not the embeddings that they uploaded."""
    mine = {item.content for item in hosting.library().embeddings(graph).values()}
    every = [*_of_graph(training_runs(), graph), *finished_runs(graph.digest, hosting.library())]
    return [run for run in every if not run.spec.added_embedding or run.spec.settings["content"] in mine]


def chosen_run(graph: GraphRef) -> Run | None:
    """The selected run, or else this graph's newest. Compare makes baselines unasked, so they come last."""
    chosen = selection()
    if chosen.run == RAW:
        return None
    run = find_run(chosen.run)
    if chosen.run and run is None:
        st.toast("The run in this link is not in this server's store.", icon=":material/info:")
    run = next(
        iter(
            _of_graph([run], graph)
            or _of_graph(training_runs(visitor()), graph)
            or sorted((run for run in _visible(graph) if run.entry.complete), key=lambda run: run.baseline)
        ),
        None,
    )
    chosen.run = run.id if run else ""
    write_url()
    return run


def distinct_names(runs: list[Run], short: bool = False) -> dict[str, str]:
    """By id: the shortest wording that tells the runs apart."""
    runs = list({run.id: run for run in runs}.values())
    titles = [run.spec.title for run in runs]
    names = {run.id: run.spec.title if short and titles.count(run.spec.title) == 1 else run.label for run in runs}
    names |= {run.id: f"{names[run.id]} (outdated)" for run in runs if run.outdated}
    taken = [*names.values(), RAW_TITLE]
    return {key: name if taken.count(name) == 1 else f"{name} · {key[:6]}" for key, name in names.items()}


def _on_offer(graph: GraphRef, chosen: list[Run]) -> dict[str, str]:
    return distinct_names([*chosen, *_visible(graph)], short=True)


def _invitation() -> None:
    if st.button("Train a method", icon=":material/play_arrow:", help="Nothing has been trained on this graph yet."):
        st.switch_page("pages/train.py")


def run_picker(graph: GraphRef) -> Run | None:
    run = chosen_run(graph)
    if not (names := _on_offer(graph, [run] if run else [])):
        _invitation()
        return None
    names[RAW] = "No run"
    chosen = bound("run", run.id if run else RAW, lambda key: selection().choose_runs([key]))
    st.selectbox("Run", list(names), format_func=names.__getitem__, width="stretch", help=_HELP, **chosen)
    return run


def runs_picker(graph: GraphRef, most: int, with_raw: bool = False) -> list[Run | None]:
    """`with_raw` offers the raw features as well, which are None in the list. A pick past `most` drops the oldest."""
    first = chosen_run(graph)
    ids = dict.fromkeys([first.id if first else RAW, *selection().options.get("with", "").split(",")])
    found = {key: find_run(key) for key in ids}
    runs = [run for key, run in found.items() if _of_graph([run], graph) or (with_raw and key == RAW)][:most]
    if not (names := _on_offer(graph, _of_graph(runs, graph))):
        _invitation()
        return runs
    names |= {RAW: RAW_TITLE} if with_raw else {}
    ids_shown = [run.id if run else RAW for run in runs]
    chosen = bound("runs", ids_shown, lambda keys: selection().choose_runs(keys[-most:] or [RAW]))
    explanation = f"Up to {most} at once. {_HELP}"
    st.multiselect(
        "Runs",
        list(names),
        format_func=names.__getitem__,
        width="stretch",
        help=explanation,
        wrap=True,
        select_all=False,
        placeholder="Only raw features",
        **chosen,
    )
    return runs
