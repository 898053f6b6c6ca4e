"""The tests share one browser, and one server with its workers and its store.

Each test has a browser profile of its own, and must not depend on what other tests have left in the store.
"""

import os
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import browser, dashboard
from gssl.store.paths import APP
from tests.browser.actions import TIMEOUT
from tests.mirror import mirror, platonov_file

PROJECTOR = {"viewport": {"width": 1280, "height": 720}}
expect.set_options(timeout=TIMEOUT)


class Server:
    """A dashboard that starts when it is first needed, and again after `stop`."""

    def __init__(self, environment):
        self.environment = environment
        self.address = self.pid = None
        self._running = ExitStack()

    def start(self):
        if self.address is None:
            self.address, self.pid = self._running.enter_context(dashboard(env=self.environment))

    def stop(self):
        self._running.close()
        self.address = self.pid = None


@pytest.fixture(scope="package")
def chromium():
    with browser() as instance:
        yield instance


@pytest.fixture(scope="package")
def download_mirror():
    with mirror(platonov_file(890, 5)) as server:
        yield server


@pytest.fixture(scope="package")
def shared_server(tmp_path_factory, download_mirror):
    """Gives a server whose only download is Chameleon (filtered), from the mirror on loopback."""
    folder = tmp_path_factory.mktemp("server")
    table = {"chameleon-filtered": [["graph.npz", download_mirror.url, None, None]]}
    # Python goes on after an error in this file, so downloads stay off unless the table has been replaced.
    (folder / "sitecustomize.py").write_text(
        "import collections, os\n"
        "from gssl.data import download\n"
        "assert callable(download._source_table)\n"
        f"download._source_table = lambda: collections.defaultdict(list, {table!r})\n"
        "os.environ['GSSL_OFFLINE'] = '0'\n"
    )
    overrides = {
        "PYTHONPATH": f"{folder}{os.pathsep}{APP}",
        "GSSL_HOME": str(folder / "home"),
        "GSSL_DATA": "",
        "GSSL_PLUGINS": "",
        "GSSL_OFFLINE": "1",
        "no_proxy": "127.0.0.1",
    }
    server = Server(os.environ | overrides)
    yield server
    server.stop()


@pytest.fixture
def server(shared_server, home, monkeypatch, request):
    """Gives the running server, and makes its store the test's own."""
    monkeypatch.setenv("GSSL_HOME", shared_server.environment["GSSL_HOME"])
    shared_server.start()
    failures = request.session.testsfailed
    yield shared_server
    if request.session.testsfailed > failures:  # a run that is still training would hold up the next test's
        shared_server.stop()


@pytest.fixture
def new_page(chromium):
    """Gives a function that opens a page in a new profile. No request may leave loopback, and no script may fail."""
    contexts, urls, errors = [], [], []

    def open_page(**options):
        context = chromium.new_context(**PROJECTOR | options)
        contexts.append(context)
        context.set_default_timeout(TIMEOUT)
        context.on("request", lambda request: urls.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("page", lambda page: page.on("websocket", lambda socket: urls.append(socket.url)))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert {urlsplit(url).hostname for url in urls if not url.startswith(("data:", "blob:"))} == {"127.0.0.1"}
    assert [error.stack for error in errors] == []


@pytest.fixture
def page(server, new_page):
    """Gives a page whose relative URLs lead to the shared server."""
    return new_page(base_url=server.address)
