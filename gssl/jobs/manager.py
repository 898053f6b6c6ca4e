"""The server's job queue: one warm worker process per lane, shared by all visitors."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gssl import sources
from gssl.errors import GsslError
from gssl.jobs.job import Job, Watcher
from gssl.jobs.versions import job_code
from gssl.jobs.worker import Answer, trains
from gssl.jobs.worker_process import Bounds, WorkerProcess
from gssl.library.eviction import Queued
from gssl.store.entry import Entry

KILL_AFTER_SECONDS = 5.0
REMEMBERED_FAILURES = 200
POLL_SECONDS = 0.1
SPARES, HELD_UP_SECONDS, SPARE_IDLE_SECONDS = 2, 2.0, 120.0


@dataclass(eq=False)
class Ticket:
    job: Job[Any]
    subscribers: frozenset[str] = frozenset()  # replaced and never changed, since lanes and pages read it unlocked
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    failure: str = ""
    turn: int = 0
    failed_at: float = 0
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass(eq=False)
class Slot:
    """A place for one worker, and what it is doing."""

    worker: WorkerProcess | None = None
    ticket: Ticket | None = None
    since: float = 0


class Lane:
    """Feeds its queue to one warm worker, and replaces that if it dies or has other code than a job asks for.

    While that worker is held up by one visitor's slow job, `spares` more can serve the other visitors.
    """

    def __init__(
        self, name: str, environment: Mapping[str, str] = os.environ, bounds: Bounds | None = None, spares: int = 0
    ) -> None:
        self.name, self.environment, self.bounds = name, environment, bounds
        self.waiting: list[Ticket] = []
        self.turn, self.last_turns = 0, dict[str, int]()
        self.changed = threading.Condition()
        self.stopped = False
        self.slots = [Slot(WorkerProcess(name, environment)), *(Slot() for _ in range(spares))]
        for slot in self.slots:
            threading.Thread(target=self._serve, args=(slot,), name=f"gssl-{name}", daemon=True).start()

    @property
    def current(self) -> Ticket | None:
        return self.slots[0].ticket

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
            # Jobs from before an edit go first, while there is still a worker with their code.
            versions = list(dict.fromkeys(other.job.code for other in self.waiting))
            self.waiting.sort(key=lambda other: (versions.index(other.job.code), other.turn))
            self.changed.notify_all()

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
            elif worker := self._worker_on(ticket):
                worker.cancel()
                timer = threading.Timer(KILL_AFTER_SECONDS, self._kill_if_on, [ticket])
                timer.daemon = True
                timer.start()
            else:
                return
            ticket.state = "cancelled"

    def stop(self) -> None:
        with self.changed:
            self.stopped = True
            self.changed.notify_all()
            for slot in self.slots:
                self._retire(slot)

    def _worker_on(self, ticket: Ticket) -> WorkerProcess | None:
        return next((slot.worker for slot in self.slots if slot.ticket is ticket), None)

    def _retire(self, slot: Slot) -> None:
        if slot.worker:
            slot.worker.stop()
        slot.worker = None

    def _kill_if_on(self, ticket: Ticket) -> None:
        with self.changed:
            if worker := self._worker_on(ticket):
                worker.process.kill()

    def _next_for(self, slot: Slot) -> Ticket | None:
        """A spare takes a job only while the slots before it are held up, and only for a visitor who holds none."""
        before = self.slots[: self.slots.index(slot)]
        if not all(other.ticket and time.monotonic() - other.since > HELD_UP_SECONDS for other in before):
            return None
        slow = [other.ticket for other in self.slots if other.ticket]
        served = {visitor for ticket in slow for visitor in ticket.subscribers}
        return next((ticket for ticket in self.waiting if ticket.subscribers - served or not slow), None)

    def _take(self, slot: Slot) -> Ticket | None:
        """Waits for the slot's next job, or gives None when the lane stops. A spare worker ends when it is idle."""
        while not self.stopped:
            if ticket := self._next_for(slot):
                self.waiting.remove(ticket)
                ticket.state, self.turn = "running", max(self.turn, ticket.turn)
                slot.ticket, slot.since = ticket, time.monotonic()
                return ticket
            spare = slot is not self.slots[0]
            if spare and time.monotonic() - slot.since > SPARE_IDLE_SECONDS:
                self._retire(slot)
            self.changed.wait(POLL_SECONDS if self.waiting else SPARE_IDLE_SECONDS if spare else None)
        return None

    def _begin(self, slot: Slot, ticket: Ticket) -> WorkerProcess:
        if not (slot.worker and slot.worker.alive):
            self._retire(slot)
            slot.worker = WorkerProcess(self.name, self.environment)
        slot.worker.begin(ticket.job)
        return slot.worker

    def _answer(self, slot: Slot, ticket: Ticket, worker: WorkerProcess) -> Answer:
        answer = worker.answer(self.bounds)
        with self.changed:
            # Only a job that asks for the code on disk is helped by a new worker, and others may need this one.
            still_wanted = answer.other_code and ticket.state == "running" and not self.stopped
            if not (still_wanted and ticket.job.code == job_code(sources.current(max_age=0))):
                return answer
            self._retire(slot)
            worker = self._begin(slot, ticket)
        return worker.answer(self.bounds)

    def _serve(self, slot: Slot) -> None:
        while True:
            try:
                with self.changed:
                    if not (ticket := self._take(slot)):
                        return
                    worker = self._begin(slot, ticket)
                answer = self._answer(slot, ticket, worker)
            except OSError as error:  # the system has no room for another process
                answer = Answer(failure=f"The worker process could not start: {error.strerror}.")
            assert ticket
            with self.changed:
                if answer.spent:
                    self._retire(slot)
                slot.ticket, ticket.failure, ticket.failed_at = None, answer.failure, time.monotonic()
                if ticket.state == "running":
                    ticket.state = "failed" if answer.failure else "done"
                ticket.ended.set()
                self.changed.notify_all()


