"""Each walkthrough must open on a step in which its method's new idea is at work, and say so when it is not."""

from ast import literal_eval

import numpy as np
import pytest

from gssl.errors import GsslError
from gssl.jobs.job import unwatched
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.explainers._simrank import Iterates
from gssl.views.walkthrough.explainers.grace import Pool
from gssl.views.walkthrough.explainers.hetegcd import VIEW
from gssl.views.walkthrough.jobs import Explain
from gssl.views.walkthrough.recording import record
from gssl.views.walkthrough.state import SmallGraph


def opening_step(name):
    explainer = built_in()[name]
    return record(explainer, explainer.state())


def test_the_curriculum_admits_some_edges_and_not_all():
    step = opening_step("cur-mgae")
    assert step["mask"].floor < step["mask"].admitted < len(step.graph.edges)


def test_the_discriminator_promotes_pairs_and_the_pool_gives_the_steps_loss():
    step = opening_step("caligcl")
    pool = Pool(step)
    assert (pool.positive & ~pool.is_counterpart).any()
    anchors = pool.positive.any(axis=1)
    numerators = (pool.similarity * pool.positive).sum(axis=1)
    denominators = (pool.similarity * (pool.negative | pool.is_counterpart)).sum(axis=1)
    assert -np.log(numerators[anchors] / denominators[anchors]).mean() == pytest.approx(step.losses["calibrated"], 1e-4)


def test_caligcl_keeps_its_stages_and_says_so_when_the_discriminator_has_no_examples():
    explainer = built_in()["caligcl"]
    states = explainer.state(), explainer.state(explainer.graph.with_homophily(0))
    usual, heterophilic = (Explain(state=state).compute(unwatched).stages for state in states)
    assert [stage.name for stage in heterophilic] == [stage.name for stage in usual]
    assert [stage.name for stage in heterophilic if "is not trained" in stage.text] == ["discriminator", "label"]


def test_the_shown_iteration_reaches_the_scores_that_sigma_aggregates_with():
    step = opening_step("sigma")
    used = step["top-k"].scores.toarray()
    assert np.count_nonzero(used) == 3 * len(used)
    np.testing.assert_allclose(Iterates(step).scores[-1][used > 0], used[used > 0], atol=0.004)


def test_hetegcd_fuses_the_distribution_scores_of_the_step_before():
    step = opening_step("hetegcd")
    added = step["fuse"].logits[0] - step["fuse"].cosines[0]
    assert added.max() > 0.5
    np.testing.assert_allclose(added, step["update"].gamma * step["prototypes"].scores, atol=1e-5)


def test_hetegcds_printed_differences_are_what_its_layer_transforms():
    step = opening_step("hetegcd")
    (stage,) = (stage for stage in built_in()["hetegcd"].stages(step) if stage.name == "difference")
    assert stage.pair_marks[0].pairs  # the view drops edges
    printed = np.array([literal_eval(lines[0].result.replace("−", "-")) for lines in stage.arithmetic])
    weight, bias = (step.weights_before[f"encoder.difference_input.{name}"] for name in ("weight", "bias"))
    np.testing.assert_allclose(printed @ weight + bias, step.outputs["encoder.difference_input"][VIEW], atol=0.01)


def test_hetegcd_asks_for_a_label_when_all_its_labelled_nodes_are_novel():
    with pytest.raises(GsslError, match="make one of A, B, E and F a circle or a square"):
        built_in()["hetegcd"].check(SmallGraph(classes=(2,) * 6 + (0,) * 6))
