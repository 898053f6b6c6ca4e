"""Puts `tab.js` into Streamlit's HTML page. As an element of the app, it would run after the first change of URL."""

from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SCRIPT = b"<script>" + Path(__file__).with_suffix(".js").read_bytes() + b"</script>"
# With these, the page would come compressed, or from the browser's cache.
_DROPPED = (b"accept-encoding", b"if-none-match", b"if-modified-since")


class TabScript:
    """ASGI middleware that inserts the script into the head of each page."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in Headers(scope=scope).get("accept", ""):
            return await self.app(scope, receive, send)
        is_page = False

        async def send_with_script(message: Message) -> None:
            nonlocal is_page
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # A visitor's download may be HTML too.
                is_page = "text/html" in headers.get("content-type", "") and "content-disposition" not in headers
                if is_page:
                    del headers["content-length"]
            elif is_page and "body" in message:
                message["body"] = message["body"].replace(b"</head>", _SCRIPT + b"</head>", 1)
            await send(message)

        plain = [header for header in scope["headers"] if header[0] not in _DROPPED]
        await self.app({**scope, "headers": plain}, receive, send_with_script)
