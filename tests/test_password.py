"""Tests the password's cookie across restarts."""

import asyncio

from starlette.responses import Response

from gssl.server.password import COOKIE, VARIABLE, PasswordGate


def status(gate, token):
    sent = []
    scope = {"type": "http", "method": "GET", "headers": [(b"cookie", f"{COOKIE}={token}".encode())]}

    async def send(message):
        sent.append(message)

    asyncio.run(gate(scope, None, send))
    return sent[0]["status"]


def test_a_cookie_outlives_a_restart_but_not_its_password_or_its_store(monkeypatch, tmp_path):
    def start(password):
        monkeypatch.setenv(VARIABLE, password)
        return PasswordGate(Response())

    token = start("first").token
    assert status(start("first"), token) == 200
    assert status(start("second"), token) == 401
    assert status(start("first"), "") == 401
    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "another"))
    assert status(start("first"), token) == 401
