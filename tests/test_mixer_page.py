"""The Mixer page shows what the method computes, keeps test labels out of sight, and copes with any graph."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import gssl
from gssl.analysis.mixer.signals import DEFAULT_MIX
from gssl.data.graph import TEST, TRAIN, VALIDATION, Collection
from gssl.data.splits import load_splits
from gssl.data.stored import store
from gssl.errors import GsslError
from gssl.experiments.paired import Difference
from gssl.views.mixer.jobs import DrawMix, Importance, TurnDial
from gssl.views.mixer.sentences import dial_sentence, importance_sentence, run_sentence
from gssl.views.mixer.validation import Validation, between_corners, corners
from gssl.views.mixer.weights import BASELINE, RUN_SIGNAL, mix_text, on_sliders, parse_mix
from tests.conftest import graph_of, random_graph
from tests.pages import MARKUP, settled, texts, visit

pytestmark = pytest.mark.usefixtures("two_repeats")
SMALL = "synthetic:nodes=120,classes=3,features=6,signal=1,homophily=0.9"


def shown(test):
    """Returns what the page has sent to the sliders' component."""
    (component,) = test.get("bidi_component")
    return json.loads(json.loads(component.proto.json)["json"])


def moved(test, mix):
    test.session_state["selection"].options["mix"] = mix
    return shown(settled(test))


def test_only_the_best_mix_shows_a_test_score_and_it_is_the_methods(figures):
    test = visit("mixer", graph=SMALL, beside="karate")
    assert shown(test)["weights"] == on_sliders(DEFAULT_MIX)
    for side, (mix, name) in enumerate({"best": SMALL, "best-beside": "karate"}.items()):
        best, result = moved(test, mix), gssl.train("mixer", name)
        tests = [picture["test"] for picture in best["pictures"]]
        assert tests[side] == str(result.all_scores["trained"][result.run.spec.metric[0]]) and not tests[1 - side]
        total = sum(best["weights"].values())
        for signal, share in result.as_dict()["mix"].items():
            assert best["weights"].get(signal, 0) / total == pytest.approx(share, abs=0.03)
        by_hand = moved(test, mix_text(best["weights"]))
        assert by_hand["pictures"][side] == best["pictures"][side] | {"test": ""} and "test" not in by_hand["sentence"]


