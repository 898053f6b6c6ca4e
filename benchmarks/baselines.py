"""Times one training epoch of the recent baselines, beside the same model on plain PyG layers."""

from collections.abc import Iterator
from typing import Any

from benchmarks.epochs import BASELINE_CASES, speedups

GRAPHS = {"quick": ("texas", "cora", "chameleon-filtered", "minesweeper"), "paper": ("texas", "cora")}


def rows(device: str) -> Iterator[dict[str, Any]]:
    for preset, graphs in GRAPHS.items():
        for method in BASELINE_CASES:
            ratios = speedups(method, graphs, device, "Geometric mean", preset)
            yield {"Ratio (gssl / plain PyG, ms)": f"{method}, {preset}"} | dict.fromkeys(GRAPHS["quick"], "") | ratios
