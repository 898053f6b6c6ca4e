"""Starting runs from a page."""

import streamlit as st

from gssl.runs.estimate import estimate, refuse_if_too_large
from gssl.runs.spec import RunSpec
from gssl.runs.train import Train
from gssl.server import hosting
from gssl.ui.waiting import need, start


def start_runs(specs: list[RunSpec]) -> bool:
    """All of them, or none if one is refused. True if any was not in the store."""
    new = [job for spec in specs if not (job := Train(spec=spec)).done]
    for job in new:
        refuse_if_too_large(job.spec, need)
        hosting.admit_run(job.spec, estimate(job.spec, need))
    hosting.admit_jobs(new)
    for spec in specs:
        hosting.claim(spec)
    for job in new:
        start(job)
    st.session_state.setdefault("trained_here", set()).update(job.spec.run_id for job in new)
    return bool(new)
