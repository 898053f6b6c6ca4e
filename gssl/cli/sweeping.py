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

if TYPE_CHECKING:
    from gssl.sweeps.file import Sweep
    from gssl.sweeps.running import Ran


def _run(sweep: "Sweep", scheduler: str | None = None, only_estimate: bool = False, as_json: bool = False) -> "Ran":
    from gssl.runs.job import Job, about
    from gssl.sweeps.cells import jobs_to_do, seconds_to_do
    from gssl.sweeps.running import plan_sweep, run_cells

    with progress_bar() as progress:
        cells = plan_sweep(sweep, partial(Job.get, watch=progress), scheduler)
    jobs, refused = jobs_to_do(cells), sum(cell.job is None for cell in cells)
    cost = f", {about(seconds_to_do(jobs, Job.get))} on this machine" * bool(jobs)
    print(
        f"{len(cells)} runs, of which {len(jobs)} are still to do{cost}." + f" {refused} cannot run." * bool(refused),
        file=sys.stderr,
    )
    if only_estimate:
        if as_json:
            print_json(
                {"runs": len(cells), "to_do": len(jobs), "refused": refused, "seconds": seconds_to_do(jobs, Job.get)}
            )
        raise typer.Exit
    with progress_bar() as progress:
        return run_cells(cells, Job.get, progress, scheduler)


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
    from gssl.figures import documents
    from gssl.runs import export
    from gssl.sweeps import table
    from gssl.sweeps.file import read_sweep
    from gssl.sweeps.summary import pooled

    for path in out or ():
        export.check_destination(path)
        if path.suffix.lower() not in documents.DOCUMENTS:
            raise GsslError(f"Cannot write {path}: its name must end in {', '.join(documents.DOCUMENTS)}.")
    wanted = read_sweep(file)
    ran = _run(wanted, scheduler, only_estimate, as_json)
    results = pooled(ran.cells, ran.failure)
    for path in out or ():
        content = documents.DOCUMENTS[path.suffix.lower()](wanted, results, published)
        export.write_file(path, lambda file: file.write(content))  # noqa: B023
    if as_json:
        print_json(ran.rows())
    else:
        print_table(
            [
                "Method",
                "Graph",
                "Score",
                "Test, %",
                "Untrained",
                "Raw",
                "Cross-class cosine",
                "Seconds",
                *["Published"] * published,
            ],
            (
                (
                    result.method_title,
                    result.cell.graph + f" ({result.cell.protocol})" * bool(result.cell.protocol),
                    result.metric[0],
                    result.text,
                    *(
                        f"{100 * score.mean:.1f}" if score else ""
                        for score in (result.score("untrained"), result.score("raw"))
                    ),
                    "" if result.cross_class_cosine is None else f"{result.cross_class_cosine:.2f}",
                    "" if result.seconds is None else f"{result.seconds:.1f}",
                    *[(table.published(result) or [""])[0]] * published,
                )
                for result in results
            ),
        )
        print(f"\n{table.protocol(results, published)}")
    if failures := documents.failure_lines(results):
        print(*(f"Failed: {line}" for line in failures), sep="\n", file=sys.stderr)
        raise typer.Exit(1)


def verdict(
    graph: GraphName,
    methods: Annotated[
        list[str] | None, Option("--method", help="A trained candidate; may be repeated. By default dgmae.")
    ] = None,
    seeds: Annotated[int, Option(min=1, max=100, help="How many seeds to train with.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Does the graph help, and does training help?"""
    from gssl.sweeps.summary import pooled
    from gssl.sweeps.verdict import answers, candidates, verdict_sweep

    ran = _run(verdict_sweep(graph, methods or ["dgmae"], list(range(seeds))))
    if failure := next(filter(None, map(ran.failure, ran.cells)), None):
        raise GsslError(failure)
    found = candidates(pooled(ran.cells, ran.failure))
    given = {question: answer for question, answer in answers(found).items() if answer}
    if not given:
        raise GsslError(f"{graph} has too few labels for a verdict.")
    if as_json:
        return print_json(
            {question: {"helps": answer.helps, "sentence": answer.sentence} for question, answer in given.items()}
        )
    print_table(
        ["Candidate", "", "Validation, %", "Test, %"],
        ((one.title, one.group, f"{100 * one.validation:.1f}", one.score) for one in found),
    )
    print("", *(answer.sentence for answer in given.values()), sep="\n")


def prepare(as_json: AsJson = False) -> None:
    """Fetch and compute all that the lessons need, so that they work offline and at once."""
    from gssl.lessons.preparing import prepare as prepare_lessons

    with progress_bar() as progress:
        done = prepare_lessons(progress)
    for name, fault in done["not_fetched"].items():
        print(f"gssl: a built-in graph stands in for {name}. {fault}", file=sys.stderr)
    print_json(done) if as_json else print(
        "All {steps} steps are ready: {runs} runs are kept, {trained} of them trained now.".format(**done)
    )
