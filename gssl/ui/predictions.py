"""Pages offer every node's predicted class as a download."""

import io

import streamlit as st

from gssl.runs.export import file_stem
from gssl.runs.predict import Predict, refusal
from gssl.runs.spec import RunSpec
from gssl.server.limits import admit_run
from gssl.ui.text import escape, refusals_shown
from gssl.ui.training import start_runs
from gssl.ui.waiting import need, ready


def predictions_ready(job: Predict) -> bool:
    """Tells whether the predictions are there. If not, it asks for them, within a shared server's limits."""
    if not job.done:
        if job.spec and job.trains:
            admit_run(job.spec, job.cost(need))
        elif (training := job.training) and not training.done:  # its run was evicted
            start_runs([training.spec])
            ready(training)
            return False
    return ready(job)


def download_predictions(job: Predict, title: str) -> None:
    """Shows the button that saves a finished job's predictions."""

    def written() -> bytes:
        file = io.BytesIO()
        job.result().write_csv(file)
        return file.getvalue()

    name = file_stem(job.graph.name, title, "predictions") + ".csv"
    st.download_button("Predictions as CSV", written, name, "text/csv", on_click="ignore", icon=":material/download:")


def predictions_button(spec: RunSpec) -> None:
    """Offers a finished run's predictions, if it can have any. They are computed once the button is opened."""
    if refusal(spec.graph, spec):
        return
    popover = st.popover("Predict", icon=":material/label:", type="tertiary", key="predict", on_change="rerun")
    if not popover.open:
        return
    job = Predict.of(spec.graph, spec)
    with popover, st.container(width=420), refusals_shown():
        st.caption(escape(f"Every node's class and probabilities, from {spec.title} fitted on all labels."))
        if predictions_ready(job):
            expected = job.expected()
            st.markdown(escape(" ".join([expected.sentence, *expected.notes])))
            download_predictions(job, spec.title)
