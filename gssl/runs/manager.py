"""The server's job queue: one warm worker process per lane, shared by all visitors."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gssl.runs.job import Job
from gssl.runs.worker import CANCEL
from gssl.store import paths
from gssl.store.entry import Entry

KILL_AFTER_SECONDS = 5.0
REMEMBERED_FAILURES = 200


@dataclass(eq=False)
class Ticket:
    job: Job[Any]
    subscribers: set[str] = field(default_factory=set)
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    failure: str = ""
    turn: int = 0
    failed_at: float = 0
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class Lane:
    """Feeds its queue to one worker, replacing the worker if it dies."""

    def __init__(self, name: str, environment: Mapping[str, str] = os.environ) -> None:
        self.name, self.environment = name, environment
        self.waiting: list[Ticket] = []
        self.turn, self.last_turns = 0, dict[str, int]()
        self.current: Ticket | None = None
        self.changed = threading.Condition()
        self.stopped = False
        self.process = self._spawn()
        threading.Thread(target=self._serve, name=f"gssl-{name}", daemon=True).start()

    def add(self, ticket: Ticket, visitor: str = "") -> None:
        """Visitors take turns, so that one's many jobs never hold up another's first. Joining a job can move it up."""
        with self.changed:
            if ticket.state != "queued":
                return
            self.last_turns = {other: turn for other, turn in self.last_turns.items() if turn > self.turn}
            turn = self.last_turns[visitor] = self.last_turns.get(visitor, self.turn) + 1
            if ticket in self.waiting:
                ticket.turn = min(ticket.turn, turn)
            else:
                ticket.turn = turn
                self.waiting.append(ticket)
            self.waiting.sort(key=lambda other: other.turn)
            self.changed.notify()

    def ahead_of(self, ticket: Ticket) -> int:
        with self.changed:
            return self.waiting.index(ticket) + (self.current is not None) if ticket in self.waiting else 0

    def cancel(self, ticket: Ticket) -> None:
        """Ask first, which keeps the worker warm; kill it if it does not answer."""
        with self.changed:
            if ticket.state == "queued":
                self.waiting.remove(ticket)
                self.last_turns = {visitor: other.turn for other in self.waiting for visitor in other.subscribers}
                ticket.ended.set()
            elif ticket.state == "running":
                self._send(CANCEL)
                timer = threading.Timer(KILL_AFTER_SECONDS, self._kill_if_on, [ticket])
                timer.daemon = True
                timer.start()
            else:
                return
            ticket.state = "cancelled"

    def stop(self) -> None:
        with self.changed:
            self.stopped = True
            self.changed.notify()
            self._retire()

    def _spawn(self) -> "subprocess.Popen[str]":
        environment = dict(self.environment)
        if (paths.APP / "gssl").is_dir():  # a checkout need not be installed
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(paths.APP), environment.get("PYTHONPATH")]))
        command = [sys.executable, "-P", "-m", "gssl.runs.worker", self.name]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)

    def _retire(self) -> None:
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            assert self.process.stdin
            self.process.stdin.close()

    def _send(self, line: str) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # a dead worker shows itself by giving no answer
            self.process.stdin.write(line + "\n")
            self.process.stdin.flush()

    def _kill_if_on(self, ticket: Ticket) -> None:
        with self.changed:
            if self.current is ticket:
                self.process.kill()

    def _serve(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.waiting or self.stopped)
                if self.stopped:
                    return
                if self.process.poll() is not None:
                    self.process = self._spawn()
                ticket = self.current = self.waiting.pop(0)
                ticket.state, self.turn = "running", max(self.turn, ticket.turn)
                self._send(json.dumps(ticket.job.request()))
            assert self.process.stdout
            answer = self.process.stdout.readline()
            with self.changed:
                if not answer:
                    self._retire()
                lost = "The worker process stopped unexpectedly, perhaps for lack of memory."
                ticket.failure = (json.loads(answer)["failure"] or "") if answer else lost
                if ticket.state == "running":
                    ticket.state = "failed" if ticket.failure else "done"
                self.current, ticket.failed_at = None, time.monotonic()
                ticket.ended.set()


class JobManager:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._lanes: dict[str, Lane] = {}
        self._tickets: dict[Entry, Ticket] = {}

    def lane(self, name: str) -> Lane:
        """The first call starts the lane's worker."""
        with self._lock:
            if name not in self._lanes:
                self._lanes[name] = Lane(name)
            return self._lanes[name]

    def submit(self, job: Job[Any], visitor: str) -> Ticket:
        """Queue the job, or join the equal one that is already under way."""
        with self._lock:
            ticket = self._tickets.get(job.entry)
            if ticket is None or not ticket.active:
                self._forget_ended()
                ticket = self._tickets[job.entry] = Ticket(job)
            if visitor not in ticket.subscribers:
                ticket.subscribers.add(visitor)
                self.lane(job.lane).add(ticket, visitor)
            return ticket

    def ticket(self, entry: Entry) -> Ticket | None:
        return self._tickets.get(entry)

    def active(self) -> list[Ticket]:
        with self._lock:
            return [ticket for ticket in self._tickets.values() if ticket.active]

    def cancel(self, ticket: Ticket, visitor: str) -> None:
        """Withdraw one visitor. The job stops when nobody is left waiting for it."""
        with self._lock:
            ticket.subscribers.discard(visitor)
            if not ticket.subscribers:
                self.lane(ticket.job.lane).cancel(ticket)

    def stop(self) -> None:
        with self._lock:
            for lane in self._lanes.values():
                lane.stop()
            self._lanes.clear()
            self._tickets.clear()

    def _forget_ended(self) -> None:
        stopped = [entry for entry, ticket in self._tickets.items() if ticket.state in ("failed", "cancelled")]
        done = [entry for entry, ticket in self._tickets.items() if ticket.state == "done"]
        for entry in done + stopped[:-REMEMBERED_FAILURES]:
            del self._tickets[entry]
