"""A finished run's scores, beside raw features and the untrained encoder."""

import streamlit as st

from gssl.analysis.score import TITLES
from gssl.runs.result_jobs import score_jobs, subject_titles
from gssl.runs.run import Run
from gssl.ui.text import escape, say
from gssl.ui.waiting import ready


def scores_panel(run: Run) -> None:
    graph = run.spec.graph
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown("#### Did it help?", anchors=False, width="stretch")
        explanation = "Which nodes train, validate and test the probe. random-48 and random-10 train on 48% and 10% of the labels."
        split = st.selectbox("Split", graph.splits, key=f"split-{graph.digest}", width=180, help=explanation)
    scores, titles = {}, subject_titles(run.spec)
    for subject, job in score_jobs(run.spec, split).items():
        if not ready(job, patience=0.05):
            break
        scores[titles[subject]] = job.result()
    if not scores:
        return
    own = next(iter(scores.values()))
    if not own:
        return say("There are no scores: they need labelled nodes of at least two classes.")
    columns = {f"{TITLES[name]}, %": [str(found[name]) for found in scores.values()] for name in own}
    st.table({"": [f"**{escape(title)}**" for title in scores]} | columns, border="horizontal", hide_index=True)
    spreads = {score.over: TITLES[name] for name, score in reversed(own.items())}
    over = "; ".join(f"{title.split()[0].lower()} ± is over {what}" for what, title in reversed(spreads.items()))
    st.caption(
        "Accuracy is that of a linear probe on test nodes, its penalty chosen on validation nodes. "
        f"The cluster scores, NMI and ARI compare k-means with the classes. Standard deviations: {over}."
    )
