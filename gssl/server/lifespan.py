"""Starts the server's workers and garbage collection, and stops them when the server ends."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gssl.server.workers import jobs

# Workers start in turn, so that their imports do not hold up the first page. A job starts its own worker at once.
START_AFTER_SECONDS = {"analysis": 2, "training": 2.5, "scoring": 4.5, "projection": 6}
COLLECT_SECONDS = 20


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
    collector = asyncio.create_task(_collect_garbage())
    try:
        yield
    finally:
        collector.cancel()
        for timer in timers:
            timer.cancel()
        jobs.stop()
