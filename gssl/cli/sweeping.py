"""Commands that do many runs."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gssl.cli.options import AsJson, GraphName
from gssl.cli.output import print_json, print_report, progress_bar
from gssl.experiments import VERDICT_SEEDS

if TYPE_CHECKING:
    from gssl.experiments.file import Sweep
    from gssl.experiments.running import SweepOutcome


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


def sweep(
    file: Annotated[str, Argument(metavar="FILE.toml", help="A sweep file, or the name of one that comes with gssl.")],
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    out: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Write .csv, .tex, .html, or a figure as .pdf or .svg; may be repeated."),
    ] = None,
    published: Annotated[bool, Option("--published", help="Add papers' figures where the protocol matches.")] = False,
    only_estimate: Annotated[bool, Option("--estimate", help="Say how long it would take, and stop.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run methods x graphs x seeds x settings. Finished runs are never repeated."""
    from gssl.api.sweep_results import ENDINGS, SweepResult
    from gssl.experiments.file import read_sweep
    from gssl.runs import export

    for path in out or ():
        export.check_destination(path, ENDINGS)
    wanted = read_sweep(file)
    result = SweepResult(wanted, _run(wanted, scheduler, only_estimate, as_json))
    for path in out or ():
        result.save(path, published=published)
    if as_json:
        print_json(result)
    else:
        print_report(result.report(published))
    if failures := result.failures:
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
    """Does the graph help, does training help, and what should be used?"""
    from gssl.api.sweep_results import VerdictResult
    from gssl.experiments.first_answer import FirstAnswer
    from gssl.experiments.verdict import verdict_sweep
    from gssl.jobs.job import Job
    from gssl.runs.loading import find_graph

    with progress_bar() as progress:
        first = FirstAnswer(graph=find_graph(graph, partial(Job.get, watch=progress))).get(progress)
    if first:
        print(f"First answer: {first}", file=sys.stderr if as_json else sys.stdout, flush=True)
    outcome = _run(verdict_sweep(graph, methods or ["dgmae"], list(range(seeds))))
    with progress_bar() as progress:
        result = VerdictResult(outcome, progress)
    if as_json:
        return print_json(result)
    print_report(result.report())
