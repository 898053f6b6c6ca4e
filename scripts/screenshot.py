"""Takes the README's picture of a finished run: `python -m scripts.screenshot`."""

import os
import tempfile

from benchmarks.dashboard import browser, dashboard
from gssl.store.paths import APP

with (
    tempfile.TemporaryDirectory() as home,
    dashboard(env=os.environ | {"GSSL_HOME": home}) as (address, _),
    browser() as chromium,
):
    page = chromium.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(120_000)
    page.goto(f"{address}/training?graph=cora")
    page.get_by_role("button", name="Train on").click()
    page.mouse.move(0, 0)
    page.get_by_text("the same encoder untrained").wait_for()
    page.wait_for_timeout(2000)
    page.screenshot(path=APP / "docs" / "train.png")
