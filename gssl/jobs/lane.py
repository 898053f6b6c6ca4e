"""A lane is a queue of jobs with its own workers, so that slow work of one kind holds up no other kind."""

import contextlib
import threading
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from gssl import sources
from gssl.errors import GsslError
from gssl.jobs.job import Job, code_version
from gssl.jobs.worker_process import POLL_SECONDS, WorkerOptions, WorkerProcess

KILL_AFTER_SECONDS = 5.0  # a cancelled job has this long to stop by itself
SLOW_JOB_SECONDS = 2.0  # after this, spare workers serve the other visitors
SPARE_IDLE_SECONDS = 120.0


@dataclass(eq=False)
class Ticket:
    """A ticket holds a submitted job and its state."""

    job: Job[Any]
    subscribers: frozenset[str] = frozenset()  # who waits for it; immutable, since pages read it without a lock
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    failure: str = ""
    turn: int = 0  # the round of the queue in which it is served
    ended_at: float = 0
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass(frozen=True)
class LaneOptions(WorkerOptions):
    """Says how a lane's workers are started, and how many may join the first while a slow job holds it up."""

    spares: int = 0


@dataclass(eq=False)
class _Slot:
    worker: WorkerProcess
    ticket: Ticket | None = None  # what the worker is running
    since: float = 0

    @property
    def held_up(self) -> bool:
        return self.ticket is not None and time.monotonic() - self.since > SLOW_JOB_SECONDS


class Lane:
    """Serves its visitors' jobs in round-robin order. The first worker stays warm, and spares end when idle."""

    def __init__(self, name: str, options: LaneOptions) -> None:
        self._waiting: list[Ticket] = []
        self._turn = 0
        self._last_turns: dict[str, int] = {}  # of each visitor's last queued job
        self._changed = threading.Condition()
        self._stopped = False
        self._slots = [_Slot(WorkerProcess(name, options)) for _ in range(1 + options.spares)]
        self.worker = self._slots[0].worker
        with contextlib.suppress(GsslError):  # the first job tries again, and reports it
            self.worker.start()
        for slot in self._slots:
            threading.Thread(target=self._serve, args=(slot,), name=f"gssl-{name}", daemon=True).start()

    @property
    def current(self) -> Ticket | None:
        """The ticket that the first worker is running."""
        return self._slots[0].ticket

    def add(self, ticket: Ticket, visitor: str) -> None:
        """Queues a ticket in the visitor's next turn. One that is already queued moves up if that turn is earlier."""
        with self._changed:
            if ticket.state != "queued":
                return
            self._last_turns = {other: turn for other, turn in self._last_turns.items() if turn > self._turn}
            turn = self._last_turns.get(visitor, self._turn) + 1
            self._last_turns[visitor] = turn
            if ticket in self._waiting:
                ticket.turn = min(ticket.turn, turn)
            else:
                ticket.turn = turn
                self._waiting.append(ticket)
            # Jobs from before an edit go first, while there is still a worker with their code.
            versions = list(dict.fromkeys(other.job.code for other in self._waiting))
            self._waiting.sort(key=lambda other: (versions.index(other.job.code), other.turn))
            self._changed.notify_all()

    def ahead_of(self, ticket: Ticket) -> int:
        """Returns the number of jobs that a ticket waits behind."""
        with self._changed:
            if ticket not in self._waiting:
                return 0
            return self._waiting.index(ticket) + (1 if self.current else 0)

    def cancel(self, ticket: Ticket) -> None:
        """Drops a queued job. A running one is asked to stop, which keeps its worker warm, and killed if it won't."""
        with self._changed:
            if ticket.state == "queued":
                self._waiting.remove(ticket)
                self._last_turns = {visitor: other.turn for other in self._waiting for visitor in other.subscribers}
                ticket.state = "cancelled"
                ticket.ended.set()
            elif worker := self._worker_running(ticket):
                ticket.state = "cancelled"
                worker.cancel()
                timer = threading.Timer(KILL_AFTER_SECONDS, self._kill_if_running, [ticket])
                timer.daemon = True
                timer.start()

    def stop(self) -> None:
        """Kills the workers and ends the lane's threads."""
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
            for slot in self._slots:
                slot.worker.stop()

    def _worker_running(self, ticket: Ticket) -> WorkerProcess | None:
        return next((slot.worker for slot in self._slots if slot.ticket is ticket), None)

    def _kill_if_running(self, ticket: Ticket) -> None:
        with self._changed:
            if worker := self._worker_running(ticket):
                worker.stop()

    def _serve(self, slot: _Slot) -> None:
        while ticket := self._take(slot):
            try:
                failure = self._run(ticket, slot.worker)
            except GsslError as error:
                failure = str(error)
            with self._changed:
                slot.ticket = None
                ticket.failure = failure
                ticket.ended_at = time.monotonic()
                if ticket.state == "running":
                    ticket.state = "failed" if failure else "done"
                ticket.ended.set()
                self._changed.notify_all()

    def _take(self, slot: _Slot) -> Ticket | None:
        """Waits for the slot's next job. Returns None once the lane has stopped."""
        is_spare = slot is not self._slots[0]
        idle_timeout = SPARE_IDLE_SECONDS if is_spare else None
        with self._changed:
            while not self._stopped:
                if ticket := self._next_for(slot):
                    self._waiting.remove(ticket)
                    self._turn = max(self._turn, ticket.turn)
                    ticket.state = "running"
                    slot.ticket = ticket
                    slot.since = time.monotonic()
                    return ticket
                if is_spare and time.monotonic() - slot.since > SPARE_IDLE_SECONDS:
                    slot.worker.stop()
                self._changed.wait(POLL_SECONDS if self._waiting else idle_timeout)
        return None

    def _next_for(self, slot: _Slot) -> Ticket | None:
        """A spare takes a job only while the slots before it are held up, and only for a visitor who holds none."""
        if not all(other.held_up for other in self._slots[: self._slots.index(slot)]):
            return None
        running = [other.ticket for other in self._slots if other.ticket]
        served = {visitor for ticket in running for visitor in ticket.subscribers}
        return next((ticket for ticket in self._waiting if not running or ticket.subscribers - served), None)

    def _run(self, ticket: Ticket, worker: WorkerProcess) -> str:
        """Runs a job to its end, and returns why it failed if it did."""
        self._send(ticket, worker)
        answer = worker.wait()
        # Only a job that asks for the code on disk is helped by a new worker, and others may need the old one.
        if answer.other_code and ticket.job.code == code_version(sources.current(max_age=0)):
            worker.stop()
            self._send(ticket, worker)
            answer = worker.wait()
        return answer.failure

    def _send(self, ticket: Ticket, worker: WorkerProcess) -> None:
        with self._changed:  # so that a cancellation reaches the worker after the job, or the job is never sent
            if self._stopped or ticket.state != "running":
                raise GsslError("Cancelled.")
            worker.send(ticket.job.request())
