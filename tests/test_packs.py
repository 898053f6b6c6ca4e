"""Packs move runs to an empty store, and a malformed pack changes nothing."""

import hashlib
import io
import json
import stat
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import gssl
from gssl.api.embedding import embed, stored_run
from gssl.api.models import open_run
from gssl.data import stored
from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.library.imports import Library
from gssl.runs import unpacking
from gssl.runs.method_checks import as_collection, variant
from gssl.runs.packing import MANIFEST
from gssl.runs.run import Run, finished_runs
from gssl.runs.spec import RunSpec, plan
from gssl.runs.train import Train
from gssl.store import paths
from gssl.store.ownership import HOST, Ownership
from tests.pages import texts, visit
from tests.test_library import command as command


def train(method, graph, **settings):
    ref = gssl.api.graphs.reference(graph, lambda progress: None)
    return Train(spec=plan(method, ref, Job.get, settings=settings, device="cpu")).get()


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """Gives the members of a pack of one run on a graph named `mine`, and the run's id."""
    folder = tmp_path_factory.mktemp("packed")
    with paths.home_at(str(folder / "home")):
        run = train("dgi", replace(variant(), name="mine"), epochs=1, width=4)
        gssl.pack(run.id, folder / "pack.zip")
    with zipfile.ZipFile(folder / "pack.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}, run.id


def write(path, members, sign=True, **manifest):
    """Zips members as a pack. With `sign`, the manifest's checksums are made to fit them."""
    members = dict(members)
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in members.items() if name != MANIFEST}
    members[MANIFEST] = json.dumps(json.loads(members[MANIFEST]) | ({"files": checksums} if sign else {}) | manifest)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def edited(members, ending, change):
    name = next(name for name in members if name.endswith(ending))
    if name.endswith(".json"):
        return members | {name: json.dumps(json.loads(members[name]) | change).encode()}
    arrays, file = dict(np.load(io.BytesIO(members[name]))), io.BytesIO()
    np.savez(file, **arrays | {key: new(arrays[key]) for key, new in change.items()})
    return members | {name: file.getvalue()}


def with_spec(members, run_id, **changes):
    """Returns the members with another spec for the run, under the id that fits it, and that id."""
    spec = RunSpec.model_validate_json(members[f"runs/{run_id}/spec.json"]).model_copy(update=changes)
    members = members | {f"runs/{run_id}/spec.json": spec.model_dump_json().encode()}
    return {name.replace(run_id, spec.run_id): data for name, data in members.items()}, spec.run_id


def stored_files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and "locks" not in path.parts}


def test_runs_move_to_an_empty_store_with_their_graphs(tmp_path, monkeypatch, command, two_repeats):
    Library().add_embedding("theirs", stored.store(variant()), np.eye(120, 3, dtype=np.float32))
    runs = [
        train("gcn", "karate:homophily=0.2", epochs=2),
        train("theirs", variant()),
        train("raw", replace(as_collection(variant()), name="cora")),
    ]
    embeddings, scores = [run.embedding() for run in runs], open_run(runs[0].id).scores
    assert command("pack", *(run.id for run in runs), "--out", tmp_path / "runs.zip")[0] == 0

    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "laptop"))
    monkeypatch.delenv("GSSL_DATA", raising=False)
    listed = command("unpack", tmp_path / "runs.zip", "--json")[1]
    assert [row["graph"] for row in listed] == [runs[0].spec.graph.name, "g", "cora (unpacked)"]
    assert all(row["added"] and row["unpacked"] and Ownership(row["run_id"]).keepers() == {HOST} for row in listed)
    assert all(
        abs(stored_run(run.id).embedding() - rows).max() == 0 for run, rows in zip(runs, embeddings, strict=True)
    )
    assert open_run(runs[0].id).scores == scores and Library().embedding_names() == ["theirs"]
    assert "unpacked" in command("train", "theirs", "g")[1]  # the store answers, and says with what

    before = stored_files(tmp_path / "laptop")
    assert not any(row["added"] for row in command("unpack", tmp_path / "runs.zip", "--json")[1])
    assert stored_files(tmp_path / "laptop") == before


def test_a_sweep_says_which_runs_were_unpacked(tmp_path, packed, inline_jobs, two_repeats):
    gssl.unpack(write(tmp_path / "pack.zip", packed[0]))
    results = gssl.sweep({"methods": ["dgi:epochs=1,width=4", "raw"], "graphs": "mine", "device": "cpu"})
    assert [row["unpacked"] for row in results] == [True, False]
    assert "Trained elsewhere and unpacked: DGI (epochs=1, width=4) on mine." in results.to_latex()


