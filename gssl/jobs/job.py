"""A job is a request whose result is a stored entry. Equal requests, from any process, are worked once."""

import time
from collections.abc import Callable
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar

from filelock import Timeout
from pydantic import Field

from gssl import sources
from gssl.errors import GsslError
from gssl.jobs.versions import job_code
from gssl.library import eviction
from gssl.methods import plugins
from gssl.settings import Record
from gssl.store.entry import SCRATCH, Entry, disk_faults
from gssl.store.files import fingerprint

Result = TypeVar("Result")
REPORT_SECONDS = 0.1


def about(seconds: float) -> str:
    if seconds < 100:
        return f"about {max(round(seconds), 1)} s"
    return f"about {round(seconds / 60)} min" if seconds < 6000 else f"about {seconds / 3600:.1f} h"


class Progress(Record):
    message: str
    fraction: float | None = None
    seconds_left: float | None = None
    forecast: bool = False  # said once before the work, and worth leaving on the screen

    @property
    def time_left(self) -> str:
        if self.seconds_left is None:
            return ""
        return f"{about(self.seconds_left)} left"


# Hears of progress, and may raise to stop the job.
Watcher = Callable[[Progress], None]


def unwatched(progress: Progress) -> None:
    pass


class Job(Record, Generic[Result]):
    """Subclasses import what they compute with inside `make`, which keeps the server and cached commands light."""

    lane: ClassVar[str] = "analysis"  # jobs wait only behind others of their lane
    ends_worker: ClassVar[bool] = False  # it leaves its process unfit for other jobs
    code: str = Field(default_factory=lambda: job_code(sources.current()))  # the version of gssl that it asks for

    def request(self) -> dict[str, Any]:
        """This job as JSON, for another process of ours."""
        return {"module": type(self).__module__, "kind": type(self).__name__, "job": self.model_dump(mode="json")}

    @staticmethod
    def of_request(request: dict[str, Any]) -> "Job[Any]":
        return getattr(import_module(request["module"]), request["kind"]).model_validate(request["job"])

    @property
    def activity(self) -> str:
        """What a waiting user is told."""
        raise NotImplementedError

    @property
    def entry(self) -> Entry:
        """Beside the job's `run` or `graph`, if it has one, so that deleting that takes the result with it."""
        run, graph = getattr(self, "run", None), getattr(self, "graph", None)
        request = self.model_dump(exclude={"run", "graph"})
        name = fingerprint([type(self).__name__, request, graph and graph.name])
        if run:
            return Entry.at("runs", run.run_id, "derived", name)
        return Entry.at("derived", graph.digest if graph else "other", name)

    @property
    def done(self) -> bool:
        return self.entry.complete

    @property
    def runs_here(self) -> bool:
        """Tells whether this process has the code that the job asks for."""
        return self.code == job_code(sources.STARTED)

    def make(self, entry: Entry, report: Watcher) -> None:
        raise NotImplementedError

    def result(self) -> Result:
        """Only once the job is done."""
        raise NotImplementedError

    def progress(self) -> Progress:
        """As last reported by whichever process is working on it."""
        return self.entry.read_as(f"{SCRATCH}/progress", Progress) or Progress(message=self.activity)

    def execute(self, watch: Watcher = unwatched) -> bool:
        """Make the result in this process, unless it exists or another is making it. True if it was made here."""
        entry = self.entry
        if self.done:
            entry.touch()
            return False
        if not self.runs_here:  # gssl was edited after this process imported it
            from gssl.jobs.manager import execute_in_worker

            execute_in_worker(self, watch)
            return True
        try:
            with disk_faults(self.activity), sources.as_started():
                lock = entry.lock()
                while not lock.is_locked:
                    try:
                        lock.acquire(timeout=REPORT_SECONDS)
                    except Timeout:
                        watch(self.progress())
                try:
                    return not self.done and self._make_whole(entry, watch)
                finally:
                    lock.release()
        except MemoryError:
            raise GsslError(f"{self.activity} ran out of memory.") from None
        except GsslError:
            raise
        except Exception as error:
            raise plugins.blame(error) or error from None

    def get(self, watch: Watcher = unwatched) -> Result:
        self.execute(watch)
        return self.result()

    def _make_whole(self, entry: Entry, watch: Watcher) -> bool:
        last_written = 0.0

        def report(progress: Progress) -> None:
            nonlocal last_written
            watch(progress)
            if time.monotonic() - last_written >= REPORT_SECONDS:
                last_written = time.monotonic()
                entry.write_json(f"{SCRATCH}/progress", progress.model_dump())

        def write(entry: Entry) -> None:
            report(Progress(message=self.activity))
            self.make(entry, report)

        entry.make(write)
        eviction.trim_after(entry)
        return True


# Runs a job and gives its result: in this process for commands, through a worker for pages.
Getter = Callable[[Job[Any]], Any]
