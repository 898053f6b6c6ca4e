"""These controls choose among the runs of the selected graph."""

from collections.abc import Sequence

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.figures.theme import RAW as RAW_TITLE
from gssl.runs.run import Run, finished_runs
from gssl.runs.scores import scoring_splits
from gssl.runs.spec import RunSpec
from gssl.server import visitors
from gssl.server.visitors import visitor
from gssl.ui.embeddings import distinct_names
from gssl.ui.options import option
from gssl.ui.selection import RAW, find_run, selection, training_runs, write_url
from gssl.ui.widgets import bound

_HELP = "What has been trained on this graph. Train more on the Train page."


def current_run(graph: GraphRef) -> Run | None:
    """Returns the selected run if it is of this graph, and otherwise the graph's default run."""
    if selection().run == RAW:
        return None
    run = find_run(selection().run)
    return run if _of_graph([run], graph) else _default_run(graph)


def chosen_run(graph: GraphRef) -> Run | None:
    """Returns the `current_run`, and selects it."""
    chosen, run = selection(), current_run(graph)
    if chosen.run == RAW:
        return None
    if chosen.run and (run is None or run.id != chosen.run) and find_run(chosen.run) is None:
        st.toast("The run in this link is not in this server's store.", icon=":material/info:")
    chosen.run = run.id if run else ""
    write_url()
    return run


def chosen_split(spec: RunSpec) -> str | None:
    """Returns the name of the split that the visitor scores this run on, or None if the run leaves no choice."""
    split_names = scoring_splits(spec)
    return option("scored-on", split_names) if split_names else None


def run_picker(graph: GraphRef) -> Run | None:
    """Shows a box for choosing one run, and returns that run."""
    run = chosen_run(graph)
    names = _choices(graph, [run] if run else [])
    if not names:
        _train_button()
        return None
    names[RAW] = "No run"
    state = bound("run", run.id if run else RAW, lambda key: selection().choose_runs([key]))
    st.selectbox("Run", list(names), format_func=names.__getitem__, width="stretch", help=_HELP, **state)
    return run


def runs_picker(graph: GraphRef, most: int, with_raw: bool = False) -> list[Run | None]:
    """Shows a box for choosing up to `most` runs, and returns them. One more pick drops the oldest.

    `with_raw` offers the raw features as well, which are None in the list.
    """
    first = chosen_run(graph)
    ids = [first.id if first else RAW, *selection().options.get("with", "").split(",")]
    found = {key: find_run(key) for key in ids}
    runs = [run for key, run in found.items() if _of_graph([run], graph) or (with_raw and key == RAW)][:most]
    names = _choices(graph, _of_graph(runs, graph))
    if not names:
        _train_button()
        return runs
    if with_raw:
        names[RAW] = RAW_TITLE
    chosen_ids = [run.id if run else RAW for run in runs]
    st.multiselect(
        "Runs",
        list(names),
        format_func=names.__getitem__,
        width="stretch",
        help=f"Up to {most} at once. {_HELP}",
        wrap=True,
        select_all=False,
        placeholder="Only raw features",
        **bound("runs", chosen_ids, lambda keys: selection().choose_runs(keys[-most:] or [RAW])),
    )
    return runs


def _of_graph(runs: Sequence[Run | None], graph: GraphRef) -> list[Run]:
    return [run for run in runs if run and run.spec.graph.digest == graph.digest]


def visible_runs(graph: GraphRef) -> list[Run]:
    """Returns every visitor's runs on this graph, without the embeddings that other visitors uploaded."""
    mine = {item.content for item in visitors.library().embeddings(graph).values()}
    runs = [*_of_graph(training_runs(), graph), *finished_runs(graph.digest, visitors.library())]
    return [run for run in runs if not run.spec.added_embedding or run.spec.settings["content"] in mine]


def _default_run(graph: GraphRef) -> Run | None:
    """Returns the visitor's run in training, or else the newest. Compare makes baselines unasked, so they come last."""
    if training := _of_graph(training_runs(visitor()), graph):
        return training[0]
    finished = [run for run in visible_runs(graph) if run.entry.complete]
    return min(finished, key=lambda run: run.baseline, default=None)


def _choices(graph: GraphRef, chosen: list[Run]) -> dict[str, str]:
    return distinct_names([*chosen, *visible_runs(graph)])


def _train_button() -> None:
    if st.button("Train a method", icon=":material/play_arrow:", help="Nothing has been trained on this graph yet."):
        st.switch_page("pages/train.py")