def test_a_graph_gets_another_name_if_its_own_is_taken(tmp_path, packed, command):
    members, run_id = packed
    own = Library().add_graph(replace(variant(labels=None), name="Mine"), None)
    assert gssl.unpack(write(tmp_path / "pack.zip", members)) == [run_id]
    assert Library().graphs() == {"Mine": own.graph, "mine (unpacked)": stored_run(run_id).spec.graph}

    assert command("embed", run_id, "Mine", "--out", tmp_path / "new.csv")[0] == 0
    written = np.loadtxt(tmp_path / "new.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(written, np.column_stack([np.arange(120), stored_run(run_id).embedding()]), atol=1e-6)


def test_a_run_from_a_gpu_embeds_on_the_cpu(tmp_path, packed):
    members, run_id = with_spec(*packed, device="cuda:1")
    gssl.unpack(write(tmp_path / "pack.zip", members, runs=[run_id]))
    run = stored_run(run_id)
    np.testing.assert_allclose(embed(run, "mine", "cpu")[1], run.embedding(), atol=1e-6)


def test_a_run_whose_code_is_absent_shows_and_the_file_that_it_names_is_never_run(tmp_path, packed, figures):
    (tmp_path / "named.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    code = {"named": "0" * 16, f"named/{tmp_path}/named.py": "0" * 16}
    members, run_id = with_spec(*packed, method="named", title="Named", code=code, device="cuda:0")
    gssl.unpack(write(tmp_path / "pack.zip", members, runs=[run_id]))
    test = visit("train", run=run_id)
    assert "This run was unpacked" in texts(test) and figures and not test.error
    assert "unpacked" in visit("library", view="Runs").dataframe[0].value["Method"][0]
    with pytest.raises(GsslError, match="--plugin"):
        embed(stored_run(run_id), "mine")
    assert not (tmp_path / "ran").exists()


def test_the_command_of_a_paper_run_gives_that_run_though_its_graph_was_renamed(tmp_path, monkeypatch):
    graph, settings = stored.store(replace(variant(), name="texas")), {"epochs": 0, "width": 8}
    run = Train(spec=plan("dgmae", graph, Job.get, preset="paper", settings=settings, device="cpu")).get()
    gssl.pack(run.id, tmp_path / "pack.zip")
    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "laptop"))
    spec = stored_run(*gssl.unpack(tmp_path / "pack.zip")).spec
    assert spec.graph.name == "texas (unpacked)"
    assert plan("dgmae", spec.graph, Job.get, preset="paper", settings=spec.changed, device="cpu").run_id == run.id


def huge_array():
    file, header = io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    with zipfile.ZipFile(file, "w") as archive, archive.open("a.npy", "w") as array:
        np.lib.format.write_array_header_1_0(array, header)
    return file.getvalue()


def test_a_malformed_pack_is_refused_with_the_cause_and_leaves_nothing(tmp_path, home, packed, monkeypatch):
    members, run_id = packed
    path, run = tmp_path / "pack.zip", f"runs/{run_id}"

    def refused(cause):
        with pytest.raises(GsslError, match=cause) as caught:
            gssl.unpack(path)
        assert "\n" not in str(caught.value) and not stored_files(home)

    def without(ending):
        return {name: data for name, data in members.items() if not name.endswith(ending)}

    for cause, changed in [
        ("no place in a pack", members | {"../outside.json": b"{}"}),
        ("no place in a pack", members | {f"{tmp_path}/outside.json": b"{}"}),
        ("no place in a pack", members | {f"{run}/model.py": b""}),
        ("no place in a pack", members | {f"{run}/derived/{run_id}/result.json": b"{}"}),
        ("would expand to", members | {f"{run}/zeros.npz": bytes(60_000_000)}),
        ("declares more values", members | {f"{run}/history.npz": huge_array()}),
        ("pickled objects", edited(members, "embedding.npz", {"trained": lambda rows: rows.astype(object)})),
        ("deserializing", members | {f"{run}/weights.safetensors": b"\x80\x04N."}),
        ("does not match its id", edited(members, "spec.json", {"seed": 1})),
        ("is malformed", edited(members, "spec.json", {"title": "\x1b[2J"})),
        ("does not match its digest", edited(members, "graph.npz", {"labels": np.flip})),
        ("is malformed", edited(members, "graph.npz", {"edges": lambda edges: edges.view(np.float64)})),
        ("indices must be", edited(members, "graph.npz", {"features.indices": lambda columns: columns + 1000})),
        ("do not fit its graph", edited(members, "embedding.npz", {"trained": lambda rows: rows[1:]})),
        ("do not fit its graph", edited(members, "backdrop.npz", {"linked": lambda pairs: pairs + 120})),
        ("not a valid pack", edited(members, "outcome.json", {"finished": 1e30})),
        ("history.npz is missing", without("history.npz")),
        ("graph.npz is missing", without("graph.npz")),
    ]:
        write(path, changed)
        refused(cause)
    write(path, edited(members, "outcome.json", {"seconds": 0}), sign=False)
    refused("does not match its checksum")
    write(path, members, format=2, more="unknown")
    refused("newer gssl")
    write(path, members, runs=[run_id, "0" * 16])
    refused("does not match its id")
    path.write_bytes(write(path, members).read_bytes()[:-100])
    refused("cut short")
    link = zipfile.ZipInfo(f"{run}/link.json")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(write(path, members), "a") as archive:
        archive.writestr(link, "spec.json")
    refused("is a link")
    write(path, members)
    monkeypatch.setenv("GSSL_STORE_GB", "0.00001")
    refused("GSSL_STORE_GB")
    assert not (tmp_path / "outside.json").exists()


def test_a_failure_half_way_takes_back_what_was_added(tmp_path, home, packed):
    members, first = packed
    others, second = with_spec(members, first, seed=1)
    path = write(tmp_path / "pack.zip", members | others, runs=[first, second])
    (home / "runs" / second).mkdir(parents=True)
    (home / "runs" / second / "notes.txt").write_text("mine")
    with pytest.raises(GsslError, match="is in the way"):
        unpacking.unpack(path)
    assert list(stored_files(home).values()) == [b"mine"] and not finished_runs() and not Run.find(first)
