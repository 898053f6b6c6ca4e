"""The server's queue, with real worker processes."""

import subprocess
import sys
import time

import psutil
import pytest

from gssl.jobs import manager as manager_module
from gssl.jobs import worker_process
from gssl.jobs.job import Job
from gssl.jobs.manager import JobManager
from gssl.jobs.worker_process import Bounds
from gssl.runs.graph_jobs import GraphStatistics
from gssl.runs.loading import find_graph
from gssl.runs.spec import plan
from gssl.runs.train import Train
from tests.jobs import Idle, LoseGpu

LONG = 100_000


@pytest.fixture
def manager():
    jobs = JobManager()
    yield jobs
    jobs.stop()


def training(**settings):
    return Train(spec=plan("dgmae", find_graph("karate", Job.get), Job.get, settings={"width": 16, **settings}))


def worker_of(manager, lane="training"):
    return manager.lane(lane).slots[0].worker.process


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def outcome(ticket):
    assert ticket.ended.wait(90)
    return ticket.state


def test_one_job_is_shared_and_stops_only_when_all_have_left(manager):
    job = training(epochs=LONG)
    ticket = manager.submit(job, "ann")
    assert manager.submit(job, "bob") is ticket
    until(lambda: job.progress().seconds_left)
    worker = worker_of(manager).pid

    queued, dropped = (manager.submit(training(epochs=epochs), "bob") for epochs in (2, 3))
    assert manager.lane("training").ahead_of(dropped) == 2
    manager.cancel(dropped, "bob")
    assert outcome(manager.submit(GraphStatistics(graph=job.spec.graph), "bob")) == "done"  # its lane is free

    manager.cancel(ticket, "ann")
    assert ticket.state == "running"
    manager.cancel(ticket, "bob")
    assert [outcome(each) for each in (ticket, queued, dropped)] == ["cancelled", "done", "cancelled"]
    assert [each.job.done for each in (ticket, queued, dropped)] == [False, True, False]
    assert worker_of(manager).pid == worker

    refused = manager.submit(training(heads=5), "ann")
    assert (outcome(refused), refused.failure) == ("failed", "heads (5) must divide width (16).")


def test_a_dead_or_deaf_worker_costs_only_its_job(manager, monkeypatch):
    monkeypatch.setattr(manager_module, "KILL_AFTER_SECONDS", 0.2)
    jobs = [training(epochs=epochs) for epochs in (LONG, LONG - 1, 2)]
    killed, frozen, last = (manager.submit(job, "ann") for job in jobs)
    until(jobs[0].result().latest)
    worker_of(manager).kill()
    until(jobs[1].result().latest)
    psutil.Process(worker_of(manager).pid).suspend()
    manager.cancel(frozen, "ann")
    assert [outcome(ticket) for ticket in (killed, frozen, last)] == ["failed", "cancelled", "done"]
    assert "stopped unexpectedly" in killed.failure
    assert not (jobs[0].done or jobs[0].entry.being_made)


def test_workers_end_with_a_killed_server():
    script = (
        "from gssl.jobs.manager import Lane; print(Lane('analysis').slots[0].worker.process.pid, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        worker = psutil.Process(int(server.stdout.readline()))
        server.kill()

    def ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(ended)


def test_visitors_take_turns_and_joining_a_job_moves_it_up(manager):
    blocker = manager.submit(training(epochs=LONG), "host")
    until(lambda: blocker.state == "running")
    anns = [manager.submit(training(epochs=epochs), "ann") for epochs in (1, 2, 3)]
    bobs = manager.submit(training(epochs=4), "bob")
    assert [manager.lane("training").ahead_of(ticket) for ticket in (*anns, bobs)] == [1, 3, 4, 2]
    manager.submit(anns[2].job, "cy")
    assert [manager.lane("training").ahead_of(ticket) for ticket in (*anns, bobs)] == [1, 4, 3, 2]
    after_an_edit = manager.submit(training(epochs=5).model_copy(update={"code": "newer"}), "di")
    assert manager.lane("training").ahead_of(after_an_edit) == 5


def test_a_job_is_stopped_at_its_bounds_and_the_next_one_runs(manager, monkeypatch):
    manager.bounds = lambda lane: Bounds(seconds=LONG, memory=400_000_000)
    greedy, modest = (manager.submit(job, "ann") for job in (Idle(seconds=LONG, megabytes=500), Idle()))
    assert (outcome(greedy), outcome(modest)) == ("failed", "done") and "limit of 0.4 GB" in greedy.failure
    manager.lane("analysis").bounds = Bounds(seconds=LONG, memory=10**12)
    with monkeypatch.context() as patch:
        patch.setattr(worker_process, "RESERVE_BYTES", 10**6)
        patch.setattr(worker_process, "free_host_memory", lambda: 0)
        crowded = manager.submit(Idle(seconds=LONG), "ann")
        assert outcome(crowded) == "failed" and "running out of memory" in crowded.failure
    manager.lane("analysis").bounds = Bounds(seconds=0.2, memory=10**12)
    slow = manager.submit(Idle(seconds=LONG), "ann")
    assert outcome(slow) == "failed" and "limit of 0.2 seconds" in slow.failure and not slow.job.entry.being_made


def test_one_visitors_slow_jobs_hold_up_nobody_else(manager, monkeypatch):
    monkeypatch.setattr(manager_module, "HELD_UP_SECONDS", 0)
    anns = [manager.submit(Idle(seconds=LONG + number), "ann") for number in range(3)]
    assert outcome(manager.submit(Idle(), "bob")) == "done"
    assert [ticket.state for ticket in anns] == ["running", "queued", "queued"]


def test_a_worker_that_has_lost_its_gpu_is_replaced(manager):
    first = worker_of(manager, "analysis")
    lost, after = (manager.submit(job, "ann") for job in (LoseGpu(), Idle()))
    assert (outcome(lost), outcome(after)) == ("failed", "done")
    assert "The GPU failed: CUDA error: an illegal memory access" in lost.failure
    assert first.poll() is not None and worker_of(manager, "analysis") is not first
