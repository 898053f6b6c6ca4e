"""Defines the commands that use a run's weights, and that move runs between stores."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gssl
from gssl.cli.options import AsJson, GraphName
from gssl.cli.output import print_json, print_table


def embed(
    run_id: Annotated[str, Argument(metavar="RUN", help="An id from `gssl runs`.")],
    graph: GraphName,
    out: Annotated[Path, Option(metavar="FILE", help="The embedding: .csv, .parquet, or .zip for the Projector.")],
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    as_json: AsJson = False,
) -> None:
    """Embed another graph with a run's weights."""
    from gssl.api import embedding
    from gssl.runs import export

    export.check_destination(out, export.WRITERS)
    run = embedding.stored_run(run_id)
    opened = gssl.load(graph)
    ids, rows = embedding.embed(run, opened, device)
    labelled = opened.items if run.spec.graph.graphs else opened
    classes = export.class_column(labelled.class_names, labelled.labels)
    export.write_rows(out, ids, rows, classes if len(classes) == len(ids) else [""] * len(ids))
    if as_json:
        count, width = rows.shape
        return print_json({"run_id": run.id, "graph": opened.name, "rows": count, "dimensions": width, "out": str(out)})
    print(f"{run.label} embedded {opened.name}: {out} has {len(ids):,} rows of {rows.shape[1]:,} dimensions.")


def pack(
    run_ids: Annotated[list[str], Argument(metavar="RUN...", help="Ids from `gssl runs`.")],
    out: Annotated[Path, Option(metavar="FILE.zip", help="The file to write.")],
    as_json: AsJson = False,
) -> None:
    """Put runs, with their weights and graphs, into one file."""
    gssl.pack(run_ids, out)
    packed, size = list(dict.fromkeys(run_ids)), out.stat().st_size
    if as_json:
        return print_json({"runs": packed, "bytes": size, "out": str(out)})
    print(f"{out} ({size / 1e6:.1f} MB) holds {len(packed)} run{'s' * (len(packed) > 1)}. `gssl unpack` opens it.")


def unpack(
    file: Annotated[Path, Argument(metavar="FILE.zip", help="A file from `gssl pack`.")], as_json: AsJson = False
) -> None:
    """Add the runs in a pack to the store, without overwriting anything."""
    from gssl.api.embedding import stored_run
    from gssl.runs import export, unpacking

    runs = [(stored_run(run_id), added) for run_id, added in unpacking.unpack(file).items()]
    if as_json:
        return print_json([export.summary(run) | {"added": added} for run, added in runs])
    rows = ([run.id, run.label, run.spec.graph.name, "added" if added else "here already"] for run, added in runs)
    print_table(["Run", "Method", "Graph", ""], rows)
