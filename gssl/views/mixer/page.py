"""These are the Mixer page's box of runs, and its views of what each signal is worth and of the homophily dial."""

from collections.abc import Sequence

import streamlit as st

from gssl.data import catalogue, download
from gssl.data.stored import GraphRef
from gssl.runs.run import Run
from gssl.ui.chart import chart
from gssl.ui.options import linked, set_option
from gssl.ui.run_picker import distinct_names, visible_runs
from gssl.ui.selection import DEFAULT_GRAPH, selection
from gssl.ui.text import say
from gssl.ui.waiting import fetch
from gssl.views.mixer import sentences
from gssl.views.mixer.figures import dial_chart, importance_bars
from gssl.views.mixer.jobs import DrawMix, FindBestMix, LeaveEachOut, Side, TurnDial
from gssl.views.mixer.weights import RUN_SIGNAL

HEIGHT = 345
# A homophilic graph and a heterophilic one: real ones where they need no download, and otherwise built-in ones.
REAL_PAIR = ("cora", "texas")
BUILT_IN_PAIR = ("words:homophily=0.7,signal=0.15", "words:homophily=0.2,signal=0.25")


def open_on_example() -> None:
    """Shows a pair of graphs to a visitor who has chosen nothing yet, since the default one is too easy for any mix."""
    chosen, first_visit = selection(), not st.session_state.get("mixer_visited")
    st.session_state["mixer_visited"] = True
    if first_visit and chosen.graph == DEFAULT_GRAPH and not (chosen.run or {"mix", "beside"} & set(chosen.options)):
        on_disk = not any(download.missing(catalogue.recipe(name)) for name in REAL_PAIR)
        first, second = REAL_PAIR if on_disk else BUILT_IN_PAIR
        chosen.choose_graph(first)
        set_option("beside", second)


def run_box(graph: GraphRef) -> Run | None:
    """Draws a box of the graph's finished runs, and returns the one whose embedding is to join the signals."""
    runs = {} if graph.graphs else {run.id: run for run in visible_runs(graph) if run.finished}
    names = {"": "None" if runs else "None trained"} | distinct_names(list(runs.values()))
    chosen = st.selectbox(
        "Add a run",
        list(names),
        format_func=names.__getitem__,
        width=190,
        disabled=not runs,
        help="A finished run's embedding joins as one more signal. Does it know anything that the others do not?",
        **linked("add", names),
    )
    return runs.get(chosen)


def _scored(side: Side) -> bool:
    """Tells whether a graph's mixes have scores. If not, it says why, or shows the job that finds out."""
    picture = fetch(DrawMix(**side.job_fields, weights={}))
    if picture and not picture.validated:
        say(sentences.why_unscored(side.graph))
    return bool(picture and picture.validated)


def importance(sides: Sequence[Side]) -> None:
    """Shows each signal's score alone, its share of the best mix, and what is lost without it."""
    for index, (side, column) in enumerate(zip(sides, st.columns(len(sides), gap="large"), strict=True)):
        with column:
            if not _scored(side) or not (best := fetch(FindBestMix(**side.job_fields))):
                continue
            if not (found := fetch(LeaveEachOut(**side.job_fields))):
                continue
            titles = sentences.signal_titles(side.run)
            said = sentences.importance_sentence(found, best.weights, titles)
            if side.run:
                said += " " + sentences.run_sentence(side.run, found[RUN_SIGNAL])
            say(f"{side.graph.name}: {said}" if len(sides) > 1 else said)
            figure = importance_bars(side.graph, found, best.weights, titles)
            alt = "What each signal is worth"
            chart(figure, f"importance-{index}", alt, HEIGHT, side.graph.digest, subject=[side.graph.name])
    st.caption(
        "Without a signal, the others are mixed anew and may stand in for it. Mixes are chosen and scored on "
        "different validation nodes, and the intervals come from resampling those."
    )


def dial(sides: Sequence[Side], structure: int) -> None:
    """Shows the best mix of each graph at every homophily."""
    for index, (side, column) in enumerate(zip(sides, st.columns(len(sides), gap="large"), strict=True)):
        with column:
            graph = side.graph
            if not graph.edges:
                say(f"{graph.name} has no edges to draw anew.")
            elif _scored(side) and (stops := fetch(TurnDial(graph=graph, structure=structure))):
                said = sentences.dial_sentence(stops)
                say(f"{graph.name}: {said}" if len(sides) > 1 else said)
                alt = "The best mix along the homophily dial"
                chart(dial_chart(graph, stops), f"dial-{index}", alt, HEIGHT, graph.digest, subject=[graph.name])
    st.caption(
        "The edges are drawn anew at each homophily. Mixes are chosen and scored on different validation nodes. "
        "Near a score of 100% almost any mix will do, so the shares there say little."
    )
