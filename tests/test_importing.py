"""Tests what the importer guesses, reports and refuses."""

import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gssl
from gssl.analysis.homophily import statistics
from gssl.data.graph import TEST, TRAIN, UNUSED, VALIDATION, Graph
from gssl.data.matrices import dense
from gssl.data.splits import load_splits
from gssl.errors import GsslError
from gssl.importing.embeddings import read_embedding
from gssl.importing.file_roles import guess_file_roles
from gssl.importing.reading import preview, read_graph
from gssl.importing.request import ImportRequest, Preview, Report
from gssl.runs.export import as_text
from gssl.store import paths

EDGES = "source,target\na,b\nb,c\nc,d\n"
RING = "source,target\n" + "".join(f"n{i},n{(i + 1) % 30}\n" for i in range(30))


@pytest.fixture
def ask(tmp_path):
    """Gives a function that makes a request for files with these contents. A pair gives the file's name too."""

    def make(file=EDGES, nodes=None, features=None, **options):
        for role, content in {"file": file, "nodes": nodes, "features": features}.items():
            if content is not None:
                name, content = content if isinstance(content, tuple) else (f"{role}.csv", content)
                (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
                options[role] = str(tmp_path / name)
        return ImportRequest(**options)

    return make


@pytest.fixture
def load(ask):
    """Reads the graph as directed, so that each edge is seen just as it was read."""
    return lambda *files, **options: read_graph(ask(*files, **{"directed": True} | options), "mine")


def pairs(graph):
    return [tuple(pair) for pair in graph.node_ids[graph.edges.T].tolist()]


def classes(graph):
    return [graph.class_of(node) for node in range(graph.node_count)]


def note(report, words):
    (found,) = [entry for entry in report.notes if words in entry.text]
    return found.kind, found.count, found.examples


def ring_nodes(**columns):
    return pd.DataFrame({"id": [f"n{i}" for i in range(30)], **columns}).to_csv(index=False)


@pytest.mark.parametrize(
    "text",
    [
        "007,7\n7,NA\nNA,José\n",
        "\ufeff Source ; TARGET ;Weight\r\n007;7;0,5\r\n\r\n;;\r\n7 ; NA;1\r\nNA;Jose\u0301;2,5",
        "My network,,\nExported,2024-01-05,\n,,\nweight,to,from\n1,7,007\n2,NA,7\n3,José,NA\n",
        "# made by hand, mostly\n# FromNodeId\tToNodeId\n007\t7\n% the rest\n7\tNA\nNA\tJosé\n",
        "  007   7  0.5\n7 NA\t1.5\n\nNA José 2\n",
        "0.5,007,7\n1.5,7,NA\n2,NA,José\n",
        '"src", "dst",\n"007", "7",\n"7", "NA",\n"src", "dst",\n"NA", "José",\n',
        ",left,right\n0,007,7\n1,7,NA\n2,NA,José\n",
        '"left" "right"\n"1" "007" "7"\n"2" "7" "NA"\n"3" "NA" "José"\n',
        "007 7 {}\n7 NA {'weight': 2}\nNA José {}\n",
        "sep=|\nnode1|node2\n007|7\n7|NA\nNA|José\n",
    ],
)
def test_files_as_people_save_them(load, text):
    assert pairs(load(text)[0]) == [("007", "7"), ("7", "NA"), ("NA", "José")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1234567890123456789,1234567890123456788\n", [("1234567890123456789", "1234567890123456788")]),
        ("#python,#java\n# a comment\n#java,#go\n", [("#python", "#java"), ("#java", "#go")]),
        ("hub,1\n1,2\n", [("hub", "1"), ("1", "2")]),
        ("u,v\n1,2\n", [("1", "2")]),
        ("NA,5\n1,2\n", [("NA", "5"), ("1", "2")]),
        ("```csv\nfrom,to\na\u00a0b,a b\n```\n", [("a b", "a b")]),
        ("v1,v2\nv2,v3\n", [("v1", "v2"), ("v2", "v3")]),
        ("New York,San Jose\nSan Jose,El Paso\n", [("New York", "San Jose"), ("San Jose", "El Paso")]),
        ("1 2 0,5\n2 3 1,5\n", [("1", "2"), ("2", "3")]),
        ("source,target\n1.0,2\n2.0,3\n", [("1", "2"), ("2", "3")]),
        ("source,target\n1.0,1.10\n2.0,1.1\n", [("1.0", "1.10"), ("2.0", "1.1")]),
    ],
)
def test_edges_that_are_easily_misread(load, text, expected):
    assert pairs(load(text)[0]) == expected


