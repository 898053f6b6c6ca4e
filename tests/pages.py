"""These helpers run a page without a browser. Streamlit is imported late, since the GPU tests run without it."""

import json
from types import SimpleNamespace

import pytest

from gssl.errors import GsslError
from gssl.store.paths import APP

# As a user's text, this must become neither an image, nor a link, nor a Plotly template.
MARKUP = "![x](http://127.0.0.1:9/x) <a href='x'>%{y}</a>"


@pytest.fixture
def inline_jobs(monkeypatch):
    """Jobs run at once in this process, which spares each test the workers' imports."""

    def add(ticket, visitor):
        try:
            ticket.job.execute()
            ticket.state = "done"
        except GsslError as error:
            ticket.state, ticket.failure = "failed", str(error)
        ticket.ended.set()

    lane = SimpleNamespace(add=add, stop=lambda: None, current=None, ahead_of=lambda ticket: 0)
    monkeypatch.setattr("gssl.jobs.manager.Lane", lambda *arguments: lane)


@pytest.fixture
def figures(monkeypatch, inline_jobs):
    """Gives the list of figures that pages have drawn, as JSON data. Jobs run in this process."""
    import plotly.graph_objects as go

    from gssl.server import workers
    from gssl.ui import chart

    drawn = []
    encode = chart.to_json_plotly

    def record(figure):
        encoded = encode(figure)
        drawn.append(json.loads(encoded))
        go.Figure(figure)  # runs Plotly's validation, which the pages skip
        return encoded

    monkeypatch.setattr(chart, "to_json_plotly", record)
    # Each AppTest would read every installed package's metadata, to find components that gssl does not use.
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", lambda: [])
    yield drawn
    workers.jobs.stop()


def settled(test):
    """Reruns an AppTest, as the browser's timers would, until no job is left, and returns it."""
    from gssl.server import workers

    for _ in range(20):
        test.run()
        if not test.get("progress"):
            break
        for ticket in workers.jobs.active():
            assert ticket.ended.wait(180)
    assert not test.exception and not test.get("progress")
    return test


def labelled(widgets, label):
    """Returns the first of the widgets that has this label."""
    return next(widget for widget in widgets if widget.label == label)


def visit(page, **parameters):
    """Opens `pages/<page>.py` with these URL parameters, and returns its AppTest once no job is left."""
    from streamlit.testing.v1 import AppTest

    test = AppTest.from_string(
        "import runpy\n"
        "from gssl.ui.selection import read_url\n"
        "from gssl.ui.text import refusals_shown\n"
        "read_url()\n"
        f"with refusals_shown(): runpy.run_path({str(APP / 'pages' / page)!r} + '.py')",
        default_timeout=60,
    )
    test.query_params.update(parameters)
    return settled(test)


def texts(test):
    """Returns a page's Markdown, captions and warnings as one string, without escapes."""
    return " ".join(element.value for element in [*test.markdown, *test.caption, *test.warning]).replace("\\", "")
