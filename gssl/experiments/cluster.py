"""Runs on Dask workers that share no disk with us: the graph goes out as bytes, and the run's folder comes back so."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gssl import sources
from gssl.errors import GsslError
from gssl.experiments.evaluation import Evaluate
from gssl.jobs.job import Job
from gssl.jobs.manager import Lane, Ticket
from gssl.jobs.versions import job_code
from gssl.library import eviction
from gssl.methods import plugins, registry
from gssl.runs.spec import RunSpec
from gssl.store import paths
from gssl.store.entry import MARKER, Entry
from gssl.store.files import atomic

CONNECT_SECONDS = 15
Parcel = dict[str, bytes]  # files, by their paths within a store
_thread = threading.local()


def _packed(home: Path, folders: list[str]) -> Parcel:
    files = (path for folder in folders for path in (home / folder).rglob("*") if path.is_file())
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in files}


def _unpack(home: Path, parcel: Parcel, folders: list[str]) -> None:
    """Markers come last, so that nothing counts as complete before it is."""
    for name in sorted(parcel, key=lambda name: (name.endswith(MARKER), name)):
        if any((home / name).resolve().is_relative_to((home / folder).resolve()) for folder in folders):
            with atomic(home / name) as file:
                file.write(parcel[name])


def _within_store(*entries: Entry) -> list[str]:
    return [entry.folder.relative_to(paths.home()).as_posix() for entry in entries]


def _work(request: dict[str, Any], given: Parcel, plugin: Parcel, wanted: list[str]) -> Parcel | str:
    """On a Dask worker. Each of its threads keeps a store and a process of its own, as seeds are per process."""
    from distributed import get_worker

    job = Job.of_request(request)
    if job.code != job_code(sources.current()):
        return "The cluster has another version of gssl than this machine. Install the same one on both."
    if not hasattr(_thread, "lane"):
        _thread.home = Path(tempfile.mkdtemp(prefix="gssl-", dir=get_worker().local_directory))
        own = {"GSSL_HOME": str(_thread.home), plugins.VARIABLE: str(_thread.home / "plugins")}
        _thread.lane = Lane("training", os.environ | own)
    try:
        _unpack(_thread.home, given | plugin, ["."])
        _thread.lane.add(ticket := Ticket(job))
        ticket.ended.wait()
        return ticket.failure or _packed(_thread.home, wanted)
    finally:
        for folder in ("runs", "results", "graphs", "embeddings", "plugins"):
            shutil.rmtree(_thread.home / folder, ignore_errors=True)


def _inputs(job: Evaluate) -> list[str]:
    content = job.spec.added_embedding
    return _within_store(job.spec.graph.entry, *([content] if content else []))


def _plugin_files(spec: RunSpec) -> Parcel:
    """Gives a plugin's file, with those that it imports from within its folder. The cluster must have any others."""
    keys = spec.code.keys() - registry.built_in().keys()
    if len(keys) > 1 and spec.method in plugins.installed():
        return {}  # it is part of a package, which the cluster must have too
    files = {key.partition("/")[2] or f"{key}.py": registry.source_path(key) for key in keys if "/../" not in key}
    return {f"plugins/{name}": path.read_bytes() for name, path in files.items() if path and path.is_file()}


def on_cluster(jobs: list[Evaluate], address: str) -> Iterator[tuple[Evaluate, str]]:
    """Dask hands the run of a lost worker to another."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise GsslError("--scheduler needs Dask. In gssl's folder, run: pip install '.[cluster]'") from None
    from dask import delayed

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GsslError(f"No Dask scheduler answers at {address}: {error}") from None
    parcels = {
        folders: delayed(_packed(paths.home(), list(folders)), traverse=False)
        for folders in {tuple(_inputs(job)) for job in jobs}
    }
    wanted = [_within_store(job.training.entry, job.entry) for job in jobs]
    tasks = [
        delayed(_work)(
            delayed(job.request(), traverse=False),
            parcels[tuple(_inputs(job))],
            delayed(_plugin_files(job.spec), traverse=False),
            folders,
        )
        for job, folders in zip(jobs, wanted, strict=True)
    ]
    with client:
        waiting = {
            future: (job, folders) for future, job, folders in zip(client.compute(tasks), jobs, wanted, strict=True)
        }
        for future in as_completed(list(waiting), loop=client.loop):
            job, folders = waiting.pop(future)
            try:
                answer = future.result()
            except KilledWorker:
                answer = "This run killed every worker that tried it, perhaps for lack of memory."
            except Exception as error:  # whatever the cluster or its network may raise
                answer = f"The cluster failed: {type(error).__name__}: {error}"
            future.release()
            if not isinstance(answer, str):
                with job.training.entry.lock():
                    _unpack(paths.home(), answer, folders[job.training.done :])
                eviction.trim_after(job.training.entry)
            yield job, answer if isinstance(answer, str) else ""
