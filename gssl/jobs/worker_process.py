"""Starts a worker process, sends it requests, and stops it when a job exceeds its bounds."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import psutil

from gssl.errors import GsslError
from gssl.settings import Record
from gssl.store import paths
from gssl.training.memory import free_host_memory

POLL_SECONDS = 0.1
CALLERS_PATH = "GSSL_CALLERS_PATH"  # the `sys.path` of the process that starts a worker
RESERVE_BYTES = 10**9  # a worker may always have this much, though many at their bound would exceed the machine

# The lines that cross the pipes: a Request or CANCEL goes to the worker, and READY and then Answers come back.
CANCEL = "cancel"
READY = "gssl worker ready"
Request = dict[str, Any]


class Answer(Record):
    """A worker's reply to one request."""

    failure: str = ""
    replace_worker: bool = False
    other_code: bool = False  # the worker did not try the job, which asks for another version of gssl


@dataclass(frozen=True)
class Bounds:
    """The most time and memory that one job may take."""

    seconds: float
    memory: int  # bytes of the whole worker


@dataclass(frozen=True)
class WorkerOptions:
    """Says how a worker is started and limited."""

    warm_up: Callable[[], None] | None = None  # a module-level function, which the worker calls before its first job
    niceness: int = 0
    bounds: Bounds | None = None
    environment: Mapping[str, str] | None = None  # None is this process's own


class WorkerProcess:
    """A worker, which is started when a job needs it and again after it has died. As a context, it stops at the end."""

    def __init__(self, name: str = "worker", options: WorkerOptions | None = None) -> None:
        self.name = name
        self.options = options or WorkerOptions()
        self.process: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def run(self, request: Request, poll: Callable[[], None] | None = None) -> None:
        """Runs one job to its end, calling `poll` meanwhile. Raises a GsslError if the job fails."""
        self.send(request)
        answer = self.wait(poll)
        if answer.other_code:  # a new process has the code that is on disk
            self.stop()
            self.send(request)
            answer = self.wait(poll)
        if answer.failure:
            raise GsslError(answer.failure)

    def start(self) -> None:
        """Starts the process, unless it is running."""
        if self.process and self.process.poll() is None:
            return
        self.stop()
        try:
            self.process = subprocess.Popen(
                self._command(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=self._environment()
            )
        except OSError as error:  # the system has no room for another process
            raise GsslError(f"The worker process could not start: {error.strerror}.") from None
        self._ready = threading.Event()
        self._answers = queue.Queue[str]()
        threading.Thread(target=_read, args=(self.process.stdout, self._ready, self._answers), daemon=True).start()

    def send(self, request: Request) -> None:
        """Hands the worker a job, whose answer `wait` returns."""
        self.start()
        self._write(json.dumps(request))

    def cancel(self) -> None:
        """Asks the current job to stop at its next progress report."""
        self._write(CANCEL)

    def wait(self, poll: Callable[[], None] | None = None) -> Answer:
        """Returns the answer to the job that was sent. A worker that has died or must be replaced is stopped."""
        answer = self._next_answer(poll)
        if answer.replace_worker:
            self.stop()
        return answer

    def stop(self) -> None:
        """Kills the process. A job that is under way fails."""
        process, self.process = self.process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with contextlib.suppress(OSError):
                process.stdin.close()

    def _command(self) -> list[str]:
        warm_up = self.options.warm_up
        function = f"{warm_up.__module__}:{warm_up.__name__}" if warm_up else ""
        return [sys.executable, "-P", "-m", "gssl.jobs.worker", str(self.options.niceness), function, self.name]

    def _environment(self) -> dict[str, str]:
        environment = dict(self.options.environment or os.environ)
        if (paths.APP / "gssl").is_dir():  # a checkout need not be installed
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(paths.APP), environment.get("PYTHONPATH")]))
        environment[CALLERS_PATH] = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
        return environment

    def _next_answer(self, poll: Callable[[], None] | None) -> Answer:
        started = time.monotonic()
        while True:
            with contextlib.suppress(queue.Empty):
                if line := self._answers.get(timeout=POLL_SECONDS):
                    return Answer.model_validate_json(line)
                return Answer(failure=self._cause_of_death(), replace_worker=True)
            if poll:
                poll()
            if not self._ready.is_set():
                started = time.monotonic()  # the worker's start does not count against the job
            elif bound := self._exceeded_bound(time.monotonic() - started):
                return Answer(failure=f"This server is shared, so it stopped the job at {bound}.", replace_worker=True)

    def _exceeded_bound(self, seconds: float) -> str:
        """Words the bound that the job has exceeded, if any."""
        bounds, process = self.options.bounds, self.process
        if not (bounds and process):
            return ""
        with contextlib.suppress(psutil.Error):
            used = psutil.Process(process.pid).memory_info().rss
            if used > bounds.memory:
                return f"its limit of {bounds.memory / 1e9:.3g} GB of memory"
            if used > RESERVE_BYTES and free_host_memory() < RESERVE_BYTES / 2:
                return f"{used / 1e9:.1f} GB, because the machine was running out of memory"
        return f"its limit of {bounds.seconds:g} seconds" if seconds > bounds.seconds else ""

    def _cause_of_death(self) -> str:
        if self._ready.is_set():
            return "The worker process stopped unexpectedly, perhaps for lack of memory."
        return "The worker process could not start. The server's log has the cause."

    def _write(self, line: str) -> None:
        process = self.process
        if process and process.stdin:
            with contextlib.suppress(OSError, ValueError):  # a dead worker shows itself by giving no answer
                process.stdin.write(line + "\n")
                process.stdin.flush()


def _read(output: IO[str], ready: threading.Event, answers: "queue.Queue[str]") -> None:
    """Queues a worker's answers, and an empty line when the worker has ended."""
    with output:
        for line in output:
            if ready.is_set():
                answers.put(line)
            elif line.strip().endswith(READY):
                ready.set()
            else:  # an import printed it, before the worker could reserve its output for answers
                sys.stderr.write(line)
    answers.put("")