def test_the_report_counts_what_was_merged_filled_and_ignored(load):
    edges = "from,to,weight\na,b,1\nb,a,2\na,b,3\nc,c,1\nb,x,1\n"
    graph, report = load(edges, "id,class,size\nc,red,1\na,blue,\nb,,3\nz,Red,5\nc,red,1\n")
    assert graph.node_ids.tolist() == ["c", "a", "b", "z", "x"]
    assert classes(graph) == ["red", "blue", None, "red", None]
    assert dense(graph.features)[:, 0].tolist() == [1, 3, 3, 5, 3]
    np.testing.assert_array_equal(graph.attributes["size"], [1, np.nan, 3, 5, np.nan])
    assert (report.nodes, report.edges, report.edges_in_file, report.classes, report.unlabelled) == (5, 2, 5, 2, 2)
    assert note(report, "repeat another") == ("merged", 2, ("a – b",))
    assert note(report, "Self-loops") == ("ignored", 1, ("c",))
    assert note(report, "weights are") == ("read", 5, ())
    assert note(report, "Nodes missing from nodes.csv") == ("filled", 1, ("x",))
    assert note(report, "in no edge") == ("read", 1, ("z",))
    assert note(report, "Repeated rows") == ("merged", 1, ("c",))
    assert note(report, "median") == ("filled", 1, ("size",))
    assert Report.model_validate_json(report.model_dump_json()) == report
    assert note(load()[1], "structural")[:2] == ("filled", 4)


@pytest.mark.parametrize(
    ("nodes", "options", "expected"),
    [
        ("id,label\na,-1\nb,NA\nc,1.0\nd,10\n", {}, [None, None, "1", "10"]),
        ("id,label\na,NA\nb,NA\nc,EU\nd,\n", {"unlabelled": ()}, ["NA", "NA", "EU", None]),
        ("a 1\nb 0\nc 1\nd 0\n", {}, ["1", "0", "1", "0"]),
        ("# id,Team\na,x\nb,x\nc,y\nd,y\n", {"label": "TEAM"}, ["x", "x", "y", "y"]),
        ("id,target\na,0.5\nb,0.5\nc,1.5\nd,1.5\n", {}, [None] * 4),
        ("id,label\na,x\nb,x\nc,y\nd,y\n", {"label": ""}, [None] * 4),
    ],
)
def test_labels(load, nodes, options, expected):
    graph, _ = load(EDGES, nodes, **options)
    assert (classes(graph), graph.features) == (expected, None)


def test_only_true_features_become_features(load):
    kind, rng = np.arange(30) % 3, np.random.default_rng(0)
    nodes = ring_nodes(
        label=np.array(["x", "y", "z"])[kind],
        code=kind * 5,
        number=np.arange(30) + 1,
        account_id=rng.permutation(1000)[:30],
        part=["Train", "dev", "TEST", "train", ""] * 6,
        bio=[f"likes {i} things" for i in range(30)],
        income=rng.uniform(1e8, 1e9, 30),
        height=rng.uniform(1, 2, 30),
        city=["Oslo", "Lima"] * 14 + ["oslo", ""],
        member=["yes"] * 10 + ["No"] * 20,
    )
    graph, report = load(RING, nodes)
    assert (report.label, report.split) == ("label", "part")
    assert report.feature_columns == ("income", "height", "city", "member")
    features = dense(graph.features)
    np.testing.assert_allclose([features[:, :2].mean(axis=0), features[:, :2].std(axis=0)], [[0, 0], [1, 1]], atol=1e-5)
    assert features[[0, 1, 28, 29], 2:].tolist() == [[0, 1, 1], [1, 0, 1], [0, 1, 0], [0, 0, 0]]
    assert graph.splits["given"][0, :5].tolist() == [TRAIN, VALIDATION, TEST, TRAIN, UNUSED]
    assert graph.attributes["bio"][3] == "likes 3 things" and graph.attributes["income"].min() > 1e8
    assert load(RING, nodes, feature_columns=("Income",), scale=False)[0].features.min() > 1e8


