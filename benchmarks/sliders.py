"""Times the Mixer page in the browser, from a slider's move until the new score and points are drawn."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.dashboard import browser, dashboard
from tests.browser.actions import wait_until_idle

MOVES = 20
# The component is busy from a move until it has shown the answer. The next frame then paints that.
_MOVE = """(slider, position) => new Promise(resolve => {
    const host = slider.getRootNode().host;
    const start = performance.now();
    slider.value = position;
    slider.dispatchEvent(new Event("input"));
    const frame = () => host.ariaBusy === "false" ? resolve(performance.now() - start) : requestAnimationFrame(frame);
    requestAnimationFrame(frame);
})"""


def rows(device: str) -> Iterator[dict[str, Any]]:
    """Yields the median and the slowest of some moves, each to a mix that has not been computed before."""
    with dashboard() as (address, _), browser() as chromium:
        page = chromium.new_page(viewport={"width": 1280, "height": 720})
        for query in ("graph=cora", "graph=cora&picture=pca", "graph=cora&beside=texas&mix=own"):
            page.goto(f"{address}/signals?{query}")
            sliders = page.locator(".mixer input")
            sliders.first.wait_for(timeout=120_000)
            wait_until_idle(page)
            seconds = []
            for move in range(MOVES):
                page.wait_for_timeout(600)  # as a hand does, while the points glide
                seconds.append(sliders.nth(move % 4).evaluate(_MOVE, 15 + move) / 1000)
            yield {"Link": f"`{query}`", "Median": f"{np.median(seconds):.2f}", "Slowest": f"{max(seconds):.2f}"}
