"""Shows a finished run's scores beside those of raw features and the untrained encoder."""

import streamlit as st

from gssl.runs.class_notes import ClassNotes
from gssl.runs.run import Run
from gssl.runs.scores import protocol_note, score_jobs, score_titles, scoring_splits, subject_titles
from gssl.ui.options import linked
from gssl.ui.run_picker import chosen_split
from gssl.ui.text import escape, say
from gssl.ui.waiting import fetch, ready

ROOMY_COLUMNS = 7  # with more, the browser would break a score across lines


def scores_panel(run: Run) -> None:
    spec, splits = run.spec, scoring_splits(run.spec)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown("#### Did it help?", anchors=False, width="stretch")
        if len(splits) > 1:
            explanation = "Which nodes train and test the probe. random-48 trains on 48% of them, and so on."
            st.selectbox("Split", splits, width=180, help=explanation, **linked("scored-on", splits))
    scores, titles, split = {}, subject_titles(spec), chosen_split(spec)
    jobs = score_jobs(spec, split)
    for subject, job in jobs.items():
        if not ready(job, patience=0):
            break
        scores[titles[subject]] = job.result()
    if not scores:
        return
    own = next(iter(scores.values()))
    notes_job = ClassNotes.of(spec, split) if len(scores) == len(jobs) else None
    if notes_job and (notes := fetch(notes_job)):
        say(" ".join(notes))
    if not own:
        return say("There are no scores: they need enough labels, of at least two classes.")
    headers = score_titles(spec)
    space = "\N{NO-BREAK SPACE}" if len(own) > ROOMY_COLUMNS else " "
    columns = {
        f"{headers[name]},{space}%": [str(found.get(name, "")).replace(" ", space) for found in scores.values()]
        for name in own
    }
    st.table({"": [f"**{escape(title)}**" for title in scores]} | columns, border="horizontal", hide_index=True)
    spreads = [score.over for name, score in own.items() if name != "validation" and "±" in str(score)]
    over = " and, further right, ".join(dict.fromkeys(spreads))
    st.caption(
        escape(protocol_note(spec, split)) + (f" ± is the sample standard deviation over {over}." if over else "")
    )