def test_sparse_weights_are_left_alone_and_sparse_amounts_stay_sparse(load):
    weights = np.eye(30)[:, :3] * [0.015625, 0.5, 0.75]
    nodes = {"p": weights[:, 0], "q": weights[:, 1], "r": weights[:, 2]}
    np.testing.assert_array_equal(dense(load(RING, ring_nodes(**nodes))[0].features), weights)
    graph, _ = load(RING, ring_nodes(**nodes, spent=[1000.5, 3001.5] + [0] * 28))
    assert dense(graph.features)[:, 3].tolist() == [0.5, 1.5] + [0] * 28


def test_mask_columns_are_a_split_and_validation_is_drawn_from_training(load):
    nodes = ring_nodes(y=np.arange(30) % 2, train_mask=np.arange(30) < 20, test_mask=np.arange(30) >= 20)
    graph, report = load(RING, nodes)
    (split,) = load_splits(graph)
    assert (len(split.train), len(split.validation), split.test.tolist()) == (16, 4, list(range(20, 30)))
    assert note(report, "no validation")[:2] == ("filled", 4)
    assert graph.features is None and graph.digest == load(RING, nodes)[0].digest


@pytest.mark.parametrize(
    "cells", [("1234.5", "-0.5"), ("1234,5", "-0,5"), ("1.234,5", "−,5"), ("1,234.5", "-5e-1"), ("1 234,5", "-0,50")]
)
def test_spellings_of_numbers(load, cells):
    graph, _ = load("a,b\nb,a\n", "id;size\na;{}\nb;{}\n".format(*cells))
    assert graph.features[:, 0].tolist() == [1234.5, -0.5]


@pytest.mark.parametrize(
    ("features", "options", "expected"),
    [
        (("f.json", '{"d": [0, 2, 2], "a": [1], "x": []}'), {}, [[0, 1, 0], [0, 0, 0], [0, 0, 0], [1, 0, 1]]),
        (("f.json", '{"d": [0.5], "c": [1], "b": [2], "a": [3]}'), {}, [[3], [2], [1], [0.5]]),
        ("d,4,1\nc,3,1\nb,2,1\na,1,2\n", {}, [[1, 2], [2, 1], [3, 1], [4, 1]]),
        ("node,team,size\nd,y,4\nc,y,3\nb,x,2\na,x,1\n", {}, [[1], [2], [3], [4]]),
        ("node,w\nd,4\nc,3\nb,2\na,1\n", {"feature_columns": ("age",)}, [[1, 5], [2, 6], [3, 7], [4, 9]]),
    ],
)
def test_feature_files_join_by_id_and_take_precedence(load, features, options, expected):
    graph, _ = load(EDGES, "id,team,age\na,x,5\nb,x,6\nc,y,7\nd,y,9\n", features, **options)
    assert dense(graph.features).tolist() == expected
    assert graph.attributes["age"].tolist() == [5, 6, 7, 9]


def test_a_feature_matrix_needs_numbered_nodes(load, tmp_path):
    np.save(tmp_path / "x.npy", [[0.5], [1.5], [2.5]])
    matrix = ("f.npy", (tmp_path / "x.npy").read_bytes())
    assert load("0,1\n1,2\n", "id,label\n2,x\n0,x\n1,y\n", matrix)[0].features.tolist() == [[2.5], [0.5], [1.5]]
    with pytest.raises(GsslError, match="numbered from 0 to 2"):
        load("1,2\n2,3\n", None, matrix)


