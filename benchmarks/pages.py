"""Times what a visitor waits for in Chromium, which shares the machine with the server. No result is stored yet."""

import time
from collections.abc import Iterator
from typing import Any

from benchmarks.dashboard import browser, dashboard

WARM_UP_SECONDS = 12  # for the workers' imports, as while someone reads the Start page


def rows(device: str) -> Iterator[dict[str, Any]]:
    """Yields the seconds of each step of a first visit, on Texas and then on Cora."""
    with browser() as chromium:
        page = chromium.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(60_000)

        def row(step: str, text: str) -> dict[str, Any]:
            """Waits for `text`, and returns the seconds since `started`."""
            page.get_by_text(text).first.wait_for()
            return {"Step": step, "Seconds": f"{time.perf_counter() - started:.1f}"}

        started = time.perf_counter()
        with dashboard() as (address, _):
            page.goto(address)
            yield row("From `gssl` to the Start page's charts", "stay within")
            time.sleep(WARM_UP_SECONDS)
            for graph in ("texas", "cora"):
                page.goto(f"{address}/training?graph={graph}")
                page.get_by_text("Linked pairs").wait_for()
                page.get_by_role("button", name="Train on").click()
                started = time.perf_counter()
                yield row(f"{graph}: from Train to the first live frame", "· epoch")
                yield row(f"{graph}: from Train to the test score", "Test accuracy is")
                page.get_by_text("the same encoder untrained").wait_for()
                for name, text in (
                    ("Graph", "Two-hop"),
                    ("Similarity", "Separation (AUC)"),
                    ("SimRank", "large: top SimRank"),
                    ("Embeddings", "of neighbours"),
                ):
                    page.get_by_role("link", name=name).first.click()
                    started = time.perf_counter()
                    yield row(f"{graph}: opening {name}", text)
                page.get_by_role("button", name="PCA 2D").click()
                page.get_by_text("UMAP", exact=True).click()
                started = time.perf_counter()
                yield row(f"{graph}: its UMAP", "· UMAP ·")
