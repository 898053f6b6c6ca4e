"""Defines the commands that list, keep and delete what is stored."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from gssl.cli.options import AsJson
from gssl.cli.output import print_json, print_table
from gssl.errors import GsslError


def _warn_of_damage() -> None:
    from gssl.library.records import all_imports
    from gssl.runs.run import damaged_runs
    from gssl.store.ownership import HOST

    for run_id in damaged_runs(HOST):
        print(f"gssl: The kept run {run_id} is damaged. Train it again, or delete it.", file=sys.stderr)
    for found in all_imports():
        if not found.item:
            remedy = "you delete it in the Library" if found.owner == HOST else "`gssl delete --visitors`"
            print(f"gssl: {found.path}: {found.fault} What it may name stays until {remedy}.", file=sys.stderr)


def runs(as_json: AsJson = False) -> None:
    """List the finished runs, the newest first."""
    from gssl.library import eviction
    from gssl.library.imports import Library
    from gssl.runs import export, reproduce
    from gssl.runs.run import finished_runs
    from gssl.store.ownership import Ownership

    _warn_of_damage()
    found = finished_runs(library=Library())
    rows: list[dict[str, Any]] = [
        export.summary(run)
        | {
            "bytes": eviction.size(run.entry.folder),
            "kept": bool(Ownership(run.id).keepers()),
            "command": reproduce.command(run.spec),
        }
        for run in found
    ]
    if as_json:
        print_json(rows)
    elif not rows:
        print("No runs yet. Try: gssl train dgmae words:homophily=0.1")
    else:
        cells = [_cells(run.label, row) for run, row in zip(found, rows, strict=True)]
        print_table(["Run", "Method", "Graph", "Device", "Seconds", "MB", ""], cells)


def _cells(label: str, row: dict[str, Any]) -> list[str]:
    marks = " ".join(word for word in ("kept", "outdated") if row[word])
    megabytes = row["bytes"] / 1e6
    return [row["run_id"], label, row["graph"], row["device"], f"{row['seconds']:.1f}", f"{megabytes:.1f}", marks]


def _known(run_ids: list[str]) -> list[str]:
    """Returns the ids, or refuses one that is not in the store. A damaged run counts, so that it can be deleted."""
    from gssl.store.entry import Entry
    from gssl.store.files import is_fingerprint

    if unknown := [run_id for run_id in run_ids if not (is_fingerprint(run_id) and Entry.at("runs", run_id).own)]:
        raise GsslError(f"There is no run {unknown[0]!r}. See `gssl runs`.")
    return run_ids


def keep(
    run_ids: Annotated[list[str], Argument(metavar="RUN...", help="Ids from `gssl runs`.")],
    undo: Annotated[bool, Option("--undo", help="Let them be evicted again.")] = False,
) -> None:
    """Keep runs, however full the store gets."""
    from gssl.store.ownership import HOST, Ownership

    for run_id in _known(run_ids):
        Ownership(run_id).keep(HOST, not undo)


def delete(
    run_ids: Annotated[list[str] | None, Argument(metavar="[RUN...]", help="Ids from `gssl runs`.")] = None,
    graph: Annotated[str | None, Option(metavar="NAME", help="An imported graph, with all derived from it.")] = None,
    embedding: Annotated[str | None, Option(metavar="NAME", help="Only this embedding of --graph.")] = None,
    visitors: Annotated[bool, Option("--visitors", help="All that a shared server's visitors brought in.")] = False,
    yes: Annotated[bool, Option("--yes", help="Even if kept runs go with --graph.")] = False,
) -> None:
    """Delete runs, an imported graph or an added embedding."""
    from gssl.library.deleting import delete_runs, forget_visitors

    if sum(map(bool, (run_ids, graph, visitors))) != 1 or (embedding and not graph):
        raise GsslError("Give one of: runs, --graph with or without --embedding, or --visitors.")
    if run_ids:
        delete_runs(_known(run_ids))
    elif graph:
        _delete_import(graph, embedding, yes)
    else:
        forget_visitors()
    _warn_of_damage()


def _delete_import(graph: str, embedding: str | None, with_kept_runs: bool) -> None:
    from gssl.jobs.job import Job
    from gssl.library.imports import Library
    from gssl.runs.loading import find_graph
    from gssl.runs.run import run_lines

    library = Library()
    deletion = library.deletion(embedding, find_graph(graph, Job.get)) if embedding else library.deletion(graph)
    kept = "; ".join(run_lines(deletion.kept_runs, library))
    if kept and not with_kept_runs:
        raise GsslError(f"Kept runs would go with {embedding or graph}: {kept}. Add --yes to delete them too.")
    deletion.carry_out()
    if kept:
        print(f"These kept runs went with it: {kept}.")
