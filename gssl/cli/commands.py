"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import gssl
from gssl.cli.output import print_json, print_table, progress_bar
from gssl.errors import GsslError

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
AsJson = Annotated[bool, Option("--json", help="Print one JSON value.")]
GraphName = Annotated[
    str, Argument(metavar="GRAPH", help="A name from `gssl graphs`, such as cora or words:homophily=0.1.")
]


@cli.callback(invoke_without_command=True)
def root(
    context: typer.Context, version: Annotated[bool, Option("--version", help="Print the version.")] = False
) -> None:
    """See how graph self-supervised learning behaves under homophily and heterophily.

    Without a command, opens the dashboard.
    """
    if version:
        print(gssl.__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        app()


@cli.command()
def app(
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, the first free port from 8501.")] = None,
    host: Annotated[str | None, Option(help="Serve other machines at this address or name. There is no login.")] = None,
) -> None:
    """Open the dashboard."""
    from gssl.cli.serve import serve

    serve(port, host)


@cli.command()
def graphs(as_json: AsJson = False) -> None:
    """List the graphs that can be named."""
    from gssl.data import catalogue, download

    rows: list[dict[str, Any]] = [
        {key: getattr(listing, key) for key in ("name", "title", "nodes", "classes", "about", "credit")}
        | {
            "available": not download.missing(catalogue.recipe(name)),
            "options": [o.model_dump() for o in listing.options],
        }
        for name, listing in catalogue.listings().items()
    ]
    if as_json:
        return print_json(rows)
    print_table(
        ["Name", "Nodes", "Classes", "Status", "Options"],
        (
            (
                row["name"],
                f"{row['nodes']:,}",
                row["classes"],
                "ready" if row["available"] else "to download",
                ", ".join(option["name"] for option in row["options"]),
            )
            for row in rows
        ),
    )


@cli.command()
def methods(
    method: Annotated[str | None, Argument(metavar="[METHOD]", help="List this method's settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the methods, or one method's settings."""
    from gssl.runs.environment import method_card, method_cards
    from gssl.runs.job import Job
    from gssl.settings import show

    cards = [method_card(method, Job.get)] if method else list(method_cards(Job.get).values())
    if as_json:
        print_json(
            [
                card.model_dump(
                    include={"name", "title", "idea", "paper", "fidelity", "tasks", "uses_labels", "settings"}
                )
                for card in cards
            ]
        )
    elif method:
        rows = ((setting.name, show(setting.default), setting.allowed, setting.help) for setting in cards[0].settings)
        print_table(["Setting", "Default", "Allowed", "Meaning"], rows)
    else:
        rows = (
            (card.name, ", ".join(card.tasks), "yes" if card.uses_labels else "no", card.fidelity) for card in cards
        )
        print_table(["Name", "Tasks", "Uses labels", "Fidelity"], rows)


@cli.command()
def runs(as_json: AsJson = False) -> None:
    """List the finished runs, the newest first."""
    from gssl.runs.export import summary
    from gssl.runs.run import finished_runs

    found = finished_runs()
    if as_json:
        print_json([summary(run) for run in found])
    elif not found:
        print("No runs yet. Try: gssl train dgmae words:homophily=0.1")
    else:
        print_table(
            ["Run", "Method", "Graph", "Device", "Seconds", ""],
            (
                (
                    run.id,
                    run.label,
                    run.spec.graph.name,
                    run.spec.device,
                    f"{run.outcome.seconds:.1f}",
                    "outdated" * run.outdated,
                )
                for run in found
            ),
        )


@cli.command()
def stats(graph: GraphName, as_json: AsJson = False) -> None:
    """Measure a graph's homophily."""
    from gssl.analysis.homophily import MEASURES

    with progress_bar() as progress:
        found = gssl.stats(graph, progress=progress)
    if as_json:
        return print_json(found)
    print("{name}: {nodes:,} nodes, {edges:,} edges, {features:,} features, {classes} classes\n".format(**found))

    def number(value: float | None) -> str:
        return "undefined" if value is None else f"{value:7.4f}"

    print_table(
        ["Measure", "  Value", " Chance", ""],
        (
            (title, number(found["homophily"][name]), number(found["chance"][name]), found["notes"].get(name, ""))
            for name, (title, *_) in MEASURES.items()
        ),
    )
    print("\nEdges count as undirected, without self-loops or repeats. Chance is what label-blind wiring gives.")
    if found["altered_files"]:
        print(f"These files differ from the published ones: {', '.join(found['altered_files'])}.")


@cli.command()
def train(
    method: Annotated[str, Argument(metavar="METHOD", help="A name from `gssl methods`.")],
    graph: GraphName,
    preset: Annotated[str, Option(help="quick (for a laptop) or paper (the published settings).")] = "quick",
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="See `gssl methods METHOD`.")
    ] = None,
    task: Annotated[
        str | None, Option(help="nodes, links, discovery or graphs; by default the first that fits.")
    ] = None,
    split: Annotated[str | None, Option(help="By default the graph's own; also random-10, -48, -50, -60.")] = None,
    known: Annotated[
        str | None, Option(help="For discovery: classes, or difficulties from easiest to hardest.")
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
    from gssl.analysis.score import TITLES
    from gssl.runs.export import check_destination
    from gssl.runs.wording import protocol_note, subject_titles
    from gssl.settings import parse_assignments

    if out:
        check_destination(out)
    request = partial(
        gssl.train, preset=preset, task=task, split=split, known=known, probe=probe, seed=seed, device=device
    )
    with progress_bar() as progress:
        result = request(method, graph, settings=parse_assignments(changes or []), progress=progress)
    if out:
        result.save(out)
    if as_json:
        return print_json(result.as_dict())
    run, columns = result.run, result.all_scores
    how = "from the store; it took" if result.cached else "trained in"
    print(f"{run.label} on {run.spec.graph.name}: {how} {result.seconds:.1f} s on {result.device} (run {run.id})")
    for warning in run.warnings:
        print(warning)
    if not result.scores:
        return print("No scores: they need enough labels, of at least two classes.")
    print()
    print_table(
        ["Score, %", *(subject_titles(run.spec)[subject] for subject in columns), "± is over"],
        (
            (TITLES[name], *(scores.get(name, "") for scores in columns.values()), score.over)
            for name, score in columns["trained"].items()
        ),
    )
    print(f"\n{protocol_note(run.spec, result.split, result.probe)}")


@cli.command()
def simrank(
    graph: GraphName,
    node: Annotated[str, Option(metavar="ID", help="The node's id.")],
    top: Annotated[int, Option(metavar="K", help="How many nodes to list.")] = 10,
    decay: Annotated[float, Option(metavar="C", help="From 0.01 to 0.95; higher looks further.")] = 0.6,
    as_json: AsJson = False,
) -> None:
    """List the nodes whose neighbourhoods are most like one node's."""
    with progress_bar() as progress:
        rows = gssl.simrank(graph, node, top, decay, progress=progress)
    if as_json:
        print_json(rows)
    elif rows:
        print_table(
            ["Node", "Score", "Hops", "Class"],
            ((r["node"], f"{r['score']:.4f}", r["hops"], r["class"] or "") for r in rows),
        )
    else:
        print("No other node scores above 0.")


def main() -> None:
    try:
        sys.exit(cli(prog_name="gssl", standalone_mode=False))
    except GsslError as error:
        message = str(error)
    except typer.TyperException as error:
        message = f"{error.format_message().rstrip('.')}. See `gssl --help`."
    print(f"gssl: {message}", file=sys.stderr)
    sys.exit(2)
