"""Times `gssl train` on large graphs with heavy-tailed degrees, from process start to exit, with all scoring."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

from benchmarks.estimates import MAIN_METHODS
from benchmarks.scale import large_graph


def row(method: str, nodes: int, device: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "gssl", "train", method, large_graph(nodes), "--device", device, "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        result = json.loads(process.stdout.read())
        peak = os.wait4(process.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    score = "all" if "all" in result["scores"] else "accuracy"
    return {
        "Method": method,
        "Nodes": f"{nodes:,}",
        "Training, s": f"{result['seconds']:.0f}",
        "Whole command, s": f"{time.perf_counter() - started:.0f}",
        "Peak, GB": f"{peak / 1e9:.1f}",
        "Test score": f"{100 * result['scores'][score]:.1f}",
        **{name.title(): f"{100 * result['baselines'][name][score]:.1f}" for name in ("untrained", "raw")},
    }


def rows(device: str) -> Iterator[dict[str, Any]]:
    yield from (row(method, 100_000, device) for method in MAIN_METHODS)
    yield row("dgmae", 1_000_000, device)
