"""Tests real servers with many visitors, a shared server's limits, and what happens when things break."""

import asyncio
import errno
import os
import shutil
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import psutil
import pytest
import requests
from streamlit.testing.v1 import AppTest
from websockets.exceptions import InvalidStatus

import gssl
from benchmarks.dashboard import dashboard
from benchmarks.visitor import visitor
from gssl.importing.reading import read_graph
from gssl.importing.request import ImportRequest
from gssl.jobs.job import Job
from gssl.jobs.worker_process import Bounds
from gssl.runs.cards import DescribeBuiltIns
from gssl.runs.estimate import estimate
from gssl.runs.loading import find_graph
from gssl.runs.run import Run, finished_runs
from gssl.runs.spec import plan
from gssl.server import limits, visitors, workers
from gssl.store import files
from gssl.store.ownership import Ownership
from gssl.store.paths import ASSETS
from gssl.training.memory import machine_memory
from gssl.views.library import page as library_page
from tests.conftest import is_alive, until
from tests.pages import labelled, settled, texts, visit

HANG_SECONDS = 600  # the tests wait on states; this only ends one that hangs
SHARED = {"GSSL_SHARED": "1"}
SAMPLE = {"file": ASSETS / "sample/edges.csv", "nodes": ASSETS / "sample/nodes.csv"}
# This server starts a worker only for a job, so it does not import UMAP and scikit-learn for nothing.
_START = """
from gssl.cli.main import main
from gssl.server import lifespan
lifespan.START_AFTER_SECONDS.clear()
main()
"""
ON_DEMAND = (sys.executable, "-c", _START, "app", "--port")


async def open_train_page(me, **options):
    await me.open("training", **options)
    await me.wait_until(lambda: not me.timers)


def test_thirty_visitors_on_two_servers_of_one_store_train_once():
    async def lecture(addresses):
        async with AsyncExitStack() as stack:
            everyone = [await stack.enter_async_context(visitor(addresses[number % 2])) for number in range(30)]
            for me in everyone:
                await open_train_page(me, graph="karate")
            assert all(await asyncio.gather(*(me.press("Train on") for me in everyone)))
            while not finished_runs():
                await asyncio.sleep(0.1)
            first = finished_runs()[0].outcome
            await asyncio.gather(*(me.wait_until(lambda me=me: "Test ROC AUC is" in me.text) for me in everyone))
        return first, everyone

    DescribeBuiltIns().execute()  # here, where torch is already imported
    with (
        dashboard(ON_DEMAND, env=os.environ | SHARED) as (one, _),
        dashboard(ON_DEMAND, env=os.environ | SHARED) as (other, _),
    ):
        first, everyone = asyncio.run(asyncio.wait_for(lecture([one, other]), HANG_SECONDS))
    (run,) = finished_runs()
    assert run.outcome == first
    assert len(Ownership(run.id).owners() - {"host"}) == 30
    assert [error for me in everyone for error in me.errors] == []


def test_a_result_that_arrives_while_a_page_is_drawn_is_shown(figures):
    def page():
        import streamlit as st

        from gssl.ui.waiting import peek, ready
        from tests.jobs import Idle

        st.text(f"Result: {peek(Idle())}")
        Idle().execute()  # as a worker might, just now
        ready(Idle())

    assert AppTest.from_function(page, default_timeout=60).run().text[0].value == "Result: 0"


def test_a_killed_worker_and_a_killed_server_lose_nothing_and_leave_no_orphan():
    gssl.import_graph(name="mine", **SAMPLE)
    finished = gssl.train("dgmae", "mine", epochs=2)
    endless = plan("dgmae", finished.run.spec.graph, Job.get, settings={"epochs": 100_000})
    Run(endless).entry.write_json("spec", endless.model_dump())  # a link to it fills in the form

    async def start_training(me):
        await open_train_page(me, run=endless.run_id)
        assert await me.press("Train on")
        await me.wait_until(lambda: any("Epoch" in bar.text for bar in me.shown("progress")))

    async def break_things(address, server):
        async with visitor(address) as me:
            await start_training(me)
            next(child for child in server.children() if child.cmdline()[-1] == "training").kill()
            await me.wait_until(lambda: "worker process stopped unexpectedly" in me.text)
            await start_training(me)
            children = server.children()
            server.kill()
            return me.query, children

    with dashboard() as (address, pid):
        query, children = asyncio.run(asyncio.wait_for(break_things(address, psutil.Process(pid)), HANG_SECONDS))
    until(lambda: not any(map(is_alive, children)))

    async def come_back(address):
        async with visitor(address) as me:
            await open_train_page(me, run=query.partition("run=")[2][:16])
            return me.text

    with dashboard(ON_DEMAND) as (address, _):
        assert "was interrupted" in asyncio.run(come_back(address))
    assert finished_runs() == [finished.run] and gssl.train("dgmae", "mine", epochs=2).scores == finished.scores


def test_a_password_guards_pages_and_sockets():
    async def connect(address):
        async with visitor(address):
            pass

    with (
        dashboard(ON_DEMAND, env=os.environ | {"GSSL_PASSWORD": "sésame"}) as (address, _),
        requests.Session() as browser,
    ):
        browser.trust_env = False
        assert [browser.get(address + path).status_code for path in ("/", "/_stcore/host-config")] == [401, 401]
        with pytest.raises(InvalidStatus):
            asyncio.run(connect(address))
        assert "not the password" in browser.post(address, {"password": "guess"}).text
        entered = browser.post(f"{address}/pairs?graph=karate", {"password": "sésame"})
        assert (entered.status_code, entered.url) == (200, f"{address}/pairs?graph=karate")


