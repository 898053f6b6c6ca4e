"""Stored weights embed other graphs as they did the training graph, or are refused with the cause."""

import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file

import gssl
from gssl.api.embedding import embed
from gssl.api.models import open_run
from gssl.data.graph import Graph
from gssl.data.links import split_links
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.methods import registry
from gssl.runs import method_checks
from gssl.runs.matching import as_in_training
from gssl.runs.method_checks import EDGES, NODES, as_collection, variant
from tests.conftest import random_graph

PLUGIN = """
import torch
from torch import nn
from gssl.data.matrices import dense
from gssl.methods.base import Method
from gssl.methods.card import About

class Mine(Method):
    about = About(title="Mine", idea="A linear map.")

    def __init__(self, settings, given, device):
        super().__init__(settings, given, device)
        self.x = nn.Buffer(self.tensor(dense(given.graph.inputs)))
        self.linear = nn.Linear(self.x.shape[1], 4)
        self.own = 0

    def embed(self):
        return self.linear(self.x) + self.own
"""


def train(method, graph, task=None, **settings):
    card = registry.load(method)[1]
    return method_checks.train(card, task or card.tasks[0], graph, **settings)


def rows(run, graph):
    return embed(run, graph, "cpu")[1]


def assert_close(found, expected):
    expected = dense(expected)
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def shuffled_among_strangers(graph):
    """Returns the graph renumbered, beside a component with other features, and the new position of each node."""
    count, strangers = graph.node_count, random_graph(1, nodes=40, features=graph.feature_count, density=0.5)
    positions = np.random.default_rng(0).permutation(count + 40)
    features = np.vstack([dense(graph.features), 3 * dense(strangers.features)])[positions.argsort()]
    edges = positions[np.hstack([graph.edges, strangers.edges + count])]
    return Graph.build("larger", count + 40, edges, features), positions[:count]


@pytest.mark.parametrize("method", registry.built_in())
def test_every_method_embeds_a_larger_graph_as_it_did_its_own_or_says_why_not(method):
    kind, card = registry.load(method)
    fitted = {"scaling": "standard", "components": 8}
    run = train(method, variant(), **{one.name: fitted[one.name] for one in card.settings if one.name in fitted})
    larger, positions = shuffled_among_strangers(variant())
    if kind.transductive:
        with pytest.raises(GsslError, match="tied to its training graph, because"):
            rows(run, larger)
        return
    assert_close(rows(run, variant()), run.embedding())
    assert_close(rows(run, larger)[positions], run.embedding())
    assert len(rows(run, Graph.build("pair", 2, [], np.eye(2, 50)))) == 2
    graph_sizes = {NODES, variant().undirected_edges.shape[1]}
    assert not any(graph_sizes.intersection(array.shape) for array in load_file(run.weights_file).values())


def test_a_link_run_embeds_with_every_edge_that_it_is_given():
    run = train("cur-mgae", variant(), "links", epochs=6)
    assert_close(rows(run, split_links(variant(), 0).visible), run.embedding())
    assert not np.allclose(rows(run, variant()), run.embedding(), atol=1e-3)


def test_a_supervised_run_keeps_the_checkpoint_of_its_first_split(two_repeats):
    result = gssl.train("gcn", variant(splits=None), epochs=30, patience=3, width=8, device="cpu")
    assert len(result.run.outputs()) == 2 and result.run.outcome.chosen_epoch < result.run.last_epoch
    assert_close(open_run(result.run_id).embed(variant(labels=None)), result.embedding)


def test_a_run_on_a_collection_gives_a_row_for_each_graph():
    run, collection = train("graphmae", variant(), "graphs"), as_collection(variant())
    data = collection.to_pyg()
    data.y = data.x[:30, 0]  # regression targets, which are no classes
    assert_close(rows(run, data), run.embedding())
    first = Graph.build("one", 4, collection.edges[:, collection.edges[0] < 4], collection.features[:4])
    assert_close(rows(run, first), run.embedding()[:1])


