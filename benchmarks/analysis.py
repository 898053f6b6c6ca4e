"""SimRank, UMAP and the ten-split probe, each beside what one would otherwise use."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import networkx as nx
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import gssl
from benchmarks.scale import SIZES, large_graph
from gssl.analysis import probe, projection, projection_quality, rankings, simrank
from gssl.analysis.all_pairs import HOST, all_pairs
from gssl.analysis.pairs import some
from gssl.data.graph import Graph
from gssl.data.matrices import row_blocks, rows_summing_to_one, unit_rows
from gssl.data.splits import folds
from gssl.data.walks import pruned_pagerank, pruned_simrank
from gssl.nn.neighbours import nearest
from gssl.runs.simrank_jobs import torch_device
from gssl.store.files import Matrix

Result = TypeVar("Result")
DECAY, TOP, SOURCES = 0.6, 32, 40


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def row(what: str, graph: str, measure: str, ours: tuple[float, float], peer: tuple[float, float]) -> dict[str, Any]:
    """`ours` and `peer` are a value of `measure`, and seconds."""
    digits = 6 if measure == "largest error" else 3
    return {
        "What / peer": what,
        "Graph": graph,
        "gssl, s": f"{ours[1]:.2f}",
        "Peer, s": f"{peer[1]:.2f}",
        "Ratio": f"{peer[1] / ours[1]:.1f}x",
        "Quality": measure,
        "gssl": f"{ours[0]:.{digits}f}",
        "Peer": f"{peer[0]:.{digits}f}",
    }


def fixed_point(graph: Graph) -> np.ndarray:
    """The plain iteration, run until only rounding is left."""
    walk, scores = rows_summing_to_one(graph.adjacency), np.eye(graph.node_count, dtype=np.float32)
    for _ in range(30):
        scores = DECAY * (walk @ (walk @ scores).T)
        np.fill_diagonal(scores, 1)
    return scores


def exact_simrank(name: str, device: str) -> Iterator[dict[str, Any]]:
    graph, place = gssl.load(name), HOST if device == "cpu" else torch_device(device)
    true, network = fixed_point(graph), nx.from_scipy_sparse_array(graph.adjacency)
    all_pairs(gssl.load("karate").adjacency, DECAY, lambda done: None, place)  # starts a GPU
    ours = timed(lambda: all_pairs(graph.adjacency, DECAY, lambda done: None, place).matrix())
    # What `simrank_similarity` calls, before it spends more time on turning the matrix into dictionaries.
    peer = timed(lambda: nx.algorithms.similarity._simrank_similarity_numpy(network, importance_factor=DECAY))
    errors = [(float(np.abs(scores - true).max()), seconds) for scores, seconds in (ours, peer)]
    yield row("All-pairs SimRank / NetworkX", name, "largest error", *errors)


def approximate_simrank(name: str) -> Iterator[dict[str, Any]]:
    """The share of the true top scores' sum that the listed nodes hold. A node's own 1 counts on neither side."""
    graph, measure = gssl.load(name), f"top-{TOP} mass held"
    true, exact_seconds = timed(lambda: all_pairs(graph.adjacency, DECAY, lambda done: None).matrix())
    np.fill_diagonal(true, 0)
    best = np.vstack([np.sort(true[block])[:, -TOP:].copy() for block in row_blocks(len(true))])

    def listed(node: int) -> np.ndarray:
        (scores,) = simrank.similarity_rows(graph.adjacency, np.array([node]), DECAY, None)
        return simrank.best_others(scores, node, TOP)

    sources = some(graph.node_count, SOURCES, np.random.default_rng(0))
    held, seconds = timed(lambda: sum(true[node, listed(node)].sum() for node in sources))
    share = float(held / best[sources].sum())
    yield row("Estimated SimRank, one node / exact", name, measure, (share, seconds / SOURCES), (1, exact_seconds))
    top, seconds = timed(lambda: pruned_simrank(graph.adjacency, DECAY, TOP))
    share = float(true[top.nonzero()].sum() / best[:, 1:].sum())  # the node itself takes one place
    yield row("Pruned SimRank, every node / exact", name, measure, (share, seconds), (1, exact_seconds))


def large_searches(device: str) -> Iterator[dict[str, Any]]:
    """Where all exact rows would take too long, a sample of them gives the truth and, scaled up, the peer's time."""
    graph = gssl.load(large_graph(SIZES[0]))
    adjacency, unit, count = graph.adjacency, unit_rows(graph.inputs), graph.node_count
    sources, diagonal = (
        some(count, 64, np.random.default_rng(0)),
        simrank.sampled_diagonal(adjacency, DECAY, np.ones(count)),
    )
    cases: dict[str, tuple[Callable[[], Any], Callable[[], np.ndarray]]] = {
        "Pruned SimRank": (
            lambda: pruned_simrank(adjacency, DECAY, TOP)[sources].tolil().rows,
            lambda: simrank.similarity_rows(adjacency, sources, DECAY, diagonal),
        ),
        "Pruned PageRank": (
            lambda: pruned_pagerank(adjacency, TOP)[sources].tolil().rows,
            lambda: rankings.pagerank_rows(graph, sources),
        ),
        "Cosines in cells": (
            lambda: nearest(unit, TOP - 1, torch.device(device)).numpy(force=True)[sources],
            lambda: unit[sources] @ unit.T,
        ),
    }
    for what, contenders in cases.items():
        (lists, seconds), (true, sample_seconds) = timed(contenders[0]), timed(contenders[1])
        true[np.arange(len(sources)), sources] = 0
        held = sum(scores[listed].sum() for scores, listed in zip(true, lists, strict=True))
        ours, peer = (held / np.sort(true)[:, 1 - TOP :].sum(), seconds), (1, sample_seconds * count / len(sources))
        yield row(f"{what}, every node / whole rows, scaled up", f"{count:,} nodes", f"top-{TOP} mass held", ours, peer)


