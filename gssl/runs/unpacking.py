"""Adds a pack's runs to the store, all or none. They are checked in a store of their own, and then moved over."""

import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gssl.data import catalogue, stored
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.library import eviction
from gssl.library.deleting import imports_lock
from gssl.library.imports import LONGEST_NAME, Library
from gssl.library.records import Import, Item
from gssl.methods import registry
from gssl.runs import pack_checks
from gssl.runs.loading import Download, ReadGraph, find_graph
from gssl.runs.run import UNPACKED, Run
from gssl.runs.spec import RunSpec
from gssl.settings import Value
from gssl.store import files, paths
from gssl.store.entry import MARKER, Entry, disk_faults
from gssl.store.ownership import HOST, Ownership


def unpack(pack: Path) -> dict[str, bool]:
    """Adds the runs in a pack to the store as kept runs. Returns, by id, whether each was new to the store."""
    if not pack.is_file():
        raise GsslError(f"There is no file {pack}.")
    staging = Entry.at("uploads", uuid.uuid4().hex[:16])  # on the store's disk, and evicted if this process dies
    with disk_faults("Unpacking"), ExitStack() as undo:
        try:
            staging.write_json("owner", HOST)
            specs, graphs = _checked(pack, staging.folder)
            added = {spec.run_id: not Run(spec).finished for spec in specs}
            new = [spec for spec in specs if added[spec.run_id]]
            for spec in sorted(new, key=lambda spec: ":" in spec.graph.name):  # a graph before its rewired copies
                _add_run(spec, graphs[spec.graph.digest], staging.folder / "runs" / spec.run_id, undo)
            undo.pop_all()
        finally:
            staging.remove()
    eviction.trim()
    return added


def _checked(pack: Path, folder: Path) -> tuple[list[RunSpec], dict[str, Graph]]:
    """Extracts a pack into a folder, and returns its runs and its graphs by digest if all of them are valid."""
    try:
        run_ids = pack_checks.extract(pack, folder)
        with paths.home_at(str(folder)):
            for path in folder.glob("*/*"):
                Entry(path).finish()
            specs, graphs = [], dict[str, Graph]()
            for run_id in run_ids:
                if not (run := Run.find(run_id)) or not files.is_fingerprint(run.spec.graph.digest):
                    raise ValueError(f"the run {run_id[:16]!r} does not match its id, or needs a newer gssl")
                digest = run.spec.graph.digest
                if digest not in graphs:
                    if not run.spec.graph.entry.complete:
                        raise ValueError(f"the graph of run {run_id} is missing")
                    graphs[digest] = pack_checks.checked_graph(run.spec.graph)
                pack_checks.check_run(run, graphs[digest])
                specs.append(run.spec)
        return specs, graphs
    except Exception as error:  # each reader has its own ways to fail on a malformed file
        of_this_disk = isinstance(error, OSError) and error.errno and not isinstance(error, FileNotFoundError)
        if of_this_disk or (isinstance(error, GsslError) and str(error).startswith(pack.name)):
            raise
        raise GsslError(f"{pack.name} is not a valid pack, so nothing was unpacked: {_cause(error)}.") from None


