"""How commands print: results on standard output, progress on standard error."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gssl.runs.job import Progress, Watcher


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
    """On a terminal, a bar that appears only if there is work to do."""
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
        bar.start()
        bar.tasks[0].total = None if progress.fraction is None else 1
        bar.update(task, description=progress.message, completed=progress.fraction or 0, left=progress.time_left)

    try:
        yield watch
    finally:
        if console.is_terminal:
            bar.stop()
