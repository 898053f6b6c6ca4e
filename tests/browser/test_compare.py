"""Tests the Compare page: runs side by side, and a sweep with its exports."""

import re

from playwright.sync_api import expect

import gssl
from gssl.runs.run import Run
from tests.browser.actions import (
    chart,
    click_point,
    downloaded,
    misplaced_text,
    most_isolated,
    press,
    screen_points,
    url_parameter,
    wait_for,
    wait_for_text,
    wait_until_idle,
)


def test_side_by_side_trains_every_run_and_replays_them_together(page):
    first, second = (f"words:homophily={homophily},nodes=40,degree=3,features=20" for homophily in (0.9, 0.1))
    page.goto(f"/comparison?first={first}&second={second}&methods=raw|dgmae")
    grid = chart(page, "grid")
    expect(grid.get_by_text("not trained")).to_have_count(2)
    page.locator(".st-key-train-all button").click()
    wait_for_text(page, re.compile("^Validation (picks|ties)"))
    expect(chart(page, "grid-scores").locator(".bartext", has_text="%")).to_have_count(4)
    wait_for_text(page, "settings that differ")
    page.get_by_role("slider", name="Epoch").press("Home")
    expect(grid.get_by_text("epoch 0")).to_have_count(2)
    wait_until_idle(page)
    press(page, "Reproduce")
    wait_for_text(page, re.compile(r"gssl train dgmae words:\S*homophily=0.1"))


def test_a_sweep_runs_exports_and_opens_a_clicked_run(page, tmp_path):
    url = "/comparison?view=Dial or setting&along-methods=vgae&on=words:nodes=45,degree=3,features=20,homophily=0.5"
    page.goto(url)
    points = page.locator(".st-key-curves .point")
    expect(points).to_have_count(12)  # the raw features, at six homophilies and in two panels
    assert misplaced_text(page) == []

    page.goto(f"{url}&along=epochs&epochs-values=1,2,3")
    expect(points).to_have_count(3)
    wait_until_idle(page)
    page.locator(".st-key-run-sweep button").click()
    wait_for(page.get_by_role("button", name="All done"))
    expect(points).to_have_count(7)  # with VGAE's three, and a star on the one that validation picks
    assert misplaced_text(page) == []

    press(page, "Export")
    report = downloaded(page, page.get_by_role("button", name="Report as HTML").click)
    sweep_file = tmp_path / "sweep.toml"
    sweep_file.write_text(downloaded(page, page.get_by_role("button", name="Sweep as TOML").click), "utf-8")
    assert [row["cached"] for row in gssl.sweep(sweep_file)] == [True] * 4  # with the raw features
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Sweep as TOML")).to_be_hidden()

    curves = chart(page, "curves")
    run_id = most_isolated(screen_points(curves))
    click_point(curves, run_id)
    wait_for_text(page, "Test accuracy is")
    assert url_parameter(page, "run") == run_id
    assert url_parameter(page, "graph") == Run.find(run_id).spec.graph.name

    page.context.set_offline(True)
    page = page.context.new_page()
    page.set_content(report)
    expect(page.locator(".point")).to_have_count(7)
    expect(page.get_by_role("cell", name="VGAE")).to_have_count(3)
