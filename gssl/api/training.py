"""`gssl.train` trains and scores one run."""

from collections.abc import Mapping
from functools import partial

from gssl.api.graphs import GraphLike, reference
from gssl.api.progress import watching
from gssl.api.result import Result
from gssl.jobs.job import Job, Progress, Watcher
from gssl.runs.estimate import cost_in_words, estimate
from gssl.runs.own_class import MethodLike, name_and_settings
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs, uses_probe
from gssl.runs.spec import RunSpec, plan
from gssl.runs.train import Train
from gssl.store.ownership import HOST, Ownership
from gssl.tasks.base import Known


def train(
    method: MethodLike,
    graph: GraphLike,
    *,
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    task: str | None = None,
    split: str | None = None,
    known: Known = None,
    probe: str = "logistic",
    seed: int = 0,
    device: str = "auto",
    progress: Watcher | None = None,
    **more_settings: object,
) -> Result:
    """Trains and scores a method on a graph, or fetches the stored run, and returns a `Result`.

    `method` is a name, or a torch module's class with `forward(x, edge_index)` and `loss(x, edge_index)`. `graph` is a
    name, a `Graph` or a PyG `Data`. The options are those of `gssl train`. A setting, or a keyword of the module's
    constructor, goes into `settings` or is a keyword such as `epochs=50`.
    """
    name, settings = name_and_settings(method, {**(settings or {}), **more_settings})
    with watching(progress) as watch:
        spec = plan(
            name,
            reference(graph, watch),
            partial(Job.get, watch=watch),
            preset=preset,
            settings=settings,
            task=task,
            split=split,
            known=known,
            seed=seed,
            device=device,
        )
        return _train_and_score(spec, split, probe, watch)


def _train_and_score(spec: RunSpec, split: str | None, probe: str, progress: Watcher) -> Result:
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
