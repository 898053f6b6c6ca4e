"""What the Graph page says is true of the numbers beside it, whatever those are."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gssl
from gssl.analysis.homophily import statistics
from gssl.analysis.nodes import local_homophily, two_hop_homophily
from gssl.figures.comparisons import percent
from gssl.jobs.job import Job
from gssl.runs.loading import find_graph
from gssl.views.graph.figures import hops_sentence
from gssl.views.graph.homophily_figures import homophily_sentence
from gssl.views.lessons.class_signals import ClassSignalScores, MeasureSignals, signals_sentence
from tests.conftest import graph_of, random_graph
from tests.pages import texts, visit

SHARES = st.sampled_from([0, 0.19, 0.2, 0.21, 0.5, 0.505, 0.8, 0.999, 1])


def percentages(sentence):
    return [float(number) / 100 for number in re.findall(r"([\d.]+)%", sentence)]


def test_a_share_is_never_rounded_to_none_or_all():
    shares = (0, 0.0004, 0.061, 0.1, 0.8099, 0.956, 0.9996, 1)
    assert list(map(percent, shares)) == ["0%", "0.04%", "6.1%", "10%", "81%", "95.6%", "99.96%", "100%"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("digits", "Homophilic:"),
        ("digits:homophily=0.25", "Weakly homophilic:"),
        ("digits:homophily=0.1", "Edges say little"),
        ("digits:homophily=0.08", "Weakly heterophilic, and"),
        ("digits:homophily=0", "Heterophilic, and"),
        ("synthetic:homophily=0,classes=30", "Heterophilic, and"),
        ("synthetic:homophily=0.01,classes=100,features=100", "Edges say little"),
        ("synthetic:homophily=0.2,structure=1", "Near chance, yet"),
        ("southern-women", "Heterophilic, yet"),
        *(
            pytest.param(*case, marks=pytest.mark.real_graphs)
            for case in [
                ("cora", "Homophilic:"),
                ("cora:homophily=0", "Heterophilic"),
                ("texas", "Heterophilic, yet"),
                ("minesweeper", "Edges say little"),
                ("mutag", "Homophily by class is undefined here: in a collection"),
            ]
        ),
    ],
)
def test_the_homophily_sentence_names_the_kind_of_graph(name, words):
    assert homophily_sentence(statistics(gssl.load(name))).startswith(words)


@settings(max_examples=80)
@given(st.integers(0, 10_000), st.integers(0, 40), st.integers(1, 4), st.sampled_from([0, 0.5, 1]))
def test_sentences_on_any_small_graph_agree_with_a_count(seed, edges, classes, unlabelled):
    graph = random_graph(seed, nodes=12, edges=edges, classes=classes, unlabelled=unlabelled)
    labels, pairs = graph.labels, np.array(graph.adjacency.nonzero())
    pairs = pairs[:, (labels[pairs] >= 0).all(axis=0)]
    same, said = labels[pairs[0]] == labels[pairs[1]], homophily_sentence(statistics(graph))
    if len(np.unique(labels[pairs])) < 2:
        assert re.fullmatch(r"Homophily by class is undefined here: .+\.", said)
    else:
        (edge, chance), kind = percentages(said), said.lower()
        assert edge == pytest.approx(same.mean(), abs=0.0051)
        assert ("between labelled nodes" in said) == (len(same) < graph.adjacency.nnz)
        assert edge > chance if "homophilic" in kind else edge < chance if "heterophilic" in kind else 0 < edge < 1

    said = hops_sentence(local_homophily(graph), two_hop_homophily(graph, np.arange(12)))
    if not len(same):
        assert said.startswith("No edge joins two labelled nodes")
    else:
        counted = re.search(r"of (?:the (\d+) labelled nodes.*|nodes) have", said)[1] or 12
        assert percentages(said)[-1] * int(counted) == pytest.approx(len({*pairs[0]} - {*pairs[0, same]}), abs=0.1)


@settings(max_examples=100)
@given(st.lists(SHARES | st.just(np.nan), min_size=3, max_size=3))
def test_the_strongest_signal_is_named_only_if_it_is(accuracies):
    found = dict(zip("abc", accuracies, strict=True))
    scores = {name: [None if np.isnan(accuracy) else accuracy, 0] for name, accuracy in found.items()}
    said = signals_sentence(ClassSignalScores(scores=scores, classes=5))
    named, best = re.findall("“(.)”", said), np.nanmax([*accuracies, -1])
    assert "nan" not in said and said.startswith("No signal") == (best < 0.22)
    assert sorted(named) == [name for name, accuracy in found.items() if best > 0.22 and accuracy > best - 0.02]
    assert ("level" in said) == (len(named) > 1)


@pytest.mark.parametrize("view", ["Overview", "Neighbours"])
def test_beside_keeps_each_chart_in_a_cell_with_its_graphs_name(view, figures, tmp_path):
    """A phone stacks the cells, so a name in another cell would stand over the wrong chart."""
    (edges := tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    gssl.import_graph(edges, name="bare")
    test = visit("graph", graph="karate", beside="bare", view=view)
    cells = [(index % 2, cell) for index, cell in enumerate(test.columns) if cell.get("bidi_component")]
    assert len(cells) == {"Overview": 4, "Neighbours": 5}[view]
    assert all(cell.markdown[0].value.startswith(("**karate**", "**bare**")[side]) for side, cell in cells)


def test_only_the_largest_classes_get_a_cell(figures):
    shown = texts(visit("graph", graph="synthetic:nodes=400,classes=40,features=40,homophily=0.1", view="Neighbours"))
    assert "The 30 largest of 40 classes" in shown and np.shape(figures[1]["data"][0]["z"]) == (30, 30)
    whole = statistics(graph_of([(0, 1), (1, 3), (3, 4)], [0, 0, 1, 2, 2, 2]))
    cut = whole.of_largest_classes(2)
    assert (cut.class_sizes, cut.measures) == ((2, 3), whole.measures)
    np.testing.assert_allclose(cut.compatibility, [[2 / 3, 1 / 3], [1 / 3, 2 / 3]])


@pytest.mark.real_graphs
def test_chance_leaves_out_a_class_of_one_node():
    assert "chance is 25%" in signals_sentence(MeasureSignals(graph=find_graph("texas", Job.get)).get())
