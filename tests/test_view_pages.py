"""These tests check what the Embeddings and Similarity pages show at an epoch, in a selection and in a download."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gssl
from gssl.analysis import pairs
from gssl.data.graph import TEST, TRAIN, VALIDATION, Collection, Graph
from gssl.figures.similarity import Brush
from tests.conftest import graph_of, random_graph
from tests.pages import labelled, settled, texts, visit

# One stored split is scored ten times sooner than the ten random ones.
ROLES = np.resize([TRAIN, VALIDATION, TEST], (1, 100))
GRAPH = replace(gssl.load("words:nodes=100,homophily=0.3,signal=0.2"), splits={"own": ROLES, "other": ROLES[:, ::-1]})


@pytest.fixture
def downloads(monkeypatch):
    """Collects, by file name, the functions that write what the page offers."""
    offered = {}
    monkeypatch.setattr("streamlit.download_button", lambda _, data, name, **more: offered.update({name: data}))
    return offered


def groups(figure):
    return {trace["name"]: trace["text"] for trace in figure["data"] if trace.get("customdata")}


def selecting(test, prefix, run, value):
    test.session_state[prefix.format(run.spec.graph.digest)] = value
    return settled(test)


def test_predictions_and_errors_belong_to_the_epoch_shown(figures):
    result = gssl.train("dgmae", GRAPH, epochs=4, width=8, learning_rate=0.05)
    colours = []
    for epoch, subject in ((0, "untrained"), (4, "trained")):
        test = visit("embeddings", run=result.run_id, epoch=str(epoch), view="Errors")
        assert f"{result.all_scores[subject]['accuracy'].mean:.1%} of test nodes" in texts(test)
        assert ("With DGMAE at epoch 0," in texts(test)) == (not epoch)
    for epoch in 0, 2, 4:
        visit("embeddings", run=result.run_id, epoch=str(epoch), colour="prediction")
        colours.append(groups(figures[-1]))
    assert colours[0] != colours[1] != colours[2] and all(len(found) == 5 for found in colours)


def test_an_epoch_without_predictions_says_so_and_borrows_none(figures):
    run = gssl.train("mlp", GRAPH, epochs=4).run
    options = {"run": run.id, "epoch": str(run.snapshot_epochs[1])}
    assert "only for its first and last epoch" in texts(visit("embeddings", view="Errors", **options)) and not figures
    assert "only for its first and last epoch" in texts(visit("embeddings", colour="error", **options))
    assert list(groups(figures[-1])) == ["not known"]


def test_raw_features_are_tested_on_the_split_of_the_run_beside_them(figures):
    run = gssl.train("mlp", GRAPH, epochs=4, split="other").run
    said = texts(visit("embeddings", run=run.id, view="Errors", **{"with": "raw"}))
    assert "MLP's own classes (other split) and a linear probe on the raw features (other split)" in said


def test_of_many_classes_the_largest_are_shown(figures, monkeypatch):
    monkeypatch.setattr(pairs, "SHOWN_CLASSES", 2)
    labels = np.repeat([0, 1, 2], [4, 20, 16])
    run = gssl.train("raw", graph_of([(0, 1)], labels, features=np.eye(3)[labels])).run
    for page, view in (("similarity", "Classes"), ("embeddings", "Errors")):
        assert "Only the 2 largest of 3 classes" in texts(visit(page, run=run.id, view=view))
        assert figures[-1]["layout"]["xaxis"]["ticktext"] == ["class 1", "class 2"]
        assert np.array(figures[-1]["data"][0]["z"]) == pytest.approx(np.eye(2))


def test_a_node_outside_the_sample_is_ringed_at_its_own_place(figures, monkeypatch):
    monkeypatch.setattr(pairs, "SHOWN_NODES", 20)
    undrawn = np.setdiff1d(np.arange(30), pairs.shown_nodes(30))[0]
    angles = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    run = gssl.train("raw", graph_of([(0, 1)], np.arange(30) % 2, features=np.c_[np.cos(angles), np.sin(angles)])).run
    rings = []
    monkeypatch.setattr("gssl.figures.marks.ring", lambda point, *more: rings.append(point) or {"name": "ring"})
    assert "where PCA puts it" in texts(visit("embeddings", run=run.id, node=str(undrawn)))
    distances = np.linalg.norm(run.snapshot(0).points - rings[-1], axis=1)
    chords = 2 * abs(np.sin((angles[pairs.shown_nodes(30)] - angles[undrawn]) / 2))
    assert distances / distances.max() == pytest.approx(chords / chords.max(), abs=0.01)


def test_a_collection_can_be_lassoed_brushed_and_downloaded(figures, downloads):
    nodes = Graph.build("bag", 36, [range(0, 36, 3), range(1, 36, 3)], random_graph(0, nodes=36).features)
    graph = replace(nodes, collection=Collection(np.arange(36) // 3, np.arange(12) % 2))
    runs = [gssl.train("graphmae", graph, epochs=2, width=8).run, gssl.train("raw", graph).run]
    test = visit("embeddings", run=runs[0].id, epoch="0", **{"with": runs[1].id})
    assert labelled(test.selectbox, "Highlight a class").options == ["None", "class 0", "class 1"]
    assert all(write() for write in downloads.values()) and len(downloads) == 12
    assert "graphmae-bag-epoch-0-pca-2d.csv" in downloads
    for run, name in zip(runs, [name for name in downloads if name.endswith("embedding.csv")], strict=True):
        assert pd.read_csv(io.BytesIO(downloads[name]())).shape == (12, 1 + run.embedding().shape[1])
    assert "3 graphs selected** 67% class 0 and 33% class 1." in texts(
        selecting(test, "lassoed-{}", runs[0], [0, 1, 2])
    )
    assert downloads["bag-region.csv"]() == b"Graph,Class\n0,class 0\n1,class 1\n2,class 0\n"
    test = selecting(visit("similarity", run=runs[0].id), "brushed-{}-random-False", runs[0], Brush(1, -1, 1))
    assert "36 pairs (different class)" in texts(test)
    assert downloads["graphmae-bag-random-pairs.csv"]().startswith(b"Graph,Other,Cosine,Class,Other's\n")


def test_a_brush_anywhere_on_a_bar_lists_that_bars_pairs(figures, monkeypatch):
    """Every cosine is exactly 0 here, which is the very edge of the bar."""
    run = gssl.train("raw", graph_of([(0, 1), (1, 2), (2, 3)], [0] * 4, features=np.eye(4)).without_labels()).run
    drags = [[0, 0.04, 0.01]]
    monkeypatch.setattr(
        "gssl.views.similarity.page.chart", lambda *_, on_brush, **more: drags and on_brush(drags.pop())
    )
    assert "3 pairs (class unknown) from 0.00 to 0.05" in texts(settled(visit("similarity", run=run.id)))
