"""These helpers act on a page and wait for its states.

After an action, wait first for its visible result and then for `wait_until_idle`: a page that has not yet begun to
rerun looks idle too. Until it is idle, elements may move, be replaced, or stand there twice.
"""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

TIMEOUT = 90_000  # milliseconds; only a failing test waits this long
_DRAWN = """
    document.querySelector("[data-test-script-state=notRunning]")
    && !document.querySelector("[data-stale=true], [data-testid=stSkeleton]")
    && [...document.querySelectorAll(".stBidiComponent")].every(chart => chart.querySelector("[aria-busy=false]"))
"""


def wait_until_drawn(page):
    """Waits until the script has ended, every widget has loaded and every chart is drawn. A job may still run."""
    page.wait_for_function(_DRAWN, polling=50)


def wait_until_idle(page):
    """Waits until the page is drawn and shows no job in progress."""
    page.wait_for_function(f"({_DRAWN}) && !document.querySelector('[data-testid=stProgress]')", polling=50)


def wait_for(locator):
    """Waits until exactly one visible element matches, and returns the locator.

    Playwright's other assertions fail at once if a rerun shows an element at both its old place and its new one.
    """
    expect(locator.filter(visible=True)).to_have_count(1)
    return locator


def wait_for_text(page, text):
    wait_for(page.get_by_text(text))


def chart(page, key, text=""):
    """Returns the chart with this key, once it shows `text` and the page is idle."""
    element = page.locator(f".st-key-{key} .gssl-chart")
    wait_for(element.filter(has=page.locator(".main-svg"), has_text=text))
    wait_until_idle(page)
    return element


def press(page, name):
    """Clicks the button whose name contains `name`."""
    wait_for(page.get_by_role("button", name=name)).click()


def choose(page, label, option):
    """Picks an option of a select box by typing its name."""
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option).first.click()


def go_to(page, title):
    """Opens another page by its link in the navigation bar."""
    page.get_by_role("link", name=re.compile(f"{title}$")).first.click()


def url_parameter(page, name):
    return parse_qs(urlsplit(page.url).query)[name][0]


def drag(page, start, *path):
    page.mouse.move(*start)
    page.mouse.down()
    for point in path:
        page.mouse.move(*point, steps=2)
    page.mouse.up()


def screen_points(plot, axis_suffix=""):
    """Returns the (x, y) on the screen of each point of a panel, by the point's `customdata`."""
    pairs = plot.evaluate(
        """(plot, suffix) => {
            const box = plot.getBoundingClientRect();
            const [x, y] = ["x", "y"].map(letter => plot._fullLayout[`${letter}axis${suffix}`]);
            const traces = plot._fullData.filter(trace => trace.customdata && trace.xaxis === `x${suffix}`);
            return traces.flatMap(trace => trace.customdata.map((id, i) =>
                [id, [box.x + x._offset + x.l2p(trace.x[i]), box.y + y._offset + y.l2p(trace.y[i])]]));
        }""",
        axis_suffix,
    )
    return dict(pairs)


def most_isolated(points):
    """Returns the id of the point that is farthest from its nearest neighbour."""
    positions = np.array(list(points.values()))
    distances = np.linalg.norm(positions[:, None] - positions, axis=2)
    return list(points)[np.sort(distances, axis=1)[:, 1].argmax()]


def click_point(plot, point_id, axis_suffix=""):
    """Clicks the point with this `customdata`. Plotly reports a click only on a point that it has seen hovered."""
    page = plot.page
    page.mouse.move(*screen_points(plot, axis_suffix)[point_id])
    page.wait_for_function("([plot, id]) => plot.hovered?.customdata === id", arg=[plot.element_handle(), point_id])
    page.mouse.down()
    page.mouse.up()


def misplaced_text(page):
    """Lists the text in any chart that is cut off, and the titles, legends and toolbars that cover other text."""
    wait_until_idle(page)
    return page.evaluate(
        """() => [...document.querySelectorAll(".gssl-chart")].flatMap(plot => {
            const find = selector => [...plot.querySelectorAll(selector)]
                .map(node => ({node, name: node.textContent || "toolbar", box: node.getBoundingClientRect()}))
                .filter(({box}) => box.width);
            const titles = find(".annotation-text, .infolayer [class$=title] text, .legendtext");
            const texts = [...titles, ...find("[class$=tick] text, .bartext")];
            const edge = plot.getBoundingClientRect();
            const isCutOff = ({box}) => box.left < edge.left - 2 || box.top < edge.top - 4
                || box.right > Math.min(edge.right, innerWidth) + 2 || box.bottom > edge.bottom + 4;
            const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
                && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
            const covered = [...titles, ...find(".modebar-group")].flatMap(a => texts
                .filter(b => a.node !== b.node && overlap(a.box, b.box))
                .map(b => `${a.name} covers ${b.name}`));
            return [...texts.filter(isCutOff).map(({name}) => `${name} is cut off`), ...covered];
        })"""
    )


def downloaded(page, action):
    """Calls `action`, and returns the text of the file that it downloads."""
    with page.expect_download() as download:
        action()
    return download.value.path().read_text("utf-8")
