"""Times one training epoch of each main method on its `paper` preset, beside the same model on plain PyG layers."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

import gssl
from benchmarks.plain_baselines import PlainGCNMLP, PlainPolyGCL, PlainSAGE
from benchmarks.plain_caligcl import PlainCaliGCL
from benchmarks.plain_cur_mgae import PlainCurMGAE
from benchmarks.plain_dgmae import PlainDGMAE
from benchmarks.plain_hetegcd import PlainHeteGCD
from benchmarks.plain_sigma import PlainSIGMA
from gssl.data import stored
from gssl.methods import registry
from gssl.runs.graph_jobs import GraphProfile
from gssl.runs.simrank_jobs import SimRankDiagonal
from gssl.tasks.choice import default_split
from gssl.tasks.spec import TaskSpec
from gssl.training.device import reuse_freed_memory

GRAPHS = ("texas", "cora", "chameleon", "actor", "pubmed", "amazon-photo")
UNTUNED = ("cornell", "citeseer", "squirrel-filtered")  # no change to the code was chosen on these
SECONDS, MOST_ROUNDS = 1.0, 15  # a phase is timed again until it has used up either


class Phase(NamedTuple):
    """A phase is a stretch of training whose epochs cost alike."""

    warm_up: int
    timed: Sequence[int]
    share: float = 1.0  # of all epochs


class Case(NamedTuple):
    peers: Sequence[Callable[[Any], Any]]  # the faster one counts
    phases: Sequence[Phase] = (Phase(0, [1]),)


def _both_layouts(peer: Callable[..., Any]) -> list[Callable[[Any], Any]]:
    return [partial(peer, sparse=sparse) for sparse in (False, True)]


CASES = {
    "dgmae": Case([PlainDGMAE]),  # GATConv turns a sparse adjacency back into an edge list
    "cur-mgae": Case(_both_layouts(PlainCurMGAE), [Phase(198, [199])]),  # with the mask at its full size
    "caligcl": Case(_both_layouts(PlainCaliGCL), [Phase(0, [1], 0.75), Phase(150, [151], 0.25)]),
    "sigma": Case(_both_layouts(PlainSIGMA)),
    "hetegcd": Case(_both_layouts(PlainHeteGCD), [Phase(19, range(20, 25))]),  # every fifth epoch has a check
}
BASELINE_CASES = {
    "polygcl": Case(_both_layouts(PlainPolyGCL)),
    "gcn-mlp": Case(_both_layouts(PlainGCNMLP)),
    "sage": Case(_both_layouts(PlainSAGE)),
}


def build(method: str, graph: str, device: str, preset: str = "paper") -> Any:
    """Returns the method, ready for the first step of its first trial."""
    method_class, card = registry.load(method)
    loaded = gssl.load(graph)
    ref = stored.store(loaded)
    name = card.tasks[0]
    settings, _ = card.resolve(preset, graph, GraphProfile(graph=ref).get(), {})
    # Made directly, since discovery is not offered on PubMed's three classes. An epoch's cost is the same.
    task = TaskSpec(name=name, split=default_split(name, ref) if card.uses_labels else None, known=(0, 1))
    given = replace(
        task.make(loaded).trials[0], simrank_diagonal=lambda decay: SimRankDiagonal(graph=ref, decay=decay).get()
    )
    torch.manual_seed(0)
    return method_class(method_class.Settings(**settings), given, torch.device(device))


def _seconds(model: Any, epochs: Sequence[int], device: str) -> float:
    started = time.perf_counter()
    for epoch in epochs:
        model.step(epoch)
    if device != "cpu":
        torch.cuda.synchronize(device)
    return (time.perf_counter() - started) / len(epochs)


def epoch_seconds(method: str, graph: str, device: str, preset: str = "paper") -> tuple[float, float]:
    """Returns gssl's and the faster peer's seconds for an epoch. They take turns, to meet the same machine load."""
    reuse_freed_memory()  # this speeds up the peer too
    fast = build(method, graph, device, preset)
    case = (CASES | BASELINE_CASES)[method]
    models = [fast, *(peer(fast) for peer in case.peers)]
    total = np.zeros(len(models))
    for phase in case.phases:
        rounds: list[list[float]] = [[]]
        for model in models:  # straight after its own warm-up, so that it does not pay for pages that another freed
            _seconds(model, [phase.warm_up], device)
            rounds[0].append(_seconds(model, phase.timed, device))
        while len(rounds) < MOST_ROUNDS and np.sum(rounds) * len(phase.timed) < SECONDS:
            rounds.append([_seconds(model, phase.timed, device) for model in models])
        total += phase.share * np.median(rounds, axis=0)
    return total[0], total[1:].min()


def peak_bytes(model: Any, device: str) -> int:
    """Returns the most bytes that the tensors made in a first epoch hold at once, by torch's own accounting."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as profile:
        model.step(0)
    events = (event for event in profile.profiler.kineto_results.events() if event.name() == "[memory]")
    own = (event for event in events if (event.device_type().name == "CPU") == (device == "cpu"))
    return int(np.cumsum([event.nbytes() for event in sorted(own, key=lambda event: event.start_ns())]).max())


def speedups(method: str, graphs: Sequence[str], device: str, title: str, preset: str = "paper") -> dict[str, str]:
    timed = {graph: 1000 * np.array(epoch_seconds(method, graph, device, preset)) for graph in graphs}
    ratios = {graph: f"{plain / ours:.1f}x ({ours:.0f} / {plain:.0f})" for graph, (ours, plain) in timed.items()}
    return ratios | {title: f"{np.exp(np.mean([np.log(plain / ours) for ours, plain in timed.values()])):.1f}x"}


def memory(device: str) -> str:
    fast = build("dgmae", "squirrel", device)
    ours, plain = (peak_bytes(model, device) / 1e6 for model in (fast, PlainDGMAE(fast)))
    return f"1/{plain / ours:.1f} ({ours:,.0f} / {plain:,.0f} MB)"


def rows(device: str) -> Iterator[dict[str, Any]]:
    for method in CASES:
        yield {
            "Ratio (gssl / plain PyG, ms)": method,
            **speedups(method, GRAPHS, device, "Geometric mean"),
            **speedups(method, UNTUNED, device, "Geometric mean, untuned"),
            "Peak memory on squirrel": memory(device) if method == "dgmae" else "",
        }
