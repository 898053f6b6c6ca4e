"""Films the README's animation of a live run: `python -m scripts.animation`."""

import io
import os
import tempfile

from PIL import Image

from benchmarks.dashboard import browser, dashboard
from gssl.store.paths import APP

SIZE, FRAME_MS, LAST_FRAME_MS = (960, 540), 450, 2500

with (
    tempfile.TemporaryDirectory() as home,
    dashboard(env=os.environ | {"GSSL_HOME": home}) as (address, _),
    browser() as chromium,
):
    page = chromium.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(120_000)
    page.goto(f"{address}/training?graph=cora")
    page.get_by_text("Linked pairs").wait_for()
    page.wait_for_timeout(8000)  # for the workers' imports
    shots = [page.screenshot()]
    page.get_by_role("button", name="Train on").click()
    page.mouse.move(0, 0)
    page.get_by_text("· epoch").wait_for()
    while page.get_by_role("button", name="Cancel").count():
        shots.append(page.screenshot())
        page.wait_for_timeout(FRAME_MS)
    page.get_by_text("the same encoder untrained").wait_for()
    page.wait_for_timeout(1000)
    shots.append(page.screenshot())

frames = [Image.open(io.BytesIO(shot)).convert("RGB").resize(SIZE, Image.Resampling.LANCZOS) for shot in shots]
palette = frames[-1].quantize(256, Image.Quantize.FASTOCTREE)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
first.save(
    APP / "docs" / "training.gif",
    save_all=True,
    append_images=rest,
    duration=[FRAME_MS] * len(rest) + [LAST_FRAME_MS],
    loop=0,
)