def test_row_numbers_are_the_id_only_when_nothing_else_is(load):
    assert load("0,1\n1,2\n", ",person,label\n0,2,x\n1,0,y\n2,1,y\n")[0].node_ids.tolist() == ["2", "0", "1"]
    assert load("0,1\n1,2\n", ",age,label\n0,52,x\n1,30,y\n2,41,y\n")[0].node_ids.tolist() == ["0", "1", "2"]


@pytest.mark.parametrize("header", ["", ",0,1,2\n", "0,1,2,4\n", "id,0,1,2\n"])
def test_numbered_columns_are_told_from_a_first_node(load, header):
    graph, _ = load("0,1\n", header + "0,1,2,3\n1,1.5,2.5,3.5\n")
    assert graph.features.tolist() == [[1, 2, 3], [1.5, 2.5, 3.5]]


def test_linqs(load):
    graph, _ = load(("c.cites", "35\t40\n35\tx9\n"), ("c.content", "40\t0\t1\tAI\n35\t1\t1\tDB\nx9\t1\t0\tAI\n"))
    assert (pairs(graph), classes(graph)) == ([("40", "35"), ("x9", "35")], ["AI", "DB", "AI"])
    assert graph.features.tolist() == [[0, 1], [1, 1], [1, 0]]


def test_gml_with_repeated_edges_and_titles(load):
    nodes = 'node [ id 5 label "É" kind "x" ] node [ id 6 label "É" kind "y" ] node [ id 7 label "z" kind "y" ]'
    graph, report = load(
        ("g.gml", f"graph [ {nodes} {'edge [ source 5 target 6 ] ' * 2} ]"), label="kind", directed=None
    )
    assert (pairs(graph), classes(graph)) == ([("5", "6"), ("6", "5")], ["x", "y", "y"])
    assert (report.edges, report.edges_in_file) == (1, 2)


def test_d3_links_count_the_nodes(load):
    document = {
        "nodes": [{"name": "a", "group": 1}, {"name": "b", "group": 2}, {"name": "c", "group": 2}],
        "links": [{"source": 1, "target": 0}],
    }
    graph, _ = load(("g.json", json.dumps(document)))
    assert (pairs(graph), classes(graph)) == ([("1", "0")], ["1", "2", "2"])


