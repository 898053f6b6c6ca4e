"""A worker process: `python -m gssl.jobs.worker LANE`.

It reads one JSON line per job from standard input and answers each with one line. It stays up between
jobs, so imports are paid once, and it ends when its input does, so it never outlives its server.
"""

import json
import os
import queue
import signal
import sys
import threading
import traceback
from typing import Any

from gssl.errors import Cancelled, GsslError
from gssl.jobs.job import Job, Progress
from gssl.settings import Record

CANCEL, READY = "cancel", "gssl worker ready"
NICENESS = "GSSL_WORKER_NICENESS"


class Answer(Record):
    failure: str = ""
    spent: bool = False  # the worker must be replaced
    other_code: bool = False  # it has not tried the job, which asks for another version of gssl


def trains(lane: str) -> bool:
    return lane.startswith("training")


def _warm_up(lane: str) -> None:
    if trains(lane):
        import gssl.training.loop  # noqa: F401
    elif lane == "scoring":
        import sklearn.cluster  # noqa: F401
    elif lane == "projection":
        import numpy as np

        from gssl.analysis.projection import umap_points

        umap_points(np.random.default_rng(0).random((40, 4)))  # the first ever takes numba over a minute


def _listen(requests: "queue.Queue[tuple[dict[str, Any], threading.Event]]") -> None:
    cancelled = threading.Event()
    for line in sys.stdin:
        if line.strip() == CANCEL:
            cancelled.set()
        else:
            cancelled = threading.Event()
            requests.put((json.loads(line), cancelled))
    os._exit(0)


def _work(request: dict[str, Any], cancelled: threading.Event) -> Answer:
    job = Job.of_request(request)
    if not job.runs_here:
        return Answer(failure="gssl's code was edited while this job waited. Ask for it again.", other_code=True)
    failure = _failure_of(job, cancelled)
    # A failed job's tensors live as long as its exception, so the device is looked at only now.
    device = sys.modules.get("gssl.training.device")
    lost = bool(failure and device and device.cuda_is_lost())
    if failure and device and not lost:
        device.release_memory()
    return Answer(failure=failure, spent=lost or job.ends_worker)


def _failure_of(job: Job[Any], cancelled: threading.Event) -> str:
    def watch(progress: Progress) -> None:
        if cancelled.is_set():
            raise Cancelled("Cancelled.")

    try:
        job.execute(watch)
    except GsslError as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"An unexpected {type(error).__name__} stopped the job. The server's log has the details."
    return ""


def main(lane: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then closes our input
    if hasattr(os, "nice"):
        os.nice(19 if lane == "projection" else int(os.environ.get(NICENESS, 0)) * (lane != "analysis"))
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a library's print must not pass for an answer
    requests: queue.Queue[tuple[dict[str, Any], threading.Event]] = queue.Queue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    _warm_up(lane)
    print(READY, file=answers, flush=True)
    while True:
        print(_work(*requests.get()).model_dump_json(), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
