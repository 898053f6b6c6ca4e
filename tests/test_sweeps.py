"""Tests sweep files, running them, and their tables and exports."""

import csv
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import psutil
import pytest

import gssl
from gssl.experiments import documents, planning, verdict
from gssl.experiments.file import SHIPPED, Sweep, read_sweep
from gssl.experiments.running import run_sweep
from gssl.experiments.summary import aggregate_seeds
from gssl.experiments.table import make_table, published
from gssl.jobs.job import Job, unwatched
from gssl.library.imports import Library
from gssl.runs import devices
from gssl.runs.run import finished_runs
from gssl.store.paths import ASSETS
from tests.conftest import is_alive, skip_unless_required, until
from tests.test_tuning import Tiny

pytestmark = pytest.mark.usefixtures("inline_jobs")
SMALL = "words:nodes=150,homophily=0.1"
NAMES = ["=1+1", "a_b & 5%", "<b>x</b>", "é λ 図 \\input{x}--#"]


def written(tmp_path, text):
    (path := tmp_path / "sweep.toml").write_text(text, encoding="utf-8")
    return path


def planned(**parts):
    return planning.plan_runs(Sweep(**parts), Job.get, Library())


def results(sweep):
    outcome = run_sweep(planning.plan_runs(sweep, Job.get, Library()), Job.get, unwatched)
    return aggregate_seeds(outcome.runs, outcome.failure)


def test_a_sweep_gives_what_train_gives_and_a_failure_stops_nothing_else(tmp_path, two_repeats):
    path = written(
        tmp_path,
        'methods = ["hetegcd", "DGMAE", "raw"]\ngraphs = ["karate"]\nseeds = [0, 1]\n[settings]\nepochs = [1, 2]',
    )
    rows = gssl.sweep(path)
    assert [row["status"] for row in rows] == ["failed"] * 4 + ["done"] * 6
    assert "needs 4 classes" in rows[0]["error"] and not any(row["cached"] for row in rows)
    alone = gssl.train("dgmae", "karate", seed=1, epochs=2)
    assert alone.cached and (rows[7]["run_id"], rows[7]["scores"]) == (alone.run_id, alone.scores)
    assert [row["cached"] for row in gssl.sweep(path)] == [False] * 4 + [True] * 6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('method = "raw"', "Did you mean 'methods'"),
        ('methods = ["raw"]', "graphs: field required"),
        ('methods = ["raw"\ngraphs = 1', "line 2"),
        ('methods = ["dgmea"]\ngraphs = ["karate"]', "Did you mean 'dgmae'"),
        ('methods = ["raw"]\ngraphs = ["karat"]', "Did you mean 'karate'"),
        ('methods = ["raw"]\ngraphs = ["karate"]\nseeds = ["x"]', "seeds: input should be a valid integer"),
        ('methods = ["raw"]\ngraphs = ["karate"]\nsettings.epochs = 3', "has the setting 'epochs'"),
        ('methods = ["dgi"]\ngraphs = ["karate"]\nsettings.epochs = [-3]', "at least 0"),
        ('methods = ["raw"]\ngraphs = ["words"]\ndial.homophily = []', "lists no values"),
        (f'methods = ["raw"]\ngraphs = ["words"]\nseeds = {[*range(200)]}\ndial.seed = {[*range(200)]}', "40,000 runs"),
    ],
)
def test_a_slip_is_refused_before_anything_runs(text, cause, tmp_path):
    with pytest.raises(gssl.GsslError, match=cause):
        gssl.sweep(written(tmp_path, text))
    assert finished_runs() == []


def test_a_file_as_people_type_it_and_as_the_page_writes_it(tmp_path):
    typed = read_sweep(
        written(tmp_path, '\ufeffMethods = "raw"\r\nGRAPHS = "karate"\r\nseeds = 2\r\n[Dial]\r\nHomophily = 0.5\r\n')
    )
    assert typed == Sweep(methods=["raw"], graphs=["karate"], seeds=[2], dial={"homophily": [0.5]})
    for sweep in (typed, verdict.verdict_sweep(NAMES[3], ["dgmae"], [0, 1]), *map(read_sweep, SHIPPED.glob("*.toml"))):
        assert read_sweep(written(tmp_path, sweep.toml())) == sweep


@pytest.mark.real_graphs
@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_every_shipped_sweep_can_run(path):
    assert all(run.job for run in planning.plan_runs(read_sweep(path.stem), Job.get, Library()))


