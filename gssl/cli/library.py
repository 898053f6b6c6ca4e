"""Commands that list, keep and delete what is stored."""

from typing import Annotated, Any

from typer import Argument, Option

from gssl.cli.options import AsJson
from gssl.cli.output import print_json, print_table
from gssl.errors import GsslError


def runs(as_json: AsJson = False) -> None:
    """List the finished runs, the newest first."""
    from gssl.runs import export, housekeeping, reproduce
    from gssl.runs.run import finished_runs
    from gssl.store.claims import Claims

    found = finished_runs()
    rows: list[dict[str, Any]] = [
        export.summary(run)
        | {
            "bytes": housekeeping.size(run.entry.folder),
            "kept": bool(Claims(run.id).keepers()),
            "command": reproduce.command(run.spec),
        }
        for run in found
    ]
    if as_json:
        print_json(rows)
    elif not rows:
        print("No runs yet. Try: gssl train dgmae words:homophily=0.1")
    else:
        print_table(
            ["Run", "Method", "Graph", "Device", "Seconds", "MB", ""],
            (
                (
                    run.id,
                    run.label,
                    row["graph"],
                    row["device"],
                    f"{row['seconds']:.1f}",
                    f"{row['bytes'] / 1e6:.1f}",
                    " ".join(word for word in ("kept", "outdated") if row[word]),
                )
                for run, row in zip(found, rows, strict=True)
            ),
        )


def _known(run_ids: list[str]) -> list[str]:
    from gssl.runs.run import Run

    if unknown := [run_id for run_id in run_ids if not Run.find(run_id)]:
        raise GsslError(f"There is no run {unknown[0]!r}. See `gssl runs`.")
    return run_ids


def keep(
    run_ids: Annotated[list[str], Argument(metavar="RUN...", help="Ids from `gssl runs`.")],
    undo: Annotated[bool, Option("--undo", help="Let them be evicted again.")] = False,
) -> None:
    """Keep runs, however full the store gets."""
    from gssl.store.claims import HOST, Claims

    for run_id in _known(run_ids):
        Claims(run_id).keep(HOST, not undo)


def delete(
    run_ids: Annotated[list[str] | None, Argument(metavar="[RUN...]", help="Ids from `gssl runs`.")] = None,
    graph: Annotated[str | None, Option(metavar="NAME", help="An imported graph, with all derived from it.")] = None,
    embedding: Annotated[str | None, Option(metavar="NAME", help="Only this embedding of --graph.")] = None,
    visitors: Annotated[bool, Option("--visitors", help="All that a shared server's visitors imported.")] = False,
) -> None:
    """Delete runs, an imported graph or an added embedding."""
    from gssl.runs import housekeeping
    from gssl.runs.job import Job
    from gssl.runs.library import Library, forget_visitors
    from gssl.runs.loading import find_graph

    if sum(map(bool, (run_ids, graph, visitors))) != 1 or (embedding and not graph):
        raise GsslError("Give one of: runs, --graph with or without --embedding, or --visitors.")
    if visitors:
        forget_visitors()
    for run_id in _known(run_ids or []):
        housekeeping.delete_run(run_id)
    if graph:
        Library().delete(Library().find(embedding, find_graph(graph, Job.get)) if embedding else Library().find(graph))
