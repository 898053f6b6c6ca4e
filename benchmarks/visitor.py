"""Plays a visitor without a browser, over a real Streamlit connection: it opens pages, presses buttons, runs timers."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from gssl.server.visitors import VISITOR_COOKIE


class Visitor:
    """One tab, with the elements that the server has sent it."""

    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.page = self.page_hash = self.query = ""
        self.elements: dict[tuple[int, ...], tuple[str, Any]] = {}  # by place: the fragment, and the element
        self.timers: dict[str, float] = {}  # seconds between reruns, by fragment
        self.seconds: list[float] = []  # of every rerun
        self.errors: list[str] = []

    def shown(self, kind: str) -> list[Any]:
        """Returns the page's elements of one kind, such as "button"."""
        return [getattr(element, kind) for _, element in self.elements.values() if element.HasField(kind)]

    @property
    def text(self) -> str:
        return " ".join(part.body for part in self.shown("markdown") + self.shown("alert")).replace("\\", "")

    async def open(self, page: str, **options: str) -> float:
        """Opens a page with these URL parameters, and returns the seconds that it took."""
        self.page = page
        self.page_hash = ""
        self.query = urlencode(options)
        return await self._rerun(by_url=True)

    async def press(self, label: str) -> bool:
        """Presses the first enabled button whose label starts with `label`. Returns whether there was one."""
        for fragment, element in self.elements.values():
            if element.button.label.startswith(label) and not element.button.disabled:
                await self._rerun(fragment, element.button.id)
                return True
        return False

    async def watch(self, seconds: float, until_still: bool = False) -> None:
        """Stays on the page and runs its timers, for `seconds` or, with `until_still`, until it has none."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and (self.timers or not until_still):
            await asyncio.sleep(min([left, *self.timers.values()]))
            if time.monotonic() < end:
                await self._run_timers()

    async def wait_until(self, condition: Callable[[], object]) -> None:
        """Runs the page's timers until `condition` holds. Raises an error if the page comes to rest without that."""
        while not condition():
            if not self.timers:
                raise RuntimeError(f"The page came to rest in another state: {self.text}")
            await asyncio.sleep(min(self.timers.values()))
            await self._run_timers()

    async def _run_timers(self) -> None:
        for fragment in list(self.timers):
            if fragment in self.timers:  # an earlier rerun may have stopped it
                await self._rerun(fragment)

    async def _rerun(self, fragment: str = "", button: str = "", by_url: bool = False) -> float:
        started = time.perf_counter()
        request = BackMsg()
        state = request.rerun_script
        state.page_name = self.page
        state.query_string = self.query
        state.fragment_id = fragment
        state.page_script_hash = self.page_hash
        state.is_history_navigation = by_url  # as after Back, the URL decides what the page shows
        if button:
            state.widget_states.widgets.add(id=button, trigger_value=True)
        await self.socket.send(request.SerializeToString())
        while not self._ends_the_run(ForwardMsg.FromString(await self.socket.recv(decode=False))):
            pass
        self.seconds.append(time.perf_counter() - started)
        return self.seconds[-1]

    def _ends_the_run(self, message: ForwardMsg) -> bool:
        """Applies a message to the page, and tells whether it was the last of its rerun."""
        kind = message.WhichOneof("type")
        element = message.delta.new_element
        if kind == "new_session" and not message.metadata.run.fragment_ids:
            self.elements.clear()
            self.timers.clear()
        elif kind == "navigation":
            self.page_hash = message.navigation.page_script_hash
        elif kind == "page_info_changed":
            self.query = message.page_info_changed.query_string
        elif kind == "auto_rerun":
            self.timers[message.auto_rerun.fragment_id] = message.auto_rerun.interval
        elif kind == "stop_auto_rerun":
            self.timers = {
                key: value for key, value in self.timers.items() if key not in message.stop_auto_rerun.fragment_ids
            }
        elif kind == "delta":
            self.elements[tuple(message.metadata.delta_path)] = message.delta.fragment_id, element
            if element.HasField("exception") or element.alert.format == element.alert.ERROR:
                self.errors.append(f"{self.page}?{self.query}: {element.alert.body or element.exception.message}")
        return kind == "script_finished" and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN


@asynccontextmanager
async def visitor(address: str) -> AsyncIterator[Visitor]:
    """Connects a new visitor, with a cookie of their own, to the dashboard at `address`."""
    cookie = {"Cookie": f"{VISITOR_COOKIE}={secrets.token_hex(16)}"}
    stream = f"{address.replace('http', 'ws', 1)}/_stcore/stream"
    async with connect(
        stream, additional_headers=cookie, max_size=None, proxy=None, compression=None, ping_interval=None
    ) as socket:
        yield Visitor(socket)
