"""Tests jobs, and the queue that runs them in real worker processes."""

import errno
import os
import subprocess
from dataclasses import dataclass

import numpy as np
import psutil
import pytest

from gssl.errors import GsslError
from gssl.jobs import lane, worker_process
from gssl.jobs.job import Job
from gssl.jobs.lane import LaneOptions
from gssl.jobs.manager import JobManager
from gssl.jobs.worker_process import Bounds, WorkerProcess
from gssl.settings import Record
from tests.conftest import until
from tests.jobs import Idle, IdleElsewhere, LoseGpu, Refuse

LONG = 100_000


@pytest.fixture
def new_manager():
    """Gives a function that makes a job manager whose lanes have the given options."""
    managers = []

    def new(**options):
        managers.append(JobManager(lambda name: LaneOptions(**options)))
        return managers[-1]

    yield new
    for manager in managers:
        manager.stop()


@pytest.fixture
def manager(new_manager):
    return new_manager()


def process_of(manager):
    return manager.lane(Idle.lane).worker.process


def until_under_way(job):
    until(lambda: job.progress().message == "Idling")


def outcome(ticket):
    assert ticket.ended.wait(90)
    return ticket.state


class Summary(Record):
    mean: float
    names: tuple[str, ...]


@dataclass
class Table:
    rows: np.ndarray
    total: int


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (Summary, Summary(mean=0.5, names=("a", "b"))),
        (dict[str, Summary], {"a": Summary(mean=1, names=())}),
        (list[float], [0.25, 2.0]),
        (np.ndarray, np.eye(2, dtype=np.float32)),
        (dict[str, Table], {"one": Table(np.arange(3), 3), "two": Table(np.zeros(0), 0)}),
    ],
)
def test_a_result_is_stored_and_read_by_the_jobs_type_argument(kind, value):
    class Constant(Job[kind]):
        def compute(self, report):
            return value

    assert Constant().execute() and not Constant().execute()
    assert repr(Constant().result()) == repr(value)


def test_one_job_is_shared_and_stops_only_when_all_have_left(manager):
    job = Idle(seconds=LONG)
    ticket = manager.submit(job, "ann")
    assert manager.submit(job, "bob") is ticket
    until_under_way(job)
    process = process_of(manager)

    queued, dropped = (manager.submit(Idle(label=label), "bob") for label in (1, 2))
    assert manager.lane(Idle.lane).ahead_of(dropped) == 2
    manager.cancel(dropped, "bob")
    assert outcome(manager.submit(IdleElsewhere(), "bob")) == "done"

    manager.cancel(ticket, "ann")
    assert ticket.state == "running"
    manager.cancel(ticket, "bob")
    assert [outcome(each) for each in (ticket, queued, dropped)] == ["cancelled", "done", "cancelled"]
    assert [each.job.done for each in (ticket, queued, dropped)] == [False, True, False]

    refused = manager.submit(Refuse(), "ann")
    assert (outcome(refused), refused.failure) == ("failed", "That cannot be done.")
    assert process_of(manager) is process


def test_a_dead_or_frozen_worker_costs_only_its_job(manager, monkeypatch):
    monkeypatch.setattr(lane, "KILL_AFTER_SECONDS", 0.2)
    killed, frozen, last = (manager.submit(Idle(seconds=seconds), "ann") for seconds in (LONG, LONG - 1, 0))
    until_under_way(killed.job)
    process_of(manager).kill()
    until_under_way(frozen.job)
    psutil.Process(process_of(manager).pid).suspend()
    manager.cancel(frozen, "ann")
    assert [outcome(ticket) for ticket in (killed, frozen, last)] == ["failed", "cancelled", "done"]
    assert "stopped unexpectedly" in killed.failure
    assert not (killed.job.done or killed.job.entry.being_made)


def test_a_lane_outlives_a_refused_process_and_a_print_at_start(new_manager, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    (tmp_path / "sitecustomize.py").write_text("print('Welcome', flush=True)")
    manager = new_manager(environment=os.environ | {"PYTHONPATH": str(tmp_path)})
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", refuse)
        refused = manager.submit(Idle(), "ann")
        assert outcome(refused) == "failed"
    assert refused.failure == "The worker process could not start: Cannot allocate memory."
    assert outcome(manager.submit(Idle(), "ann")) == "done"


def test_visitors_take_turns_and_joining_a_job_moves_it_up(manager):
    blocker = manager.submit(Idle(seconds=LONG), "host")
    until(lambda: blocker.state == "running")
    ahead_of = manager.lane(Idle.lane).ahead_of
    anns = [manager.submit(Idle(label=label), "ann") for label in (1, 2, 3)]
    bobs = manager.submit(Idle(label=4), "bob")
    assert [ahead_of(ticket) for ticket in (*anns, bobs)] == [1, 3, 4, 2]
    manager.submit(anns[2].job, "cy")
    assert [ahead_of(ticket) for ticket in (*anns, bobs)] == [1, 4, 3, 2]
    assert ahead_of(manager.submit(Idle(code="after an edit"), "di")) == 5


def test_a_job_is_stopped_at_its_bounds_and_the_next_one_runs(new_manager, monkeypatch):
    manager = new_manager(bounds=Bounds(seconds=LONG, memory=300_000_000))
    greedy, modest = (manager.submit(job, "ann") for job in (Idle(seconds=LONG, megabytes=300), Idle()))
    assert (outcome(greedy), outcome(modest)) == ("failed", "done")
    assert "limit of 0.3 GB" in greedy.failure

    with monkeypatch.context() as patch:
        patch.setattr(worker_process, "RESERVE_BYTES", 10**6)
        patch.setattr(worker_process, "free_host_memory", lambda: 0)
        crowded = manager.submit(Idle(seconds=LONG), "ann")
        assert outcome(crowded) == "failed" and "running out of memory" in crowded.failure

    slow = new_manager(bounds=Bounds(seconds=0.2, memory=10**12)).submit(Idle(seconds=LONG), "ann")
    assert outcome(slow) == "failed" and "limit of 0.2 seconds" in slow.failure
    assert not slow.job.entry.being_made


def test_one_visitors_slow_jobs_hold_up_nobody_else(new_manager, monkeypatch):
    monkeypatch.setattr(lane, "SLOW_JOB_SECONDS", 0)
    manager = new_manager(spares=2)
    anns = [manager.submit(Idle(seconds=LONG, label=label), "ann") for label in range(3)]
    assert outcome(manager.submit(Idle(), "bob")) == "done"
    assert [ticket.state for ticket in anns] == ["running", "queued", "queued"]


def test_a_worker_that_has_lost_its_gpu_is_replaced():
    with WorkerProcess() as worker:
        worker.start()
        first = worker.process
        with pytest.raises(GsslError, match="The GPU failed: CUDA error: an illegal memory access"):
            worker.run(LoseGpu().request())
        worker.run(Idle().request())
        assert Idle().done and first.poll() is not None
