"""A finished run's scores, beside raw features and the untrained encoder."""

from typing import TYPE_CHECKING

import streamlit as st

from gssl.analysis.pairs import RELATIONS
from gssl.analysis.score import TITLES
from gssl.figures.similarity import mean_cosines_sentence
from gssl.figures.theme import RAW
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs, scoring_splits
from gssl.runs.spec import RunSpec
from gssl.runs.wording import main_metric, protocol_note, subject_titles, validation_metric
from gssl.ui.options import linked, option
from gssl.ui.text import escape, say
from gssl.ui.waiting import ready
from gssl.views.train.validation import validation_curve

if TYPE_CHECKING:
    from gssl.ui.run_view import Moment


def chosen_split(spec: RunSpec) -> str | None:
    return option("scored-on", splits) if (splits := scoring_splits(spec)) else None


def headline(moment: "Moment") -> str:
    """The test scores once a run has them; until then, and on replay, how its validation score has moved."""
    spec, epoch = moment.run.spec, moment.shown_epoch
    key, metric = main_metric(spec)
    if moment.final:
        scored = {subject: job.result() for subject, job in score_jobs(spec, chosen_split(spec)).items() if job.done}
        if key in scored.get("trained", {}):
            names = {"raw": "raw features", "untrained": "the same encoder untrained"}
            others = [
                f"{scored[subject][key].mean:.1%} for {name}" for subject, name in names.items() if subject in scored
            ]
            return (
                f"Test {metric} is {scored['trained'][key]}%" + f", against {' and '.join(others)}" * bool(others) + "."
            )
    curve = validation_curve(moment.run, moment.history.validation)
    checks = curve.points[curve.points[:, 0] <= epoch]
    if not len(checks) or checks[0, 0] > 0 or checks[-1, 0] == 0 < epoch:
        pictures = {RAW: moment.run.backdrop().raw, spec.title: moment.picture}
        centred, row = option("centred", (False, True)), 0 if pictures[RAW].similarities.counts[0, 0].any() else 1
        means = {name: picture.similarities.of(centred).means[row] for name, picture in pictures.items()}
        return mean_cosines_sentence(RELATIONS[row], means, centred)
    (_, first), (at, last) = checks[[0, -1]]
    subject = f"Validation {validation_metric(spec)}" + (f" in the {curve.name}" if spec.task.split else "")
    if at == 0:
        return f"{subject} is {first:.1%} before training."
    return f"{subject} was {first:.1%} before training and is {last:.1%} at epoch {at:.0f}."


def scores_panel(run: Run) -> None:
    spec, splits = run.spec, scoring_splits(run.spec)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown("#### Did it help?", anchors=False, width="stretch")
        if len(splits) > 1:
            explanation = "Which nodes train and test the probe. random-48 trains on 48% of them, and so on."
            st.selectbox("Split", splits, width=180, help=explanation, **linked("scored-on", splits))
    scores, titles, split = {}, subject_titles(spec), chosen_split(spec)
    for subject, job in score_jobs(spec, split).items():
        if not ready(job, patience=0):
            break
        scores[titles[subject]] = job.result()
    if not scores:
        return
    own = next(iter(scores.values()))
    if not own:
        return say("There are no scores: they need enough labels, of at least two classes.")
    headers = TITLES | {"validation": f"Validation {validation_metric(spec)}"}
    columns = {f"{headers[name]}, %": [str(found.get(name, "")) for found in scores.values()] for name in own}
    st.table({"": [f"**{escape(title)}**" for title in scores]} | columns, border="horizontal", hide_index=True)
    spreads = [score.over for name, score in own.items() if name != "validation" and "±" in str(score)]
    over = " and, further right, ".join(dict.fromkeys(spreads))
    st.caption(
        escape(protocol_note(spec, split)) + (f" ± is the sample standard deviation over {over}." if over else "")
    )
