"""These commands concern one graph, one method or one run."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import gssl
from gssl.cli.options import AsJson, GraphName
from gssl.cli.output import print_json, print_report, print_result, print_table, progress_bar
from gssl.errors import GsslError, spelling


def graphs(as_json: AsJson = False) -> None:
    """List the graphs that can be named."""
    from gssl.data import catalogue, download
    from gssl.library.imports import Library

    rows: list[dict[str, Any]] = [
        {key: getattr(listing, key) for key in ("name", "title", "nodes", "classes", "about", "credit")}
        | {
            "available": not download.missing(catalogue.recipe(name)),
            "options": [option.model_dump() for option in listing.options],
        }
        for name, listing in catalogue.listings().items()
    ]
    imported = {"about": "Imported", "credit": "", "available": True, "options": []}
    rows += [
        {"name": name, "title": name, "nodes": graph.nodes, "classes": graph.classes} | imported
        for name, graph in Library().graphs().items()
    ]
    if as_json:
        return print_json(rows)

    def cells(row: dict[str, Any]) -> list[object]:
        status = "imported" if row["about"] == "Imported" else "ready" if row["available"] else "to download"
        options = ", ".join(option["name"] for option in row["options"])
        return [row["name"], f"{row['nodes']:,}", row["classes"], status, options]

    print_table(["Name", "Nodes", "Classes", "Status", "Options"], map(cells, rows))


def methods(
    method: Annotated[str | None, Argument(metavar="[METHOD]", help="List this method's settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the methods, or one method's settings."""
    from gssl.jobs.job import Job
    from gssl.runs.cards import cards_and_faults, method_card
    from gssl.settings import show

    working, faults = ({method: method_card(method, Job.get)}, {}) if method else cards_and_faults(Job.get)
    cards = list(working.values())
    for name, fault in faults.items():
        print(f"gssl: the plugin {name} is left out. {fault}", file=sys.stderr)
    if as_json:
        keys = {"name", "title", "idea", "paper", "fidelity", "tasks", "uses_labels", "settings"}
        print_json([card.model_dump(include=keys) for card in cards])
    elif method:
        rows = ((setting.name, show(setting.default), setting.allowed, setting.help) for setting in cards[0].settings)
        print_table(["Setting", "Default", "Allowed", "Meaning"], rows)
    else:
        rows = (
            (card.name, ", ".join(card.tasks), "yes" if card.uses_labels else "no", card.fidelity) for card in cards
        )
        print_table(["Name", "Tasks", "Uses labels", "Fidelity"], rows)


def stats(graph: GraphName, as_json: AsJson = False) -> None:
    """Measure a graph's homophily."""
    found = gssl.stats(graph)
    if as_json:
        return print_json(found)
    print_report(found.report())


def train(
    method: Annotated[str, Argument(metavar="METHOD", help="A name from `gssl methods`.")],
    graph: GraphName,
    preset: Annotated[str, Option(help="quick (for a laptop) or paper (the published settings).")] = "quick",
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="See `gssl methods METHOD`.")
    ] = None,
    task: Annotated[
        str | None, Option(help="One of the method's tasks in `gssl methods`; by default the first that fits.")
    ] = None,
    split: Annotated[str | None, Option(help="By default the graph's own; also random-10, -48, -50, -60.")] = None,
    known: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="For discovery: classes, or difficulties from easiest to hardest. "
            "Where a name holds a comma, repeat the option, once for each class.",
        ),
    ] = None,
    probe: Annotated[str, Option(help="logistic, or adam as DGMAE's authors use.")] = "logistic",
    seed: Annotated[int, Option(help="Fixes all randomness.")] = 0,
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the embedding: .csv, .parquet, or .zip for the Projector.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train and score a method, or fetch the stored run."""
    from gssl.runs.export import WRITERS, check_destination
    from gssl.settings import parse_assignments

    if out:
        check_destination(out, WRITERS)
    listed = known[0] if known and len(known) == 1 else known  # given once, it is a list with commas
    request = partial(
        gssl.train, preset=preset, task=task, split=split, known=listed, probe=probe, seed=seed, device=device
    )
    with progress_bar() as progress:
        result = request(method, graph, settings=parse_assignments(changes or []), progress=progress)
    if out:
        result.save(out)
    if as_json:
        return print_json(result.as_dict())
    print_result(result)


def simrank(
    graph: GraphName,
    node: Annotated[str, Option(metavar="ID", help="The node's id.")],
    top: Annotated[int, Option(metavar="K", help="How many nodes to list.")] = 10,
    decay: Annotated[float, Option(metavar="C", help="From 0.01 to 0.95; higher looks further.")] = 0.6,
    as_json: AsJson = False,
) -> None:
    """List the nodes whose neighbourhoods are most like one node's. It ignores edge weights."""
    from gssl.api.graphs import reference
    from gssl.data.weights import IGNORED_BY_SIMRANK

    rows = gssl.simrank(graph, node, top, decay)
    if as_json:
        return print_json(rows)
    if rows:
        cells = ((row["node"], f"{row['score']:.4f}", row["hops"], row["class"] or "") for row in rows)
        print_table(["Node", "Score", "Hops", "Class"], cells)
    else:
        print("No other node scores above 0.")
    if reference(graph, lambda progress: None).weighted:
        print(f"\n{IGNORED_BY_SIMRANK}")


def check(
    method: Annotated[str, Argument(metavar="METHOD", help="A plugin's file, or a name from `gssl methods`.")],
    as_json: AsJson = False,
) -> None:
    """Check a method on edge-case graphs, for label leaks, and for readiness for a GPU."""
    if method.endswith(".py"):
        gssl.add_plugin(method)
    from gssl.jobs.job import Job, Progress
    from gssl.methods import registry
    from gssl.runs import method_checks
    from gssl.runs.cards import method_card
    from gssl.store import paths

    name = spelling(Path(method).stem)
    rows: list[dict[str, Any]] = []
    if method.endswith(".py") and name in registry.built_in():
        raise GsslError(f"{name} is a built-in method. Rename the file.")
    with tempfile.TemporaryDirectory() as home, paths.home_at(home), progress_bar() as progress:
        checks = list(method_checks.checks(method_card(name, Job.get)))
        for title, test in checks:
            progress(Progress(message=title, fraction=len(rows) / len(checks)))
            rows.append({"check": title, "fault": method_checks.fault_of(test)})
    if as_json:
        print_json(rows)
    else:
        print_table(["Check", "Result"], ((row["check"], row["fault"] or "passed") for row in rows))
    if any(row["fault"] for row in rows):
        raise typer.Exit(1)
