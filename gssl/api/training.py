"""`gssl.train` trains and scores one run."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from gssl.api.graphs import reference
from gssl.api.result import Result
from gssl.data.graph import Graph
from gssl.jobs.job import Job, Progress, Watcher, unwatched
from gssl.runs.estimate import cost_in_words, estimate
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs, uses_probe
from gssl.runs.spec import plan
from gssl.runs.train import Train
from gssl.store.ownership import HOST, Ownership
from gssl.tasks.base import Known

if TYPE_CHECKING:
    pass


def train(
    method: str,
    graph: Graph | str,
    *,
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    task: str | None = None,
    split: str | None = None,
    known: Known = None,
    probe: str = "logistic",
    seed: int = 0,
    device: str = "auto",
    progress: Watcher = unwatched,
    **more_settings: object,
) -> Result:
    """Trains and scores a method on a graph, or fetches the stored run, and returns a `Result`.

    The options are those of `gssl train`. A setting goes into `settings`, or is a keyword such as `epochs=50`.
    """
    spec = plan(
        method,
        reference(graph, progress),
        partial(Job.get, watch=progress),
        preset=preset,
        settings={**(settings or {}), **more_settings},
        task=task,
        split=split,
        known=known,
        seed=seed,
        device=device,
    )
    scoring = score_jobs(spec, split, probe)  # before training, so that a wrong split is refused at once
    if not Train(spec=spec).done:
        cost = estimate(spec, Job.get)
        progress(
            Progress(message=f"{spec.title} needs {cost_in_words(cost)}.", seconds_left=cost.seconds, forecast=True)
        )
    trained_now = Train(spec=spec).execute(progress)
    Ownership(spec.run_id).add(HOST)  # so that no visitor of a shared server can delete it
    scores = {subject: job.get(progress) for subject, job in scoring.items()}
    return Result(
        Run(spec),
        not trained_now,
        scoring["trained"].split,
        scoring["trained"].probe if uses_probe(spec) else None,
        scores,
    )
