"""Times SimRank, UMAP and the ten-split probe, each beside what one would otherwise use."""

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
from gssl.analysis import metrics, pagerank, probe, projection, projection_quality, simrank
from gssl.analysis.nearest_neighbours import most_similar
from gssl.analysis.pairs import subsample
from gssl.data.graph import Graph
from gssl.data.matrices import row_blocks, rows_summing_to_one, unit_rows
from gssl.data.random_walk import RandomWalk
from gssl.data.splits import load_splits
from gssl.nn.neighbours import nearest_neighbours
from gssl.store.files import Matrix

Result = TypeVar("Result")
Row = dict[str, Any]
DECAY = 0.6
TOP = 32
MASS_HELD = f"top-{TOP} mass held"
QUERIED_NODES = 40
SAMPLED_ROWS = 64


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """Returns the result of `work`, and its seconds."""
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started


def row(what: str, graph: str, measure: str, ours: tuple[float, float], peer: tuple[float, float]) -> Row:
    """Returns a row of the table. `ours` and `peer` are each a value of `measure`, and seconds."""
    digits = 6 if measure == "largest error" else 3
    our_value, our_seconds = ours
    peer_value, peer_seconds = peer
    return {
        "What / peer": what,
        "Graph": graph,
        "gssl, s": f"{our_seconds:.2f}",
        "Peer, s": f"{peer_seconds:.2f}",
        "Ratio": f"{peer_seconds / our_seconds:.1f}x",
        "Quality": measure,
        "gssl": f"{our_value:.{digits}f}",
        "Peer": f"{peer_value:.{digits}f}",
    }


def plain_simrank(graph: Graph) -> np.ndarray:
    """Runs the plain all-pairs iteration until only rounding is left."""
    transitions = rows_summing_to_one(graph.adjacency)
    scores = np.eye(graph.node_count, dtype=np.float32)
    for _ in range(30):
        scores = DECAY * (transitions @ (transitions @ scores).T)
        np.fill_diagonal(scores, 1)
    return scores


def exact_simrank(name: str) -> Row:
    """Compares all-pairs SimRank with NetworkX's."""
    graph = gssl.load(name)
    true = plain_simrank(graph)
    network = nx.from_scipy_sparse_array(graph.adjacency)
    ours = timed(lambda: simrank.all_pairs(graph.adjacency, DECAY))
    # What `simrank_similarity` calls, before it spends more time on turning the matrix into dictionaries.
    peer = timed(lambda: nx.algorithms.similarity._simrank_similarity_numpy(network, importance_factor=DECAY))
    errors = [(float(np.abs(scores - true).max()), seconds) for scores, seconds in (ours, peer)]
    return row("All-pairs SimRank / NetworkX", name, "largest error", *errors)


def approximate_simrank(name: str) -> Iterator[Row]:
    """Measures the share of the true top scores' sum that the listed nodes hold, without a node's own 1."""
    graph = gssl.load(name)
    true, exact_seconds = timed(lambda: simrank.all_pairs(graph.adjacency, DECAY))
    np.fill_diagonal(true, 0)
    best = np.vstack([np.sort(true[block])[:, -TOP:].copy() for block in row_blocks(len(true))])

    def listed(node: int) -> np.ndarray:
        (scores,) = simrank.simrank_rows(graph.adjacency, np.array([node]), DECAY, None)
        return most_similar(scores, node, TOP)

    sources = subsample(graph.node_count, QUERIED_NODES, np.random.default_rng(0))
    held, seconds = timed(lambda: sum(true[node, listed(node)].sum() for node in sources))
    ours = float(held / best[sources].sum()), seconds / QUERIED_NODES
    yield row("Estimated SimRank, one node / exact", name, MASS_HELD, ours, (1, exact_seconds))

    top, seconds = timed(lambda: simrank.pruned_simrank(graph.adjacency, DECAY, TOP))
    share = float(true[top.nonzero()].sum() / best[:, 1:].sum())  # the node itself takes one place
    yield row("Pruned SimRank, every node / exact", name, MASS_HELD, (share, seconds), (1, exact_seconds))


