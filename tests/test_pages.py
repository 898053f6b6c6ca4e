"""Tests every page on edge-case graphs, without a browser."""

import inspect
import json
import re
from base64 import b64decode

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import gssl
from gssl.analysis.discovery import matching
from gssl.analysis.pairs import shown_nodes
from gssl.data import download
from gssl.data.graph import Graph
from gssl.runs.run import finished_runs
from gssl.server import workers
from gssl.ui import graph_picker
from gssl.views.train.request import Request
from tests.conftest import graph_of, random_graph
from tests.pages import MARKUP, labelled, settled, texts, visit
from tests.test_catalogue import copy_files
from tests.test_method_checks import CARDS, short

pytestmark = pytest.mark.usefixtures("two_repeats")
PAGES = ("start", "graph", "train", "similarity", "simrank", "embeddings")
GRAPHS = {
    "no labels": random_graph(0).without_labels(),
    "partial labels": random_graph(0, unlabelled=0.5),
    "one class": random_graph(0, classes=1),
    "sixty classes": random_graph(0, nodes=400, edges=900, classes=60),
    "no edges": graph_of([], [0, 1, 0, 1, 1], features=np.ones((5, 2))),
    "five nodes": graph_of([(0, 1), (1, 2), (2, 3), (3, 4)], [0, 1, 0, 1, 1]),
    "duplicate rows": graph_of(random_graph(1).edges.T, np.arange(30) % 2, features=np.ones((30, 3))),
    "disconnected": graph_of([(node, node + 2) for node in range(0, 400, 3)], np.arange(402) % 4),
    "a hub": graph_of([edge for leaf in range(1, 5001) for edge in ((0, leaf), (leaf, 0))], np.arange(5001) % 3),
    "markup": Graph.build(
        MARKUP,
        [f"{MARKUP}{i}" for i in range(4)],
        [[0, 0, 1], [1, 2, 3]],
        np.eye(4),
        [0, 1, 0, 1],
        [MARKUP, "b"],
        attributes={MARKUP: [MARKUP] * 4},
    ),
}


def test_every_page_opens_on_a_figure_before_any_run(figures):
    for page in PAGES:
        figures.clear()
        assert not visit(page).error
        assert figures[0]["data"]


VIEWS = [
    *(("graph", {"view": view}) for view in ("Overview", "Neighbours", "Map")),
    ("graph", {"beside": "karate", "view": "Neighbours"}),
    *(("similarity", {"pairs": pairs, "centred": "true"}) for pairs in ("linked", "two-hop", "simrank", "random")),
    ("similarity", {"view": "Classes"}),
    *(("simrank", {"view": view}) for view in ("One node", "By epoch", "Why", "Whole graph")),
    ("simrank", {"view": "Whole graph", "epoch": "0"}),
    *(("embeddings", {"view": view, "with": "raw"}) for view in ("Errors", "Trust")),
    *(("embeddings", {"colour": colour, "edges": "true"}) for colour in ("error", "cluster", "homophily")),
    ("embeddings", {"colour": "attribute:" + MARKUP, "dimensions": "3", "highlight": "0", "with": "raw"}),
]


@pytest.mark.parametrize("case", GRAPHS)
def test_every_view_copes(case, figures):
    graph = GRAPHS[case]
    run_id = gssl.train("dgmae", graph, epochs=2, width=8).run_id
    for page, options in [("train", {}), *VIEWS]:
        figures.clear()
        test = visit(page, run=run_id, node=str(graph.node_ids[-1]), **options)
        assert not test.error and "has no node" not in texts(test), (page, options)
        assert figures or re.search(
            "two classes|too few|no (edges|linked|two-hop|[sS]im[rR]ank)|fewer than", texts(test)
        )
        assert "![x]" not in " ".join(element.value for element in [*test.markdown, *test.caption])
        assert "<a " not in json.dumps(
            [(one["layout"], [trace | {"customdata": 0, "meta": 0} for trace in one["data"]]) for one in figures]
        )
        assert not re.search(r"\bnan\b", texts(test) + " ".join(re.findall('"text": "(.*?)"', json.dumps(figures))))


def test_every_view_draws_before_any_run(figures):
    for page, options in VIEWS:
        figures.clear()
        assert not visit(page, graph="karate", **options).error and figures[0]["data"]


def test_an_unknown_node_is_named_and_the_page_still_draws(figures):
    test = visit("simrank", graph="karate", node=MARKUP)
    assert "has no node" in test.warning[0].value and "![x]" not in test.warning[0].value and figures


def test_a_node_outside_the_drawn_sample_is_still_found(figures):
    left_out = np.setdiff1d(np.arange(4000), shown_nodes(4000))[0]
    assert "not among the drawn nodes" in texts(visit("embeddings", graph="synthetic:nodes=4000", node=str(left_out)))
    assert "3,500 of 4,000 nodes" in figures[-1]["layout"]["annotations"][0]["text"]
    assert figures[-1]["data"][-1]["text"] == [str(left_out)]


