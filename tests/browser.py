"""Driving the dashboard in a real browser."""

import re
import time
from contextlib import contextmanager
from functools import wraps
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Error, Locator, LocatorAssertions, expect

from benchmarks.dashboard import browser

PATIENCE = 90_000
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=PATIENCE)


def past_stale_copies(method):
    """While a page reruns, an element that has moved stands there twice. One that stays double still fails."""

    @wraps(method)
    def patient(*arguments, **options):
        deadline = time.monotonic() + 20
        while True:
            try:
                return method(*arguments, **options)
            except (AssertionError, Error) as error:
                if "strict mode violation" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    return patient


for kind, names in (
    (Locator, ("click", "fill", "press", "hover", "evaluate", "bounding_box", "element_handle")),
    (LocatorAssertions, [name for name in dir(LocatorAssertions) if name.startswith(("to_", "not_to_"))]),
):
    for name in names:
        setattr(kind, name, past_stale_copies(getattr(kind, name)))


@contextmanager
def visitor(**device):
    """A browser profile. On leaving, checks that nothing left loopback and no script failed."""
    requested, errors = [], []
    with browser() as chromium:
        context = chromium.new_context(**{"viewport": {"width": 1280, "height": 720}} | device)
        context.set_default_timeout(PATIENCE)
        context.on("request", lambda request: requested.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("page", lambda page: page.on("websocket", lambda socket: requested.append(socket.url)))
        yield context
    assert {urlsplit(url).hostname for url in requested if not url.startswith(("data:", "blob:"))} == {"127.0.0.1"}
    assert errors == [], [error.stack for error in errors]


def plot(page, key):
    found = page.locator(f".st-key-{key} .gssl-chart")
    expect(found.locator(".main-svg").first).to_be_visible()
    return found


def go_to(page, name):
    page.get_by_role("link", name=re.compile(f"{name}$")).first.click()


def parameter(page, name):
    return parse_qs(urlsplit(page.url).query)[name][0]


def screen_points(chart, panel=""):
    """Where each node of a panel is on the screen, by its position in the graph."""
    return dict(chart.evaluate(
        """(plot, panel) => {
            const box = plot.getBoundingClientRect();
            const [x, y] = ["x", "y"].map(a => plot._fullLayout[`${a}axis${panel}`]);
            return plot._fullData.filter(trace => trace.customdata && trace.xaxis === `x${panel}`).flatMap(trace =>
                trace.customdata.map((node, i) =>
                    [node, [box.x + x._offset + x.l2p(trace.x[i]), box.y + y._offset + y.l2p(trace.y[i])]]));
        }""",
        panel,
    ))  # fmt: skip


def misplaced_text(page):
    """In all charts: text that is cut off, and titles, legends or toolbars that cover other text."""
    return page.evaluate(
        """() => [...document.querySelectorAll(".gssl-chart")].flatMap(plot => {
            const find = selector => [...plot.querySelectorAll(selector)]
                .map(node => ({node, name: node.textContent || "toolbar", box: node.getBoundingClientRect()}))
                .filter(({box}) => box.width);
            const titles = find(".annotation-text, .infolayer [class$=title] text, .legendtext");
            const texts = [...titles, ...find("[class$=tick] text, .bartext")], edge = plot.getBoundingClientRect();
            const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
                && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
            const cut = texts.filter(({box}) => box.left < edge.left - 2 || box.top < edge.top - 4
                || box.right > Math.min(edge.right, innerWidth) + 2 || box.bottom > edge.bottom + 4);
            return [...cut.map(({name}) => `${name} is cut off`), ...[...titles, ...find(".modebar-group")].flatMap(a =>
                texts.filter(b => a.node !== b.node && meet(a.box, b.box)).map(b => `${a.name} covers ${b.name}`))];
        })"""
    )


def drag(page, *points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=5)
    page.mouse.up()


def click_point(page, chart, point):
    """Plotly reports a click only on a point that it has shown as hovered."""
    page.mouse.move(*point, steps=3)
    expect(chart.locator(".hovertext")).to_be_attached()
    page.mouse.click(*point)


def idle(page):
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def saved(page, chart, button):
    chart.hover()
    with page.expect_download() as download:
        chart.get_by_role("button", name=button, include_hidden=True).dispatch_event("click")
    return download.value.path().read_text("utf-8")
