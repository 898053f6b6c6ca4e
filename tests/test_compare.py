"""Tests the Compare and Library pages without a browser."""

import numpy as np
import pytest

import gssl
from gssl.experiments.file import read_sweep
from gssl.library.imports import Library
from gssl.runs.run import finished_runs
from gssl.server import workers
from gssl.store.paths import ASSETS
from gssl.views.compare import page as compare_page
from tests.pages import MARKUP, labelled, settled, texts, visit
from tests.test_pages import VIEWS

SMALL = "words:homophily=0.1,nodes=100"


def run(test):
    test.button(key="run-sweep").click()
    return settled(test)


@pytest.mark.parametrize(
    ("options", "kind", "across"),
    [
        ({"along": "epochs", "epochs-values": "2, 0 1"}, "scatter", [0, 1, 2]),
        ({"along": "similarity", "along-methods": "sigma"}, "bar", ["simrank", "ppr"]),
    ],
)
def test_one_setting_gives_a_curve_and_a_switch_gives_bars(options, kind, across, figures, two_repeats):
    test = run(visit("compare", view="Dial or setting", on="karate", **{"along-methods": "dgmae"} | options))
    drawn = [trace for trace in figures[-1]["data"] if "customdata" in trace]
    assert [(trace["type"], trace["x"]) for trace in drawn] == [(kind, across)] * 2 and "Validation picks" in texts(
        test
    )
    assert {run_id for trace in drawn for run_id in trace["customdata"]} == {run.id for run in finished_runs()}


def test_the_default_dial_is_the_shipped_sweep(figures, monkeypatch):
    asked = []
    monkeypatch.setattr(compare_page, "show_sweep", lambda sweep, *more: asked.append(sweep))
    visit("compare", view="Dial or setting")
    assert asked[-1] == read_sweep("dial")


def test_the_table_marks_what_failed_and_the_verdict_answers(figures):
    test = visit("compare", view="Table", graphs=f"karate|{SMALL}", **{"table-methods": "raw|ss-kmeans"})
    assert test.table[0].value["karate"].tolist()[-1] == "failed" and "needs 4 classes" in texts(test)
    test = visit("compare", view="Verdict", graph=SMALL, seeds="2", **{"verdict-methods": "gcn"})
    assert "First answer." in texts(test)
    test = run(test)
    assert "The graph does not help" in texts(test) and "Training does not help" in texts(test)
    assert "Expect accuracy" in texts(test) and test.code[0].value.startswith("gssl predict ")


@pytest.mark.parametrize(
    "options",
    [
        {"view": "Table", "graphs": f"{MARKUP}|karate"},
        {"view": "Dial or setting", "along": "width", "width-values": MARKUP},
        {"view": "Dial or setting", "on": "karate:homophily=nan", "along": "epochs"},
        {"first": MARKUP, "methods": MARKUP, "seeds": "-1", "epoch": "1e9"},
    ],
)
def test_a_nonsense_link_gets_a_message(options, figures):
    test = visit("compare", **options)
    assert (messages := [*test.error, *test.warning]) and "![x]" not in messages[0].value


def test_the_views_go_on_without_a_deleted_graph(figures):
    gssl.import_graph(ASSETS / "sample/edges.csv", "g", nodes=ASSETS / "sample/nodes.csv")
    chosen = {"first": "g", "second": "karate", "on": "g:homophily=0.5", "graphs": "g|karate", "table-methods": "raw"}
    test = visit("compare", **chosen)
    Library().delete(Library().items()[0])
    for view in ("Side by side", "Table"):
        test.session_state["selection"].options["view"] = view
        assert not settled(test).error and ("g is left out" in texts(test)) == (view == "Side by side")
    assert list(test.table[0].value.columns[1:-3]) == ["karate"] and "on" not in test.query_params


def test_a_sweep_stays_in_sight_when_the_graph_changes(figures, monkeypatch):
    options = {"view": "Table", "table-methods": "raw", "graphs": "karate"}
    test = visit("compare", **options | {"table-methods": "vgae", "graphs": SMALL, "seeds": "7"})
    other = visit("compare", **options)
    assert other.button(key="run-sweep").label == "All done"
    lane = workers.jobs.lane("training")
    monkeypatch.setattr(lane, "add", lambda ticket, visitor: None)
    monkeypatch.setattr(lane, "cancel", lambda ticket: setattr(ticket, "state", "cancelled"), raising=False)
    test.button(key="run-sweep").click().run()
    test.session_state["selection"].options |= options | {"seeds": ""}
    assert "7 runs left, the next on words" in texts(test.run())
    assert test.button(key="run-sweep").label != "All done"
    test.button(key="stop-earlier").click().run()
    assert not workers.jobs.active() and test.button(key="run-sweep").label == "All done"


def test_an_import_an_added_embedding_and_a_plugin_appear_on_every_page(figures, tmp_path, two_repeats):
    name = "<b>x</b> & =1+1"
    gssl.import_graph(ASSETS / "sample/edges.csv", name, nodes=ASSETS / "sample/nodes.csv")
    added = gssl.add_embedding(np.random.default_rng(0).random((gssl.load(name).node_count, 4)), name, "![x](y)")
    gssl.add_plugin(ASSETS / "plugins/neighbour_guess.py")
    (broken := tmp_path / "broken.py").write_text("1 / 0")
    gssl.add_plugin(broken)
    more = [
        ("train", {"view": "Inside the method"}),
        ("embeddings", {"colour": "attribute:office"}),
        ("library", {"view": "Imports"}),
        ("library", {"view": "Runs"}),
    ]
    for page, options in VIEWS + more:
        test = visit(page, graph=name, run=added.run_id, node="José A", **options)
        assert not test.error and "![x]" not in " ".join(text.value for text in test.markdown), (page, options)

    test = visit("train", graph=name)
    assert "broken.py, line 1: ZeroDivisionError" in texts(test)
    settled(labelled(test.selectbox, "Method").select("neighbour-guess") and test)
    assert labelled(test.number_input, "Own weight").value == 0.5
    test = run(visit("compare", view="Table", graphs=name, **{"table-methods": "neighbour-guess|![x](y)"}))
    assert all("±" in run for run in test.table[0].value.iloc[1:, 1]) and len(test.table[0].value) == 3


def test_a_link_to_a_run_does_not_hide_a_replaced_import(figures):
    gssl.import_graph(ASSETS / "sample/edges.csv", "g", nodes=ASSETS / "sample/nodes.csv")
    old = gssl.train("raw", "g").run_id
    gssl.import_graph(ASSETS / "sample/edges.csv", "g", replace=True)
    assert labelled(visit("graph", graph="g", run=old).metric, "Classes").value == "0"
    assert labelled(visit("graph", run=old).metric, "Classes").value == "3"


def test_scores_of_different_tasks_share_no_axis(figures):
    gssl.add_embedding(np.eye(100), SMALL, "mine")
    assert labelled(
        visit("compare", first=SMALL, second=SMALL, methods="raw|simgcd|hetegcd").multiselect, "Methods"
    ).value == ["simgcd", "hetegcd"]
    assert not visit("compare", view="Dial or setting", on="karate", **{"along-methods": "mine"}).error
