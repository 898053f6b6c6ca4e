"""Shows the progress of long work in a notebook or on a terminal, and nothing in a pipe."""

import html
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gssl.jobs.job import Progress, Watcher

REDRAW_SECONDS = 0.25


@contextmanager
def watching(progress: "Watcher | None" = None) -> Iterator["Watcher"]:
    """Yields the caller's progress callback or, without one, a bar that appears only if there is work to do."""
    if progress:
        yield progress
    else:
        with _notebook_bar() if _in_notebook() else _terminal_bar() as watch:
            yield watch


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _notebook_bar() -> Iterator["Watcher"]:
    """Draws plain HTML, since Rich's bar would need ipywidgets."""
    from IPython.display import display

    handle: Any = None
    drawn_at = -math.inf
    message = ""

    def watch(progress: "Progress") -> None:
        nonlocal handle, drawn_at, message
        is_new_step = progress.fraction is None and progress.message != message  # it may not report again
        if time.monotonic() - drawn_at < REDRAW_SECONDS and not is_new_step:
            return
        drawn_at, message = time.monotonic(), progress.message
        value = "" if progress.fraction is None else f' value="{progress.fraction:.3f}"'
        text = " · ".join(filter(None, [message, "" if progress.forecast else progress.time_left]))
        bar = {"text/html": f"<progress{value}></progress> {html.escape(text)}", "text/plain": text}
        if handle:
            handle.update(bar, raw=True)
        else:
            handle = display(bar, raw=True, display_id=True)

    try:
        yield watch
    finally:
        if handle:
            handle.update({"text/html": "", "text/plain": ""}, raw=True)


@contextmanager
def _terminal_bar() -> Iterator["Watcher"]:
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda progress: None
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[left]}"),
    )
    # Rich would otherwise send what a model prints to standard error, also when standard output is a file.
    bar = bars.Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
    task = bar.add_task("", total=None, left="")

    def watch(progress: "Progress") -> None:
        if progress.forecast:
            return console.print(progress.message, markup=False, highlight=False, soft_wrap=True)
        bar.start()
        bar.tasks[0].total = None if progress.fraction is None else 1
        bar.update(task, description=progress.message, completed=progress.fraction or 0, left=progress.time_left)

    try:
        yield watch
    finally:
        bar.stop()
