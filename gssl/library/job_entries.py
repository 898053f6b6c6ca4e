"""Ties jobs to the runs and graphs in their fields: where a result is stored, and what must stay while a job waits."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from gssl.data.stored import GraphRef
from gssl.library.needs import RunInputs
from gssl.settings import Record
from gssl.store.entry import Entry
from gssl.store.files import fingerprint
from gssl.store.holds import Hold


def result_entry(job: Record) -> Entry:
    """Returns the folder for a job's result. It lies with the job's `run` or `graph`, and is deleted with that."""
    run = getattr(job, "run", None)
    graph = getattr(job, "graph", None)
    other_fields = job.model_dump(exclude={"run", "graph"})
    name = fingerprint([type(job).__name__, other_fields, graph.name if graph else None])
    if run:
        return Entry.at("runs", run.run_id, "derived", name)
    return Entry.at("derived", graph.digest if graph else "other", name)


def hold_inputs(job: Record) -> Hold | None:
    """Protects the inputs of the run in a job's `spec`, if it has one, from eviction and deletion until released."""
    spec = getattr(job, "spec", None)
    if spec is None:
        return None
    hold = Hold(RunInputs.model_validate(spec, from_attributes=True).digests, spec.run_id)
    spec.graph.entry.touch()  # an eviction that is under way has not seen the hold
    return hold


@contextmanager
def holding_inputs(jobs: Iterable[Record]) -> Iterator[None]:
    """Holds the inputs of jobs that wait elsewhere than with a job manager."""
    with ExitStack() as stack:
        for hold in filter(None, map(hold_inputs, jobs)):
            stack.callback(hold.release)
        yield


@contextmanager
def holding_graphs(get: Callable[[Any], Any]) -> Iterator[Callable[[Any], Any]]:
    """Wraps a getter of jobs' results, so that every graph which it returns is held until the context ends."""
    holds: dict[GraphRef, Hold] = {}

    def get_and_hold(job: Any) -> Any:
        result = get(job)
        if isinstance(result, GraphRef) and result not in holds:
            holds[result] = Hold(result.digests)
        return result

    try:
        yield get_and_hold
    finally:
        for graph, hold in holds.items():
            graph.entry.touch()
            hold.release()
