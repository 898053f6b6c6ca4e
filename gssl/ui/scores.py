"""A finished run's scores, beside raw features and the untrained encoder."""

import streamlit as st

from gssl.analysis.score import TITLES
from gssl.data.stored import GraphRef
from gssl.figures import sentences
from gssl.runs.result_jobs import main_metric, score_jobs, subject_titles
from gssl.runs.run import Run
from gssl.ui.run_view import Moment
from gssl.ui.text import escape, say
from gssl.ui.waiting import ready


def _chosen_split(graph: GraphRef) -> str:
    return st.session_state.get(f"split-{graph.digest}", graph.splits[0])


def headline(moment: Moment) -> str:
    """The test scores once a run has them; until then, and on replay, how its validation score has moved."""
    spec, epoch = moment.run.spec, moment.picture.epoch
    key, metric = main_metric(spec)
    if not moment.live and epoch == spec.epochs:
        scored = {
            subject: job.result() for subject, job in score_jobs(spec, _chosen_split(spec.graph)).items() if job.done
        }
        if key in scored.get("trained", {}):
            names = {"raw": "raw features", "untrained": "the same encoder untrained"}
            others = [
                f"{scored[subject][key].mean:.1%} for {name}" for subject, name in names.items() if subject in scored
            ]
            return (
                f"Test {metric} is {scored['trained'][key]}%" + f", against {' and '.join(others)}" * bool(others) + "."
            )
    checks = moment.history.validation[moment.history.validation[:, 0] <= epoch]
    if not len(checks):
        return sentences.similarity(spec.title, moment.picture.similarities, moment.run.backdrop().raw.similarities)
    first, last = checks[[0, -1], 1]
    return f"A quick probe's validation {metric} was {first:.1%} before training and is {last:.1%} at epoch {epoch}."


def scores_panel(run: Run) -> None:
    graph = run.spec.graph
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown("#### Did it help?", anchors=False, width="stretch")
        explanation = "Which nodes train and test the probe. random-48 and random-10 train on 48% and 10% of them."
        split = st.selectbox("Split", graph.splits, key=f"split-{graph.digest}", width=180, help=explanation)
    scores, titles = {}, subject_titles(run.spec)
    for subject, job in score_jobs(run.spec, split).items():
        if not ready(job, patience=0):
            break
        scores[titles[subject]] = job.result()
    if not scores:
        return
    own = next(iter(scores.values()))
    if not own:
        return say("There are no scores: they need labelled nodes of at least two classes.")
    columns = {f"{TITLES[name]}, %": [str(found[name]) for found in scores.values()] for name in own}
    st.table({"": [f"**{escape(title)}**" for title in scores]} | columns, border="horizontal", hide_index=True)
    over = " and, further right, ".join(dict.fromkeys(score.over for score in own.values()))
    st.caption(
        "Accuracy is that of a linear probe on test nodes, its penalty chosen on validation nodes. "
        f"The cluster scores, NMI and ARI compare k-means with the classes. ± is the standard deviation over {over}."
    )