def large_searches(device: str) -> Iterator[Row]:
    """Compares the approximate searches with a sample of whole rows, whose time is scaled up to all of them."""
    graph = gssl.load(large_graph(SIZES[0]))
    adjacency = graph.adjacency
    nodes = graph.node_count
    unit = unit_rows(graph.inputs)
    sources = subsample(nodes, SAMPLED_ROWS, np.random.default_rng(0))
    diagonal = simrank.sampled_diagonal(adjacency, DECAY, np.ones(nodes))
    cases: dict[str, tuple[Callable[[], Any], Callable[[], np.ndarray]]] = {
        "Pruned SimRank": (
            lambda: simrank.pruned_simrank(adjacency, DECAY, TOP)[sources].tolil().rows,
            lambda: simrank.simrank_rows(adjacency, sources, DECAY, diagonal),
        ),
        "Pruned PageRank": (
            lambda: pagerank.pruned_pagerank(adjacency, TOP)[sources].tolil().rows,
            lambda: pagerank.pagerank_rows(RandomWalk(adjacency), sources),
        ),
        "Cosines in cells": (
            lambda: nearest_neighbours(unit, TOP - 1, torch.device(device)).numpy(force=True)[sources],
            lambda: unit[sources] @ unit.T,
        ),
    }
    for what, (search, whole_rows) in cases.items():
        lists, seconds = timed(search)
        true, sample_seconds = timed(whole_rows)
        true[np.arange(len(sources)), sources] = 0
        held = sum(scores[listed].sum() for scores, listed in zip(true, lists, strict=True))
        ours = held / np.sort(true)[:, 1 - TOP :].sum(), seconds
        peer = 1, sample_seconds * nodes / len(sources)
        yield row(f"{what}, every node / whole rows, scaled up", f"{nodes:,} nodes", MASS_HELD, ours, peer)


def umap_learn(x: Matrix) -> np.ndarray:
    import umap

    with warnings.catch_warnings(action="ignore"):
        return umap.UMAP(metric="cosine").fit_transform(x)


def umap_of(name: str, x: Matrix) -> Row:
    """Compares UMAP with umap-learn's defaults. Sparse rows stay sparse, which is faster for both."""
    size = projection_quality.USUAL_SIZE
    results = []
    for project in (projection.umap_points, umap_learn):
        project(x)  # compiles
        points, seconds = timed(partial(project, x))
        preserved = dict(projection_quality.neighbours_preserved(x, points).tolist())
        results.append((preserved[size], seconds))
    return row("UMAP / umap-learn's defaults", name, f"{size} nearest preserved", *results)


def our_probe(graph: Graph) -> float:
    fitted = probe.logistic_probe(graph.inputs, graph.labels, load_splits(graph), lambda: None)
    pairs = zip(load_splits(graph), fitted, strict=True)
    return float(
        np.mean([metrics.accuracy(graph.labels[split.test], fit.logits.argmax(axis=1)) for split, fit in pairs])
    )


def scikit_learn_probe(graph: Graph) -> float:
    x, y = probe.standardised(graph.inputs), graph.labels
    scores = []
    for train, validation, test in load_splits(graph):
        models = [LogisticRegression(C=c, max_iter=1000).fit(x[train], y[train]) for c in probe.C_VALUES]
        best = np.argmax([model.score(x[validation], y[validation]) for model in models])
        scores.append(models[best].score(x[test], y[test]))
    return float(np.mean(scores))


def probes(name: str) -> Row:
    """Compares the linear probe over ten splits with scikit-learn's."""
    with threadpool_limits(1, "blas"):  # the faster setting for both
        found = [timed(partial(work, gssl.load(name))) for work in (our_probe, scikit_learn_probe)]
    return row("Ten-split probe / scikit-learn", name, "accuracy", *found)


def rows(device: str) -> Iterator[Row]:
    for name in ("cora", "chameleon", "citeseer", "squirrel-filtered"):
        yield exact_simrank(name)
    for name in ("cora", "pubmed", "squirrel"):
        yield from approximate_simrank(name)
    yield from large_searches(device)
    yield umap_of("cora, raw features", gssl.load("cora").inputs)
    yield umap_of("cora, DGMAE", gssl.train("dgmae", "cora", device=device).embedding)
    for name in ("texas", "actor"):
        yield probes(name)
