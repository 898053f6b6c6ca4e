"""Checks that gssl works on this machine: its versions, its store, and each headline method on its device."""

import platform
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import Any

import gssl
from gssl.errors import GsslError
from gssl.jobs.job import Getter, Job, Progress, Watcher
from gssl.jobs.worker_process import WorkerProcess
from gssl.library import eviction
from gssl.methods.card import Card
from gssl.runs import devices
from gssl.runs.cards import cards_and_faults
from gssl.runs.loading import find_graph
from gssl.runs.scores import score_jobs
from gssl.runs.spec import plan
from gssl.runs.train import Train
from gssl.settings import Record
from gssl.store import paths
from gssl.store.entry import disk_faults

PACKAGES = ("torch", "torch-geometric", "numpy", "scipy", "scikit-learn", "streamlit", "umap-learn")
GRAPH = "words:homophily=0.9,nodes=1500"
EPOCHS = 30
# Devices draw different random numbers from one seed, so their scores can agree only as those of two seeds do.
TOLERANCE = 0.1
LEAST_FREE_BYTES = 10**8


class Check(Record):
    """The outcome of one check, which has failed if it has a `fault`."""

    check: str
    detail: str = ""
    fault: str | None = None
    # A method's check has these, by device. The speed-up needs a GPU.
    scores: dict[str, float] | None = None
    seconds: dict[str, float] | None = None
    speed_up: float | None = None


class Diagnosis(Record):
    """All that `gssl doctor` reports."""

    versions: dict[str, str | None]
    store: str
    device: str
    checks: list[Check]


def diagnose(device: str, watch: Watcher) -> Diagnosis:
    """Runs every check. The methods train in a store of their own, so nothing comes from an earlier run."""
    store = str(paths.home())
    checks = [_guarded("Store", _check_store)]
    if not checks[0].fault:
        devices.TryGpus.here().entry.remove()  # so that other commands try the GPUs again too
    with tempfile.TemporaryDirectory() as home, paths.home_at(home), WorkerProcess() as worker:

        def get(job: Job[Any]) -> Any:
            worker.run(job.request())  # not here, so that one method's crash on a GPU does not fail the next
            return job.result()

        device = devices.choose_device(device, get)
        gpu_faults = " ".join(devices.gpus(get).faults)
        checks.append(Check(check="Device", detail=devices.devices(get)[device], fault=gpu_faults or None))
        cards = [card for card in cards_and_faults(Job.get)[0].values() if card.headline]
        for done, card in enumerate(cards):
            watch(Progress(message=f"Training {card.title}", fraction=done / len(cards)))
            checks.append(_guarded(card.title, partial(_check_method, card, device, get)))
    versions = {"gssl": gssl.__version__, "python": platform.python_version(), "system": platform.platform()}
    return Diagnosis(
        versions=versions | {name: _version(name) for name in PACKAGES}, store=store, device=device, checks=checks
    )


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _guarded(title: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except GsslError as error:
        return Check(check=title, fault=str(error))


def _check_store() -> Check:
    with disk_faults("Writing to the store"):
        paths.home().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=paths.home()) as file:
            file.write(b"gssl")
        free = shutil.disk_usage(paths.home()).free
    used = sum(eviction.sizes().values())
    return Check(
        check="Store",
        detail=f"{paths.home()} holds {used / 1e9:.2f} of {eviction.cap() / 1e9:g} GB, with {free / 1e9:.0f} GB free",
        fault="The store's disk is full." if free < LEAST_FREE_BYTES else None,
    )


def _check_method(card: Card, device: str, get: Getter) -> Check:
    """Trains a method briefly on the CPU and on `device`, and compares the scores."""
    graph = find_graph(GRAPH, Job.get)
    scores: dict[str, float] = {}
    seconds: dict[str, float] = {}
    known = "medium" if card.tasks[0] == "discovery" else None
    request = partial(plan, card.name, graph, get, known=known)
    for name in dict.fromkeys(["cpu", device]):
        if device != "cpu":  # a device's first run also loads its kernels, which would distort the speed-up
            get(Train(spec=request(device=name, settings={"epochs": 1})))
        run = get(Train(spec=request(device=name, settings={"epochs": EPOCHS})))
        key, metric = run.spec.metric
        scores[name] = score_jobs(run.spec)["trained"].get()[key].mean
        seconds[name] = run.outcome.seconds
    detail = f"{metric} " + ", ".join(f"{scores[name]:.1%} in {seconds[name]:.1f} s on {name}" for name in scores)
    speed_up = seconds["cpu"] / seconds[device] if device != "cpu" else None
    fault = None
    if min(scores.values()) < 2 / graph.classes:
        fault = "It scores little better than chance on an easy graph."
    elif abs(scores["cpu"] - scores[device]) > TOLERANCE:
        fault = f"Its scores on {device} and on the CPU disagree."
    if speed_up:
        detail += f", {speed_up:.1f}x as fast"
    return Check(check=card.title, detail=detail, fault=fault, scores=scores, seconds=seconds, speed_up=speed_up)
