"""Files as other tools write them give their graph, with its weights, whatever the file is called."""

import gzip
import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite, savemat

import gssl
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.importing import files
from gssl.importing.embeddings import read_embedding
from gssl.importing.file_roles import guess_file_roles
from gssl.importing.reading import preview, read_graph
from gssl.importing.request import ImportRequest
from tests.test_importing_readings import KINDS, KITE, SHUFFLED, VALUES, lines, saved

NET = KITE.copy()
for place, (a, b) in enumerate(NET.edges):
    NET.edges[a, b]["weight"] = 0.5 + place
for node in NET:
    NET.nodes[node].update({"class": "xyz"[KINDS[node]], "height": node / 4 + 0.125})
MATRIX = nx.to_numpy_array(NET)
SPARSE = sparse.csr_array(MATRIX)
WEIGHTED = list(NET.edges(data="weight"))
FROM_ONE = [(a + 1, b + 1, weight) for a, b, weight in WEIGHTED]
GEXF, GRAPHML = "\n".join(nx.generate_gexf(NET)), "\n".join(nx.generate_graphml(NET))
BY_NAME = "\n".join(nx.generate_graphml(NET, named_key_ids=True))
CYTOSCAPE = nx.cytoscape_data(NET)
ELEMENTS = CYTOSCAPE["elements"]["nodes"] + CYTOSCAPE["elements"]["edges"]
NEO4J = pd.DataFrame(
    [{"_id": node, "_labels": f":{data['class']}", "height": data["height"]} for node, data in NET.nodes(data=True)]
    + [{"_start": a, "_end": b, "_type": "NEAR", "weight": weight} for a, b, weight in WEIGHTED]
)
NEO4J_LINES = [
    {"type": "node", "id": str(node), "labels": [data["class"]], "properties": {"height": data["height"]}}
    for node, data in NET.nodes(data=True)
] + [
    {"type": "relationship", "label": "NEAR", "start": {"id": str(a)}, "end": {"id": str(b)}, "properties": data}
    for a, b, data in NET.edges(data=True)
]


@pytest.fixture
def ask(tmp_path):
    """Gives a function that writes files, each given as its name and content, and makes a request for them."""

    def make(file, nodes=None, features=None, **options):
        for role, given in {"file": file, "nodes": nodes, "features": features}.items():
            if given:
                name, content = given
                options[role] = tmp_path / name
                options[role].write_bytes(content if isinstance(content, bytes) else content.encode())
        return ImportRequest.of(**options)

    return make


@pytest.fixture
def load(ask):
    return lambda *given, **options: read_graph(ask(*given, **options), "g")[0]


def assert_weights(graph, expected=MATRIX):
    order = np.argsort(graph.node_ids.astype(int))
    np.testing.assert_allclose(dense(graph.weighted_adjacency)[order][:, order], expected)


def mat(**variables):
    return saved(savemat, variables, do_compression=True)