def test_the_picture_shows_the_score_and_no_test_label_reaches_either():
    graph = gssl.load(SMALL)
    roles = np.array([TRAIN, VALIDATION, TEST])[np.arange(120)[None] // 3 % 3]
    changed = np.where(roles[0] == TEST, 0, graph.labels)
    graphs = [store(replace(graph, labels=labels, splits={"own": roles})) for labels in (graph.labels, changed)]
    first, second = (DrawMix(graph=one, weights=DEFAULT_MIX).get() for one in graphs)
    assert np.array_equal(first.points, second.points) and np.array_equal(first.labels, second.labels)
    assert (first.score, first.validated) == (second.score, 39)
    nearest = np.linalg.norm(first.points[:, None] - corners(3), axis=2).argmin(axis=1)
    assert np.mean(nearest == first.labels) == pytest.approx(first.score, abs=0.06)
    assert np.abs(between_corners(50 * np.eye(5)) - corners(5)).max() < 0.15


def test_another_graph_keeps_the_sliders_and_hides_the_test_score(figures):
    test = visit("mixer", graph="karate", mix="best")
    best = shown(test)
    test.session_state["selection"].choose_graph(SMALL)
    other = shown(settled(test))
    assert other["weights"] == best["weights"] and best["pictures"][0]["test"] and not other["pictures"][0]["test"]


def test_a_new_visitor_gets_a_pair_on_which_smoothing_helps_and_harms(figures, monkeypatch):
    monkeypatch.delenv("GSSL_DATA", raising=False)
    monkeypatch.setattr("gssl.views.mixer.sliders.AHEAD_UP_TO", 0)
    assert re.search("points above.*points below", moved(visit("mixer"), "smooth")["sentence"])


def test_pca_is_turned_to_match_the_picture_before(figures):
    test = visit("mixer", graph=SMALL, picture="pca")
    before = np.reshape(shown(test)["pictures"][0]["points"], (-1, 2))
    for row in shown(test)["signals"][:4]:
        assert not any(moved(test, "none")["pictures"][0]["points"])
        after = np.reshape(moved(test, row["name"])["pictures"][0]["points"], (-1, 2))
        sizes = np.linalg.svd(after.T @ before, compute_uv=False)
        assert np.trace(after.T @ before) > 0.98 * sizes.sum()  # no turn or mirror image would match better
        before = after


ODD = {
    "no labels": (random_graph(0).without_labels(), "too few labelled"),
    "one class": (random_graph(0, classes=1), "too few labelled"),
    "no edges": (graph_of([], np.arange(20) % 2, features=np.ones((20, 2))), "this mix scores"),
    "one test node": (
        replace(
            graph_of([(0, 2)], [0, 1, 0, 1, 1]),
            splits={"own": np.array([[TRAIN, TRAIN, VALIDATION, VALIDATION, TEST]])},
        ),
        "this mix scores",
    ),
    "no features": (replace(random_graph(0), name=MARKUP, features=None), "this mix scores"),
    "collection": (
        replace(
            graph_of([(0, 1), (2, 3)], [-1] * 4),
            collection=Collection(np.arange(4) // 2, np.arange(2)),
        ),
        "whole graphs",
    ),
}


@pytest.mark.parametrize("case", ODD)
def test_every_view_copes(case, figures, monkeypatch):
    monkeypatch.setattr("gssl.views.mixer.jobs.DIAL", (0.0, 0.5))
    graph, words = ODD[case]
    run_id = gssl.train("raw", graph).run_id
    for mix in ("best", "none", MARKUP):
        data = shown(visit("mixer", run=run_id, mix=mix))
        assert data["pictures"][0]["ids"] and not re.search(r"\bnan\b", json.dumps(data), re.I)
    assert words in data["sentence"]
    for view in ("Importance", "Dial"):
        figures.clear()
        test = visit("mixer", run=run_id, view=view)
        assert not test.error and (figures or words in texts(test) or "no edges" in texts(test))
        assert "![x]" not in " ".join(element.value for element in test.markdown)


def test_a_signal_that_one_graph_lacks_is_marked(figures):
    run = gssl.train("raw", SMALL).run
    data = shown(visit("mixer", graph=SMALL, beside="karate", add=run.id, mix=RUN_SIGNAL))
    assert [row["title"] for row in data["signals"] if row["only"]] == ["Topics", run.spec.title]
    assert "No signal of karate is on" in data["sentence"] and "No sign that Raw features" in data["sentence"]


def test_an_embedding_knows_something_only_if_it_does():
    graph = gssl.load("synthetic:nodes=240,classes=3,features=6,signal=0.5,homophily=0.33")
    run = gssl.train("raw", graph).run
    for rows, knows in ((np.eye(3)[graph.labels], True), (np.random.default_rng(0).normal(size=(240, 3)), False)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(type(run), "embedding", lambda self, rows=rows: rows.astype(np.float32))
            lost = Validation(graph, run).lost_without(RUN_SIGNAL)
        said = run_sentence(run, Importance(alone=0, mixed=0, lost=lost))
        assert said.startswith("No sign") != knows and (lost.low > 0.2) == knows


def test_an_embedding_that_saw_labels_is_scored_on_its_own_split_alone():
    graph = gssl.load(SMALL)
    run = gssl.train("mlp", graph, split="random-60", epochs=2).run
    assert np.array_equal(Validation(graph, run).nodes, load_splits(graph, "random-60")[0].validation)
    assert "flatters" in run_sentence(run, Importance(alone=0, mixed=0, lost=Difference(0.1, 0.05, 0.15)))


def test_a_heavy_signal_is_not_called_important_if_others_stand_in():
    found = {
        name: Importance(alone=0.5, mixed=0.8, lost=Difference(lost, lost - 0.02, lost + 0.02))
        for name, lost in {"a": 0.01, "b": 0.05}.items()
    }
    titles, weights = {"a": "A", "b": "B"}, {"a": 9, "b": 1}
    assert "cannot make up for “B” (5.0 points)." in importance_sentence(found, weights, titles)
    assert "No signal is clearly missed" in importance_sentence(found | {"b": found["a"]}, weights, titles)


def test_the_graph_adds_least_where_edges_ignore_the_classes(monkeypatch):
    monkeypatch.setattr("gssl.views.mixer.jobs.DIAL", (0.33, 1.0))
    graph = store(gssl.load(SMALL))
    blind, pure = TurnDial(graph=graph).get()
    assert pure.score > 0.95 > blind.score + 0.15 and blind.score == pytest.approx(blind.without_edges, abs=0.1)
    assert "lowest at 0.33" in dial_sentence([blind, pure])


@pytest.mark.parametrize("weight", ["nan", "-1", "1e9", "x"])
def test_a_wrong_weight_is_refused(weight):
    with pytest.raises(GsslError, match="weight is a number"):
        parse_mix(f"{BASELINE}:{weight}")
