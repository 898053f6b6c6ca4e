"""The dashboard in a real browser."""

import os
import re
import subprocess
import sys
import zipfile

import psutil
import pytest
from playwright.sync_api import expect

import gssl
from benchmarks.dashboard import dashboard
from gssl.runs.run import finished_runs
from gssl.store.paths import APP
from tests.browser import drag, go_to, parameter, plot, visitor
from tests.mirror import mirror, platonov_file

pytestmark = pytest.mark.browser


def set_epochs(page, epochs):
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("spinbutton", name="Epochs").fill(str(epochs))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Settings (1)")).to_be_visible()
    page.keyboard.press("Escape")


def next_frame(page, seen):
    """Wait for a live frame later than the last seen, and note its epoch, points and histogram."""
    state = page.wait_for_function(
        """after => {
            const find = key => document.querySelector(`.st-key-${key} .gssl-chart`);
            const [points, bars] = [find("projection"), find("histogram")];
            const epoch = Number(points?.layout?.annotations[0].text.match(/epoch (\\d+)/)?.[1]);
            return epoch > after && bars?.data && [epoch, String(points._fullData[0].x), String(bars._fullData[0].y)];
        }""",
        arg=seen[-1][0] if seen else 0,
    )
    seen.append(state.json_value())


@pytest.mark.real_graphs
def test_train_dgmae_on_texas_and_visit_all_four_views():
    with dashboard() as (address, server), visitor() as context:
        page = context.new_page()
        page.goto(f"{address}/training")  # a deep link into a cold server
        page.get_by_role("combobox", name="Graph").fill("Texas")
        page.get_by_role("option", name="Texas").click()
        page.wait_for_url(re.compile("graph=texas"))
        for method in ("GraphMAE", "DGMAE"):
            page.get_by_role("combobox", name="Method").click()
            page.get_by_role("option", name=method, exact=True).click()
            expect(page.get_by_role("paragraph").filter(has_text=re.compile(f"^{method}$"))).to_be_visible()
        set_epochs(page, 100_000)  # so that it is still training, however fast the machine
        page.get_by_role("button", name="Train on").click()

        seen = []
        next_frame(page, seen)
        projection = plot(page, "projection")
        next_frame(page, seen)  # the page has settled by the second frame
        box = projection.bounding_box()
        drag(page, (box["x"] + 150, box["y"] + 100), (box["x"] + 300, box["y"] + 250))
        page.wait_for_function(
            "plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0] < 4", arg=projection.element_handle()
        )
        zoomed = projection.evaluate("plot => { plot.marked = true; return plot.layout.xaxis.range }")
        for _ in range(3):
            next_frame(page, seen)
        assert len({points for _, points, _ in seen}) >= 3 and len({bars for *_, bars in seen}) >= 3
        assert projection.evaluate("plot => plot.marked && plot.layout.xaxis.range") == pytest.approx(zoomed, abs=0.1)
        page.mouse.dblclick(box["x"] + 100, box["y"] + 60)
        page.wait_for_function("plot => plot.layout.xaxis.range[1] > 2.5", arg=projection.element_handle())
        expect(page.get_by_text(re.compile(r"Epoch \d+ of 100000 · about"))).to_be_visible()

        page.reload()
        next_frame(page, seen)
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("was cancelled")).to_be_visible()
        set_epochs(page, 40)
        page.get_by_role("button", name="Train on").click()
        expect(page.get_by_text("the same encoder untrained")).to_be_visible()
        (run,) = finished_runs()
        page.wait_for_url(re.compile(f"run={run.id}"))

        page.get_by_role("slider", name="Epoch").press("Home")
        expect(plot(page, "projection")).to_contain_text("epoch 0")

        go_to(page, "Graph")
        expect(plot(page, "measures")).to_contain_text("-0.294")
        for name, key, text in (
            ("Similarity", "histograms", "DGMAE"),
            ("SimRank", "lists", "Embedding"),
            ("Embeddings", "projections", "epoch 0"),
        ):
            go_to(page, name)
            expect(plot(page, key)).to_contain_text(text)
        assert parameter(page, "run") == run.id

        go_to(page, "Train")
        page.get_by_role("button", name="Train on").click()
        expect(page.get_by_text("already in the store")).to_be_visible()
        assert [stored.outcome for stored in finished_runs()] == [run.outcome]
        assert gssl.train("dgmae", "texas", epochs=40).cached
        if sys.platform == "linux":
            assert not [
                region for region in psutil.Process(server).memory_maps() if re.search("libtorch|llvmlite", region.path)
            ]