def test_the_dial_holds_the_settings_that_the_preset_would_switch():
    apart = planned(methods=["dgmae"], graphs=["words:homophily=0", "words:homophily=1"])
    along = planned(methods=["dgmae"], graphs=["words"], dial={"homophily": [0, 1]})
    assert [run.graph for run in along] == [run.graph for run in apart]
    assert (
        along[1].job.spec.settings
        == along[0].job.spec.settings
        == apart[0].job.spec.settings
        != apart[1].job.spec.settings
    )


def test_only_seeds_are_pooled_and_stated_settings_show_in_the_title():
    longer = Sweep(methods=["vgae"], graphs=["karate"], settings={"epochs": [2]})
    found = results(
        Sweep(methods=["vgae", "VGAE"], graphs=["karate", "Karate"], settings={"epochs": [1]}, also=[longer])
    )
    assert [(one.method_title, len(one.evaluations)) for one in found] == [
        ("VGAE (epochs=1)", 1),
        ("VGAE (epochs=2)", 1),
    ]
    assert (
        planning.jobs_to_do(planning.plan_runs(longer, Job.get, Library(), baselines=False)) == []
    )  # as the page asks


def test_each_gpu_gets_a_worker_and_a_share(monkeypatch):
    for module in (devices, planning):
        monkeypatch.setattr(module, "devices", lambda get: {"cuda:0": "", "cuda:1": "", "cpu": ""})
    jobs = [run.job for run in planned(methods=["dgmae"], graphs=["karate"], seeds=[0, 1, 2, 3])]
    assert [(job.spec.device, job.lane) for job in jobs] == [
        ("cuda:0", "training"),
        ("cuda:1", "training on cuda:1"),
    ] * 2


def test_an_added_embedding_is_scored_once_and_only_on_its_own_graph():
    gssl.add_embedding(np.random.default_rng(0).random((150, 4)), SMALL, "mine")
    found = results(Sweep(methods=["raw", "mine"], graphs=[SMALL, "karate"], seeds=[0, 1, 2]))
    assert [(one.run.title, one.score().over) for one in found[:2]] == [
        ("Raw features", "10 splits"),
        ("mine", "10 splits"),
    ]
    table = make_table(found)
    assert table.rows[1].results[1] is None and not any(one.failure for one in found) and "seeds (" not in table.caption
    assert make_table(results(Sweep(methods=["raw", "mine"], graphs=[SMALL]))).rows[0].bold == [True]
    assert (
        verdict.verdict_of(results(verdict.verdict_sweep(SMALL, ["mine"], [0]))).answers["training"].picked[0].title
        == "mine"
    )
    with pytest.raises(gssl.GsslError, match="mine belongs to none"):
        planned(methods=["raw", "mine"], graphs=["karate"])


def test_the_table_is_bold_only_with_support_and_keeps_failures():
    sweep = Sweep(
        methods=["raw", "graphmae:epochs=5", "mlp:epochs=2", "hetegcd:epochs=1"],
        graphs=[SMALL, "karate", "words:nodes=9"],
        seeds=[0, 1],
    )
    rows = {row.title: row for row in make_table(results(sweep)).rows}
    assert rows["Raw features"].bold == [True, False, False] and not any(
        rows["GraphMAE (epochs=5)"].bold + rows["MLP (epochs=2)"].bold
    )
    assert [run.text for run in rows["HeteGCD (epochs=1)"].results[1:]] == ["failed", "failed"]
    assert len({row.group for row in rows.values()}) == 3 and rows["MLP (epochs=2)"].rank is None
    assert rows["Raw features"].rank + rows["GraphMAE (epochs=5)"].rank == 3


@pytest.mark.real_graphs
def test_published_figures_need_the_same_protocol():
    def figure(graph, method="dgmae", **parts):
        return (
            published(aggregate_seeds(planned(methods=[method], graphs=[graph], **parts), lambda run: "")[0]) or [None]
        )[0]

    assert (figure("texas"), figure("cora")) == (88.11, 84.93)
    assert {
        figure("cornell"),
        figure("cora", split="geom-gcn"),
        figure("cora:homophily=0.5"),
        figure("texas", "dgmae:epochs=1"),
        figure("cora", task="links"),
    } == {None}


@pytest.mark.parametrize(
    ("graph", "helps"),
    [
        ("synthetic:homophily=0.2,nodes=400", False),
        ("synthetic:homophily=0.1,structure=1,nodes=400", True),
        pytest.param("cora", True, marks=pytest.mark.real_graphs),
    ],
)
def test_the_verdict(graph, helps):
    given = verdict.verdict_of(results(verdict.verdict_sweep(graph, ["dgmae:epochs=5,width=32"], [0, 1, 2])))
    found, answer = given.candidates, given.answers["graph"]
    assert len(found) == 8 and answer.helps == helps
    assert (
        answer.sentence.startswith("The graph helps" if helps else "The graph does not help")
        and "95% interval" in answer.sentence
    )
    assert answer.picked[0].validation == max(one.validation for one in found if one.group != verdict.WITHOUT_GRAPH)


