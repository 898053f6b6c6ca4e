"""Clicking, lassoing and brushing in a real browser."""

import csv
import io
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import gssl
from benchmarks.dashboard import dashboard
from gssl.data.graph import Graph
from tests.browser import (
    PATIENCE,
    PHONE,
    click_point,
    drag,
    go_to,
    idle,
    misplaced_text,
    parameter,
    plot,
    saved,
    screen_points,
    visitor,
)

pytestmark = pytest.mark.browser
GRAPH = "words:homophily=0.1,nodes=120"


def loneliest(points):
    places = np.array(list(points.values()))
    return list(points)[np.sort(np.linalg.norm(places[:, None] - places, axis=2), axis=1)[:, 1].argmax()]


def test_a_node_clicked_anywhere_is_selected_everywhere_and_a_lasso_is_shared():
    runs = [gssl.train(method, GRAPH, epochs=10).run_id for method in ("dgmae", "graphmae")]
    with dashboard() as (address, _), visitor() as context:
        page = context.new_page()
        page.goto(f"{address}/homophily?run={runs[0]}&with={runs[1]}")
        box = page.get_by_role("textbox", name="Node")
        points = screen_points(drawing := plot(page, "drawing"))
        click_point(page, drawing, points[node := loneliest(points)])
        expect(box).to_have_value(str(node))

        go_to(page, "SimRank")
        expect(page.get_by_text(re.compile(f"Node {node} .* shares its class"))).to_be_visible()
        best = gssl.simrank(GRAPH, node)[0]["node"]
        click_point(page, lists := plot(page, "lists"), screen_points(lists, "2")[int(best)])
        expect(box).to_have_value(best)

        go_to(page, "Embeddings")
        expect(cloud := plot(page, "projections")).to_contain_text("of neighbours")
        expect(cloud.locator(".textpoint")).to_have_text([best, best])
        idle(page)
        points = screen_points(cloud)
        (left, top), (_, bottom) = (
            np.min(list(points.values()), axis=0) - 5,
            np.max(list(points.values()), axis=0) + 5,
        )
        across = np.sort([x for x, _ in points.values()])
        widest = 30 + np.diff(across)[30:90].argmax()
        middle = across[widest : widest + 2].mean()
        drag(page, (middle, top + 5), (middle, top), (left, top), (left, bottom), (middle, bottom), (middle, top + 9))
        inside = sorted(node for node, (x, _) in points.items() if x < middle)
        expect(page.get_by_text(f"{len(inside)} nodes selected")).to_be_visible()
        lit = """([plot, expected]) => ["x", "x2"].every(axis => String(expected) === String(plot.data
            .filter(trace => trace.customdata && trace.xaxis === axis && trace.marker.opacity > 0.5)
            .flatMap(trace => trace.customdata).sort((a, b) => a - b)))"""
        page.wait_for_function(lit, arg=[cloud.element_handle(), inside])
        page.get_by_test_id("stDataFrame").click(position={"x": 20, "y": 50})
        expect(box).to_have_value(str(inside[0]))
        page.get_by_role("button", name="Clear", exact=True).click()
        page.get_by_role("button", name="Download", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV", exact=True).first.click()
        assert len(download.value.path().read_text().splitlines()) == 121
        page.keyboard.press("Escape")
        page.get_by_role("button", name="PCA 2D").click()
        page.get_by_text("UMAP", exact=True).click()
        expect(cloud).to_contain_text("UMAP", timeout=3 * PATIENCE)
        page.keyboard.press("Escape")

        go_to(page, "Similarity")
        expect(histograms := plot(page, "histograms")).to_contain_text(f"pairs of node {inside[0]}")
        idle(page)
        area = histograms.locator(".nsewdrag").last.bounding_box()
        drag(page, (area["x"] + 3, area["y"] + 100), (area["x"] + area["width"] + 20, area["y"] + 100))
        expect(page.get_by_text("540 pairs (different class)")).to_be_visible()
        assert parameter(page, "with") == runs[1]

        page.goto(f"{address}/projection?run={runs[0]}&with={runs[1]}&dimensions=3")
        expect(scene := plot(page, "projections").locator("#scene canvas")).to_be_visible()
        idle(page)
        scene.hover()
        area = scene.bounding_box()
        x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
        cloud.evaluate("plot => { plot.sent = []; plot.latest.setTriggerValue = name => plot.sent.push(name) }")
        page.mouse.down()
        page.mouse.move(x + 20, y + 20, steps=3)
        cloud.evaluate("plot => { plot.emit('plotly_click', {points: [{customdata: 0}]}) }")  # as over any point
        page.mouse.up()
        turned = "plot => plot.layout.scene2.camera.eye.x !== 0.6"
        page.wait_for_function(turned, arg=cloud.element_handle())
        assert cloud.evaluate("plot => plot.sent") == []


def test_on_a_dark_phone_charts_fit_and_one_tap_gives_the_papers_picture():
    with dashboard() as (address, _), visitor(**PHONE, color_scheme="dark") as context:
        page = context.new_page()
        page.goto(address)
        expect(plot(page, "contrast").locator(".annotation-text").first).to_contain_text("Homophilic")
        assert misplaced_text(page) == []

        page.goto(f"{address}/homophily?graph={GRAPH}&view=Signals")
        expect(plot(page, "signals").locator(".bartext-inside").first).to_have_css("fill", "rgb(232, 232, 240)")
        plot(page, "noise")
        assert misplaced_text(page) == []

        page.goto(f"{address}/pairs?graph={GRAPH}")
        plot(page, "histograms")  # the button moves down as the chart above it stacks
        idle(page)
        page.get_by_role("button", name="paper's picture").tap()
        expect(page.get_by_text("2 runs")).to_be_visible()
        expect(plot(page, "histograms").locator(".legendtext")).to_have_text(["Raw features", "DGMAE", "GraphMAE"])
        upper, lower = (panel.bounding_box() for panel in plot(page, "histograms").locator(".nsewdrag").all())
        assert upper["x"] == lower["x"] and upper["y"] + upper["height"] < lower["y"]
        assert misplaced_text(page) == []


def test_charts_draw_without_webgl_and_export_as_vectors_and_text():
    words = gssl.load("words:nodes=1200")
    graph = Graph.build(
        "mine", 1200, words.edges, words.features, words.labels, ["=1+1", "a_b & 5%", "<b>x</b>", "d", "e"]
    )
    run = gssl.train("raw", graph).run_id
    with dashboard() as (address, _), visitor() as context:
        page = context.new_page()
        page.goto(f"{address}/projection?run={run}")
        expect(cloud := plot(page, "projections")).to_contain_text("of neighbours")
        svg, rows = saved(page, cloud, "Save as SVG"), list(csv.DictReader(io.StringIO(saved(page, cloud, "as CSV"))))
        assert "<image" not in svg and svg.count('<path class="point ') == 1200
        assert len(rows) == 1200 and {row["Series"] for row in rows} == {"'=1+1", "a_b & 5%", "<b>x</b>", "d", "e"}
        assert list(rows[0]) == ["Panel", "Series", "Node", "Coordinate 1", "Coordinate 2"]
        page.goto(f"{address}/homophily?run={run}&view=Neighbours")
        svg = saved(page, plot(page, "compatibility"), "Save as SVG")
        assert "<image" not in svg and svg.count('class="point"') == 25

        page.add_init_script(
            "HTMLCanvasElement.prototype.getContext = new Proxy(HTMLCanvasElement.prototype.getContext, "
            "{apply: (get, canvas, args) => /webgl/.test(args[0]) ? null : get.apply(canvas, args)})"
        )
        for dimensions in (2, 3):
            page.goto(f"{address}/projection?run={run}&dimensions={dimensions}")
            expect(plot(page, "projections")).to_contain_text("of neighbours")
            expect(plot(page, "projections").locator(".scatterlayer .point")).to_have_count(1200)