def execute_in_worker(job: Job[Any], watch: Watcher) -> None:
    """Does a job in a new process, which has the code that is on disk now."""
    lane, ticket = Lane("once"), Ticket(job)
    try:
        lane.add(ticket)
        while not ticket.ended.wait(POLL_SECONDS):
            watch(job.progress())
    finally:
        lane.stop()
    if ticket.failure:
        raise GsslError(ticket.failure)


class JobManager:
    def __init__(self) -> None:
        self.bounds: Callable[[str], Bounds | None] = lambda lane: None  # of a lane's jobs; a shared server sets it
        self._lock = threading.RLock()
        self._lanes: dict[str, Lane] = {}
        self._tickets: dict[Entry, Ticket] = {}

    def lane(self, name: str) -> Lane:
        """The first call starts the lane's worker."""
        with self._lock:
            if name not in self._lanes:
                # Runs at the same time would only slow each other, so they take turns.
                self._lanes[name] = Lane(name, os.environ, self.bounds(name), 0 if trains(name) else SPARES)
            return self._lanes[name]

    def submit(self, job: Job[Any], visitor: str) -> Ticket:
        """Queue the job, or join the equal one that is already under way."""
        with self._lock:
            lane, ticket = self.lane(job.lane), self._tickets.get(job.entry)
            if ticket is None or not ticket.active:
                self._forget_ended()
                ticket = self._tickets[job.entry] = Ticket(job, ended=Queued(job))
            if visitor not in ticket.subscribers:
                ticket.subscribers |= {visitor}
                lane.add(ticket, visitor)
            return ticket

    def ticket(self, entry: Entry) -> Ticket | None:
        return self._tickets.get(entry)

    def active(self) -> list[Ticket]:
        with self._lock:
            return [ticket for ticket in self._tickets.values() if ticket.active]

    def cancel(self, ticket: Ticket, visitor: str) -> None:
        """Withdraw one visitor. The job stops when nobody is left waiting for it."""
        with self._lock:
            ticket.subscribers -= {visitor}
            if not ticket.subscribers:
                self.lane(ticket.job.lane).cancel(ticket)

    def stop(self) -> None:
        with self._lock:
            for lane in self._lanes.values():
                lane.stop()
            for ticket in self.active():
                ticket.state = "cancelled"
                ticket.ended.set()
            self._lanes.clear()
            self._tickets.clear()

    def _forget_ended(self) -> None:
        stopped = [entry for entry, ticket in self._tickets.items() if ticket.state in ("failed", "cancelled")]
        done = [entry for entry, ticket in self._tickets.items() if ticket.state == "done"]
        for entry in done + stopped[:-REMEMBERED_FAILURES]:
            del self._tickets[entry]
