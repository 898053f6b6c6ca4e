"""Tests what comes before any training: installing gssl, and downloading or importing a graph."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

import gssl
from benchmarks.dashboard import dashboard
from gssl.store import paths
from tests.browser.actions import chart, choose, go_to, press, wait_for, wait_for_text, wait_until_idle


def run_module(*arguments):
    subprocess.run([sys.executable, "-m", *arguments], check=True, capture_output=True)


def test_an_installed_wheel_opens_a_deep_link_from_any_folder(new_page, tmp_path):
    run_module("build", "--wheel", "--no-isolation", "--outdir", tmp_path, paths.APP)
    (wheel,) = tmp_path.glob("*.whl")
    assert [
        name for name in zipfile.ZipFile(wheel).namelist() if not name.startswith("gssl") or "secrets" in name
    ] == []
    site = tmp_path / "site"
    run_module("pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", site, wheel)

    command = [str(site / "bin/gssl"), "app", "--port"]
    with dashboard(command, env=os.environ | {"PYTHONPATH": str(site)}, cwd=tmp_path) as (address, _):
        page = new_page()
        # Streamlit can skip app.py when a server's first request is for a page other than the default.
        page.goto(f"{address}/homophily?graph=karate")
        chart(page, "measures", "0.859")
        go_to(page, "Start")
        wait_for(page.locator(".gssl-chart", has_text="DGMAE"))
        wait_until_idle(page)
        expect(page.get_by_role("button", name="How it works")).to_have_css("background-color", "rgb(91, 75, 224)")


def test_a_download_is_one_click_and_can_be_retried(page, download_mirror):
    download_mirror.faults.append("404")
    page.goto("/homophily?graph=chameleon-filtered")
    press(page, "Download Chameleon")
    wait_for_text(page, "answered 404")
    wait_until_idle(page)
    press(page, "Try again")
    wait_for(page.locator(".st-key-measures", has_text="Edge homophily"))
    assert download_mirror.requests == 2


def test_three_uploaded_files_become_a_graph_that_can_be_deleted(page, tmp_path):
    nodes = range(20)
    files = {
        "club_edges.csv": "from,to\n" + "".join(f"{node},{(node + 1) % 20}\n" for node in nodes),
        "club_target.csv": "id,senior,paying\n" + "".join(f"{node},{node < 10},{node % 2 == 0}\n" for node in nodes),
        "club.json": json.dumps({node: list(range(1 + node % 7)) for node in nodes}),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    page.goto("/data")
    page.locator("input[type=file]").set_input_files([tmp_path / name for name in files])
    # The files arrive one by one, and the form starts again with each.
    wait_for(page.get_by_placeholder("From the file"))
    wait_for_text(page, "Nodes: club_target.csv")
    wait_for_text(page, "may be 'senior' or 'paying'")
    wait_until_idle(page)
    choose(page, "Label", "senior")
    button = wait_for(page.locator(".st-key-bring-in button:enabled"))
    wait_until_idle(page)
    button.click()
    wait_for_text(page, "20 nodes, 20 edges, 7 features and 2 classes")
    wait_until_idle(page)
    press(page, "See what kind of graph")
    wait_for_text(page, "90% of edges")
    wait_until_idle(page)
    assert gssl.load("club").node_count == 20
    assert [path for path in (paths.home() / "uploads").rglob("*") if path.is_file()] == []

    go_to(page, "Library")
    wait_for(page.locator("[data-testid=stFileUploader]"))
    wait_until_idle(page)
    page.get_by_role("radio", name="Imports").click()
    report = wait_for(page.get_by_role("button", name="Report"))
    wait_until_idle(page)
    press(page, "Delete")
    press(page, "Delete it")
    expect(report).to_have_count(0)
    wait_until_idle(page)
    with pytest.raises(gssl.GsslError, match="Unknown graph"):
        gssl.load("club")