WITH_ATTRIBUTES = {
    "gexf.xml": GEXF,
    "gexf-as.graphml": GEXF,
    "1.3.gexf": GEXF.replace("1.2draft", "1.3"),
    "https.gexf": GEXF.replace("http://www.gexf", "https://gexf"),
    "bare.gexf": GEXF.replace('xmlns="http://www.gexf.net/1.2draft"', ""),
    "new-types.gexf": GEXF.replace('"double"', '"bigdecimal"').replace('mode="static" class', 'mode="dynamic" class'),
    "mixed.gexf": GEXF.replace('<edge source="0"', '<edge type="directed" source="0"'),
    "mutual.gexf": GEXF.replace('"undirected"', '"directed"').replace("<edge ", '<edge type="mutual" '),
    "graphml.txt.gz": gzip.compress(GRAPHML.encode()),
    "mixed.graphml": GRAPHML.replace('"undirected"', '"directed"').replace('target="3"', 'target="3" directed="false"'),
    "undeclared.graphml": re.sub("<key .*>", "", BY_NAME),
    "unnamed.graphml": re.sub('attr.name="[a-z]*"', "", BY_NAME),
    "gml.txt": '# made\nCreator "x"\n' + "\n".join(nx.generate_gml(NET)),
    "gaps.graphml": GRAPHML.replace(">0.125<", ">NA<"),
    "cytoscape.cyjs": json.dumps(CYTOSCAPE, indent=1),
    "elements.json": json.dumps({"elements": [{"group": "any", "selected": False} | each for each in ELEMENTS]}),
    "list": json.dumps(ELEMENTS),
    "adjacency.json": json.dumps(nx.adjacency_data(NET)),
    "jgf.json": json.dumps(
        {
            "graph": {
                "nodes": {node: {"metadata": data} for node, data in NET.nodes(data=True)},
                "edges": [{"source": a, "target": b, "metadata": data} for a, b, data in NET.edges(data=True)],
            }
        }
    ),
    "apoc.csv": NEO4J.convert_dtypes().to_csv(index=False),
    "plain.tsv": NEO4J[::-1]
    .set_axis(["id", "label", "height", "from", "to", "type", "weight"], axis=1)
    .to_csv(sep="\t"),
    "two-labels.csv": NEO4J.convert_dtypes().to_csv(index=False).replace(":", ":Tree:"),
    "apoc.jsonl": "\n".join(map(json.dumps, NEO4J_LINES)),
    "attributed.mat": mat(Network=SPARSE, Attributes=sparse.csc_array(VALUES[:, :1]), Label=KINDS[:, None] + 1.0),
    "dense.dat": mat(W=MATRIX, fea=VALUES[:, 0], gnd=KINDS, note="mine"),
    "one-hot.mat": mat(network=SPARSE, X=VALUES[:, :1], group=sparse.csc_array(np.eye(3)[KINDS])),
    "struct.mat": mat(Problem={"A": SPARSE, "x": VALUES[:, 0], "labels": np.array(list("xyz"), object)[KINDS]}),
    "relations.mat": mat(homo=SPARSE, net_a=sparse.eye_array(10).tocsc(), features=VALUES[:, :1], label=KINDS),
    "pairs.npz": saved(np.savez, edges=list(NET.edges), edge_weight=np.arange(18) + 0.5, x=VALUES[:, :1], y=KINDS),
    "square.npz": saved(np.savez, adj=MATRIX, x=VALUES[:, :1], y=KINDS),
    "project.paj": f"*Network n\n*Vertices 10\n*Edges\n{lines(FROM_ONE)}*Partition p\n*Vertices 10\n"
    f"{lines(KINDS[:, None])}*Vector v\n*Vertices 10\n{lines(VALUES[:, :1])}",
}
BARE = {
    "symmetric.mtx": saved(mmwrite, SPARSE, symmetry="symmetric"),
    "general.txt": saved(mmwrite, sparse.triu(SPARSE), comment="by hand"),
    "dense.mtx.gz": gzip.compress(saved(mmwrite, MATRIX)),
    "one-mark.mtx": saved(mmwrite, SPARSE)[1:].replace(b"\n", b"\r\n"),
    "scipy.npz": saved(sparse.save_npz, SPARSE),
    "matrix.npy": saved(np.save, MATRIX),
    "matrix.csv": pd.DataFrame(MATRIX).to_csv(),
    "networkx.net": "\n".join(nx.generate_pajek(nx.from_numpy_array(MATRIX))),
    "sections.txt": f'% a note\n*vertices  10\n*Arcs\n{lines(FROM_ONE[:5])}\n*Edges :2 "more"\n{lines(FROM_ONE[5:])}',
    "matrix.net": f"*Vertices 10\n*Matrix\n{lines(MATRIX)}",
    "list.net": lines(WEIGHTED),
    "braces.edgelist": saved(lambda file: nx.write_edgelist(NET, file)),
    "multiline.adjlist": saved(lambda file: nx.write_multiline_adjlist(NET, file)),
    "konect": "% sym weighted\n" + lines((*edge, 1_200_000_000 + place) for place, edge in enumerate(WEIGHTED)),
    "both-ways.csv": "from,to,w\n" + lines(nx.DiGraph(NET).edges(data="weight"), ","),
    "total.csv": "from,to,w\n" + lines(WEIGHTED, ",") + "Total,,162\n",
    "savetxt.txt": saved(np.savetxt, WEIGHTED, fmt="%e"),
    "three-zeros.txt": saved(np.savetxt, WEIGHTED, fmt="%.3f"),
    "euros.csv": "from;to;Betrag\n" + lines(((a, b, f"{w} €") for a, b, w in WEIGHTED), ";").replace(".", ","),
}


@pytest.mark.parametrize("name", WITH_ATTRIBUTES | BARE)
def test_each_file_gives_the_weighted_graph(ask, name):
    request = ask((name, (WITH_ATTRIBUTES | BARE)[name]), **({"label": "partition"} if name == "project.paj" else {}))
    graph, _ = read_graph(request, "g")
    assert_weights(graph)
    assert preview(request).ambiguities == ()
    if name in WITH_ATTRIBUTES:
        assert (graph.labels[np.argsort(graph.node_ids.astype(int))].tolist(), graph.feature_count) == (
            KINDS.tolist(),
            1,
        )


@pytest.mark.parametrize("name", ["mixed.gexf", "mixed.graphml", "sections.txt"])
def test_mixed_directions_can_be_kept(load, name):
    one_way = {"mixed.gexf": 4, "mixed.graphml": 15, "sections.txt": 5}[name]
    graph = load((name, (WITH_ATTRIBUTES | BARE)[name]), directed=True)
    assert graph.edges.shape[1] == 36 - one_way


