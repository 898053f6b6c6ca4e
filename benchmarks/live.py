"""Times DGMAE's training while a visitor watches each live view, against the same run while nobody does.

The visitor has no browser. `python -m benchmarks.live GRAPH [SECONDS]` measures one graph.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil

from benchmarks.dashboard import dashboard
from benchmarks.visitor import Visitor, visitor
from gssl.runs.run import Run
from gssl.runs.train import Train
from gssl.store import paths
from gssl.store.entry import Entry
from gssl.training.recorder import half_precision

# With the seconds of one turn, which must span several snapshots.
GRAPHS = {"texas": 4, "cora": 4, "synthetic:nodes=100000,degree=10,features=64": 30}
EPOCHS = 20_000  # the run is stopped long before
ROUNDS = 2
# Each view's URL, its parameters, and words that show that it follows the run.
VIEWS: dict[str, tuple[str, dict[str, str], str]] = {
    "Nobody": ("data", {}, ""),
    "Train": ("training", {}, "kNN homophily"),
    "SimRank": ("neighbours", {"view": "By epoch"}, "mean overlap"),
    "UMAP": ("projection", {"projection": "umap"}, "In the projection"),
}


def started_run() -> Run:
    """Waits for the store's only run to take its first snapshot."""
    while True:
        for folder in (paths.home() / "runs").glob("*"):
            if (run := Run.find(folder.name)) and run.latest():
                return run
        time.sleep(0.2)


def counters(run: Run, server: psutil.Process) -> np.ndarray:
    """Returns the time, the epochs done, and the processor time of the server's workers and of the server."""
    epochs = (Train(spec=run.spec).progress().fraction or 0) * EPOCHS
    workers = sum(sum(worker.cpu_times()[:2]) for worker in server.children(recursive=True))
    return np.array([time.perf_counter(), epochs, workers, sum(server.cpu_times()[:2])])


async def show(tab: Visitor, view: str, run: Run) -> None:
    page, options, words = VIEWS[view]
    await tab.open(page, graph=run.spec.graph.name, run=run.id, **options)
    await tab.wait_until(lambda: words in tab.text and "This is PCA" not in tab.text)


async def watch_in_turns(address: str, server: psutil.Process, run: Run, seconds: float) -> dict[str, np.ndarray]:
    """Returns how far the counters moved while each view was open."""
    totals = {view: np.zeros(4) for view in VIEWS}
    async with visitor(address) as tab:
        for view in VIEWS:  # starts the workers, and computes what a graph needs only once
            await show(tab, view, run)
        for view in list(VIEWS) * ROUNDS:
            await show(tab, view, run)
            before = counters(run, server)
            await tab.watch(seconds)
            totals[view] += counters(run, server) - before
        assert not tab.errors, tab.errors
    return totals


def recording_seconds(run: Run) -> float:
    """Returns the processor time that the recorder spends, for each snapshot, on the rows that these views read."""
    _, rows = run.latest_rows()
    started = time.process_time()
    Entry.at("benchmark").write_arrays("rows", half_precision(rows))
    return time.process_time() - started


def graph_rows(graph: str, seconds: float, device: str) -> Iterator[dict[str, Any]]:
    command = [sys.executable, "-m", "gssl", "train", "dgmae", graph, "--set", f"epochs={EPOCHS}", "--device", device]
    with tempfile.TemporaryDirectory() as home:
        os.environ["GSSL_HOME"] = home
        with dashboard() as (address, pid), subprocess.Popen(command, stderr=subprocess.DEVNULL) as training:
            try:
                run = started_run()
                totals = asyncio.run(watch_in_turns(address, psutil.Process(pid), run, seconds))
                recording = recording_seconds(run)
            finally:
                training.kill()
    rates = {view: total / total[0] for view, total in totals.items()}
    for view, (_, epochs, workers, server) in rates.items():
        yield {
            "Graph": run.spec.graph.name,
            "Watching": view,
            "Epochs/s": f"{epochs:.2f}",
            "Slowdown": f"{rates['Nobody'][1] / epochs - 1:.0%}",
            "Workers, share of a core": f"{workers:.0%}",
            "Server, share of a core": f"{server:.0%}",
            "Recording the rows, ms": f"{1000 * recording:.1f}",
        }


def rows(device: str) -> Iterator[dict[str, Any]]:
    for graph, seconds in GRAPHS.items():
        yield from graph_rows(graph, seconds, device)


if __name__ == "__main__":
    for row in graph_rows(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 4, "cpu"):
        print(row)
