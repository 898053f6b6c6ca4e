"""Tests link prediction, graph classification, and methods that use labels."""

import io
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score
from torch_geometric.data import Batch
from torch_geometric.datasets import TUDataset

import gssl
from gssl.analysis import metrics
from gssl.analysis.clustering import clustering_scores
from gssl.data import download
from gssl.data.catalogue import recipe
from gssl.data.graph import Graph
from gssl.data.links import split_links
from gssl.data.splits import load_splits
from gssl.nn.batches import shuffled_batches
from gssl.nn.kernels.sparse import Pattern, edge_dots
from gssl.nn.subgraphs import Subgraph
from gssl.tasks.spec import TaskSpec
from tests.conftest import graph_of, random_graph
from tests.mirror import mirror
from tests.test_catalogue import writable_copy
from tests.test_layers import CPU, close


@given(st.integers(0, 1000))
def test_held_out_edges_are_removed_both_ways_and_non_edges_are_real(seed):
    graph = random_graph(seed, nodes=40, edges=220)
    split, total = split_links(graph, seed), graph.undirected_edges.shape[1]
    for pairs, share in ((split.validation, 0.05), (split.test, 0.1)):
        np.testing.assert_array_equal(graph.adjacency[tuple(pairs.ends)], pairs.linked)
        assert not split.visible.adjacency[tuple(pairs.ends)].any() and (pairs.ends[0] != pairs.ends[1]).all()
        assert 2 * pairs.linked.sum() == len(pairs.linked) == 2 * round(share * total)
    held = np.hstack([split.validation.ends, split.test.ends])
    assert np.unique(held, axis=1).shape == held.shape
    assert split.visible.undirected_edges.shape[1] == total - held.shape[1] // 2


def test_link_training_equals_training_on_the_visible_graph():
    graph = gssl.load("karate")  # its stand-in features come from the edges, so they could leak too
    result = gssl.train("dgmae", graph, task="links", epochs=3, seed=2)
    np.testing.assert_array_equal(
        result.embedding, gssl.train("dgmae", split_links(graph, 2).visible, epochs=3, seed=2).embedding
    )
    assert set(result.scores) == {"auc", "ap", "validation"}


@given(st.integers(0, 1000))
def test_average_precision_equals_scikit_learn_with_ties(seed):
    truth, scores = np.arange(40) % 2, np.random.default_rng(seed).integers(6, size=40)
    assert metrics.average_precision(truth, scores) == pytest.approx(average_precision_score(truth, scores))


def test_edge_dots_and_their_gradients():
    torch.manual_seed(0)
    pattern = Pattern.of_lists(torch.randint(9, (7, 4)), 9)  # unsorted, with repeats
    leaves = torch.randn(7, 5, requires_grad=True), torch.randn(9, 5, requires_grad=True)
    ours, plain = edge_dots(pattern, *leaves), (leaves[0][pattern.rows] * leaves[1][pattern.columns]).sum(dim=1)
    close(ours, plain)
    close(*(torch.autograd.grad(found.sin().sum(), leaves) for found in (ours, plain)))


def test_a_method_that_uses_labels_is_trained_and_scored_on_each_split():
    graph = gssl.load("synthetic:nodes=200")
    result, other = (gssl.train("mlp", graph, split=split, epochs=60, patience=5) for split in (None, "random-10"))
    assert result.run_id != other.run_id
    pairs = zip(result.run.outputs().argmax(axis=2), load_splits(graph), strict=True)
    assert result.scores["accuracy"] == pytest.approx(
        np.mean([np.mean((guess == graph.labels)[split.test]) for guess, split in pairs])
    )
    outcome, split = result.run.outcome, load_splits(graph)[0]
    assert outcome.frames[-1] == outcome.chosen_epoch + 5 < 60
    best = result.run.history().curves["Accuracy on the first split/validation"][:, 1].max()
    assert np.mean((result.run.outputs()[0].argmax(axis=1) == graph.labels)[split.validation]) == pytest.approx(best)


