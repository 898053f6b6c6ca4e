"""Times the page "How it works" on a real server: for one visitor in a browser, and for a class that edits at once.

A browser's time runs from a click to the frame after its result is in the page. No graph is asked for twice.
"""

import asyncio
import json
import random
import time
from collections.abc import Iterator
from typing import Any

from playwright.sync_api import Page

from benchmarks.dashboard import browser, dashboard
from benchmarks.visitor import visitor
from benchmarks.walkthrough import EDITS, STUDENTS, edited, row
from gssl.views.walkthrough import PAGE
from gssl.views.walkthrough.explainers import built_in

METHOD = "dgmae"
WARM_UP_MILLISECONDS = 10_000  # the server starts its workers in turn
SETTLED = ".wt[data-stale=false]"
_TIME_CLICK = """async ([button, result]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  document.querySelector(button).click();
  do await frame(); while (!document.querySelector(result));
  await frame();
  return (performance.now() - start) / 1000;
}"""


def one_visitor(page: Page) -> dict[str, list[float]]:
    """Returns the seconds of each stage change, edit and start of Train."""
    waits: dict[str, list[float]] = {"A stage change": [], "An edit": [], "Train to move": []}
    for repeat in range(EDITS):
        clicks = [
            (".wt-stepper li:nth-child(2) button", SETTLED),
            (f".wt-edges button:nth-child({repeat + 2})", SETTLED),
            ("[data-stage=train]", f"{SETTLED} .wt-playback input:not([aria-valuetext^='0 '])"),
        ]
        for seconds, click in zip(waits.values(), clicks, strict=True):
            page.wait_for_timeout(700)
            seconds.append(page.evaluate(_TIME_CLICK, click))
    return waits


async def student(address: str, seed: int) -> list[float]:
    """Returns the waits of a student without a browser, who makes each edit as soon as the last is shown."""
    rng = random.Random(seed)
    waits = []
    async with visitor(address) as tab:
        for _ in range(EDITS):
            started = time.perf_counter()
            await tab.open(PAGE.url, explain=METHOD, drawn=edited(built_in()[METHOD], rng).graph.code)
            await tab.wait_until(lambda: not json.loads(tab.shown("bidi_component")[0].json)["editing"]["stale"])
            waits.append(time.perf_counter() - started)
    return waits


async def whole_class(address: str) -> list[float]:
    by_student = await asyncio.gather(*(student(address, seed) for seed in range(STUDENTS)))
    return [wait for waits in by_student for wait in waits]


def rows(device: str) -> Iterator[dict[str, Any]]:
    with dashboard() as (address, _):
        with browser() as chromium:
            page = chromium.new_page(viewport={"width": 1280, "height": 720})
            page.goto(f"{address}/{PAGE.url}?explain={METHOD}&focus=A")
            page.wait_for_selector(SETTLED, timeout=120_000)
            page.wait_for_timeout(WARM_UP_MILLISECONDS)
            waits = one_visitor(page)
        yield from (row(what, seconds) for what, seconds in waits.items())
        yield row(f"An edit, with {STUDENTS} students editing without a pause", asyncio.run(whole_class(address)))
