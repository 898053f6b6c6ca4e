"""Tests imported graphs, added embeddings, plugins, and eviction from the store."""

import json
import os
import shlex
import sys
from dataclasses import replace

import numpy as np
import pytest

import gssl
from gssl.cli.main import main
from gssl.importing.reading import read_graph
from gssl.importing.request import ImportRequest
from gssl.library import eviction
from gssl.library.imports import Library
from gssl.methods import plugins
from gssl.runs import reproduce
from gssl.runs.run import finished_runs
from gssl.store import paths
from gssl.store.ownership import Ownership

EDGES, NODES = (str(paths.ASSETS / "sample" / name) for name in ("edges.csv", "nodes.csv"))
EXAMPLE = paths.ASSETS / "plugins" / "neighbour_guess.py"
pytestmark = pytest.mark.usefixtures("inline_jobs")


@pytest.fixture
def command(monkeypatch, capsys):
    """Gives a function that runs a gssl command here, and returns its exit status, output and error output."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["gssl", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return ended.value.code or 0, json.loads(out) if "--json" in words and out else out, err

    return run


def files(home):
    """Returns the store's top-level folders that have files in them, apart from locks and the methods' cards."""
    found = (path.relative_to(home).parts for path in home.rglob("*") if path.is_file())
    return {parts[0] for parts in found if parts[0] != "locks" and parts[:2] != ("derived", "other")}


def test_an_import_works_everywhere_is_not_overwritten_and_goes_with_all_it_gave(command, home):
    status, report, _ = command("import", EDGES, "--nodes", NODES, "--name", "My Office", "--json")
    graph = gssl.load("my-office")
    assert (status, report["nodes"], report["label"], graph.name) == (0, graph.node_count, "label", "My Office")
    assert command("graphs", "--json")[1][-1]["name"] == "My Office"
    assert command("simrank", "MY OFFICE", "--node", "José A", "--json")[1][0]["node"] in graph.node_ids
    assert gssl.train("gcn", "My Office:homophily=0.2,edges=shuffled", epochs=2).scores["accuracy"] > 0
    gssl.add_embedding(np.eye(graph.node_count), "My Office", "mine")

    for name, cause in (
        ("my_office", "already an imported graph"),
        ("Cora", "in the catalogue"),
        ("a:b", "neither : nor"),
    ):
        status, _, error = command("import", EDGES, "--name", name)
        assert status == 2 and cause in error
    assert gssl.load("My Office").digest == graph.digest

    gssl.import_graph(EDGES, "twin", nodes=NODES)
    assert command("delete", "--graph", "twin")[0] == 0 and len(finished_runs()) == 2
    assert command("delete", "--graph", "my office")[0] == 0
    assert not files(home)


def test_a_refused_import_leaves_nothing_and_a_replaced_one_is_the_new_graph(tmp_path, home):
    (bad := tmp_path / "bad.csv").write_text("source,target\na,b\nc,\n")
    with pytest.raises(gssl.GsslError, match=r"bad\.csv"):
        gssl.import_graph(bad, "g")
    assert files(home) == set()
    gssl.import_graph(EDGES, "g")
    gssl.import_graph(EDGES, "G", nodes=NODES, replace=True)
    assert list(Library().graphs()) == ["G"] and gssl.load("g").class_count > 1


@pytest.mark.parametrize(
    ("rows", "options", "kept"), [("a,b\nb,c", {}, 4), ("a,b\nb,c", {"directed": True}, 2), ("a,b\nb,a\nb,c", {}, 3)]
)
def test_a_list_without_any_mutual_edge_is_undirected(rows, options, kept, tmp_path):
    (path := tmp_path / "e.csv").write_text(f"source,target\n{rows}\n")
    gssl.import_graph(path, "g", **options)
    assert gssl.load("g").edges.shape[1] == kept


@pytest.mark.real_graphs
@pytest.mark.parametrize(
    ("words", "counts", "adjusted"),
    [
        (
            "twitch_ptbr/PTBR_edges.csv --nodes twitch_ptbr/PTBR_target.csv "
            "--features twitch_ptbr/PTBR.json --label mature",
            (1912, 31299, 3169, 2),
            0.107,
        ),
        (
            "airports_europe/europe-airports.edgelist --nodes airports_europe/labels-europe-airports.txt",
            (399, 5993, 0, 4),
            -0.074,
        ),
        ("polbooks/polbooks.gml", (105, 441, 0, 3), 0.723),
    ],
)
def test_the_real_uploads_by_command(words, counts, adjusted, command, monkeypatch):
    monkeypatch.chdir(paths.data_folder() / "uploads")
    assert command("import", *words.split(), "--name", "g")[0] == 0
    found = command("stats", "g", "--json")[1]
    assert tuple(found[key] for key in ("nodes", "edges", "features", "classes")) == counts
    assert found["homophily"]["adjusted"] == pytest.approx(adjusted, abs=6e-4)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npy"])
def test_an_exported_embedding_comes_back_with_the_same_scores(suffix, command, tmp_path):
    trained = gssl.train("dgmae", "southern-women", epochs=3, width=8)
    path = tmp_path / f"e{suffix}"
    if suffix == ".npy":
        np.save(path, trained.embedding)
    else:
        trained.save(path)
    status, added, _ = command("add-embedding", path, "southern-women", "--name", "From elsewhere", "--json")
    assert status == 0 and added["scores"] == pytest.approx(trained.scores)
    assert gssl.train("from-elsewhere", "southern-women").run_id == added["run_id"]
    for words, cause in (
        (["karate"], "another graph"),
        (["southern-women", "--task", "links"], "does not do the task"),
    ):
        assert cause in command("train", "From elsewhere", *words)[2]
    assert command("delete", "--graph", "southern-women", "--embedding", "from elsewhere")[0] == 0
    assert finished_runs() == [trained.run]


def test_the_example_plugin_is_short_learns_and_passes_the_checks(command, home):
    assert len(EXAMPLE.read_text().splitlines()) < 60
    status, rows, _ = command("check", EXAMPLE, "--json")
    assert status == 0 and len(rows) == 23 and files(home) == set()
    _, result, _ = command(
        "train", "neighbour-guess", "synthetic:nodes=300,homophily=0.9", "--plugin", EXAMPLE, "--json"
    )
    assert result["scores"]["accuracy"] > result["baselines"]["raw"]["accuracy"] + 0.1


def test_editing_a_plugin_recomputes_only_its_runs(tmp_path):
    (plugin := tmp_path / "mine.py").write_text(EXAMPLE.read_text())
    gssl.add_plugin(plugin)
    before = [gssl.train(method, "karate", epochs=2) for method in ("mine", "dgi")]
    plugin.write_text(EXAMPLE.read_text().replace("nn.Tanh()", "nn.ReLU()"))
    after = [gssl.train(method, "karate", epochs=2) for method in ("mine", "dgi")]
    assert [result.cached for result in after] == [False, True] and before[0].run.outdated
    assert before[0].embedding.min() < 0 <= after[0].embedding.min()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("class NeighbourGuess(Method):", "class NeighbourGuess(Method)", "mine.py, line 22: SyntaxError"),
        ("import torch\n", "import torchh\n", "mine.py, line 3: ModuleNotFoundError"),
        ("import torch\n", "raise SystemExit\n", "mine.py, line 3: SystemExit"),
        ("(Method):", ":", "exactly one subclass"),
        ("about =", "notes =", "needs `about"),
        ("fields.Width = 64", "list[int] = []", "each with a default"),
    ],
)
def test_a_broken_plugin_is_reported_and_the_rest_works(old, new, cause, command, tmp_path):
    (plugin := tmp_path / "mine.py").write_text(EXAMPLE.read_text().replace(old, new))
    status, cards, error = command("--plugin", plugin, "methods", "--json")
    assert status == 0 and cause in error and {"dgmae", "mine"} & {card["name"] for card in cards} == {"dgmae"}
    assert cause in command("train", "mine", "karate")[2] and command("train", "raw", "karate")[0] == 0


def test_a_plugins_faults_name_their_line_and_fail_the_checks(command, tmp_path):
    (plugin := tmp_path / "mine.py").write_text(EXAMPLE.read_text().replace("graph.degrees.clip(1)", "graph.degree"))
    assert "mine.py, line 33: AttributeError" in command("train", "mine", "karate", "--plugin", plugin)[2]
    plugin.write_text(EXAMPLE.read_text().replace("loss.backward()", "(loss * torch.ones(1)).backward()"))
    status, rows, _ = command("check", plugin, "--json")
    assert status == 1 and {row["check"].split(": ")[1].split(",")[0] for row in rows if row["fault"]} == {
        "ready for a GPU"
    }


def test_a_plugin_installed_under_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "lab/methods").mkdir(parents=True)
    (tmp_path / "lab/methods/guess.py").write_text(EXAMPLE.read_text())
    (info := tmp_path / "lab-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[gssl.methods]\nlab_guess = lab.methods.guess\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugins, "installed", plugins.installed.__wrapped__)
    assert gssl.train("lab-guess", "karate", epochs=1).embedding.shape == (34, 64)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("dgmae", {"preset": "paper", "epochs": 1, "width": 8, "seed": 3, "split": "random-10"}),
        ("cur-mgae", {"task": "links", "epochs": 2, "curriculum": False}),
        ("hetegcd", {"known": "class 1,class 3", "epochs": 2, "split": "random-50"}),
    ],
)
def test_the_shown_command_and_python_give_the_same_run(method, options, command):
    first = gssl.train(method, "words:nodes=100,homophily=0.3", **options)
    again = command(*shlex.split(first.as_dict()["command"])[1:], "--json")[1]
    exec(reproduce.python([first.run.spec], [first.split], [True]), names := {})
    assert (
        (again["run_id"], again["scores"])
        == (first.run_id, first.scores)
        == (names["result"].run_id, names["result"].scores)
    )


def age(home):
    for folder in eviction.sizes():
        os.utime(folder, (0, folder.stat().st_mtime - 3600))


def test_the_cap_evicts_the_least_recently_used_but_no_import_or_kept_run(command, home, monkeypatch):
    gssl.import_graph(EDGES, "mine", nodes=NODES)
    own = replace(gssl.load("karate"), name="own", edges=np.array([[0], [1]]))
    kept, used, unused = (gssl.train("dgmae", own, epochs=1, seed=seed).run for seed in range(3))
    assert command("keep", kept.id)[0] == 0
    age(home)
    gssl.train("dgmae", own, epochs=1, seed=1)
    others = sum(size for folder, size in eviction.sizes().items() if folder != unused.entry.folder)
    monkeypatch.setenv("GSSL_STORE_GB", str(others / 1e9))
    eviction.trim()
    assert {run.id for run in finished_runs()} == {kept.id, used.id}

    monkeypatch.setenv("GSSL_STORE_GB", "1e-9")
    age(home)
    newest = gssl.train("raw", "digits").run
    rows = command("runs", "--json")[1]
    assert [(row["run_id"], row["kept"]) for row in rows] == [(newest.id, False), (kept.id, True)]
    assert rows[1]["bytes"] > 1000
    assert kept.spec.graph.open().digest == own.digest and gssl.load("mine").class_count > 1
    assert command("delete", kept.id)[0] == 0 and not Ownership(kept.id).owners() and finished_runs() == [newest]
    assert command("delete", "../graphs")[0] == 2


def test_deleting_a_replaced_import_takes_its_earlier_versions_and_replacing_shares_only_if_asked(command, home):
    gssl.import_graph(EDGES, "g", nodes=NODES, share=True)
    old = gssl.add_embedding(np.eye(60), "g", "mine").run.spec.graph
    gssl.import_graph(EDGES, "g", replace=True)
    assert not Library("ann").graphs() and Library().name_of(old) == "g (other version)"
    assert command("delete", "--graph", "g")[0] == 0
    assert files(home) <= {"derived"} and not old.entry.folder.exists()


def test_the_host_can_clear_away_visitors_imports(command):
    gssl.import_graph(EDGES, "mine")
    Library("ann").add_graph(*read_graph(ImportRequest(file=EDGES, nodes=NODES), "anns"))
    theirs = Library("ann").graphs()["anns"]
    assert command("delete", "--visitors")[0] == 0
    assert Library("ann").items() == [] and not theirs.entry.complete and gssl.load("mine").node_count


def test_a_plugin_keeps_its_own_name_and_a_title_of_its_own(tmp_path):
    gssl.add_embedding(np.eye(34), "karate", "copy")
    (plugin := tmp_path / "copy.py").write_text(EXAMPLE.read_text().replace('"Neighbour guess"', '"DGMAE"'))
    gssl.add_plugin(plugin)
    spec = gssl.train("copy", "karate", epochs=1).run.spec
    assert (spec.method, spec.title) == ("copy", "DGMAE (copy)")
