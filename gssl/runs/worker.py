"""A worker process: `python -m gssl.runs.worker LANE`.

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
from gssl.runs.job import Job, Progress

CANCEL = "cancel"
NICENESS = "GSSL_WORKER_NICENESS"


def _warm_up(lane: str) -> None:
    if lane.startswith("training"):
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


def _work(request: dict[str, Any], cancelled: threading.Event) -> str | None:
    """Why the job failed, if it did."""

    def watch(progress: Progress) -> None:
        if cancelled.is_set():
            raise Cancelled("Cancelled.")

    try:
        Job.of_request(request).execute(watch)
    except GsslError as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"An unexpected {type(error).__name__} stopped the job. The server's log has the details."
    return None


def main(lane: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then closes our input
    if hasattr(os, "nice"):
        os.nice(19 if lane == "projection" else int(os.environ.get(NICENESS, 0)) * (lane != "analysis"))
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a library's print must not pass for an answer
    requests: queue.Queue[tuple[dict[str, Any], threading.Event]] = queue.Queue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    _warm_up(lane)
    while True:
        print(json.dumps({"failure": _work(*requests.get())}), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
