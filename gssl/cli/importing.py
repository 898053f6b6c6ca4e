"""These commands bring a graph or an embedding into the store."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gssl
from gssl.cli.options import AsJson, GraphName, Replace, Share
from gssl.cli.output import print_json, print_result, print_table, progress_bar
from gssl.importing.option_values import DecimalMark, Ends, FeatureLists, LabelLists, Layout, RowOrder, Separator


def _column(meaning: str) -> Any:
    return Option(metavar="COLUMN", help=f'{meaning} Guessed if left out; "" for none.')


def _print_notes(notes: Iterable[dict[str, Any]]) -> None:
    print_table(
        ["", "Count", "", "Examples"],
        (
            (note["kind"].capitalize(), f"{note['count']:,}", note["text"], ", ".join(note["examples"]))
            for note in notes
        ),
    )


def import_graph(
    file: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="An edge table, a whole graph, a folder, or up to three files."),
    ],
    name: Annotated[str | None, Option(help="What to call the graph. By default, as its file.")] = None,
    nodes: Annotated[Path | None, Option(metavar="FILE", help="A table with a row for each node.")] = None,
    features: Annotated[Path | None, Option(metavar="FILE", help="A table, JSON lists or a matrix.")] = None,
    source: Annotated[str | None, _column("Where edges start.")] = None,
    target: Annotated[str | None, _column("Where edges end.")] = None,
    weight: Annotated[str | None, _column("The edges' weights.")] = None,
    id: Annotated[str | None, _column("The node table's ids.")] = None,
    label: Annotated[str | None, _column("The classes.")] = None,
    split: Annotated[str | None, _column("Train, validation and test.")] = None,
    feature_columns: Annotated[str | None, Option(metavar="A,B", help="The node table's features.")] = None,
    text_columns: Annotated[str | None, Option(metavar="A,B", help="The columns of free text.")] = None,
    directed: Annotated[bool | None, Option("--directed/--undirected", help="Whether edges have a direction.")] = None,
    layout: Annotated[Layout | None, Option(help="How FILE lists its edges.")] = None,
    bipartite: Annotated[bool | None, Option(help="Whether sources and targets are two kinds of node.")] = None,
    ends: Annotated[Ends | None, Option(help="Whether edges name nodes by id, or count them from 0.")] = None,
    header: Annotated[bool | None, Option(help="Whether the edge table has a header or a line of counts.")] = None,
    nodes_header: Annotated[bool | None, Option(help="Whether the node table has one.")] = None,
    separator: Annotated[Separator | None, Option(help="In the edge table.")] = None,
    decimal: Annotated[DecimalMark | None, Option(help="The decimal mark.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet of edges.")] = None,
    nodes_sheet: Annotated[str | None, Option(help="Its sheet of nodes.")] = None,
    unlabelled: Annotated[str | None, Option(metavar="A,B", help="Labels that mean none.")] = None,
    label_lists: Annotated[LabelLists | None, Option(help="What to make of a label such as oak;elm.")] = None,
    feature_lists: Annotated[FeatureLists | None, Option(help="What lists of numbers hold.")] = None,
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
    _print_notes(report["notes"])


def add_embedding(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV or Parquet with node ids, or .npy without.")],
    graph: GraphName,
    name: Annotated[str, Option(help="What to call it. Sweeps and `gssl train` take this in place of a method.")],
    id: Annotated[str | None, _column("The node ids.")] = None,
    row_order: Annotated[
        RowOrder | None, Option(help="Of rows without ids: by the nodes' numbers, or as the graph lists them.")
    ] = None,
    replace: Replace = False,
    share: Share = False,
    as_json: AsJson = False,
) -> None:
    """Add an embedding that was trained elsewhere, and score it."""
    with progress_bar() as progress:
        result = gssl.add_embedding(
            file, graph, name, id=id, row_order=row_order, replace=replace, share=share, progress=progress
        )
    if as_json:
        return print_json(result.as_dict())
    _print_notes(note.model_dump() for note in result.notes)
    print()
    print_result(result)
