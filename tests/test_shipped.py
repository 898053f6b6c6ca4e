"""Compares generated files with the code. After a change on purpose, run `python -m scripts.refresh`."""

import pytest

import gssl
from gssl.methods import registry
from gssl.views.graph import dataset_map


@pytest.mark.parametrize("name", registry.names())
def test_every_preset_is_valid(name):
    _, card = registry.load(name)
    for graph in card.published:
        assert card.resolve("paper", graph, {}, {})[0].items() >= card.published[graph].items()
    for rule in card.quick:
        assert card.resolve("paper", "", {}, rule.settings)[0].items() >= rule.settings.items()


@pytest.mark.real_graphs
@pytest.mark.parametrize("name", ["karate", "texas", "cora", "minesweeper", "chameleon-filtered"])
def test_the_map_shows_what_measuring_gives(name):
    place, measured = dataset_map.shipped_places()[name], gssl.stats(name)["homophily"]
    expected = measured["adjusted"], measured["label_informativeness"]
    assert (place.adjusted, place.informativeness) == pytest.approx(expected, abs=1e-4)