def test_pajek_names_lists_and_two_modes(load):
    graph = load(("g.net", '*Vertices 4 2\n1 "Ann O\'Neil" 0.1 0.2 box\n2 Bo\n3 "c"\n4 "d"\n*Edgeslist\n1 3 4\n2 4\n'))
    assert (graph.node_ids.tolist(), graph.degrees.tolist()) == (["Ann O'Neil", "Bo", "c", "d"], [2, 1, 1, 2])
    assert load(("g.net", '*Vertices 3\n1 "a"\n2 "a"\n*Arcs\n1 2\n')).node_ids.tolist() == ["1", "2", "3"]


@pytest.mark.parametrize("start", [0, 1])
def test_a_node_table_goes_with_a_matrix(ask, start):
    nodes = "id,label\n" + lines(zip(SHUFFLED + start, KINDS[SHUFFLED], strict=True), ",")
    request = ask(("g.mtx", BARE["symmetric.mtx"]), ("n.csv", nodes), ("feat.mtx", saved(mmwrite, VALUES)))
    graph, _ = read_graph(request, "g")
    assert_weights(graph)
    assert (graph.labels.tolist(), graph.features.tolist()) == (KINDS[SHUFFLED].tolist(), VALUES[SHUFFLED].tolist())
    assert guess_file_roles([request.features, request.nodes, request.file]) == request


def test_matlab_features_may_have_a_column_for_each_node(load):
    assert load(("g.mat", mat(A=SPARSE, X=VALUES.T))).features.tolist() == VALUES.tolist()


def test_a_table_of_codes_in_matlab_offers_each_column_as_the_label(load):
    file = "fb.mat", mat(A=SPARSE, info=np.c_[KINDS, SHUFFLED % 2 + 2005])
    with pytest.raises(GsslError, match='--label info_1 or --label info_2 or --label ""'):
        load(file)
    graph = load(file, label="info_1", unlabelled="0")
    assert (graph.labels.tolist(), graph.feature_count) == ((KINDS - 1).tolist(), 2)


@pytest.mark.parametrize(("start", "header"), [(0, False), (1, False), (0, True)])
def test_rows_without_ids_are_the_nodes_in_order(load, start, header):
    labels = "labels.txt", "label\n" * header + lines(KINDS[:, None])
    features = "x.csv", pd.DataFrame(VALUES).to_csv(index=False, header=header)
    graph = load(("edges.csv", lines(np.array(KITE.edges)[::-1] + start, ",")), labels, features)
    assert (graph.labels.tolist(), graph.features.tolist()) == (KINDS.tolist(), VALUES.tolist())
    assert graph.degrees.tolist() == [degree for _, degree in KITE.degree]


def test_rows_without_ids_may_have_gaps_but_need_a_known_start(load):
    labels = "labels.txt", "nan\n1\n\n0\n1\n0\n"
    graph = load(("e.txt", lines(nx.path_graph(6).edges)), labels)
    assert [graph.class_of(graph.position(node)) for node in range(6)] == [None, "1", None, "0", "1", "0"]
    later = "e.txt", lines(nx.path_graph(range(1, 6)).edges)
    with pytest.raises(GsslError, match=r'from 0 or from 1.*--id ""'):
        load(later, ("labels.txt", "0\n1\n" * 3))
    assert load(later, ("labels.txt", "0\n1\n" * 3), id="").degrees.tolist() == [0, 1, 2, 2, 2, 1]


@pytest.mark.parametrize("mark", [" ", ",", "\t"])
def test_networkx_adjacency_lists_need_no_option(load, mark):
    for network in (nx.path_graph(5), nx.star_graph(4), nx.complete_graph(4), nx.petersen_graph()):
        text = "#run.py --all\n# GMT today\n# \n" + "\n".join(nx.generate_adjlist(network, mark))
        assert_weights(load(("g.adjlist", text)), nx.to_numpy_array(network))


def test_an_ogb_folder(tmp_path):
    (raw := tmp_path / "trees" / "raw").mkdir(parents=True)
    tables = {"edge": list(KITE.edges)[:-1], "node-label": KINDS, "node-feat": VALUES, "node_year": KINDS}
    for name, rows in (tables | {"num-node-list": [10]}).items():
        pd.DataFrame(rows).to_csv(raw / f"{name}.csv.gz", header=False, index=False)
    report = gssl.import_graph(raw)
    assert [report[key] for key in ("name", "nodes", "edges", "features", "classes")] == ["trees", 10, 17, 3, 3]
    assert [each["names"] for each in report["unused"]] == [["node_year.csv.gz"]]
    pd.DataFrame([5, 5]).to_csv(raw / "num-node-list.csv.gz", header=False, index=False)
    with pytest.raises(GsslError, match="collection of many graphs"):
        gssl.import_graph(raw.parent, "many")


