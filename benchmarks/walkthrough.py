"""Visitors edit their own graphs in the walkthrough. A wait lasts from submitting a job to reading its result."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from gssl.jobs.job import Job
from gssl.server.workers import jobs
from gssl.views.walkthrough.explainer import Explainer
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.jobs import Explain, StartTraining, Train
from gssl.views.walkthrough.state import PAIRS, State

STUDENTS = 30
EDITS = 5  # by one visitor, for each method


def wait_for(job: Job[Any], visitor: str) -> float:
    started = time.perf_counter()
    ticket = jobs.submit(job, visitor)
    ticket.ended.wait()
    if ticket.failure:
        raise RuntimeError(ticket.failure)
    job.result()
    return time.perf_counter() - started


def edited(explainer: Explainer, rng: random.Random) -> State:
    """Returns a state with three edges toggled, which hardly any other visitor has."""
    graph = explainer.graph
    for pair in rng.sample(PAIRS, 3):
        graph = graph.toggle_edge(*pair)
    return explainer.state(graph)


def together(batch: list[Job[Any]]) -> list[float]:
    """Returns the waits of visitors who each submit one of these jobs at the same moment."""
    with ThreadPoolExecutor(len(batch)) as pool:
        return list(pool.map(wait_for, batch, map(str, range(len(batch)))))


def row(what: str, waits: list[float]) -> dict[str, Any]:
    return {"Wait for": what, "Median, s": f"{np.median(waits):.3f}", "Longest, s": f"{max(waits):.3f}"}


def rows(device: str) -> Iterator[dict[str, Any]]:
    rng = random.Random(0)
    explainers = list(built_in().values())
    try:
        together([kind(state=explainers[0].state()) for kind in (Explain, Train)])  # starts both workers
        for explainer in explainers:
            waits = [wait_for(Explain(state=edited(explainer, rng)), "one") for _ in range(EDITS)]
            yield row(f"An edit of {explainer.title}", waits)
        waits_by_method = [
            together([kind(state=edited(each, rng)) for kind in (StartTraining, Train)]) for each in explainers
        ]
        first_frames, all_frames = map(list, zip(*waits_by_method, strict=True))
        yield row("Train's first frames, over all methods", first_frames)
        yield row("All its frames", all_frames)
        class_states = [edited(explainers[student % len(explainers)], rng) for student in range(STUDENTS)]
        yield row(f"{STUDENTS} edits at once", together([Explain(state=state) for state in class_states]))
        waits = together([StartTraining(state=state) for state in class_states])
        yield row(f"The first frames of {STUDENTS} trainings at once", waits)
    finally:
        jobs.stop()
