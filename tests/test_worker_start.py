"""Whatever goes wrong as a worker starts, its lane goes on serving."""

import errno
import os

from gssl.jobs import manager
from gssl.jobs.manager import Lane, Ticket
from tests.jobs import Idle


def test_a_lane_outlives_a_refused_process_and_a_print_at_start(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    def outcome():
        lane.add(ticket := Ticket(Idle()))
        assert ticket.ended.wait(90)
        return ticket.state, ticket.failure

    (tmp_path / "sitecustomize.py").write_text("print('Welcome', flush=True)")
    lane = Lane("analysis", os.environ | {"PYTHONPATH": str(tmp_path)})
    try:
        lane.slots[0].worker.stop()
        with monkeypatch.context() as patch:
            patch.setattr(manager, "WorkerProcess", refuse)
            assert outcome() == ("failed", "The worker process could not start: Cannot allocate memory.")
        assert outcome() == ("done", "")
    finally:
        lane.stop()
