"""Measures and frees the memory of the device that a run uses. Only a GPU needs torch for that."""

import ctypes
import os
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import psutil

from gssl.errors import GsslError
from gssl.training.memory import clear_locals, free_host_memory

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@cache
def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def free_memory(name: str) -> int:
    """Returns the bytes that a run can have on a device, including what this process has freed but still holds."""
    if name != "cpu":
        from gssl.training import gpu

        return gpu.free_memory(name)
    _trim_heap()
    return free_host_memory()


def _trim_heap() -> None:
    """Returns freed host memory to the system, which otherwise counts it as in use."""
    if _has_glibc():
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def using(name: str) -> Iterator[None]:
    """Makes a device the current one for a job, and gives its memory back to other programs however the job ends."""
    try:
        if name == "cpu":
            yield
        else:
            from gssl.training import gpu

            with gpu.using(name):
                yield
    except GsslError as error:  # a bug on the CPU keeps its locals for the debugger
        clear_locals(error)
        raise
    finally:
        _trim_heap()


@cache
def reuse_freed_memory() -> None:
    """Makes glibc keep freed memory. By default it unmaps each large tensor, and the next pays for every page."""
    if _has_glibc() and "MALLOC_MMAP_THRESHOLD_" not in os.environ:
        for parameter in (_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 2**30)


class PeakMemory:
    """Tracks the most memory in use on a device, beyond that at the start. The CPU's is sampled at each `look`."""

    def __init__(self, name: str) -> None:
        self._now: Callable[[], int]
        if name == "cpu":
            _trim_heap()  # or this run would seem to need nothing, reusing what was freed before it
            process = psutil.Process()
            self._now = lambda: process.memory_info().rss
        else:
            from gssl.training import gpu

            self._now = gpu.start_peak(name)
        self.start = self.most = self._now()

    def look(self) -> int:
        """Takes a sample, and returns the peak so far in bytes."""
        self.most = max(self.most, self._now())
        return self.most - self.start
