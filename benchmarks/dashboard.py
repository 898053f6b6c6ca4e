"""A real dashboard and a real browser on loopback, for the tests, the timings and the README's picture."""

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

_QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")


def chromium() -> str | None:
    return os.environ.get("GSSL_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=_QUIET)


@contextmanager
def dashboard(
    command: Sequence[str] = (sys.executable, "-m", "gssl", "app", "--port"), **options: Any
) -> Iterator[tuple[str, int]]:
    """Runs `command` with a free port appended. Gives the address and the process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = options.pop("env", dict(os.environ)) | {"STREAMLIT_SERVER_HEADLESS": "true"}
    with subprocess.Popen([*command, str(port)], env=environment, stdout=subprocess.DEVNULL, **options) as server:
        try:
            deadline = time.monotonic() + 60
            while not _listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("The dashboard did not start.")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            server.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
