"""These functions open a stored run, and move runs between stores."""

from collections.abc import Iterable
from pathlib import Path

from gssl.api.embedding import stored_run
from gssl.api.progress import watching
from gssl.api.result import Result
from gssl.jobs.job import Watcher
from gssl.runs import export, packing, unpacking
from gssl.runs.scores import score_jobs, uses_probe


def open_run(
    run_id: str, *, split: str | None = None, probe: str = "logistic", progress: Watcher | None = None
) -> Result:
    """Returns the `Result` of a stored run, by its id in `gssl runs`. It trains nothing, and needs no plugin."""
    run = stored_run(run_id)
    scoring = score_jobs(run.spec, split, probe)
    with watching(progress) as watch:
        scores = {subject: job.get(watch) for subject, job in scoring.items()}
    return Result(
        run, True, scoring["trained"].split, scoring["trained"].probe if uses_probe(run.spec) else None, scores
    )


def pack(runs: str | Result | Iterable[str | Result], out: str | Path) -> None:
    """Writes runs, given by id or as results, with their weights and graphs to one `.zip` file."""
    given = [runs] if isinstance(runs, str | Result) else runs
    found = [stored_run(run.run_id if isinstance(run, Result) else run) for run in given]
    export.check_destination(Path(out), [".zip"])
    export.write_file(Path(out), lambda file: packing.write_pack(found, file))


def unpack(file: str | Path) -> list[str]:
    """Adds the runs in a pack to the store, and returns their ids. A run that is there already stays as it is."""
    return list(unpacking.unpack(Path(file)))
