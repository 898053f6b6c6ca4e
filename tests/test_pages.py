"""Every page on awkward graphs, without a browser."""

import json
import re

import numpy as np
import pytest

import gssl
from gssl.analysis.pairs import shown_nodes
from gssl.data import download
from gssl.data.graph import Graph
from gssl.ui import server
from tests.conftest import graph_of, random_graph
from tests.pages import MARKUP, labelled, settled, texts, visit
from tests.test_battery import CARDS, short
from tests.test_catalogue import copy_files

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
    "a hub": graph_of([(0, leaf) for leaf in range(1, 5001)], np.arange(5001) % 3),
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


def test_every_page_opens_on_a_picture_before_any_run(figures):
    for page in PAGES:
        figures.clear()
        assert not visit(page).error
        assert figures[0]["data"]


VIEWS = [
    *(("graph", {"view": view}) for view in ("Overview", "Neighbours", "Signals", "Map")),
    ("graph", {"beside": "karate", "view": "Neighbours"}),
    *(("similarity", {"pairs": pairs, "centred": "true"}) for pairs in ("linked", "two-hop", "simrank", "random")),
    ("similarity", {"view": "Classes"}),
    *(("simrank", {"view": view}) for view in ("One node", "Why", "Whole graph")),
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
        assert figures or re.search("two classes|too few|no (edges|linked|two-hop|simrank)|fewer than", texts(test))
        assert "![x]" not in " ".join(element.value for element in [*test.markdown, *test.caption])
        assert "<a " not in json.dumps(
            [(one["layout"], [trace | {"customdata": 0} for trace in one["data"]]) for one in figures]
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
    hidden = np.setdiff1d(np.arange(4000), shown_nodes(4000))[0]
    assert "not among the drawn nodes" in texts(visit("embeddings", graph="synthetic:nodes=4000", node=str(hidden)))
    assert "3,500 of 4,000 nodes" in figures[-1]["layout"]["annotations"][0]["text"]
    assert figures[-1]["data"][-1]["text"] == [str(hidden)]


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
    shown = texts(visit("train", run=result.run_id, view="Inside the method"))
    assert not test.error and CARDS[method].idea in shown
    assert all(panel.title in shown for panel in result.run.picture(result.run.outcome.frames[-1]).panels)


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
    labelled(test.number_input, "Heads").set_value(7).run()
    test.button(key="train").click()
    assert "must divide" in settled(test).error[0].value
