"""Every method's `quick` preset on test data: the mean over three seeds in %, ± over those seeds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import gssl
from benchmarks.accuracy import SEEDS, spread

STRUCTURED, LABEL_BLIND = "synthetic:homophily=0.1,structure=1", "synthetic:homophily=0.2"
FIRST_THREE = {"split": "random-50", "known": "easiest,easy,medium"}
ALTERNATE = {"known": "easiest,medium,hardest"}


class Case(NamedTuple):
    method: str
    graph: str
    options: dict[str, Any]
    score: str = "accuracy"


def cases() -> Iterator[Case]:
    for method in (
        "cur-mgae",
        "caligcl",
        "grace",
        "maskgae",
        "vgae",
        "dgi",
        "bgrl",
        "cca-ssg",
        "graphacl",
        "greet",
        "propagated",
    ):
        yield Case(method, "cora", {})
    for method in ("cur-mgae", "caligcl", "grace"):
        yield Case(method, "cora", {"split": "random-10"})
    for options in ({}, {"curriculum": False}):
        yield from (Case("cur-mgae", "cora", {"task": "links", **options}, score) for score in ("auc", "ap"))
    for graph, split in (("texas", {}), ("chameleon", {}), ("chameleon-filtered", {}), ("cora", {"split": "geom-gcn"})):
        yield from (Case(method, graph, split) for method in ("sigma", "mlp", "gcn"))
        yield Case("sigma", graph, {**split, "own_share": 1})
        if graph in ("chameleon", "cora"):
            yield from (Case("sigma", graph, {**split, "feature_share": 1, "own_share": own}) for own in (0.5, 1))
    yield Case("h2gcn", "texas", {})
    for graph in (STRUCTURED, LABEL_BLIND):
        yield from (Case("hetegcd", graph, {**FIRST_THREE, **off}, "all") for off in ({}, {"distribution_weight": 0}))
    yield from (Case(method, "blogcatalog", ALTERNATE, "all") for method in ("hetegcd", "simgcd", "ss-kmeans"))
    yield from (Case("hetegcd", graph, {}, "all") for graph in ("chameleon-filtered", "wisconsin"))
    yield Case("hetegcd", "actor", ALTERNATE, "all")
    yield from (Case("dgmae", graph, {}) for graph in ("mutag", "proteins"))


def command(case: Case) -> str:
    flags = (
        f"--{key} {value}" if key in ("task", "split", "known") else f"--set {key}={value}"
        for key, value in case.options.items()
    )
    return " ".join([case.method, case.graph, *flags])


def row(case: Case, device: str) -> dict[str, Any]:
    results = [gssl.train(case.method, case.graph, seed=seed, device=device, **case.options) for seed in SEEDS]
    untrained = [result.baselines["untrained"][case.score] for result in results if "untrained" in result.baselines]
    return {
        "`gssl train ...`": f"`{command(case)}`",
        "Score": case.score,
        "Result": spread([result.scores[case.score] for result in results]),
        "Untrained": f"{100 * np.mean(untrained):.1f}" if untrained else "",
        "Raw": f"{100 * np.mean([result.baselines['raw'][case.score] for result in results]):.1f}",
        "Seconds": f"{np.median([result.seconds for result in results]):.1f}",
    }


def rows(device: str) -> Iterator[dict[str, Any]]:
    return (row(case, device) for case in cases())
