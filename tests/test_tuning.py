"""Tests search spaces, searches, and tuning in sweeps and on the Train page."""

import csv
import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import gssl
from gssl.api.sweep_request import sweep_of
from gssl.data.graph import TEST, TRAIN, VALIDATION
from gssl.errors import Cancelled
from gssl.experiments import appendix, documents, sampler, search, space, trial
from gssl.experiments.running import plan_sweep, run_sweep
from gssl.experiments.summary import aggregate_seeds
from gssl.experiments.table import make_table
from gssl.experiments.tuning import search_sentences
from gssl.jobs.job import Job, unwatched
from gssl.methods import registry
from gssl.runs.run import finished_runs
from tests.conftest import random_graph
from tests.pages import labelled, settled, texts, visit

pytestmark = pytest.mark.usefixtures("inline_jobs", "two_repeats")
SMALL = "words:nodes=120,homophily=0.1"


class Tiny(torch.nn.Module):
    def __init__(self, features, hidden=8, noise=0.2, fault="none"):
        super().__init__()
        self.encoder, self.decoder = torch.nn.Linear(features, hidden), torch.nn.Linear(hidden, features)
        self.noise, self.fault = noise, fault

    def forward(self, x, edge_index):
        return self.encoder(x)

    def loss(self, x, edge_index):
        if self.fault == "memory":
            raise RuntimeError("can't allocate memory")
        error = (self.decoder(self(x + self.noise * torch.randn_like(x), edge_index)) - x).square().mean()
        return error * float(self.fault == "none" or "nan") / {"bug": None}.get(self.fault, 1)


@pytest.fixture
def graph():
    """Gives a small graph with one split, whose features hint at the classes."""
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 3
    features = rng.normal(size=(120, 12)) + np.eye(12)[labels]
    built = gssl.Graph.build("one", 120, rng.integers(120, size=(2, 300)), features, labels)
    return replace(built, splits={"own": np.repeat([TRAIN, VALIDATION, TEST], 40).astype(np.int8)[None]})


def history(result):
    return [one.model_dump(exclude={"seconds"}) for one in result.tuning.study.trials]


def results(sweep):
    sweep = sweep_of(sweep, unwatched)
    outcome = run_sweep(plan_sweep(sweep, Job.get, None), Job.get, unwatched)
    return sweep, aggregate_seeds(outcome.runs, outcome.failure), False


@pytest.mark.parametrize("method", [Tiny, "mlp"])
def test_shuffled_test_labels_change_the_test_score_and_nothing_else(method, graph):
    labels = graph.labels.copy()
    labels[80:] = np.random.default_rng(1).permutation(labels[80:])
    true, shuffled = (
        gssl.tune(method, one, trials=9, seeds=1, epochs=8) for one in (graph, replace(graph, labels=labels))
    )
    assert history(true) == history(shuffled) and len({one["validation"] for one in history(true)}) > 2
    assert (true.settings, true.importances) == (shuffled.settings, shuffled.importances)
    assert true.scores["validation"] == shuffled.scores["validation"]
    assert true.scores["accuracy"] != shuffled.scores["accuracy"]
    assert "Test data had no part" in true.as_dict()["protocol"]


