"""Finds the GPUs that torch can use here, and measures and frees their memory."""

import gc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch

from gssl.errors import FatalToProcess
from gssl.training.memory import clear_locals, out_of_memory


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


def free_memory(name: str) -> int:
    """Returns the free bytes of a GPU, including what this process has freed but still holds."""
    cached = torch.cuda.memory_reserved(name) - torch.cuda.memory_allocated(name)
    return torch.cuda.mem_get_info(name)[0] + cached


def start_peak(name: str) -> Callable[[], int]:
    """Returns a function that gives the most bytes that tensors have held on a GPU since this call."""
    torch.cuda.reset_peak_memory_stats(name)
    return partial(torch.cuda.max_memory_allocated, name)


def _cuda_is_lost() -> bool:
    """Tells whether an error has ruined this process's CUDA context, after which every call on it fails."""
    try:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


@contextmanager
def using(name: str) -> Iterator[None]:
    """Makes a GPU the current one, and empties torch's cache on it however the block ends."""
    try:
        torch.cuda.set_device(name)
        yield
    except Exception as error:
        if _cuda_is_lost():
            raise FatalToProcess(
                f"The GPU failed: {_first_line(error)} This process cannot use it again, but a new one can. "
                "`gssl doctor` checks the GPU."
            ) from None
        clear_locals(error)
        raise
    finally:
        if torch.cuda.is_initialized() and not _cuda_is_lost():
            gc.collect()  # a method's modules and optimisers refer to each other
            torch.cuda.empty_cache()
