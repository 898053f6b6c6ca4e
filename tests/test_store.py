"""Tests that the store loses nothing: not the user's own files, not another's runs, and nothing to a damaged file."""

import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import gssl
from gssl.data import stored
from gssl.experiments.evaluation import Evaluate
from gssl.jobs import manager
from gssl.jobs.job import Job
from gssl.library import eviction
from gssl.library.deleting import delete_runs, forget_visitors
from gssl.library.imports import Library
from gssl.library.job_entries import hold_inputs
from gssl.library.records import Import
from gssl.methods.registry import ADDED
from gssl.runs.estimate import estimate
from gssl.runs.run import Outcome, Run, finished_runs
from gssl.runs.spec import plan
from gssl.runs.train import Train
from gssl.server import visitors
from gssl.store.entry import MARKER, Entry
from gssl.store.holds import held
from gssl.store.ownership import HOST, Ownership
from tests.conftest import random_graph
from tests.pages import labelled, settled, texts, visit
from tests.test_library import EDGES, NODES, command, files  # noqa: F401
from tests.test_serving import act_as  # noqa: F401

RELEASED = Path(__file__).parent / "store-format-1"
HEX = "0123456789abcdef"
ANN = "a" * 24
BOB = "b" * 24
GARBLINGS = {
    "noise": lambda text: b"\xff" * len(text),
    "list": lambda text: b"[1]".ljust(len(text)),
    "object": lambda text: b'{"a":1}'.ljust(len(text)),
}


@pytest.fixture
def evict(monkeypatch):
    """Evicts all that may be evicted."""

    def trim():
        with monkeypatch.context() as patch:
            patch.setenv("GSSL_STORE_GB", "1e-9")
            patch.setattr(eviction, "_age", lambda folder: 1e9)
            eviction.trim()

    return trim


@pytest.fixture
def spec_on():
    raw = plan("raw", stored.store(random_graph(99)), Job.get)
    return lambda graph, **changes: raw.model_copy(update={"graph": graph} | changes)


def stored_run(spec, *owners):
    """Returns a finished run with these owners, without the cost of training."""
    outcome = Outcome(seconds=1, peak_bytes=1, finished=1, frames=(0,), chosen_epoch=0, collapsed=False, versions={})
    run = Run(spec)

    def write(entry):
        entry.write_json("spec", spec.model_dump())
        entry.write_json("outcome", outcome.model_dump())

    run.entry.create(write)
    for owner in owners:
        Ownership(run.id).add(owner)
    return run


def import_as(owner, name, seed=0, shared=False):
    return Library(owner).add_graph(replace(random_graph(seed), name=name), None, True, shared)


def garble(path, how):
    path.write_bytes(GARBLINGS[how](path.read_bytes()))


def put(folder, *names):
    for name in names:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text('{"status": "mine"}')


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_users_own_files_outlast_every_kind_of_deletion(home, tmp_path, evict, spec_on):
    graph = import_as(HOST, "g").graph
    moved = stored_run(spec_on(graph))
    outside = shutil.move(moved.entry.folder, tmp_path / "outside")
    kinds = ("runs", "uploads", "graphs", "embeddings", "derived", "results", "claims", "imports")
    for kind in kinds:
        put(home / kind, "notes.txt", "june/notes.txt", f"{HEX}/{MARKER}", f"{HEX}/{HEX}.json", f"{HEX}/{HEX}/a.txt")
        shutil.copytree(outside, home / kind / "my copy")
        (home / kind / moved.id).symlink_to(outside)
    put(home, f"derived/{graph.digest}/notes.txt", f"results/{graph.digest}/{moved.id}/notes.txt")
    before = contents(tmp_path)
    theirs = {path: text for path, text in before.items() if text == b'{"status": "mine"}' or "my copy" in path.parts}
    theirs |= contents(outside)

    evict()
    forget_visitors()
    Library().deletion("g").carry_out()
    delete_runs([HEX, moved.id])
    for name in (HEX, moved.id):
        with pytest.raises(gssl.GsslError, match="is in the way"):
            Entry.at("runs", name).make(lambda entry: None)
    assert theirs.items() <= contents(tmp_path).items() and all((home / kind / moved.id).exists() for kind in kinds)
    assert eviction.sizes().keys() <= {graph.entry.folder}


def test_what_the_released_format_stored_is_evicted_and_deleted(home, evict):
    shutil.copytree(RELEASED, home)
    put(home, f"runs/{HEX}/scratch/progress.json", f"uploads/{HEX}/file0/edges.csv", f"derived/{HEX}/{HEX}/x.json")
    (home / "derived" / HEX / HEX / MARKER).write_text('{"format": 1, "files": {"x.json": 18}}')
    evict()
    assert files(home) == {"graphs", "imports"}
    Library().deletion("office").carry_out()
    assert files(home) == set()


