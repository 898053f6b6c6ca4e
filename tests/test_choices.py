"""Tests that a comparison picks by validation scores, and reports a win only with evidence."""

import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from gssl.analysis.score import RESAMPLED, Score
from gssl.experiments import documents
from gssl.experiments.evaluation import Evaluation
from gssl.experiments.figures import sweep_figure, verdict_figure
from gssl.experiments.file import Sweep
from gssl.experiments.findings import findings
from gssl.experiments.paired import SeedScores, difference
from gssl.experiments.planning import plan_runs
from gssl.experiments.summary import aggregate_seeds
from gssl.experiments.table import make_table
from gssl.experiments.verdict import verdict_of, verdict_sweep
from gssl.jobs.job import Job
from gssl.library.imports import Library

pytestmark = pytest.mark.usefixtures("inline_jobs")
WORDS = "words:homophily=0.5,nodes=200"
METHODS = {"methods": ["vgae", "dgi", "raw"], "seeds": [0, 1]}
WOBBLE = np.tile([-0.002, 0.002], 5)


def test_a_spread_divides_by_one_less_than_the_count():
    assert (str(Score.of([0.7, 0.8, 0.9], "seeds")), str(Score.of([0.7], "seeds"))) == ("80.0 ± 10.0", "70.0")


def test_the_interval_is_the_corrected_resampled_t_widened_by_the_seeds():
    first, second = np.random.default_rng(0).normal(0.8, 0.03, (2, 10))
    gaps, (one, other) = first - second, (SeedScores([Score.of(values, "splits")], True) for values in (first, second))
    found = difference(one, other)
    assert found[1:] == pytest.approx(stats.t.interval(0.95, 9, gaps.mean(), gaps.std(ddof=1) * (0.1 + 0.25) ** 0.5))
    seeded = difference(SeedScores([Score.of(first + shift, "splits") for shift in (-0.1, 0, 0.1)]), other)
    over_seeds = stats.t.ppf(0.975, 2) * 0.1 / 3**0.5
    assert seeded.high - seeded.mean == pytest.approx(np.hypot(found.high - found.mean, over_seeds))
    assert difference(SeedScores(one.scores), other) is None
    assert difference(one, SeedScores([Score.of(second[:5], "splits")], True)) is None
    assert difference(*(SeedScores([Score.of([value] * 2, "splits")], True) for value in (0.5, 0.6))) is None


def win_rate(share, splits, seeds, seed_noise, lead):
    """Returns the share of 400 simulated graphs on which the first of two classifiers is called better."""
    rng, nodes, wins = np.random.default_rng(0), 500, 0
    tested = int(nodes * share)
    for _ in range(400):
        overlapping = rng.random((splits, nodes)).argsort()[:, :tested]
        draws = overlapping if splits > 1 else rng.integers(tested, size=(200, tested))
        ease, pair = rng.normal(0.7, 1, nodes), []
        for shift in (lead, 0):
            right = ease + rng.normal(shift, 0.5, nodes) + rng.normal(0, seed_noise, (seeds, 1)) > 0
            scores = [Score.of(row[draws].mean(axis=1).tolist(), "splits") for row in right]
            updates = ({"over": RESAMPLED, "mean": row[:tested].mean()} if splits == 1 else {} for row in right)
            scores = [
                one.model_copy(update=new | {"test_share": share}) for one, new in zip(scores, updates, strict=True)
            ]
            pair.append(SeedScores(scores, deterministic=not seed_noise))
        wins += (gap := difference(*pair)) is not None and gap.low > 0
    return wins / 400


@pytest.mark.parametrize(
    "case", [(0.2, 10, 1, 0), (0.8, 10, 1, 0), (0.2, 1, 1, 0), (0.8, 10, 1, 0.2), (0.8, 10, 2, 0.2), (0.2, 1, 3, 0.2)]
)
def test_equal_methods_seldom_win(case):
    assert win_rate(*case, lead=0) <= 0.05  # the nominal 2.5%, and three standard errors


def test_a_real_lead_is_found_with_three_seeds():
    assert win_rate(0.2, 10, 3, 0.02, lead=0.5) > 0.9


def planned(sweep):
    return aggregate_seeds(plan_runs(sweep, Job.get, Library()), lambda run: "")


def evaluation(result, validation, test, wobble):
    scores = {
        result.metric[0]: Score.of((test + wobble * WOBBLE).tolist(), "splits"),
        "validation": Score.of([validation] * 10, "splits"),
    }
    return Evaluation(scores={"trained": scores, "untrained": scores}, seconds=1, peak_bytes=1, cross_class_cosine=0)


def states(sweep, count=80):
    """Yields random sweep states, rich in ties, gaps and failures, with each finished result's (validation, test)."""
    rng, empty = np.random.default_rng(0), planned(sweep)
    for _ in range(count):
        odds = [[1, 0, 0], [0.8, 0.2, 0], [0.85, 0.05, 0.1], [0, 1, 0]][rng.choice(4, p=[0.4, 0.35, 0.22, 0.03])]
        results, truth, waiting = [], {}, False
        for result in empty:
            scores = (rng.choice([0.5, 0.6, 0.7]), rng.choice([0.4, 0.6, 0.601, 0.9]))
            done, failed, left = rng.multinomial(len(result.runs), odds)
            found = [evaluation(result, *scores, wobble=len(results))] * done
            results.append(replace(result, evaluations=found, failures=["It broke."] * failed))
            truth |= {results[-1]: scores} if done == len(result.runs) else {}
            waiting |= bool(left)
        yield results, truth, waiting


