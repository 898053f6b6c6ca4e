"""Commands that bring things into the store, and take them out."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import gssl
from gssl.cli.options import AsJson, GraphName, Replace, Share
from gssl.cli.output import print_json, print_result, print_table, progress_bar
from gssl.errors import GsslError


def _column(meaning: str) -> Any:
    return Option(metavar="COLUMN", help=f'{meaning} Guessed if left out; "" for none.')


def import_graph(
    file: Annotated[Path, Argument(metavar="FILE", help="An edge table, or a file that holds a whole graph.")],
    name: Annotated[str, Option(help="What to call the graph.")],
    nodes: Annotated[Path | None, Option(metavar="FILE", help="A table with a row for each node.")] = None,
    features: Annotated[Path | None, Option(metavar="FILE", help="A table, JSON lists or a matrix.")] = None,
    source: Annotated[str | None, _column("Where edges start.")] = None,
    target: Annotated[str | None, _column("Where edges end.")] = None,
    id: Annotated[str | None, _column("The node table's ids.")] = None,
    label: Annotated[str | None, _column("The classes.")] = None,
    split: Annotated[str | None, _column("Train, validation and test.")] = None,
    feature_columns: Annotated[str | None, Option(metavar="A,B", help="The node table's features.")] = None,
    directed: Annotated[bool | None, Option("--directed/--undirected", help="Whether edges have a direction.")] = None,
    header: Annotated[bool | None, Option(help="Whether the edge table has a header.")] = None,
    nodes_header: Annotated[bool | None, Option(help="Whether the node table has one.")] = None,
    separator: Annotated[Literal[",", ";", "|", "tab", "space"] | None, Option(help="In the edge table.")] = None,
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet of edges.")] = None,
    nodes_sheet: Annotated[str | None, Option(help="Its sheet of nodes.")] = None,
    unlabelled: Annotated[str | None, Option(metavar="A,B", help="Labels that mean none.")] = None,
    feature_lists: Annotated[Literal["positions", "values"] | None, Option(help="What JSON lists hold.")] = None,
    scale: Annotated[bool | None, Option(help="Whether to bring numeric columns to one scale.")] = None,
    replace: Replace = False,
    share: Share = False,
    as_json: AsJson = False,
) -> None:
    """Import a graph from your own files."""
    options = {key: value for key, value in locals().items() if key != "as_json"}
    report = gssl.import_graph(**options)
    if as_json:
        return print_json(report)
    print(
        "Imported {name}: {nodes:,} nodes, {edges:,} edges, {features:,} features, {classes} classes\n".format(**report)
    )
    print_table(
        ["", "Count", "", "Examples"],
        (
            (note["kind"].capitalize(), f"{note['count']:,}", note["text"], ", ".join(note["examples"]))
            for note in report["notes"]
        ),
    )


def add_embedding(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV or Parquet with node ids, or .npy in the graph's order.")],
    graph: GraphName,
    name: Annotated[str, Option(help="What to call it. Sweeps and `gssl train` take this in place of a method.")],
    id: Annotated[str | None, _column("The node ids.")] = None,
    replace: Replace = False,
    share: Share = False,
    as_json: AsJson = False,
) -> None:
    """Add an embedding that was trained elsewhere, and score it."""
    with progress_bar() as progress:
        result = gssl.add_embedding(file, graph, name, id=id, replace=replace, share=share, progress=progress)
    print_json(result.as_dict()) if as_json else print_result(result)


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