def test_an_interrupted_or_extended_search_equals_one_in_a_single_go(graph, tmp_path, monkeypatch):
    def stop(progress):
        if progress.message.startswith("Trial 4"):
            raise KeyboardInterrupt

    trained = []
    monkeypatch.setattr(search, "run_trial", lambda *given: trained.append(found := trial.run_trial(*given)) or found)
    options = {"seeds": 2, "epochs": 8, "seed": 5}
    with pytest.raises(KeyboardInterrupt):
        gssl.tune(Tiny, graph, trials=6, progress=stop, **options)
    assert len(trained) == 3 and finished_runs() == []
    gssl.tune(Tiny, graph, trials=6, **options)
    extended = gssl.tune(Tiny, graph, trials=12, **options)
    assert len(trained) == 12

    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "other"))
    whole = gssl.tune(Tiny, graph, trials=12, **options)
    assert history(whole) == history(extended) and whole.scores == extended.scores
    assert history(whole)[0]["settings"].items() <= whole.job.spec.settings.items()
    winners = [one["validation"] for one in history(whole) if one["settings"] == whole.tuning.study.winner]
    assert len(set(winners)) == 2 and whole.validation == pytest.approx(np.mean(winners))  # from two seeds
    assert {one["state"] for one in history(whole)} == {"complete", "pruned"}
    assert {run.spec.seed for run in finished_runs()} == {5, 6} != {whole.job.spec.seed} and len(finished_runs()) <= 4
    again = [gssl.train(Tiny, graph, seed=seed, **whole.settings) for seed in (5, 6)]
    assert all(one.cached for one in again)
    assert whole.scores["accuracy"] == pytest.approx(np.mean([one.scores["accuracy"] for one in again]))
    assert sum(whole.importances.values()) == pytest.approx(1) and len(whole.to_pandas()) == 12
    assert "Which settings mattered" in whole.plot("hidden").to_json()


def searched(values, score, count, deterministic=False):
    """Returns the trials of a search in which `score(settings, earlier trials)` stands in for training."""
    trials, settings = [], {name: space.nearest(one, 0) for name, one in values.items()}
    while settings and len(trials) < count:
        trials.append(trial.Trial(settings=settings, state="complete", validation=score(settings, trials)))
        settings = sampler.propose(values, trials, 0, deterministic)
    return trials


def test_a_lucky_trial_is_repeated_and_does_not_win():
    def score(settings, earlier):
        return 0.9 if len(earlier) == 2 else 0.1 if earlier[2:] and settings == earlier[2].settings else 0.6

    wide = {"x": space.Range(low=0.0, high=1.0)}
    trials = searched(wide, score, 9)
    assert [one.settings for one in trials[6:8]] == [trials[2].settings, trials[0].settings]
    assert [one.validation for one in trial.leaders(trials)] == [0.6] * 2 + [0.9] * 4 + [0.6] * 3
    assert "trials 1 and 8, which differ only in their seed" in search_sentences(search.Study(trials=trials))
    diverged = trial.Trial(settings=trials[2].settings, state="failed")
    assert trial.leader([*trials[:3], diverged]).positions == (0,)
    for unrepeated in (searched(wide, score, 8, deterministic=True), searched({"x": tuple(range(8))}, score, 9)):
        assert len({one.settings["x"] for one in unrepeated}) == len(unrepeated) == 8


def test_settings_that_only_help_together_are_found_among_many():
    card = registry.load("graphmae")[1]
    values = space.default_space(card, {setting.name: setting.default for setting in card.settings})
    assert (values["encoder"], values["epochs"]) == (("gat", "gcn"), (50, 100, 150))
    trials = searched(values, lambda settings, _: float(settings["encoder"] == "gcn" and settings["layers"] > 1), 20)
    assert trial.leader(trials).validation == 1
    assert dict(trials[1].settings.items() - trials[0].settings.items()).keys() <= {"layers", "encoder", "norm"}


@pytest.mark.parametrize(
    ("method", "name", "options"),
    [
        ("dgi", SMALL, {"width": 8, "split": "random-60"}),
        ("gcn", SMALL, {}),
        ("vgae", SMALL, {"task": "links"}),
        ("simgcd", SMALL, {"known": "0,1"}),
        pytest.param("graphmae", "mutag", {"width": 8}, marks=pytest.mark.real_graphs),
    ],
)
def test_a_trial_has_the_validation_score_of_the_same_run(method, name, options):
    result = gssl.tune(method, name, trials=1, seeds=1, epochs=2, **options)
    same = result.job.runs()[0].with_spec(seed=result.job.spec.seed)
    assert result.validation == pytest.approx(same.get().scores["trained"]["validation"].mean)
    assert ("mean validation score" in result.as_dict()["protocol"]) == (method != "vgae")


