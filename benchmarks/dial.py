"""Times Compare's default homophily sweep from pressing Run, in Chromium on the same machine with an empty store."""

import time
from collections.abc import Iterator
from typing import Any

from benchmarks.dashboard import browser, dashboard

_POINTS = "name => document.querySelector('.gssl-chart')?.data?.some(trace => trace.name === name && trace.x.length)"


def rows(device: str) -> Iterator[dict[str, Any]]:
    with dashboard() as (address, _), browser() as chromium:
        page = chromium.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(600_000)
        page.goto(f"{address}/comparison?view=Dial or setting")
        page.wait_for_function(_POINTS, arg="Raw features")
        page.locator(".st-key-run-sweep button").click()
        started = time.perf_counter()
        page.wait_for_function(_POINTS, arg="DGMAE")
        first = time.perf_counter() - started
        page.get_by_role("button", name="All done").wait_for()
        yield {"First trained point, s": f"{first:.1f}", "All points, s": f"{time.perf_counter() - started:.0f}"}
