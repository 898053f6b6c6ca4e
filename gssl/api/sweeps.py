"""`gssl.sweep` runs many runs and compares them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gssl.jobs.job import Job, Watcher, unwatched

if TYPE_CHECKING:
    pass


def sweep(file: str | Path, scheduler: str | None = None, *, progress: Watcher = unwatched) -> list[dict[str, Any]]:
    """Runs a sweep file, here or on a Dask cluster, and returns a dictionary for each run.

    A run that fails has the status `failed`, and stops no other.
    """
    from gssl.experiments.file import read_sweep
    from gssl.experiments.running import plan_sweep, run_sweep

    get = partial(Job.get, watch=progress)
    return run_sweep(plan_sweep(read_sweep(file), get, scheduler), get, progress, scheduler).rows()
