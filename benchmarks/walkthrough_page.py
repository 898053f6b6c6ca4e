"""Times the page "How it works" in a browser: `python -m benchmarks.walkthrough_page [METHOD]`.

Each time runs from a click until the frame after its result is in the page. The store is new, so nothing is cached.
"""

import os
import statistics
import sys
import tempfile

from playwright.sync_api import Page

from benchmarks.dashboard import browser, dashboard

REPEATS = 8
WARM_UP_MILLISECONDS = 12_000  # the server starts its workers in turn
SETTLED = ".wt[aria-busy=false]"
_TIME_CLICK = """async ([button, result]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  document.querySelector(button).click();
  do await frame(); while (!document.querySelector(result));
  await frame();
  return performance.now() - start;
}"""


def measure(page: Page) -> dict[str, list[float]]:
    """Returns the milliseconds of each repeat of a stage change, an edit, and the start of Train."""
    times: dict[str, list[float]] = {"stage change (limit 150)": [], "edit (limit 400)": [], "Train (limit 1000)": []}
    for repeat in range(REPEATS):
        clicks = [
            (".wt-stepper li:nth-child(2) button", SETTLED),
            (f".wt-edges button:nth-child({repeat + 2})", SETTLED),
            ("[data-stage=train]", f"{SETTLED} .wt-playback input:not([aria-valuetext^='0 '])"),
        ]
        page.locator(".wt-node").first.click()
        for measured, click in zip(times.values(), clicks, strict=True):
            page.wait_for_timeout(300)
            measured.append(page.evaluate(_TIME_CLICK, click))
    return times


def main(method: str = "dgmae") -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        dashboard(env=os.environ | {"GSSL_HOME": home}) as (address, _),
        browser() as chromium,
    ):
        page = chromium.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{address}/how-it-works?explain={method}")
        page.wait_for_selector(SETTLED, timeout=120_000)
        page.wait_for_timeout(WARM_UP_MILLISECONDS)
        for name, times in measure(page).items():
            print(f"{name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