def test_the_dial_rewires_a_real_graph_and_goes_back(figures):
    test = visit("graph", graph="karate")
    labelled(test.slider, "Homophily").set_value(0.2)
    assert "21% of edges join" in texts(settled(test)) and test.query_params["graph"] == "karate:homophily=0.2"
    labelled(test.button, "Back to the real edges").click()
    assert "86% of edges join" in texts(settled(test))


@pytest.mark.real_graphs
@pytest.mark.parametrize(
    ("graph", "words"),
    [
        ("minesweeper", ["Edges say little about classes: 68%"]),
        ("cornell", ["informative", "corrected release", "Self-loops: 3."]),
        ("chameleon", ["leak between training and test", "Nodes with all-zero features: 233.", "Duplicate nodes: 1,"]),
    ],
)
def test_verdict_and_health(graph, words, figures):
    shown = texts(visit("graph", graph=graph))
    assert [word for word in words if word not in shown] == []


@pytest.mark.parametrize(
    ("page", "parameters", "cause"),
    [
        ("graph", {"graph": MARKUP}, "Unknown graph"),
        ("train", {"graph": "words:nodes=9"}, "more than half"),
        ("simrank", {"graph": "karate:homophily=2"}, "at most 1"),
    ],
)
def test_a_nonsense_link_gets_a_message_and_working_controls(page, parameters, cause, figures):
    test = visit(page, run="../../x", **parameters)
    assert cause in test.error[0].value and "![x]" not in test.error[0].value
    assert not settled(labelled(test.selectbox, "Graph").select("karate") and test).error


def test_a_missing_graph_offers_its_download_and_does_not_start_it(figures, monkeypatch):
    monkeypatch.delenv("GSSL_DATA", raising=False)
    test = visit("graph", graph="texas")
    assert (test.button[0].label, test.button[0].disabled) == ("Download Texas (0.6 MB)", True)
    assert workers.jobs.active() == []
    assert download.missing(gssl.data.catalogue.recipe("texas"))


@pytest.mark.parametrize(
    ("method", "task"), [(name, task) for name, card in CARDS.items() for task in card.tasks if task != "graphs"]
)
def test_every_method_shows_its_inside(method, task, figures):
    result = gssl.train(
        method,
        "words:nodes=100,homophily=0.8",
        task=task,
        settings=short(method),
        known="easy" if task == "discovery" else None,
    )
    test = visit("train", run=result.run_id)
    assert (labelled(test.selectbox, "Method").value, labelled(test.selectbox, "Task").value) == (method, task)
    assert any(text.value.startswith("Test ") for text in test.markdown)
    shown = texts(visit("train", run=result.run_id, view="Inside the method"))
    assert not test.error and CARDS[method].idea in shown
    assert all(panel.title in shown for panel in result.run.snapshot(result.run.outcome.frames[-1]).panels)


@pytest.mark.real_graphs
def test_a_collection_opens_on_every_page_and_offers_only_what_fits(figures):
    run_id = gssl.train("graphmae", "mutag", epochs=1).run_id
    for page, options in VIEWS:
        assert not visit(page, run=run_id, **options).error
    assert labelled(visit("train", run=run_id).selectbox, "Method").options == ["DGMAE", "GraphMAE", "Raw features"]


@pytest.mark.real_graphs
def test_a_link_to_an_old_run_does_not_hide_edited_data(figures, tmp_path, monkeypatch):
    copy_files("texas", tmp_path / "data")
    monkeypatch.setenv("GSSL_DATA", str(tmp_path / "data"))
    run_id = gssl.train("raw", "texas").run_id
    edges = tmp_path / "data/WebKB/texas/raw/out1_graph_edges.txt"
    edges.write_text(edges.read_text() + "0\t1\n")
    assert labelled(visit("graph", graph="texas", run=run_id).metric, "Edges").value == "280"


def test_settings_reach_the_run_and_a_refusal_is_shown(figures):
    test = visit("train", graph="karate")
    labelled(test.number_input, "Epochs").set_value(3).run()
    test.button(key="train").click()
    settled(test)
    assert gssl.train("dgmae", "karate", epochs=3).cached
    assert test.table
    labelled(test.number_input, "Attention heads").set_value(7).run()
    test.button(key="train").click()
    assert "must divide" in settled(test).error[0].value


@pytest.mark.parametrize(
    ("label", "typed", "cause"),
    [
        ("Epochs", -5, "at least"),
        ("Hidden size", 2.5, "whole number"),
        ("Seed", -1, "at least"),
        ("Nodes", 1, "at least"),
    ],
)
def test_a_number_that_is_not_allowed_stays_in_its_field_and_nothing_trains(label, typed, cause, figures):
    test = visit("train", graph="words:nodes=100")
    labelled(test.number_input, label).set_value(typed)
    test.button(key="train").click()
    assert cause in settled(test).error[0].value and finished_runs() == []
    assert labelled(test.number_input, label).value == typed and cause in texts(test)


