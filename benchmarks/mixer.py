"""Scores the mixer beside raw features, and times it: `python -m benchmarks.mixer [--splits N] [GRAPH...]`.

Without graphs it takes the eleven of docs/mixer.md. `dials` stands for both dials and syn-cora. A large graph is, for
example, `synthetic:nodes=1000000`. The time covers the signals and all splits, and the memory is the process's peak.
"""

import argparse
import resource
import time

import numpy as np

import gssl
from gssl.analysis.metrics import main_score
from gssl.analysis.mixer.mix import Mixer
from gssl.analysis.mixer.signals import shares, signals_of
from gssl.analysis.probe import logistic_probe
from gssl.data.splits import load_splits

ELEVEN = [
    *("cora", "citeseer", "pubmed", "texas", "cornell", "wisconsin", "actor"),
    *("chameleon-filtered", "squirrel-filtered", "minesweeper", "tolokers"),
]
DIALS = [
    f"{family}:homophily={tenths / 10}" for family in ("synthetic", "words", "syn-cora") for tenths in range(11)
] + [f"{family}:homophily={fifths / 5},structure=1" for family in ("synthetic", "words") for fifths in range(3)]


def measure(name: str, most_splits: int) -> float:
    """Prints a graph's line, and returns its mean test score."""
    graph = gssl.load(name)
    labels, splits = graph.labels, load_splits(graph)[:most_splits]
    wall, cpu = time.perf_counter(), time.process_time()
    signals, tests, validations, mixes = signals_of(graph), [], [], []
    for split in splits:
        fit = Mixer(signals, labels, split.train, split.validation, graph.class_count, graph.inputs).fit()
        tests.append(main_score(labels[split.test], fit.logits[split.test]))
        validations.append(fit.validation)
        mixes.append(list(shares(fit.weights).values()))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    probes = logistic_probe(graph.inputs, labels, splits, lambda: None)
    raw = [main_score(labels[split.test], probe.logits) for split, probe in zip(splits, probes, strict=True)]
    largest = sorted(zip(np.mean(mixes, axis=0), signals, strict=True), reverse=True)[:3]
    print(
        f"{name}: test {np.mean(tests):.2%}, raw {np.mean(raw):.2%}, validation {np.mean(validations):.2%};",
        f"{len(splits)} splits in {wall:.1f} s ({cpu:.1f} s of CPU), {peak:.1f} GB;",
        ", ".join(f"{signal} {share:.0%}" for share, signal in largest),
        flush=True,
    )
    return float(np.mean(tests))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=ELEVEN)
    parser.add_argument("--splits", type=int, default=10)
    given = parser.parse_args()
    names = [name for graph in given.graphs for name in (DIALS if graph == "dials" else [graph])]
    print(f"mean test {np.mean([measure(name, given.splits) for name in names]):.2%}")
