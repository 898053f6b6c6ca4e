"""The Mixer page's sliders work by keyboard, hide the test score when they move, and follow the URL."""

import re

from playwright.sync_api import expect

from gssl.views.mixer.weights import HIGHEST
from tests.browser.actions import press, url_parameter, wait_until_idle


def test_best_mix_a_move_and_back_from_a_link_to_the_graph_pages_signals(page):
    page.goto("/homophily?graph=karate&view=Signals")
    slider, test_score = page.locator(".mixer input").first, page.locator(".mixer .test")
    press(page, "Best mix")
    expect(test_score).to_contain_text("±")
    best = slider.get_attribute("aria-valuetext")

    slider.press("End")
    assert test_score.is_hidden()
    page.wait_for_url(re.compile(f"%3A{HIGHEST}"))
    wait_until_idle(page)
    expect(slider).to_be_focused()
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")

    page.go_back()
    expect(test_score).to_be_visible()
    expect(slider).to_have_attribute("aria-valuetext", best)
    assert url_parameter(page, "mix") == "best"
