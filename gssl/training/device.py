"""The devices that torch can use here, and process-wide tuning for the CPU."""

import ctypes
import os
import platform
from functools import cache

import psutil
import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def available() -> dict[str, str]:
    """Descriptions by device name, the preferred one first."""
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_available() else ()
    return {f"cuda:{index}": f"GPU {index} ({torch.cuda.get_device_name(index)})" for index in gpus} | {"cpu": "CPU"}


def gpu_memory(name: str) -> int | None:
    return torch.cuda.get_device_properties(name).total_memory if name.startswith("cuda") else None


@cache
def reuse_freed_memory() -> None:
    """By default glibc returns each large tensor to the system, and the next one pays for every page again."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_MMAP_THRESHOLD_" not in os.environ:
        for parameter in (_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 2**30)


class PeakMemory:
    """The most that a device has had in use beyond what it had at the start. The CPU's is seen only at each `look`."""

    def __init__(self, device: torch.device) -> None:
        self.device, self.process = device, psutil.Process()
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
        elif platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)  # or this run would seem to need nothing, reusing the last one's
        self.start = self.most = self._now()

    def _now(self) -> int:
        on_gpu = self.device.type == "cuda"
        return torch.cuda.max_memory_allocated(self.device) if on_gpu else self.process.memory_info().rss

    def look(self) -> int:
        self.most = max(self.most, self._now())
        return self.most - self.start
