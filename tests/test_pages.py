"""Every page on awkward graphs, without a browser."""

import json
import sys

import numpy as np
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

import gssl
from gssl.data import download
from gssl.data.graph import Graph
from gssl.store.paths import APP
from gssl.ui import chart, server
from tests.conftest import graph_of, random_graph
from tests.test_battery import CARDS, short
from tests.test_catalogue import copy_files

PAGES = ("start", "graph", "train", "similarity", "simrank", "embeddings")
MARKUP = "![x](http://127.0.0.1:9/x) <a href='x'>%{y}</a>"
GRAPHS = {
    "no labels": random_graph(0).without_labels(),
    "partial labels": random_graph(0, unlabelled=0.5),
    "one class": random_graph(0, classes=1),
    "sixty classes": random_graph(0, nodes=400, edges=900, classes=60),
    "no edges": graph_of([], [0, 1, 0, 1, 1], features=np.ones((5, 2))),
    "a hub": graph_of([(0, leaf) for leaf in range(1, 5001)], np.arange(5001) % 3),
    "markup": Graph.build(
        MARKUP, [f"{MARKUP}{i}" for i in range(4)], [[0, 0, 1], [1, 2, 3]], np.eye(4), [0, 1, 0, 1], [MARKUP, "b"]
    ),
}


@pytest.fixture
def figures(monkeypatch):
    """What the page drew. Building each again runs Plotly's validation, which the pages skip."""
    drawn, encode = [], chart.to_json_plotly

    def record(figure):
        drawn.append(json.loads(encode(figure)))
        go.Figure(figure)
        return encode(figure)

    monkeypatch.setattr(chart, "to_json_plotly", record)
    yield drawn
    server.jobs.stop()


def settled(test):
    """Rerun, as the browser's timers would, until no job is left."""
    for _ in range(20):
        test.run()
        if not test.get("progress"):
            break
        for ticket in server.jobs.active():
            assert ticket.ended.wait(180)
    assert not test.exception and not test.get("progress")
    return test


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def visit(page, **parameters):
    test = AppTest.from_string(
        "import runpy\n"
        "from gssl.ui.selection import read_url\n"
        "from gssl.ui.text import refusals_shown\n"
        "read_url()\n"
        f"with refusals_shown(): runpy.run_path({str(APP / 'pages' / page)!r} + '.py')",
        default_timeout=60,
    )
    test.query_params.update(parameters)
    return settled(test)


@pytest.fixture(autouse=True)
def no_navigation(monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *arguments, **options: None)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # Streamlit replaces it


def test_every_page_opens_on_a_picture_before_any_run(figures):
    for page in PAGES:
        figures.clear()
        assert not visit(page).error
        assert figures[0]["data"]


@pytest.mark.parametrize("case", GRAPHS)
def test_every_page_copes(case, figures):
    run_id = gssl.train("dgmae", GRAPHS[case], epochs=2, width=8).run_id
    for page in PAGES[1:]:
        figures.clear()
        test = visit(page, run=run_id)
        assert not test.error and figures
        assert "![x]" not in " ".join(element.value for element in [*test.markdown, *test.caption])
        assert "<a " not in json.dumps(figures)


@pytest.mark.parametrize(
    ("page", "parameters", "cause"),
    [
        ("graph", {"graph": MARKUP}, "Unknown graph"),
        ("train", {"graph": "words:nodes=9"}, "more than half"),
        ("simrank", {"node": MARKUP}, "has no node"),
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
    assert server.jobs.active() == []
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
    test.session_state["view"] = "Inside the method"
    texts = " ".join(text.value for text in settled(test).markdown).replace("\\", "")
    assert not test.error and CARDS[method].idea in texts
    assert all(panel.title in texts for panel in result.run.picture(result.run.outcome.frames[-1]).panels)


@pytest.mark.real_graphs
def test_a_collection_opens_on_every_page_and_offers_only_what_fits(figures):
    run_id = gssl.train("graphmae", "mutag", epochs=1).run_id
    for page in PAGES[1:]:
        assert not visit(page, run=run_id).error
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
    labelled(test.number_input, "Heads").set_value(7).run()
    test.button(key="train").click()
    assert "must divide" in settled(test).error[0].value
