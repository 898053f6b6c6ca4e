"""Every format gives back the graph that was written, and a damaged or swelling file gives a refusal."""

import gzip
import json
import zipfile
from contextlib import suppress

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet
from scipy import sparse

from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.importing import files
from gssl.importing.reading import preview, read_graph
from gssl.importing.request import ImportRequest

TABLES = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False, compression={"method": "gzip", "mtime": 0}),
    "semicolons.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False, encoding="utf-8-sig"),
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False, lineterminator="\r\n"),
    "txt": lambda frame, path: frame.to_csv(path, sep=" ", index=False, header=False, na_rep="NA"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
}
NETWORKS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "gml.gz": nx.write_gml,
    "json": lambda network, path: path.write_text(json.dumps(nx.node_link_data(network, edges="links"))),
}
FORMATS = [*TABLES, *NETWORKS, "edges.npz", "adjacency.npz"]
AWKWARD = ["007", "7", "NA", "null", "1234567890123456789", "1234567890123456788", "1e3", "Zoë", 'a"b', "a,b", "a b"]


@st.composite
def graphs(draw, awkward):
    ids = draw(st.lists(st.sampled_from(awkward) | st.text("abé01", min_size=1), min_size=3, max_size=9, unique=True))
    node = st.integers(0, len(ids) - 1)
    edges = draw(st.lists(st.tuples(node, node), min_size=1, max_size=15))
    each = {"min_size": len(ids), "max_size": len(ids)}
    labels = [0, 1, 0, *draw(st.lists(st.integers(-1, 1), **each))[3:]]
    features = np.reshape(draw(st.lists(st.tuples(*[st.sampled_from([-2.5, 1.25, 3.75])] * 2), **each)), (-1, 2))
    return Graph.build("drawn", ids, np.array(edges).T, features, labels, ["café", "tea"])


def write(graph, kind, folder):
    path, ids = folder / f"graph.{kind}", graph.node_ids
    nodes = pd.DataFrame({"id": ids, "p": graph.features[:, 0], "q": graph.features[:, 1]})
    nodes["class"] = [graph.class_of(node) for node in range(graph.node_count)]
    if kind in TABLES:
        TABLES[kind](pd.DataFrame(ids[graph.edges.T], columns=["source", "target"]), path)
        TABLES[kind](nodes[::-1], folder / f"nodes.{kind}")
        header = False if kind == "txt" else None
        return ImportRequest(
            file=str(path), nodes=str(folder / f"nodes.{kind}"), header=header, nodes_header=header, directed=True
        )
    if kind in NETWORKS:
        network = nx.MultiDiGraph()
        network.add_nodes_from((node, row.dropna().to_dict()) for node, row in nodes.set_index("id").iterrows())
        network.add_edges_from(ids[graph.edges.T].tolist())
        NETWORKS[kind](network, path)
    elif kind == "edges.npz":
        np.savez(path, edges=graph.edges.T, node_features=graph.features, node_labels=graph.labels)
    else:
        matrices = {"adj": graph.adjacency, "attr": sparse.csr_array(graph.features)}
        parts = ("data", "indices", "indptr", "shape")
        arrays = {f"{key}_{part}": getattr(matrix, part) for key, matrix in matrices.items() for part in parts}
        np.savez_compressed(path, labels=graph.labels, class_names=graph.class_names, **arrays)
    return ImportRequest(file=str(path))


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=15)
@given(data=st.data())
def test_write_then_read(kind, data, tmp_path):
    # In a few rows without a header, a comma is taken for the separator.
    graph = data.draw(graphs([node for node in AWKWARD if kind != "txt" or "," not in node]))
    found, _ = read_graph(write(graph, kind, tmp_path), "read")
    assert found.node_count == graph.node_count
    order = np.arange(graph.node_count) if "npz" in kind else np.array([found.position(n) for n in graph.node_ids])
    np.testing.assert_array_equal(dense(found.adjacency[order][:, order]), dense(graph.adjacency))
    np.testing.assert_array_equal(found.features[order], graph.features)
    np.testing.assert_array_equal(found.labels[order], graph.labels)
    if "npz" not in kind:
        assert found.class_names == graph.class_names
        assert sorted(found.edges.T.tolist()) == sorted(order[graph.edges.T].tolist())


