"""Sets up what all tests share: an empty store, the markers that skip, and small graphs."""

import os
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import HealthCheck, settings

from gssl.data.graph import Graph
from gssl.store import paths

pytest_plugins = ["tests.pages"]
# `pytest -m gpu` also runs on machines that have nothing of the dashboard.
if not all(map(find_spec, ("streamlit", "plotly", "playwright"))):
    test_files = Path(__file__).parent.glob("test_*.py")
    collect_ignore = ["browser", *(path.name for path in test_files if "mark.gpu" not in path.read_text("utf-8"))]
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def skip_unless_required(kind, reason):
    """Skips the test, or fails it if GSSL_TESTS_REQUIRE names its kind: browser, real_graphs or latex."""
    if kind in os.environ.get("GSSL_TESTS_REQUIRE", "").split():
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker("browser")


def pytest_runtest_setup(item):
    data = paths.data_folder()
    if item.get_closest_marker("real_graphs") and not (data and (data / "WebKB").is_dir()):
        skip_unless_required("real_graphs", "GSSL_DATA does not hold the benchmark graphs")
    if item.get_closest_marker("browser"):
        from benchmarks.dashboard import chromium

        if not chromium():
            skip_unless_required("browser", "Chromium is not on PATH or in GSSL_CHROMIUM")
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("there is no CUDA device")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an empty store and may not download."""
    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GSSL_OFFLINE", "1")
    monkeypatch.setenv("GSSL_PLUGINS", "")
    # Streamlit's AppTest replaces it, and a process that is spawned later would then run the page.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    return tmp_path / "home"


@pytest.fixture
def two_repeats(monkeypatch):
    """Scores over two random splits, two k-means starts and one C of the SVM, for tests that are not about scores."""
    monkeypatch.setattr("gssl.data.splits.RANDOM_SPLIT_COUNT", 2)
    monkeypatch.setattr("gssl.analysis.clustering.KMEANS_STARTS", 2)
    monkeypatch.setattr("gssl.tasks.graphs.SVM_C", (1,))


def until(condition):
    """Waits until `condition()` is true. The deadline only ends a test that hangs."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def random_graph(seed, nodes=30, edges=70, features=40, density=0.1, classes=3, unlabelled=0.0):
    """Returns a directed graph that usually has self-loops, repeated edges, isolated nodes and all-zero features."""
    rng = np.random.default_rng(seed)
    values = rng.uniform(0.5, 2, (nodes, features)) * (rng.random((nodes, features)) < density)
    labels = np.where(rng.random(nodes) < unlabelled, -1, rng.integers(classes, size=nodes))
    return Graph.build("random", nodes, rng.integers(nodes, size=(2, edges)), values, labels)


def graph_of(edges, labels=None, nodes=None, features=None):
    """Returns the graph with these (source, target) edges. Without `nodes`, it has one node for each label."""
    return Graph.build("small", nodes or len(labels), np.array(edges).T, features, labels)
