"""Times the work behind the pages, on heavy-tailed graphs of mean degree 20 with 128 features.

Each step runs in a new process, and its time and peak memory include opening the stored graph.
"""

import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from typing import Any

from gssl.analysis.mixer.signals import DEFAULT_MIX
from gssl.analysis.simrank import pruned_simrank
from gssl.data.hops import two_hop_adjacency
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job
from gssl.runs import graph_jobs, node_table, simrank_jobs
from gssl.runs.loading import find_graph
from gssl.views.embeddings import jobs as embeddings_jobs
from gssl.views.graph import jobs as graph_page
from gssl.views.mixer.jobs import DrawMix
from gssl.views.similarity import jobs as similarity_jobs
from gssl.views.simrank import jobs as simrank_page

SIZES = (100_000, 1_000_000)
MAKING = "Making and storing the graph"
# In an order that lets each find what it builds on.
JOBS: dict[str, Callable[..., Job[Any]]] = {
    "All statistics": graph_jobs.GraphStatistics,
    "One node's SimRank": partial(simrank_jobs.SimilarNodes, node=0, decay=0.6, top=10),
    "Profile for the presets": graph_jobs.GraphProfile,
    "Graph: node table": node_table.ListNodes,
    "Graph: two-hop homophily": graph_page.TwoHopHomophily,
    "Graph: drawing": partial(graph_page.DrawGraph, centre=0),
    "Graph: health": graph_page.CheckHealth,
    "Mixer: the first picture": partial(DrawMix, weights=DEFAULT_MIX),
    "Sample of nodes and pairs": graph_jobs.SampleGraph,
    "Similarity: histograms": similarity_jobs.MeasurePairs,
    "SimRank: one node's lists": partial(simrank_page.RankNodes, run=None, node=0, decay=0.6),
    "SimRank: why two are alike": partial(simrank_page.ExplainSimilarity, nodes=(0, 1), decay=0.6),
    "SimRank: survey": partial(simrank_page.SurveyRankings, run=None, decay=0.6),
    "Embeddings: sampled PCA": embeddings_jobs.Pca,
    "Embeddings: clusters": embeddings_jobs.Clusters,
    "Embeddings: ten-split probe": partial(embeddings_jobs.Predict, run=None, split=None),
}


def large_graph(nodes: int) -> str:
    """Returns the name of the benchmark's synthetic graph with this many nodes."""
    return f"synthetic:nodes={nodes},degree=20,features=128,degrees=heavy-tailed,homophily=0.8"


def _nearest(graph: GraphRef) -> object:
    import torch

    from gssl.nn.neighbours import nearest_neighbours

    return nearest_neighbours(graph.open().inputs, 10, torch.device("cpu"))


SEARCHES: dict[str, Callable[[GraphRef], object]] = {
    "Every node's two-hop neighbours": lambda graph: two_hop_adjacency(graph.open()),
    "Every node's top 32 by SimRank": lambda graph: pruned_simrank(graph.open().adjacency, 0.6, 32),
    "Every node's top 10 by cosine": _nearest,
}


def _step(name: str, nodes: int) -> tuple[float, float]:
    """Returns the step's seconds, and the process's peak memory in GB."""
    import_module("sklearn.cluster")  # as a worker has
    started = time.perf_counter()
    graph = find_graph(large_graph(nodes), Job.get)
    if name in JOBS:
        JOBS[name](graph=graph).execute()
    elif name in SEARCHES:
        SEARCHES[name](graph)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - started, peak / (1e9 if sys.platform == "darwin" else 1e6)


def row(name: str) -> dict[str, Any]:
    """Measures one step at each size."""
    cells = {"Step": name}
    for nodes in SIZES:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, memory = process.submit(_step, name, nodes).result()
        cells |= {f"{nodes:,} nodes, s": f"{seconds:.2f}", f"{nodes:,} nodes, GB": f"{memory:.2f}"}
    return cells


def rows(device: str) -> Iterator[dict[str, Any]]:
    return map(row, [MAKING, *JOBS, *SEARCHES])
