"""These tests cover the walkthrough's small graph, its recording of real methods, its training and its plugins."""

import numpy as np
import pytest
import torch
from sklearn.metrics import silhouette_score

from gssl.errors import GsslError
from gssl.jobs.job import unwatched
from gssl.library import eviction
from gssl.methods import plugins, registry
from gssl.methods.base import Method
from gssl.store.paths import ASSETS
from gssl.views.walkthrough import jobs, recording
from gssl.views.walkthrough.explainer import Control
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.jobs import Explain, StartTraining, Train, offered
from gssl.views.walkthrough.state import NODES, PAIRS, SmallGraph
from gssl.views.walkthrough.training import silhouette

EXAMPLE = (ASSETS / "plugins/neighbour_guess.py").read_text()


def test_a_graph_comes_back_from_its_url_form_after_any_edit():
    graph = SmallGraph()
    edited = graph.toggle_edge(7, 2).with_class(3, 2)
    assert set(edited.edges) - set(graph.edges) == {(2, 7)}
    assert edited.features[3].argmax() == 2
    assert edited.toggle_edge(2, 7).with_class(3, 0) == graph
    for example in (graph, edited, SmallGraph(edges=()), SmallGraph(edges=PAIRS)):
        assert SmallGraph.parse(example.code) == example
    assert SmallGraph.parse("000011112222-CA.AB.BA").edges == ((0, 1), (0, 2))


@pytest.mark.parametrize(
    "code", ["", "0000-AB", "000011112223-AB", "000011112222-AA", "000011112222-AM", "000011112222-AB."]
)
def test_a_wrong_url_form_is_refused(code):
    with pytest.raises(GsslError, match="twelve classes"):
        SmallGraph.parse(code)


def test_each_notch_of_homophily_moves_few_edges_and_can_be_undone():
    start = graph = SmallGraph().with_homophily(1)
    for homophily in (0.8, 0.6, 0.4, 0.2, 0):
        before, graph = graph, graph.with_homophily(homophily)
        assert graph.homophily == pytest.approx(homophily)
        assert len(set(graph.edges) - set(before.edges)) == len(set(before.edges) - set(graph.edges)) == 3
        assert all(graph.neighbours(node) for node in range(NODES))
    assert graph.with_homophily(1) == start
    assert SmallGraph(classes=(0,) * NODES).with_homophily(0).homophily == 1  # as close as one class can come
    assert SmallGraph(edges=()).with_homophily(1).homophily is None


def test_a_setting_is_read_from_text_and_checked():
    dgmae = built_in()["dgmae"]
    assert dgmae.state(setting="0.5") == dgmae.state(setting=0.5)
    assert dgmae.state(setting="1.0") == dgmae.state(setting=1)
    with pytest.raises(GsslError, match=r"Discrepancy weight λ can be 0\.1, "):
        dgmae.state(setting="0.55")


def test_recording_keeps_the_real_source_and_changes_no_weight():
    dgmae = built_in()["dgmae"]
    step = recording.record(dgmae, dgmae.state())
    assert Method.on_stage is None
    (source,) = step.source("high-pass")
    lines = (ASSETS.parent / source.file).read_text().splitlines()
    assert [line.strip() for line in lines[source.first_line - 1 :][:2]] == source.text.splitlines()
    assert "target = high_pass(" in source.text

    with torch.random.fork_rng():
        plain = recording.build(dgmae, dgmae.state(), Control("DGMAE"))
        plain.step(0)
    for name, weight in plain.state_dict().items():
        np.testing.assert_array_equal(weight, step.weights_after[name])


@pytest.mark.parametrize("classes", [SmallGraph().classes, (0,) * 11 + (2,)])
def test_the_silhouette_is_that_of_scikit_learn(classes):
    points = np.random.default_rng(0).normal(size=(NODES, 2))
    assert silhouette(points, classes) == pytest.approx(silhouette_score(points, classes), abs=1e-3)


