"""Tests the readers of the published files against PyG's."""

import json
import pickle
import re
import shutil

import numpy as np
import pytest
import torch
from torch_geometric import datasets
from torch_geometric.io import read_npz

import gssl
from gssl.data import catalogue, download, readers
from gssl.data.splits import load_splits
from gssl.store import paths

PYG = {
    "cora": ("Planetoid", "Cora"),
    "citeseer": ("Planetoid", "CiteSeer"),
    "texas": ("WebKB", "texas"),
    "actor": ("Actor",),
    "chameleon": ("WikipediaNetwork", "chameleon"),
    "minesweeper": ("HeterophilousGraphDataset", "minesweeper"),
    "flickr": ("AttributedGraphDataset", "flickr"),
    "amazon-photo": ("Amazon", "Photo"),
    "reed98": ("LINKXDataset", "reed98"),
}
UNDIRECTED_EDGES = {
    "cora": 5278, "citeseer": 4552, "pubmed": 44324, "texas": 279, "cornell": 277, "wisconsin": 450, "actor": 26659,
    "chameleon": 31371, "squirrel": 198353, "chameleon-filtered": 8854, "squirrel-filtered": 46998,
    "minesweeper": 39402, "tolokers": 519000, "blogcatalog": 171743, "flickr": 239738, "amazon-photo": 119081,
    "amazon-computers": 245861, "coauthor-cs": 81894, "reed98": 18812, "amherst41": 90954, "johnshopkins55": 186586,
    "syn-cora": 2968,
}  # fmt: skip


def copy_files(name, folder):
    for source in download.sources(catalogue.recipe(name)):
        (folder / source.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source.find()[source.name], folder / source.path)


def writable_copy(kind, tmp_path):
    """Copies a graph's raw files, since PyG writes beside them."""
    shutil.copytree(paths.data_folder() / kind, tmp_path / kind, copy_function=shutil.copyfile)
    for folder in [tmp_path / kind, *(tmp_path / kind).rglob("*")]:
        folder.chmod(0o755)
    return str(tmp_path / kind)


def assert_same(ours, theirs):
    assert torch.equal(ours.x, theirs.x.to_dense().float())
    assert torch.equal(ours.y, theirs.y)
    assert torch.equal(ours.edge_index.unique(dim=1), theirs.edge_index.unique(dim=1))
    for mask in {"train_mask", "val_mask", "test_mask"} & set(theirs.keys()):
        assert torch.equal(ours[mask], theirs[mask].bool())


@pytest.mark.real_graphs
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PYG)
def test_equals_pyg(name, tmp_path, monkeypatch):
    kind, *arguments = PYG[name]
    loader = getattr(datasets, kind)
    monkeypatch.setattr(loader, "download", lambda self: pytest.fail("PyG wanted to download"))
    writable_copy(kind, tmp_path)
    assert_same(gssl.load(name).to_pyg(), loader(str(tmp_path / kind), *arguments)[0])
    if kind == "Planetoid":
        assert_same(gssl.load(name).to_pyg("geom-gcn"), loader(str(tmp_path / kind), *arguments, split="geom-gcn")[0])


@pytest.mark.real_graphs
def test_syn_cora_equals_pyg():
    expected = read_npz(str(paths.data_folder() / "syn-cora/h0.30-r2.npz"))
    assert_same(gssl.load("syn-cora:homophily=0.3,replicate=2").to_pyg(), expected)


@pytest.mark.real_graphs
@pytest.mark.parametrize("name", UNDIRECTED_EDGES)
def test_counts_and_default_split(name):
    recipe = catalogue.recipe(name)
    graph, listing = recipe.make(download.local_files(recipe)), recipe.listing
    assert (graph.node_count, graph.class_count) == (listing.nodes, listing.classes)
    assert graph.undirected_edges.shape[1] == UNDIRECTED_EDGES[name]
    assert len(load_splits(graph)) == (1 if listing.reader == "planetoid" else 10)
    assert download.altered(recipe) == ()


@pytest.mark.real_graphs
def test_edited_files_are_read_again_and_flagged(tmp_path, monkeypatch):
    copy_files("texas", tmp_path / "data")
    monkeypatch.setenv("GSSL_DATA", str(tmp_path / "data"))
    before = gssl.train("raw", "texas")
    edges = tmp_path / "data/WebKB/texas/raw/out1_graph_edges.txt"
    edges.write_text(edges.read_text() + "0\t1\n")
    after = gssl.train("raw", "texas")
    assert (after.cached, after.run_id == before.run_id) == (False, False)
    assert "out1_graph_edges.txt" in after.run.warnings[0]
    for rows, cause in (("0\tx\n", "could not be read"), ("", "hold no edges")):
        edges.write_text(f"node_id\tnode_id\n{rows}")
        with pytest.raises(gssl.GsslError, match=f"files of texas {cause}"):
            gssl.load("texas")


@pytest.mark.real_graphs
def test_planetoid_opens_without_its_extra_splits(tmp_path, monkeypatch):
    copy_files("cora", tmp_path / "data")
    shutil.rmtree(tmp_path / "data/Planetoid/Cora/geom-gcn")
    monkeypatch.setenv("GSSL_DATA", str(tmp_path / "data"))
    assert list(gssl.load("cora").splits) == ["public"]


def test_planetoid_pickles_may_hold_only_arrays(tmp_path):
    (tmp_path / "index").write_text("1\n2\n")
    (tmp_path / "other").write_bytes(pickle.dumps(range(3)))
    with pytest.raises(gssl.GsslError, match=r"asks for builtins\.range"):
        catalogue.recipe("cora").make({"ind.cora.test.index": tmp_path / "index", "ind.cora.ally": tmp_path / "other"})


@pytest.mark.filterwarnings("ignore")
def test_wikics_format_equals_pyg(tmp_path):
    masks = {
        "train_masks": [[1, 0, 0, 0], [0, 1, 0, 0]],
        "val_masks": [[0, 1, 0, 0], [1, 0, 0, 0]],
        "test_mask": [0, 0, 0, 1],
    }
    content = {"features": np.eye(4).tolist(), "labels": [0, 1, 1, 0], "links": [[1, 2], [], [2], [0]], **masks}
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/data.json").write_text(json.dumps(content | {"stopping_masks": [[0, 0, 1, 0]] * 2}))
    expected = datasets.WikiCS(str(tmp_path), is_undirected=True)[0]
    expected.test_mask = expected.test_mask[:, None].expand(4, 2)
    assert_same(readers.wiki_cs("wikics", {"data.json": tmp_path / "raw/data.json"}).to_pyg(), expected)


def test_every_download_is_pinned_where_its_publisher_allows_and_can_be_checked():
    for name in catalogue.listings():
        sources = download.sources(catalogue.recipe(name))
        assert all(re.match(r"https://.*/([0-9a-f]{40}|graphkerneldatasets)/", source.url) for source in sources)
        assert all(source.sha256 for source in sources) or len(sources) == 1
