"""Only a browser shows whether the player loses quick edits, follows Back, and keeps its numbers apart."""

import re
from itertools import combinations

from playwright.sync_api import expect

BOXES = "elements => elements.map(element => element.getBoundingClientRect().toJSON())"


def overlap(first, second):
    across = min(first["right"], second["right"]) - max(first["left"], second["left"])
    up = min(first["bottom"], second["bottom"]) - max(first["top"], second["top"])
    return across > 0 and up > 0


def test_quick_edits_all_arrive_and_back_restores_the_stage(page):
    page.goto("/how-it-works?drawn=000011112222-AB&focus=A&stage=send")
    settled = page.locator(".wt[data-stale=false]")
    expect(settled).to_be_visible()
    page.locator(".wt-edges button").evaluate_all("buttons => buttons.forEach(button => button.click())")
    expect(page).to_have_url(re.compile(r"drawn=000011112222-AC\.AD\.AE\.AF\.AG\.AH\.AI\.AJ\.AK\.AL"))
    expect(settled.locator(".wt-weight")).to_have_count(11)
    boxes = page.locator(".wt-marks rect, .wt-node .wt-name").evaluate_all(BOXES)
    assert not any(overlap(*pair) for pair in combinations(boxes, 2))

    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("stage=aggregate"))
    page.go_back()
    expect(page.locator(".wt [aria-current]")).to_have_attribute("data-stage", "send")
