"""SimRank and the ten-split probe, each beside the library call that one would otherwise use."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import gssl
from gssl.analysis import probe, simrank
from gssl.data.graph import Graph
from gssl.data.splits import folds


def our_simrank(graph: Graph, exact: bool) -> np.ndarray:
    diagonal = simrank.exact_diagonal(graph.adjacency, 0.6, lambda done: None) if exact else None
    return simrank.similarity_rows(graph.adjacency, np.array([0]), 0.6, diagonal)[0]


def networkx_simrank(graph: Graph) -> np.ndarray:
    return np.array(
        list(nx.simrank_similarity(nx.from_scipy_sparse_array(graph.adjacency), 0, importance_factor=0.6).values())
    )


def our_probe(graph: Graph) -> np.ndarray:
    with threadpool_limits(1, "blas"):
        fitted = probe.logistic_probe(graph.inputs, graph.labels, folds(graph), lambda: None)
    pairs = zip(folds(graph), fitted, strict=True)
    return np.mean([probe.accuracy(graph.labels[fold.test], fit.test_logits) for fold, fit in pairs], keepdims=True)


def scikit_learn_probe(graph: Graph) -> np.ndarray:
    x, y, scores = probe.standardised(graph.inputs), graph.labels, []
    with threadpool_limits(1, "blas"):  # its faster setting too
        for train, validation, test in folds(graph):
            models = [LogisticRegression(C=c, max_iter=1000).fit(x[train], y[train]) for c in probe.STRENGTHS]
            best = np.argmax([model.score(x[validation], y[validation]) for model in models])
            scores.append(models[best].score(x[test], y[test]))
    return np.mean(scores, keepdims=True)


def timed(work: Callable[[Graph], np.ndarray], graph: Graph) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    return work(graph), time.perf_counter() - started


def rows(device: str) -> Iterator[dict[str, Any]]:
    exact, estimated = partial(our_simrank, exact=True), partial(our_simrank, exact=False)
    cases: list[tuple[str, str, Callable[[Graph], np.ndarray], Callable[[Graph], np.ndarray]]] = [
        ("Exact SimRank / NetworkX", "cora", exact, networkx_simrank),
        ("Exact SimRank / NetworkX", "chameleon", exact, networkx_simrank),
        ("Estimated SimRank, one node / NetworkX", "chameleon", estimated, networkx_simrank),
        ("Probe / scikit-learn", "texas", our_probe, scikit_learn_probe),
        ("Probe / scikit-learn", "actor", our_probe, scikit_learn_probe),
    ]
    for what, name, *contenders in cases:
        (ours, our_time), (theirs, their_time) = (timed(work, gssl.load(name)) for work in contenders)
        yield {
            "What / peer": what,
            "Graph": name,
            "gssl, s": f"{our_time:.2f}",
            "Peer, s": f"{their_time:.2f}",
            "Ratio": f"{their_time / our_time:.0f}x",
            "Largest difference": f"{np.abs(ours - theirs).max():.5f}",
        }