def test_stand_in_features_keep_their_meaning():
    small = train("dgi", variant(features=None))
    assert_close(rows(small, variant(features=None).to_pyg()), small.embedding())
    with pytest.raises(GsslError, match="name its own nodes"):
        rows(small, variant(features=None, edges=EDGES[::-1] // 2))

    ring = np.array([np.arange(2100), np.roll(np.arange(2100), 1)])
    large = train("dgi", Graph.build("ring", 2100, ring), epochs=1)
    ring_and_star = np.hstack([[[0, 1, 2, 3], [1, 2, 3, 0]], [[4] * 9, range(5, 14)]])
    assert_close(rows(large, Graph.build("other", 14, ring_and_star))[:4], large.embedding()[:4])


def test_named_features_are_put_in_the_order_and_on_the_scale_of_the_training_graph():
    def graph(names, values, scaling):
        return Graph.build("g", 2, [], values, feature_names=names, feature_scaling=np.transpose(scaling))

    plain = (0, 0, 1)
    training = graph(["age", "pay", "hue=red", "hue=tan"], np.eye(2, 4), [(0, 30, 10), (1, 1, 2), plain, plain])
    scaling = [plain, plain, (0, 50, 25), (0, 40, 5), plain]
    new = graph(["hue=tan", "hue=sky", "pay", "age", "extra"], [[1, 0, -2, 2, 7], [0, 1, 2, -4, 7]], scaling)
    expected = [[2, -0.5, 0, 1], [-1, (np.log(101) - 1) / 2, 0, 0]]  # ages 50 and 20, pay 0 and 100
    assert_close(dense(as_in_training(new, training).features), np.array(expected))
    with pytest.raises(GsslError, match="needs the column 'age'"):
        as_in_training(replace(new, feature_names=("hue=tan", "hue=sky", "pay", "years", "extra")), training)
    with pytest.raises(GsslError, match="needs the 4 features of g, not 50"):
        as_in_training(variant(), training)


def test_words_are_weighed_by_the_document_frequencies_of_the_training_graph():
    from sklearn.feature_extraction.text import TfidfVectorizer

    def graph(texts):
        vectoriser = TfidfVectorizer(sublinear_tf=True).fit(texts)
        words = vectoriser.get_feature_names_out().tolist()
        columns = {"feature_names": words, "text_columns": {"bio": range(len(words))}}
        return Graph.build("g", len(texts), [], vectoriser.transform(texts), **columns), vectoriser

    training, vectoriser = graph(["oak elm", "oak fir fir", "oak ash", "elm yew"])
    texts = ["yew oak beech", "yew fir yew", "beech"]
    assert_close(dense(as_in_training(graph(texts)[0], training).features), vectoriser.transform(texts).toarray())


def test_a_plugin_is_refused_if_its_weights_belong_to_nodes_or_its_code_computes_something_else(tmp_path):
    file = tmp_path / "mine.py"

    def save(code):
        file.write_text(code)
        registry._last_plugin.clear()  # as in a new process

    save(PLUGIN)
    gssl.add_plugin(file)
    run = train("mine", variant())
    assert set(run.weights()) == {"linear.weight", "linear.bias"}
    save(PLUGIN + "# a harmless edit\n")
    assert run.outdated
    assert_close(rows(run, variant()), run.embedding())

    save(PLUGIN.replace("self.own = 0", "self.own = 1"))
    with pytest.raises(GsslError, match="The code has changed"):
        rows(run, variant())
    save(PLUGIN.replace("self.own = 0", "self.own = nn.Parameter(torch.randn(len(self.x), 4))"))
    per_node = train("mine", variant())
    with pytest.raises(GsslError, match="depends on the order of the nodes"):
        rows(per_node, variant(edges=EDGES // 2))
    file.unlink()
    with pytest.raises(GsslError, match="--plugin"):
        rows(run, variant())


def test_a_run_without_weights_says_so():
    run = train("dgi", variant())
    run.weights_file.unlink()
    marker = json.loads((run.entry.folder / "complete.json").read_text())
    del marker["files"][run.weights_file.name]
    (run.entry.folder / "complete.json").write_text(json.dumps(marker))
    with pytest.raises(GsslError, match="kept no weights"):
        rows(run, variant())
