"""Commands print results on standard output, and progress on standard error."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gssl.api.result import Result
    from gssl.jobs.job import Progress, Watcher

QUIET_UP_TO = 30  # seconds; a pipe is told only of longer waits


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:  # a pipe wants one line per row
        console.width = 10_000
    console.print(table)


@contextmanager
def progress_bar() -> Iterator["Watcher"]:
    """Yields a progress callback. On a terminal it draws a bar, which appears only if there is work to do."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[left]}"),
    )
    bar = bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("", total=None, left="")

    def watch(progress: "Progress") -> None:
        if progress.forecast:
            if console.is_terminal or (progress.seconds_left or 0) > QUIET_UP_TO:
                console.print(progress.message, markup=False, highlight=False, soft_wrap=True)
            return
        bar.start()
        bar.tasks[0].total = None if progress.fraction is None else 1
        bar.update(task, description=progress.message, completed=progress.fraction or 0, left=progress.time_left)

    try:
        yield watch
    finally:
        if console.is_terminal:
            bar.stop()


def print_result(result: "Result") -> None:
    """Prints a run's scores beside its baselines."""
    from gssl.runs.scores import protocol_note, score_titles, subject_titles

    run = result.run
    columns = result.all_scores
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
            (score_titles(run.spec)[name], *(scores.get(name, "") for scores in columns.values()), score.over)
            for name, score in columns["trained"].items()
        ),
    )
    print(f"\n{protocol_note(run.spec, result.split, result.probe)}")
