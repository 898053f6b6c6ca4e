"""Times the import of a CSV edge list with a node table, in a fresh process, beside NetworkX's edge list reader."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from gssl.importing.reading import read_graph
from gssl.importing.request import ImportRequest

EDGES = (1_000_000, 10_000_000)
EDGES_PER_NODE = 10


def write_files(folder: Path, edges: int) -> None:
    rng = np.random.default_rng(0)
    nodes = edges // EDGES_PER_NODE
    ids = np.array([f"user{number}" for number in rng.permutation(nodes)], object)
    ends = ids[rng.integers(nodes, size=(edges, 2))]
    pd.DataFrame(ends, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)
    columns = {"id": ids, "label": rng.choice(list("abcde"), nodes), "city": rng.choice(["Oslo", "Lima"], nodes)}
    numbers = {f"x{place}": rng.normal(size=nodes).round(4) for place in range(4)}
    pd.DataFrame(columns | numbers).to_csv(folder / "nodes.csv", index=False)


def add_text_and_weights(folder: Path) -> None:
    """Gives each edge an amount, and each node twelve words of text."""
    rng = np.random.default_rng(0)
    edges, nodes = (pd.read_csv(folder / f"{name}.csv") for name in ("edges", "nodes"))
    edges.assign(amount=rng.lognormal(4, 1, len(edges)).round(2)).to_csv(folder / "edges.csv", index=False)
    words = np.array([f"word{number}" for number in range(2000)])
    texts = [" ".join(row) for row in rng.choice(words, (len(nodes), 12))]
    nodes.assign(profile=texts).to_csv(folder / "nodes.csv", index=False)


def with_gssl(folder: Path) -> None:
    read_graph(ImportRequest(file=str(folder / "edges.csv"), nodes=str(folder / "nodes.csv")), "benchmark")


def with_networkx(folder: Path) -> None:
    nx.read_edgelist(folder / "edges.csv", delimiter=",")


def measured(work: Callable[[Path], None], folder: Path) -> tuple[float, float]:
    """Runs `work`, and returns its seconds and the process's peak memory in MB."""
    started = time.perf_counter()
    work(folder)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - started, peak / (1e6 if sys.platform == "darwin" else 1e3)


def rows(device: str) -> Iterator[dict[str, Any]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for edges in EDGES:
            with tempfile.TemporaryDirectory() as folder:
                pool.submit(write_files, Path(folder), edges).result()
                row = {"Edges": f"{edges:,}", "Nodes": f"{edges // EDGES_PER_NODE:,}"}
                for reader, work in (("gssl", with_gssl), ("NetworkX, edges only", with_networkx)):
                    seconds, memory = pool.submit(measured, work, Path(folder)).result()
                    row |= {f"{reader}, s": f"{seconds:.1f}", f"{reader}, peak MB": f"{memory:.0f}"}
                pool.submit(add_text_and_weights, Path(folder)).result()
                row["gssl with text and weights, s"] = (
                    f"{pool.submit(measured, with_gssl, Path(folder)).result()[0]:.1f}"
                )
            yield row