def test_failed_trials_end_nothing_and_minutes_end_the_search(graph):
    faults = {"fault": ["nan", "memory", "bug", "none"]}
    result = gssl.tune(Tiny, graph, trials=8, space=faults, seeds=1, epochs=2)
    causes = " ".join(one["failure"] for one in history(result))
    assert result.trials == 4  # which uses the space up
    assert result.settings["fault"] == "none" and all(word in causes for word in ("diverged", "memory", "TypeError"))
    with pytest.raises(gssl.GsslError, match=r"No trial of Tiny could finish.*diverged"):
        gssl.tune(Tiny, graph, trials=2, space={"fault": "nan"}, epochs=2)
    timed = gssl.tune(Tiny, graph, minutes=0.002, seeds=1, epochs=4)
    assert sum(one.seconds for one in timed.tuning.study.trials[1:-1]) < 0.12


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("raw", {}, "no settings to tune"),
        ("mixer", {"space": {"embedding": ["dgi", "vgae"]}}, "is not tuned"),
        ("simgcd", {}, "name the known classes"),
        ("dgi", {"trials": 0}, "at least 1"),
        ("dgi", {"space": {}}, "names no setting"),
        ("dgi", {"space": {"widht": [8]}}, "Did you mean 'width'"),
        ("dgi", {"space": {"width": [1]}}, "at least 2"),
        ("dgi", {"space": {"width": (8, 64)}}, "two values or a range"),
        ("dgi", {"space": {"width": {"low": 9, "high": 8}}}, "must rise"),
        ("dgi", {"space": {"learning_rate": {"low": 0, "high": 1, "log": True}}}, "above 0"),
        ("dgi", {"space": {"scaling": {"low": 0, "high": 1}}}, "needs a list"),
        ("dgi", {"space": {"width": [8, 16]}, "width": 8}, "in the space too"),
    ],
)
def test_a_slip_is_refused(method, options, cause):
    with pytest.raises(gssl.GsslError, match=cause):
        gssl.tune(method, SMALL, **options)


def test_every_trained_method_has_a_valid_space_around_its_settings():
    for name in registry.built_in():
        card = registry.load(name)[1]
        defaults = {setting.name: setting.default for setting in card.settings}
        found = space.default_space(card, defaults)
        assert len(found) >= 3 or "epochs" not in defaults
        assert all(space.nearest(values, defaults[key]) == defaults[key] for key, values in found.items())
        typed = {key: one.model_dump() if isinstance(one, space.Range) else [*one] for key, one in found.items()}
        assert not found or space.own_space(card, typed) == found


def test_a_tuned_sweep_has_one_row_for_a_method_and_an_appendix(graph):
    own = {"learning_rate": {"low": 0.001, "high": 0.1, "log": True}}
    sweep = {"methods": [Tiny, "raw"], "graphs": {"mine": graph, "k": "karate"}, "seeds": range(2), "tune": 3}
    found = results(sweep | {"settings": {"epochs": 4}, "space": {Tiny: own}})
    table = make_table(found[1])
    assert [row.title for row in table.rows] == ["Tiny (epochs=4)", "Raw features"]
    assert table.columns == ["mine", "karate"] and "3 trials" in table.caption and "Not tuned: Raw" in table.caption
    alone = gssl.tune(Tiny, graph, trials=3, space=own, seeds=2, epochs=4)
    rate = f"learning_rate={alone.settings['learning_rate']}"
    assert found[1][0].score().mean == alone.scores["accuracy"]
    first, _, searched = appendix.rows(found[1])
    assert first == ("Tiny (epochs=4)", "mine", rate) and searched[2] == "learning_rate {0.001 to 0.1, log scale}"
    assert next(csv.DictReader(io.StringIO(documents.as_csv(*found).decode())))["chosen_settings"] == rate
    assert (
        rate in documents.as_html(*found).decode() and documents.latex_text(rate) in documents.as_latex(*found).decode()
    )


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"tune": True}, "tune: input should be a valid integer"),
        ({"space": {"dgi": {"width": [8]}}}, "does not tune it"),
        ({"tune": 2, "space": {"dgi": {"widht": [8]}}}, "Did you mean 'width'"),
        ({"objects": {}}, "Unknown key"),
    ],
)
def test_a_slip_in_a_tuned_sweep_is_refused(parts, cause):
    with pytest.raises(gssl.GsslError, match=cause):
        results({"methods": "dgi", "graphs": "karate"} | parts)


