"""A job is a request whose result is stored. Equal requests, from any process, are computed once."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar

from filelock import Timeout
from pydantic import ConfigDict, Field

from gssl import sources
from gssl.errors import GsslError
from gssl.jobs.worker_process import Request, WorkerProcess
from gssl.library import eviction
from gssl.library.job_entries import result_entry
from gssl.methods.own import classes
from gssl.settings import Record
from gssl.store.entry import SCRATCH, Entry, disk_faults
from gssl.store.values import read_value, write_value

Result = TypeVar("Result")
REPORT_SECONDS = 0.1


def about(seconds: float) -> str:
    """Words a duration roughly, as in "about 3 min"."""
    if seconds < 100:
        return f"about {max(round(seconds), 1)} s"
    if seconds < 6000:
        return f"about {round(seconds / 60)} min"
    return f"about {seconds / 3600:.1f} h"


class Progress(Record):
    """A running job's report on how far it has come."""

    message: str
    fraction: float | None = None
    seconds_left: float | None = None
    forecast: bool = False  # an estimate given once before the work, which is worth leaving on the screen

    @property
    def time_left(self) -> str:
        if self.seconds_left is None:
            return ""
        return f"{about(self.seconds_left)} left"


# A progress callback. It may raise an exception to stop the job.
Watcher = Callable[[Progress], None]


def unwatched(progress: Progress) -> None:
    """Ignores a progress report."""


def code_version(code: sources.Sources) -> str:
    """Hashes the whole package. Most results are cheap, so any edit has them computed again."""
    return code.fingerprint(("",))


class Job(Record, Generic[Result]):
    """A piece of work, identified by its fields. A subclass declares those and implements `compute`.

        class CountWords(Job[dict[str, int]]):
            activity: ClassVar[str] = "Counting words"
            text: str

            def compute(self, report: Watcher) -> dict[str, int]:
                return Counter(self.text.split())

    The type argument says how the result is stored (see `gssl.store.values`); a job that needs its own files overrides
    `make` and `result` instead. Import heavy libraries inside `compute`, because the server imports every job.
    """

    # Otherwise `x: float = 1` would be 1 here and 1.0 in a worker, and the two would name different folders.
    model_config = ConfigDict(validate_default=True)

    lane: ClassVar[str] = "analysis"  # a job waits only behind others of its lane
    ends_worker: ClassVar[bool] = False  # whether its worker must be replaced afterwards
    code: str = Field(default_factory=lambda: code_version(sources.current()))  # the version of gssl that it asks for

    # What a subclass overrides

    @property
    def activity(self) -> str:
        """The text that a waiting user sees."""
        return "Computing"

    def compute(self, report: Watcher) -> Result:
        """Returns the result. A long job calls `report` now and then, which also lets it be cancelled."""
        raise NotImplementedError

    def make(self, entry: Entry, report: Watcher) -> None:
        """Computes the result and writes it into `entry`."""
        write_value(entry, "result", self.compute(report), self._result_type())

    def result(self) -> Result:
        """Reads the stored result of a job that is done."""
        return read_value(self.entry, "result", self._result_type())

    def explain(self, error: Exception) -> GsslError | None:
        """Returns a message for users about an unexpected exception of this job, if it has one."""
        return None

    @property
    def entry(self) -> Entry:
        """The folder that holds the result."""
        return result_entry(self)

    @property
    def done(self) -> bool:
        return self.entry.complete

    @property
    def runs_here(self) -> bool:
        """Whether this process has the code that the job asks for."""
        return self.code == code_version(sources.STARTED)

    # Running it

    def get(self, watch: Watcher = unwatched) -> Result:
        """Returns the result, computing it first if it is not stored."""
        self.execute(watch)
        return self.result()

    def execute(self, watch: Watcher = unwatched) -> bool:
        """Makes sure that the result is stored. Returns False if it already was, or if another process made it."""
        entry = self.entry
        if self.done:
            entry.touch()
            return False
        if not self.runs_here:  # gssl was edited after this process imported it
            with WorkerProcess() as worker:
                worker.run(self.request(), poll=lambda: watch(self.progress()))
            return True
        try:
            with disk_faults(self.activity), sources.as_started(), self._locked(entry, watch):
                if self.done:
                    return False
                self._make_with_progress(entry, watch)
                return True
        except MemoryError:
            raise GsslError(f"{self.activity} ran out of memory.") from None
        except GsslError:
            raise
        except Exception as error:
            if explained := self.explain(error):
                raise explained from error  # Python shows the traceback too, and a command only the message
            raise

    def progress(self) -> Progress:
        """Returns the latest report of whichever process is working on this job."""
        return self.entry.read_as(f"{SCRATCH}/progress", Progress) or Progress(message=self.activity)

    def request(self) -> Request:
        """Returns this job as JSON, for `of_request` in a worker. A user's class that it names goes with it."""
        kind, job = type(self), self.model_dump(mode="json")
        own = classes.for_worker(json.dumps(job, ensure_ascii=False))
        return {"module": kind.__module__, "kind": kind.__name__, "job": job, "classes": own}

    @staticmethod
    def of_request(request: Request) -> "Job[Any]":
        """Returns the job that a request describes."""
        classes.receive(request["classes"])
        return getattr(import_module(request["module"]), request["kind"]).model_validate(request["job"])

    @classmethod
    def _result_type(cls) -> Any:
        """Returns the X of the nearest base class that is written `Job[X]` or `SomeJob[X]`."""
        arguments = (base.__pydantic_generic_metadata__["args"] for base in cls.__mro__ if issubclass(base, Job))
        return next(filter(None, arguments))[0]

    @contextmanager
    def _locked(self, entry: Entry, watch: Watcher) -> Iterator[None]:
        """Holds the entry's lock. While another process has it, that one's progress is passed on."""
        lock = entry.lock()
        while not lock.is_locked:
            try:
                lock.acquire(timeout=REPORT_SECONDS)
            except Timeout:
                watch(self.progress())
        try:
            yield
        finally:
            lock.release()

    def _make_with_progress(self, entry: Entry, watch: Watcher) -> None:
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


# Returns a job's result: `Job.get` computes it in this process, and `gssl.ui.waiting.need` in a worker.
Getter = Callable[[Job[Any]], Any]
