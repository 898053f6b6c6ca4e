"""Tests the command line's output and refusals."""

import csv
import json
import os
import shlex
import subprocess
import sys

import numpy as np
import pytest

import gssl
from gssl.cli.main import main
from gssl.data.graph import Graph
from gssl.runs import reproduce


@pytest.fixture
def run(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["gssl", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return call


def parsed(outcome):
    assert outcome[0] == 0
    return json.loads(outcome[1])


def test_lists(run):
    assert {"karate", "cora", "syn-cora", "penn94"} <= {graph["name"] for graph in parsed(run("graphs", "--json"))}
    assert {"dgmae", "graphmae", "raw"} <= {method["name"] for method in parsed(run("methods", "--json"))}
    assert parsed(run("runs", "--json")) == []


def test_stats_and_simrank_give_what_python_gives(run):
    stats = parsed(run("stats", "KARATE", "--json"))
    assert stats == gssl.stats("karate")
    assert (stats["nodes"], stats["edges"], stats["classes"], stats["homophily"]["feature"]) == (34, 78, 2, None)
    similar = parsed(
        run("simrank", "southern-women", "--node", "Evelyn Jefferson", "--top", 3, "--decay", 0.8, "--json")
    )
    assert similar == gssl.simrank("southern-women", "Evelyn Jefferson", 3, 0.8)
    assert [row["class"] for row in similar] == ["woman"] * 3


def test_train_writes_the_embedding_by_node_id(run, tmp_path):
    result = parsed(
        run("train", "dgmae", "southern-women", "--set", "epochs=2", "--out", tmp_path / "out.csv", "--json")
    )
    assert {"run_id", "cached", "device", "seconds", "scores", "baselines"} <= result.keys()
    assert [stored["run_id"] for stored in parsed(run("runs", "--json"))] == [result["run_id"]]
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    expected = gssl.train("dgmae", "southern-women", epochs=2)
    assert (header[:2], [row[0] for row in rows]) == (["node", "dim_0"], expected.node_ids)
    np.testing.assert_array_equal(np.array([row[1:] for row in rows], dtype=np.float32), expected.embedding)


def test_csv_is_written_through_a_link_and_never_over_a_pipe(tmp_path):
    result, (real, link, pipe) = (
        gssl.train("raw", "karate"),
        (tmp_path / f"{name}.csv" for name in ("real", "link", "pipe")),
    )
    real.write_text("old")
    link.symlink_to(real)
    result.save(link)
    assert link.is_symlink() and real.read_text().startswith("node,")
    os.mkfifo(pipe)
    with pytest.raises(gssl.GsslError, match="not an ordinary file"):
        result.save(pipe)


def test_ids_stay_text_in_csv(tmp_path):
    graph = Graph.build("ids", ["=1+1", "-7", 'a,"b"', "é", "@x"], [], np.eye(5))
    gssl.train("raw", graph).save(tmp_path / "out.csv")
    rows = csv.reader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())
    assert [row[0] for row in rows] == ["node", "'=1+1", "-7", 'a,"b"', "é", "'@x"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("graphs", "southern-women"),
        ("methods", "graphmae"),
        ("methods dgmae", "discrepancy_weight"),
        ("stats karate", "0.8590"),
        ("simrank karate --node 0", "0.0908"),
        ("train raw karate", "Accuracy"),
        ("runs", "No runs yet"),
    ],
)
def test_tables(run, arguments, expected):
    status, out, _ = run(*arguments.split())
    assert status == 0 and expected in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("stats nowhere", "Unknown graph 'nowhere'"),
        ("stats penn94", "GSSL_OFFLINE"),
        ("train dgmea karate", "Did you mean 'dgmae'"),
        ("train dgmae", "GRAPH"),
        ("train dgmae karate --set epochs=-1", "epochs must be at least 0"),
        ("train dgmae karate --set learning_rate=inf", "must be a number"),
        ("train dgmae karate --set seed=3", "Unknown setting"),
        ("train dgmae karate --set heads=7", "must divide"),
        ("train raw karate --set epochs=1", "Unknown setting of raw"),
        ("train dgmae karate --preset slow", "Unknown preset"),
        ("train dgmae karate --split public", "Unknown split"),
        ("train dgmae karate --task dance", "Unknown task"),
        ("train dgmae karate --device tpu", "Unknown device"),
        ("train dgmae karate --seed -1", "seed must be at least 0"),
        ("train dgmae karate --out missing/out.csv", "folder does not exist"),
        ("train gcn karate --probe adam", "no probe"),
        ("simrank karate --node 99", "no node '99'"),
    ],
)
def test_refusals_name_the_cause(run, arguments, cause, monkeypatch):
    monkeypatch.delenv("GSSL_DATA", raising=False)
    status, out, err = run(*arguments.split(), "--json")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert parsed(run("runs", "--json")) == []


def test_a_cached_command_imports_nothing_heavy():
    gssl.train("dgmae", "karate", epochs=2, device="cpu")
    script = (
        "import sys, gssl; assert gssl.train('dgmae', 'karate', epochs=2, device='cpu').cached; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "sklearn", "streamlit", "networkx"} & set(loaded)


def test_a_class_with_a_comma_is_named_by_the_command_that_reproduces_its_run(run, tmp_path):
    names = ["Smith, J.", "a", "b", "a,b"]
    (tmp_path / "edges.csv").write_text("source,target\n" + "".join(f"{i},{(i + 4) % 80}\n" for i in range(80)))
    (tmp_path / "nodes.csv").write_text("id,label,x\n" + "".join(f'{i},"{names[i % 4]}",{i}.5\n' for i in range(80)))
    gssl.import_graph(tmp_path / "edges.csv", "commas", nodes=tmp_path / "nodes.csv", label_lists="names")
    result = gssl.train("ss-kmeans", "commas", known=["Smith, J.", "a,b"])
    assert set(result.run.spec.known_names) == {"Smith, J.", "a,b"}
    assert result.run_id in run(*shlex.split(reproduce.command(result.run.spec))[1:])[1]
    assert "known a + b)" in run("train", "ss-kmeans", "commas", "--known", "a,b")[1]
    assert "repeat --known" in run("train", "ss-kmeans", "commas", "--known", "Smith, J.,a")[2]
