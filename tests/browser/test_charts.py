"""Tests the chart component: clicks, lassos, brushes, 3D scenes, small screens and saved files."""

import csv
import io
import re
import sys
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

import gssl
from gssl.data.graph import Graph
from gssl.figures.marks import WEBGL_FROM
from tests.browser.actions import (
    TIMEOUT,
    chart,
    click_point,
    downloaded,
    drag,
    go_to,
    misplaced_text,
    most_isolated,
    press,
    screen_points,
    url_parameter,
    wait_for,
    wait_for_text,
    wait_until_idle,
)

GRAPH = "words:homophily=0.1,nodes=120"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def runs(server):
    """Gives the ids of two short runs on GRAPH."""
    return [gssl.train(method, GRAPH, epochs=2, width=16).run_id for method in ("dgmae", "graphmae")]


def lasso_left_part(plot):
    """Lassoes the points to the left of the widest gap near the middle, and returns their sorted ids."""
    points = screen_points(plot)
    positions = np.array(list(points.values()))
    left, top = positions.min(axis=0) - 5
    bottom = positions[:, 1].max() + 5
    xs = np.sort(positions[:, 0])[30:-30]
    gap = np.diff(xs).argmax()
    right = xs[gap : gap + 2].mean()
    drag(plot.page, (right, top + 5), (right, top), (left, top), (left, bottom), (right, bottom), (right, top + 9))
    return sorted(node for node, (x, _) in points.items() if x < right)


def expect_selected(page, node):
    page.wait_for_url(re.compile(rf"[?&]node={node}(&|$)"))
    wait_until_idle(page)
    expect(page.get_by_role("textbox", name="Node")).to_have_value(str(node))


def saved(plot, button):
    """Returns the text of the file that a button of the chart's toolbar saves."""
    plot.hover()
    return downloaded(plot.page, plot.get_by_role("button", name=button).click)


def test_a_node_clicked_anywhere_is_selected_everywhere_and_a_lasso_is_shared(page, server, runs):
    page.goto(f"/homophily?run={runs[0]}&with={runs[1]}")
    drawing = chart(page, "drawing")
    node = most_isolated(screen_points(drawing))
    click_point(drawing, node)
    expect_selected(page, node)

    go_to(page, "SimRank")
    wait_for_text(page, re.compile(f"Node {node} .* shares its class"))
    most_similar = gssl.simrank(GRAPH, node)[0]["node"]
    click_point(chart(page, "lists", "Embedding"), int(most_similar), axis_suffix="2")
    expect_selected(page, most_similar)

    go_to(page, "Embeddings")
    projections = chart(page, "projections", "of neighbours")
    expect(projections.locator(".textpoint")).to_have_text([most_similar, most_similar])
    inside = lasso_left_part(projections)
    wait_for_text(page, f"{len(inside)} nodes selected")
    wait_until_idle(page)
    highlighted = """(plot, axis) => plot.data
        .filter(trace => trace.customdata && trace.xaxis === axis && trace.marker.opacity > 0.5)
        .flatMap(trace => trace.customdata)"""
    assert [sorted(projections.evaluate(highlighted, axis)) for axis in ("x", "x2")] == [inside, inside]
    page.get_by_test_id("stDataFrame").click(position={"x": 20, "y": 50})  # the first row
    expect_selected(page, inside[0])
    page.get_by_role("button", name="Clear", exact=True).click()
    expect(page.get_by_text("nodes selected")).to_have_count(0)
    wait_until_idle(page)
    page.get_by_role("button", name="Download", exact=True).click()
    table = downloaded(page, page.get_by_role("button", name="CSV", exact=True).first.click)
    assert len(table.splitlines()) == 1 + 120
    page.keyboard.press("Escape")

    go_to(page, "Similarity")
    histograms = chart(page, "histograms", f"pairs of node {inside[0]}")
    panel = histograms.locator(".nsewdrag").last.bounding_box()
    drag(page, (panel["x"] + 3, panel["y"] + 100), (panel["x"] + panel["width"] + 20, panel["y"] + 100))
    wait_for_text(page, "540 pairs (different class)")
    assert [url_parameter(page, "run"), url_parameter(page, "with")] == runs

    if sys.platform == "linux":  # every view has been drawn, and the server has still imported neither torch nor UMAP
        libraries = [region.path for region in psutil.Process(server.pid).memory_maps()]
        assert [path for path in libraries if re.search("libtorch|llvmlite", path)] == []