def _cause(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return f"{Path(error.filename).name} is missing"
    if isinstance(error, ValidationError | KeyError):
        return "one of its files lacks a part, or has an unknown one"
    text = str(error).partition("\n")[0].partition(" Ask again")[0].rstrip(".")
    text = text.replace("File is not a zip file", "it is cut short, or not a zip file")
    return "".join(filter(str.isprintable, text[:200])) or type(error).__name__


def _add_run(spec: RunSpec, graph: Graph, source: Path, undo: ExitStack) -> None:
    """Moves a checked run's files into the store, and names its graph. `undo` learns how to take each step back."""
    entry = Entry.at("runs", spec.run_id)
    if entry.being_made:
        raise GsslError(f"The run {spec.run_id} is training here, so nothing was unpacked.")
    ref = _place_graph(spec.graph, graph, undo)
    spec = spec.model_copy(update={"graph": ref, "changed": _changes_from_preset(spec, ref)})

    def write(entry: Entry) -> None:
        undo.callback(entry.remove)
        for path in source.iterdir():
            if path.name != MARKER:
                path.rename(entry.folder / path.name)
        entry.write_json("spec", spec.model_dump())
        entry.write_json(UNPACKED, {"at": time.time()})

    entry.create(write)
    ownership = Ownership(spec.run_id)
    if not ownership.owners():
        undo.callback(ownership.clear)
    ownership.keep(HOST)  # it may not be possible to train it again here
    if spec.added_embedding:
        _name_embedding(Run(spec), undo)


def _place_graph(claimed: GraphRef, graph: Graph, undo: ExitStack) -> GraphRef:
    """Returns the graph as this store knows it. One that it does not know under the pack's name becomes an import."""
    with suppress(GsslError):
        found = find_graph(claimed.name, lambda job: _if_cheap(job, graph))
        if found.digest == graph.digest:
            return found
    library = Library()
    if not claimed.entry.complete:
        undo.callback(claimed.entry.remove)
    with imports_lock():
        ref = stored.store(graph)
        known = [item.graph for item in library.own() if item.kind == "graph" and item.content == ref.digest]
        if known:
            return known[0]
        ref = ref.model_copy(update={"name": _free_name(claimed.name), "altered": claimed.altered})
        item = Item(kind="graph", name=ref.name, content=ref.digest, graph=ref, added=time.time())
        Import.write(HOST, item)
    undo.callback(_forget, item)
    return ref


def _changes_from_preset(spec: RunSpec, graph: GraphRef) -> dict[str, Value]:
    """Returns the settings that a command must state. The paper preset goes by a graph's name, which may be new."""
    about = registry.descriptions().get(spec.method)
    if spec.preset != "paper" or not about or spec.graph.name not in about.published or graph.name == spec.graph.name:
        return spec.changed
    fallback = about.published.get((graph.graphs and about.collection_fallback) or about.fallback or "any", {})
    stated = {*spec.changed, *fallback, *about.published[spec.graph.name]}
    return {name: value for name, value in spec.settings.items() if name in stated and value != fallback.get(name)}


def _if_cheap(job: Job[Any], graph: Graph) -> Any:
    """Returns a job's result, unless it downloads, or generates a much larger graph than the one in the pack."""
    if isinstance(job, Download) and not job.done:
        raise GsslError("A pack starts no download.")
    if isinstance(job, ReadGraph):
        options = catalogue.recipe(job.name).options
        sizes = {"nodes": graph.node_count, "features": graph.feature_count, "degree": 2 * graph.degrees.mean() + 2}
        if any(float(options.get(name, 0)) > size for name, size in sizes.items()):
            raise GsslError("The graph is not what its name says.")
    return job.get()


def _name_embedding(run: Run, undo: ExitStack) -> None:
    """Lists an added embedding in the library, without which pages do not offer its run."""
    library, graph = Library(), run.spec.graph
    content = run.spec.settings.get("content")
    if all(item.content != content for item in library.embeddings(graph).values()):
        item = library.add_embedding(_free_name(run.spec.title, graph), graph, dense(run.embedding()))
        undo.callback(_forget, item)
        if item.content != content:
            raise GsslError(f"The embedding of run {run.id} does not match its digest, so nothing was unpacked.")


def _free_name(wanted: str, graph: GraphRef | None = None) -> str:
    """Returns a valid name for an import or for an embedding of `graph`, which nothing in the library has."""
    library = Library()
    stem = " ".join(wanted.replace(":", " ").replace("|", " ").split()) or "graph"
    for suffix in ("", " (unpacked)", *(f" (unpacked {number})" for number in range(2, 1000))):
        with suppress(GsslError):
            return library.check_name(stem[: LONGEST_NAME - len(suffix)] + suffix, replace=False, graph=graph)
    raise GsslError(f"No name is free for {stem}, so nothing was unpacked.")


def _forget(item: Item) -> None:
    Import.read(Import.path_of(HOST, item.name, item.parent)).remove()
