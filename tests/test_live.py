"""These tests check the views that follow a run: kNN homophily, the overlap with SimRank, and UMAP's frames."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

import gssl
from gssl.analysis import pairs, projection
from gssl.errors import Cancelled
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.knn_homophily import MeasureReferences, TrackHomophily, knn_homophily
from gssl.runs.run import finished_runs
from gssl.runs.train import Train
from gssl.training.recorder import Recorder
from gssl.ui import tracking
from gssl.views.embeddings.jobs import Umap
from gssl.views.simrank.overlap import TrackMeanOverlap, TrackNode, overlap, places
from tests.conftest import random_graph
from tests.pages import texts, visit
from tests.test_simrank import plain_simrank

GRAPH = random_graph(1, nodes=50, edges=120, density=0.4, unlabelled=0.2)


def trained(method="dgmae", **settings):
    return gssl.train(method, GRAPH, **{"epochs": 6, "width": 8, "learning_rate": 0.05} | settings).run


def plain_nearest(similarities, count):
    return np.argsort(-similarities + 9 * np.eye(len(similarities)), axis=1)[:, :count]


def plain_homophily(rows, labels, count):
    edges = [(a, b) for a, row in enumerate(plain_nearest(cosine_similarity(rows), count)) for b in row]
    return np.mean([labels[a] == labels[b] for a, b in edges if min(labels[a], labels[b]) >= 0])


def train_again(run, at_epoch, monkeypatch):
    """Trains the run anew with a snapshot at every epoch, and calls `at_epoch` with each live embedding."""
    monkeypatch.setattr(Recorder, "due", lambda self, epoch: True)
    run.entry.remove()
    Train(spec=run.spec).execute(lambda _: (live := EmbeddingRef.during_training(run)) and at_epoch(live))


@pytest.fixture
def fake_umap(monkeypatch):
    """Replaces UMAP with PCA, and gives the `start` of each call."""
    starts = []

    def points(x, dimensions, neighbours, spacing, start):
        starts.append(start)
        return projection.principal_components(x, dimensions)[0]

    monkeypatch.setattr(projection, "umap_points", points)
    return starts


def test_curves_match_plain_computations_at_every_snapshot():
    run = trained()
    job = {"graph": run.spec.graph, "run": run.spec}
    homophily = TrackHomophily(**job).get().curve("homophily", 9)
    node = int(GRAPH.degrees.argmax())
    of_node = TrackNode(**job, node=node, decay=0.6).get()
    by_simrank = plain_nearest(plain_simrank(GRAPH), 5)[node]
    for index, epoch in enumerate(run.snapshot_epochs):
        rows = run.sample_rows(epoch)
        assert homophily[index] == pytest.approx([epoch, plain_homophily(rows, GRAPH.labels, 10)], abs=0.005)
        order = plain_nearest(cosine_similarity(rows), 49)[node].tolist()
        assert of_node.values["ranks"][index, :5].tolist() == [1 + order.index(other) for other in by_simrank]
        assert of_node.values["overlap"][index, 4] == len(set(order[:5]) & set(by_simrank)) / 5
    references = MeasureReferences(graph=run.spec.graph).get()
    assert references.graph == pytest.approx(gssl.stats(GRAPH)["homophily"]["edge"])
    assert references.raw == pytest.approx(plain_homophily(GRAPH.features, GRAPH.labels, 10), abs=0.005)


def test_overlap_counts_simranks_ties_but_no_zeros_and_homophilys_ties_favour_no_class():
    simrank_places = places(np.array([0.5, 0.2, 0.2, 0.1, 0]))[None]
    nearest = np.pad([[2, 4, 3]], ((0, 0), (0, 37)), constant_values=-1)
    assert overlap(simrank_places, nearest)[:5] == pytest.approx([0, 1 / 2, 1 / 3, 2 / 4, 2 / 4])
    labels = (np.arange(400) >= 40).astype(int)
    assert knn_homophily(np.ones((400, 2)), labels)[-1] == pytest.approx(0.82, abs=0.1)


def test_live_measurements_equal_the_stored_ones_and_leave_the_run_alone(inline_jobs, monkeypatch, home):
    run = trained(epochs=30)
    job = TrackHomophily(graph=run.spec.graph, run=run.spec)
    stored = dict(job.get().curve("homophily", 9))
    monkeypatch.setattr(tracking, "CORE_SHARE", np.inf)
    monkeypatch.setattr(tracking, "LEAST_PAUSE_SECONDS", 0)
    seen = []
    train_again(run, lambda live: live.epoch >= 10 and seen.append(tracking.track(job, live)), monkeypatch)
    live = dict(seen[-1].curve("homophily", 9))
    assert {0, *range(10, 30)} <= set(live) and not job.done
    assert all(live[epoch] == stored[epoch] for epoch in set(live) & set(stored))
    assert "derived" not in (run.entry.folder / "complete.json").read_text()
    assert sum("result/epochs" in np.load(path) for path in home.rglob("result.npz")) == 1
    tracking.jobs.stop()


def test_a_series_has_one_job_at_a_time_and_keeps_to_its_share_of_a_core(monkeypatch):
    run = trained()
    job = TrackHomophily(graph=run.spec.graph, run=run.spec)
    clock = SimpleNamespace(monotonic=lambda: 100.0)
    tickets = []

    def submit(job, visitor):
        done = SimpleNamespace(done=True, result=lambda: SimpleNamespace(seconds=0.3))
        tickets.append(SimpleNamespace(active=True, failure="", job=done))
        return tickets[-1]

    def sent_by(now, epoch):
        clock.monotonic = lambda: now
        tracking.track(job, SimpleNamespace(live=True, epoch=epoch))
        return len(tickets)

    monkeypatch.setattr(tracking, "time", clock)
    monkeypatch.setattr(tracking, "_series", {})
    monkeypatch.setattr(tracking.jobs, "submit", submit)
    pause = 0.3 / tracking.CORE_SHARE
    assert [sent_by(100, 1), sent_by(110, 2)] == [1, 1]
    tickets[0].active = False
    assert sent_by(110, 3) == 2
    tickets[1].active = False
    assert [sent_by(110 + pause - 0.1, 4), sent_by(110 + pause + 0.1, 3), sent_by(110 + pause + 0.1, 4)] == [2, 2, 3]


def test_pages_follow_a_run_that_is_then_cancelled(figures, fake_umap, monkeypatch):
    run = trained()
    monkeypatch.setattr(tracking, "CORE_SHARE", np.inf)
    monkeypatch.setattr(tracking, "LEAST_PAUSE_SECONDS", 0)
    monkeypatch.setattr("gssl.ui.run_view.progress_bar", lambda *_: None)  # `visit` waits while there is one

    def look(live):
        if live.epoch not in (2, 4):
            return
        visit("embeddings", run=run.id, projection="umap")
        assert f"UMAP · epoch {live.epoch}" in str(figures[-2:])
        if live.epoch == 4:
            assert "by epoch 4, against" in texts(visit("train", run=run.id))
            assert "At epoch 4, node" in texts(visit("simrank", run=run.id, view="By epoch"))
            assert "DGMAE's at epoch 4" in texts(visit("simrank", run=run.id))
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled):
        train_again(run, look, monkeypatch)
    assert len(fake_umap) == 2 and not run.entry.folder.exists()
    assert np.sqrt((fake_umap[1] ** 2).sum(axis=1).mean()) == pytest.approx(1)  # the first frame, not a PCA
    assert trained().finished


def test_a_replay_of_umap_starts_each_frame_from_the_next(fake_umap):
    run = trained()
    earlier, last = (Umap(graph=run.spec.graph, run=run.spec, epoch=epoch) for epoch in run.snapshot_epochs[-2:])
    earlier.get()
    assert fake_umap[0] is None
    np.testing.assert_array_equal(fake_umap[1], last.get().points)


def test_a_checkpoint_is_drawn_at_its_own_epoch():
    run = trained("mlp", epochs=40)
    trajectory = TrackHomophily(graph=run.spec.graph, run=run.spec).get()
    epoch, measurement = trajectory.at(EmbeddingRef(run.spec.graph, run, run.last_epoch))
    assert epoch == run.outcome.chosen_epoch < run.last_epoch
    assert measurement["homophily"][9] == knn_homophily(run.sample_rows(run.last_epoch), GRAPH.labels)[9]


def test_a_sampled_graph_compares_among_the_recorded_nodes(figures, monkeypatch):
    for name, value in {"WHOLE_UP_TO": 10, "SHOWN_NODES": 12, "EDGES_OF_LARGE_GRAPHS": 3}.items():
        monkeypatch.setattr(pairs, name, value)
    monkeypatch.setattr("gssl.runs.related_pairs.PAIRS_OF_LARGE_GRAPHS", 10)
    run = trained()
    recorded = run.sample().nodes
    assert f"among the {len(recorded)} nodes" in texts(visit("simrank", run=run.id, view="By epoch"))
    other = np.setdiff1d(np.arange(50), recorded)[0]
    said = texts(visit("simrank", run=run.id, view="By epoch", node=str(other)))
    assert "is not one of them" in said and "The mean overlap" in said
    assert TrackMeanOverlap(graph=run.spec.graph, run=run.spec, decay=0.6).get().values["sources"][0] == 12


def test_a_run_of_the_released_version_has_its_curves(figures, home):
    shutil.copytree(Path(__file__).with_name("store-format-1"), home)
    (run,) = finished_runs()
    assert "top SimRank node" in texts(visit("simrank", run=run.id, view="By epoch"))
    assert "kNN homophily" in texts(visit("train", run=run.id))
