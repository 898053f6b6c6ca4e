"""Decides how NumPy and SciPy use the cores: sparse products share them, and small dense ones keep to one.

SciPy's sparse products use one core but release the interpreter lock, so blocks of them can run side by side.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

Block = TypeVar("Block")
Result = TypeVar("Result")
MOST_THREADS = 4  # each holds a block in memory
SHARED_FROM = 500_000  # entries; a smaller product is over before threads have started


def thread_count() -> int:
    """Returns the number of cores that this process may use, up to MOST_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_THREADS)


@cache
def _thread_pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # the controller finds only the libraries that are loaded
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keeps dense algebra to one thread, in a block or a decorated function.

    NumPy and SciPy each have a pool whose idle threads spin. Code that alternates between the two, or shares the cores
    with other work, can take over ten times as long with them.
    """
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


def in_threads(work: Callable[[Block], Result], blocks: Iterable[Block]) -> list[Result]:
    """Runs `work` on the blocks in parallel, and returns the results in the blocks' order."""
    blocks = list(blocks)
    if len(blocks) < 2:
        return [work(block) for block in blocks]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, blocks))


def multiplier(matrix: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
    """Returns a function that computes `matrix @ dense`, sharing the rows of a large matrix among threads."""
    if matrix.nnz < SHARED_FROM:
        return lambda dense: matrix @ dense
    cuts = np.searchsorted(matrix.indptr, np.linspace(0, matrix.nnz, thread_count() + 1)[1:-1])
    parts = [matrix[start:end] for start, end in pairwise([0, *cuts, matrix.shape[0]])]
    return lambda dense: np.concatenate(in_threads(lambda part: part @ dense, parts))