@pytest.mark.parametrize(
    ("files", "ambiguity", "answer", "check"),
    [
        (["ann,bob\ncy,di\n"], "header or data. Give --header", {"header": False}, {"edges": 2}),
        (
            ["a,likes,b\nb,likes,c\nc,hates,a\n"],
            "'1' and '2', or '1' and '3'",
            {"source": "1", "target": "3"},
            {"nodes": 3},
        ),
        (["9 20\n" + "1 2\n" * 20], "header or data", {"header": True}, {"nodes": 2}),
        (["id,label\na,x\nb,y\n"], "no edge table", {"source": "id", "target": "label"}, {"nodes": 4}),
        ([EDGES, "id,name\na,b\nb,a\nc,d\nd,c\n"], "'id' or 'name'.*--id", {"id": "name"}, {"id": "name"}),
        (
            [EDGES, "id,sex,job\na,f,x\nb,f,y\nc,m,x\nd,m,y\n"],
            "'sex' or 'job'.*--label",
            {"label": "job"},
            {"features": 2},
        ),
        ([EDGES, "id,w,dept\na,.1,1\nb,.2,1\nc,.3,2\nd,.4,2\n"], "label or a feature", {"label": ""}, {"features": 2}),
        ([EDGES, "id,y\na,1\nb,-1\nc,1\nd,-1\n"], "-1 may mean.*--unlabelled", {"unlabelled": ()}, {"classes": 2}),
        ([EDGES, "id;w\na;1,234\nb;2,500\n"], "row 2.*'1,234'.*--decimal", {"decimal": ","}, {"features": 1}),
        (
            [EDGES, None, ("f.json", '{"a": [1, 5], "b": [0, 2]}')],
            "--feature-lists",
            {"feature_lists": "positions"},
            {"features": 6},
        ),
    ],
)
def test_ambiguities_show_in_the_preview_stop_the_import_and_yield_to_an_option(
    ask, load, files, ambiguity, answer, check
):
    with pytest.raises(GsslError, match=ambiguity) as refusal:
        load(*files)
    assert preview(ask(*files)).ambiguities == (str(refusal.value),)
    assert preview(ask(*files, **answer)).ambiguities == ()
    assert load(*files, **answer)[1].model_dump(include=set(check)) == check


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (["source,target\n\na,b\nc,\n"], {}, "file.csv, row 4: an empty cell in column 'target'"),
        (["source,target\n" + "a,b\n" * 99 + "a,b,c\n"], {}, "file.csv, row 101: 'c'.*beyond"),
        (["source,target\n" + "a,b\n" * 99 + "a,b,c,d\n"], {}, "file.csv, row 101: 4 cells"),
        (['source,target\na,b\n"c,d\ne,f\n'], {}, "file.csv, row 3: a quote"),
        (["1 2 3\n2 3 4\n3 4\n"], {}, "file.csv, row 3.*fewer than the 3 cells"),
        (["source,target\n1.23457E+18,5\n"], {}, "row 2.*rounded"),
        ([b"source,target\na,Jos\xe9\n"], {}, "file.csv, row 2: this is not UTF-8"),
        ([",5,0.5\n1,2,0.5\n"], {}, "row 1: an empty cell"),
        (["source,target\n"], {}, "header and no rows"),
        ([""], {}, "file.csv is empty"),
        (["a\nb\n"], {}, "an edge needs two"),
        (["0,1,x\n1,0,1\n0,1,0\n"], {"layout": "matrix", "header": False}, "row 1: 'x'.*not a number"),
        (["a,b,c\n"], {"layout": "matrix"}, "header and no rows"),
        (["0,0\n0,0\n"], {"layout": "matrix"}, "no edges if it holds an adjacency matrix"),
        ([EDGES], {"layout": "edge-index"}, "no edge index"),
        ([EDGES, "id\na\nb\n"], {"ends": "positions"}, "not all positions from 0 to 1"),
        ([EDGES, "id,v\na,0.5;1\nb,0.5;1;2\n"], {}, "row 3.*does not have 2 values"),
        ([("g.pkl", "x")], {}, "Pickles"),
        ([EDGES], {"label": "x"}, "--nodes"),
        ([EDGES], {"source": "form"}, "no column 'form'. It has 'source', 'target'"),
        ([EDGES, "id,label\n1,x\n2,y\n"], {}, "No node of the graph"),
        ([EDGES, "id,label\na,x\nb,y\na,y\n"], {}, "nodes.csv, rows 2 and 4.*'label'"),
        ([EDGES, "id,w\na,1.5\nb,2\nc,x\n"], {}, "nodes.csv, row 4: 'x' in column 'w' is not a number"),
        ([EDGES, "id,w\na,1.5\nb,1e99\n"], {}, "nodes.csv, row 3: '1e99'"),
        ([EDGES, "id,w\na,1\nb,2.5\n"], {"label": "w"}, "row 3: '2.5'.*measurement"),
        ([RING, ring_nodes(w=range(30))], {"label": "w"}, "30 different values"),
        ([EDGES, "id,split\na,train\nb,tset\n"], {}, "row 3: 'tset'"),
        ([EDGES, "id,w\na,1\nb,2\n"], {"label": "w", "feature_columns": ("w",)}, "only one of"),
        ([EDGES, None, ("f.json", '{"a": [1], "a": [2, 3]}')], {}, "'a' is listed twice"),
        ([EDGES, None, ("f.json", '{"a": [1], "b": [2, 99999999999]}')], {}, "limit of 1,000,000 features"),
    ],
)
def test_refusals_name_file_row_and_cause(load, tmp_path, files, options, message):
    with pytest.raises(GsslError, match=message) as refusal:
        load(*files, **options)
    assert str(tmp_path) not in str(refusal.value)


