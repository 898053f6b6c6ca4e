"""Starts the server's workers and garbage collection, and stops them when the server ends."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gssl.runs.cards import DescribeBuiltIns
from gssl.server.workers import jobs

# Workers start in turn, so that their imports do not hold up the first page. A job starts its own worker at once.
START_AFTER_SECONDS = {
    "analysis": 2,
    "training": 2.5,
    "tracking": 3.5,
    "walkthrough": 4,
    "scoring": 4.5,
    "projection": 6,
}
DESCRIBE_AFTER_SECONDS = 2
COLLECT_SECONDS = 20


def _describe_methods() -> None:
    """Has the methods' cards ready before a page asks for them, on the first start of each version."""
    if not (job := DescribeBuiltIns()).done:
        jobs.submit(job, "server")


async def _collect_garbage() -> None:
    """Stands in for Streamlit's collection after every rerun, which is switched off for its cost."""
    while True:
        await asyncio.sleep(COLLECT_SECONDS)
        gc.collect()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Surrounds the server's life, as the `lifespan` of `st.App`."""
    loop = asyncio.get_running_loop()
    timers = [loop.call_later(delay, jobs.lane, lane) for lane, delay in START_AFTER_SECONDS.items()]
    timers.append(loop.call_later(DESCRIBE_AFTER_SECONDS, _describe_methods))
    collector = asyncio.create_task(_collect_garbage())
    try:
        yield
    finally:
        collector.cancel()
        for timer in timers:
            timer.cancel()
        jobs.stop()
