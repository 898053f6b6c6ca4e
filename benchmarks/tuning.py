"""Measures what 30 trials do to DGMAE's scores on fresh seeds: `python -m benchmarks.tuning [GRAPH...]`."""

import sys

import numpy as np

import gssl

GRAPHS = ("cornell", "chameleon-filtered", "actor")
SEED = 100  # the presets and the search were designed with other seeds


def main() -> None:
    print("| Graph | Validation, untuned | Validation, tuned | Test, untuned | Test, tuned |")
    rows = []
    for graph in sys.argv[1:] or GRAPHS:
        result = gssl.tune("dgmae", graph, trials=30, seed=SEED)
        rows.append([scores[name] for name in ("validation", "accuracy") for scores in (result.untuned, result.scores)])
        print("", graph, *(f"{100 * score:.2f}" for score in rows[-1]), "", sep=" | ", flush=True)
        print(*result.report().above, sep="\n", file=sys.stderr)
    print("", "Mean", *(f"{100 * score:.2f}" for score in np.mean(rows, axis=0)), "", sep=" | ")


if __name__ == "__main__":
    main()
