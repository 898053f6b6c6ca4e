"""The Start page's slider is drawn by the browser alone, and its value lives in the URL."""

import re

from playwright.sync_api import expect


def test_the_slider_follows_the_keyboard_and_the_url(page):
    page.goto("/?homophily=0.35")
    expect(page.locator(".effect")).to_contain_text("Averaging hurts")
    expect(page.locator(".edge.cross:not(.absent)")).to_have_count(234)  # 65% of 360
    page.get_by_role("slider").press("End")
    expect(page.locator(".effect")).to_contain_text("helps again")
    expect(page.locator(".edge.cross:not(.absent)")).to_have_count(360)
    expect(page).to_have_url(re.compile(r"[?&]homophily=0(&|$)"))
    page.go_back()
    expect(page.locator("output")).to_contain_text("35%")
