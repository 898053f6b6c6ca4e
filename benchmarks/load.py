"""Thirty visitors use a shared server for five minutes. All press Train together, then browse and train at times."""

import asyncio
import os
import random
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil

from benchmarks.dashboard import dashboard
from benchmarks.visitor import Visitor, visitor
from gssl.runs.run import finished_runs

VISITORS = 30
SECONDS = 300
GRAPHS = ("cora", "texas", "words:homophily=0.1")
VIEWS = (
    ("homophily", "Overview"), ("homophily", "Neighbours"), ("pairs", "Pairs"), ("neighbours", "One node"),
    ("projection", "Picture"), ("projection", "Errors"), ("training", "Embedding"), ("comparison", "Side by side"),
)  # fmt: skip


async def student(address: str, number: int, seconds: float) -> Visitor:
    rng = random.Random(number)
    end = time.monotonic() + seconds
    async with visitor(address) as me:
        await asyncio.sleep(rng.uniform(0, 3))
        await me.open("training", graph=GRAPHS[0])
        await me.watch(30, until_still=True)
        await me.press("Train on")
        await me.watch(20)
        while time.monotonic() < end:
            if rng.random() < 0.08:  # a graph of one's own, so that training never stops
                await me.open("training", graph=f"words:homophily=0.{rng.randrange(10)},seed={number}")
                await me.watch(10, until_still=True)
                await me.press("Train on")
            else:
                page, view = rng.choice(VIEWS)
                await me.open(page, view=view, graph=rng.choice(GRAPHS), node=str(rng.randrange(150)))
            await me.watch(rng.uniform(4, 12))
    return me


async def lecture(address: str, server: psutil.Process, seconds: float) -> dict[str, Any]:
    students = asyncio.gather(*(student(address, number, seconds) for number in range(VISITORS)))
    memory = []
    for _ in range(5):
        await asyncio.sleep(seconds / 5)
        memory.append(f"{server.memory_info().rss / 1e6:.0f}")
    everyone = await students
    times = [value for me in everyone for value in me.seconds]
    errors = [error for me in everyone for error in me.errors]
    return {
        "Reruns": len(times),
        "Median, s": f"{np.median(times):.2f}",
        "95th percentile, s": f"{np.quantile(times, 0.95):.2f}",
        "Errors": f"{len(errors)} {errors[0] if errors else ''}".strip(),
        "Runs trained": len(finished_runs()),
        "Server MB after each fifth": ", ".join(memory),
    }


def rows(device: str, seconds: float = SECONDS) -> Iterator[dict[str, Any]]:
    with dashboard(env=os.environ | {"GSSL_SHARED": "1"}) as (address, server):
        yield asyncio.run(lecture(address, psutil.Process(server), seconds))
