"""The Start page shows what the code computes. After a change on purpose, run `python -m scripts.refresh start`."""

import re

import numpy as np
import pytest

from gssl.views.start.example import shipped_example
from gssl.views.start.figures import ablation_sentence, averaging_effect
from scripts import start_example

SLIDER, ABLATION = shipped_example().slider, shipped_example().ablation


def test_the_slider_shows_what_the_code_gives():
    shipped_steps = SLIDER.steps[::10]
    computed = start_example.slider([step.homophily for step in shipped_steps])
    assert (computed.labels, computed.same_class) == (SLIDER.labels, SLIDER.same_class)
    assert computed.cross_class == SLIDER.cross_class
    assert computed.own_accuracy == pytest.approx(SLIDER.own_accuracy, abs=0.005)
    for step, shipped in zip(computed.steps, shipped_steps, strict=True):
        assert step.accuracy == pytest.approx(shipped.accuracy, abs=0.005)
        np.testing.assert_allclose(step.averages, shipped.averages, atol=0.011)


def test_the_drawn_edges_have_the_stated_homophily():
    labels = np.array(SLIDER.labels)
    for step in SLIDER.steps:
        ends = labels[SLIDER.same_class[: step.same_class_edges] + SLIDER.cross_class[step.same_class_edges :]]
        assert np.mean(ends[:, 0] == ends[:, 1]) == pytest.approx(step.homophily)


def test_averaging_helps_then_hurts_then_helps_again():
    effects = [averaging_effect(SLIDER, step) for step in SLIDER.steps]
    story = [effect.rstrip(".").partition(",")[0] for effect in dict.fromkeys(effect for effect, _ in effects)]
    assert story == ["Averaging helps", "Averaging hurts", "Averaging helps again"]
    for effect, reason in effects:
        own, averaged = map(int, re.findall(r"(\d+)%", reason)[:2])
        assert (averaged > own) == ("helps" in effect) == ("rises" in reason)
    tie = SLIDER.steps[0].model_copy(update={"accuracy": SLIDER.own_accuracy + 0.01})
    assert averaging_effect(SLIDER, tie)[0] == "Averaging changes little."


def test_the_discrepancy_loss_makes_the_difference_that_is_shown():
    trained = start_example.ablation(seeds=range(1))
    assert trained.discrepancy_weight == ABLATION.discrepancy_weight
    for name in ("dgmae", "control", "untrained", "raw"):
        assert getattr(trained, name).mean == pytest.approx(getattr(ABLATION, name).values[0], abs=0.03)
    assert trained.dgmae.mean > max(trained.control.mean, trained.raw.mean) + 0.05
    swapped = ABLATION.model_copy(update={"dgmae": ABLATION.control, "control": ABLATION.dgmae})
    assert "5 of 5 seeds" in ablation_sentence(ABLATION) and "0 of 5 seeds" in ablation_sentence(swapped)
