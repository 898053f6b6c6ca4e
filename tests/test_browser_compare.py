"""Comparing methods and importing graphs in a real browser."""

import re

import pytest
from playwright.sync_api import expect

import gssl
from benchmarks.dashboard import dashboard
from gssl.runs.run import Run
from gssl.store import paths
from tests.browser import click_point, go_to, idle, misplaced_text, parameter, plot, screen_points, visitor

pytestmark = pytest.mark.browser
SMALL = "words:nodes=120,homophily="


def test_side_by_side_and_the_dial(tmp_path):
    with dashboard() as (address, _), visitor() as context:
        page = context.new_page()
        page.goto(f"{address}/comparison?first={SMALL}0.9&second={SMALL}0.1")
        expect(plot(page, "grid").get_by_text("not trained")).to_have_count(4)
        idle(page)
        page.locator(".st-key-train-all button").click()
        expect(plot(page, "grid-scores").locator(".bartext", has_text="%")).to_have_count(6)
        expect(page.get_by_text("settings that differ")).to_be_visible()
        idle(page)
        expect(page.get_by_text(re.compile("^Validation (picks|ties)"))).to_be_visible()
        page.get_by_role("slider", name="Epoch").press("Home")
        expect(plot(page, "grid").get_by_text("epoch 0")).to_have_count(4)
        page.get_by_role("button", name="Reproduce").click()
        expect(page.get_by_text(re.compile("gssl train graphmae words:homophily=0.1,nodes=120"))).to_be_visible()

        page.goto(f"{address}/comparison?view=Dial or setting&on={SMALL}0.5&along-methods=vgae")
        curves = plot(page, "curves")
        expect(curves.locator(".point")).to_have_count(12)  # the raw features
        idle(page)
        page.locator(".st-key-run-sweep button").click()
        expect(page.get_by_role("button", name="All done")).to_be_visible()
        expect(curves.locator(".point")).to_have_count(24)
        idle(page)
        assert misplaced_text(page) == []
        page.get_by_role("button", name="Export").click()
        for label, name in (("Sweep as TOML", "sweep.toml"), ("Report as HTML", "report.html")):
            with page.expect_download() as download:
                page.get_by_role("button", name=label).click()
            download.value.save_as(tmp_path / name)
        page.keyboard.press("Escape")
        assert [row["cached"] for row in gssl.sweep(tmp_path / "sweep.toml")] == [True] * 24
        points = screen_points(curves)
        lowest = max(points, key=lambda run_id: points[run_id][1])
        click_point(page, curves, points[lowest])
        expect(page.get_by_text("Test accuracy is")).to_be_visible()
        assert (parameter(page, "run"), parameter(page, "graph")) == (lowest, Run.find(lowest).spec.graph.name)

        context.set_offline(True)
        page = context.new_page()
        page.set_content((tmp_path / "report.html").read_text("utf-8"))
        expect(page.locator(".point")).to_have_count(24)
        expect(page.get_by_role("cell", name="VGAE")).to_be_visible()


@pytest.mark.real_graphs
def test_the_three_real_graphs_import_and_one_is_deleted():
    expected = {
        "twitch_ptbr": "1,912 nodes, 31,299 edges, 3,169 features and 2 classes",
        "airports_europe": "399 nodes, 5,993 edges, 0 features and 4 classes",
        "polbooks": "105 nodes, 441 edges, 0 features and 3 classes",
    }
    with dashboard() as (address, _), visitor() as context:
        page = context.new_page()
        for folder, counts in expected.items():
            page.goto(f"{address}/data")
            page.locator("input[type=file]").set_input_files(
                sorted((paths.data_folder() / "uploads" / folder).iterdir())
            )
            if folder == "twitch_ptbr":
                expect(page.get_by_text("may be 'mature' or 'partner'")).to_be_visible()
                expect(page.get_by_text("Nodes: PTBR_target.csv")).to_be_visible()
                idle(page)
                page.get_by_role("combobox", name="Label").click()
                page.get_by_role("option", name="mature").click()
            if folder != "polbooks":
                expect(page.get_by_text(re.compile("^Nodes: "))).to_be_visible()
            expect(button := page.locator(".st-key-bring-in button")).to_be_enabled()
            idle(page)
            button.click()
            expect(page.get_by_text(counts)).to_be_visible()
        page.get_by_role("button", name="See what kind of graph").click()
        expect(page.get_by_text("Homophilic: 84% of edges")).to_be_visible()
        assert gssl.stats("PTBR")["homophily"]["edge"] == pytest.approx(0.571, abs=5e-4)
        assert not [path for path in (paths.home() / "uploads").rglob("*") if path.is_file()]

        go_to(page, "Library")
        page.get_by_role("radio", name="Imports").click()
        expect(page.get_by_role("button", name="Report")).to_have_count(3)
        idle(page)
        page.get_by_role("button", name="Delete").first.click()
        page.get_by_role("button", name="Delete it").click()
        expect(page.get_by_role("button", name="Report")).to_have_count(2)
        with pytest.raises(gssl.GsslError, match="Unknown graph"):
            gssl.load("polbooks")
