"""Times the Mixer page in the browser, from a slider's move until the new score and points are drawn."""

import asyncio
import os
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from playwright.sync_api import Page

from benchmarks.dashboard import browser, dashboard
from benchmarks.visitor import visitor
from gssl.analysis.mixer.signals import DEFAULT_MIX
from gssl.views.mixer.weights import mix_text
from tests.browser.actions import wait_until_idle

MOVES, VISITORS = 20, 30
# The component is busy from a move until it has shown the answer. The next frame then paints that.
_MOVE = """(slider, position) => new Promise(resolve => {
    const host = slider.getRootNode().host;
    const start = performance.now();
    slider.value = position;
    slider.dispatchEvent(new Event("input"));
    const frame = () => host.ariaBusy === "false" ? resolve(performance.now() - start) : requestAnimationFrame(frame);
    requestAnimationFrame(frame);
})"""


def _row(case: str, seconds: list[float]) -> dict[str, Any]:
    return {
        "Case": case,
        "Median, s": f"{np.median(seconds):.2f}",
        "95th percentile, s": f"{np.quantile(seconds, 0.95):.2f}",
    }


def _moves(page: Page, url: str) -> list[float]:
    page.goto(url)
    sliders = page.locator(".mixer input")
    sliders.first.wait_for(timeout=120_000)
    wait_until_idle(page)
    seconds = []
    for move in range(MOVES):
        page.wait_for_timeout(600)  # as a hand does, while the points glide
        seconds.append(sliders.nth(move % 4).evaluate(_MOVE, 15 + move) / 1000)
    return seconds


async def _student(address: str, number: int, moves: int) -> list[float]:
    """Asks for a new mix about every three seconds. Each is a whole page, which costs more than a slider's move."""
    rng = random.Random(number)
    async with visitor(address) as me:
        for _ in range(moves):
            await asyncio.sleep(rng.uniform(0, 6))
            mix = mix_text({name: 10 ** rng.uniform(-1, 1) for name in DEFAULT_MIX})
            await me.open("signals", graph="cora", mix=mix)
            await me.watch(60, until_still=True)
    assert not me.errors, me.errors
    return me.seconds


async def _class(address: str, moves: int) -> list[float]:
    students = await asyncio.gather(*(_student(address, number, moves) for number in range(VISITORS)))
    return [seconds for student in students for seconds in student]


def rows(device: str) -> Iterator[dict[str, Any]]:
    """Yields the seconds of one visitor's moves and of a class's, each to a mix that was not computed before."""
    with dashboard(env=os.environ | {"GSSL_SHARED": "1"}) as (address, _):
        with browser() as chromium:
            page = chromium.new_page(viewport={"width": 1280, "height": 720})
            for query in ("graph=cora", "graph=cora&picture=pca", "graph=cora&beside=texas&mix=own"):
                yield _row(f"`{query}`", _moves(page, f"{address}/signals?{query}"))
        yield _row(f"{VISITORS} visitors on Cora, without a browser", asyncio.run(_class(address, MOVES // 2)))
