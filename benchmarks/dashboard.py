"""Starts a real dashboard and a real browser on loopback, for the tests, the timings and the README's animation."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, sync_playwright

_NO_NETWORK = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
_START_SECONDS = 60


def chromium() -> str | None:
    """Returns the path of Chromium, or None if it is not installed."""
    return os.environ.get("GSSL_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def browser() -> Iterator[Browser]:
    """Runs a headless Chromium for the length of the block."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=_NO_NETWORK)


@contextmanager
def dashboard(
    command: Sequence[str] = (sys.executable, "-m", "gssl", "app", "--port"), **options: Any
) -> Iterator[tuple[str, int]]:
    """Runs `command` with a free port appended, and gives its address and process id. `options` go to `Popen`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = options.pop("env", dict(os.environ)) | {"STREAMLIT_SERVER_HEADLESS": "true"}
    with subprocess.Popen([*command, str(port)], env=environment, stdout=subprocess.DEVNULL, **options) as server:
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _accepts_connections(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("The dashboard did not start.")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            server.terminate()


def _accepts_connections(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