def test_the_sample_previews_and_imports_in_either_order():
    files = sorted((paths.APP / "assets" / "sample").glob("*.csv"))
    request = guess_file_roles(files)
    assert request == guess_file_roles(files[::-1]) == ImportRequest(file=str(files[0]), nodes=str(files[1]))
    seen = preview(request)
    assert Preview.model_validate_json(seen.model_dump_json()) == seen
    assert [(table.file, len(table.rows)) for table in seen.tables] == [("edges.csv", 8), ("nodes.csv", 8)]
    assert (seen.id, seen.label, seen.feature_columns) == ("id", "label", ("office", "years", "messages"))
    assert {"label", "office"} <= set(seen.choices["label"]) and "years" not in seen.choices["label"]
    report = read_graph(request, "sample")[1]
    assert (report.nodes, report.features, report.classes, report.unlabelled) == (60, 5, 3, 6)


def test_files_are_sorted_by_content_where_names_say_nothing(ask):
    request = ask(("c.txt", "1 2\n1 3\n2 3\n"), ("a.txt", "1 x\n2 x\n3 y\n"), ("b.txt", "1 .1 .2\n2 .3 .4\n3 .5 .6\n"))
    assert guess_file_roles([request.features, request.nodes, request.file]) == request


def test_the_request_is_light_to_import():
    code = "import sys, gssl.importing.request; print({'pandas', 'networkx', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_from_pandas():
    edges = pd.DataFrame({"u": [10.0, 20.0], "v": [20, 30], "weight": [0.5, 1]})
    nodes = pd.DataFrame({"y": pd.Categorical(["b", None, "a"]), "x0": [[1, 2], [3, 4], [5, 6]]}, index=[30, 20, 10])
    graph = Graph.from_pandas(edges, nodes, directed=True)
    assert (pairs(graph), classes(graph)) == ([("10", "20"), ("20", "30")], ["b", None, "a"])
    assert graph.features.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert (
        graph.digest
        == Graph.from_pandas(edges, nodes.reset_index(names="key"), id="KEY", label="y", directed=True).digest
    )
    attempts = {
        "DataFrame": lambda: Graph.from_pandas([(1, 2)]),
        "no edges": lambda: Graph.from_pandas(edges[:0]),
        "row 1.*rounded": lambda: Graph.from_pandas(edges.assign(u=[1e18, 2])),
        "Give label='p' or label='q' or label=''": lambda: Graph.from_pandas(
            edges, nodes[["x0"]].assign(p=list("xyy"), q=list("xxy"))
        ),
    }
    for cause, attempt in attempts.items():
        with pytest.raises(GsslError, match=cause):
            attempt()


def test_from_networkx_keeps_scalar_attributes():
    network = nx.Graph()
    network.add_nodes_from([("a", {"label": "x", "age": 3, "city": "Oslo", "pos": (1, 2)}), ("b", {"label": "y"})])
    attributes = Graph.from_networkx(network).attributes
    assert list(attributes) == ["age", "city"] and attributes["city"].tolist() == ["Oslo", ""]
    np.testing.assert_array_equal(attributes["age"], [3, np.nan])


