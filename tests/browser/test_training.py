"""Tests the Train page: live charts, the form, the queue and the browser's history."""

import re

import pytest
from playwright.sync_api import expect

from gssl.runs.run import finished_runs
from tests.browser.actions import (
    chart,
    choose,
    drag,
    go_to,
    press,
    url_parameter,
    wait_for,
    wait_for_text,
    wait_until_drawn,
    wait_until_idle,
)

ENDLESS = 100_000  # epochs: the run is still training when the test ends, however fast the machine
X_RANGE = "plot => plot._fullLayout.xaxis.range"


def open_settings(page):
    """Opens the popover, and returns its field for the epochs."""
    press(page, "Settings")
    return wait_for(page.get_by_role("spinbutton", name="Epochs"))


def close_settings(page):
    wait_until_drawn(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("spinbutton", name="Epochs")).to_be_hidden()


def set_epochs(page, epochs):
    field = open_settings(page)
    field.fill(str(epochs))
    field.press("Enter")
    wait_for_text(page, f"preset: epochs={epochs}")
    close_settings(page)


def next_frame(page, previous=None):
    """Waits for a live frame whose epoch, points and histogram have all changed since `previous`, and returns it."""
    frame = page.wait_for_function(
        """previous => {
            const find = key => document.querySelector(`.st-key-${key} .gssl-chart`);
            const [projection, histogram] = [find("projection"), find("histogram")];
            const epoch = projection?.layout?.annotations[0].text.match(/epoch (\\d+)/)?.[1];
            if (!epoch || !histogram?._fullData) return null;
            const frame = [epoch, String(projection._fullData[0].x), String(histogram._fullData[0].y)];
            return frame.every((part, i) => part !== previous?.[i]) ? frame : null;
        }""",
        arg=previous,
        polling=50,
    )
    return frame.json_value()


def wait_for_new_frames(page, count):
    frame = next_frame(page)
    for _ in range(count):
        frame = next_frame(page, frame)


def test_a_live_chart_keeps_its_zoom_and_a_closed_tab_finds_its_run_again(page):
    page.goto("/training?graph=words:nodes=60,degree=3,features=20")
    chart(page, "projection")
    set_epochs(page, ENDLESS)
    press(page, "Train on")
    next_frame(page)
    wait_until_drawn(page)

    # The panel's size follows its title and legend, so the drag and its result are taken as shares of it.
    plot = page.locator(".st-key-projection .gssl-chart").element_handle()
    low, high = plot.evaluate(X_RANGE)
    panel = page.locator(".st-key-projection .nsewdrag").bounding_box()
    start, end = ((panel["x"] + share * panel["width"], panel["y"] + share * panel["height"]) for share in (0.2, 0.5))
    drag(page, start, end)
    is_zoomed = f"plot => {{ const [low, high] = ({X_RANGE})(plot); return high - low < {(high - low) / 2} }}"
    page.wait_for_function(is_zoomed, arg=plot)
    zoomed = plot.evaluate(X_RANGE)
    wait_for_new_frames(page, 2)
    assert plot.evaluate("plot => plot.isConnected")  # it was redrawn, not replaced
    assert plot.evaluate(X_RANGE) == pytest.approx(zoomed, abs=0.1)

    # A double click resets the zoom, even if a redraw comes between its two clicks.
    page.mouse.click(*start)
    wait_for_new_frames(page, 2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_function(f"plot => !({is_zoomed})(plot)", arg=plot)

    page.reload()
    wait_for_text(page, re.compile(rf"Epoch \d+ of {ENDLESS} · about"))
    wait_for(page.get_by_role("button", name="Settings (1)"))
    go_to(page, "Similarity")
    wait_for(page.locator(".st-key-histograms"))
    wait_for_text(page, re.compile(rf"Epoch \d+ of {ENDLESS}"))
    run_id = url_parameter(page, "run")
    page.close()

    page = page.context.new_page()
    page.goto("/training")
    press(page, "Cancel")
    wait_for_text(page, "was cancelled")
    assert run_id not in [run.id for run in finished_runs()]


def test_start_trains_live_and_back_and_forward_take_one_step(page):
    page.goto("/")
    start_nodes = page.locator(".start .graph .node")
    expect(start_nodes).to_have_count(72)
    assert page.evaluate("history.length") == 2  # with the blank page before it
    press(page, "Train DGMAE live")
    wait_for_text(page, "the same encoder untrained")
    wait_until_idle(page)
    (run,) = [run for run in finished_runs() if run.id == url_parameter(page, "run")]
    assert run.spec.changed == {}

    page.go_back()
    expect(start_nodes).to_have_count(72)
    wait_until_idle(page)
    page.go_forward()
    wait_for_text(page, "Test accuracy is")
    wait_until_idle(page)

    press(page, "Train on")
    wait_for_text(page, "already in the store")
    wait_until_idle(page)
    assert [stored.outcome for stored in finished_runs() if stored.id == run.id] == [run.outcome]
    page.get_by_role("slider", name="Epoch").press("Home")
    chart(page, "projection", "epoch 0")


def test_closed_settings_follow_the_graph_preset_and_method_and_a_queue_can_be_skipped(page):
    def epochs_shown():
        """A popover that has been open goes on sending its old values, which must not count as edits."""
        wait_until_drawn(page)
        epochs = open_settings(page).input_value()
        close_settings(page)
        expect(page.get_by_role("button", name=re.compile(r"Settings \(\d+\)"))).to_have_count(0)
        return epochs

    page.goto("/training?graph=karate")
    chart(page, "projection")
    quick_epochs = epochs_shown()
    cost = page.get_by_text(re.compile("^About "))
    quick_cost = cost.text_content()
    page.get_by_text("Paper", exact=True).click()
    wait_for(cost.filter(has_not_text=quick_cost))
    assert epochs_shown() != quick_epochs
    set_epochs(page, ENDLESS)
    press(page, "Train on")
    wait_for(page.get_by_text(f"DGMAE (paper, epochs={ENDLESS})", exact=True))
    wait_until_drawn(page)

    page.get_by_text("Quick", exact=True).click()
    expect(page.get_by_text(f"preset: epochs={ENDLESS}")).to_have_count(0)
    wait_until_drawn(page)
    choose(page, "Graph", "Words")
    page.wait_for_url(re.compile("graph=words"))
    chart(page, "projection", "class 4")
    epochs_shown()
    choose(page, "Method", "HeteGCD")
    wait_for(page.get_by_role("combobox", name="Task", disabled=True))  # it has only one
    wait_until_idle(page)
    epochs_shown()

    set_epochs(page, 3)
    open_settings(page)
    choose(page, "Known classes", "class 1")
    wait_for_text(page, "Pick from 2 to 4 known classes")
    wait_until_idle(page)
    choose(page, "Known classes", "class 4")
    wait_for_text(page, "known class 1 + class 4")
    wait_until_idle(page)
    page.mouse.click(5, 400)  # outside the popover and its list of classes
    press(page, "Train on")
    stop = wait_for(page.get_by_role("button", name="Stop my DGMAE on karate"))
    wait_until_drawn(page)
    stop.click()
    wait_for_text(page, "Did it help?")
    wait_until_idle(page)
    runs = [run.spec for run in finished_runs() if run.spec.method == "hetegcd"]
    assert [(spec.changed, spec.task.known) for spec in runs] == [({"epochs": 3}, (1, 4))]
    page.get_by_role("radio", name="Inside the method").click()
    wait_for_text(page, "Which signal carries the classes?")
    wait_until_idle(page)
