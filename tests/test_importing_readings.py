"""Tests ambiguous files: each gives its graph, or stops and names the options for its readings."""

import inspect
import io
import json
import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gssl
from gssl.cli import importing as commands
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.importing.embeddings import preview_embedding, read_embedding
from gssl.importing.file_roles import guess_file_roles
from gssl.importing.log import OPTION, option_value
from gssl.importing.reading import preview, read_graph
from gssl.importing.request import ImportRequest
from tests.pages import labelled, settled, texts, visit

KITE = nx.krackhardt_kite_graph()
NAMED = nx.relabel_nodes(KITE, lambda node: f"k{node}")
KINDS = np.array([0, 0, 0, 1, 1, 1, 2, 2, 2, 2])
VALUES = np.random.default_rng(0).random((10, 3)).round(2).astype(np.float32)
SHUFFLED = np.array([6, 1, 8, 3, 9, 0, 4, 7, 2, 5])


def lines(rows, mark=" "):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def saved(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def neighbours(network):
    return [[node, *network[node]] for node in network]


def node_table(**columns):
    return pd.DataFrame({"id": range(10), **columns}).to_csv(index=False)


KITE_EDGES = lines(KITE.edges)


@pytest.fixture
def ask(tmp_path):
    def make(file, nodes=None, suffix="txt", **options):
        for role, name, content in (("file", f"g.{suffix}", file), ("nodes", "n.txt", nodes)):
            if content is not None:
                (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
                options[role] = tmp_path / name
        return ImportRequest.of(**options)

    return make


@pytest.fixture
def load(ask):
    return lambda *files, **options: read_graph(ask(*files, **options), "g")[0]


def assert_same(graph, network):
    assert sorted(graph.node_ids) == sorted(map(str, network))
    assert set(map(frozenset, graph.node_ids[graph.edges.T])) == {frozenset(map(str, edge)) for edge in network.edges}


def matrix(network, **options):
    return nx.to_pandas_adjacency(network, dtype=int).to_csv(**options)


LONELY = nx.compose(nx.empty_graph(12), KITE)
GRID = nx.grid_2d_graph(2, 3)
LAYOUTS = {
    "bare matrix": (matrix(LONELY, sep=" ", header=False, index=False), LONELY),
    "matrix under numbers": (matrix(KITE, index=False), KITE),
    "matrix between numbers": (matrix(KITE), KITE),
    "matrix under names": (matrix(NAMED, index=False, sep=";"), NAMED),
    "matrix beside names": (matrix(NAMED, header=False, sep="\t"), NAMED),
    "matrix with a title and blanks": ("Who knows whom\n" + matrix(NAMED, index_label="who").replace(",0", ","), NAMED),
    "matrix in two orders": (nx.to_pandas_adjacency(NAMED).iloc[SHUFFLED].to_csv(), NAMED),
    "matrix with totals": (matrix(NAMED) + "Total" + ",9" * 10, NAMED),
    "printed matrix": (nx.to_pandas_adjacency(NAMED).to_string(), NAMED),
    "weighted triangle": (saved(np.savetxt, np.triu(nx.to_numpy_array(KITE)) * 0.5), KITE),
    "matrix of three": ("0,1,0\n1,0,1\n0,1,0\n", nx.path_graph(3)),
    "edge index": (saved(np.savetxt, np.array(KITE.edges).T), KITE),
    "edge index from pandas": (pd.DataFrame(np.array(KITE.edges).T).to_csv(), KITE),
    "edge index with names": (lines(zip(("source", "target"), *NAMED.edges, strict=False), ","), NAMED),
    "lists": (lines(neighbours(LONELY)[::-1]), LONELY),
    "lists from NetworkX": (saved(lambda file: nx.write_adjlist(NAMED, file)), NAMED),
    "lists with a header": ("sep=,\nnode,neighbours\n" + lines(neighbours(NAMED), ","), NAMED),
    "lists after colons": (lines((f"{node}:", list(KITE[node])) for node in KITE), KITE),
    "lists in a cell": (lines(((node, ",".join(NAMED[node])) for node in NAMED), "\t"), NAMED),
    "lists under target": ("source,target\n" + lines(((node, ";".join(NAMED[node])) for node in NAMED), ","), NAMED),
    "padded lists": (pd.DataFrame(map(pd.Series, neighbours(KITE))).to_csv(index=False), KITE),
    "a late hub": (lines(neighbours(nx.wheel_graph(99))[::-1]), nx.wheel_graph(99)),
    "tuples": (saved(lambda file: nx.write_edgelist(GRID, file)), GRID),
    "tuples between commas": (lines(GRID.edges, ","), GRID),
    "printed edges": (lines([edge] for edge in KITE.edges), KITE),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_layouts(ask, load, kind):
    text, network = LAYOUTS[kind]
    assert_same(load(text), network)
    assert preview(ask(text)).ambiguities == ()


@pytest.mark.parametrize("inner", ["|", ";", ",", " "])
@pytest.mark.parametrize("mark", ["\t", ",", "|", " "])
def test_ids_may_hold_another_separator(load, inner, mark):
    if inner != mark:
        network = nx.relabel_nodes(KITE, lambda node: f"db{inner}{node}")
        graph = load(lines(network.edges, mark), lines(zip(network, KINDS, strict=True), mark))
        assert_same(graph, network)
        assert graph.labels.tolist() == KINDS.tolist()


@pytest.mark.parametrize("seed", range(6))
def test_plain_edge_lists_raise_no_question(load, seed):
    rng = np.random.default_rng(seed)
    for network in (nx.gnm_random_graph(9, 14, seed), nx.path_graph(30), nx.cycle_graph(40)):
        network.remove_nodes_from(list(nx.isolates(network)))
        header, mark = ["", "from to w\n", "follower followed w\n"][seed % 3], ", \t"[seed // 2]
        weighted = [(*edge, 10 * rng.integers(1, 4)) for edge in network.edges]
        assert_same(load((header + lines(weighted)).replace(" ", mark)), network)
        assert_same(load(lines(network.edges, mark)), network)


def test_frames_have_layouts_too():
    for frame in (nx.to_pandas_adjacency(NAMED), nx.to_pandas_adjacency(NAMED).iloc[SHUFFLED]):
        assert_same(Graph.from_pandas(frame), NAMED)
    assert_same(Graph.from_pandas(pd.DataFrame(np.array(KITE.edges).T)), KITE)
    loans = pd.DataFrame({"reader": [1, 1, 2], "book": [1, 2, 3]})
    with pytest.raises(GsslError, match="Give bipartite=True or bipartite=False"):
        Graph.from_pandas(loans)
    graph = Graph.from_pandas(loans, pd.DataFrame({"book": [3, 2, 1], "label": list("xxy")}), bipartite=True)
    assert graph.node_ids.tolist() == ["book:3", "book:2", "book:1", "reader:1", "reader:2"]
    assert graph.labels.tolist() == [0, 0, 1, -1, -1]


def node_link(ids):
    links = [{"source": a, "target": b} for a, b in KITE.edges]
    return json.dumps({"nodes": [{"id": node} for node in ids], "links": links})


def arrays(**more):
    return saved(np.savez, edge_index=np.array(KITE.edges).T, **more)


# For each option that the stop names: nodes, edges, features and classes.
AMBIGUOUS = {
    "two kinds": (["studentId;courseId\n1;1\n1;2\n2;2\n3;1\n"], {True: (5, 4, 0, 0), False: (3, 2, 0, 0)}),
    "even lists": (
        [lines(neighbours(nx.petersen_graph()))],
        {"edges": (10, 9, 0, 0), "adjacency-list": (10, 15, 0, 0)},
    ),
    "short index": (["0 1 2\n1 2 3\n"], {"edges": (3, 2, 0, 0), "edge-index": (4, 3, 0, 0)}),
    "incidence": (["1,0,0\n0,1,1\n1,1,0\n0,0,1\n1,0,1\n"], {"edges": (2, 1, 0, 0), "matrix": (8, 8, 0, 0)}),
    "u and i": (["u_id,i_id\n1,2\n2,1\n2,2\n"], {True: (4, 3, 0, 0), False: (2, 1, 0, 0)}),
    "counts": (["5 3\n0 1 0.5\n1 2 0.5\n2 3 1.5\n"], {True: (5, 3, 0, 0), False: (5, 4, 0, 0)}),
    "positions in JSON": (
        [node_link(range(1, 11)), None, "json"],
        {"ids": (11, 18, 0, 0), "positions": (10, 18, 0, 0)},
    ),
    "positions in tables": (
        [KITE_EDGES, node_table(id=range(1, 11), label=KINDS)],
        {"ids": (11, 18, 0, 3), "positions": (10, 18, 0, 3)},
    ),
    "flag among counts": (
        [KITE_EDGES, node_table(left=KINDS // 2, rooms=SHUFFLED % 4, floor=SHUFFLED % 3)],
        {"left": (10, 18, 2, 2), "": (10, 18, 3, 0)},
    ),
    "flag beside categories": (
        [KITE_EDGES, node_table(city=list("pqpqpqpqrr"), isSpam=KINDS // 2)],
        {"city": (10, 18, 1, 3), "isSpam": (10, 18, 3, 2), "": (10, 18, 4, 0)},
    ),
    **{
        f"classes such as {both}": (
            [KITE_EDGES, node_table(w=VALUES[:, 0], label=[one] * 4 + [both] + [two] * 5)],
            {"first": (10, 18, 1, 2), "unlabelled": (10, 18, 1, 2), "names": (10, 18, 1, 3)},
        )
        for one, two, both in [("a", "b", "a|b"), (1, 2, "1,2"), ("ml", "db", "ml db"), (["a"], ["b"], ["a", "b"])]
    },
    "unknown array": ([arrays(bow=VALUES), None, "npz"], {"bow": (10, 18, 3, 0), "": (10, 18, 0, 0)}),
}


@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_each_option_that_a_stop_names_gives_its_reading(ask, kind):
    files, expected = AMBIGUOUS[kind]
    with pytest.raises(GsslError) as stop:
        read_graph(ask(*files), "g")
    assert preview(ask(*files)).ambiguities == (str(stop.value),)
    found = {}
    for option in re.finditer(OPTION, str(stop.value)):
        request = ask(*files, **{option["name"].replace("-", "_"): option_value(option)})
        report = read_graph(request, "g")[1]
        found[option_value(option)] = report.nodes, report.edges, report.features, report.classes
        assert preview(request).ambiguities == ()
    assert found == expected


def test_labels_with_commas_and_spaces_are_names(load):
    names = ["Salem, OR", "Bend, OR", "good", "very good", "[0, 1]"]
    assert set(load(KITE_EDGES, node_table(label=names * 2)).class_names) == set(names)


@pytest.mark.parametrize(
    ("form", "mark"), [("{},{},{}", "\t"), ("[{}, {}, {}]", ","), ('"[{} {} {}]"', ","), ("{};{};{}", ",")]
)
def test_a_vector_in_a_cell(load, form, mark):
    for values in (VALUES, np.eye(3, dtype=int)[SHUFFLED % 3]):
        rows = [(node, form.format(*map(str, values[node])), KINDS[node]) for node in range(10)]
        graph = load(KITE_EDGES, lines([("node", "words", "topic"), *rows], mark))
        np.testing.assert_array_equal(dense(graph.features), values)
        assert graph.labels.tolist() == KINDS.tolist()


def test_vectors_as_numpy_prints_them_are_features_and_phone_numbers_are_not(load):
    values = np.tile(VALUES, 10)
    graph = load(KITE_EDGES, node_table(v=list(values), call=[f"555 01{node}0" for node in range(10)]))
    np.testing.assert_array_equal(graph.features, values)


def test_konect_says_that_it_has_two_kinds_of_node(load):
    assert load("% bip unweighted\n1 1\n1 2\n").node_ids.tolist() == ["source:1", "target:1", "target:2"]


def test_positions_in_a_cell(load):
    graph = load("0 1\n1 2\n", "id\twords\n0\t0,3,4\n1\t2\n2\t1,2,4\n")
    assert dense(graph.features).tolist() == [[1, 0, 0, 1, 1], [0, 0, 1, 0, 0], [0, 1, 1, 0, 1]]


def test_inner_objects_are_attributes_and_links_may_count_named_nodes(load):
    document = json.loads(node_link(NAMED))
    for node, kind, values in zip(document["nodes"], KINDS.tolist(), VALUES.tolist(), strict=True):
        node |= {"data": {"class": kind, "more": {"x": values}}, "position": {"x": kind, "y": 0.5}}
    graph = load(json.dumps(document), suffix="json")
    assert_same(graph, NAMED)
    assert (graph.labels.tolist(), graph.features.tolist()) == (KINDS.tolist(), VALUES.tolist())


@pytest.mark.parametrize(
    "more",
    [
        {"x": VALUES, "y": KINDS[:, None]},
        {"node_feat": VALUES, "labels": np.array(["a", "b", "c"])[KINDS], "edge_weight": np.ones(18, int)},
        {"X": VALUES, "Y": np.eye(3)[KINDS], "notes": np.array({}, object)},
    ],
)
def test_arrays_under_their_usual_names(load, more):
    graph = load(arrays(**more), suffix="npz", directed=True)
    assert (graph.labels.tolist(), graph.features.tolist()) == (KINDS.tolist(), VALUES.tolist())
    assert graph.edges.T.tolist() == list(map(list, KITE.edges))


def test_graphs_inside_graphs(ask):
    text = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="undirected">
        <node id="a"/><node id="linked"><graph><node id="b"/><node id="box"><graph>
        <node id="c"/><node id="d"/><edge source="c" target="b"/></graph></node></graph></node>
        <edge source="a" target="linked"/></graph></graphml>"""
    graph, report = read_graph(ask(text, suffix="graphml"), "g")
    assert_same(graph, nx.Graph({"a": ["linked"], "b": ["c"], "d": []}))
    assert [note.examples for note in report.notes if "Groups" in note.text] == [("box",), ("linked",)]


def test_exponents_in_gml(load):
    nodes = 'node [ id 0 label "1e3" w -2E+2 ] node [ id 1 label "b" w 5e-1 ] node [ id 2 label "c" w 1.5e1 ]'
    graph = load(f"graph [ {nodes} edge [ source 0 target 1 ] ]", suffix="gml")
    assert (graph.node_ids[0], graph.features.tolist()) == ("1e3", [[-200], [0.5], [15]])


@pytest.mark.parametrize(
    ("drawn", "features"),
    [("size r g b x y", ("w",)), ("x y size", ("w",)), ("x y", ("w", "x", "y")), ("b", ("w", "b"))],
)
def test_a_drawing_is_no_feature(ask, drawn, features):
    network = KITE.copy()
    for node in network:
        network.nodes[node].update(w=node + 0.5, **dict.fromkeys(drawn.split(), node / 4))
        network.nodes[node]["fill"] = f"#00000{node % 2}"
    report = read_graph(ask(saved(lambda file: nx.write_graphml(network, file)), suffix="graphml"), "g")[1]
    assert (report.feature_columns, report.label) == (features, "")


def test_a_feature_file_cannot_give_the_class_away(load, tmp_path):
    kinds = np.arange(30) % 3
    pd.DataFrame({"id": range(30), "w": 0.5, "code": 7 - kinds})[::-1].to_csv(tmp_path / "f.csv", index=False)
    graph = load(lines(nx.cycle_graph(30).edges), lines(enumerate(kinds)), features=tmp_path / "f.csv")
    assert graph.feature_count == 1


def test_dropped_lists_are_the_edges(ask):
    request = ask(lines(neighbours(KITE)), node_table(label=KINDS))
    assert guess_file_roles([request.nodes, request.file]) == request


def test_titles_and_places_in_networkx_are_no_classes():
    network = KITE.copy()
    for node in network:
        network.nodes[node].update(label=f"stop {node}", x=node / 4, y=node / 8)
    graph = Graph.from_networkx(network)
    assert (graph.class_count, graph.features, set(graph.attributes)) == (0, None, {"label", "x", "y"})
    nx.set_node_attributes(network, dict(enumerate(KINDS)), "class")
    assert Graph.from_networkx(network).labels.tolist() == KINDS.tolist()
    nx.set_node_attributes(network, {0: ["a"], 1: ["a", "b"]}, "class")
    with pytest.raises(GsslError, match="several classes"):
        Graph.from_networkx(network)


IN_ORDER = Graph.build("g", 10, [], labels=KINDS)
OUT_OF_ORDER = Graph.build("g", SHUFFLED.tolist(), [], labels=KINDS[SHUFFLED])
FRAME = pd.DataFrame(VALUES).iloc[SHUFFLED]


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.rename_axis("who"),
        FRAME.reset_index(),
        FRAME.reset_index(names="who").sample(frac=1, random_state=0),
        FRAME.assign(team=9 - KINDS[SHUFFLED], word=np.array(list("xyz"))[KINDS[SHUFFLED]], n=range(20, 30)),
        FRAME.assign(seen=np.where(SHUFFLED % 2, KINDS[SHUFFLED], -1)),
        pd.DataFrame({"node": SHUFFLED, "vector": list(map(str, VALUES[SHUFFLED].tolist()))}),
    ],
)
def test_a_frame_is_joined_by_id_without_what_gives_the_class_away(frame):
    np.testing.assert_array_equal(read_embedding(frame, IN_ORDER), VALUES)


def test_two_classes_may_be_embedded_as_themselves():
    rows = np.eye(2)[KINDS // 2]
    graph = Graph.build("g", 10, [], labels=KINDS // 2)
    np.testing.assert_array_equal(read_embedding(rows, graph), rows)
    np.testing.assert_array_equal(read_embedding(np.c_[VALUES, rows], graph), VALUES)


@pytest.mark.parametrize("title", ["index", "row"])
def test_ids_beside_row_numbers_are_asked_about(tmp_path, title):
    FRAME.reset_index(names=title).to_csv(path := tmp_path / "e.csv")
    (ambiguity,) = preview_embedding(str(path), IN_ORDER, None, None).ambiguities
    assert ambiguity.endswith(f'Give --id "unnamed 1" or --id {title}.')
    np.testing.assert_array_equal(read_embedding(path, IN_ORDER, title), VALUES)
    np.testing.assert_array_equal(read_embedding(path, IN_ORDER, "unnamed 1"), VALUES[SHUFFLED])


def test_rows_without_ids_are_asked_about_when_numbered_nodes_are_out_of_order(tmp_path):
    np.save(tmp_path / "e.npy", VALUES)
    pd.DataFrame(VALUES).to_csv(tmp_path / "e.csv")
    for source in (tmp_path / "e.npy", tmp_path / "e.csv", VALUES, pd.DataFrame(VALUES)):
        np.testing.assert_array_equal(read_embedding(source, IN_ORDER), VALUES)
        np.testing.assert_array_equal(read_embedding(source, OUT_OF_ORDER, None, "graph"), VALUES)
        np.testing.assert_array_equal(read_embedding(source, OUT_OF_ORDER, None, "number"), VALUES[SHUFFLED])
        with pytest.raises(GsslError, match="node 0, by its number, or node 6"):
            read_embedding(source, OUT_OF_ORDER)
    with pytest.raises(GsslError, match="Give row_order='number' or row_order='graph'"):
        gssl.add_embedding(VALUES, OUT_OF_ORDER, "mine")
    with pytest.raises(GsslError, match="node 1, by its number, or node 7"):
        read_embedding(VALUES, replace(OUT_OF_ORDER, node_ids=(SHUFFLED + 1).astype(str)))


def test_every_option_is_in_the_command_and_on_the_page():
    from gssl.views.library.graph_form import DETAILS
    from gssl.views.library.uploads import ROLES

    options = set(ImportRequest.model_fields)
    assert options <= set(inspect.signature(commands.import_graph).parameters)
    assert options == {*DETAILS, *ROLES, "file", "nodes", "features", "feature_columns", "text_columns"}


def readings(page):
    return [button.label.replace("\\", "") for button in page.button if (button.key or "").startswith("reading")]


def test_the_page_has_a_button_for_each_reading(figures):
    page = visit("library")
    trap = 'x --nodes "elsewhere"'  # a file's own words must never become a choice
    edges = pd.DataFrame({"reader": [1, 1, 2], trap: [1, 2, 3]}).to_csv(index=False)
    page.file_uploader[0].upload("loans.csv", edges.encode())
    settled(page)
    assert readings(page) == ["Bipartite: Yes", "Bipartite: No"] and page.button("bring-in").disabled
    page.button("reading-0-1").click()
    settled(page)
    assert labelled(page.selectbox, "Bipartite").value is True and not readings(page)
    page.button("bring-in").click()
    settled(page)
    assert gssl.load("loans").node_count == 5


def test_the_page_asks_about_an_embeddings_ids(figures, ask):
    request = ask(KITE_EDGES, node_table(label=KINDS))
    gssl.import_graph(request.file, "kite", nodes=request.nodes)
    page = visit("library", graph="kite", view="Add an embedding")
    content = FRAME.assign(team=KINDS[SHUFFLED]).reset_index().to_csv()
    page.file_uploader[0].upload("e.csv", content.encode())
    settled(page)
    assert readings(page) == ["Node id: unnamed 1", "Node id: index"] and page.button("bring-in").disabled
    page.button("reading-0-1").click()
    settled(page)
    assert "repeat the classes" in texts(page) and not page.button("bring-in").disabled
