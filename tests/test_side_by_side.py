"""These tests check what Side by side and the Train page say of similarities and scores."""

import numpy as np
import pytest

import gssl
from gssl.analysis.pairs import BIN_EDGES
from gssl.analysis.score import Score
from gssl.figures.theme import NEUTRAL, RAW
from gssl.views.compare import figures as compare_figures
from tests.pages import labelled, settled, texts, visit


@pytest.mark.parametrize("place", [0, len(BIN_EDGES) // 4 - 1, len(BIN_EDGES) // 4, len(BIN_EDGES) - 2])
def test_the_cosine_axis_reaches_every_pair(place):
    counts = np.zeros((3, len(BIN_EDGES) - 1), int)
    counts[1, place] = 1
    low, high = compare_figures.linked_histograms([{RAW: counts}], {RAW: NEUTRAL}).layout["xaxis"]["range"]
    assert low <= BIN_EDGES[place] + 1e-9 and BIN_EDGES[place + 1] <= high


def test_a_whisker_lies_on_its_own_bar_and_below_the_label():
    score = Score.of([0.2, 0.4], "splits")
    bars, whiskers = compare_figures.score_bars(
        [("accuracy", {"a": None, "b": score})], {"a": NEUTRAL, "b": NEUTRAL}
    ).data
    assert list(whiskers["x"][:2]) == pytest.approx([0.3 - score.spread, 0.3 + score.spread])
    assert 0.25 < whiskers["y"][0] - bars["y"][1] < 0.4


def test_train_is_asked_for_only_while_it_can_be_pressed(figures):
    test = visit("compare", first="karate", second="karate", methods="raw")
    assert "Press Train" in texts(test)
    test.button("train-all").click()
    assert "Press Train" not in texts(settled(test)) and labelled(test.button, "Train").disabled


def test_the_train_page_passes_over_a_baseline_and_words_the_cosines_that_it_draws(figures):
    run = gssl.train("dgmae", "words:nodes=100", epochs=40, width=8).run
    gssl.train("raw", "words:nodes=100")
    epoch = run.snapshot_epochs[1]
    said = texts(visit("train", graph="words:nodes=100", epoch=str(epoch), centred="true"))
    mean = run.snapshot(epoch).similarities.of(centred=True).means[0, 1]
    assert f"{mean:z.2f} under DGMAE" in said and "centred cosine" in said
