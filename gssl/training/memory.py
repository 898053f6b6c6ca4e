"""Measures the machine's memory, or its container's where that has a limit, and deals with running out of it."""

import traceback
from contextlib import suppress
from pathlib import Path

import psutil

CGROUP = Path("/sys/fs/cgroup")


def machine_memory() -> int:
    """Returns the total memory in bytes."""
    with suppress(OSError, ValueError):  # no container, or no limit
        return min(int((CGROUP / "memory.max").read_text()), psutil.virtual_memory().total)
    return psutil.virtual_memory().total


def free_host_memory() -> int:
    """Returns the bytes that can be had without swapping. Cached files count as free."""
    available = psutil.virtual_memory().available
    with suppress(OSError, KeyError, ValueError):
        used = dict(line.split() for line in (CGROUP / "memory.stat").read_text().splitlines())
        return max(min(available, machine_memory() - int(used["anon"])), 0)
    return available


def out_of_memory(error: Exception) -> bool:
    """Tells whether torch raised an error for lack of memory, on the CPU or on a GPU."""
    return any(words in str(error) for words in ("out of memory", "allocate memory", "ALLOC_FAILED"))


def clear_locals(error: BaseException | None) -> None:
    """Frees the tensors that an exception, and those that led to it, keep alive through their tracebacks."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