@pytest.mark.parametrize(
    ("table", "names", "expected"),
    [
        ("node,feature,value\na,p,2\na,q,3\nc,p,4\n", "p q", [[2, 3], [0, 0], [4, 0]]),
        ("value;attribute;id\n2;p;a\nred;q;a\n1;p;a\n4;p;b\n", "p q=red", [[3, 1], [4, 0], [0, 0]]),
        ("a 10 0.5\na 9 1.5\nb 9 2\nb 10 1\n", "9 10", [[1.5, 0.5], [2, 1], [0, 0]]),
        ("node,feature,day,value\na,p,mon,2\na,q,tue,3\n", "p q", [[2, 3], [0, 0], [0, 0]]),
        ("term,doc,n\np,a,2\nq,a,3\np,b,1\nq,b,1\np,c,4\nq,c,0\n", "p q", [[2, 3], [1, 1], [4, 0]]),
        ("node,word\na,p\na,q\nc,q\nz,r\n", "p q", [[1, 1], [0, 0], [0, 1]]),
    ],
)
def test_a_long_table_of_features(load, table, names, expected):
    graph = load(("e.csv", "from,to\na,b\nb,c\n"), None, ("f.csv", table))
    assert (graph.feature_names, dense(graph.features).tolist()) == (tuple(names.split()), expected)


@pytest.mark.parametrize(
    "features",
    [
        ("f.csv", "id,r\n0,1.5\n1,Inf\n2,-infinity\n3,\n4,3.5\n"),
        ("f.csv", "id;r\n0;1,5\n1;∞\n2;-∞\n3;#DIV/0!\n4;3,5\n"),
        ("f.json", '{"0": [1.5], "1": [Infinity], "2": [-Infinity], "3": [NaN], "4": [3.5]}'),
        ("f.npy", saved(np.save, [[1.5], [np.inf], [-np.inf], [np.nan], [3.5]])),
    ],
)
def test_infinite_features_become_the_extremes(ask, features):
    graph, report = read_graph(ask(("e.txt", lines(nx.path_graph(5).edges)), None, features), "g")
    assert graph.features[:, 0].tolist() == [1.5, 3.5, 1.5, 2.5, 3.5]
    assert [note.count for note in report.notes if "Infinite" in note.text] == [2]


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame(VALUES).assign(node=range(10)).iloc[SHUFFLED].to_csv(index=False),
        pd.DataFrame(VALUES, columns=[1, 2, 3]).assign(who=range(10))[::-1].to_csv(index=False, sep="\t"),
        "12 3\n</s> 0 0 0\n<unk> 0 0 0\n" + lines((node, *VALUES[node]) for node in SHUFFLED),
        "10 3\n" + "".join(f"{node}\t{' '.join(map(str, VALUES[node]))} \n" for node in SHUFFLED),
    ],
)
def test_embeddings_from_other_tools(tmp_path, text):
    (tmp_path / "e.emb").write_text(text)
    np.testing.assert_array_equal(read_embedding(tmp_path / "e.emb", Graph.build("g", 10, [])), VALUES)


def test_a_tensor_in_training_is_an_embedding():
    import torch

    for rows in (torch.tensor(VALUES), torch.tensor(VALUES).to_sparse()):
        np.testing.assert_array_equal(read_embedding(rows.requires_grad_(), Graph.build("g", 10, [])), VALUES)


BANNER = "%%MatrixMarket matrix coordinate pattern general\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.mtx", BANNER + "9000000 9000000 1\n1 2\n", "limit of 5,000,000 nodes"),
        ("g.mtx", BANNER + "9 9 60000000\n1 2\n", "limit of 50,000,000 rows"),
        ("g.mtx", BANNER + "9 9 40000000\n1 2\n", "announces 40,000,000 entries"),
        ("g.mtx", BANNER + "2 2 1\n1 3\n", "Cannot read g.mtx"),
        ("g.net", "*Vertices 9000000\n*Edges\n1 2\n", "limit of 5,000,000 nodes"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "'3', which is none of its 2 vertices"),
        ("g.mat", mat(A=np.zeros((1000, 1000))), "unpacks to more than"),
        ("g.mat", "MATLAB 7.3 MAT-file", "-v7"),
        ("g.mat", mat(p=SPARSE, q=SPARSE), "--source p or --source q"),
        ("g.xml", "<?xml version='1.0'?><html/>", "no GraphML or GEXF"),
        ("g.json", '{"a": [1]}', "is no graph"),
        ("g.txt", "1.234568e+07 1.000000e+00\n" * 3, "rounded|no edge table"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_refusals(load, monkeypatch, name, content, message):
    monkeypatch.setattr(files, "FREE_EXPANSION", 100_000)
    with pytest.raises(GsslError, match=message):
        load((name, content))