def test_embeddings_come_in_the_graphs_order(tmp_path):
    graph = Graph.build("g", ["=x", "007", "7", "NA", "-1", "'@y", "@z"], [])
    values = np.random.default_rng(0).normal(size=(7, 3)).astype(np.float32)
    frame = pd.DataFrame(values).add_prefix("dim_").assign(node=graph.node_ids)[::-1].set_index("node")
    frame.rename(index=as_text).to_csv(tmp_path / "export.csv", float_format="%.9g")
    frame.to_csv(tmp_path / "bare.tsv", sep="\t", header=False)
    frame.reset_index().assign(label=1).to_csv(tmp_path / "extras.csv")
    frame.to_parquet(tmp_path / "columns.parquet")
    (tmp_path / "word2vec.emb").write_text("7 3\n" + frame.to_csv(sep=" ", header=False))
    pd.DataFrame({"vector": list(values), "who": graph.node_ids}).to_parquet(tmp_path / "lists.parquet")
    np.save(tmp_path / "plain.npy", values.astype(np.float64))
    for path in tmp_path.glob("*.*"):
        found = read_embedding(path, graph)
        assert found.dtype == np.float32
        np.testing.assert_array_equal(found, values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("node,x\na,1\n", "lacks 1 of the nodes of g: 'b'"),
        ("node,x\na,1\nb,2\nc,3\n", "row 4: 'c'.*no node of g"),
        ("c,3\na,1\nb,2\n", "row 1: 'c'.*no node of g"),
        ("node,x\na,1\nb,2\na,1\n", "row 4: 'a'.*second time"),
        ("node,x\na,1\nb,nan\n", "row 3: 'nan'"),
        ("node,x\na,1\nb,1e99\n", "row 3.*too large"),
        ("0.5,0.1\n0.2,0.3\n", "joined by id"),
        (np.ones((3, 2)), "3 rows, and g needs 2"),
        (np.array([[1], [np.inf]]), "infinite values, first in row 1"),
        (np.array([[{}], [{}]]), "Cannot read e.npy"),
    ],
)
def test_bad_embeddings(tmp_path, content, message):
    path = tmp_path / ("e.csv" if isinstance(content, str) else "e.npy")
    path.write_text(content) if isinstance(content, str) else np.save(path, content)
    with pytest.raises(GsslError, match=message):
        read_embedding(path, Graph.build("g", ["a", "b"], []))


@pytest.mark.real_graphs
@pytest.mark.parametrize(
    ("folder", "options", "counts", "homophily"),
    [
        ("twitch_ptbr", {"label": "mature"}, (1912, 31299, 31299, 3169, 2), (0.571, 0.595, 0.120, 0.107)),
        ("airports_europe", {}, (399, 5995, 5993, 0, 4), (0.405, 0.220, 0.105, -0.074)),
        ("polbooks", {}, (105, 441, 441, 0, 3), (0.841, 0.819, 0.517, 0.723)),
    ],
)
def test_published_graphs(folder, options, counts, homophily):
    request = guess_file_roles((paths.data_folder() / "uploads" / folder).iterdir())
    if options:
        with pytest.raises(GsslError, match=r"'mature' or 'partner'.*--label"):
            read_graph(request, folder)
    graph, report = read_graph(request.model_copy(update=options), folder)
    assert (report.nodes, report.edges_in_file, report.edges, report.features, report.classes) == counts
    found = statistics(graph).as_dict()["homophily"]
    assert [found[key] for key in ("edge", "node", "class_insensitive", "adjusted")] == pytest.approx(
        homophily, abs=6e-4
    )


@pytest.mark.real_graphs
def test_cora_with_shuffled_rows_and_text_ids(load):
    cora = gssl.load("cora")
    ids = np.char.add("paper-", cora.node_ids)
    nodes = pd.DataFrame(dense(cora.features).astype(int), pd.Index(ids, name="id")).add_prefix("word")
    nodes = nodes.join(pd.Series(classes(cora), ids, name="label")).sample(frac=1, random_state=0)
    edges = pd.DataFrame(ids[cora.edges.T], columns=["source", "target"]).sample(frac=1, random_state=0)
    graph, _ = load(edges.to_csv(index=False), nodes.to_csv())
    order = pd.Index(graph.node_ids).get_indexer(ids)
    assert (graph.features[order] != cora.features).nnz == (graph.adjacency[order][:, order] != cora.adjacency).nnz == 0
    ours, theirs = (statistics(each).as_dict() for each in (graph, cora))
    assert ours["homophily"] == pytest.approx(theirs["homophily"], abs=1e-6)