def umap_learn(x: Matrix) -> np.ndarray:
    import umap

    with warnings.catch_warnings(action="ignore"):
        return umap.UMAP(metric="cosine").fit_transform(x)


def umap_of(name: str, x: Matrix) -> Iterator[dict[str, Any]]:
    found = []
    for project in (projection.umap_points, umap_learn):  # sparse rows stay sparse, which is faster for both
        project(x)  # compiles
        points, seconds = timed(partial(project, x))
        found.append(
            (dict(projection_quality.neighbours_preserved(x, points).tolist())[projection_quality.USUAL_SIZE], seconds)
        )
    yield row("UMAP / umap-learn's defaults", name, f"{projection_quality.USUAL_SIZE} nearest preserved", *found)


def our_probe(graph: Graph) -> float:
    fitted = probe.logistic_probe(graph.inputs, graph.labels, folds(graph), lambda: None)
    pairs = zip(folds(graph), fitted, strict=True)
    return float(np.mean([probe.accuracy(graph.labels[fold.test], fit.test_logits) for fold, fit in pairs]))


def scikit_learn_probe(graph: Graph) -> float:
    x, y, scores = probe.standardised(graph.inputs), graph.labels, []
    for train, validation, test in folds(graph):
        models = [LogisticRegression(C=c, max_iter=1000).fit(x[train], y[train]) for c in probe.STRENGTHS]
        best = np.argmax([model.score(x[validation], y[validation]) for model in models])
        scores.append(models[best].score(x[test], y[test]))
    return float(np.mean(scores))


def probes(name: str) -> Iterator[dict[str, Any]]:
    with threadpool_limits(1, "blas"):  # the faster setting for both
        found = [timed(partial(work, gssl.load(name))) for work in (our_probe, scikit_learn_probe)]
    yield row("Ten-split probe / scikit-learn", name, "accuracy", *found)


def rows(device: str) -> Iterator[dict[str, Any]]:
    for name in ("cora", "chameleon", "citeseer", "squirrel-filtered"):
        yield from exact_simrank(name, device)
    for name in ("cora", "pubmed", "squirrel"):
        yield from approximate_simrank(name)
    yield from large_searches(device)
    yield from umap_of("cora, raw features", gssl.load("cora").inputs)
    yield from umap_of("cora, DGMAE", gssl.train("dgmae", "cora", device=device).embedding)
    for name in ("texas", "actor"):
        yield from probes(name)
