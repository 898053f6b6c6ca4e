"""What the dashboard adds to Streamlit's server: workers, plotly.js, and a cookie that tells visitors apart."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gssl.runs.manager import JobManager
from gssl.ui.chart import PLOTLY_FILE, PLOTLY_ROUTE

VISITOR_COOKIE = "gssl_visitor"
_YEAR = 365 * 24 * 3600

jobs = JobManager()


def visitor() -> str:
    """A token that survives a reload and is no part of a shared link."""
    token = st.context.cookies.get(VISITOR_COOKIE)
    return token if isinstance(token, str) else st.session_state.setdefault("visitor", secrets.token_hex(16))


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    for lane in ("analysis", "training", "scoring", "projection"):
        jobs.lane(lane)
    try:
        yield
    finally:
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
MIDDLEWARE = [Middleware(VisitorCookie)]
