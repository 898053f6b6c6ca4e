"""One training epoch on the `paper` preset, beside the same model on plain PyG layers."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

import gssl
from benchmarks.plain_dgmae import PlainDGMAE
from gssl.methods.dgmae import DGMAE, DGMAESettings
from gssl.methods.given import Given
from gssl.training.device import reuse_freed_memory

GRAPHS = ("cora", "chameleon", "texas", "actor")
WARM_UP, TIMED = 2, 7


def rows(device: str) -> Iterator[dict[str, Any]]:
    reuse_freed_memory()  # this speeds up the peer too
    for name in GRAPHS:
        torch.manual_seed(0)
        fast = DGMAE(
            DGMAESettings.model_validate(DGMAE.about.published[name]), Given(gssl.load(name)), torch.device(device)
        )
        models: list[DGMAE | PlainDGMAE] = [fast, PlainDGMAE(fast)]
        seconds = np.zeros((WARM_UP + TIMED, len(models)))
        for epoch, index in np.ndindex(seconds.shape):  # in turns, so that both meet the same machine load
            started = time.perf_counter()
            models[index].step(epoch)
            if device != "cpu":
                torch.cuda.synchronize(device)
            seconds[epoch, index] = time.perf_counter() - started
        ours, plain = 1000 * np.median(seconds[WARM_UP:], axis=0)
        yield {
            "Graph": name,
            "gssl, ms": f"{ours:.0f}",
            "Plain PyG, ms": f"{plain:.0f}",
            "Ratio": f"{plain / ours:.1f}x",
        }
