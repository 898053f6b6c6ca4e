"""Turns the Train form into a search, starts that within a shared server's limits, and finds it again from a link."""

from dataclasses import replace

from gssl.data.stored import GraphRef
from gssl.experiments.evaluation import Evaluate
from gssl.experiments.search import space_for
from gssl.experiments.tuning import Tune, plan_tuning
from gssl.jobs.lane import Ticket
from gssl.runs.estimate import Estimate, estimate, refuse_if_too_large
from gssl.runs.spec import RunSpec
from gssl.server import limits, visitors
from gssl.server.visitors import visitor
from gssl.server.workers import jobs
from gssl.settings import Value
from gssl.store.entry import Entry
from gssl.store.files import fingerprint, is_fingerprint
from gssl.ui.options import set_option
from gssl.ui.selection import selection
from gssl.ui.waiting import need, start
from gssl.views.train.request import Request

VIEW = "Tuning"


def planned_search(request: Request, graph: GraphRef, trials: Value) -> Tune:
    """Returns the search that the form describes. It holds what the visitor set, but not what a winner or link did."""
    searched = space_for(replace(request, changed={}, adopted={}).planned(graph), need, held=())
    held = {name: value for name, value in request.adopted.items() if name not in searched} | request.changed
    spec = replace(request, changed=held, adopted={}).planned(graph)
    job = plan_tuning(Evaluate.of(spec, None, "logistic", baselines=False), need, held, trials=trials)
    return job.model_copy(update={"owner": visitors.owner()})


def my_searches() -> list[Ticket]:
    """Returns the visitor's searches that are queued or running."""
    return [ticket for ticket in jobs.active() if isinstance(ticket.job, Tune) and visitor() in ticket.subscribers]


def start_search(job: Tune) -> None:
    """Queues a search unless it is done, in place of the visitor's earlier one, whose trials stay in the store."""
    spec = job.spec
    if not job.done:
        refuse_if_too_large(spec, need)
        limits.admit_run(spec, Estimate(seconds=job.seconds_to_do(need), memory=0))
        listed = {name: values for name, values in job.search.space.items() if isinstance(values, tuple)}
        sizes = {name: max(values) for name, values in listed.items() if type(values[0]) is int}
        largest = spec.model_copy(update={"settings": spec.settings | sizes})
        limits.admit_run(largest, estimate(largest, need))
        for ticket in my_searches():
            if ticket.job.entry != job.entry:
                jobs.cancel(ticket, visitor())
        start(job)
    first = job.runs()[0].spec
    key = fingerprint(["form", job.entry.folder.name])
    Entry.at("derived", spec.graph.digest, key).create(lambda entry: entry.write_json("form", first.model_dump()))
    set_option("search", f"{spec.graph.digest}-{key}")


def linked_search() -> Request | None:
    """Returns the form behind the search in the visitor's link, if that opens this view and the store has it."""
    options = selection().options
    digest, _, key = options.get("search", "").partition("-")
    if options.get("view") != VIEW or not (is_fingerprint(digest) and is_fingerprint(key)):
        return None
    spec = Entry.at("derived", digest, key).read_as("form", RunSpec)
    return replace(Request.of(spec), changed=dict(spec.changed), adopted={}) if spec else None