@pytest.mark.parametrize("seed", range(3))
def test_nobody_loses_anything_to_a_visitor_or_to_eviction(seed, home, evict, spec_on):
    """Takes random steps as three owners, and checks after each that all that should have stayed is there."""
    rng = random.Random(seed)
    asked = set()  # (run id, owner)
    kept = set()  # (run id, owner)
    waiting = []  # (spec, hold)
    named = {}  # items by owner, name and, for an embedding, its graph
    evict()

    def request(library):
        item = rng.choice(library.items())
        added = {"method": ADDED, "settings": {"content": item.content}} if item.parent else {}
        return spec_on(item.graph, seed=rng.randrange(2), **added)

    for _ in range(120):
        library = Library(owner := rng.choice([HOST, ANN, BOB]))
        mine = sorted(run for run, by in asked if by == owner)
        must_stay = {run for run, _ in asked}
        step = rng.choice(["import", "embed", "train", "train", "keep", "queue", "drop", "delete", "evict", "forget"])
        try:
            if step == "import" or not library.items():
                item = import_as(owner, rng.choice("xy"), rng.randrange(3), owner == HOST and rng.random() < 0.5)
                named[owner, item.name, None] = item
            elif step == "embed":
                item = library.add_embedding("e", request(library).graph, np.full((30, 2), rng.randrange(2)), True)
                named[owner, "e", item.graph.digest] = item
            elif step == "train":
                asked.add((stored_run(request(library), owner).id, owner))
            elif step == "keep" and mine:
                Ownership(run := rng.choice(mine)).keep(owner)
                kept.add((run, owner))
            elif step == "queue" and waiting:
                waiting.pop()[1].release()
            elif step == "queue":
                Ownership((spec := request(library)).run_id).add(owner)
                waiting.append((spec, hold_inputs(Train(spec=spec))))
            elif step == "drop" and mine:
                delete_runs([run := rng.choice(mine)], owner)
                must_stay = {run for run, by in asked if by != owner} if owner != HOST else must_stay - {run}
            elif step == "delete" and library.own():
                item = rng.choice(library.own())
                deletion = library.deletion(item.name, item.parent)
                announced = set(deletion.kept_runs)
                deletion.carry_out()
                must_stay = {run for run, by in asked if owner not in (by, HOST)} | {run for run, _ in kept} - announced
                named = {key: it for key, it in named.items() if key[0] != owner or it in library.own()}
                assert item not in library.own()
            elif step == "evict":
                evict()
                must_stay = {run for run, _ in kept}
            elif step == "forget" and rng.random() < 0.3:
                forget_visitors()
                must_stay = {run for run, by in asked if by == HOST}
                named = {key: item for key, item in named.items() if key[0] == HOST}
                assert not Library(ANN).own() and not Library(BOB).own()
        except gssl.GsslError as error:
            assert "training or waiting" in str(error) and waiting
        runs = {run.id: run.spec for run in finished_runs()}
        assert must_stay <= runs.keys()
        for spec in [*runs.values(), *(spec for spec, _ in waiting)]:
            assert spec.graph.entry.complete and (not spec.added_embedding or spec.added_embedding.complete)
        for (by, *_), item in named.items():
            assert item in Library(by).own() and item.graph.entry.complete
            assert Entry.at(f"{item.kind}s", item.content).complete
        lost = {(run, by) for run, by in asked if run not in runs or by not in Ownership(run).owners()}
        assert step in ("evict", "forget") or owner == HOST or {by for _, by in lost} <= {owner}
        asked -= lost
        kept -= lost

    for _, hold in waiting:
        hold.release()
    forget_visitors()
    delete_runs([run.id for run in finished_runs()])
    evict()
    while own := Library().own():
        Library().delete(own[0])
    assert files(home) <= {"claims"}


def test_a_visitors_deletion_takes_all_that_is_only_theirs(home, spec_on):
    hosts = stored_run(spec_on(import_as(HOST, "g").graph), HOST)
    Ownership(hosts.id).keep(HOST)
    import_as(HOST, "g", seed=1)  # now only the host's run needs that graph
    twin, private = import_as(ANN, "twin"), import_as(ANN, "private", seed=2)
    anns = [stored_run(spec_on(item.graph, seed=1), ANN) for item in (twin, private)]
    for owner, name in ((HOST, HEX), (ANN, HEX[::-1])):
        Entry.at("uploads", name).write_json("owner", owner)
    Ownership(anns[1].id).add(BOB)  # he came by a link
    Library(ANN).delete(twin)
    Library(ANN).delete(private)
    assert {run.id for run in finished_runs()} == {hosts.id, anns[1].id} and private.graph.entry.complete
    forget_visitors()
    assert finished_runs() == [hosts] and hosts.spec.graph.entry.complete and not private.graph.entry.folder.exists()
    assert [path.name for path in (home / "uploads").iterdir()] == [HEX]


