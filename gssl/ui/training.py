"""Starts runs from a page."""

import streamlit as st

from gssl.runs.estimate import estimate, refuse_if_too_large
from gssl.runs.spec import RunSpec
from gssl.runs.train import Train
from gssl.server.limits import admit_jobs, admit_run
from gssl.server.visitors import own_run
from gssl.server.workers import waiting_jobs
from gssl.ui.waiting import need, start


def start_runs(specs: list[RunSpec]) -> bool:
    """Starts all of these runs, or none if one is refused. Returns whether any was not in the store."""
    new = [job for spec in specs if not (job := Train(spec=spec)).done]
    for job in new:
        refuse_if_too_large(job.spec, need)
        admit_run(job.spec, estimate(job.spec, need))
    if new:
        admit_jobs(new, waiting_jobs(Train.lane))
    for spec in specs:
        own_run(spec.run_id)
    for job in new:
        start(job)
    st.session_state.setdefault("trained_here", set()).update(job.spec.run_id for job in new)
    return bool(new)