@pytest.mark.parametrize(
    ("method", "graph", "options", "cause"),
    [
        ("sigma", "karate", {"task": "links"}, "does not do the task links"),
        ("hetegcd", "karate", {}, "needs 4 classes"),
        ("dgmae", "karate", {"task": "graphs"}, "needs a collection"),
        ("dgmae", "karate", {"known": "0,1"}, "belong to the task discovery"),
        ("dgmae", "karate", {"task": "links", "split": "random-10"}, "its own split"),
        pytest.param("dgi", "mutag", {}, "is a collection", marks=pytest.mark.real_graphs),
    ],
)
def test_what_does_not_fit_is_refused_with_the_reason(method, graph, options, cause):
    with pytest.raises(gssl.GsslError, match=cause):
        gssl.train(method, graph, **options)


def test_batches_hold_whole_graphs_once_each():
    torch.manual_seed(0)
    graph, membership = Graph.build("g", 40, [np.arange(0, 40, 2), np.arange(1, 40, 2)]), np.arange(40) // 2
    batches = list(shuffled_batches(Subgraph.whole(torch.arange(40.0)[:, None], graph.adjacency, CPU), membership, 6))
    assert len(batches) == 3 and torch.cat([batch.x for batch in batches]).flatten().sort().values.tolist() == list(
        range(40)
    )
    assert all(len(batch.edges.rows) == 2 * len(batch.x) and batch.x.device == CPU for batch in batches)


@pytest.mark.real_graphs
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["MUTAG", "PROTEINS", "IMDB-BINARY", "IMDB-MULTI"])
def test_collections_equal_pyg(name, tmp_path, monkeypatch):
    monkeypatch.setattr(TUDataset, "download", lambda self: pytest.fail("PyG wanted to download"))
    expected = Batch.from_data_list(list(TUDataset(writable_copy("TUDataset", tmp_path), name)))
    ours, listing = gssl.load(name).to_pyg(), recipe(name).listing
    assert torch.equal(ours.y, expected.y) and torch.equal(ours.batch, expected.batch)
    assert torch.equal(ours.edge_index, expected.edge_index.unique(dim=1))
    assert torch.equal(
        ours.x.argmax(dim=1), expected.edge_index[0].bincount() if expected.x is None else expected.x.argmax(dim=1)
    )
    assert Graph.from_pyg(ours).digest == gssl.load(name).digest
    assert (listing.nodes, listing.classes) == (ours.num_nodes, len(ours.y.unique()))


@pytest.mark.real_graphs
def test_a_collection_downloads_as_a_zip(monkeypatch):
    expected, packed = gssl.load("mutag").digest, io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, path in download.local_files(recipe("mutag")).items():
            archive.writestr(f"MUTAG/{name}", path.read_bytes())
    with mirror(packed.getvalue()) as server:
        monkeypatch.setattr(download, "_source_table", lambda: {"mutag": [["MUTAG.zip", server.url, None, None]]})
        monkeypatch.delenv("GSSL_OFFLINE")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert (gssl.load("mutag").digest, server.requests) == (expected, 1)


@pytest.mark.parametrize("name", ["synthetic:nodes=300,signal=1", "words:nodes=200,signal=0.2", "synthetic:classes=2"])
def test_the_live_check_is_close_to_the_tables_validation_score(name):
    graph = gssl.load(name)
    table = gssl.train("raw", name).scores["validation"]
    assert TaskSpec().make(graph).validate(graph.inputs, np.zeros(0)) == pytest.approx(table, abs=0.015)


@pytest.mark.parametrize(("classes", "count"), [(100, 10), (250, 4), (1000, 1), (3000, 1)])
def test_there_are_fewer_splits_past_a_hundred_classes(classes, count):
    assert len(load_splits(graph_of([], np.arange(2 * classes) % classes))) == count


def test_many_classes_are_still_scored_well():
    labels, rng = np.arange(3000) % 250, np.random.default_rng(0)
    rows = rng.normal(size=(250, 16))[labels] + rng.normal(scale=0.01, size=(3000, 16))
    scores = clustering_scores(rows, labels, lambda: None)
    assert scores["nmi"].over == "4 k-means starts" and scores["nmi"].mean > 0.99