def test_a_full_disk_names_the_cause_and_loses_nothing(monkeypatch, home):
    gssl.import_graph(name="mine", **SAMPLE)
    before = gssl.train("dgmae", "mine", epochs=2)
    write = files.write_arrays

    def full(path, arrays):
        if path.stem in ("embedding", "graph"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, arrays)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write_arrays", full)
        for attempt in (
            lambda: gssl.train("dgmae", "mine", epochs=3),
            lambda: gssl.import_graph(SAMPLE["file"], "mine", replace=True),
        ):
            with pytest.raises(gssl.GsslError, match="No space left on device"):
                attempt()
    assert [folder.name for folder in (home / "runs").iterdir()] == [before.run_id]
    assert gssl.train("dgmae", "mine", epochs=2).cached and not gssl.train("dgmae", "mine", epochs=3).cached


def test_a_truncated_run_is_not_served(figures):
    first = gssl.train("dgmae", "karate", epochs=2)
    rows = first.embedding
    os.truncate(first.run.entry.folder / "embedding.npz", 100)
    assert "interrupted or damaged" in texts(visit("embeddings", run=first.run_id)) and finished_runs() == []
    again = gssl.train("dgmae", "karate", epochs=2)
    assert not again.cached and (again.embedding == rows).all()


def test_what_an_earlier_release_stored_still_opens(home, figures):
    shutil.copytree(Path(__file__).parent / "store-format-1", home)
    graph = gssl.load("office")
    (run,) = finished_runs()
    assert (graph.node_count, graph.class_count, list(graph.attributes)) == (60, 3, ["office", "years", "messages"])
    assert graph.digest == run.spec.graph.digest and run.embedding().shape == (60, 8) and run.outcome.frames == (0, 1)
    for page in ("train", "similarity", "simrank", "embeddings"):
        figures.clear()
        assert not visit(page, run=run.id).error and figures
    assert "Test accuracy is" in texts(visit("train", run=run.id))


@pytest.fixture
def act_as(monkeypatch):
    """Makes the server a shared one, and gives a function that switches to the named visitor."""
    monkeypatch.setenv("GSSL_SHARED", "1")
    return lambda name: monkeypatch.setattr(visitors, "_cookie_token", lambda: name)


def test_visitors_see_only_their_own_imports_and_what_the_host_shares(act_as, figures):
    gssl.import_graph(SAMPLE["file"], "private")
    gssl.import_graph(SAMPLE["file"], "handout", share=True)
    act_as("ann")
    visitors.library().add_graph(*read_graph(ImportRequest(**{key: str(path) for key, path in SAMPLE.items()}), "anns"))
    assert labelled(visit("graph").selectbox, "Graph").options[:3] == ["handout", "anns", "Words dial"]
    act_as("bob")
    assert labelled(visit("graph").selectbox, "Graph").options[:2] == ["handout", "Words dial"]
    assert all("Unknown graph" in visit("graph", graph=name).error[0].value for name in ("anns", "private"))
    assert "imported nothing" in texts(visit("library", view="Imports"))


def test_a_visitor_deletes_only_what_nobody_else_asked_for(act_as, monkeypatch):
    monkeypatch.setattr(library_page, "selection", lambda: type("Selection", (), {"run": ""}))
    hosts, theirs = (gssl.train("raw", graph).run for graph in ("karate", "southern-women"))
    Ownership(theirs.id).clear()  # as if only visitors had asked for it
    for name in ("ann", "bob"):
        act_as(name)
        Ownership(theirs.id).add(visitors.owner())
        visitors.own_run(hosts.id)
    for name, left in (("ann", 2), ("bob", 1)):
        act_as(name)
        for run in (hosts, theirs):
            library_page._delete(run)
        assert len(finished_runs()) == left
    assert finished_runs() == [hosts]


def test_a_shared_server_has_limits(act_as, figures, monkeypatch):
    act_as("ann")
    assert "at most 25,000 nodes" in visit("graph", graph="synthetic:nodes=30000").error[0].value.replace("\\", "")
    assert "edges" in visit("graph", graph="synthetic:nodes=20000,degree=900").error[0].value
    test = visit("train", graph="karate")
    labelled(test.number_input, "Epochs").set_value(1001).run()
    test.button(key="train").click()
    assert "1,000 epochs, not 1,001" in settled(test).error[0].value.replace("\\", "")
    assert workers.lane_options("scoring").bounds == Bounds(seconds=120, memory=min(4 * 10**9, machine_memory() // 2))
    wide = plan(
        "dgmae", find_graph("words:nodes=4000", Job.get), Job.get, settings={"width": 8192, "epochs": 1}, device="cpu"
    )
    with pytest.raises(gssl.GsslError, match=r"is shared, so it allows .* GB\. With width="):
        limits.admit_run(wide, estimate(wide, Job.get))
    monkeypatch.setenv("GSSL_MAX_QUEUED", "2")
    test = visit("compare", first="karate", second="southern-women")
    test.button(key="train-all").click()
    assert "2 waiting jobs" in settled(test).error[0].value and finished_runs() == []