def top(truth, candidates):
    """Returns the candidates that finished with the highest validation score."""
    scores = {result: truth[result][0] for result in candidates if result in truth}
    return [result for result in scores if scores[result] == max(scores.values())]


def names_nothing(text):
    return not re.search("VGAE|DGI|Raw|%", text)


def test_a_setting_is_picked_on_validation_in_every_state_and_every_document():
    sweep = Sweep(**METHODS, graphs=[WORDS], settings={"epochs": [1, 2, 3]})
    for index, (results, truth, waiting) in enumerate(states(sweep)):
        text, starred = " ".join(findings(results)), []
        if waiting:
            assert names_nothing(text)
            continue
        said = re.findall(r"epochs=(\d) for (\w+) \((?:first of (\d) tied; )?test ([\d.]+%)\)", text)
        expected = []
        for own in (results[:3], results[3:6]):
            if best := top(truth, own):
                run, ties = best[0].run, str(len(best)) if len(best) > 1 else ""
                expected.append((str(run.settings["epochs"]), run.title, ties, f"{truth[best[0]][1]:.1%}"))
                starred.append(best[0])
        assert said == expected and ("failed" in text) == (len(truth) < len(results))
        rows = list(csv.DictReader(io.StringIO(documents.as_csv(sweep, results, False).decode())))
        assert [row["method"] for row in rows if row["picked_setting"] == "True"] == [r.method_title for r in starred]
        assert not any(row["mean_rank"] for row in rows)
        assert {row["method"] for row in rows if row["clearly_best"] == "True"} <= {
            result.method_title for result in top(truth, results)
        }
        if index % 10 == 0:
            assert documents.as_latex(sweep, results, False).count(rb" \dag{} &") == len(starred)
            stars = (one for one in sweep_figure(results).to_dict()["data"] if one["mode"] == "markers")
            assert [(one["name"], x) for one in stars for x in one["x"]] == [
                (result.run.title, result.run.settings["epochs"]) for result in starred
            ]


def test_the_dials_headline_is_true_at_both_ends_in_every_state():
    for results, truth, waiting in states(Sweep(**METHODS, graphs=[WORDS], dial={"homophily": [1, 0, 0.5]})):
        text = " ".join(findings(results))
        if waiting:
            assert names_nothing(text)
            continue
        picks, _, ties = text.partition(" ties ")
        for end in (0, 1):
            here = [result for result in truth if result.run.graph_options["homophily"] == end]
            best, place = top(truth, here), f" at homophily {end}"
            if len(here) < 2:
                assert place not in text
            elif len(best) > 1:
                assert place not in picks and f"{best[-2].run.title} and {best[-1].run.title}{place}" in ties
            else:
                raw = [f", raw features {truth[r][1]:.1%}" for r in here if r.run.method == "raw" and r not in best]
                assert f"{best[0].run.title}{place} (test {truth[best[0]][1]:.1%}{''.join(raw)})" in picks


@pytest.mark.parametrize("seeds", [[0], [0, 1]])
def test_the_table_and_its_headline_are_true_in_every_state(seeds):
    graphs, bolds = [WORDS, "karate"], 0
    for results, truth, waiting in states(Sweep(methods=METHODS["methods"], graphs=graphs, seeds=seeds)):
        text, table = " ".join(findings(results)), make_table(results)
        if waiting:
            assert names_nothing(text) and not any(row.rank for row in table.rows)
            continue
        choices, _, ahead = text.partition("Measurably ahead")
        picks, _, ties = choices.partition(" ties ")
        for graph in graphs:
            here = [result for result in truth if result.run.graph == graph]
            best = top(truth, here) if len(here) > 1 else []
            assert (graph in picks, graph in ties) == (len(best) == 1, len(best) > 1)
            assert len(best) != 1 or re.search(f"{best[0].run.title} on [^;]*{graph}", picks)
            clear = [one for one in best if all(truth[one][1] > truth[r][1] + 0.1 for r in here if r is not one)]
            bold = [row.title for row in table.rows if row.bold[graphs.index(graph)]]
            assert bold == [one.run.title for one in clear if len(seeds) > 1] and (graph in ahead) == bool(bold)
            bolds += len(bold)
    assert bool(bolds) == (len(seeds) > 1)


@pytest.mark.parametrize("seeds", [[0], [0, 1]])
def test_the_verdict_is_true_in_every_state(seeds):
    findings = set()
    for results, truth, _ in states(verdict_sweep(WORDS, ["vgae"], seeds)):
        verdict = verdict_of(results)
        assert bool(verdict.obstacle) == (len(truth) < len(results)) == (not verdict.answers)
        assert ("★" in str(verdict_figure(verdict, "accuracy").to_dict()["data"])) == bool(verdict.answers)
        if answer := verdict.answers.get("graph"):
            blind = [result for result in results if "shuffled" in result.run.graph or result.run.method == "raw"]
            first, second = (top(truth, side) for side in ([one for one in results if one not in blind], blind))
            first, second = (
                next(result for result in side if result.spec.run_id == one.run_id)
                for side, one in zip((first, second), answer.picked, strict=True)
            )
            testable = len(seeds) > 1 or "vgae" not in (first.run.method, second.run.method)
            assert answer.helps == (testable and truth[first][1] > truth[second][1] + 0.1)
            assert ("hurts" in answer.finding) == (testable and truth[first][1] < truth[second][1] - 0.1)
            assert ("One seed" in answer.finding) != testable
            findings.add(answer.finding)
    assert len(findings) == 3 + (len(seeds) == 1)
