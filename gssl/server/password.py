"""Asks for the server's password, if it has one, before any page, file or socket is served."""

import asyncio
import hmac
import os
import secrets
from contextlib import suppress
from urllib.parse import parse_qs

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from gssl.store import paths

VARIABLE = "GSSL_PASSWORD"
COOKIE = "gssl_pass"
WRONG_SECONDS = 0.5  # the delay after a wrong guess
LONGEST_FORM = 4096
KEY_BYTES = 32
_FORM = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,"><title>gssl</title>
<form method="post" style="font: 18px system-ui; display: grid; gap: .8rem; max-width: 20rem; margin: 20vh auto">
<h1 style="color: #6D5DF0; margin: 0">gssl</h1><label for="password">{}</label>
<input id="password" name="password" type="password" autofocus required style="font: inherit; padding: .5rem">
<button style="font: inherit; padding: .5rem">Enter</button></form></html>"""


def _cookie_key() -> bytes:
    """Returns the secret that signs the cookie. It is kept in the store, so that a restart lets the same tabs in."""
    path = paths.home() / "gssl-cookie-key"
    key = secrets.token_bytes(KEY_BYTES)
    with suppress(OSError):  # then the key lasts as long as this server
        if path.exists() and len(kept := path.read_bytes()) == KEY_BYTES:
            return kept
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_bytes(key)
    return key


class PasswordGate:
    """ASGI middleware that answers with a password form until the browser has the signed cookie."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.password = os.environ.get(VARIABLE, "").encode()
        self.token = hmac.new(_cookie_key(), self.password, "sha256").hexdigest() if self.password else ""
        self.guessing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self.password or scope["type"] == "lifespan" or self._has_cookie(scope):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            response = await self._answer(Request(scope, receive))
            await response(scope, receive, send)

    def _has_cookie(self, scope: Scope) -> bool:
        cookie = HTTPConnection(scope).cookies.get(COOKIE, "")
        return hmac.compare_digest(cookie.encode(), self.token.encode())

    async def _answer(self, request: Request) -> Response:
        if request.method != "POST":
            return HTMLResponse(_FORM.format("The password for this server"), 401)
        body = b""
        async for chunk in request.stream():
            body += chunk
            if len(body) > LONGEST_FORM:
                break
        given = parse_qs(body.decode(errors="replace")).get("password", [""])[0]
        async with self.guessing:  # one guess at a time
            if not hmac.compare_digest(given.encode(), self.password):
                await asyncio.sleep(WRONG_SECONDS)
                return HTMLResponse(_FORM.format("That is not the password. Try again."), 401)
        response = RedirectResponse(f"?{request.url.query}", 303)  # relative, so it cannot lead elsewhere
        response.set_cookie(COOKIE, self.token, httponly=True, samesite="lax")
        return response