@pytest.fixture
def named(two_repeats):
    for name in NAMES:
        gssl.import_graph(ASSETS / "sample/edges.csv", name, nodes=ASSETS / "sample/nodes.csv")
    gssl.add_embedding(np.eye(gssl.load(NAMES[0]).node_count), NAMES[0], "@me")
    sweep = Sweep(title=NAMES[2], methods=["raw", "@me"], graphs=NAMES)
    return sweep, results(sweep), True


def test_names_stay_text_in_csv_and_html(named):
    rows = list(csv.DictReader(io.StringIO(documents.as_csv(*named).decode())))
    assert [row["graph"] for row in rows[:4]] == ["'=1+1", *NAMES[1:]] and rows[4]["method"] == "'@me"
    tags, words, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attributes: tags.append((tag, dict(attributes))),
        words.append,
    )
    parser.feed(documents.as_html(*named).decode())
    assert set(NAMES) <= set(words) and not [tag for tag, attributes in tags if tag == "b" or "src" in attributes]


def test_names_stay_text_in_latex_that_compiles(named, tmp_path):
    sweep, found, _ = named
    chosen = {f"rate_{index}": NAMES[3] for index in range(20)}  # enough for an appendix of several pages
    found = [replace(one, runs=[replace(run, chosen=chosen) for run in one.runs]) for one in found]
    table = documents.as_latex(sweep, found, True).decode("ascii")
    assert "Chosen settings, continued" in table and table.count(r"rate\_19=") == len(found)
    assert r"=1+1 & a\_b \& 5\% & \textless{}b\textgreater{}x" in table and r"\textbackslash{}input\{x\}-{}-\#" in table
    assert "Split: random-48" in table and "standard deviation over" in table
    if not shutil.which("pdflatex"):
        skip_unless_required("latex", "pdflatex is not installed")
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "a.tex"], cwd=tmp_path, check=True)
    assert "Float too large" not in (tmp_path / "a.log").read_text(errors="replace")


def seed_sweep(tmp_path, seeds):
    """Writes a sweep of one short run for each of this many seeds, and returns its path."""
    settings = "settings.epochs = 30\nsettings.width = 32"
    return written(tmp_path, f'methods = ["dgmae"]\ngraphs = ["{SMALL}"]\nseeds = {[*range(seeds)]}\n{settings}')


def test_a_killed_sweep_leaves_no_worker_and_resumes_where_it_was(tmp_path):
    command = [sys.executable, "-m", "gssl", "sweep", seed_sweep(tmp_path, 8), "--json", "--out", tmp_path / "a.csv"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as first:
        until(lambda: len(finished_runs()) >= 2)
        workers = psutil.Process(first.pid).children()
        first.kill()
    until(lambda: not any(map(is_alive, workers)))
    before = {run.id: run.outcome for run in finished_runs()}
    second = subprocess.run(command, capture_output=True, text=True, check=True)
    rows = json.loads(second.stdout)
    assert workers and len(before) < 8 and "still to do, about" in second.stderr
    assert {row["run_id"] for row in rows if row["cached"]} == set(before) and {row["status"] for row in rows} == {
        "done"
    }
    assert before.items() <= {run.id: run.outcome for run in finished_runs()}.items()
    assert "8 seeds" in (tmp_path / "a.csv").read_text()


def test_a_cluster_with_no_shared_store_survives_a_killed_worker_and_matches_local_scores(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    path = seed_sweep(tmp_path, 5)
    elsewhere = tmp_path / "elsewhere"
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    loopback["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, local_directory=tmp_path, env={"GSSL_HOME": str(elsewhere)}, **loopback
    ) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_one(progress):
            if progress.message.startswith("2 of"):
                psutil.Process(victims.pop()).kill()

        remote = gssl.sweep(path, cluster.scheduler_address, progress=kill_one)
        tuned = {"methods": Tiny, "graphs": "karate", "tune": 3, "settings": {"epochs": 2}}
        (tuned_there,) = gssl.sweep(tuned, cluster.scheduler_address)
    assert not victims and not elsewhere.exists() and [row["status"] for row in remote] == ["done"] * 5
    assert gssl.train("dgmae", SMALL, seed=4, epochs=30, width=32).cached
    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "local"))
    for there, here in zip(remote, gssl.sweep(path), strict=True):
        assert there["run_id"] == here["run_id"] and there["scores"] == pytest.approx(here["scores"], abs=1e-6)
    assert tuned_there["tuned"] and tuned_there["run_id"] == gssl.sweep(tuned)[0]["run_id"]
