"""The job manager sends each job to its lane, and lets visitors who ask for the same job share it."""

import threading
from collections.abc import Callable
from typing import Any

from gssl.jobs.job import Job
from gssl.jobs.lane import Lane, LaneOptions, Ticket
from gssl.library.job_entries import hold_inputs
from gssl.store.entry import Entry

REMEMBERED_FAILURES = 200


class _Ended(threading.Event):
    """The end of a job's wait and work. Until it is set, no process evicts or deletes the job's inputs."""

    def __init__(self, job: Job[Any]) -> None:
        super().__init__()
        self._hold = hold_inputs(job)

    def set(self) -> None:
        if self._hold:
            self._hold.release()
        super().set()


class JobManager:
    """Queues jobs for worker processes. `options` gives a lane's options from its name."""

    def __init__(self, options: Callable[[str], LaneOptions] = lambda name: LaneOptions()) -> None:
        self._options = options
        self._lock = threading.RLock()
        self._lanes: dict[str, Lane] = {}
        self._tickets: dict[Entry, Ticket] = {}

    def lane(self, name: str) -> Lane:
        """Returns the lane of this name. The first call starts its worker."""
        with self._lock:
            if name not in self._lanes:
                self._lanes[name] = Lane(name, self._options(name))
            return self._lanes[name]

    def submit(self, job: Job[Any], visitor: str) -> Ticket:
        """Queues a job for a visitor, or subscribes the visitor to an equal job that is under way."""
        with self._lock:
            lane = self.lane(job.lane)
            ticket = self._tickets.get(job.entry)
            if ticket is None or not ticket.active:
                self._forget_ended()
                ticket = Ticket(job, ended=_Ended(job))
                self._tickets[job.entry] = ticket
            if visitor not in ticket.subscribers:
                ticket.subscribers |= {visitor}
                lane.add(ticket, visitor)
            return ticket

    def ticket(self, entry: Entry) -> Ticket | None:
        """Returns the ticket of the job that makes this entry, if that is under way or has ended lately."""
        return self._tickets.get(entry)

    def active(self) -> list[Ticket]:
        """Returns the tickets that are queued or running, the oldest first."""
        with self._lock:
            return [ticket for ticket in self._tickets.values() if ticket.active]

    def cancel(self, ticket: Ticket, visitor: str) -> None:
        """Unsubscribes one visitor. The job stops when nobody is left waiting for it."""
        with self._lock:
            ticket.subscribers -= {visitor}
            if not ticket.subscribers:
                self.lane(ticket.job.lane).cancel(ticket)

    def stop(self) -> None:
        """Kills all workers and cancels all jobs. A later `submit` starts afresh."""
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
