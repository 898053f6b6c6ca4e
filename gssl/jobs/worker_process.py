"""The server's end of a worker process, which stops a job that goes past its bounds."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import psutil

from gssl.jobs.job import Job
from gssl.jobs.worker import CANCEL, READY, Answer
from gssl.store import paths
from gssl.training.memory import free_host_memory

WATCH_SECONDS = 0.1
RESERVE_BYTES = 10**9  # a worker may always have this much, though many at their bound would exceed the machine


@dataclass(frozen=True)
class Bounds:
    """The most that one job may take. Memory is the whole worker's, in bytes."""

    seconds: float
    memory: int


class WorkerProcess:
    def __init__(self, lane: str, environment: Mapping[str, str]) -> None:
        environment = dict(environment)
        if (paths.APP / "gssl").is_dir():  # a checkout need not be installed
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(paths.APP), environment.get("PYTHONPATH")]))
        command = [sys.executable, "-P", "-m", "gssl.jobs.worker", lane]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )
        self._ready, self._lines = threading.Event(), queue.Queue[str]()
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def begin(self, job: Job[Any]) -> None:
        self._send(json.dumps(job.request()))

    def cancel(self) -> None:
        self._send(CANCEL)

    def answer(self, bounds: Bounds | None) -> Answer:
        """Waits for the job to end. The time that the worker takes to start does not count against it."""
        started = time.monotonic()
        while True:
            with contextlib.suppress(queue.Empty):
                line = self._lines.get(timeout=WATCH_SECONDS if bounds else None)
                return Answer.model_validate_json(line) if line else Answer(failure=self._cause_of_death(), spent=True)
            if not self._ready.is_set():
                started = time.monotonic()
            elif bounds and (excess := self._excess(bounds, time.monotonic() - started)):
                return Answer(failure=f"This server is shared, so it stopped the job at {excess}.", spent=True)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            assert self.process.stdin
            self.process.stdin.close()

    def _excess(self, bounds: Bounds, seconds: float) -> str:
        with contextlib.suppress(psutil.Error):
            used = psutil.Process(self.process.pid).memory_info().rss
            if used > bounds.memory:
                return f"its limit of {bounds.memory / 1e9:.3g} GB of memory"
            if used > RESERVE_BYTES and free_host_memory() < RESERVE_BYTES / 2:
                return f"{used / 1e9:.1f} GB, because the machine was running out of memory"
        return f"its limit of {bounds.seconds:g} seconds" if seconds > bounds.seconds else ""

    def _cause_of_death(self) -> str:
        if self._ready.is_set():
            return "The worker process stopped unexpectedly, perhaps for lack of memory."
        return "The worker process could not start. The server's log has the cause."

    def _send(self, line: str) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # a dead worker shows itself by giving no answer
            self.process.stdin.write(line + "\n")
            self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                if self._ready.is_set():
                    self._lines.put(line)
                elif line.strip().endswith(READY):
                    self._ready.set()
                else:  # printed by an import, before the worker could keep its output for answers
                    sys.stderr.write(line)
        self._lines.put("")
