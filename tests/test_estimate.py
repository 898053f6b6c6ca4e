"""Tests the estimates before a run. `python -m benchmarks estimates` measures how near they come."""

import subprocess
import sys

import pytest

import gssl
from benchmarks.estimates import request
from gssl.jobs.job import Job
from gssl.methods import registry
from gssl.runs import estimate as estimates
from gssl.runs.estimate import estimate, learn_pace, refuse_if_too_large

GRAPH = "synthetic:nodes=12000"


@pytest.mark.parametrize("method", registry.names())
def test_a_larger_graph_never_costs_less(method):
    small, large = (estimate(request(method, f"synthetic:nodes={nodes}"), Job.get) for nodes in (100, 1500))
    assert 0 < small.seconds < large.seconds and 0 < small.memory < large.memory


def test_every_factor_belongs_to_a_method():
    assert estimates._cost_factors().keys() <= {*registry.names()}


def test_an_unknown_method_is_sized_by_its_settings():
    spec = request("dgmae", "karate").model_copy(update={"method": "mine"})
    bare, short, long = (
        estimate(spec.model_copy(update={"settings": settings}), Job.get)
        for settings in ({"width": "wide"}, {"epochs": 100}, {"epochs": 1000})
    )
    assert 0 < bare.seconds < short.seconds < 5 and long.seconds > 3 * short.seconds


def test_times_follow_this_machines_runs():
    spec = request("dgmae", "karate", epochs=10_000)
    usual = estimate(spec, Job.get).seconds
    for _ in range(2):
        learn_pace(spec, Job.get, 3 * usual)
    assert estimate(spec, Job.get).seconds == pytest.approx(3 * usual)


def test_what_cannot_fit_is_refused_with_settings_that_do(monkeypatch):
    monkeypatch.setattr("gssl.training.device.free_host_memory", lambda: 10**9)
    monkeypatch.setattr(estimates, "machine_memory", lambda: 10**9)
    with pytest.raises(gssl.GsslError, match=r"this machine has 1\.0 GB\. With"):
        refuse_if_too_large(request("dgmae", GRAPH, width=8192), Job.get)
    with pytest.raises(gssl.GsslError, match=r"has 1\.0 GB free\. With sample_nodes=10000 and width=") as error:
        gssl.train("dgmae", GRAPH, width=8192, device="cpu")
    width = str(error.value).partition("width=")[2].split()[0]
    refuse_if_too_large(request("dgmae", GRAPH, width=width, sample_nodes=10_000), Job.get)
    on_gpu = request("raw", GRAPH).model_copy(update={"device": "cuda:0"})
    refuse_if_too_large(on_gpu, Job.get)
    with pytest.raises(gssl.GsslError, match=r"the GPU has 0.0 GB free.* nodes would fit"):
        refuse_if_too_large(on_gpu, Job.get, free=10**6)


def test_estimating_needs_no_torch():
    request("sigma", "southern-women")  # this stores the method's card, as a worker would
    script = """
import sys
from gssl.jobs import job
from gssl.runs import estimate, loading, spec
estimate.estimate(spec.plan("sigma", loading.find_graph("karate", job.Job.get), job.Job.get, device="cpu"), job.Job.get)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
