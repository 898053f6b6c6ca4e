"""Tells visitors apart by a cookie, and gives each their own imports and runs on a shared server."""

import hashlib
import os
import re
import secrets
import threading
import time

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gssl.library.imports import Library
from gssl.store.entry import Entry
from gssl.store.ownership import HOST, Ownership

VISITOR_COOKIE = "gssl_visitor"
COOKIE_SECONDS = 365 * 24 * 3600
PRESENT_SECONDS = 120  # a visitor counts as present for this long after a rerun
VISITORS_AT_FULL_RATE = 6
GREATEST_SLOWDOWN = 8
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}

_last_seen: dict[str, float] = {}
_last_seen_lock = threading.Lock()


class VisitorCookie:
    """ASGI middleware that gives each new browser a random token."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                attributes = f"Path=/; Max-Age={COOKIE_SECONDS}; HttpOnly; SameSite=Lax"
                cookie = f"{VISITOR_COOKIE}={secrets.token_hex(16)}; {attributes}"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        is_new = scope["type"] == "http" and VISITOR_COOKIE not in Request(scope).cookies
        await self.app(scope, receive, send_with_cookie if is_new else send)


def shared() -> bool:
    """Tells whether anyone but this machine's user can reach the server, directly or through a proxy."""
    names = {st.get_option("server.address") or "0.0.0.0", *(st.get_option("server.allowedHosts") or ["*"])}
    return not names <= _LOOPBACK or bool(os.environ.get("GSSL_SHARED"))


def _cookie_token() -> str | None:
    token = st.context.cookies.get(VISITOR_COOKIE)
    return token if isinstance(token, str) and re.fullmatch("[0-9a-f]{32}", token) else None


def visitor() -> str:
    """Returns the current visitor's token, which survives a reload and is no part of a shared link."""
    return _cookie_token() or st.session_state.setdefault("visitor", secrets.token_hex(16))


def owner() -> str:
    """Returns the name under which the store keeps the visitor's things. It does not give their cookie away."""
    return hashlib.sha256(visitor().encode()).hexdigest()[:24] if shared() else HOST


def library() -> Library:
    """Returns the current visitor's imports."""
    return Library(owner())


def own_run(run_id: str) -> None:
    """Makes the current visitor one of a run's owners."""
    ownership = Ownership(run_id)
    if not ownership.owners() and Entry.at("runs", run_id).complete:  # it was here before any visitor asked
        ownership.add(HOST)
    ownership.add(owner())


def note_presence() -> None:
    """Counts the current visitor as present."""
    with _last_seen_lock:
        now = time.monotonic()
        _last_seen[visitor()] = now
        for gone in [token for token, seen in _last_seen.items() if now - seen > PRESENT_SECONDS]:
            del _last_seen[gone]


def poll_seconds(alone: float) -> float:
    """Returns a live view's refresh interval: `alone` for a few visitors, and longer for a crowd, to bound the load."""
    return alone * min(max(len(_last_seen) / VISITORS_AT_FULL_RATE, 1), GREATEST_SLOWDOWN)