def test_start_trains_live_and_a_closed_tab_finds_its_run_again():
    with dashboard() as (address, _), visitor() as context:
        page = context.new_page()
        page.goto(address)
        expect(plot(page, "contrast").locator(".scatterlayer .point")).to_have_count(6 * 750)
        assert page.evaluate("history.length") == 2  # with the blank page before it
        page.get_by_role("button", name="Train DGMAE live").click()
        expect(page.get_by_text("Test accuracy is")).to_be_visible()
        page.go_back()
        plot(page, "contrast")
        page.go_forward()
        expect(page.get_by_text("Test accuracy is")).to_be_visible()
        set_epochs(page, 100_000)
        page.get_by_role("button", name="Train on").click()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        go_to(page, "Similarity")
        expect(page.get_by_text(re.compile(r"Epoch \d+ of 100000"))).to_be_visible()
        page.close()

        page = context.new_page()
        page.goto(f"{address}/training")
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("was cancelled")).to_be_visible()
        assert [run.spec.changed for run in finished_runs()] == [{}]


def test_closed_settings_follow_the_graph_preset_and_method_and_a_queue_can_be_skipped():
    def choose(box, option):
        page.get_by_role("combobox", name=box).fill(option)
        page.get_by_role("option", name=option).first.click()

    def peek():
        page.get_by_role("button", name="Settings").click()
        expect(page.get_by_role("spinbutton", name="Epochs")).to_be_visible()
        page.keyboard.press("Escape")

    def train(label):
        page.get_by_role("button", name="Train on").click()
        expect(page.get_by_text(label, exact=True)).to_be_visible()

    with dashboard() as (address, _), visitor() as context:
        page = context.new_page()
        page.goto(f"{address}/training?graph=digits")
        peek()
        page.get_by_text("Paper", exact=True).click()
        train("DGMAE (paper)")
        peek()
        page.get_by_text("Quick", exact=True).click()
        choose("Graph", "Words")
        expect(page.get_by_text("Press Train to watch")).to_be_visible()
        peek()
        choose("Method", "HeteGCD")
        expect(page.get_by_role("paragraph").filter(has_text=re.compile("^HeteGCD$"))).to_be_visible()
        page.get_by_role("button", name="Settings").click()
        choose("Known classes", "class 1")
        expect(page.get_by_text("Pick from 2 to 4 known classes")).to_be_visible()
        choose("Known classes", "class 4")
        expect(page.get_by_text("preset: known class 1 + class 4")).to_be_visible()
        page.mouse.click(5, 400)
        train("HeteGCD (quick, known class 1 + class 4)")
        page.get_by_role("button", name="Stop my DGMAE on digits").click()
        page.get_by_text("Inside the method").click()
        expect(page.get_by_text("Which signal carries the classes?")).to_be_visible()
        expect(page.get_by_text("Did it help?")).to_be_visible()
        assert [(run.spec.method, run.spec.changed, run.spec.task.known) for run in finished_runs()] == [
            ("hetegcd", {}, (1, 4))
        ]


def test_a_download_is_one_click_and_can_be_retried(tmp_path):
    with mirror(platonov_file(890, 5)) as server:
        server.faults.append("404")
        # In the server and its workers, the only address in the table becomes the mirror.
        table = {"chameleon-filtered": [["graph.npz", server.url, None, None]]}
        (tmp_path / "sitecustomize.py").write_text(
            "import collections\nfrom gssl.data import download\n"
            f"download._table = lambda: collections.defaultdict(list, {table!r})\n"
        )
        environment = os.environ | {
            "PYTHONPATH": f"{tmp_path}{os.pathsep}{APP}",
            "GSSL_OFFLINE": "0",
            "no_proxy": "127.0.0.1",
        }
        with dashboard(env=environment) as (address, _), visitor() as context:
            page = context.new_page()
            page.goto(f"{address}/homophily?graph=chameleon-filtered")
            page.get_by_role("button", name="Download Chameleon").click()
            expect(page.get_by_text("answered 404")).to_be_visible()
            page.get_by_role("button", name="Try again").click()
            expect(plot(page, "measures")).to_contain_text("Edge homophily")
            assert server.requests == 2


def test_an_installed_wheel_opens_the_same_dashboard_from_any_folder(tmp_path):
    quietly = {"check": True, "capture_output": True}
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, APP], **quietly)
    (wheel,) = tmp_path.glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if not name.startswith("gssl") or "secrets" in name]
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", site, wheel], **quietly
    )
    command, environment = [str(site / "bin/gssl"), "app", "--port"], os.environ | {"PYTHONPATH": str(site)}
    with dashboard(command, env=environment, cwd=tmp_path) as (address, _), visitor() as context:
        page = context.new_page()
        page.goto(address)
        expect(plot(page, "contrast")).to_contain_text("DGMAE")
        expect(page.get_by_test_id("stBaseButton-primary")).to_have_css("background-color", "rgb(91, 75, 224)")
        go_to(page, "Graph")
        expect(plot(page, "measures")).to_contain_text("0.100")
