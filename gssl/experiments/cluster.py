"""Does a sweep's jobs on Dask workers that share no disk with us, by sending them graphs and fetching results."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gssl import sources
from gssl.errors import GsslError
from gssl.experiments.planning import SweepJob
from gssl.experiments.search import Search
from gssl.jobs.job import Job, code_version
from gssl.jobs.worker_process import Request, WorkerOptions, WorkerProcess
from gssl.library import eviction
from gssl.methods import plugins, registry
from gssl.runs.spec import RunSpec
from gssl.store import paths
from gssl.store.entry import MARKER, Entry
from gssl.store.files import atomic

CONNECT_SECONDS = 15
Files = dict[str, bytes]  # files, by their paths within a store
_thread = threading.local()


def _pack(home: Path, folders: list[str]) -> Files:
    files = (path for folder in folders for path in (home / folder).rglob("*") if path.is_file())
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in files}


def _unpack(home: Path, files: Files, folders: list[str]) -> None:
    """Writes the files that lie within `folders`. Markers come last, so that no entry is complete too early."""
    for name in sorted(files, key=lambda name: (name.endswith(MARKER), name)):
        if any((home / name).resolve().is_relative_to((home / folder).resolve()) for folder in folders):
            with atomic(home / name) as file:
                file.write(files[name])


def _within_store(*entries: Entry) -> list[str]:
    return [entry.folder.relative_to(paths.home()).as_posix() for entry in entries]


def _run_on_dask_worker(request: Request, inputs: Files, extras: Files, wanted: list[str]) -> Files | str:
    """Runs one job, and returns the `wanted` folders or else why it failed. `extras` are its plugin and trials.

    Each of the Dask worker's threads keeps a store and a process of its own, since random seeds are per process.
    """
    from distributed import get_worker

    if Job.of_request(request).code != code_version(sources.current()):
        return "The cluster has another version of gssl than this machine. Install the same one on both."
    if not hasattr(_thread, "worker"):
        _thread.home = Path(tempfile.mkdtemp(prefix="gssl-", dir=get_worker().local_directory))
        own = {"GSSL_HOME": str(_thread.home), plugins.VARIABLE: str(_thread.home / "plugins")}
        _thread.worker = WorkerProcess("training", WorkerOptions(environment=os.environ | own))
    try:
        _unpack(_thread.home, inputs | extras, ["."])
        _thread.worker.run(request)
        return _pack(_thread.home, wanted)
    except GsslError as error:
        return str(error)
    finally:
        for folder in ("runs", "results", "graphs", "embeddings", "plugins"):
            shutil.rmtree(_thread.home / folder, ignore_errors=True)


def _input_folders(job: SweepJob) -> tuple[str, ...]:
    entries = filter(None, [job.spec.graph.entry, job.spec.added_embedding])
    return tuple(_within_store(*entries))


def _plugin_files(spec: RunSpec) -> Files:
    """Returns a plugin's file, with those that it imports from within its folder. The cluster must have any others."""
    keys = spec.code.keys() - registry.built_in().keys()
    if len(keys) > 1 and spec.method in plugins.installed():
        return {}  # it is part of a package, which the cluster must have too
    files = {key.partition("/")[2] or f"{key}.py": registry.source_path(key) for key in keys if "/../" not in key}
    return {f"plugins/{name}": path.read_bytes() for name, path in files.items() if path and path.is_file()}


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise GsslError("--scheduler needs Dask. In gssl's folder, run: pip install '.[cluster]'") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GsslError(f"No Dask scheduler answers at {address}: {error}") from None


def _tasks(jobs: Sequence[SweepJob]) -> Iterator[Any]:
    """Yields a Dask task for each job. Jobs on one graph share its files, so that they are sent once."""
    from dask import delayed

    inputs = {
        folders: delayed(_pack(paths.home(), list(folders)), traverse=False)
        for folders in set(map(_input_folders, jobs))
    }
    for job in jobs:
        request = delayed(job.request(), traverse=False)
        trials = [entry for entry in job.entries if entry.complete] if isinstance(job, Search) else []
        extras = delayed(_plugin_files(job.spec) | _pack(paths.home(), _within_store(*trials)), traverse=False)
        wanted = _within_store(*job.entries)
        yield delayed(_run_on_dask_worker)(request, inputs[_input_folders(job)], extras, wanted)


def _receive(job: SweepJob, future: Any) -> str:
    """Stores what a finished task sent back. Returns why the job failed, if it did."""
    from distributed import KilledWorker

    try:
        answer = future.result()
    except KilledWorker:
        return "This run killed every worker that tried it, perhaps for lack of memory."
    except Exception as error:  # whatever the cluster or its network may raise
        return f"The cluster failed: {type(error).__name__}: {error}"
    finally:
        future.release()
    if isinstance(answer, str):
        return answer
    for entry in job.entries:
        with entry.lock():
            if not entry.complete:
                _unpack(paths.home(), answer, _within_store(entry))
    eviction.trim_after(job.entries[0])
    return ""


def on_cluster(jobs: Sequence[SweepJob], address: str) -> Iterator[tuple[SweepJob, str]]:
    """Yields each job as it ends, with why it failed if it did. Dask hands the job of a lost worker to another."""
    with _connect(address) as client:
        from distributed import as_completed

        waiting = dict(zip(client.compute(list(_tasks(jobs))), jobs, strict=True))
        for future in as_completed(list(waiting), loop=client.loop):
            job = waiting.pop(future)
            yield job, _receive(job, future)
