"""The devices that torch can use here, and process-wide tuning for the CPU."""

import ctypes
import os
import platform
from functools import cache

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def available() -> dict[str, str]:
    """Descriptions by device name, the preferred one first."""
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_available() else ()
    return {f"cuda:{index}": f"GPU {index} ({torch.cuda.get_device_name(index)})" for index in gpus} | {"cpu": "CPU"}


@cache
def reuse_freed_memory() -> None:
    """By default glibc returns each large tensor to the system, and the next one pays for every page again."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_MMAP_THRESHOLD_" not in os.environ:
        for parameter in (_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 2**30)
