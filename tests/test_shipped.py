"""Compares generated files with the code. After a change on purpose, run `python -m scripts.refresh`."""

import numpy as np
import pytest

import gssl
from gssl.methods import registry
from gssl.views.embeddings.jobs import Umap
from gssl.views.graph import dataset_map
from gssl.views.start import example


@pytest.mark.parametrize("name", registry.names())
def test_every_preset_is_valid(name):
    _, card = registry.load(name)
    for graph in card.published:
        assert card.resolve("paper", graph, {}, {})[0].items() >= card.published[graph].items()
    for rule in card.quick:
        assert card.resolve("paper", "", {}, rule.settings)[0].items() >= rule.settings.items()


def test_the_start_page_shows_what_training_gives():
    shipped, accuracy = example.shipped_example(), {}
    for graph, results in shipped.results.items():
        assert gssl.load(graph).labels.tolist() == shipped.labels
        for method, method_result in results.items():
            result = gssl.train(method, graph, device="cpu")
            accuracy[graph, method] = result.scores["accuracy"]
            assert accuracy[graph, method] == pytest.approx(method_result.accuracy.mean, abs=0.03)
            spec = result.run.spec
            points = Umap(graph=spec.graph, run=spec, epoch=spec.epochs).get().points
            assert share_within_classes(points, shipped.labels) == pytest.approx(
                share_within_classes(method_result.points, shipped.labels), abs=0.1
            )
    assert accuracy[example.HETEROPHILIC, "dgmae"] >= accuracy[example.HETEROPHILIC, "graphmae"] + 0.3


@pytest.mark.real_graphs
@pytest.mark.parametrize("name", ["karate", "texas", "cora", "minesweeper", "chameleon-filtered"])
def test_the_map_shows_what_measuring_gives(name):
    place, measured = dataset_map.shipped_places()[name], gssl.stats(name)["homophily"]
    expected = measured["adjusted"], measured["label_informativeness"]
    assert (place.adjusted, place.informativeness) == pytest.approx(expected, abs=1e-4)


def share_within_classes(points, labels):
    points, labels = np.array(points), np.array(labels)
    return np.mean([points[labels == label].var(axis=0).sum() for label in set(labels)]) / points.var(axis=0).sum()
