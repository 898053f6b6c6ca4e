"""The inspector moves from node to node and back, keeps users' text as text, and leaves the chart on the screen."""

from playwright.sync_api import expect

import gssl
from gssl.data.graph import Graph
from tests.browser.actions import chart, press, url_parameter, wait_until_idle
from tests.pages import MARKUP


def test_a_listed_node_can_be_selected_and_back_returns(page):
    ids = ["first", MARKUP, "third"]
    graph = Graph.build("path", ids, [[0, 1], [1, 2]], attributes={MARKUP: [MARKUP] * 3})
    page.goto(f"/neighbours?run={gssl.train('raw', graph).run_id}&node=first")
    panel = page.get_by_role("complementary", name="Inspector")
    lists = chart(page, "lists").bounding_box()
    assert lists["x"] + lists["width"] <= panel.bounding_box()["x"] and lists["y"] + lists["height"] <= 720

    panel.get_by_role("button", name=MARKUP).first.click()
    expect(panel.get_by_role("textbox")).to_have_value(MARKUP)
    wait_until_idle(page)
    assert url_parameter(page, "node") == MARKUP and not panel.locator("a, img").count()

    page.go_back()
    expect(panel.get_by_role("textbox")).to_have_value("first")
    wait_until_idle(page)
    press(page, "Deselect the node")
    expect(panel).to_have_count(0)
