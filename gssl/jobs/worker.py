"""Runs jobs as a worker process: `python -m gssl.jobs.worker NICENESS WARM_UP NAME`.

A worker reads one JSON line per job from standard input and answers each with one line. It stays up between
jobs, so imports are paid once, and it ends when its input does, so it never outlives its parent.
"""

import json
import os
import pkgutil
import queue
import signal
import sys
import threading
import traceback

from gssl.errors import Cancelled, FatalToProcess, GsslError
from gssl.jobs.job import Job, Progress
from gssl.jobs.worker_process import CALLERS_PATH, CANCEL, READY, Answer, Request

Inbox = queue.Queue[tuple[Request, threading.Event]]  # each request, with the event that cancels it


def _read_requests(inbox: Inbox) -> None:
    cancelled = threading.Event()
    for line in sys.stdin:
        if line.strip() == CANCEL:
            cancelled.set()
        else:
            cancelled = threading.Event()
            inbox.put((json.loads(line), cancelled))
    os._exit(0)


def _run(request: Request, cancelled: threading.Event) -> Answer:
    def stop_if_cancelled(progress: Progress) -> None:
        if cancelled.is_set():
            raise Cancelled("Cancelled.")

    job = Job.of_request(request)
    if not job.runs_here:
        return Answer(failure="gssl's code was edited while this job waited. Ask for it again.", other_code=True)
    failure = ""
    try:
        job.execute(stop_if_cancelled)
    except FatalToProcess as error:
        return Answer(failure=str(error), replace_worker=True)
    except GsslError as error:
        failure = str(error)
    except Exception as error:
        traceback.print_exc()
        failure = f"An unexpected {type(error).__name__} stopped the job. The server's log has the details."
    return Answer(failure=failure, replace_worker=job.ends_worker)


def main(niceness: int, warm_up: str) -> None:
    """Calls the function named by `warm_up` ("module:function", or empty), and then serves requests for ever."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then closes our input
    if hasattr(os, "nice"):
        os.nice(niceness)
    # The caller's folders come last, so that a file there that is named like a library cannot replace it.
    sys.path += [
        folder for folder in os.environ.get(CALLERS_PATH, "").split(os.pathsep) if folder not in ("", *sys.path)
    ]
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a library's print must not pass for an answer
    inbox = Inbox()
    threading.Thread(target=_read_requests, args=(inbox,), daemon=True).start()
    if warm_up:
        pkgutil.resolve_name(warm_up)()
    print(READY, file=answers, flush=True)
    while True:
        print(_run(*inbox.get()).model_dump_json(), file=answers, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])  # NAME only labels the process in `ps`
