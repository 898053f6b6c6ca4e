"""A handout works from disk."""

from playwright.sync_api import expect

from gssl.cli.lessons import handout

LESSON = """title = "Offline"
[[steps]]
title = "One"
walkthrough = "dgmae"
view = "graph"
graph = "words:nodes=100,homophily={value}"
result = "It is {value}."
control = { label = "Homophily", values = [0.2, 0.8] }
"""


def test_charts_controls_and_stages_work_without_any_request(chromium, tmp_path):
    (tmp_path / "a.toml").write_text(LESSON)
    handout("a", tmp_path / "a.html", folder=tmp_path)
    with chromium.new_context(offline=True) as context:
        requests, errors = [], []
        context.on("request", lambda request: requests.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        page = context.new_page()
        page.goto((tmp_path / "a.html").as_uri())
        page.get_by_role("radio", name="0.8", exact=True).check()
        expect(page.get_by_text("It is 0.8.")).to_be_visible()
        expect(page.get_by_text("It is 0.2.")).to_be_hidden()
        expect(page.locator("[data-choice='1'] .gssl-chart .point").first).to_be_visible()
        player = page.locator(".walkthrough")
        first_stage = player.inner_text()
        player.get_by_role("button", name="Next").click()
        expect(player).not_to_have_text(first_stage, use_inner_text=True)
    assert requests == [(tmp_path / "a.html").as_uri()] and not errors
