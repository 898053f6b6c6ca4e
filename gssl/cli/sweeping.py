"""Commands that do many runs."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gssl.cli.options import AsJson, GraphName
from gssl.cli.output import print_json, print_table, progress_bar
from gssl.errors import GsslError
from gssl.experiments import VERDICT_SEEDS

if TYPE_CHECKING:
    from gssl.experiments.file import Sweep
    from gssl.experiments.running import SweepOutcome
    from gssl.experiments.summary import AggregateResult


def _run(
    sweep: "Sweep", scheduler: str | None = None, only_estimate: bool = False, as_json: bool = False
) -> "SweepOutcome":
    from gssl.experiments.planning import jobs_to_do, searches_to_do, seconds_to_do
    from gssl.experiments.running import plan_sweep, run_sweep
    from gssl.jobs.job import Job, about

    with progress_bar() as progress:
        runs = plan_sweep(sweep, partial(Job.get, watch=progress), scheduler)
    jobs, refused = jobs_to_do(runs), sum(run.job is None for run in runs)
    searches = searches_to_do(runs)
    seconds = seconds_to_do([*searches, *jobs], Job.get)
    trials = sum(search.trials - len(search.so_far().trials) for search in searches)
    cost = f" after {trials} trials" * bool(trials) + f", {about(seconds)} on this machine" * bool(jobs)
    print(
        f"{len(runs)} runs, of which {len(jobs)} are still to do{cost}." + f" {refused} cannot run." * bool(refused),
        file=sys.stderr,
    )
    if only_estimate:
        if as_json:
            print_json(
                {"runs": len(runs), "to_do": len(jobs), "trials": trials, "refused": refused, "seconds": seconds}
            )
        raise typer.Exit
    with progress_bar() as progress:
        return run_sweep(runs, Job.get, progress, scheduler)


def _print_results(results: list["AggregateResult"], published: bool) -> None:
    from gssl.experiments import table
    from gssl.experiments.findings import findings
    from gssl.experiments.planning import with_details

    def number(value: float | None, factor: float = 1, digits: int = 1) -> str:
        return "" if value is None else f"{factor * value:.{digits}f}"

    def columns(result: "AggregateResult") -> dict[str, str]:
        untrained, raw, paper = result.score("untrained"), result.score("raw"), table.published(result)
        return {
            "Method": result.method_title,
            "Graph": with_details(result.run.graph, [result.run.protocol]),
            "Score": result.metric[0],
            "Validation, %": number(result.validation, 100),
            "Test, %": result.text,
            "Untrained": number(untrained.mean if untrained else None, 100),
            "Raw": number(raw.mean if raw else None, 100),
            "Cross-class cosine": number(result.cross_class_cosine, digits=2),
            "Seconds": number(result.seconds),
        } | ({"Published": str(paper[0]) if paper else ""} if published else {})

    rows = list(map(columns, results))
    print_table(list(rows[0]), (list(row.values()) for row in rows))
    print("", *findings(results), table.protocol(results, published), sep="\n")


def sweep(
    file: Annotated[str, Argument(metavar="FILE.toml", help="A sweep file, or the name of one that comes with gssl.")],
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    out: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Write .csv, .tex or .html; may be repeated.")
    ] = None,
    published: Annotated[bool, Option("--published", help="Add papers' figures where the protocol matches.")] = False,
    only_estimate: Annotated[bool, Option("--estimate", help="Say how long it would take, and stop.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run methods x graphs x seeds x settings. Finished runs are never repeated."""
    from gssl.experiments import documents
    from gssl.experiments.file import read_sweep
    from gssl.experiments.summary import aggregate_seeds
    from gssl.runs import export

    for path in out or ():
        export.check_destination(path, documents.DOCUMENTS)
    wanted = read_sweep(file)
    outcome = _run(wanted, scheduler, only_estimate, as_json)
    results = aggregate_seeds(outcome.runs, outcome.failure)
    for path in out or ():
        content = documents.DOCUMENTS[path.suffix.lower()](wanted, results, published)
        export.write_file(path, lambda file: file.write(content))  # noqa: B023
    if as_json:
        print_json(outcome.rows())
    else:
        _print_results(results, published)
    if failures := documents.failure_lines(results):
        print(*(f"Failed: {line}" for line in failures), sep="\n", file=sys.stderr)
        raise typer.Exit(1)


def verdict(
    graph: GraphName,
    methods: Annotated[
        list[str] | None, Option("--method", help="A trained candidate; may be repeated. By default dgmae.")
    ] = None,
    seeds: Annotated[
        int, Option(min=1, max=100, help="How many seeds to train with. One settles little.")
    ] = VERDICT_SEEDS,
    as_json: AsJson = False,
) -> None:
    """Does the graph help, and does training help?"""
    from gssl.experiments.summary import aggregate_seeds
    from gssl.experiments.verdict import verdict_of, verdict_sweep

    outcome = _run(verdict_sweep(graph, methods or ["dgmae"], list(range(seeds))))
    found = verdict_of(aggregate_seeds(outcome.runs, outcome.failure))
    if found.obstacle:
        raise GsslError(found.obstacle)
    if as_json:
        return print_json({key: {"helps": one.helps, "sentence": one.sentence} for key, one in found.answers.items()})
    print_table(
        ["Candidate", "", "Validation, %", "Test, %", "± is over"],
        ((one.title, one.group, f"{100 * one.validation:.1f}", one.score, one.score.over) for one in found.candidates),
    )
    print("", *(answer.sentence for answer in found.answers.values()), sep="\n")
