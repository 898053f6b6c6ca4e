"""`gssl prepare` computes all that the lessons need, so that a lecture needs no network and no training."""

from typing import Any

from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Watcher
from gssl.runs.loading import Download
from gssl.runs.train import Train
from gssl.store.ownership import HOST, Ownership
from gssl.views.embeddings.jobs import Umap
from gssl.views.lessons.figures import scene_of
from gssl.views.lessons.jobs import is_available, listing_of, plan_step
from gssl.views.lessons.text import lessons


def prepare(watch: Watcher) -> dict[str, Any]:
    """Fetches the lessons' graphs, computes and keeps every step at every choice, and compiles UMAP.

    Returns the counts and names that the command reports.
    """
    steps = [step for lesson in lessons().values() for step in lesson.steps]
    not_fetched = {}
    for name in dict.fromkeys(listing_of(step.graphs[0]).name for step in steps):
        try:
            Download(name=name).get(watch)
        except GsslError as error:  # its steps use a built-in graph instead
            not_fetched[name] = str(error)

    run_ids = set()
    trained = 0
    choices = [(step, choice) for step in steps for choice in step.control.values]
    for index, (step, choice) in enumerate(choices):
        plan = plan_step(step, choice, Job.get)
        for spec in plan.specs.values():
            watch(Progress(message=step.title, fraction=index / len(choices)))
            Ownership(spec.run_id).keep(HOST)
            trained += Train(spec=spec).execute()
            run_ids.add(spec.run_id)
        scene_of(plan)  # runs the jobs behind its figures

    watch(Progress(message="Compiling UMAP, which takes a minute the first time"))
    Umap(graph=plan.graph).compute(watch)
    graphs = dict.fromkeys(listing_of(graph).name for step in steps for graph in step.graphs)
    return {
        "steps": len(steps),
        "runs": len(run_ids),
        "trained": trained,
        "graphs": list(filter(is_available, graphs)),
        "not_fetched": not_fetched,
    }
