"""Free text becomes TF-IDF features, the right column becomes the weights, and the report names the rest."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import gssl
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.importing.columns.texts import is_free_text, words_of
from gssl.importing.tables.column import Column
from gssl.library.imports import Library
from tests.pages import labelled, settled, visit

RNG = np.random.default_rng(0)
COUNT = 60
RING = pd.DataFrame({"from": range(COUNT), "to": np.roll(range(COUNT), -1)})


def phrases(words, length, joint=" "):
    return [joint.join(row) for row in RNG.choice(words.split(), (COUNT, length))]


BIOS = phrases("oak elm fir ash yew bark leaf root seed moss", 5)
AMOUNTS = RNG.lognormal(3, 1, COUNT).round(2)
NODES = pd.DataFrame({"id": range(COUNT), "age": np.exp(np.arange(COUNT) % 20 * 0.8).round(), "says": BIOS})


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("a", BIOS, True),
        ("a", [text.title() for text in BIOS], True),
        ("a", BIOS[:5] + [""] * 55, True),
        ("a", phrases("кошка спит на тёплом окне дома", 4), True),
        ("a", phrases("我们 喜欢 学习 图 神经 网络", 4, ""), True),
        ("a", phrases("jazz rock folk punk soul funk", 3, ";"), True),
        ("bio", phrases("oak elm fir ash yew bark leaf root", 2), True),
        ("a", phrases("Ann Bo Cy Di Lee Roy Kim Ng", 3), False),
        ("a", phrases("王 李 张 伟 芳 娜 敏 静", 3, ""), False),
        ("full_name", phrases("ann bo cy di lee roy van der", 4), False),
        ("a", ["north east coast", "far south of town"] * 30, False),
        ("profile", ["basic", "gold", "plain"] * 20, False),
        ("a", [f"https://example.org/{text.replace(' ', '/')}" for text in BIOS], False),
        ("a", pd.date_range("2020-01-01", periods=COUNT).strftime("%a %d %b %Y %H:%M UTC"), False),
        ("a", [f"the item number {number}" for number in range(COUNT)], False),
    ],
)
def test_what_is_free_text(name, cells, expected):
    assert is_free_text(Column.of(name, list(cells))) == expected


def test_words_in_any_script():
    assert words_of("Größe, l'ÉTÉ 2024 b2b हिन्दी 图网络") == ["größe", "été", "b2b", "हिन्दी", "图网", "网络"]


def test_text_is_tf_idf_and_weighs_as_much_as_the_numbers():
    graph = Graph.from_pandas(RING, NODES.assign(side=["left", "right"] * 30), label="")
    plain = TfidfVectorizer(sublinear_tf=True)
    expected, features = plain.fit_transform(BIOS).toarray(), dense(graph.features)
    assert graph.feature_names == ("age", *plain.get_feature_names_out(), "side=left", "side=right")
    assert dict(graph.text_columns) == {"says": range(1, 11)}
    np.testing.assert_allclose(features[:, graph.is_word], expected, atol=1e-6)
    assert np.square(features[:, ~graph.is_word]).sum(axis=1).mean() == pytest.approx(1)
    logged, offset, divisor = graph.feature_scaling[:, 0]
    assert logged
    np.testing.assert_allclose(np.expm1(features[:, 0] * divisor + offset), NODES.age, rtol=1e-4)


def test_options_choose_the_texts():
    assert Graph.from_pandas(RING, NODES, label="", text_columns="").feature_names == ("age",)
    names = NODES.assign(name=phrases("Ann Bo Cy", 2))
    assert Graph.from_pandas(RING, names, label="", text_columns="name").feature_names == ("age", "ann", "bo", "cy")
    with pytest.raises(GsslError, match="has no words"):
        Graph.from_pandas(RING, NODES, text_columns="age")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"time": AMOUNTS, "fee": AMOUNTS / 9, "amountUSD": AMOUNTS, "count": AMOUNTS // 1}, "amountUSD"),
        ({"amount": AMOUNTS / 2, "Weight": AMOUNTS}, "Weight"),
        ({"minutes": AMOUNTS, "created_at": AMOUNTS + 1}, "minutes"),
        ({"seen": 1_700_000_000_000 + np.arange(COUNT) * 977}, None),
        ({"since": np.arange(COUNT) % 9 + 1}, None),
        ({"x": 1990 + np.arange(COUNT) % 9}, None),
        ({"edge_type": np.arange(COUNT) % 3 + 1, "isFraud": np.arange(COUNT) % 2}, None),
        ({"distance": AMOUNTS}, None),
        ({"weight": 2}, None),
        ({"p": AMOUNTS, "q": AMOUNTS + 1}, None),
    ],
)
def test_which_column_is_the_weight(columns, expected):
    graph = Graph.from_pandas(RING.assign(**columns), directed=True)
    np.testing.assert_array_equal(graph.weights, columns.get(expected))


def test_two_likely_weights_are_asked_about():
    edges = RING.assign(amount_paid=AMOUNTS, amount_received=AMOUNTS + 1)
    with pytest.raises(GsslError, match="Give weight='amount_paid' or weight='amount_received' or weight=''"):
        Graph.from_pandas(edges)
    assert Graph.from_pandas(edges, weight="amount_paid").weights.tolist() == AMOUNTS.tolist()
    assert Graph.from_pandas(edges, weight="").weights is None


def test_repeated_missing_zero_and_negative_weights():
    edges = pd.DataFrame({"from": list("aabcd"), "to": list("bbcde"), "weight": [2, 3, None, 0, -4]})
    assert Graph.from_pandas(edges, directed=True).weights.tolist() == [2, 3, 1, 0, -4]
    assert Graph.from_pandas(edges).weighted_adjacency.diagonal(1).tolist() == [5, 1, 1, 4]
    with pytest.raises(GsslError, match=r"row 5: 'much'.*weight=''"):
        Graph.from_pandas(edges.assign(weight=[1, 2, 3, 4, "much"]))


RATINGS = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 2], "rating": [5, 3, 4]})


def test_one_table_may_describe_both_kinds_of_node():
    nodes = pd.DataFrame({"id": [1, 2, 1, 2], "kind": ["Item", "Item", "User", "User"], "label": list("xyyx")})
    with pytest.raises(GsslError, match="bipartite=True"):
        Graph.from_pandas(RATINGS, nodes)
    graph = Graph.from_pandas(RATINGS, nodes, bipartite=True)
    assert graph.node_ids.tolist() == ["item:1", "item:2", "user:1", "user:2"]
    assert graph.attributes["kind of node"].tolist() == ["item", "item", "user", "user"]
    assert dense(graph.weighted_adjacency)[2:, :2].tolist() == [[5, 3], [0, 4]]


def test_each_kind_of_node_may_have_its_own_table(tmp_path):
    RATINGS.to_csv(tmp_path / "ratings.csv", index=False)
    (tmp_path / "users.csv").write_text("id,label,age\n1,x,1.5\n2,y,2.5\n")
    (tmp_path / "items.csv").write_text("id,price\n1,3.5\n2,5.5\n")
    tables = {"nodes": tmp_path / "users.csv", "features": tmp_path / "items.csv"}
    gssl.import_graph(tmp_path / "ratings.csv", bipartite=True, **tables)
    graph = gssl.load("ratings")
    assert graph.feature_names == ("price", "age")
    assert graph.features.tolist() == [[4.5, 1.5], [4.5, 2.5], [3.5, 2], [5.5, 2]]


def payments():
    edges = RING.assign(amount=AMOUNTS, date="2024-01-31", fee=AMOUNTS / 50)
    nodes = NODES.assign(label=["x", "y"] * 30, mail=[f"p{number}@example.org" for number in range(COUNT)])
    return {"transfers.csv": edges.to_csv(index=False), "accounts.csv": nodes.to_csv(index=False)}


def test_the_stored_report_names_what_was_not_used(tmp_path):
    for name, text in payments().items():
        (tmp_path / name).write_text(text)
    report = gssl.import_graph([tmp_path / "accounts.csv", tmp_path / "transfers.csv"], "paid")
    assert (report["weight"], report["text_columns"]) == ("amount", ["says"])
    assert [str(each) for each in Library().record("paid").item.report.unused] == [
        "the column 'date' of transfers.csv: times",
        "the column 'fee' of transfers.csv: not chosen as the weight",
        "the column 'mail' of accounts.csv: ids, names or dates",
    ]


def test_the_page_offers_the_weight_and_the_texts(figures):
    page = visit("library")
    for name, text in payments().items():
        page.file_uploader[0].upload(name, text.encode())
    settled(page)
    assert labelled(page.multiselect, "Text columns").value == ["says"]
    labelled(page.selectbox, "Weight").select("fee")
    settled(page)
    page.button("bring-in").click()
    settled(page)
    np.testing.assert_allclose(gssl.load("transfers").weights.max(), AMOUNTS.max() / 50)
