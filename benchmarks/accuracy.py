"""The quick preset's test scores over three seeds, beside its controls."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import gssl

GRAPHS = ("cora", "citeseer", "texas", "cornell", "wisconsin", "words:homophily=0.1")
SEEDS = (0, 1, 2)


def spread(values: list[float]) -> str:
    return f"{100 * np.mean(values):.1f} ± {100 * np.std(values):.1f}"


def cross_class_cosine(result: gssl.Result) -> float:
    return float(result.run.picture(result.run.outcome.frames[-1]).similarities.of(centred=False).means[0, 1])


def rows(device: str) -> Iterator[dict[str, Any]]:
    for graph in GRAPHS:
        variants: dict[str, tuple[str, dict[str, object]]] = {
            "DGMAE": ("dgmae", {}),
            "λ = 0": ("dgmae", {"discrepancy_weight": 0}),
            "GraphMAE": ("graphmae", {}),
        }
        results = {
            title: [gssl.train(method, graph, settings=settings, seed=seed, device=device) for seed in SEEDS]
            for title, (method, settings) in variants.items()
        }
        accuracies = {title: [result.scores["accuracy"] for result in found] for title, found in results.items()}
        accuracies["Untrained"] = [result.baselines["untrained"]["accuracy"] for result in results["DGMAE"]]
        cosines = (np.mean([cross_class_cosine(result) for result in results[title]]) for title in ("DGMAE", "λ = 0"))
        yield {
            "Graph": graph,
            **{title: spread(values) for title, values in accuracies.items()},
            "Raw": f"{100 * results['DGMAE'][0].baselines['raw']['accuracy']:.1f}",
            "Cross-class cosine, DGMAE / λ = 0": " / ".join(f"{cosine:.2f}" for cosine in cosines),
        }
