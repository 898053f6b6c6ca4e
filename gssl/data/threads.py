"""SciPy's sparse products use one core but release the interpreter lock, so blocks of them can run side by side."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Block = TypeVar("Block")
Result = TypeVar("Result")
MOST_THREADS = 4  # each holds a block in memory


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_THREADS)


def in_threads(work: Callable[[Block], Result], blocks: Iterable[Block]) -> list[Result]:
    """The results, in the order of `blocks`."""
    blocks = list(blocks)
    if len(blocks) < 2:
        return [work(block) for block in blocks]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, blocks))
