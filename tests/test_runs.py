"""The run store is a cache. These tests check what makes a new run, and what is never served."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import torch

import gssl
from gssl.data.graph import Graph
from gssl.errors import Cancelled
from gssl.runs.run import Run, finished_runs
from gssl.training import recorder
from tests.conftest import random_graph

pytestmark = pytest.mark.usefixtures("two_repeats")
SMALL = {"epochs": 6, "width": 16, "device": "cpu"}


def train(graph="karate", **options):
    return gssl.train("dgmae", graph, **SMALL | options)


def command(*arguments, cwd=None):
    done = subprocess.run(
        [sys.executable, "-m", "gssl", *arguments, "--json"], capture_output=True, check=True, cwd=cwd
    )
    return json.loads(done.stdout)


def test_the_same_request_is_served_from_the_store_in_any_process():
    first = train()
    again = command("train", "DGMAE", "Karate", "--set", "epochs=6", "--set", "width=16", "--device", "cpu")
    assert not first.cached and again["cached"]
    assert (again["run_id"], again["scores"]) == (first.run_id, first.scores)


def test_any_change_of_data_setting_or_seed_makes_a_new_run():
    results = [train(), train(seed=1), train(mask_rate=0.4), train("southern-women"), train(preset="paper")]
    assert len({result.run_id for result in results}) == len(finished_runs()) == 5


def test_another_split_or_probe_never_retrains():
    first, second = train(), train(split="random-10", probe="adam")
    assert (second.cached, second.run_id, second.split) == (True, first.run_id, "random-10")
    assert second.scores["accuracy"] != first.scores["accuracy"]


def test_the_same_seed_gives_the_same_numbers_however_often_it_is_recorded(home, monkeypatch):
    first = train("words", epochs=40).embedding
    shutil.rmtree(home / "runs")
    monkeypatch.setattr(recorder.Recorder, "due", lambda self, epoch: True)
    state = torch.get_rng_state()
    np.testing.assert_array_equal(train("words", epochs=40).embedding, first)
    assert torch.equal(torch.get_rng_state(), state)
    assert not np.allclose(train("words", epochs=40, seed=1).embedding, first)


def test_zero_epochs_is_the_untrained_baseline():
    trained, untrained = train(), train(epochs=0)
    np.testing.assert_array_equal(untrained.embedding, trained.run.embedding(trained=False))
    assert untrained.scores == trained.baselines["untrained"]
    assert gssl.train("raw", "karate").scores == trained.baselines["raw"]


def test_snapshots_are_few_aligned_and_end_on_the_embedding():
    result = train("words:homophily=0.1", epochs=80)
    run = result.run
    epochs = run.snapshot_epochs
    assert (epochs[0], epochs[-1]) == (0, 80) and 10 < len(epochs) <= 30
    np.testing.assert_allclose(run.sample_rows(80), result.embedding, atol=1e-3 * abs(result.embedding).max())
    for earlier, later in pairwise(epochs):
        overlap = run.snapshot(earlier).points.T @ run.snapshot(later).points  # the best turn leaves this symmetric
        assert overlap[0, 1] == pytest.approx(overlap[1, 0], abs=0.01)
        assert np.linalg.eigvalsh(overlap).min() >= 0
    assert run.history().curves["loss"][:, 0].tolist() == list(range(1, 81))
    assert run.history().validation[:, 0].tolist() == list(epochs[:-1:2])


def test_a_run_opens_from_its_folder_alone(tmp_path, monkeypatch):
    result = train()
    shutil.copytree(result.run.entry.folder, tmp_path / "other/runs" / result.run_id)
    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "other"))
    (run,) = finished_runs()
    np.testing.assert_array_equal(run.embedding(), result.embedding)
    assert run.sample().class_names == ("Mr. Hi", "Officer")
    assert Run.find(f"../runs/{run.id}") is None


def test_a_diverged_run_is_refused_and_not_stored():
    graph = random_graph(0, density=0.9)
    huge = Graph.build("huge", 30, graph.edges, graph.features * 1e38, graph.labels)
    with np.errstate(all="ignore"), pytest.raises(gssl.GsslError, match="not finite"):
        train(huge, scaling="none")
    assert finished_runs() == []


def test_a_cancelled_run_is_not_stored():
    def cancel(progress):
        if progress.message.startswith("Epoch 3"):
            raise Cancelled("stop")

    with pytest.raises(Cancelled):
        train(progress=cancel)
    assert finished_runs() == []
    assert not train().cached


def test_damaged_runs_are_made_again():
    first = train()
    path, expected = first.run.entry.folder / "embedding.npz", first.embedding
    path.write_bytes(path.read_bytes()[:100])
    assert not train().cached
    path.write_bytes(bytes(path.stat().st_size))
    with pytest.raises(gssl.GsslError, match="damaged"):
        first.run.embedding()
    np.testing.assert_array_equal(train().embedding, expected)


def test_a_newer_format_is_refused_and_left_alone():
    marker = train().run.entry.folder / "complete.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"format": 99}))
    with pytest.raises(gssl.GsslError, match="newer gssl"):
        train()
    assert marker.exists()


def test_equal_requests_from_two_processes_train_once():
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: command("train", "dgmae", "karate", "--set", "epochs=60"), range(2)))
    assert sorted(result["cached"] for result in results) == [False, True]


def test_an_unwritable_store_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "file"))
    with pytest.raises(gssl.GsslError, match="Not a directory"):
        train()


@pytest.mark.gpu
def test_training_on_a_gpu():
    result = gssl.train("dgmae", "words:homophily=0.1")
    assert result.device == "cuda"
    assert result.scores["accuracy"] > 0.95
