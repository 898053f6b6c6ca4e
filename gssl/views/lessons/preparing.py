"""Getting a machine ready for the lecture hall."""

from functools import partial
from typing import Any

from gssl.data import catalogue, download
from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Watcher
from gssl.runs.loading import Download
from gssl.runs.train import Train
from gssl.store.claims import HOST, Claims
from gssl.views.embeddings.jobs import Umap
from gssl.views.lessons.scenes import reveal
from gssl.views.lessons.staging import listing_of, stage
from gssl.views.lessons.text import lessons


def prepare(watch: Watcher) -> dict[str, Any]:
    """Fetch the lessons' graphs, compute and keep every step at every value of its control, and compile UMAP."""
    steps, get = [step for lesson in lessons().values() for step in lesson.steps], partial(Job.get, watch=watch)
    faults, runs, trained = {}, set(), 0
    for name in dict.fromkeys(listing_of(step.graphs[0]).name for step in steps):
        try:
            get(Download(name=name))
        except GsslError as error:  # its steps use a built-in graph instead
            faults[name] = str(error)
    wanted = [(step, choice) for step in steps for choice in step.control.values]
    for index, (step, choice) in enumerate(wanted):
        progress = Progress(message=step.title, fraction=index / len(wanted))
        staged = stage(step, choice, Job.get)
        for spec in staged.specs.values():
            watch(progress)
            Claims(spec.run_id).keep(HOST)
            trained += Train(spec=spec).execute()
            runs.add(spec.run_id)
        reveal(staged)
    watch(Progress(message="Compiling UMAP, which takes a minute the first time"))
    Umap(graph=staged.graph).compute(watch)
    graphs = dict.fromkeys(listing_of(graph).name for step in steps for graph in step.graphs)
    at_hand = [name for name in graphs if not download.missing(catalogue.recipe(name))]
    return {"steps": len(steps), "runs": len(runs), "trained": trained, "graphs": at_hand, "not_fetched": faults}
