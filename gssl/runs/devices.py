"""Lists the devices that runs can use. Trying a GPU takes torch, so a worker does it and the answer is stored."""

import logging
import os
import platform
import shutil
import sys
import time
from functools import cache
from importlib import metadata
from typing import ClassVar

import psutil
from pydantic import Field

from gssl.errors import GsslError, choose
from gssl.jobs.job import Getter, Job, Watcher
from gssl.settings import Record

RETRY_SECONDS = 3600  # a GPU that failed may work later; `gssl doctor` tries it at once


class Gpus(Record):
    """The outcome of trying each of this machine's GPUs."""

    working: dict[str, str] = Field(default_factory=dict)  # descriptions by device name
    faults: tuple[str, ...] = ()  # why the others are of no use
    tried: float = 0  # Unix time


class TryGpus(Job[Gpus]):
    """Runs a few kernels on each GPU."""

    activity: ClassVar[str] = "Looking for a GPU"
    lane: ClassVar[str] = "devices"
    ends_worker: ClassVar[bool] = True  # which would otherwise hold memory on every GPU
    machine: list[str]  # whatever could change the answer

    @classmethod
    def here(cls) -> "TryGpus":
        """Returns the job for this machine as it is now."""
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", "all")
        return cls(machine=[platform.node(), f"{psutil.boot_time() // 60}", _torch_version(), visible])

    @property
    def done(self) -> bool:
        if not self.entry.complete:
            return False
        found = self.result()
        return not found.faults or time.time() - found.tried <= RETRY_SECONDS

    def compute(self, report: Watcher) -> Gpus:
        from gssl.training.gpu import try_gpus

        working, faults = try_gpus()
        return Gpus(working=working, faults=tuple(faults), tried=time.time())


@cache
def _torch_version() -> str:
    return metadata.version("torch")


@cache
def _has_nvidia_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


def gpus(get: Getter) -> Gpus:
    """Returns the working GPUs and the faults of the others. A CPU build of torch needs no job for that."""
    if not _torch_version().endswith("+cpu") and sys.platform != "darwin":
        found: Gpus = get(TryGpus.here())
        if found.working or found.faults or not _has_nvidia_driver() or "CUDA_VISIBLE_DEVICES" in os.environ:
            return found
    unseen = f"This machine has NVIDIA's driver, but torch {_torch_version()} was built without CUDA or sees no GPU."
    return Gpus(faults=(unseen,) if _has_nvidia_driver() else ())


def devices(get: Getter) -> dict[str, str]:
    """Returns descriptions by device name, the preferred one first."""
    return gpus(get).working | {"cpu": "CPU"}


def why_not_gpu(get: Getter) -> str:
    """Says why `auto` means the CPU on a machine that seems to have a GPU. Otherwise it is empty."""
    found = gpus(get)
    return "" if found.working else " ".join(found.faults)


@cache
def _say_once(message: str) -> None:
    logging.getLogger("gssl").warning(message)


def choose_device(wanted: str, get: Getter, uses_torch: bool = True) -> str:
    """Resolves "auto", "cpu", "cuda" or "cuda:N" to a working device's name, or raises a GsslError.

    A method without torch gets the CPU, so that it need not wait for the GPUs to be tried unless one is named.
    """
    wanted = wanted.strip().lower()
    if wanted == "cpu" or (wanted == "auto" and not uses_torch):
        return "cpu"
    offered = list(devices(get))
    fault = why_not_gpu(get)
    if wanted.startswith("cuda") and offered == ["cpu"]:
        cause = fault or f"torch {_torch_version()} sees no CUDA GPU here."
        raise GsslError(f"The device {wanted} is not available: {cause} Use cpu.")
    if wanted == "auto" and fault:
        _say_once(f"gssl: using the CPU. {fault}")
    chosen = offered[0] if wanted in ("auto", "cuda") else choose("device", wanted, offered)
    return chosen if uses_torch else "cpu"