def test_rotating_a_scene_rotates_the_other_and_selects_no_node(page, runs):
    page.goto(f"/projection?run={runs[0]}&with={runs[1]}&dimensions=3")
    projections = chart(page, "projections", "of neighbours")
    second_camera = "plot => plot.layout.scene2.camera.eye.x"
    before = projections.evaluate(second_camera)
    projections.evaluate("plot => { plot.sent = []; plot.component.setTriggerValue = name => plot.sent.push(name) }")
    scene = projections.locator("#scene canvas")
    scene.hover()
    box = scene.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 20, box["y"] + box["height"] / 2 + 20, steps=3)
    projections.evaluate("plot => { plot.emit('plotly_click', {points: [{customdata: 0}]}) }")  # as over any point
    page.mouse.up()
    page.wait_for_function(f"plot => ({second_camera})(plot) !== {before}", arg=projections.element_handle())
    assert projections.evaluate("plot => plot.sent") == []


def test_on_a_dark_phone_charts_fit_and_one_tap_gives_the_papers_figure(server, new_page):
    graph = "words:homophily=0.1,nodes=50,features=20"
    page = new_page(base_url=server.address, color_scheme="dark", **PHONE)
    page.goto("/")
    expect(page.locator(".gssl-chart .annotation-text").first).to_contain_text("Test accuracy")
    assert misplaced_text(page) == []

    page.goto(f"/signals?graph={graph}&view=Importance")
    expect(chart(page, "importance-0").locator(".bartext").first).to_have_css("fill", "rgb(232, 232, 240)")
    assert misplaced_text(page) == []

    page.goto(f"/pairs?graph={graph}")
    chart(page, "histograms")
    page.get_by_role("button", name="DGMAE paper").tap()
    wait_for_text(page, "2 runs")
    histograms = chart(page, "histograms", "GraphMAE")
    expect(histograms.locator(".legendtext")).to_have_text(["Raw features", "DGMAE", "GraphMAE"])
    upper, lower = (panel.bounding_box() for panel in histograms.locator(".nsewdrag").all())
    assert upper["x"] == lower["x"]
    assert upper["y"] + upper["height"] < lower["y"]
    assert misplaced_text(page) == []


def test_charts_draw_without_webgl_and_export_as_vectors_and_text(page):
    nodes = WEBGL_FROM
    words = gssl.load(f"words:nodes={nodes},features=20")
    class_names = ["=1+1", "a_b & 5%", "<b>x</b>", "d", "e"]
    run = gssl.train("raw", Graph.build("mine", nodes, words.edges, words.features, words.labels, class_names)).run_id

    page.goto(f"/projection?run={run}")
    projections = chart(page, "projections", "of neighbours")
    assert projections.evaluate("plot => plot.data[0].type") == "scattergl"
    projections.locator(".legendtoggle").last.click()  # hides the class e
    page.wait_for_function("plot => plot.data.at(-1).visible === 'legendonly'", arg=projections.element_handle())
    projections.hover()
    projections.get_by_role("button", name="Save for a paper").click()
    svg = ElementTree.fromstring(downloaded(page, page.get_by_role("button", name="SVG, one column").click))
    assert svg.get("width") == "237.6pt"
    assert [text.text for text in svg.iterfind(".//{*}text")] == class_names[:4]
    assert svg.find(".//{*}image") is None
    wait_until_idle(page)
    rows = list(csv.DictReader(io.StringIO(saved(projections, "as CSV"))))
    assert len(rows) == nodes
    assert list(rows[0]) == ["Panel", "Series", "Node", "Coordinate 1", "Coordinate 2"]
    assert {row["Series"] for row in rows} == {"'=1+1", *class_names[1:]}

    page.add_init_script(
        "HTMLCanvasElement.prototype.getContext = new Proxy(HTMLCanvasElement.prototype.getContext, "
        "{apply: (get, canvas, args) => /webgl/.test(args[0]) ? null : get.apply(canvas, args)})"
    )
    for dimensions in (2, 3):
        page.goto(f"/projection?run={run}&dimensions={dimensions}")
        expect(chart(page, "projections", "of neighbours").locator(".scatterlayer .point")).to_have_count(nodes)


def test_umap_is_computed_on_request(page):
    page.goto("/projection?graph=southern-women")
    chart(page, "projections")
    press(page, "PCA 2D")
    wait_for(page.get_by_text("UMAP", exact=True)).click()
    # On a new installation numba compiles UMAP first, at the lowest priority.
    expect(page.locator(".st-key-projections", has_text="· UMAP")).to_have_count(1, timeout=3 * TIMEOUT)
