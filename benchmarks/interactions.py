"""Times the server on each page's slowest view and on the slowest lesson step, once the results are stored."""

import asyncio
from collections.abc import Iterator
from typing import Any

import numpy as np

import gssl
from benchmarks.dashboard import dashboard
from benchmarks.visitor import visitor
from gssl.jobs.job import unwatched
from gssl.views.lessons.preparing import prepare
from gssl.views.lessons.reading import lessons

VIEWS: dict[str, list[dict[str, str]]] = {
    "homophily": [{"view": view} for view in ("Overview", "Neighbours", "Map")],
    "signals": [{"view": view} for view in ("Mix", "Importance", "Dial")],
    "training": [{"view": "Embedding"}, {"view": "Inside the method"}],
    "pairs": [{"pairs": "linked"}, {"pairs": "two-hop", "centred": "true"}, {"view": "Classes"}],
    "neighbours": [{"view": "One node", "top": "40"}, {"view": "Why"}, {"view": "Whole graph"}],
    "projection": [
        {"edges": "true", "colour": "error"},
        {"projection": "umap", "dimensions": "3"},
        {"view": "Errors"},
        {"view": "Trust"},
    ],
}


async def slowest_views(address: str, graph: str) -> dict[str, Any]:
    """Returns a row with the median seconds of the slowest view of each page."""
    first, second = (gssl.train(method, graph, epochs=20).run_id for method in ("dgmae", "graphmae"))
    selected = {"run": first, "with": second, "node": "5"}
    row = {"Graph": graph}
    async with visitor(address) as me:
        for page, views in VIEWS.items():
            medians = []
            for options in views:
                await me.open(page, **selected, **options)
                await me.watch(200, until_still=True)
                medians.append(np.median([await me.open(page, **selected, **options) for _ in range(3)]))
            row[f"/{page}"] = f"{max(medians):.2f}"
    assert not me.errors, me.errors
    return row


async def slowest_step(address: str) -> float:
    """Answers every step of every lesson, and returns the seconds of the slowest response after the first."""
    async with visitor(address) as me:
        for name, lesson in lessons().items():
            for number, step in enumerate(lesson.steps, start=1):
                await me.open("learn", lesson=name, step=str(number))
                assert await me.press(step.options[0]) and not me.timers and not me.errors
    return max(me.seconds[1:])


def rows(device: str) -> Iterator[dict[str, Any]]:
    """Yields a row of seconds for Cora and one for Squirrel."""
    prepare(unwatched)
    with dashboard() as (address, _):
        step = f"{asyncio.run(slowest_step(address)):.2f}"
        for graph in ("cora", "squirrel"):
            yield asyncio.run(slowest_views(address, graph)) | {"/learn, after `gssl prepare`": step}
