"""The devices that torch can use here, and their memory."""

import ctypes
import gc
import os
import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import psutil
import torch

from gssl.errors import GsslError
from gssl.training.memory import free_host_memory

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@cache
def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def try_gpus() -> tuple[dict[str, str], list[str]]:
    """Gives the GPUs that torch can compute on, described by device name, and what is wrong with the others."""
    with warnings.catch_warnings(record=True) as heard:  # torch only warns of a driver that is too old
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            return {}, [f"torch cannot start CUDA: {_first_line(warning.message)}" for warning in heard]
        working, faults = {}, []
        for index in range(torch.cuda.device_count()):
            title = f"GPU {index}"
            try:
                title += f" ({torch.cuda.get_device_name(index)})"
                _exercise(torch.device("cuda", index))
            except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
                if not out_of_memory(error):  # a full GPU works, and each run is checked against what is free
                    faults.append(f"torch {torch.__version__} cannot use {title}: {_first_line(error)}")
                    continue
            working[f"cuda:{index}"] = title
    return working, faults


def _exercise(device: torch.device) -> float:
    """Runs kernels of torch's own, of cuBLAS and of cuSPARSE, each of which may lack code for a GPU."""
    dense = torch.eye(8, device=device).mul(2)
    return (dense.to_sparse_csr() @ dense @ dense).sum().item()


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") + "."


def out_of_memory(error: Exception) -> bool:
    return any(words in str(error) for words in ("out of memory", "allocate memory", "ALLOC_FAILED"))


def free_memory(name: str) -> int:
    """Gives the bytes that a run can still have on a device, after this process has returned all that it can."""
    release_memory()
    return free_host_memory() if name == "cpu" else torch.cuda.mem_get_info(name)[0]


def release_memory() -> None:
    """Returns what the allocators have cached, so that other programs can have it."""
    if torch.cuda.is_initialized():
        gc.collect()  # a method's modules and optimisers refer to each other
        torch.cuda.empty_cache()
    if _has_glibc():
        ctypes.CDLL(None).malloc_trim(0)


def cuda_is_lost() -> bool:
    """Tells whether an error has ruined this process's CUDA context, after which every call on it fails."""
    try:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


@contextmanager
def using(name: str) -> Iterator[None]:
    """Surrounds a job on a device: it becomes the current one, CUDA's errors are worded, and memory is returned."""
    try:
        if name != "cpu":
            torch.cuda.set_device(name)
        yield
    except RuntimeError as error:
        if name != "cpu" and cuda_is_lost():
            raise GsslError(
                f"The GPU failed: {_first_line(error)} This process cannot use it again, but a new one can. "
                "`gssl doctor` checks the GPU."
            ) from None
        raise
    finally:
        if not cuda_is_lost():
            release_memory()


@cache
def reuse_freed_memory() -> None:
    """By default glibc returns each large tensor to the system, and the next one pays for every page again."""
    if _has_glibc() and "MALLOC_MMAP_THRESHOLD_" not in os.environ:
        for parameter in (_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 2**30)


class PeakMemory:
    """The most that a device has had in use beyond what it had at the start. The CPU's is seen only at each `look`."""

    def __init__(self, device: torch.device) -> None:
        self.device, self.process = device, psutil.Process()
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
        else:
            release_memory()  # or this run would seem to need nothing, reusing what was freed before it
        self.start = self.most = self._now()

    def _now(self) -> int:
        on_gpu = self.device.type == "cuda"
        return torch.cuda.max_memory_allocated(self.device) if on_gpu else self.process.memory_info().rss

    def look(self) -> int:
        self.most = max(self.most, self._now())
        return self.most - self.start