def test_a_widget_that_the_server_has_forgotten_reports_no_edit():
    def page():
        import streamlit as st

        from gssl.ui.widgets import bound

        if st.session_state.get("waiting"):
            st.stop()
        edits = st.session_state.setdefault("edits", [])
        st.number_input("Epochs", **bound("epochs", edits[-1] if edits else st.session_state["preset"], edits.append))

    test = AppTest.from_function(page)
    test.session_state["preset"] = 100
    browser = test.run()._tree.get_widget_states()  # a closed popover goes on sending these
    test.session_state["preset"], test.session_state["waiting"] = 200, True
    test.run().session_state["waiting"] = False
    test.run()._run(browser)
    assert (test.session_state["edits"], test.number_input[0].value) == ([], 200)
    assert test.number_input[0].set_value(100).run().session_state["edits"] == [100]


def test_only_own_edits_follow_to_another_graph_and_they_are_listed(figures):
    test = visit("train", run=gssl.train("dgmae", "karate", epochs=2, width=8).run_id)
    labelled(test.number_input, "Hidden size").set_value(16)
    assert "quick preset: epochs=2, width=16" in texts(settled(test))
    labelled(test.selectbox, "Graph").select("southern-women")
    assert "quick preset: width=16" in texts(settled(test)) and labelled(test.number_input, "Epochs").value > 2
    test.query_params["graph"] = "karate"  # a click that left the browser before the new URL reached it
    labelled(test.button, "Back to the preset").click()
    assert "Changed from" not in texts(settled(test)) and test.query_params["graph"] == "southern-women"


def test_a_live_run_takes_a_seed_that_the_store_lacks(figures):
    gssl.train("dgmae", "karate", epochs=2)
    test = visit("train", graph="karate")
    test.session_state["request"] = Request(changed={"epochs": 2}, pressed_on="karate", live=True)
    assert "Just trained" in texts(settled(test)) and sorted(run.spec.seed for run in finished_runs()) == [0, 1]


def drawn(figures, name):
    """Returns the points of the last trace of that name."""
    trace = [trace for figure in figures for trace in figure["data"] if trace.get("name") == name][-1]
    x, y = (
        np.frombuffer(b64decode(values["bdata"]), values["dtype"]) if isinstance(values, dict) else values
        for values in (trace["x"], trace["y"])
    )
    return dict(zip(x, y, strict=True))


def test_the_validation_curve_runs_from_the_tables_untrained_score_to_its_trained_one(figures):
    result = gssl.train("dgmae", "words:nodes=100,signal=0.2", epochs=4, width=16)
    visit("train", run=result.run_id)
    curve, table = drawn(figures, "random-48 split"), result.all_scores
    assert (curve[0], curve[4]) == (table["untrained"]["validation"].mean, table["trained"]["validation"].mean)
    assert drawn(figures, "table") == {4: curve[4]}


def test_inside_shows_one_epoch_of_the_method_in_the_form(figures):
    result = gssl.train("hetegcd", "words:nodes=100,signal=0.1", known="easy", epochs=30, learning_rate=0.1)
    kept, test = result.run.outcome.chosen_epoch, visit("train", run=result.run_id, view="Inside the method")
    assert kept < 30 and f"epoch {kept} of 30, the checkpoint" in texts(test)
    graph = result.run.spec.graph.open()
    setting = result.run.spec.task.make(graph).settings[0]
    nodes = setting.split.validation
    clusters, labels = result.run.outputs()[0][nodes], setting.labels[nodes]
    accuracy = np.mean(matching(clusters, labels, graph.class_count)[clusters] == labels)
    assert list(drawn(figures, "All").items())[-1] == (kept, pytest.approx(accuracy, abs=1e-5))
    assert max(drawn(figures, next(iter(result.run.history().losses)))) == kept
    assert dict(result.run.history().validation.tolist())[kept] == result.scores["validation"]
    labelled(test.selectbox, "Method").select("graphmae")
    shown = texts(settled(test))
    assert CARDS["graphmae"].idea in shown and "HeteGCD" not in shown and "All, Old and New" not in shown


def test_a_graph_that_arrives_while_the_train_form_is_drawn_gets_the_whole_form(figures, monkeypatch):
    gssl.load("karate")
    loaded, missed = graph_picker.graph_if_loaded, []

    def late(name):
        if not missed and inspect.currentframe().f_back.f_code.co_filename.endswith("train.py"):
            missed.append(name)
            return None
        return loaded(name)

    monkeypatch.setattr(graph_picker, "graph_if_loaded", late)
    monkeypatch.setattr("tests.pages.settled", lambda test: test.run())  # a second run would hide the fault
    test = visit("train", graph="karate")
    assert missed and not test.exception and labelled(test.selectbox, "Task").value == "nodes"
