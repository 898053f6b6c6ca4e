"""Commands print results on standard output, and progress on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from gssl.api.progress import watching

if TYPE_CHECKING:
    from gssl.api.display import Report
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


def print_report(report: "Report") -> None:
    """Prints a table between its sentences, with an empty line on either side."""
    for line in filter(None, report.above):
        print(line)
    if report.rows:
        if report.above:
            print()
        print_table(report.header, report.rows)
        if report.below:
            print()
    for line in filter(None, report.below):
        print(line)
    if report.appendix:
        print()
        print_report(report.appendix)


@contextmanager
def progress_bar() -> Iterator["Watcher"]:
    """Yields the usual progress callback, which here also tells a pipe of a long wait."""
    with watching() as show:

        def watch(progress: "Progress") -> None:
            show(progress)
            if progress.forecast and not sys.stderr.isatty() and (progress.seconds_left or 0) > QUIET_UP_TO:
                print(progress.message, file=sys.stderr)

        yield watch


def print_result(result: "Result") -> None:
    """Prints a run's scores beside its baselines."""
    print_report(result.report())
