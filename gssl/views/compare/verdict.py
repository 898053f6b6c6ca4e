"""The verdict says whether a graph's edges and training help, and what to use for its predictions."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.experiments import VERDICT_SEEDS, documents
from gssl.experiments.advice import Advice, advice_of
from gssl.experiments.figures import verdict_figure
from gssl.experiments.first_answer import FirstAnswer
from gssl.experiments.summary import AggregateResult
from gssl.experiments.verdict import verdict_of, verdict_sweep
from gssl.runs.unused import unused_sentence
from gssl.server import visitors
from gssl.ui.chart import chart
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.predictions import download_predictions, predictions_ready
from gssl.ui.text import escape, refusals_shown, say
from gssl.ui.waiting import need
from gssl.views.compare.controls import methods_picker, seeds_picker
from gssl.views.compare.sweep_results import open_run, show_sweep

HEIGHT = 355


def verdict_view(row: DeltaGenerator) -> None:
    with row:
        graph_picker()
    graph, library = chosen_graph(), visitors.library()
    if graph.classes < 2 or graph.graphs:
        return say("A verdict compares node classifiers, so it needs one graph with labels of at least two classes.")
    first = [f"**First answer.** {escape(answer)}"] if (answer := need(FirstAnswer(graph=graph))) else []
    early = st.empty()
    early.markdown("".join(first))  # it stays if the page must end here, to wait for the list of methods
    with row:
        not_trained = ["raw", "propagated", "mixer", *library.embedding_names()]
        methods = methods_picker(["dgmae"], [graph], most=5, without=not_trained, key="verdict-methods", task="nodes")
        sweep = verdict_sweep(graph.name, methods, seeds_picker(VERDICT_SEEDS))

    def draw(results: list[AggregateResult]) -> None:
        found = verdict_of(results)
        lines = [
            f"**:{'green' if answer.helps else 'orange'}[{escape(answer.finding)}]** {escape(answer.evidence)}"
            for answer in found.answers.values()
        ]
        st.markdown("  \n".join(lines or [*first, escape(found.obstacle)]))
        if not found.candidates:
            return
        advice = advice_of(found, library)
        scores, beside = st.columns([3, 2]) if advice else (st.container(), st.container())
        with scores:
            figure = verdict_figure(found, results[0].metric[1])
            height = HEIGHT + 28 * max(len(found.candidates) - 6, 0)
            chart(figure, "verdict", "Test scores of the candidates", height, on_click=open_run, subject=[graph.name])
            st.caption(
                "On each side of a question, a star marks the candidate with the best validation score. "
                "Only these are compared on test nodes. Whiskers show one standard deviation."
            )
        if advice:
            with beside, st.container(border=True):
                _show_advice(advice)

    def report(results: list[AggregateResult]) -> bytes:
        found = verdict_of(results)
        lines = [answer.sentence for answer in found.answers.values()] or [found.obstacle]
        if advice := advice_of(found, library):
            lines += advice.lines(advice.job.expected() if advice.job.done else None)
        return documents.as_html(sweep, results, False, verdict_figure(found, results[0].metric[1]), lines)

    show_sweep(sweep, row, draw, baselines=True, report=report)
    early.empty()


def _show_advice(advice: Advice) -> None:
    st.markdown(f"**{escape(advice.finding)}** {escape(advice.reason)}")
    job, done = advice.job, False
    with refusals_shown():  # a shared server may refuse the predictions, and the command still gives them
        done = predictions_ready(job)
    if done:
        say(job.expected().sentence)
    st.code(advice.command or advice.python, "sh" if advice.command else "python", wrap_lines=True)
    if done:
        download_predictions(job, advice.spec.title)
    if advice.unused:
        st.caption(escape(unused_sentence(advice.unused)))