def test_each_seed_of_link_prediction_is_tuned_on_its_own_edges():
    sweep = sweep_of({"methods": "vgae", "graphs": SMALL, "seeds": [3, 4], "task": "links", "tune": 2}, unwatched)
    runs = plan_sweep(sweep, Job.get, None)
    assert [(run.job.spec.task.edge_seed, run.search.spec.task.edge_seed) for run in runs] == [(3, 3), (4, 4)]
    assert runs[0].search.spec.seed not in (3, 4)


def test_the_caption_names_the_graphs_on_which_a_method_went_one_way():
    graphs = {"a": random_graph(0), "b": random_graph(1)}
    also = [{"methods": "graphmae:direction=both", "graphs": {"b": graphs["b"]}}]
    sweep = sweep_of(
        {"methods": "graphmae:direction=to-sources", "graphs": {"a": graphs["a"]}, "also": also}, unwatched
    )
    table = make_table(aggregate_seeds(plan_sweep(sweep, Job.get, None), lambda run: ""))
    assert "Edge direction on a, b: GraphMAE to-sources (a); otherwise both." in table.caption


def test_settings_that_are_set_for_each_graph_share_a_row():
    def titles(**parts):
        runs = plan_sweep(sweep_of({"graphs": "karate"} | parts, unwatched), Job.get, None)
        found = aggregate_seeds(runs, lambda run: "")
        return [row.title for row in make_table(found).rows], [row[2] for row in appendix.rows(found)]

    by_name = titles(methods="dgi:width=8", also=[{"methods": "dgi:width=16", "graphs": SMALL}])
    assert by_name == (["DGI"], ["width=8", "width=16"])
    other = {"graphs": SMALL, "settings": {"width": 16, "epochs": 2}}
    both = titles(methods=["dgi", "dgi:patience=1"], settings={"width": 8, "epochs": 2}, also=[other])
    assert both == (["DGI (epochs=2)", "DGI (patience=1) (epochs=2)"], ["width=8", "width=16"] * 2)
    assert titles(methods=["dgi:width=8", "dgi:width=16"]) == (["DGI (width=8)", "DGI (width=16)"], [])
    assert titles(methods="dgi", also=[{"tune": 5}])[0] == ["DGI", "DGI (5 trials)"]


def test_the_page_tunes_resumes_from_its_link_and_uses_the_winner(figures, monkeypatch):
    def third_is_cancelled(spec, settings, task, protocol, earlier, report):
        if len(earlier) == 2:
            raise Cancelled("Cancelled.")
        return trial.run_trial(spec, settings, task, protocol, earlier, report)

    page = visit("train", graph="karate", trials="3")
    page.session_state["request"].choose("method", "vgae")
    page.session_state["request"].change("epochs", 2)
    with monkeypatch.context() as patch:
        patch.setattr(search, "run_trial", third_is_cancelled)
        labelled(page.button, "Tune").click()
        assert "run the other 1 trial" in texts(settled(page))
    page = visit("train", **page.session_state["selection"].options, graph="karate")
    labelled(page.button, "Tune").click()
    assert "Of 3 trials" in texts(settled(page)) and "Held as set in the form: epochs=2" in texts(page)
    labelled(page.button, "Use the winner").click()
    winner = gssl.tune("vgae", "karate", trials=3, epochs=2).as_dict()
    assert settled(page).session_state["selection"].run == winner["run_ids"][0]
    assert page.session_state["request"].settings.items() <= winner["settings"].items()


def test_a_shared_server_counts_all_trials_against_its_limit(figures, monkeypatch):
    monkeypatch.setenv("GSSL_SHARED", "1")
    page = visit("train", graph="karate", trials="1000")
    labelled(page.button, "Tune").click()
    assert "at most 300 seconds" in settled(page).error[0].value and "Press Tune to try" in texts(page)


def test_the_server_needs_neither_optuna_nor_torch_to_show_a_search():
    code = "import sys, gssl.views.train.tuning; assert not {'optuna', 'torch', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
