"""Finds the devices that torch can use here, and measures and frees their memory."""

import ctypes
import gc
import os
import platform
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import psutil
import torch

from gssl.errors import FatalToProcess, GsslError
from gssl.training.memory import free_host_memory

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@cache
def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def try_gpus() -> tuple[dict[str, str], list[str]]:
    """Returns descriptions of the working GPUs by device name, and a message for each GPU that fails."""
    with warnings.catch_warnings(record=True) as caught:  # torch only warns of a driver that is too old
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            return {}, [f"torch cannot start CUDA: {_first_line(warning.message)}" for warning in caught]
        working: dict[str, str] = {}
        faults: list[str] = []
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
    """Tells whether torch raised an error for lack of memory, on the CPU or on a GPU."""
    return any(words in str(error) for words in ("out of memory", "allocate memory", "ALLOC_FAILED"))


def free_memory(name: str) -> int:
    """Returns the bytes that a run can have on a device, including what this process has freed but still holds."""
    if name == "cpu":
        _trim_heap()
        return free_host_memory()
    cached = torch.cuda.memory_reserved(name) - torch.cuda.memory_allocated(name)
    return torch.cuda.mem_get_info(name)[0] + cached


def _trim_heap() -> None:
    """Returns freed host memory to the system, which otherwise counts it as in use."""
    if _has_glibc():
        ctypes.CDLL(None).malloc_trim(0)


def _release_memory() -> None:
    if torch.cuda.is_initialized():
        gc.collect()  # a method's modules and optimisers refer to each other
        torch.cuda.empty_cache()
    _trim_heap()


def _cuda_is_lost() -> bool:
    """Tells whether an error has ruined this process's CUDA context, after which every call on it fails."""
    try:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


def _clear_locals(error: BaseException | None) -> None:
    """Frees the tensors that an exception, and those that led to it, keep alive through their tracebacks."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


@contextmanager
def using(name: str) -> Iterator[None]:
    """Makes a device the current one for a job, and gives its memory back to other programs however the job ends."""
    try:
        if name != "cpu":
            torch.cuda.set_device(name)
        yield
    except Exception as error:
        if name != "cpu" and _cuda_is_lost():
            raise FatalToProcess(
                f"The GPU failed: {_first_line(error)} This process cannot use it again, but a new one can. "
                "`gssl doctor` checks the GPU."
            ) from None
        if name != "cpu" or isinstance(error, GsslError):  # a bug on the CPU keeps its locals for the debugger
            _clear_locals(error)
        raise
    finally:
        if not _cuda_is_lost():
            _release_memory()


@cache
def reuse_freed_memory() -> None:
    """Makes glibc keep freed memory. By default it unmaps each large tensor, and the next pays for every page."""
    if _has_glibc() and "MALLOC_MMAP_THRESHOLD_" not in os.environ:
        for parameter in (_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 2**30)


class PeakMemory:
    """Tracks the most memory in use on a device, beyond that at the start. The CPU's is sampled at each `look`."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.process = psutil.Process()
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
        else:
            _trim_heap()  # or this run would seem to need nothing, reusing what was freed before it
        self.start = self.most = self._now()

    def _now(self) -> int:
        on_gpu = self.device.type == "cuda"
        return torch.cuda.max_memory_allocated(self.device) if on_gpu else self.process.memory_info().rss

    def look(self) -> int:
        """Takes a sample, and returns the peak so far in bytes."""
        self.most = max(self.most, self._now())
        return self.most - self.start
