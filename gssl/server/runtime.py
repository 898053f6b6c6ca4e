"""What the dashboard adds to Streamlit's server: workers, plotly.js, and a cookie that tells visitors apart."""

import asyncio
import gc
import os
import re
import secrets
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gssl.jobs.manager import JobManager
from gssl.jobs.worker import NICENESS
from gssl.server.password import PasswordGate
from gssl.ui.chart import PLOTLY_FILE, PLOTLY_ROUTE

VISITOR_COOKIE = "gssl_visitor"
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_YEAR = 365 * 24 * 3600

# Seconds. Workers start in turn, so that their imports do not hold up the first page; a job starts its own at once.
WARM_UP_AFTER = {"analysis": 2, "training": 2.5, "scoring": 4.5, "projection": 6}

COLLECT_SECONDS = 20
PRESENT_SECONDS, AT_FULL_RATE = 120, 6

jobs = JobManager()
_last_seen: dict[str, float] = {}
_crowd_lock = threading.Lock()


def shared() -> bool:
    """Can anyone but this machine's user reach the server, directly or through a proxy?"""
    names = {st.get_option("server.address") or "0.0.0.0", *(st.get_option("server.allowedHosts") or ["*"])}
    return not names <= _LOOPBACK or bool(os.environ.get("GSSL_SHARED"))


def visitor() -> str:
    """A token that survives a reload and is no part of a shared link."""
    token = st.context.cookies.get(VISITOR_COOKIE)
    return (
        token
        if isinstance(token, str) and re.fullmatch("[0-9a-f]{32}", token)
        else st.session_state.setdefault("visitor", secrets.token_hex(16))
    )


def note_presence() -> None:
    with _crowd_lock:
        now = _last_seen[visitor()] = time.monotonic()
        for gone in [token for token, seen in _last_seen.items() if now - seen > PRESENT_SECONDS]:
            del _last_seen[gone]


def poll_seconds(alone: float) -> float:
    """Live views refresh less often as more people look, so that together they cost no more than a few would."""
    return alone * min(max(len(_last_seen) / AT_FULL_RATE, 1), 8)


async def _collect_garbage() -> None:
    """In place of Streamlit's collection after every rerun, which is switched off for its cost."""
    while True:
        await asyncio.sleep(COLLECT_SECONDS)
        gc.collect()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    if shared():  # with a class waiting, pages come before training
        os.environ.setdefault(NICENESS, "10")
    timers = [loop.call_later(delay, jobs.lane, lane) for lane, delay in WARM_UP_AFTER.items()]
    collector = asyncio.create_task(_collect_garbage())
    try:
        yield
    finally:
        collector.cancel()
        for timer in timers:
            timer.cancel()
        jobs.stop()


class VisitorCookie:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{VISITOR_COOKIE}={secrets.token_hex(16)}; Path=/; Max-Age={_YEAR}; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        new = scope["type"] == "http" and VISITOR_COOKIE not in Request(scope).cookies
        await self.app(scope, receive, send_with_cookie if new else send)


async def _plotly(request: Request) -> FileResponse:
    return FileResponse(
        PLOTLY_FILE, media_type="text/javascript", headers={"cache-control": f"max-age={_YEAR}, immutable"}
    )


ROUTES = [Route(PLOTLY_ROUTE, _plotly)]
MIDDLEWARE = [Middleware(PasswordGate), Middleware(VisitorCookie)]