def test_the_command_and_the_page_name_kept_runs_before_they_go(command, figures, spec_on):  # noqa: F811
    item = import_as(HOST, "g")
    kept, other = (stored_run(spec_on(item.graph, seed=seed), HOST) for seed in range(2))
    command("keep", kept.id)
    status, _, error = command("delete", "--graph", "g")
    assert status == 2 and kept.id in error and other.id not in error and len(finished_runs()) == 2

    page = visit("library", view="Imports")
    page.session_state[f"delete-graph-{item.added}"] = True
    assert kept.id in texts(settled(page)) and other.id not in texts(page)
    assert command("delete", "--graph", "g", "--yes")[0] == 0 and finished_runs() == []


def test_the_library_shows_baselines_only_if_kept_or_asked_for(figures, spec_on):
    graph = import_as(HOST, "g").graph
    kept, _, trained = (stored_run(spec_on(graph, seed=seed, settings={"epochs": seed // 2})) for seed in range(3))
    Ownership(kept.id).keep(HOST)
    page = visit("library", view="Runs")
    assert set(page.dataframe[0].value["Run"]) == {kept.id, trained.id}
    labelled(page.toggle, "Show baselines (1)").set_value(True)
    assert len(settled(page).dataframe[0].value) == 3


def test_a_hold_is_seen_by_other_processes_and_ends_with_its_own(evict):
    graph = stored.store(random_graph(0))
    script = f"from gssl.store.holds import Hold; Hold([{graph.digest!r}], 'run'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        evict()
        assert graph.entry.complete and held() == {"run": {graph.digest}}
        holder.kill()
    evict()
    assert not graph.entry.complete and held() == {}


@pytest.mark.parametrize("how", GARBLINGS)
@pytest.mark.parametrize(("name", "released"), [("office", True), ("mine", False)])
def test_an_unreadable_record_loses_nothing_and_stops_nothing(how, name, released, home, command, evict):  # noqa: F811
    if released:
        shutil.copytree(RELEASED, home)
    else:
        import_as(HOST, name)
    graph = Library().graphs()[name]
    other = import_as(HOST, "other", 1).graph
    loose = stored.store(random_graph(2))
    garble(Import.path_of(HOST, name, None), how)
    evict()
    status, _, warning = command("delete", "--graph", "other")
    assert status == 0 and "is damaged" in warning and finished_runs() == []
    assert [ref.entry.complete for ref in (graph, other, loose)] == [True, False, False]
    assert "--replace" in command("stats", name)[2]
    assert command("delete", "--graph", name)[0] == 0
    evict()
    assert files(home) == set()


def test_a_changed_digit_is_damage_too_and_replacing_mends_it(figures):
    item = import_as(HOST, "g")
    for path in (Import.path_of(HOST, "g", None), item.graph.entry.folder / "names.json"):
        path.write_text(
            path.read_text().replace("1", "2", 1) if path.stem == "names" else path.read_text().replace("30", "31")
        )
        with pytest.raises(gssl.GsslError, match=r"damaged\..*--replace"):
            gssl.load("g")
        assert "damaged" in texts(visit("library", view="Imports"))
        import_as(HOST, "g")
        assert gssl.load("g").digest == item.content


@pytest.mark.parametrize("how", GARBLINGS)
def test_any_garbled_json_of_a_derived_thing_is_made_anew(how, home, command):  # noqa: F811
    first = gssl.train("raw", "karate")
    command("keep", first.run_id)
    names = {path.name for path in home.rglob("*.json")}
    assert {MARKER, "spec.json", "outcome.json", "names.json", "graph.json"} <= names
    scores = {path.name for path in first.run.entry.folder.glob("derived/*/*.json")} - {MARKER}
    assert scores
    for chosen in ({MARKER}, names - {MARKER}, {*scores, "outcome.json"}):
        for path in [path for path in home.rglob("*.json") if path.name in chosen]:
            garble(path, how)
        status, rows, warning = command("runs", "--json")
        assert (status, rows) == (0, []) and f"{first.run_id} is damaged" in warning
        again = gssl.train("raw", "karate")
        assert (again.cached, again.scores) == (False, first.scores) and finished_runs() == [first.run]


@pytest.mark.parametrize("how", GARBLINGS)
@pytest.mark.parametrize("name", [MARKER, "spec.json", "outcome.json", "names.json"])
def test_garbled_json_of_the_released_format_is_refused_and_can_be_deleted(name, how, home, command):  # noqa: F811
    shutil.copytree(RELEASED, home)
    (run,) = finished_runs()
    for path in list(home.rglob(name)):
        garble(path, how)
    assert len(command("runs", "--json")[1]) == (name == "names.json")
    if name in (MARKER, "names.json"):
        with pytest.raises(gssl.GsslError, match=r"damaged.*--replace"):
            gssl.load("office")
    assert command("delete", run.id)[0] == command("delete", "--graph", "office")[0] == 0 and files(home) == set()


def test_each_sees_a_shared_run_under_their_own_names(spec_on):
    items = {}
    for owner, name in ((ANN, "anns"), (BOB, "bobs")):
        graph = import_as(owner, f"{name} graph").graph
        items[owner] = Library(owner).add_embedding(f"{name} model", graph, np.eye(30))
    first = items[ANN]
    stored_run(spec_on(first.graph, method=ADDED, title=first.name, settings={"content": first.content}), ANN, BOB)

    def names_for(owner):
        (run,) = finished_runs(library=Library(owner))
        assert run.named(Library(owner).names()) == run
        return run.spec.title, run.spec.graph.name

    assert names_for(ANN) == ("anns model", "anns graph") and names_for(BOB) == ("bobs model", "bobs graph")
    Library(BOB).add_embedding("bobs model", items[BOB].graph, np.ones((30, 1)), replace=True)
    import_as(BOB, "bobs graph", seed=1)
    assert names_for(BOB) == ("bobs model (other version)", "bobs graph (other version)")
    assert names_for("c" * 24) == ("Added embedding", f"private graph {first.graph.digest[:6]}")


def test_no_page_shows_a_visitor_the_names_of_another(act_as, figures):  # noqa: F811
    gssl.import_graph(EDGES, "secret graph", nodes=NODES)
    run_id = gssl.add_embedding(np.eye(60), "secret graph", "secret model").run_id
    act_as("stranger")
    linked = visit("train", graph="secret graph", run=run_id)
    assert not linked.error and "Added embedding" in texts(linked) and "secret" not in str(linked._tree)
    act_as("bob")
    graph = visitors.library().add_graph(replace(gssl.load("secret graph"), name="bobs graph"), None).graph
    visitors.library().add_embedding("bobs model", graph, Run.find(run_id).embedding())
    Ownership(run_id).add(visitors.owner())
    page = visit("similarity", graph="bobs graph")
    assert labelled(page.multiselect, "Runs").options[0].startswith("bobs model") and "secret" not in str(figures)
    row = visit("library", view="Runs").dataframe[0].value.iloc[0]
    assert (row["Method"], row["Graph"]) == ("bobs model (added)", "bobs graph")


def test_the_graph_of_a_queued_run_is_neither_evicted_nor_deleted(evict, spec_on, monkeypatch):
    monkeypatch.setattr(manager, "Lane", Mock())  # nothing leaves the queue
    graphs = [stored.store(random_graph(1)), import_as(HOST, "g").graph]
    jobs = manager.JobManager()
    for graph in graphs:
        jobs.submit(Evaluate(spec=spec_on(graph), split=None, probe="logistic", baselines=False), "sweep")
    evict()
    with pytest.raises(gssl.GsslError, match="waiting"):
        Library().deletion("g").carry_out()
    assert all(graph.entry.complete for graph in graphs)
    jobs.stop()
    Library().deletion("g").carry_out()
    evict()
    assert not any(graph.entry.complete for graph in graphs)


def test_planning_a_sweep_does_not_evict_its_first_graphs(evict, inline_jobs, tmp_path):
    (file := tmp_path / "sweep.toml").write_text(
        'methods = ["raw"]\ngraphs = ["karate", "southern-women"]\nseeds = [0]'
    )
    rows = gssl.sweep(file, progress=lambda progress: evict() if progress.message == "Reading southern-women" else None)
    assert [row["status"] for row in rows] == ["done", "done"] and held() == {}


def test_garbled_files_beside_the_entries_are_ignored(home, spec_on):
    run = stored_run(spec_on(stored.store(random_graph(0))))
    for text in ('{"a": 1}', '["a"]', "[-1]"):
        for path in (home / "derived/pace-cpu.json", run.entry.folder / "scratch/progress.json"):
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        assert estimate(run.spec, Job.get).seconds > 0 and Train(spec=run.spec).progress().message