@pytest.mark.parametrize(("homophily", "verdict"), [(0.2, "worse than"), (1, "better than")])
def test_training_begins_as_its_first_frames_do_and_its_sentence_follows_the_graph(homophily, verdict):
    state = built_in()["message-passing"].state(SmallGraph().with_homophily(homophily))
    start, whole = StartTraining(state=state).compute(unwatched), Train(state=state).compute(unwatched)
    for first, trace in zip(start.traces, whole.traces, strict=True):
        assert first.frames == trace.frames[: len(first.frames)]
        assert trace.frames[-1].step == whole.steps
        assert trace.frames[-1].loss < trace.frames[1].loss
    assert not start.text
    assert f"the low-pass model separates the classes {verdict} the model without edges" in whole.text


@pytest.mark.parametrize("name", built_in())
def test_every_method_and_its_control_train_in_two_dimensions(name, monkeypatch):
    monkeypatch.setattr(built_in()[name], "steps", 3)
    method, control = Train(state=built_in()[name].state()).compute(unwatched).traces
    assert [frame.step for frame in method.frames] == [frame.step for frame in control.frames] == [0, 1, 2, 3]
    assert method.frames[0].points != method.frames[-1].points
    assert method.frames[-1].loss is not None


def test_one_class_has_nothing_to_separate(monkeypatch):
    explainer = built_in()["message-passing"]
    monkeypatch.setattr(explainer, "steps", 2)
    training = Train(state=explainer.state(SmallGraph(classes=(1,) * NODES, edges=()))).compute(unwatched)
    assert training.traces[0].frames[-1].separation is None
    assert "one class" in training.text


def test_only_the_results_used_last_stay_in_the_store(monkeypatch):
    monkeypatch.setattr(jobs, "KEPT_RESULTS", 3)
    explainer = built_in()["message-passing"]
    edits = [Explain(state=explainer.state(SmallGraph().toggle_edge(0, other))) for other in range(1, 7)]
    ages = {job.entry.folder: -order for order, job in enumerate(edits)}
    monkeypatch.setattr(eviction, "_age", lambda folder: ages.get(folder, 1))
    for job in edits:
        job.execute()
    assert [job.done for job in edits] == [False] * 3 + [True] * 3
    assert edits[-1].entry.folder in eviction.sizes()


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Returns a function that saves a plugin's text, and returns its explainer if it is offered."""
    monkeypatch.setenv(plugins.VARIABLE, str(tmp_path / "mine.py"))

    def save(text):
        (tmp_path / "mine.py").write_text(text)
        return offered({"mine": registry.load("mine")[1]}).get("mine")

    return save


def test_a_plugin_that_names_stages_gets_a_walkthrough_that_follows_its_edits(offer):
    assert offer("\n".join(line for line in EXAMPLE.splitlines() if ".stage(" not in line)) is None
    explainer = offer(EXAMPLE)
    assert explainer.key_setting.name == "own_weight"
    encode, guess, compare, _ = Explain(state=explainer.state()).get().stages
    assert encode.source[0].text == "embedding = self.embed()"
    assert np.shape(encode.values[0].rows) == (NODES, 2)
    assert [values.symbol for values in guess.values] == ["own", "neighbours"]
    assert [line.symbol for line in compare.arithmetic[0]] == ["own", "neighbours", "loss"]
    assert len(StartTraining(state=explainer.state()).get().traces) == 1

    marks = "odd=torch.arange(12) % 2 == 1, pairs=torch.tensor([[0], [5]]), eye=torch.eye(12), text='ignored'"
    edited = offer(EXAMPLE.replace('"encode", embedding=embedding', f'"train", {marks}'))
    encode = Explain(state=edited.state()).get().stages[0]
    assert (encode.title, encode.name) == ("Train", "train-stage")  # "train" would open the training instead
    assert encode.node_marks[0].nodes == (1, 3, 5, 7, 9, 11)
    assert [len(mark.pairs) for mark in encode.pair_marks] == [1, NODES]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("embedding=embedding / 0", "embedding in the stage encode is not finite"),
        ("embedding=1 / 0", r"mine\.py, line 45"),
    ],
)
def test_a_plugins_fault_is_named(offer, values, message):
    explainer = offer(EXAMPLE.replace("embedding=embedding", values))
    with pytest.raises(GsslError, match=message):
        Explain(state=explainer.state()).get()
    assert Method.on_stage is None