@pytest.mark.parametrize("kind", FORMATS)
@given(
    place=st.floats(0, 1),
    length=st.sampled_from([0, 1, 5, 10**6]),
    patch=st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"-", b"9e99"]),
    second=st.booleans(),
)
def test_damage_gives_a_graph_or_a_refusal(kind, place, length, patch, second, tmp_path):
    graph = Graph.build("g", list("abcd"), [[0, 1, 2], [1, 2, 3]], np.full((4, 2), 1.5), [0, 1, 0, 1])
    request = write(graph, kind, tmp_path)
    path = tmp_path / (f"nodes.{kind}" if second and request.nodes else f"graph.{kind}")
    content = path.read_bytes()
    start = int(place * len(content))
    path.write_bytes(content[:start] + patch + content[start + length :])
    with suppress(GsslError):
        preview(request)
    try:
        assert read_graph(request, "damaged")[0].node_count > 0
    except GsslError as refusal:
        assert kind in str(refusal) and str(tmp_path) not in str(refusal)


def read(path, **options):
    return read_graph(ImportRequest(file=str(path), **options), "g")[0]


def test_a_workbook_with_a_title_number_ids_and_a_sheet_of_nodes(tmp_path):
    book = openpyxl.Workbook()
    sheets = {
        "Notes": [["Made in May"]],
        "Links": [["Our links"], [], [None, "From", "To"], [None, 1.0, "2"], [None, 2, 3]],
        "Nodes": [["ID", "Class"], ["3", True], [2.0, False], [1, True], ["Total", 3]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "g.xlsx")
    graph = read(tmp_path / "g.xlsx", directed=True)
    assert (graph.node_ids.tolist(), graph.edges.tolist()) == (["3", "2", "1"], [[2, 1], [1, 0]])
    assert (graph.class_names, graph.labels.tolist()) == (("False", "True"), [1, 0, 1])
    book["Links"].append([None, 1234567890123456789, 1])
    book.save(tmp_path / "g.xlsx")
    with pytest.raises(GsslError, match=r"row 6.*rounded"):
        read(tmp_path / "g.xlsx")


def test_files_that_swell_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FREE_EXPANSION", 100_000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 10**6))
    np.savez_compressed(tmp_path / "b.npz", edges=np.zeros((10**6, 2), int))
    with zipfile.ZipFile(tmp_path / "c.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10**7)
    repeated = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), ["x" * 1000])
    parquet.write_table(pa.table({"source": repeated, "target": repeated}), tmp_path / "d.parquet", store_schema=False)
    for path in tmp_path.glob("*.*"):
        with pytest.raises(GsslError, match=f"{path.name} unpacks to more than"):
            read(path)


@pytest.mark.parametrize("kind", ["graphml", "gexf"])
def test_xml_entities_are_refused(tmp_path, kind):
    (tmp_path / f"g.{kind}").write_text('<!DOCTYPE g [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><g>&b;</g>')
    with pytest.raises(GsslError, match="declares XML entities"):
        read(tmp_path / f"g.{kind}")


def test_one_far_cell_does_not_fill_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD100000"] = "x"
    book.save(tmp_path / "g.xlsx")
    with pytest.raises(GsslError, match="cells in a sheet"):
        read(tmp_path / "g.xlsx")


@pytest.mark.parametrize("limit", ["rows", "nodes", "columns", "cells", "bytes"])
def test_limits(tmp_path, monkeypatch, limit):
    (tmp_path / "g.csv").write_text("1,2,1\n2,3,1\n3,4,1\n")
    monkeypatch.setitem(files.LIMITS, limit, 2)
    with pytest.raises(GsslError, match=f"g.csv has more than the limit of 2 {limit}"):
        read(tmp_path / "g.csv")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"edges": np.array([[0, 1]], object)}, "allow_pickle"),
        ({"edges": [[0, 10**12]]}, "limit of 5,000,000 nodes"),
        ({"edges": [[0, 5]], "node_labels": [0, 1]}, "points outside"),
        ({"edges": [[0, 2**62]], "node_labels": [0, 1]}, "points outside"),
        ({"edges": [[0.5, 1]]}, "whole numbers"),
        ({"adj_data": [1], "adj_indices": [99], "adj_indptr": [0, 1, 1], "adj_shape": [2, 2]}, "indices"),
        ({"x": [1]}, "holds 'x'"),
    ],
)
def test_bad_arrays(tmp_path, arrays, message):
    np.savez(tmp_path / "g.npz", **arrays)
    with pytest.raises(GsslError, match=f"g.npz.*{message}"):
        read(tmp_path / "g.npz")
