"""Checks `gssl predict` against labels that it never saw: `python -m benchmarks.predictions [GRAPH...]`.

Each graph keeps a random share of its labels. The score that is promised is set beside the score on the hidden ones.
"""

import argparse
import tempfile
import time
from dataclasses import replace

import numpy as np

import gssl
from gssl.analysis.mixer.calibration import calibration_error
from gssl.analysis.scoring import Scoring
from gssl.store import paths

GRAPHS = ["cora", "citeseer", "actor", "minesweeper"]


def check(name: str, method: str, share: float) -> str:
    graph = gssl.load(name)
    hidden = np.random.default_rng(0).random(graph.node_count) >= share
    given = replace(graph, labels=np.where(hidden, -1, graph.labels), splits={})
    started = time.perf_counter()
    found = gssl.predict(given, method).found
    seconds = time.perf_counter() - started
    hidden &= graph.labels >= 0
    truth, probabilities, scoring = graph.labels[hidden], found.nodes.probabilities[hidden], Scoring.of(given.labels)
    logits = np.log(probabilities) if scoring.classes == 2 else np.eye(scoring.classes)[found.nodes.predicted[hidden]]
    error = calibration_error(probabilities.max(axis=1), probabilities.argmax(axis=1) == truth)
    promised = found.expected.scores[0]
    return (
        f"| {name} | {promised.title} | {promised.score} | {100 * scoring.score(truth, logits):.1f} "
        f"| {100 * error:.1f} | {seconds:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--method", default="mixer")
    parser.add_argument("--share", type=float, default=0.2, help="the share of the labels that is kept")
    options = parser.parse_args()
    print("| Graph | Score | Expected | On hidden labels | Calibration error | Seconds |")
    with tempfile.TemporaryDirectory() as home, paths.home_at(home):
        for name in options.graphs:
            print(check(name, options.method, options.share), flush=True)


if __name__ == "__main__":
    main()
